//! Made-up kernels, and a second reader of the trees that mkfit writes.

// `pack` and `fallback` each use their own part of this.
#![allow(dead_code)]

use std::io::{Read, Write};

#[allow(unused_imports)]
pub use crate::support::blob::{children, property};
use crate::support::its::{find, patch};
use crate::support::Scratch;

pub const MIPS: u16 = 8;
pub const POWERPC: u16 = 20;

/// Hangs unless r3 points at a DTB.
pub const POWERPC_WANTS_DTB: [u32; 4] = [0x8163_0000, 0x6d6b_d00d, 0x280b_feed, 0x4082_0000];
/// Prints `$` on QEMU's ppce500.
pub const POWERPC_PRINTS: [u32; 4] = [0x3d40_e000, 0x3960_0024, 0x996a_4500, 0x4800_0000];

pub fn big_endian(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_be_bytes()).collect()
}

pub fn cell(bytes: &[u8], offset: usize) -> usize {
    u32::from_be_bytes(bytes[offset..][..4].try_into().unwrap()) as usize
}

/// A big-endian, 32-bit ELF file of one segment.
#[derive(Clone, Default)]
pub struct Elf {
    pub machine: u16,
    pub virtual_address: u32,
    pub address: u32,
    pub entry_offset: u32,
    pub bytes: Vec<u8>,
    pub bss: u32,
    /// Offset in the segment and size of `.appended_dtb`, which has no bytes if it lies in the bss.
    pub room: Option<(u32, u32)>,
}

impl Elf {
    pub const SEGMENT: usize = 0x100;

    pub fn build(&self) -> Vec<u8> {
        let (start, length) = (Self::SEGMENT as u32, self.bytes.len() as u32);
        let names = b"\0.shstrtab\0.appended_dtb\0\0\0\0";
        let mut sections =
            vec![[0; 10], [1, 3, 0, 0, start + length, names.len() as u32, 0, 0, 1, 0]];
        if let Some((offset, size)) = self.room {
            let kind = if offset < length { 1 } else { 8 };
            sections.push([
                11,
                kind,
                3,
                self.virtual_address + offset,
                start + offset.min(length),
                size,
                0,
                0,
                8,
                0,
            ]);
        }
        let entry = self.virtual_address + self.entry_offset;
        let table = start + length + names.len() as u32;
        let mut file = b"\x7fELF\x01\x02\x01\0\0\0\0\0\0\0\0\0".to_vec();
        let counts = (sections.len() as u32) << 16 | 1;
        file.extend(big_endian(&[2 << 16 | u32::from(self.machine), 1, entry, 52, table, 0]));
        file.extend(big_endian(&[52 << 16 | 32, 1 << 16 | 40, counts]));
        file.extend(big_endian(&[
            1,
            start,
            self.virtual_address,
            self.address,
            length,
            length + self.bss,
            7,
            0x100,
        ]));
        file.resize(Self::SEGMENT, 0);
        [&file[..], &self.bytes, names, &big_endian(sections.as_flattened())].concat()
    }

    /// The bytes that a loader would copy from such a file.
    pub fn loaded(file: &[u8]) -> &[u8] {
        &file[cell(file, 56)..][..cell(file, 68)]
    }
}

pub fn mips_elf(length: usize, bss: u32, room: Option<(u32, u32)>) -> Vec<u8> {
    let (virtual_address, address) = (0x8010_0000, 0x8010_0000);
    Elf {
        machine: MIPS,
        virtual_address,
        address,
        entry_offset: 0x400,
        bytes: vec![0x24; length],
        bss,
        room,
    }
    .build()
}

/// Linked as Linux is: at 0xc0000000, to be loaded at 0.
pub fn powerpc_elf(code: &[u32], bss: u32) -> Vec<u8> {
    let mut bytes = big_endian(code);
    bytes.resize(0x1000, 0x60);
    Elf { machine: POWERPC, virtual_address: 0xc000_0000, bytes, bss, ..Elf::default() }.build()
}

/// A RISC-V Image that runs `code` after its header.
pub fn riscv_image(code: &[u32]) -> Vec<u8> {
    let magics = [u64::from_le_bytes(*b"RISCV\0\0\0"), u64::from_le_bytes(*b"RSC\x05\0\0\0\0")];
    let header = [0x0400_006f, 0x20_0000, 0x3_0000, 0, 2, 0, magics[0], magics[1]];
    header
        .into_iter()
        .flat_map(u64::to_le_bytes)
        .chain(code.iter().flat_map(|word| word.to_le_bytes()))
        .collect()
}

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), Default::default());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

/// The first member only, as U-Boot reads it.
pub fn gunzip(bytes: &[u8]) -> Vec<u8> {
    let mut plain = Vec::new();
    flate2::read::GzDecoder::new(bytes).read_to_end(&mut plain).unwrap();
    plain
}

/// A list of strings, joined by `|`.
#[track_caller]
pub fn text(blob: &[u8], node: &str, name: &str) -> String {
    let value = property(blob, node, name).unwrap_or_else(|| panic!("no {name} in {node}"));
    String::from_utf8_lossy(value).trim_end_matches('\0').replace('\0', "|")
}

#[track_caller]
pub fn number(blob: &[u8], node: &str, name: &str) -> u64 {
    let value = property(blob, node, name).unwrap_or_else(|| panic!("no {name} in {node}"));
    value.iter().fold(0, |sum, &byte| sum << 8 | u64::from(byte))
}

/// The made-up payloads, with an initramfs and boards that are for no processor in particular.
pub fn for_any_processor() -> Scratch {
    let scratch = Scratch::with_payloads();
    let mut archive = gunzip(&scratch.read("initramfs.cpio.gz"));
    let init = find(&archive, b"\x7fELF");
    archive[init] = 0;
    scratch.write("initramfs.cpio.gz", gzip(&archive));
    for board in ["alpha.dts", "alpha.dtb", "beta.dtb", "arm32.dtb"] {
        patch(&scratch, board, b"arm,cortex", b"any,cortex");
    }
    scratch
}
