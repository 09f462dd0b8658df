//! The parts of a kernel that carries its DTB, and what all the ways to join them share.

use crate::boot::Method;
use crate::content::kernel::Flat;
use crate::content::Arch;
use crate::diagnostic::{Advice, Error, Result};
use crate::dtb::{Header, HEADER_SIZE};
use crate::payload::Payload;

/// No loader of these formats takes a larger file.
pub const MAX_FILE: u64 = 1 << 31;

/// A part of a file, with its offset there.
#[derive(Clone, Debug)]
pub struct Placed {
    pub offset: u64,
    pub bytes: Payload,
}

impl Placed {
    /// As far as the file holds it.
    pub fn within(file: &Payload, offset: u64, length: u64) -> Self {
        Self { offset, bytes: file.slice(offset, length) }
    }

    pub fn end(&self) -> u64 {
        self.offset + self.bytes.len()
    }
}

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

/// An initramfs that goes inside the one file, and the address at which that file is loaded.
#[derive(Clone, Copy)]
pub struct InnerInitramfs<'a> {
    pub bytes: &'a Payload,
    pub file_address: u64,
}

/// The DTB that begins at `offset`, as far as the file holds it.
pub fn dtb_at(file: &Payload, offset: u64) -> Result<Option<Placed>> {
    let header = Header::parse(&file.read(offset, HEADER_SIZE)?);
    Ok(header.map(|header| Placed::within(file, offset, header.total_size.into())))
}

/// Fills `file` with zeros up to `offset`, and adds `part` there.
pub fn put(file: &mut Payload, offset: u64, part: impl Into<Payload>) {
    file.append(Payload::zeros(offset - file.len()));
    file.append(part);
}

pub fn unknown_memory_size(kernel: &Flat, what: &str) -> Error {
    let path = kernel.path.display();
    let problem =
        format!("{what} must lie beyond the kernel's bss, and {path} does not say where that ends");
    Error::unmet(problem, &[Advice::GiveKernelMemory])
}
