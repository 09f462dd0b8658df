//! One block, and the way from its sorted bytes to its plain ones.

use crc::{Crc, Table, CRC_32_BZIP2};

use super::bits::Bits;
use super::entropy;
use super::unsort::unsort;
use crate::payload::compress::stream::{CountingSink, Stop};

static CRC: Crc<u32, Table<16>> = Crc::<u32, Table<16>>::new(&CRC_32_BZIP2);
/// After this many equal bytes comes a count of further ones.
const RUN: usize = 4;
const PIECE: usize = 64 << 10;

/// Its buffer serves one block after another.
#[derive(Default)]
pub struct Block {
    pub crc: u32,
    /// Where in `sorted` the plain bytes begin and end.
    origin: usize,
    sorted: Vec<u8>,
}

impl Block {
    /// Reads what follows a block's mark.
    pub fn read(&mut self, bits: &mut Bits, most: usize) -> Result<(), Stop> {
        self.crc = bits.take(32)?;
        if bits.flag()? {
            return Err(Stop::damaged("a block is randomised, as no bzip2 since 0.9.5 does"));
        }
        self.origin = bits.take(24)? as usize;
        entropy::decode(bits, &mut self.sorted, most)?;
        if self.origin >= self.sorted.len() {
            return Err(Stop::corrupt_block());
        }
        Ok(())
    }

    /// About how many bytes it gives; runs make it more.
    pub fn len(&self) -> u64 {
        self.sorted.len() as u64
    }

    /// Expands the runs, in pieces since they can make a block 50 times as large.
    pub fn write(&self, output: &mut CountingSink) -> Result<(), Stop> {
        let (mut plain, mut crc) = (Vec::new(), CRC.digest());
        let (mut last, mut repeats) = (0, 0);
        for piece in unsort(&self.sorted, self.origin).chunks(PIECE) {
            plain.clear();
            for &byte in piece {
                if repeats == RUN {
                    plain.resize(plain.len() + usize::from(byte), last);
                    repeats = 0;
                } else {
                    plain.push(byte);
                    repeats = if byte == last { repeats + 1 } else { 1 };
                    last = byte;
                }
            }
            crc.update(&plain);
            output.push(&plain)?;
        }
        if crc.finalize() != self.crc {
            return Err(Stop::wrong_checksum());
        }
        Ok(())
    }
}
