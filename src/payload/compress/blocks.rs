//! Compressing a payload block by block, on all cores.

use std::path::Path;

use rayon::prelude::*;

use crate::diagnostic::progress::Task;
use crate::diagnostic::{IoContext, Result};
use crate::payload::threads;
use crate::payload::{Payload, Spool};

pub(super) struct Block<'a> {
    /// The bytes just before it, for formats whose matches may reach back.
    pub history: &'a [u8],
    pub bytes: &'a [u8],
    pub is_last: bool,
}

/// Cuts at fixed offsets, so the result does not depend on the threads. Each block's bytes are
/// spooled at once, and come back in order with what else `encode` gave for it.
pub(super) fn encode<T: Send>(
    payload: &Payload,
    (size, history): (usize, usize),
    subject: &Path,
    encode: impl Fn(Block) -> std::io::Result<(Vec<u8>, T)> + Sync,
) -> Result<Vec<(Payload, T)>> {
    let count = payload.len().div_ceil(size as u64) as usize;
    let task = (count > 1).then(|| Task::start("compressing", count as u64));
    let encode_one = |index: usize| {
        let history = if index == 0 { 0 } else { history };
        let bytes = payload.read(index as u64 * size as u64 - history as u64, history + size)?;
        let (history, bytes) = bytes.split_at(history);
        let (packed, extra) =
            encode(Block { history, bytes, is_last: index + 1 == count }).reading(subject)?;
        if let Some(task) = &task {
            task.advance(1);
        }
        Ok((Spool::of(&packed, subject)?, extra))
    };
    threads::want(count);
    (0..count).into_par_iter().with_max_len(1).map(encode_one).collect()
}

/// A header, the blocks, and a trailer.
pub(super) fn join<T>(header: &[u8], blocks: Vec<(Payload, T)>, trailer: &[u8]) -> Payload {
    let mut whole = Payload::from(header);
    blocks.into_iter().for_each(|(block, _)| whole.append(block));
    whole.append(trailer);
    whole
}
