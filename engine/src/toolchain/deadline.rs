//! When to stop waiting for a compiler.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

/// How soon a cancelled compile is noticed.
const STEP: Duration = Duration::from_millis(20);

pub(crate) struct Deadline {
    pub timeout: Duration,
    pub cancelled: Arc<AtomicBool>,
}

impl Deadline {
    pub fn new(timeout: Duration) -> Self {
        Self { timeout, cancelled: Arc::default() }
    }

    /// Calls `attempt` with how long it may block. None once the time has run out or the run is cancelled.
    pub fn wait<T>(&self, mut attempt: impl FnMut(Duration) -> Option<T>) -> Option<T> {
        let start = Instant::now();
        loop {
            let left = self.timeout.saturating_sub(start.elapsed());
            let result = attempt(left.min(STEP));
            if result.is_some() || left <= STEP || self.cancelled.load(Ordering::Relaxed) {
                return result;
            }
        }
    }
}
