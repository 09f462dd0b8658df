//! A kernel as its build left it, and the way from there to the bytes that run.

use std::path::{Path, PathBuf};

use super::stub;
use crate::boot::kernel::{self, Elf, Format, Kernel, HEAD};
use crate::boot::{Arch, ImageType};
use crate::diagnostic::{rule, Error, Report, Result};
use crate::payload::compress::{unpack_head, unpack_whole, Compression, Container};
use crate::payload::Payload;
use crate::{dtb, uimage};

const MAX_UNPACKED: u64 = 2 << 30;

#[derive(Clone, Debug)]
pub struct KernelFile {
    pub path: PathBuf,
    /// Without any uImage or EFI zboot wrapper, but still compressed.
    pub stored: Payload,
    pub container: Option<Container>,
    /// Of the unpacked bytes.
    pub header: Option<Kernel>,
    /// The header of the uImage that it came in.
    pub wrapper: Option<uimage::Header>,
    /// What its own header, or our stub, says that it is for.
    shown_arch: Option<Arch>,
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
    pub fn new(mut stored: Payload, path: &Path, report: &mut Report) -> Result<Self> {
        let not_a_kernel = |what: &str| {
            let message = format!("{} is {what}, not a kernel", path.display());
            Err(Error::new(&rule::MALFORMED, path, message))
        };
        let mut wrapper = None;
        if let Some(image) = uimage::Image::read(&stored, path)? {
            use ImageType::{Kernel, KernelNoload, Multi};
            let kind = image.header.kind().unwrap_or(ImageType::Invalid);
            if !matches!(kind, Kernel | KernelNoload | Multi) {
                return not_a_kernel(&format!("a uImage of type {}", kind.name()));
            }
            image.verify(report)?;
            (stored, wrapper) =
                (image.parts.into_iter().next().unwrap_or_default(), Some(image.header));
        }
        if let Some((offset, length)) = kernel::zboot_contents(&stored.read(0, HEAD)?) {
            stored = stored.slice(offset, length);
        }
        let mut head = stored.read(0, HEAD)?;
        if head.is_empty() {
            return not_a_kernel("empty");
        } else if dtb::has_magic(&head) {
            return not_a_kernel("a DTB or a FIT");
        } else if crate::payload::is_lfs_pointer(&head) {
            return not_a_kernel("a Git LFS pointer");
        }
        let container = Container::sniff(&head);
        if let Some(container) = container {
            head = unpack_head(&stored, container, HEAD)?;
        }
        let header = kernel::identify(&head);
        let shown_arch = header.and_then(|header| header.arch).or(stub::Layout::arch_in(&head));
        Ok(Self { path: path.into(), stored, container, header, wrapper, shown_arch })
    }

    pub fn format(&self) -> Option<Format> {
        self.header.map(|header| header.format)
    }

    /// What the file shows, which `given` must agree with, else `given`.
    pub fn arch(&self, given: Option<Arch>) -> Result<Option<Arch>> {
        let shown = self.shown_arch;
        match (shown, given) {
            (Some(shown), Some(given)) if !same_family(shown, given) => Err(Error::usage(format!(
                "{} is a kernel for {}, not for {}",
                self.path.display(),
                shown.name(),
                given.name()
            ))),
            // U-Boot calls itself `mips` on 64-bit processors too.
            (Some(Arch::Mips64), None) => Ok(Some(Arch::Mips)),
            _ => Ok(given.or(shown).or(self.wrapper.and_then(|wrapper| wrapper.arch()))),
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

    /// The load address and the entry's offset, if it came in a uImage that has them.
    pub fn wrapper_addresses(&self) -> Option<(u64, u64)> {
        let wrapper =
            self.wrapper.filter(|wrapper| wrapper.kind() != Some(ImageType::KernelNoload))?;
        Some((wrapper.load.into(), wrapper.entry.saturating_sub(wrapper.load).into()))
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
                Error::new(&rule::MALFORMED, &self.path, message)
            })?;
            flat.set_bytes(elf.flatten())?;
            (flat.address, flat.memory_size) = (elf.load_address(arch), Some(elf.memory_size()));
            flat.elf = Some(elf);
        } else if let Some((load, entry_offset)) = self.wrapper_addresses() {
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

    fn set_bytes(&mut self, bytes: Payload) -> Result<()> {
        self.header = kernel::identify(&bytes.read(0, HEAD)?);
        self.bytes = bytes;
        Ok(())
    }

    /// Takes the kernel out of a stub file, so that a new DTB replaces the old.
    pub fn remove_stub(&mut self) -> Result<()> {
        if let Some(layout) = stub::Layout::read(&self.bytes, &self.path)? {
            self.set_bytes(layout.kernel.of(&self.bytes))?;
            if layout.arch == Arch::Powerpc {
                self.address = layout.kernel_address;
            }
            (self.entry_offset, self.memory_size) =
                (layout.entry_offset, Some(layout.kernel_memory));
        }
        Ok(())
    }
}

/// Whether a loader for one starts kernels of the other.
pub fn same_family(one: Arch, other: Arch) -> bool {
    one.family() == other.family()
}
