//! A payload: a list of pieces, each bytes or a range of a file.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::sync::Arc;

use super::Input;
use crate::diagnostic::Result;

/// Large enough to hide system calls, small enough to stay in the CPU's cache.
pub const CHUNK: usize = 256 << 10;
/// Loaders read sizes and offsets as signed 32-bit numbers.
pub const MAX_LOADABLE: u64 = i32::MAX as u64;

#[derive(Clone, Debug)]
pub enum Piece {
    Bytes(Arc<[u8]>),
    Range { input: Arc<Input>, offset: u64, length: u64 },
    Zeros(u64),
}

impl Piece {
    fn len(&self) -> u64 {
        match self {
            Self::Bytes(bytes) => bytes.len() as u64,
            Self::Range { length, .. } | Self::Zeros(length) => *length,
        }
    }

    fn is_clone_of(&self, other: &Self) -> bool {
        let has_same_start = match (self, other) {
            (Self::Bytes(one), Self::Bytes(other)) => Arc::ptr_eq(one, other),
            (
                Self::Range { input, offset, .. },
                Self::Range { input: other, offset: start, .. },
            ) => Arc::ptr_eq(input, other) && offset == start,
            (Self::Zeros(_), Self::Zeros(_)) => true,
            _ => false,
        };
        has_same_start && self.len() == other.len()
    }

    fn slice(&self, start: u64, length: u64) -> Self {
        match self {
            _ if length == self.len() => self.clone(),
            Self::Bytes(bytes) => Self::Bytes(bytes[start as usize..][..length as usize].into()),
            Self::Range { input, offset, .. } => {
                Self::Range { input: input.clone(), offset: offset + start, length }
            }
            Self::Zeros(_) => Self::Zeros(length),
        }
    }
}

/// Bytes of known length that need not be in memory. Cloning and slicing read nothing.
#[derive(Clone, Debug, Default)]
pub struct Payload {
    pieces: Vec<Piece>,
    length: u64,
    /// What this run compressed it from, so that the rules need not unpack it again.
    plain: Option<Arc<Payload>>,
}

impl Payload {
    pub fn zeros(length: u64) -> Self {
        Piece::Zeros(length).into()
    }

    pub fn len(&self) -> u64 {
        self.length
    }

    pub fn is_empty(&self) -> bool {
        self.length == 0
    }

    pub fn pieces(&self) -> &[Piece] {
        &self.pieces
    }

    /// The user's files that it reads.
    pub fn files(&self) -> impl Iterator<Item = &Path> {
        self.pieces.iter().filter_map(|piece| match piece {
            Piece::Range { input, .. } => input.path(),
            _ => None,
        })
    }

    pub(super) fn compressed_from(self, plain: &Self) -> Self {
        Self { plain: Some(plain.clone().into()), ..self }
    }

    pub(super) fn plain(&self) -> Option<&Self> {
        self.plain.as_deref()
    }

    fn push(&mut self, piece: Piece) {
        if piece.len() > 0 {
            self.plain = None;
            self.length += piece.len();
            self.pieces.push(piece);
        }
    }

    pub fn append(&mut self, other: impl Into<Self>) {
        let other = other.into();
        if self.is_empty() {
            *self = other;
        } else {
            other.pieces.into_iter().for_each(|piece| self.push(piece));
        }
    }

    /// Adds zeros until the length is a multiple of `unit`.
    pub fn pad_to_multiple(&mut self, unit: u64) {
        self.push(Piece::Zeros(self.length.next_multiple_of(unit) - self.length));
    }

    /// Up to `length` bytes from `start`; fewer where the payload ends first.
    pub fn slice(&self, mut start: u64, length: u64) -> Self {
        if start == 0 && length >= self.length {
            return self.clone();
        }
        let mut slice = Self::default();
        for piece in &self.pieces {
            if start < piece.len() {
                slice.push(piece.slice(start, (piece.len() - start).min(length - slice.length)));
            }
            start = start.saturating_sub(piece.len());
        }
        slice
    }

    pub fn reader(&self) -> Reader {
        Reader { payload: self.clone(), piece: 0, offset: 0, file: None }
    }

    /// Reads up to `length` bytes from `start` into memory.
    pub fn read(&self, start: u64, length: usize) -> Result<Vec<u8>> {
        let slice = self.slice(start, length as u64);
        let mut bytes = vec![0; slice.length as usize];
        slice.reader().fill(&mut bytes)?;
        Ok(bytes)
    }

