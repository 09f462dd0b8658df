//! The self-unpacking kernel of 32-bit ARM.

use super::{field, has, little, Format, Kernel};
use crate::boot::Arch;
use crate::diagnostic::Result;
use crate::payload::Payload;

const MAGIC: u64 = 0x016f_2818;
const BIG_ENDIAN_MARK: [u8; 4] = [4, 3, 2, 1];
const TABLE_MARK: &[u8] = b"EEEE";
const SIZES_TAG: u64 = 0x5a53_4c4b;
const USUAL_TEXT_OFFSET: u64 = 0x8000;
const MAX_TABLE: usize = 1024;

pub(super) fn identify(head: &[u8]) -> Option<Kernel> {
    // Only the oldest big-endian kernels store the header in their own order.
    let swapped =
        [false, true].into_iter().find(|&big| field(head, 0x24, 4, big) == Some(MAGIC))?;
    let (start, end) = (field(head, 0x28, 4, swapped)?, field(head, 0x2c, 4, swapped)?);
    Some(Kernel {
        file_size: end.checked_sub(start).filter(|&length| length >= 0x30),
        big_endian: swapped || has(head, 0x30, &BIG_ENDIAN_MARK),
        ..Kernel::new(Format::ZImage, Some(Arch::Arm))
    })
}

/// What a zImage unpacks to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Footprint {
    /// Where it goes, from the start of RAM.
    pub text_offset: u64,
    pub unpacked_size: u64,
    pub bss_size: u64,
}

impl Footprint {
    /// Where the kernel ends, from the start of RAM.
    pub fn end(&self) -> u64 {
        self.text_offset + self.unpacked_size + self.bss_size
    }
}

/// Reads the size table, which kernels have had since Linux 4.15.
pub fn zimage_footprint(zimage: &Payload) -> Result<Option<Footprint>> {
    let head = zimage.read(0, 0x3c)?;
    let Some(offset) = little(&head, 0x38, 4).filter(|_| has(&head, 0x34, TABLE_MARK)) else {
        return Ok(None);
    };
    let table = zimage.read(offset, MAX_TABLE)?;
    let Some(entry) = sizes_entry(&table) else { return Ok(None) };
    let word = |index: usize| little(entry, 4 * index, 4);
    let Some((size_offset, bss_size)) = word(2).zip(word(3)) else { return Ok(None) };
    Ok(little(&zimage.read(size_offset, 4)?, 0, 4).map(|unpacked_size| Footprint {
        text_offset: word(4).unwrap_or(USUAL_TEXT_OFFSET),
        unpacked_size,
        bss_size,
    }))
}

/// Each entry begins with its length in words and its tag.
fn sizes_entry(mut table: &[u8]) -> Option<&[u8]> {
    loop {
        let words = little(table, 0, 4).filter(|&words| words >= 2)? as usize;
        let (entry, rest) = table.split_at_checked(words.checked_mul(4)?)?;
        if little(entry, 4, 4) == Some(SIZES_TAG) {
            return Some(entry);
        }
        table = rest;
    }
}
