//! What a kernel's file says about itself.

mod config;
mod elf;
mod header;
mod zimage;

pub use config::embedded_config;
pub use elf::{Elf, Section};
pub use header::{bzimage_layout, identify, zboot_contents, Format, Kernel, HEAD};
pub use zimage::{zimage_footprint, Footprint};

/// An unsigned field of `width` bytes.
fn field(bytes: &[u8], offset: usize, width: usize, big_endian: bool) -> Option<u64> {
    let bytes = bytes.get(offset..offset.checked_add(width)?)?.iter();
    let shift_in = |number: u64, &byte: &u8| number << 8 | u64::from(byte);
    Some(if big_endian { bytes.fold(0, shift_in) } else { bytes.rev().fold(0, shift_in) })
}

fn little(bytes: &[u8], offset: usize, width: usize) -> Option<u64> {
    field(bytes, offset, width, false)
}

fn has(bytes: &[u8], offset: usize, magic: &[u8]) -> bool {
    bytes.get(offset..).is_some_and(|rest| rest.starts_with(magic))
}
