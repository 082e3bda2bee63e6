//! What every layer uses: errors, source files, threads, and the cache's records.

pub(crate) mod diagnostic;
pub(crate) mod disk;
pub(crate) mod document;
pub(crate) mod error;
pub(crate) mod memo;
pub(crate) mod memory;
pub(crate) mod progress;
pub(crate) mod records;
pub(crate) mod sources;
pub(crate) mod store;
pub(crate) mod text;
pub(crate) mod threads;
pub(crate) mod turns;

use std::path::PathBuf;
use std::sync::Arc;

use kiln_storage::Cache;
use progress::{Phase, Progress};
use sources::Sources;
use store::Store;
use threads::Threads;
use turns::Turns;

/// What all parts of a run share. A session keeps it from one run to the next.
pub(crate) struct Context {
    pub store: Arc<Store>,
    pub threads: Threads,
    pub turns: Arc<Turns>,
    pub cache_folder: PathBuf,
    pub on_progress: Box<dyn Fn(Progress) + Send + Sync>,
}

impl Context {
    pub fn sources(&self) -> &Sources {
        &self.store.sources
    }

    pub fn cache(&self) -> &Cache {
        &self.store.cache
    }

    pub fn report(&self, phase: Phase, done: u64, total: u64) {
        (self.on_progress)(Progress { phase, done, total });
    }
}
