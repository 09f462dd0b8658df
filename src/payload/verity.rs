//! dm-verity's hash tree, in version 1 of its format and with no superblock.
//!
//! Each block is hashed behind a salt. The digests, padded to a power of two, fill the blocks of the
//! level above, until one block is left; its digest is the root. The levels are stored top first.

use std::path::Path;

use rayon::prelude::*;

use super::digest::Algorithm;
use super::{threads, Payload, Spool, CHUNK};
use crate::diagnostic::progress::Task;
use crate::diagnostic::Result;

/// How many chunks are worked on before their results are written, which bounds the memory.
const BATCH: usize = 256;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Geometry {
    pub algorithm: Algorithm,
    /// Both are powers of two, from 512 on.
    pub data_block: u64,
    pub hash_block: u64,
}

pub struct HashTree {
    pub levels: Payload,
    pub root: Vec<u8>,
}

impl Geometry {
    /// `data` is one whole block or more. `subject` is the file to name if the disk is full.
    pub fn hash_tree(&self, data: &Payload, salt: &[u8], subject: &Path) -> Result<HashTree> {
        let task = Task::start("hashing blocks", data.len());
        let (mut below, mut block, mut levels) =
            (data.clone(), self.data_block, Payload::default());
        while below.len() > block {
            let mut spool = Spool::new(subject);
            let digests = |chunk: &[u8]| {
                task.advance(chunk.len() as u64);
                self.digests(chunk, block, salt)
            };
            map_chunks(&below, block, digests, |digests| spool.push(digests))?;
            below = spool.finish()?;
            below.pad_to_multiple(self.hash_block);
            block = self.hash_block;
            let lower = std::mem::replace(&mut levels, below.clone());
            levels.append(lower);
        }
        Ok(HashTree { levels, root: self.algorithm.digest(&[salt, &below.to_vec()?].concat()) })
    }

    fn digests(&self, blocks: &[u8], block: u64, salt: &[u8]) -> Vec<u8> {
        let slot = self.algorithm.length().next_power_of_two();
        let mut digests = Vec::new();
        for block in blocks.chunks(block as usize) {
            let mut hasher = self.algorithm.hasher();
            hasher.update(salt);
            hasher.update(block);
            digests.extend(hasher.finish());
            digests.resize(digests.len().next_multiple_of(slot), 0);
        }
        digests
    }
}

/// A salt that follows from every byte, so that builds repeat. It is public and need not resist
/// forgery, so CRCs stand in for a further pass of SHA-256.
pub fn salt_of(data: &Payload) -> Result<Vec<u8>> {
    let mut salt = Algorithm::Sha256.hasher();
    let crc = |chunk: &[u8]| crc32fast::hash(chunk).to_be_bytes().to_vec();
    map_chunks(data, 1, crc, |crc| {
        salt.update(crc);
        Ok(())
    })?;
    Ok(salt.finish())
}

/// Works on chunks of whole `unit`s in parallel, and hands the results on in order.
fn map_chunks(
    data: &Payload,
    unit: u64,
    work: impl Fn(&[u8]) -> Vec<u8> + Sync,
    mut take: impl FnMut(&[u8]) -> Result<()>,
) -> Result<()> {
    let step = CHUNK.max(unit as usize);
    let starts: Vec<u64> = (0..data.len()).step_by(step).collect();
    let read_and_work = |buffer: &mut Vec<u8>, &start: &u64| {
        let count = data.slice(start, step as u64).reader().fill(buffer)?;
        Ok(work(&buffer[..count]))
    };
    for batch in starts.chunks(BATCH) {
        let results = threads::spread(batch).map_init(|| vec![0; step], read_and_work);
        results.collect::<Result<Vec<_>>>()?.iter().try_for_each(|result| take(result))?;
    }
    Ok(())
}
