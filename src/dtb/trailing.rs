//! The DTB that ends a program, as in `u-boot.bin` or a flat MIPS kernel.

use super::{is_blob, Header};
use crate::diagnostic::Result;
use crate::payload::Payload;

/// How much of a file's end is searched.
const LARGEST: u64 = 1 << 20;

/// Where it begins. Such a program has no length of its own, so this looks for a DTB that ends where
/// the file does.
pub fn offset_at_end(file: &Payload) -> Result<Option<u64>> {
    if is_blob(file)? {
        return Ok(None);
    }
    let start = file.len().saturating_sub(LARGEST);
    let tail = file.read(start, LARGEST as usize)?;
    let ends_the_file = |&at: &usize| {
        let padding = Header::parse(&tail[at..])
            .and_then(|header| tail[at..].get(header.total_size as usize..));
        padding.is_some_and(|padding| padding.len() < 8 && padding.iter().all(|&byte| byte == 0))
    };
    Ok((0..tail.len()).find(ends_the_file).map(|at| start + at as u64))
}
