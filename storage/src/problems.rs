//! Problems that did not stop the cache, kept until they are shown to the user.

use parking_lot::Mutex;

/// Each kind is reported once. A full disk would otherwise be reported for every row.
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
    unreported: Vec<String>,
}

impl Problems {
    pub fn note(&self, kind: Kind, describe: impl FnOnce() -> String) {
        let mut noted = self.0.lock();
        if !noted.kinds.contains(&kind) {
            noted.kinds.push(kind);
            noted.unreported.push(describe());
        }
    }

    pub fn take(&self) -> Vec<String> {
        std::mem::take(&mut self.0.lock().unreported)
    }
}
