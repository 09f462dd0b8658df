//! Reads bits, the high ones of each byte first.

use std::io::{self, BufRead};

use crate::payload::compress::stream::Source;

pub struct Bits<'a> {
    source: &'a mut Source,
    /// The next `count` bits are its highest, and the rest are zeros.
    ahead: u64,
    count: u32,
}

impl<'a> Bits<'a> {
    pub fn new(source: &'a mut Source) -> Self {
        Self { source, ahead: 0, count: 0 }
    }

    /// From 1 to 32 bits, with zeros for any past the end.
    #[inline]
    pub fn peek(&mut self, width: u32) -> io::Result<u32> {
        if self.count < width {
            self.refill()?;
        }
        Ok((self.ahead >> (64 - width)) as u32)
    }

    /// Moves past bits that were peeked at.
    #[inline]
    pub fn skip(&mut self, width: u32) -> io::Result<()> {
        self.count = self.count.checked_sub(width).ok_or(io::ErrorKind::UnexpectedEof)?;
        self.ahead <<= width;
        Ok(())
    }

    pub fn take(&mut self, width: u32) -> io::Result<u32> {
        let value = self.peek(width)?;
        self.skip(width).map(|()| value)
    }

    pub fn flag(&mut self) -> io::Result<bool> {
        Ok(self.take(1)? == 1)
    }

    pub fn bytes<const N: usize>(&mut self) -> io::Result<[u8; N]> {
        let mut bytes = [0; N];
        for byte in &mut bytes {
            *byte = self.take(8)? as u8;
        }
        Ok(bytes)
    }

    fn refill(&mut self) -> io::Result<()> {
        while self.count < 32 {
            let (word, length) = match *self.source.fill_buf()? {
                [a, b, c, d, ..] => ([a, b, c, d], 4),
                [a, ..] => ([a, 0, 0, 0], 1),
                [] => break,
            };
            self.ahead |= u64::from(u32::from_be_bytes(word)) << (32 - self.count);
            self.count += 8 * length as u32;
            self.source.consume(length);
        }
        Ok(())
    }

    /// Counts the whole bytes that were read ahead as unread.
    pub fn finish(self) {
        self.source.left += u64::from(self.count / 8);
    }
}
