//! A kernel as its build left it, and the way from there to the bytes that run.

use std::path::{Path, PathBuf};

use super::{identify, zboot_contents, Elf, Format, Kernel, HEAD};
use crate::content::Arch;
use crate::diagnostic::{Error, Result, Rule};
use crate::dtb;
use crate::payload::compress::{unpack_head, unpack_whole, Compression, Container};
use crate::payload::{is_lfs_pointer, Payload};

const MAX_UNPACKED: u64 = 2 << 30;

#[derive(Clone, Debug)]
pub struct KernelFile {
    pub path: PathBuf,
    /// Without any uImage or EFI zboot wrapper, but still compressed.
    pub stored: Payload,
    pub container: Option<Container>,
    /// The first of the unpacked bytes, and what they say.
    pub head: Vec<u8>,
    pub header: Option<Kernel>,
    /// It came in an EFI zboot file.
    pub is_zboot: bool,
    /// What its own bytes say that it is for.
    pub shown_arch: Option<Arch>,
    /// What the uImage that it came in says that it is for.
    pub labelled_arch: Option<Arch>,
    /// That uImage's load address, and its entry's offset.
    pub labelled_addresses: Option<(u64, u64)>,
}

/// A kernel as it lies in memory.
#[derive(Clone, Debug)]
pub struct Flat {
    pub path: PathBuf,
    pub bytes: Payload,
    pub header: Option<Kernel>,
    /// The file that it was flattened from.
    pub elf: Option<Elf>,
    /// Where the file says that it belongs.
    pub address: Option<u64>,
    pub entry_offset: u64,
    /// With the bss.
    pub memory_size: Option<u64>,
    pub big_endian: Option<bool>,
}

impl KernelFile {
    pub fn new(mut stored: Payload, path: &Path) -> Result<Self> {
        let not_a_kernel = |rule, what: &str| {
            Err(Error::new(rule, path, format!("{} is {what}, not a kernel", path.display())))
        };
        let zboot = zboot_contents(&stored.read(0, HEAD)?);
        if let Some((offset, length)) = zboot {
            stored = stored.slice(offset, length);
        }
        let mut head = stored.read(0, HEAD)?;
        if head.is_empty() {
            return not_a_kernel(Rule::PlaceholderPayload, "empty");
        } else if is_lfs_pointer(&head) {
            return not_a_kernel(Rule::PlaceholderPayload, "a Git LFS pointer");
        } else if dtb::has_magic(&head) {
            return not_a_kernel(Rule::WrongFormat, "a DTB or a FIT");
        }
        let container = Container::sniff(&head);
        if let Some(container) = container {
            head = unpack_head(&stored, container, HEAD)?;
        }
        let header = identify(&head);
        // Damage that hides the header is the better reason to give.
        if let (Some(container), true) = (container, head.len() < HEAD) {
            unpack_whole(&stored, container, MAX_UNPACKED, path)?;
        }
        Ok(Self {
            path: path.into(),
            stored,
            container,
            header,
            head,
            is_zboot: zboot.is_some(),
            shown_arch: header.and_then(|header| header.arch),
            labelled_arch: None,
            labelled_addresses: None,
        })
    }

    pub fn format(&self) -> Option<Format> {
        self.header.map(|header| header.format)
    }

    /// What the file shows, which `given` must agree with, else `given`.
    pub fn arch(&self, given: Option<Arch>) -> Result<Option<Arch>> {
        let shown = self.shown_arch;
        match (shown, given) {
            (Some(shown), Some(given)) if shown.family() != given.family() => {
                let (path, shown, given) = (self.path.display(), shown.name(), given.name());
                Err(Error::unmet(format!("{path} is a kernel for {shown}, not for {given}"), &[]))
            }
            // U-Boot calls itself `mips` on 64-bit processors too.
            (Some(Arch::Mips64), None) => Ok(Some(Arch::Mips)),
            _ => Ok(given.or(shown).or(self.labelled_arch)),
        }
    }

    /// The compression that it has or, if U-Boot cannot read its container, the nearest one.
    pub fn compression(&self) -> Compression {
        match self.container {
            Some(Container::Xz) => Compression::Lzma,
            Some(Container::Lz4Legacy) => Compression::Lz4,
            container => container.and_then(Container::compression).unwrap_or(Compression::None),
        }
    }

    pub fn unpacked(&self) -> Result<Payload> {
        self.container.map_or(Ok(self.stored.clone()), |container| {
            unpack_whole(&self.stored, container, MAX_UNPACKED, &self.path)
        })
    }

    pub fn flatten(&self, arch: Arch) -> Result<Flat> {
        let mut flat = Flat {
            path: self.path.clone(),
            bytes: self.unpacked()?,
            header: self.header,
            elf: None,
            address: None,
            entry_offset: 0,
            memory_size: None,
            big_endian: self.header.map(|header| header.big_endian),
        };
        if self.format() == Some(Format::Elf) {
            let elf = Elf::read(&flat.bytes, &self.path)?;
            flat.entry_offset = elf.entry_offset().ok_or_else(|| {
                let message =
                    format!("the entry of {} lies in none of its segments", self.path.display());
                Error::new(Rule::Malformed, &self.path, message)
            })?;
            flat.set_bytes(elf.flatten())?;
            (flat.address, flat.memory_size) = (elf.load_address(arch), Some(elf.memory_size()));
            flat.elf = Some(elf);
        } else if let Some((load, entry_offset)) = self.labelled_addresses {
            (flat.address, flat.entry_offset) = (Some(load), entry_offset);
        }
        flat.memory_size = flat.memory_size.max(flat.header.and_then(|header| header.memory_size));
        Ok(flat)
    }
}

impl Flat {
    pub fn format(&self) -> Option<Format> {
        self.header.map(|header| header.format)
    }

    pub fn set_bytes(&mut self, bytes: Payload) -> Result<()> {
        self.header = identify(&bytes.read(0, HEAD)?);
        self.bytes = bytes;
        Ok(())
    }
}
