//! One bzip2 stream, spliced from blocks that were compressed apart. Blocks end on any bit.

use std::io::{self, Read};
use std::path::Path;

use super::format::{with_block, BLOCK_MARK, END_MARK, HEADER};
use crate::diagnostic::Result;
use crate::payload::compress::blocks::{self, Block};
use crate::payload::{Payload, Spool};

/// The first stage can grow data by a quarter, and the result must still be one block of 900,000.
const BLOCK: usize = 700 << 10;

struct Summary {
    crc: u32,
    /// How many bits of the last byte lie past the block's end.
    spare_bits: u32,
}

pub fn write(payload: &Payload, subject: &Path) -> Result<Payload> {
    let mut spool = Spool::new(subject);
    let mut bits = Bits::default();
    let mut crc = 0u32;
    bits.append(HEADER, 0);
    for (block, summary) in blocks::encode(payload, (BLOCK, 0), subject, lone_block)? {
        bits.append(&block.to_vec()?, summary.spare_bits);
        crc = with_block(crc, summary.crc);
        spool.push(&std::mem::take(&mut bits.whole))?;
    }
    bits.append(&END_MARK, 0);
    bits.append(&crc.to_be_bytes(), 0);
    bits.push(0, 7);
    spool.push(&bits.whole)?;
    spool.finish()
}

/// Compresses to a stream of one block, and strips the stream's header and trailer.
fn lone_block(block: Block) -> io::Result<(Vec<u8>, Summary)> {
    let mut stream = Vec::new();
    ::bzip2::bufread::BzEncoder::new(block.bytes, ::bzip2::Compression::best())
        .read_to_end(&mut stream)?;
    let number = |bytes: &[u8]| bytes.iter().fold(0, |sum, &byte| sum << 8 | u128::from(byte));
    let crc = number(&stream[HEADER.len() + BLOCK_MARK.len()..][..4]);
    // With one block, the stream's CRC is that block's.
    let (trailer, trailer_bytes) = (number(&END_MARK) << 32 | crc, END_MARK.len() + 4);
    let tail = number(&stream[stream.len() - trailer_bytes - 1..]);
    let spare_bits = (0..8)
        .find(|padding| (tail >> padding) % (1 << (8 * trailer_bytes)) == trailer)
        .ok_or_else(|| io::Error::other("bzip2 made more than one block"))?;
    let bytes = stream[HEADER.len()..stream.len() - trailer_bytes].to_vec();
    Ok((bytes, Summary { crc: crc as u32, spare_bits }))
}

#[derive(Default)]
struct Bits {
    whole: Vec<u8>,
    pending: u32,
    count: u32,
}

impl Bits {
    fn push(&mut self, value: u8, width: u32) {
        self.pending = self.pending << width | u32::from(value);
        self.count += width;
        if self.count >= 8 {
            self.count -= 8;
            self.whole.push((self.pending >> self.count) as u8);
        }
    }

    fn append(&mut self, bytes: &[u8], spare_bits: u32) {
        if let [body @ .., last] = bytes {
            body.iter().for_each(|&byte| self.push(byte, 8));
            self.push(last >> spare_bits, 8 - spare_bits);
        }
    }
}
