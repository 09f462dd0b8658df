//! arm64 takes the DTB in x0, with x1 to x3 zero.

use super::layout::{image_header, Layout, CODE};

pub(super) fn header(layout: &Layout, text_offset: u64, flags: u64) -> Vec<u8> {
    let magic = u32::from_le_bytes(*b"ARM\x64");
    image_header(branch(CODE), layout, text_offset, flags, [0, 0, 0, magic.into()])
}

pub(super) fn code(layout: &Layout) -> Vec<u32> {
    let mut code = vec![address_of_page(0, layout.dtb.offset), clear(1), clear(2), clear(3)];
    let here = CODE + 4 * code.len() as u64;
    code.push(branch(layout.kernel.offset + layout.entry_offset - here));
    code
}

/// `b`
fn branch(distance: u64) -> u32 {
    0x1400_0000 | (distance >> 2) as u32 & 0x03ff_ffff
}

/// `adrp`, from the file's first page.
fn address_of_page(register: u32, offset: u64) -> u32 {
    let pages = (offset >> 12) as u32;
    0x9000_0000 | (pages & 3) << 29 | (pages >> 2) << 5 | register
}

/// `mov register, #0`
fn clear(register: u32) -> u32 {
    0xd280_0000 | register
}
