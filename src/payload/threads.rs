//! Threads start only when there is work for them, and only as far as the system allows.
//!
//! rayon's global pool starts a thread for every core at once, and panics if one is refused. So
//! the command line uses a pool of its own, whose first worker is the main thread. The others wait
//! unstarted until parallel work asks for them. The library leaves threads to its host.

use std::cmp::Reverse;
use std::sync::{Mutex, OnceLock, PoisonError};

use rayon::prelude::*;
use rayon::{ThreadBuilder, ThreadPoolBuilder};

use crate::diagnostic::progress::Task;
use crate::diagnostic::Report;

/// What a thread may take of the address space, with its stack, its malloc arena and its work.
const ADDRESSES_OF_A_THREAD: libc::rlim_t = 256 << 20;

/// As rayon takes it: 0 for one per core.
static LIMIT: OnceLock<usize> = OnceLock::new();
static WORKERS: OnceLock<Mutex<Workers>> = OnceLock::new();

struct Workers {
    running: usize,
    unstarted: Vec<ThreadBuilder>,
}

/// For a program's main thread, before any parallel work.
pub fn start_on_demand(limit: Option<usize>) {
    LIMIT.get_or_init(|| limit.unwrap_or(0));
}

impl Workers {
    fn new(limit: usize) -> Self {
        let mut unstarted = Vec::new();
        let builder = ThreadPoolBuilder::new().num_threads(limit).use_current_thread();
        let hold_back = |worker| {
            unstarted.push(worker);
            Ok(())
        };
        // The pool lasts as long as the process.
        std::mem::forget(builder.spawn_handler(hold_back).build());
        unstarted.truncate(room_for_threads() - 1);
        Self { running: 1, unstarted }
    }

    fn grow_to(&mut self, count: usize) {
        while self.running < count {
            let Some(worker) = self.unstarted.pop() else { return };
            match std::thread::Builder::new().spawn(|| worker.run()) {
                Ok(_) => self.running += 1,
                Err(_) => self.unstarted.clear(),
            }
        }
    }
}

/// Under `ulimit -v`, threads that start well can still leave no room for the work.
fn room_for_threads() -> usize {
    let mut limit = libc::rlimit { rlim_cur: libc::RLIM_INFINITY, rlim_max: libc::RLIM_INFINITY };
    // SAFETY: the call only fills in `limit`.
    unsafe { libc::getrlimit(libc::RLIMIT_AS, &mut limit) };
    (limit.rlim_cur / ADDRESSES_OF_A_THREAD).clamp(1, u16::MAX.into()) as usize
}

fn with_workers(work: impl FnOnce(&mut Workers) -> usize) -> usize {
    let Some(&limit) = LIMIT.get() else { return rayon::current_num_threads() };
    let workers = WORKERS.get_or_init(|| Mutex::new(Workers::new(limit)));
    work(&mut workers.lock().unwrap_or_else(PoisonError::into_inner))
}

/// Starts threads until this many run, if it may. Gives how many do.
pub fn want(count: usize) -> usize {
    with_workers(|workers| {
        workers.grow_to(count);
        workers.running
    })
}

/// How many may run, for a library that starts its own.
pub fn allowed() -> usize {
    with_workers(|workers| workers.running + workers.unstarted.len())
}

/// Goes through the items in parallel.
pub fn spread<T: Sync>(items: &[T]) -> rayon::slice::Iter<'_, T> {
    want(items.len());
    items.par_iter()
}

/// Goes through the items in parallel, each with a report of its own for the caller to merge in
/// order. `label` names the work in the progress line.
pub fn spread_reporting<T: Sync, U: Send>(
    label: &'static str,
    items: &[T],
    report: &Report,
    work: impl Fn(&T, &mut Report) -> U + Sync,
) -> Vec<(U, Report)> {
    let task = Task::start(label, items.len() as u64);
    let one = |item| {
        let mut own = report.fork();
        let outcome = work(item, &mut own);
        task.advance(1);
        (outcome, own)
    };
    spread(items).map(one).collect()
}

pub fn join<A: Send, B: Send>(
    first: impl FnOnce() -> A + Send,
    second: impl FnOnce() -> B + Send,
) -> (A, B) {
    want(2);
    rayon::join(first, second)
}

/// As `join`, for a first half that must stay on this thread.
pub fn beside<A, B: Send>(here: impl FnOnce() -> A, there: impl FnOnce() -> B + Send) -> (A, B) {
    want(2);
    let mut second = None;
    let first = rayon::in_place_scope(|scope| {
        scope.spawn(|_| second = Some(there()));
        here()
    });
    (first, second.expect("a scope waits for its work"))
}

/// Begins with the largest item, which decides when the work ends. Results are in the items' order.
pub fn largest_first<T: Sync, U: Send>(
    items: &[T],
    size: impl Fn(&T) -> u64,
    work: impl Fn(&T) -> U + Sync,
) -> Vec<U> {
    let mut queue: Vec<_> = items.iter().enumerate().collect();
    queue.sort_by_cached_key(|(_, item)| Reverse(size(item)));
    let mut done: Vec<_> =
        spread(&queue).with_max_len(1).map(|&(place, item)| (place, work(item))).collect();
    done.sort_by_key(|(place, _)| *place);
    done.into_iter().map(|(_, result)| result).collect()
}
