//! Looks for text in a kernel, which may be compressed or unpack itself.

use memchr::memmem;

use crate::diagnostic::{Error, Result};
use crate::payload::compress::{unpack, Container};
use crate::payload::Payload;

/// A self-unpacking kernel's own code is smaller than this, and the packed kernel comes next.
const UNPACKER: usize = 256 << 10;
const MAX_CANDIDATES: usize = 16;
const MAX_KERNEL: u64 = 256 << 20;

pub(super) struct Search {
    mark: &'static [u8],
    /// How many bytes are wanted, from the mark on.
    length: usize,
    /// Tells the wanted place from others that have the mark.
    accepts: fn(&[u8]) -> bool,
    /// From the first mark that is yet to be judged, or else enough to see one across two chunks.
    kept: Vec<u8>,
}

impl Search {
    pub fn new(mark: &'static [u8], length: usize, accepts: fn(&[u8]) -> bool) -> Self {
        Self { mark, length, accepts, kept: Vec::new() }
    }

    /// Looks in the kernel itself, then in what it would unpack. Gives the bytes from the mark on.
    pub fn run(mut self, kernel: &Payload) -> Result<Option<Vec<u8>>> {
        let outcome = kernel.slice(0, MAX_KERNEL).for_each_chunk(|chunk| self.feed(chunk));
        if let Some(found) = self.conclude(outcome)? {
            return Ok(Some(found));
        }
        let head = kernel.read(0, UNPACKER)?;
        let candidates =
            (0..head.len()).filter_map(|at| Some((at, Container::sniff(&head[at..])?)));
        for (offset, container) in candidates.take(MAX_CANDIDATES) {
            let packed = kernel.slice(offset as u64, u64::MAX);
            let outcome = unpack(&packed, container, MAX_KERNEL, &mut |chunk| self.feed(chunk));
            let was_the_kernel = outcome.as_ref().is_ok_and(|it| it.size > kernel.len());
            let found = self.conclude(outcome.map(drop))?;
            if found.is_some() || was_the_kernel {
                return Ok(found);
            }
        }
        Ok(None)
    }

    /// Once it has all that is wanted, it stops the stream with an error that says nothing.
    fn feed(&mut self, chunk: &[u8]) -> Result<()> {
        self.kept.extend_from_slice(chunk);
        let is_open = |rest: &[u8]| rest.len() < self.length || (self.accepts)(rest);
        let start = memmem::find_iter(&self.kept, self.mark).find(|&at| is_open(&self.kept[at..]));
        self.kept.drain(..start.unwrap_or(self.kept.len().saturating_sub(self.mark.len())));
        if start.is_some() && self.kept.len() >= self.length {
            return Err(Error::reported());
        }
        Ok(())
    }

    fn conclude(&mut self, outcome: Result<()>) -> Result<Option<Vec<u8>>> {
        if let Some(error) = outcome.err().filter(|error| !error.findings().is_empty()) {
            return Err(error);
        }
        let kept = std::mem::take(&mut self.kept);
        let start = memmem::find_iter(&kept, self.mark).find(|&at| (self.accepts)(&kept[at..]));
        Ok(start.map(|start| kept[start..].into()))
    }
}
