//! Wakes a watch when something has changed.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use parking_lot::Mutex;

use crate::base::memory::Listener;
use crate::session::Canceller;

/// One save is often several events: this long without any ends it.
pub(crate) const QUIET: Duration = Duration::from_millis(25);

pub(crate) struct Signal {
    /// Calling it cancels the run under way, and ends a wait.
    pub raise: Arc<Listener>,
    is_raised: Arc<AtomicBool>,
    changes: Mutex<Receiver<()>>,
    canceller: Canceller,
}

impl Signal {
    pub fn new(canceller: Canceller) -> Self {
        let (sender, changes) = mpsc::sync_channel(1);
        let is_raised = Arc::new(AtomicBool::new(false));
        let (flag, run) = (is_raised.clone(), canceller.clone());
        let raise = Arc::new(move || {
            flag.store(true, Ordering::SeqCst);
            run.cancel();
            // A full channel already says it.
            let _ = sender.try_send(());
        });
        Self { raise, is_raised, changes: changes.into(), canceller }
    }

    pub fn is_raised(&self) -> bool {
        self.is_raised.load(Ordering::SeqCst)
    }

    pub fn lower(&self) {
        self.is_raised.store(false, Ordering::SeqCst);
        self.canceller.reset();
    }

    pub fn wait_for_change(&self) {
        // The sender lives as long as this does.
        let _ = self.changes.lock().recv();
        self.wait_for_quiet();
    }

    pub fn wait_for_quiet(&self) {
        while self.changes.lock().recv_timeout(QUIET).is_ok() {}
    }
}
