//! Stops a build from starting compiles once a permutation has failed, if the user has asked for that.

use std::sync::atomic::{AtomicBool, Ordering};

use crate::build::{ReadBack, Task};

#[derive(Default)]
pub(crate) struct Stop {
    pub is_wanted: bool,
    has_failure: AtomicBool,
    /// A slice has been refused since the originals of refused slices were last compiled.
    has_refused_slice: AtomicBool,
    has_skipped: AtomicBool,
}

impl Stop {
    pub fn note_failure(&self) {
        self.has_failure.store(true, Ordering::Relaxed);
    }

    pub(super) fn note_result(&self, task: &Task, read_back: &ReadBack) {
        if task.is_selected && read_back.was_refused() {
            let flag = if task.is_original { &self.has_failure } else { &self.has_refused_slice };
            flag.store(true, Ordering::Relaxed);
        }
    }

    /// Whether a compile is not to be started. A refused slice holds the others up until its original has decided.
    pub(super) fn skips_compile(&self) -> bool {
        let skips = self.has_stopped() || self.is_wanted && self.has_refused_slice.load(Ordering::Relaxed);
        self.has_skipped.fetch_or(skips, Ordering::Relaxed);
        skips
    }

    /// Whether a refused slice has held compiles up since the last call.
    pub(super) fn take_refused_slice(&mut self) -> bool {
        std::mem::take(self.has_refused_slice.get_mut()) && self.is_wanted
    }

    pub(super) fn has_stopped(&self) -> bool {
        self.is_wanted && self.has_failure.load(Ordering::Relaxed)
    }

    pub(super) fn has_left_work(&self) -> bool {
        self.has_stopped() && self.has_skipped.load(Ordering::Relaxed)
    }
}
