//! When to stop waiting for a compiler or another program.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

pub(crate) const DEFAULT_TIMEOUT: Duration = Duration::from_secs(600);
/// How soon a cancelled run is noticed.
pub(super) const POLL_INTERVAL: Duration = Duration::from_millis(20);

#[derive(Clone)]
pub(crate) struct Deadline {
    pub timeout: Duration,
    pub cancelled: Arc<AtomicBool>,
}

impl Deadline {
    pub fn new(timeout: Duration) -> Self {
        Self { timeout, cancelled: Arc::default() }
    }

    pub fn is_cancelled(&self) -> bool {
        self.cancelled.load(Ordering::Relaxed)
    }

    /// Calls `attempt` with how long it may block. None once the time has run out or the run is cancelled.
    pub fn wait<T>(&self, mut attempt: impl FnMut(Duration) -> Option<T>) -> Option<T> {
        let start = Instant::now();
        loop {
            let left = self.timeout.saturating_sub(start.elapsed());
            let result = attempt(left.min(POLL_INTERVAL));
            if result.is_some() || left <= POLL_INTERVAL || self.is_cancelled() {
                return result;
            }
        }
    }
}
