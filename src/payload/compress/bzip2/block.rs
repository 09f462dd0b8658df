//! One block, and the way from its sorted bytes to its plain ones.

use crc::{Crc, Table, CRC_32_BZIP2};

use super::bits::Bits;
use super::entropy;
use crate::payload::compress::stream::{CountingSink, Stop};

static CRC: Crc<u32, Table<16>> = Crc::<u32, Table<16>>::new(&CRC_32_BZIP2);
/// After this many equal bytes comes a count of further ones.
const RUN: usize = 4;
const CHUNK: usize = 64 << 10;

/// Its buffers serve one block after another.
#[derive(Default)]
pub struct Block {
    pub crc: u32,
    /// Where the first plain byte is in `links`.
    origin: usize,
    sorted: Vec<u8>,
    /// A byte, and above it where the next one is.
    links: Vec<u32>,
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
        self.link();
        Ok(())
    }

    /// Inverts the Burrows-Wheeler transform, with one counting sort.
    fn link(&mut self) {
        let mut starts = [0; 256];
        self.sorted.iter().for_each(|&byte| starts[usize::from(byte)] += 1);
        let mut total = 0;
        for start in &mut starts {
            total += std::mem::replace(start, total);
        }
        self.links.resize(self.sorted.len(), 0);
        for (place, &byte) in self.sorted.iter().enumerate() {
            let start = &mut starts[usize::from(byte)];
            self.links[*start] = (place as u32) << 8 | u32::from(byte);
            *start += 1;
        }
    }

    /// About how many bytes it gives; runs make it more.
    pub fn len(&self) -> u64 {
        self.links.len() as u64
    }

    pub fn write(&self, output: &mut CountingSink) -> Result<(), Stop> {
        let (mut plain, mut crc) = (Vec::with_capacity(CHUNK + 256), CRC.digest());
        let (mut place, mut last, mut repeats) = (self.origin, 0, 0);
        for left in (0..self.links.len()).rev() {
            let byte = self.links[place] as u8;
            place = self.links[place] as usize >> 8;
            if repeats == RUN {
                plain.resize(plain.len() + usize::from(byte), last);
                repeats = 0;
            } else {
                plain.push(byte);
                repeats = if byte == last { repeats + 1 } else { 1 };
                last = byte;
            }
            if plain.len() >= CHUNK || left == 0 {
                crc.update(&plain);
                output.push(&plain)?;
                plain.clear();
            }
        }
        if crc.finalize() != self.crc {
            return Err(Stop::wrong_checksum());
        }
        Ok(())
    }
}
