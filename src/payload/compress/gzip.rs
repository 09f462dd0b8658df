//! One gzip member, made of deflate runs that each end on a byte.

use std::io;
use std::path::Path;

use crc32fast::Hasher;
use flate2::{Compress, FlushCompress, Status};

use super::blocks::{self, Block};
use crate::diagnostic::Result;
use crate::payload::Payload;

pub(super) const MAGIC: [u8; 3] = [0x1f, 0x8b, 8];
/// No name and no time; made on Unix.
const HEADER: [u8; 10] = [MAGIC[0], MAGIC[1], MAGIC[2], 0, 0, 0, 0, 0, 0, 3];
const EMPTY_LAST_BLOCK: [u8; 2] = [3, 0];
const BLOCK: usize = 512 << 10;
const WINDOW: usize = 32 << 10;
const LEVEL: u32 = 6;

pub(super) fn write(payload: &Payload, subject: &Path) -> Result<Payload> {
    let blocks = blocks::encode(payload, (BLOCK, WINDOW), subject, deflate)?;
    let mut crc = Hasher::new();
    blocks.iter().for_each(|(_, part)| crc.combine(part));
    let mut trailer = if blocks.is_empty() { EMPTY_LAST_BLOCK.to_vec() } else { Vec::new() };
    trailer.extend(crc.finalize().to_le_bytes());
    trailer.extend((payload.len() as u32).to_le_bytes());
    Ok(blocks::join(&HEADER, blocks, &trailer))
}

fn deflate(block: Block) -> io::Result<(Vec<u8>, Hasher)> {
    let mut state = Compress::new(flate2::Compression::new(LEVEL), false);
    if !block.history.is_empty() {
        state.set_dictionary(block.history)?;
    }
    // More than deflate can ever need, so that one call does it all.
    let mut packed = Vec::with_capacity(block.bytes.len() + block.bytes.len() / 4 + 1024);
    let flush = if block.is_last { FlushCompress::Finish } else { FlushCompress::Sync };
    let status = state.compress_vec(block.bytes, &mut packed, flush)?;
    if packed.len() == packed.capacity() || block.is_last != (status == Status::StreamEnd) {
        return Err(io::Error::other("deflate did not finish"));
    }
    let mut crc = Hasher::new();
    crc.update(block.bytes);
    Ok((packed, crc))
}
