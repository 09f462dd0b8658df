//! Recognising a kernel by its first bytes.

use super::{elf, has, little, zimage};
use crate::boot::Arch;

/// How many bytes `identify` looks at.
pub const HEAD: usize = 1024;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    ZImage,
    Arm64Image,
    RiscvImage,
    BzImage,
    Elf,
    EfiZboot,
}

impl Format {
    pub fn name(self) -> &'static str {
        ["ARM zImage", "arm64 Image", "RISC-V Image", "x86 bzImage", "ELF file", "EFI zboot image"]
            [self as usize]
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Kernel {
    pub format: Format,
    pub arch: Option<Arch>,
    /// How far past an aligned base an Image must lie.
    pub text_offset: Option<u64>,
    /// What it takes in RAM from its load address, bss included.
    pub memory_size: Option<u64>,
    /// A zImage's own length, which is where it looks for a DTB.
    pub file_size: Option<u64>,
    /// Where an Image's last EFI section ends in the file.
    pub efi_size: Option<u64>,
    pub big_endian: bool,
}

impl Kernel {
    pub(super) fn new(format: Format, arch: Option<Arch>) -> Self {
        Self {
            format,
            arch,
            text_offset: None,
            memory_size: None,
            file_size: None,
            efi_size: None,
            big_endian: false,
        }
    }
}

pub fn identify(head: &[u8]) -> Option<Kernel> {
    [elf::identify, zboot, image, zimage::identify, bzimage].iter().find_map(|read| read(head))
}

/// arm64 and RISC-V share a header.
fn image(head: &[u8]) -> Option<Kernel> {
    let (format, arch) = if has(head, 56, b"ARM\x64") {
        (Format::Arm64Image, Arch::Arm64)
    } else if has(head, 56, b"RSC\x05") || has(head, 48, b"RISCV\0\0\0") {
        (Format::RiscvImage, Arch::Riscv)
    } else {
        return None;
    };
    let memory_size = little(head, 16, 8).filter(|&size| size > 0);
    // Before Linux 3.17 there was no size, and the offset had the kernel's byte order.
    let is_old = memory_size.is_none() && arch == Arch::Arm64;
    Some(Kernel {
        text_offset: if is_old { Some(0x8_0000) } else { little(head, 8, 8) },
        memory_size,
        efi_size: efi_size(head),
        big_endian: little(head, 24, 8)? & 1 == 1,
        ..Kernel::new(format, Some(arch))
    })
}

fn efi_size(head: &[u8]) -> Option<u64> {
    let header = little(head, 0x3c, 4)? as usize;
    if !has(head, 0, b"MZ") || header > HEAD || !has(head, header, b"PE\0\0") {
        return None;
    }
    let table = header + 24 + little(head, header + 20, 2)? as usize;
    let sections = (0..little(head, header + 6, 2)? as usize).map(|index| table + 40 * index);
    sections
        .map_while(|section| Some(little(head, section + 16, 4)? + little(head, section + 20, 4)?))
        .max()
}

fn bzimage(head: &[u8]) -> Option<Kernel> {
    if !has(head, 0x1fe, b"\x55\xaa") || !has(head, 0x202, b"HdrS") {
        return None;
    }
    let version = little(head, 0x206, 2)?;
    let is_64_bit = version >= 0x20c && little(head, 0x236, 2).is_some_and(|flags| flags & 1 == 1);
    Some(Kernel {
        memory_size: little(head, 0x260, 4).filter(|&size| version >= 0x20a && size > 0),
        ..Kernel::new(Format::BzImage, Some(if is_64_bit { Arch::X86_64 } else { Arch::X86 }))
    })
}

/// The length of a bzImage's setup code, and the address at which the rest wants to be.
pub fn bzimage_layout(head: &[u8]) -> Option<(u64, u64)> {
    let sectors = little(head, 0x1f1, 1).map(|count| if count == 0 { 4 } else { count })?;
    let preferred = little(head, 0x258, 8)
        .filter(|&address| address > 0 && little(head, 0x206, 2) >= Some(0x20a));
    Some(((sectors + 1) * 512, preferred.or(little(head, 0x214, 4))?))
}

fn zboot(head: &[u8]) -> Option<Kernel> {
    zboot_contents(head)?;
    let pe_header = little(head, 0x3c, 4).map(|offset| offset as usize);
    let arch = match pe_header.and_then(|offset| little(head, offset.checked_add(4)?, 2)) {
        Some(0xaa64) => Some(Arch::Arm64),
        Some(0x5032 | 0x5064) => Some(Arch::Riscv),
        _ => None,
    };
    Some(Kernel::new(Format::EfiZboot, arch))
}

/// The offset and length of the compressed Image inside an EFI zboot file.
pub fn zboot_contents(head: &[u8]) -> Option<(u64, u64)> {
    little(head, 8, 4)
        .zip(little(head, 12, 4))
        .filter(|_| has(head, 0, b"MZ") && has(head, 4, b"zimg"))
}
