//! The `.config` that a kernel built with `CONFIG_IKCONFIG` carries.

use memchr::memmem;

use crate::diagnostic::Result;
use crate::payload::compress::{unpack, unpack_head, Container};
use crate::payload::Payload;

/// A gzip member follows it.
const MARK: &[u8] = b"IKCFG_ST\x1f\x8b";
const MAX_PACKED: usize = 1 << 20;
const MAX_TEXT: usize = 8 << 20;
/// A self-unpacking kernel's own code is smaller than this, and the packed kernel comes next.
const UNPACKER: usize = 256 << 10;
const MAX_CANDIDATES: usize = 16;
const MAX_KERNEL: u64 = 256 << 20;

#[derive(Clone, Debug)]
pub struct Config(String);

impl Config {
    /// Whether an option, such as `CONFIG_OF`, is built in.
    pub fn has(&self, option: &str) -> bool {
        self.0.lines().any(|line| line.strip_prefix(option) == Some("=y"))
    }
}

/// Looks in the kernel itself, then in what it would unpack.
pub fn embedded_config(kernel: &Payload) -> Result<Option<Config>> {
    let mut search = Search::default();
    kernel.for_each_chunk(|chunk| search.feed(chunk))?;
    let head = kernel.read(0, UNPACKER)?;
    let candidates = (0..head.len()).filter_map(|at| Some((at, Container::sniff(&head[at..])?)));
    for (offset, container) in candidates.take(MAX_CANDIDATES) {
        if search.found {
            break;
        }
        let packed = kernel.slice(offset as u64, u64::MAX);
        let unpacked = unpack(&packed, container, MAX_KERNEL, &mut |chunk| search.feed(chunk))?;
        if unpacked.size > kernel.len() {
            break;
        }
    }
    if !search.found {
        return Ok(None);
    }
    let text = unpack_head(&search.kept.into(), Container::Gzip, MAX_TEXT)?;
    let text = String::from_utf8_lossy(&text).into_owned();
    Ok(text.contains("CONFIG_").then_some(Config(text)))
}

#[derive(Default)]
struct Search {
    found: bool,
    /// What follows the mark or, until that is found, enough to see it across two chunks.
    kept: Vec<u8>,
}

impl Search {
    fn feed(&mut self, chunk: &[u8]) -> Result<()> {
        if self.kept.len() < MAX_PACKED {
            self.kept.extend_from_slice(chunk);
        }
        if !self.found {
            let member = memmem::find(&self.kept, MARK).map(|at| at + MARK.len() - 2);
            self.found = member.is_some();
            self.kept.drain(..member.unwrap_or(self.kept.len().saturating_sub(MARK.len())));
        }
        Ok(())
    }
}
