//! Trouble that did not stop the cache, kept for the user.

use parking_lot::Mutex;

/// Each kind is told once: a full disk would otherwise be told once per row.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Kind {
    Replaced,
    Read,
    Write,
    BadRow,
}

#[derive(Default)]
pub(crate) struct Problems(Mutex<Noted>);

#[derive(Default)]
struct Noted {
    kinds: Vec<Kind>,
    untold: Vec<String>,
}

impl Problems {
    pub fn note(&self, kind: Kind, describe: impl FnOnce() -> String) {
        let mut noted = self.0.lock();
        if !noted.kinds.contains(&kind) {
            noted.kinds.push(kind);
            noted.untold.push(describe());
        }
    }

    pub fn take(&self) -> Vec<String> {
        std::mem::take(&mut self.0.lock().untold)
    }
}
