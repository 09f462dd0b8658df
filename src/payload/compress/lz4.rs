//! The LZ4 frame, and the legacy format that Linux's build makes.

use std::io::{BufRead, Read};
use std::path::Path;

use super::blocks::{self, Block};
use super::stream::{CountingSink, Source, Stop};
use crate::diagnostic::Result;
use crate::payload::Payload;

pub(super) const MAGIC: [u8; 4] = [0x04, 0x22, 0x4d, 0x18];
pub(super) const LEGACY_MAGIC: [u8; 4] = [0x02, 0x21, 0x4c, 0x18];
/// Version 1 with independent blocks; blocks of 1 MiB; the check byte of those two.
const DESCRIPTOR: [u8; 3] = [0x60, 0x60, 0x51];
const INDEPENDENT_BLOCKS: u8 = 0x20;
const BLOCK: usize = 1 << 20;
const STORED: u32 = 1 << 31;
const END_MARK: [u8; 4] = [0; 4];
const LEGACY_BLOCK: usize = 8 << 20;

pub(super) fn write(payload: &Payload, subject: &Path) -> Result<Payload> {
    let blocks = blocks::encode(payload, (BLOCK, 0), subject, |Block { bytes, .. }| {
        let packed = lz4_flex::block::compress(bytes);
        let (body, flag) =
            if packed.len() < bytes.len() { (&packed[..], 0) } else { (bytes, STORED) };
        Ok(([&(body.len() as u32 | flag).to_le_bytes(), body].concat(), ()))
    })?;
    Ok(blocks::join(&[&MAGIC[..], &DESCRIPTOR].concat(), blocks, &END_MARK))
}

/// Ends in the unpacked size, as Linux's build makes it.
pub(super) fn write_legacy(payload: &Payload, subject: &Path) -> Result<Payload> {
    let blocks = blocks::encode(payload, (LEGACY_BLOCK, 0), subject, |Block { bytes, .. }| {
        let packed = lz4_flex::block::compress(bytes);
        Ok(([&(packed.len() as u32).to_le_bytes(), &packed[..]].concat(), ()))
    })?;
    Ok(blocks::join(&LEGACY_MAGIC, blocks, &(payload.len() as u32).to_le_bytes()))
}

pub(super) fn read(source: &mut Source, output: &mut CountingSink) -> Result<(), Stop> {
    if source.fill_buf()?.get(MAGIC.len()).is_some_and(|flags| flags & INDEPENDENT_BLOCKS == 0) {
        output.unreadable = Some("its lz4 blocks are linked (`lz4 -BD`), not independent");
    }
    output.drain(lz4_flex::frame::FrameDecoder::new(source.by_ref()))?;
    if source.starved {
        return Err(Stop::damaged("it is truncated"));
    }
    Ok(())
}

/// The format has no end mark: it ends with the first block that is not full, or with the file.
pub(super) fn read_legacy(source: &mut Source, output: &mut CountingSink) -> Result<(), Stop> {
    source.array::<4>()?;
    let mut plain = vec![0; LEGACY_BLOCK];
    while source.left > 4 {
        let length = u32::from_le_bytes(source.array()?) as usize;
        if length == 0 {
            break;
        }
        if length > lz4_flex::block::get_maximum_output_size(LEGACY_BLOCK) {
            return Err(Stop::damaged("a block is too long"));
        }
        let count = lz4_flex::block::decompress_into(&source.bytes(length)?, &mut plain)
            .map_err(Stop::damaged)?;
        output.push(&plain[..count])?;
        if count < LEGACY_BLOCK {
            break;
        }
    }
    Ok(())
}
