//! The single pass: each payload is read once, hashed and written to its place, several at a time.

use std::cmp::Reverse;
use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;

use super::digest::{Algorithm, Hasher};
use super::{Output, Payload, CHUNK};
use crate::diagnostic::progress::Task;
use crate::diagnostic::Result;

/// More would only wait for the disk, and each holds two buffers.
const MAX_WORKERS: usize = 8;
const STEP: usize = 2 * CHUNK;

pub struct Job {
    pub payload: Payload,
    /// Where it goes in the output, if anywhere.
    pub offset: Option<u64>,
    pub algorithms: Vec<Algorithm>,
}

/// For each job, a digest for each of its algorithms.
pub fn transfer(jobs: &[Job], output: Option<&Output>) -> Result<Vec<Vec<Vec<u8>>>> {
    let mut queue: Vec<usize> = (0..jobs.len()).collect();
    queue.sort_by_key(|&index| Reverse(jobs[index].payload.len()));
    let next = AtomicUsize::new(0);
    let label = if output.is_some() { "writing" } else { "hashing" };
    let task = Task::start(label, jobs.iter().map(|job| job.payload.len()).sum());
    let work = |_| {
        let mut buffers = [vec![0; STEP], vec![0; STEP]];
        let mut done = Vec::new();
        while let Some(&index) = queue.get(next.fetch_add(1, Ordering::Relaxed)) {
            let digests = run(&jobs[index], output, &mut buffers, &task);
            done.push((index, digests.inspect_err(|_| next.store(jobs.len(), Ordering::Relaxed))?));
        }
        Ok(done)
    };
    let workers = rayon::current_num_threads().min(MAX_WORKERS).min(jobs.len());
    let done: Vec<Vec<_>> =
        (0..workers).into_par_iter().with_max_len(1).map(work).collect::<Result<_>>()?;
    let mut digests = vec![Vec::new(); jobs.len()];
    for (index, values) in done.into_iter().flatten() {
        digests[index] = values;
    }
    Ok(digests)
}

fn run(
    job: &Job,
    output: Option<&Output>,
    [current, ahead]: &mut [Vec<u8>; 2],
    task: &Task,
) -> Result<Vec<Vec<u8>>> {
    let mut hashers: Vec<Hasher> =
        job.algorithms.iter().map(|algorithm| algorithm.hasher()).collect();
    let mut place = output.zip(job.offset);
    if hashers.is_empty() && place.is_none() {
        return Ok(Vec::new());
    }
    let mut reader = job.payload.reader();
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
