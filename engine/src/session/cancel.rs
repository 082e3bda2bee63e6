//! Calls a run off from another thread.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::Mutex;

/// Cancels the runs of one [`Session`](crate::Session), from any thread.
#[derive(Clone, Debug)]
pub struct Canceller {
    /// The session's threads and compilers watch this.
    flag: Arc<AtomicBool>,
    is_running: Arc<Mutex<bool>>,
}

/// A run is under way until this is dropped.
pub(super) struct Running(Canceller);

impl Canceller {
    pub(super) fn new(flag: Arc<AtomicBool>) -> Self {
        Self { flag, is_running: Arc::default() }
    }

    /// Makes the run that is under way, or else the next one, end with [`Error::Cancelled`](crate::Error::Cancelled).
    /// Its compilers are stopped, and the compiles that it has finished stay in the cache. A run that is nearly over
    /// may still end as usual.
    pub fn cancel(&self) {
        self.flag.store(true, Ordering::SeqCst);
    }

    pub(super) fn cancel_if_running(&self) {
        let is_running = self.is_running.lock();
        if *is_running {
            self.cancel();
        }
    }

    /// Takes back a cancellation that no run has met.
    pub(crate) fn reset(&self) {
        self.flag.store(false, Ordering::SeqCst);
    }

    pub(super) fn begin_run(&self) -> Running {
        *self.is_running.lock() = true;
        Running(self.clone())
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let mut is_running = self.0.is_running.lock();
        *is_running = false;
        self.0.reset();
    }
}
