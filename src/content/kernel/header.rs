//! Recognising a kernel by its first bytes.

use nom::bytes::complete::{tag, take};
use nom::multi::many_m_n;
use nom::number::complete::{le_u16, le_u32, le_u64, le_u8};

use super::format::{Format, Kernel};
use super::{elf, zimage};
use crate::content::Arch;
use crate::payload::fields::{parse, parse_at};

/// How many bytes `identify` looks at.
pub const HEAD: usize = 1024;

const OLD_ARM64_TEXT_OFFSET: u64 = 0x8_0000;

/// The offsets of a bzImage's fields, under their names in the x86 boot protocol.
const SETUP_SECTS: usize = 0x1f1;
const BOOT_FLAG: usize = 0x1fe;
const CODE32_START: usize = 0x214;
const XLOADFLAGS: usize = 0x236;
const PREF_ADDRESS: usize = 0x258;
const INIT_SIZE: usize = 0x260;

/// Where an EFI file holds the offset of its PE header.
const PE_POINTER: usize = 0x3c;

pub fn identify(head: &[u8]) -> Option<Kernel> {
    [elf::identify, zboot, image, zimage::identify, bzimage].iter().find_map(|read| read(head))
}

/// arm64 and RISC-V share a header.
fn image(head: &[u8]) -> Option<Kernel> {
    let fields = (take(8usize), le_u64, le_u64, le_u64, take(16usize), take(8usize), take(4usize));
    let (_code, text_offset, size, flags, _reserved, old_magic, magic) = parse(head, fields)?;
    let (format, arch) = match (magic, old_magic) {
        (b"ARM\x64", _) => (Format::Arm64Image, Arch::Arm64),
        (b"RSC\x05", _) | (_, b"RISCV\0\0\0") => (Format::RiscvImage, Arch::Riscv),
        _ => return None,
    };
    // Before Linux 3.17 there was no size, and the offset had the kernel's byte order.
    let is_old = size == 0 && arch == Arch::Arm64;
    Some(Kernel {
        text_offset: Some(if is_old { OLD_ARM64_TEXT_OFFSET } else { text_offset }),
        memory_size: (size > 0).then_some(size),
        efi_size: efi_size(head),
        big_endian: flags & 1 == 1,
        runs_anywhere: flags & 8 != 0,
        ..Kernel::new(format, Some(arch))
    })
}

/// The PE header of an EFI file, and all that follows it.
fn pe_header(head: &[u8]) -> Option<&[u8]> {
    parse(head, tag("MZ"))?;
    head.get(parse_at(head, PE_POINTER, le_u32)? as usize..)
}

/// Where the last section ends in the file.
fn efi_size(head: &[u8]) -> Option<u64> {
    let header = pe_header(head)?;
    let fields = (tag("PE\0\0"), le_u16, le_u16, take(12usize), le_u16);
    let (_, _machine, count, _, optional_size) = parse(header, fields)?;
    let section = (take(16usize), le_u32, le_u32, take(16usize));
    let table = 24 + usize::from(optional_size);
    let sections = parse_at(header, table, many_m_n(0, count.into(), section))?;
    sections.iter().map(|&(_, size, offset, _)| u64::from(offset) + u64::from(size)).max()
}

/// The version of the x86 boot protocol, if this is a bzImage.
fn boot_protocol(head: &[u8]) -> Option<u16> {
    let fields = (tag(&b"\x55\xaa"[..]), take(2usize), tag("HdrS"), le_u16);
    parse_at(head, BOOT_FLAG, fields).map(|(_, _jump, _, version)| version)
}

fn bzimage(head: &[u8]) -> Option<Kernel> {
    let version = boot_protocol(head)?;
    let flags = if version >= 0x20c { parse_at(head, XLOADFLAGS, le_u16) } else { None };
    let size = if version >= 0x20a { parse_at(head, INIT_SIZE, le_u32) } else { None };
    let arch = if flags.is_some_and(|flags| flags & 1 == 1) { Arch::X86_64 } else { Arch::X86 };
    Some(Kernel {
        memory_size: size.filter(|&size| size > 0).map(u64::from),
        ..Kernel::new(Format::BzImage, Some(arch))
    })
}

/// The length of a bzImage's setup code, and the address at which the rest wants to be.
pub fn bzimage_layout(head: &[u8]) -> Option<(u64, u64)> {
    let sectors = match parse_at(head, SETUP_SECTS, le_u8)? {
        0 => 4,
        count => u64::from(count),
    };
    let address = match (boot_protocol(head)?, parse_at(head, PREF_ADDRESS, le_u64)) {
        (0x20a.., Some(preferred @ 1..)) => preferred,
        _ => parse_at(head, CODE32_START, le_u32)?.into(),
    };
    Some(((sectors + 1) * 512, address))
}

fn zboot(head: &[u8]) -> Option<Kernel> {
    zboot_contents(head)?;
    let arch = match pe_header(head).and_then(|header| parse_at(header, 4, le_u16)) {
        Some(0xaa64) => Some(Arch::Arm64),
        Some(0x5032 | 0x5064) => Some(Arch::Riscv),
        _ => None,
    };
    Some(Kernel::new(Format::EfiZboot, arch))
}

/// The offset and length of the compressed Image inside an EFI zboot file.
pub fn zboot_contents(head: &[u8]) -> Option<(u64, u64)> {
    let (_, _, _, offset, length) =
        parse(head, (tag("MZ"), take(2usize), tag("zimg"), le_u32, le_u32))?;
    Some((offset.into(), length.into()))
}
