//! How far long work has come. Workers count; whoever has a terminal polls.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, PoisonError, Weak};

static TASKS: Mutex<Vec<Weak<Task>>> = Mutex::new(Vec::new());

/// A piece of work, which is over when it is dropped.
pub struct Task {
    pub label: &'static str,
    total: u64,
    done: AtomicU64,
}

impl Task {
    pub fn start(label: &'static str, total: u64) -> Arc<Self> {
        let task = Arc::new(Self { label, total, done: AtomicU64::new(0) });
        let mut tasks = TASKS.lock().unwrap_or_else(PoisonError::into_inner);
        tasks.retain(|task| task.strong_count() > 0);
        tasks.push(Arc::downgrade(&task));
        task
    }

    pub fn advance(&self, amount: u64) {
        self.done.fetch_add(amount, Ordering::Relaxed);
    }

    pub fn fraction(&self) -> f64 {
        (self.done.load(Ordering::Relaxed) as f64 / self.total.max(1) as f64).min(1.0)
    }
}

/// The oldest task that still runs.
pub fn current() -> Option<Arc<Task>> {
    TASKS.lock().unwrap_or_else(PoisonError::into_inner).iter().find_map(Weak::upgrade)
}
