//! When to stop waiting for a compiler.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

/// How soon a cancelled run is noticed.
pub(super) const POLL_INTERVAL: Duration = Duration::from_millis(20);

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
            let result = attempt(left.min(POLL_INTERVAL));
            if result.is_some() || left <= POLL_INTERVAL || self.cancelled.load(Ordering::Relaxed) {
                return result;
            }
        }
    }
}
