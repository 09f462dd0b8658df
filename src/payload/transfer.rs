//! The single pass: each payload is read once, hashed and written to its place, several at a time.

use std::cmp::Reverse;
use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;

use super::digest::{Algorithm, Hasher};
use super::{threads, Output, Payload};
use crate::diagnostic::progress::Task;
use crate::diagnostic::Result;

/// More would only wait for the disk, and each holds two buffers.
const MAX_WORKERS: usize = 8;
/// Both buffers stay in the cache of one core, beside whatever it unpacks.
const STEP: usize = 64 << 10;

/// One payload to copy, to hash, or both.
pub struct Transfer {
    pub payload: Payload,
    /// Where it goes in the output, if anywhere.
    pub offset: Option<u64>,
    pub algorithms: Vec<Algorithm>,
}

/// For each transfer, a digest for each of its algorithms.
pub fn transfer(transfers: &[Transfer], output: Option<&Output>) -> Result<Vec<Vec<Vec<u8>>>> {
    let mut queue: Vec<usize> = (0..transfers.len()).collect();
    queue.sort_by_key(|&index| Reverse(transfers[index].payload.len()));
    let next = AtomicUsize::new(0);
    let label = if output.is_some() { "writing" } else { "hashing" };
    let task = Task::start(label, transfers.iter().map(|transfer| transfer.payload.len()).sum());
    let work = |_| {
        let mut buffers = [vec![0; STEP], vec![0; STEP]];
        let mut done = Vec::new();
        while let Some(&index) = queue.get(next.fetch_add(1, Ordering::Relaxed)) {
            let digests = run(&transfers[index], output, &mut buffers, &task);
            done.push((
                index,
                digests.inspect_err(|_| next.store(transfers.len(), Ordering::Relaxed))?,
            ));
        }
        Ok(done)
    };
    let workers = transfers.len().min(MAX_WORKERS);
    let helpers =
        transfers.iter().filter(|it| it.payload.len() >= STEP as u64).count().min(workers);
    let workers = threads::want(workers + helpers).min(workers);
    let done: Vec<Vec<_>> =
        (0..workers).into_par_iter().with_max_len(1).map(work).collect::<Result<_>>()?;
    let mut digests = vec![Vec::new(); transfers.len()];
    for (index, values) in done.into_iter().flatten() {
        digests[index] = values;
    }
    Ok(digests)
}

fn run(
    transfer: &Transfer,
    output: Option<&Output>,
    [current, ahead]: &mut [Vec<u8>; 2],
    task: &Task,
) -> Result<Vec<Vec<u8>>> {
    let mut hashers: Vec<Hasher> =
        transfer.algorithms.iter().map(|algorithm| algorithm.hasher()).collect();
    let mut place = output.zip(transfer.offset);
    if hashers.is_empty() && place.is_none() {
        return Ok(Vec::new());
    }
    let mut reader = transfer.payload.reader();
    let mut count = reader.fill(current)?;
    while count > 0 {
        let chunk = &current[..count];
        let mut hash = || hashers.iter_mut().for_each(|hasher| hasher.update(chunk));
        let mut move_on = || {
            if let Some((output, offset)) = &mut place {
                output.write_at(*offset, chunk)?;
                *offset += chunk.len() as u64;
            }
            reader.fill(ahead)
        };
        task.advance(chunk.len() as u64);
        // A thread with no payload of its own takes over the I/O of a long one.
        count = if count == STEP {
            rayon::join(hash, move_on).1?
        } else {
            hash();
            move_on()?
        };
        std::mem::swap(current, ahead);
    }
    Ok(hashers.into_iter().map(Hasher::finish).collect())
}
