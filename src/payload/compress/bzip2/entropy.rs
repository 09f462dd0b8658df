//! Undoes the Huffman codes, the runs and the move-to-front coding of one block.

use super::bits::Bits;
use crate::payload::compress::stream::Stop;

const LONGEST_CODE: u32 = 20;
/// Codes up to this long are found with one look.
const QUICK: u32 = 10;
/// After this many symbols, the next selector picks the code.
const GROUP: usize = 50;

/// Fills `sorted` with the block's bytes as its sorting left them, `most` at most.
pub fn decode(bits: &mut Bits, sorted: &mut Vec<u8>, most: usize) -> Result<(), Stop> {
    let mut recent = used_bytes(bits)?;
    let (code_count, selector_count) = (bits.take(3)? as u8, bits.take(15)?);
    if recent.is_empty() || !(2..=6).contains(&code_count) {
        return Err(Stop::corrupt_block());
    }
    let selectors = selectors(bits, selector_count, code_count)?;
    // Two symbols spell runs, the last ends the block, and each other is a place in `recent`.
    let end = recent.len() + 1;
    let codes: Vec<Code> =
        (0..code_count).map(|_| Code::read(bits, end + 1)).collect::<Result<_, _>>()?;
    let mut weight = 1;
    sorted.clear();
    for selector in selectors {
        let code = &codes[usize::from(selector)];
        for _ in 0..GROUP {
            match code.next_symbol(bits)? {
                symbol if symbol == end => return Ok(()),
                digit @ (0 | 1) if sorted.len() + (weight << digit) <= most => {
                    sorted.resize(sorted.len() + (weight << digit), recent[0]);
                    weight *= 2;
                }
                symbol @ 2.. if sorted.len() < most => {
                    sorted.push(move_to_front(&mut recent, symbol - 1));
                    weight = 1;
                }
                _ => return Err(Stop::corrupt_block()),
            }
        }
    }
    Err(Stop::corrupt_block())
}

/// One bit for each row of 16 values, then one for each value in the rows that are used.
fn used_bytes(bits: &mut Bits) -> Result<Vec<u8>, Stop> {
    let set_in = |mask: u32| (0..16u8).filter(move |place| mask << place & 0x8000 != 0);
    let mut used = Vec::new();
    for row in set_in(bits.take(16)?) {
        used.extend(set_in(bits.take(16)?).map(|column| row * 16 + column));
    }
    Ok(used)
}

fn selectors(bits: &mut Bits, count: u32, code_count: u8) -> Result<Vec<u8>, Stop> {
    let mut recent: Vec<u8> = (0..code_count).collect();
    let next = |_| {
        for place in 0..recent.len() {
            if !bits.flag()? {
                return Ok(move_to_front(&mut recent, place));
            }
        }
        Err(Stop::corrupt_block())
    };
    (0..count).map(next).collect()
}

#[inline]
fn move_to_front(recent: &mut [u8], place: usize) -> u8 {
    let byte = recent[place];
    recent.copy_within(..place, 1);
    recent[0] = byte;
    byte
}

/// A canonical Huffman code.
struct Code {
    /// Each symbol's length, and the symbol, in the order of their codes.
    symbols: Vec<(u8, u16)>,
    /// Where each one's code ends, among all strings of `LONGEST_CODE` bits.
    ends: Vec<u32>,
    /// The same pairs, by the next `QUICK` bits. The length is 0 for a longer code.
    quick: [(u8, u16); 1 << QUICK],
}

impl Code {
    /// Each length is the one before it, stepped up or down.
    fn read(bits: &mut Bits, symbol_count: usize) -> Result<Self, Stop> {
        let (mut length, mut symbols) = (bits.take(5)?, Vec::new());
        while symbols.len() < symbol_count {
            if !(1..=LONGEST_CODE).contains(&length) {
                return Err(Stop::corrupt_block());
            } else if !bits.flag()? {
                symbols.push((length as u8, symbols.len() as u16));
            } else {
                length = if bits.flag()? { length - 1 } else { length + 1 };
            }
        }
        symbols.sort_unstable();
        Ok(Self::new(symbols))
    }

    fn new(symbols: Vec<(u8, u16)>) -> Self {
        let (mut ends, mut quick, mut start) = (Vec::new(), [(0, 0); 1 << QUICK], 0);
        let slot = |code: u32| (code >> (LONGEST_CODE - QUICK)).min(1 << QUICK) as usize;
        for &(length, symbol) in &symbols {
            let end = start + (1 << (LONGEST_CODE - u32::from(length)));
            if u32::from(length) <= QUICK {
                quick[slot(start)..slot(end)].fill((length, symbol));
            }
            ends.push(end);
            start = end;
        }
        Self { symbols, ends, quick }
    }

    #[inline]
    fn next_symbol(&self, bits: &mut Bits) -> Result<usize, Stop> {
        let next = bits.peek(LONGEST_CODE)?;
        let (length, symbol) = match self.quick[next as usize >> (LONGEST_CODE - QUICK)] {
            (0, _) => {
                let place = self.ends.partition_point(|&end| end <= next);
                *self.symbols.get(place).ok_or_else(Stop::corrupt_block)?
            }
            found => found,
        };
        bits.skip(length.into())?;
        Ok(symbol.into())
    }
}
