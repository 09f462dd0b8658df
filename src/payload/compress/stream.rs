//! What every decoder reads from and writes to, and why it may stop.

use std::fmt;
use std::io::{self, BufRead, BufReader, Read};

use crate::diagnostic::{Error, Result};
use crate::payload::{Payload, Reader, CHUNK};

/// `Display` gives a phrase to follow the data's name.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Flaw {
    /// Corrupt or truncated.
    Damaged(String),
    SecondMember,
    /// Sound, and fully unpacked, but U-Boot cannot read it.
    Unreadable(String),
    TooLarge,
}

impl fmt::Display for Flaw {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Damaged(cause) => write!(f, "is damaged: {cause}"),
            Self::SecondMember => {
                f.write_str("has a second member or frame, and U-Boot unpacks only the first")
            }
            Self::Unreadable(cause) => write!(f, "cannot be read by U-Boot: {cause}"),
            Self::TooLarge => f.write_str("unpacks to more than the limit"),
        }
    }
}

/// Why a decoder ended early.
pub(super) enum Stop {
    Flaw(Flaw),
    Failed(Error),
}

impl Stop {
    pub(super) fn damaged(cause: impl fmt::Display) -> Self {
        Self::Flaw(Flaw::Damaged(cause.to_string()))
    }

    pub(super) fn corrupt_block() -> Self {
        Self::damaged("a block is corrupt")
    }

    pub(super) fn wrong_checksum() -> Self {
        Self::damaged("a block's checksum is wrong")
    }
}

impl From<io::Error> for Stop {
    fn from(error: io::Error) -> Self {
        match error.downcast::<Error>() {
            Ok(error) => Self::Failed(error),
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => {
                Self::damaged("it is truncated")
            }
            Err(error) => Self::damaged(error),
        }
    }
}

/// Compressed bytes. Asking for more than there are is an error, which some decoders would hide.
pub(super) struct Source {
    reader: BufReader<Reader>,
    pub(super) left: u64,
    pub(super) starved: bool,
}

impl Source {
    pub(super) fn new(payload: &Payload) -> Self {
        let capacity = payload.len().clamp(1, CHUNK as u64 / 4) as usize;
        let reader = BufReader::with_capacity(capacity, payload.reader());
        Self { reader, left: payload.len(), starved: false }
    }

    pub(super) fn array<const N: usize>(&mut self) -> io::Result<[u8; N]> {
        let mut bytes = [0; N];
        self.read_exact(&mut bytes).map(|()| bytes)
    }

    /// Allocates only if the bytes are there.
    pub(super) fn bytes(&mut self, length: usize) -> io::Result<Vec<u8>> {
        if length as u64 > self.left {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        let mut bytes = vec![0; length];
        self.read_exact(&mut bytes).map(|()| bytes)
    }
}

impl Read for Source {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.reader.read(buffer)?;
        self.starved |= count == 0 && !buffer.is_empty();
        self.left -= count as u64;
        Ok(count)
    }
}

impl BufRead for Source {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        self.reader.fill_buf()
    }

    fn consume(&mut self, count: usize) {
        self.left -= count as u64;
        self.reader.consume(count);
    }
}

/// Counts what reaches the caller's sink.
pub(super) struct CountingSink<'a> {
    sink: &'a mut dyn FnMut(&[u8]) -> Result<()>,
    pub(super) size: u64,
    limit: u64,
    pub(super) unreadable: Option<&'static str>,
}

impl<'a> CountingSink<'a> {
    pub(super) fn new(sink: &'a mut dyn FnMut(&[u8]) -> Result<()>, limit: u64) -> Self {
        Self { sink, size: 0, limit, unreadable: None }
    }

    pub(super) fn room(&self) -> u64 {
        self.limit - self.size
    }

    pub(super) fn push(&mut self, bytes: &[u8]) -> Result<(), Stop> {
        let count = (bytes.len() as u64).min(self.room());
        self.size += count;
        (self.sink)(&bytes[..count as usize]).map_err(Stop::Failed)?;
        if count < bytes.len() as u64 {
            return Err(Stop::Flaw(Flaw::TooLarge));
        }
        Ok(())
    }

    pub(super) fn drain(&mut self, mut decoder: impl Read) -> Result<(), Stop> {
        let mut buffer = vec![0; self.limit.saturating_add(1).min(CHUNK as u64 / 4) as usize];
        loop {
            match decoder.read(&mut buffer)? {
                0 => return Ok(()),
                count => self.push(&buffer[..count])?,
            }
            // Large pieces inflate faster, but a thousand small DTBs should not pay for them.
            if self.size >= CHUNK as u64 {
                buffer.resize(CHUNK, 0);
            }
        }
    }
}
