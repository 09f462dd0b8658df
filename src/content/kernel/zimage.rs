//! The self-unpacking kernel of 32-bit ARM.

use nom::bytes::complete::tag;
use nom::combinator::opt;
use nom::number::complete::{self as number, le_u32};
use nom::number::Endianness;

use super::format::{Format, Kernel};
use crate::content::Arch;
use crate::diagnostic::Result;
use crate::payload::fields::{parse, parse_at};
use crate::payload::Payload;

const MAGIC: u32 = 0x016f_2818;
const MAGIC_OFFSET: usize = 0x24;
const BIG_ENDIAN_MARK: &[u8] = &[4, 3, 2, 1];
/// Here stand this mark and the offset of the table.
const TABLE_MARK_OFFSET: u64 = 0x34;
const TABLE_MARK: &[u8] = b"EEEE";
const SIZES_TAG: u32 = 0x5a53_4c4b;
const USUAL_TEXT_OFFSET: u32 = 0x8000;
const MAX_TABLE: usize = 1024;

pub(super) fn identify(head: &[u8]) -> Option<Kernel> {
    // Only the oldest big-endian kernels store the header in their own order.
    [Endianness::Little, Endianness::Big].into_iter().find_map(|order| {
        let word = || number::u32(order);
        let fields = (word(), word(), word(), opt(tag(BIG_ENDIAN_MARK)));
        let (magic, start, end, mark) = parse_at(head, MAGIC_OFFSET, fields)?;
        (magic == MAGIC).then(|| Kernel {
            file_size: end.checked_sub(start).filter(|&length| length >= 0x30).map(u64::from),
            big_endian: order == Endianness::Big || mark.is_some(),
            ..Kernel::new(Format::ZImage, Some(Arch::Arm))
        })
    })
}

/// What a zImage unpacks to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Footprint {
    /// Where it goes, from the start of RAM.
    pub text_offset: u64,
    /// Before Linux 5.10 the table lacks that, and the usual one stands in.
    pub states_text_offset: bool,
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
    let pointer = zimage.read(TABLE_MARK_OFFSET, 8)?;
    let Some((_, offset)) = parse(&pointer, (tag(TABLE_MARK), le_u32)) else { return Ok(None) };
    let table = zimage.read(offset.into(), MAX_TABLE)?;
    let sizes = sizes_entry(&table).and_then(|entry| parse(entry, (le_u32, le_u32, opt(le_u32))));
    let Some((size_offset, bss_size, text_offset)) = sizes else { return Ok(None) };
    let unpacked_size = zimage.read(size_offset.into(), 4)?;
    Ok(parse(&unpacked_size, le_u32).map(|unpacked_size| Footprint {
        text_offset: text_offset.unwrap_or(USUAL_TEXT_OFFSET).into(),
        states_text_offset: text_offset.is_some(),
        unpacked_size: unpacked_size.into(),
        bss_size: bss_size.into(),
    }))
}

/// The body of the entry with the sizes. Each entry begins with its length in words and its tag.
fn sizes_entry(mut table: &[u8]) -> Option<&[u8]> {
    loop {
        let (words, kind) = parse(table, (le_u32, le_u32))?;
        let (entry, rest) = table.split_at_checked((words as usize).checked_mul(4)?)?;
        let body = entry.get(8..)?;
        if kind == SIZES_TAG {
            return Some(body);
        }
        table = rest;
    }
}
