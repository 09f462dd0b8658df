//! Looks through an initramfs for `/init`, and stops there.

use super::{FILE, FOLDER, HEADER_SIZE, MAGIC, TYPE_BITS};
use crate::diagnostic::{Error, Result};
use crate::payload::compress::{unpack, Container};
use crate::payload::Payload;

const MAX_NAME: usize = 4096;
const MAX_UNPACKED: u64 = 2 << 30;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Init {
    Missing,
    NotExecutable,
    /// It is no archive, such as a file system image, or not one that was read to its end.
    Unknown,
    Present,
}

pub fn find_init(initramfs: &Payload) -> Result<Init> {
    let mut scan = Scan::default();
    // The scan stops the stream with an error once it has its answer.
    let mut sink = |chunk: &[u8]| {
        scan.feed(chunk);
        scan.answer.map_or(Ok(()), |_| Err(Error::reported()))
    };
    let is_whole = match Container::sniff(&initramfs.read(0, Container::HEAD)?) {
        Some(container) => unpack(initramfs, container, MAX_UNPACKED, &mut sink)
            .map(|unpacked| unpacked.flaw.is_none()),
        None => initramfs.for_each_chunk(sink).map(|()| true),
    };
    match scan.answer {
        Some(answer) => Ok(answer),
        None => Ok(if is_whole? { Init::Missing } else { Init::Unknown }),
    }
}

#[derive(Default)]
struct Scan {
    /// A header and its name, as far as they have come.
    held: Vec<u8>,
    skip: u64,
    answer: Option<Init>,
}

impl Scan {
    fn feed(&mut self, mut chunk: &[u8]) {
        while !chunk.is_empty() && self.answer.is_none() {
            let mut count = self.skip.min(chunk.len() as u64) as usize;
            self.skip -= count as u64;
            if count == 0 && self.held.is_empty() {
                count = chunk.iter().take_while(|&&byte| byte == 0).count();
            }
            if count == 0 {
                let wanted = HEADER_SIZE + self.field(11).unwrap_or(0) as usize;
                count = (wanted - self.held.len()).min(chunk.len());
                self.held.extend_from_slice(&chunk[..count]);
                self.answer = self.examine();
            }
            chunk = &chunk[count..];
        }
    }

    fn field(&self, index: usize) -> Option<u32> {
        let digits = &self.held.get(..HEADER_SIZE)?[MAGIC.len() + 8 * index..][..8];
        u32::from_str_radix(std::str::from_utf8(digits).ok()?, 16).ok()
    }

    fn examine(&mut self) -> Option<Init> {
        // The last digit tells only whether files have checksums.
        if self.held.iter().zip(&MAGIC[..5]).any(|(found, wanted)| found != wanted) {
            return Some(Init::Unknown);
        }
        let name = self.held.get(HEADER_SIZE..)?;
        let name_size = self.field(11).map(|size| size as usize).filter(|&size| size <= MAX_NAME);
        let (Some(mode), Some(size), Some(name_size)) = (self.field(1), self.field(6), name_size)
        else {
            return Some(Init::Unknown);
        };
        if name.len() < name_size {
            return None;
        }
        if matches!(name, b"init\0" | b"./init\0" | b"/init\0") {
            let kind = mode & TYPE_BITS;
            let cannot_run = kind == FOLDER || kind == FILE && mode & 0o111 == 0;
            return Some(if cannot_run { Init::NotExecutable } else { Init::Present });
        }
        self.skip = (self.held.len().wrapping_neg() % 4) as u64 + u64::from(size);
        self.held.clear();
        None
    }
}
