//! RISC-V takes the hart in a0, which stays as the loader set it, and the DTB in a1.

use super::layout::{image_header, Layout, CODE};

const ZERO: u32 = 0;
const T0: u32 = 5;
const A1: u32 = 11;

const AUIPC: u32 = 0x17;
const ADDI: u32 = 0x13;
const JALR: u32 = 0x67;
const JAL: u32 = 0x6f;
const HEADER_VERSION: u64 = 2;

pub(super) fn header(layout: &Layout, text_offset: u64, flags: u64) -> Vec<u8> {
    let magics = (u64::from_le_bytes(*b"RISCV\0\0\0"), u32::from_le_bytes(*b"RSC\x05"));
    let jump = (CODE as u32) << 20 | JAL;
    image_header(jump, layout, text_offset, flags, [HEADER_VERSION, 0, magics.0, magics.1.into()])
}

/// The same on 32-bit and 64-bit processors.
pub(super) fn code(layout: &Layout) -> Vec<u32> {
    let entry = layout.kernel.offset + layout.entry_offset;
    [relative(ADDI, A1, A1, layout.dtb.offset - CODE), relative(JALR, ZERO, T0, entry - CODE - 8)]
        .concat()
}

/// `auipc base` and an instruction that adds the low bits of `distance`, which count as signed.
fn relative(operation: u32, result: u32, base: u32, distance: u64) -> [u32; 2] {
    let distance = distance as u32;
    let high = distance.wrapping_add(0x800) & !0xfff;
    [high | base << 7 | AUIPC, distance << 20 | base << 15 | result << 7 | operation]
}
