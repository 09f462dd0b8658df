//! Taking apart a kernel that carries its DTB.

use std::path::Path;

use super::{arm, mips, stub};
use crate::boot::kernel::{self, Format, HEAD};
use crate::boot::Arch;
use crate::diagnostic::Result;
use crate::dtb::{Header, HEADER_SIZE};
use crate::payload::Payload;

/// How the kernel comes by its DTB.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    /// It follows an ARM zImage.
    ZImage,
    /// It follows a flat MIPS kernel, or the loaded part of a `vmlinuz`.
    Raw,
    /// It fills a MIPS kernel's `.appended_dtb` section.
    Section,
    Stub,
}

impl Method {
    pub fn name(self) -> &'static str {
        ["zimage", "raw", "elf-section", "stub"][self as usize]
    }

    /// The kernel option without which the DTB is not seen.
    pub fn option(self) -> Option<&'static str> {
        match self {
            Self::ZImage => Some("CONFIG_ARM_APPENDED_DTB"),
            Self::Raw => Some("CONFIG_MIPS_RAW_APPENDED_DTB"),
            Self::Section => Some("CONFIG_MIPS_ELF_APPENDED_DTB"),
            Self::Stub => None,
        }
    }
}

/// A part of a file, with its offset there.
pub type Placed = (u64, Payload);

#[derive(Clone, Debug)]
pub struct Parts {
    pub method: Method,
    pub arch: Option<Arch>,
    /// The whole file, where the DTB lies inside the kernel.
    pub kernel: Placed,
    /// For an ELF file, the offset is from the load address.
    pub dtb: Placed,
    pub initramfs: Option<Placed>,
}

impl Parts {
    /// `None` if the file carries no DTB.
    pub fn find(file: &Payload, path: &Path) -> Result<Option<Self>> {
        if let Some(layout) = stub::Layout::read(file, path)? {
            return Ok(Some(layout.parts(file)));
        }
        match kernel::identify(&file.read(0, HEAD)?) {
            Some(header) if header.format == Format::ZImage => arm::find(file, &header, path),
            Some(header) if matches!(header.arch, Some(Arch::Mips | Arch::Mips64)) => {
                mips::find_in_elf(file, path)
            }
            Some(_) => Ok(None),
            None => mips::find_at_end(file),
        }
    }
}

/// The DTB that begins at `offset`, as far as the file holds it.
pub(super) fn dtb_at(file: &Payload, offset: u64) -> Result<Option<Placed>> {
    let header = Header::parse(&file.read(offset, HEADER_SIZE)?);
    Ok(header.map(|header| (offset, file.slice(offset, header.total_size.into()))))
}
