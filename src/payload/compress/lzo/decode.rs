//! Decodes one block of LZO1X, trusting nothing in it.

/// `None` unless `packed` is sound and gives exactly `size` bytes.
pub fn decode(packed: &[u8], size: usize) -> Option<Vec<u8>> {
    let mut decoder = Decoder { rest: packed, plain: Vec::with_capacity(size), size };
    decoder.run()?;
    (decoder.rest.is_empty() && decoder.plain.len() == size).then_some(decoder.plain)
}

struct Decoder<'a> {
    rest: &'a [u8],
    plain: Vec<u8>,
    size: usize,
}

impl Decoder<'_> {
    fn run(&mut self) -> Option<()> {
        // What a code below 16 means depends on how many literals came just before it.
        let mut literals = 0;
        if *self.rest.first()? > 17 {
            literals = self.byte()? - 17;
            self.copy_literals(literals)?;
        }
        loop {
            let code = self.byte()?;
            let (length, distance, low_bits) = match (code, literals) {
                (64.., _) => ((code >> 5) + 1, (self.byte()? << 3) + (code >> 2 & 7) + 1, code),
                (32.., _) => {
                    let (length, word) = (self.length(code, 31)? + 2, self.word()?);
                    (length, (word >> 2) + 1, word)
                }
                (16.., _) => {
                    let (length, word) = (self.length(code, 7)? + 2, self.word()?);
                    match ((code & 8) << 11) + (word >> 2) {
                        0 => return Some(()),
                        distance => (length, distance + 0x4000, word),
                    }
                }
                (_, 0) => {
                    literals = self.length(code, 15)? + 3;
                    self.copy_literals(literals)?;
                    continue;
                }
                (_, 1..=3) => (2, (self.byte()? << 2) + (code >> 2) + 1, code),
                _ => (3, (self.byte()? << 2) + (code >> 2) + 0x801, code),
            };
            self.copy_match(distance, length)?;
            literals = low_bits & 3;
            self.copy_literals(literals)?;
        }
    }

    fn byte(&mut self) -> Option<usize> {
        let (&byte, rest) = self.rest.split_first()?;
        self.rest = rest;
        Some(byte.into())
    }

    fn word(&mut self) -> Option<usize> {
        Some(self.byte()? | self.byte()? << 8)
    }

    /// The code's low bits or, if those are zero, a count that goes on in the next bytes.
    fn length(&mut self, code: usize, mask: usize) -> Option<usize> {
        if code & mask != 0 {
            return Some(code & mask);
        }
        let mut length = mask;
        while length <= self.size {
            match self.byte()? {
                0 => length += 255,
                last => return Some(length + last),
            }
        }
        None
    }

    fn copy_literals(&mut self, count: usize) -> Option<()> {
        let (literals, rest) = self.rest.split_at_checked(count)?;
        self.rest = rest;
        (self.plain.len() + count <= self.size).then(|| self.plain.extend_from_slice(literals))
    }

    fn copy_match(&mut self, distance: usize, length: usize) -> Option<()> {
        let start = self.plain.len().checked_sub(distance)?;
        let end = Some(self.plain.len() + length).filter(|&end| end <= self.size)?;
        while self.plain.len() < end {
            let count = (end - self.plain.len()).min(self.plain.len() - start);
            self.plain.extend_from_within(start..start + count);
        }
        Some(())
    }
}
