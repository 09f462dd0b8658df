//! Reads one stream. Each block is written out while the next is being read.

use super::bits::Bits;
use super::block::Block;
use super::format::{with_block, BLOCK_MARK, END_MARK};
use crate::payload::compress::stream::{CountingSink, Source, Stop};
use crate::payload::threads;

pub fn read(source: &mut Source, output: &mut CountingSink) -> Result<(), Stop> {
    let [b'B', b'Z', b'h', digit @ b'1'..=b'9'] = source.array()? else {
        return Err(Stop::damaged("it has no bzip2 header"));
    };
    let (mut bits, most) = (Bits::new(source), usize::from(digit - b'0') * 100_000);
    let (mut current, mut next, mut crc) = (Block::default(), Block::default(), 0);
    let mut has_block = read_block(&mut bits, &mut current, most)?;
    while has_block {
        crc = with_block(crc, current.crc);
        let mut read_next = || read_block(&mut bits, &mut next, most);
        // Whoever wants only the head need not wait for a second block.
        has_block = if current.len() >= output.room() {
            current.write(output)?;
            read_next()?
        } else {
            let (written, has_next) = threads::beside(|| current.write(output), read_next);
            written.and(has_next)?
        };
        std::mem::swap(&mut current, &mut next);
    }
    if bits.take(32)? != crc {
        return Err(Stop::damaged("its checksum is wrong"));
    }
    bits.finish();
    Ok(())
}

/// Says whether there was one.
fn read_block(bits: &mut Bits, block: &mut Block, most: usize) -> Result<bool, Stop> {
    match bits.bytes()? {
        BLOCK_MARK => block.read(bits, most).map(|()| true),
        END_MARK => Ok(false),
        _ => Err(Stop::corrupt_block()),
    }
}
