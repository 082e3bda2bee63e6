//! Keeps the sessions of one process from running the same compile at the same time.

use std::time::Duration;

use kiln_queries::base::digest::Digest;
use parking_lot::{Condvar, Mutex};
use rustc_hash::FxHashSet;

/// How soon a waiting thread notices that its run has been cancelled.
const POLL_INTERVAL: Duration = Duration::from_millis(20);

#[derive(Default)]
pub(crate) struct Turns {
    taken: Mutex<FxHashSet<Digest>>,
    ended: Condvar,
}

/// Dropping it lets the next thread go on.
pub(crate) struct Turn<'a> {
    turns: &'a Turns,
    key: Digest,
}

impl Turns {
    /// Waits until no other thread has a turn for this key. None if the run is cancelled meanwhile.
    pub fn take(&self, key: Digest, is_cancelled: impl Fn() -> bool) -> Option<Turn<'_>> {
        let mut taken = self.taken.lock();
        while !taken.insert(key) {
            if is_cancelled() {
                return None;
            }
            self.ended.wait_for(&mut taken, POLL_INTERVAL);
        }
        Some(Turn { turns: self, key })
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        self.turns.taken.lock().remove(&self.key);
        self.turns.ended.notify_all();
    }
}