    /// Reads all of it into memory. The caller has checked that it is small.
    pub fn to_vec(&self) -> Result<Vec<u8>> {
        self.read(0, usize::MAX)
    }

    /// Streams it through `visit`, `CHUNK` bytes at a time.
    pub fn for_each_chunk(&self, mut visit: impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
        if let [Piece::Bytes(bytes)] = &self.pieces[..] {
            return bytes.chunks(CHUNK).try_for_each(visit);
        }
        let mut buffer = vec![0; self.length.min(CHUNK as u64) as usize];
        let mut reader = self.reader();
        loop {
            match reader.fill(&mut buffer)? {
                0 => return Ok(()),
                count => visit(&buffer[..count])?,
            }
        }
    }

    /// Whether both are made of the very same pieces, so that neither need be read to compare them.
    pub fn is_clone_of(&self, other: &Self) -> bool {
        let mut pairs = self.pieces.iter().zip(&other.pieces);
        self.length == other.length && pairs.all(|(one, other)| one.is_clone_of(other))
    }

    pub fn same_bytes(&self, other: &Self) -> Result<bool> {
        if self.is_clone_of(other) {
            return Ok(true);
        }
        let mut offset = 0;
        while offset < self.length && self.length == other.length {
            if self.read(offset, CHUNK)? != other.read(offset, CHUNK)? {
                return Ok(false);
            }
            offset += CHUNK as u64;
        }
        Ok(self.length == other.length)
    }
}

impl From<Piece> for Payload {
    fn from(piece: Piece) -> Self {
        let mut payload = Self { pieces: Vec::with_capacity(1), ..Self::default() };
        payload.push(piece);
        payload
    }
}

impl From<&[u8]> for Payload {
    fn from(bytes: &[u8]) -> Self {
        Piece::Bytes(bytes.into()).into()
    }
}

impl From<Vec<u8>> for Payload {
    fn from(bytes: Vec<u8>) -> Self {
        bytes.as_slice().into()
    }
}

/// Reads a payload from its start. It does no buffering of its own.
pub struct Reader {
    payload: Payload,
    piece: usize,
    offset: u64,
    file: Option<Arc<File>>,
}

impl Reader {
    /// Fills `buffer`, unless the payload ends first, and returns the count.
    pub fn fill(&mut self, buffer: &mut [u8]) -> Result<usize> {
        let mut filled = 0;
        while let (Some(piece), true) = (self.payload.pieces.get(self.piece), filled < buffer.len())
        {
            let count = (piece.len() - self.offset).min((buffer.len() - filled) as u64) as usize;
            let part = &mut buffer[filled..][..count];
            match piece {
                Piece::Bytes(bytes) => {
                    part.copy_from_slice(&bytes[self.offset as usize..][..count])
                }
                Piece::Zeros(_) => part.fill(0),
                Piece::Range { input, offset, .. } => {
                    let file = self.file.take().map_or_else(|| input.open(), Ok)?;
                    input.read_at(&file, offset + self.offset, part)?;
                    self.file = Some(file);
                }
            }
            filled += count;
            self.offset += count as u64;
            if self.offset == piece.len() {
                (self.piece, self.offset, self.file) = (self.piece + 1, 0, None);
            }
        }
        Ok(filled)
    }
}

impl Read for Reader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        Ok(self.fill(buffer)?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn slices_cross_pieces_and_stop_at_the_end() {
        let mut payload = Payload::from(&b"abc"[..]);
        payload.pad_to_multiple(5);
        payload.append(&b"def"[..]);
        assert_eq!(payload.read(2, 4).unwrap(), b"c\0\0d");
        assert_eq!(payload.read(6, 100).unwrap(), b"ef");
        assert!(payload.slice(u64::MAX, u64::MAX).is_empty());
    }

    #[test]
    fn a_file_that_changes_is_noticed() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("kernel");
        for later in ["short", "longer than it was"] {
            std::fs::write(&path, "first bytes").unwrap();
            let payload = Payload::open(&path).unwrap();
            std::fs::write(&path, later).unwrap();
            assert!(payload.to_vec().unwrap_err().to_string().contains("kernel changed while"));
        }
    }
}
