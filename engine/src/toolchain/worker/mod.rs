//! Worker processes, which hold a compiler's library. A compiler that crashes or hangs takes only its worker along.

mod pool;
pub(super) mod protocol;
mod serve;

pub(super) use pool::Pool;
pub(super) use protocol::{Reply, WorkerJob};
pub(super) use serve::serve;

/// A compiler's library, loaded into a worker.
pub(crate) trait Library {
    fn compile(&self, job: &WorkerJob) -> Reply;
}

/// Loads the library at a path. An error says why it cannot be used.
pub(crate) type Loader = fn(&std::path::Path) -> Result<Box<dyn Library>, String>;
