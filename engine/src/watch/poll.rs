//! Finds changes by listing folders again and again, for volumes that send no word of them.
//!
//! The polling of the `notify` crate counts times in whole seconds, and would miss the second of two quick saves.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use parking_lot::Mutex;

/// For each entry, its size and time. A folder has none, since it changes with all that is in it.
type Listing = HashMap<PathBuf, Option<(u64, SystemTime)>>;

/// Dropping it ends its thread.
pub(super) struct Poller(Arc<Mutex<HashMap<PathBuf, Listing>>>);

impl Poller {
    /// `changed` is told of each entry that came, went or was written.
    pub fn start(interval: Duration, changed: impl Fn(&Path) + Send + 'static) -> Self {
        let folders: Arc<Mutex<HashMap<PathBuf, Listing>>> = Arc::default();
        let shared = Arc::downgrade(&folders);
        std::thread::spawn(move || {
            while let Some(folders) = shared.upgrade() {
                for (folder, before) in folders.lock().iter_mut() {
                    let now = list(folder);
                    let paths = before.keys().chain(now.keys());
                    paths.filter(|&path| before.get(path) != now.get(path)).for_each(|path| changed(path));
                    *before = now;
                }
                drop(folders);
                std::thread::sleep(interval);
            }
        });
        Self(folders)
    }

    pub fn watch(&self, folder: &Path) {
        self.0.lock().insert(folder.into(), list(folder));
    }

    pub fn unwatch(&self, folder: &Path) {
        self.0.lock().remove(folder);
    }
}

fn list(folder: &Path) -> Listing {
    let state = |path: &Path| {
        let metadata = path.metadata().ok().filter(|metadata| !metadata.is_dir())?;
        Some((metadata.len(), metadata.modified().ok()?))
    };
    let paths = folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    paths.map(|path| (path.clone(), state(&path))).collect()
}
