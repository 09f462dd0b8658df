//! PowerPC starts as ePAPR says. Most of its kernels run only at the address that they were linked
//! for, so the stub first moves the kernel down to there. That may overwrite the file's opening,
//! which therefore only jumps to a body that lies beyond the bss.

use super::layout::Layout;

/// Where the kernel lies in the file.
pub(super) const KERNEL: u64 = 0x100;
/// The body's room, just before the DTB.
pub(super) const ROOM: u64 = 0x100;

const EPAPR_MAGIC: u64 = 0x4550_4150;
const SMALLEST_CACHE_LINE: u64 = 16;

/// Holds the file's address.
const BASE: u32 = 10;
/// Holds the address to jump to.
const TARGET: u32 = 11;

const BRANCH_AND_LINK_TO_NEXT: u32 = 0x429f_0005;
const BRANCH_TO_COUNTER: u32 = 0x4e80_0420;
const SYNC: u32 = 0x7c00_04ac;
const ISYNC: u32 = 0x4c00_012c;

pub(super) fn opening(layout: &Layout) -> Vec<u8> {
    let mut code = vec![BRANCH_AND_LINK_TO_NEXT, mflr(BASE), addi(BASE, BASE, -4)];
    code.extend(add(TARGET, BASE, layout.dtb.offset - ROOM));
    code.extend([mtctr(TARGET), BRANCH_TO_COUNTER]);
    bytes(code)
}

pub(super) fn body(layout: &Layout) -> Vec<u8> {
    let mut code = add(TARGET, BASE, KERNEL).to_vec();
    if let Some(address) = layout.kernel_address {
        let moving = move_down(layout.kernel.length);
        code.extend(load(5, address));
        // Moving up would overwrite the DTB; a kernel loaded that low must relocate itself.
        code.extend([cmplw(5, TARGET), bge(moving.len() as i32 + 1)]);
        code.extend(moving);
    }
    code.extend(add(TARGET, TARGET, layout.entry_offset));
    code.extend(add(3, BASE, layout.dtb.offset));
    code.extend(load(6, EPAPR_MAGIC));
    // All that is known of the mapped memory is that it reaches the file's end.
    code.extend(add(7, BASE, layout.end()));
    code.extend([4, 5, 8, 9].map(|register| addi(register, 0, 0)));
    code.extend([mtctr(TARGET), BRANCH_TO_COUNTER]);
    bytes(code)
}

/// Copies from `TARGET` to r5, makes the copy visible as code, and points `TARGET` at it.
fn move_down(length: u64) -> Vec<u32> {
    let mut code = vec![addi(4, TARGET, 0), addi(TARGET, 5, 0)];
    code.extend(repeat(length.div_ceil(4), &[lwz(0, 4), stw(0, 5), addi(4, 4, 4), addi(5, 5, 4)]));
    code.push(addi(5, TARGET, 0));
    let flush = [dcbst(5), SYNC, icbi(5), addi(5, 5, SMALLEST_CACHE_LINE as i32)];
    code.extend(repeat(length / SMALLEST_CACHE_LINE + 2, &flush));
    code.extend([SYNC, ISYNC]);
    code
}

fn repeat(count: u64, body: &[u32]) -> Vec<u32> {
    [&load(6, count)[..], &[mtctr(6)], body, &[bdnz(-(body.len() as i32))]].concat()
}

fn bytes(code: Vec<u32>) -> Vec<u8> {
    code.into_iter().flat_map(u32::to_be_bytes).collect()
}

/// As a source of an addition, r0 reads as zero.
fn load(register: u32, value: u64) -> [u32; 2] {
    add(register, 0, value)
}

/// `addis` and `addi`; the low half counts as signed.
fn add(result: u32, source: u32, value: u64) -> [u32; 2] {
    [
        immediate(15, result, source, ((value + 0x8000) >> 16) as i32),
        addi(result, result, value as i32),
    ]
}

fn immediate(operation: u32, first: u32, second: u32, value: i32) -> u32 {
    operation << 26 | first << 21 | second << 16 | value as u32 & 0xffff
}

fn addi(result: u32, source: u32, value: i32) -> u32 {
    immediate(14, result, source, value)
}

fn lwz(register: u32, address: u32) -> u32 {
    immediate(32, register, address, 0)
}

fn stw(register: u32, address: u32) -> u32 {
    immediate(36, register, address, 0)
}

fn bge(words: i32) -> u32 {
    immediate(16, 4, 0, 4 * words)
}

fn bdnz(words: i32) -> u32 {
    immediate(16, 16, 0, 4 * words)
}

fn cmplw(left: u32, right: u32) -> u32 {
    0x7c00_0040 | left << 16 | right << 11
}

fn mflr(register: u32) -> u32 {
    0x7c08_02a6 | register << 21
}

fn mtctr(register: u32) -> u32 {
    0x7c09_03a6 | register << 21
}

fn dcbst(address: u32) -> u32 {
    0x7c00_006c | address << 11
}

fn icbi(address: u32) -> u32 {
    0x7c00_07ac | address << 11
}
