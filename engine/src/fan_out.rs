//! The only module that owns threads. It fans out above the queries, with a clone of the database per thread.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use kiln_queries::base::digest::Keyed;
use kiln_queries::base::limits::STACK_BYTES;
use kiln_queries::database::{Database, Permutation};
use kiln_queries::syntax::preprocess::Job;
use rayon::prelude::*;

use crate::error::{Error, Result};
use crate::store::Store;

/// Salsa frees nothing within a revision, so a database that holds this many tokens of its own is replaced. That
/// bounds memory at about two hundred megabytes; what the old one knew is still in the cache.
const GENERATION_WEIGHT: usize = 3 << 20;
/// What a permutation's memos cost besides its tokens, in tokens.
const BASE_WEIGHT: usize = 256;

/// With this many tasks, one thread can be spared to write the cache while the others go on.
const LARGE_WAVE: usize = 512;

pub(crate) struct Workers {
    pool: rayon::ThreadPool,
    store: Arc<Store>,
    database: Database,
    weight: AtomicUsize,
    pub generation_weight: usize,
    pub cancelled: Arc<AtomicBool>,
}

/// One thread's view of the database.
pub(crate) struct Worker<'a> {
    pub database: Database,
    weight: &'a AtomicUsize,
}

impl Worker<'_> {
    pub fn permutation(&self, job: &Keyed<Job>, index: u64) -> Permutation<'_> {
        let permutation = self.database.permutation(job, index);
        self.weight.fetch_add(permutation.unit().weight + BASE_WEIGHT, Ordering::Relaxed);
        permutation
    }
}

impl Workers {
    /// With 0 threads, takes one per processor.
    pub fn new(threads: usize, store: Arc<Store>) -> Result<Self> {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).stack_size(STACK_BYTES).build();
        let pool = pool.map_err(|error| Error::Usage(format!("cannot start {threads} threads: {error}")))?;
        Ok(Self {
            pool,
            database: Database::new(store.clone()),
            store,
            weight: AtomicUsize::new(0),
            generation_weight: GENERATION_WEIGHT,
            cancelled: Arc::default(),
        })
    }

    pub fn threads(&self) -> usize {
        self.pool.current_num_threads()
    }

    /// Begins a run: the database sees the files as they are now.
    pub fn refresh(&mut self) {
        self.store.disk.forget();
        // A token is about four bytes of source.
        *self.weight.get_mut() += self.database.refresh() / 4;
    }

    /// For work that needs no database.
    pub fn each<T: Sync, R: Send>(&self, items: &[T], run: impl Fn(&T) -> R + Sync + Send) -> Vec<R> {
        self.pool.install(|| items.par_iter().map(run).collect())
    }

    /// Starts the tasks in order, and returns their results in order.
    pub fn map<T: Sync, R: Send>(&mut self, tasks: &[T], run: impl Fn(&Worker, &T) -> R + Sync) -> Result<Vec<R>> {
        let next = AtomicUsize::new(0);
        let mut results = Vec::with_capacity(tasks.len());
        // A thread that finds the database full stops, and all go on once it has been replaced.
        while results.len() < tasks.len() {
            if self.cancelled.load(Ordering::Relaxed) {
                return Err(Error::Cancelled);
            }
            self.replace_full_database();
            if tasks.len() >= LARGE_WAVE {
                let store = Arc::downgrade(&self.store);
                self.pool.spawn(move || store.upgrade().iter().for_each(|store| store.cache.flush_early()));
            }
            let (weight, cancelled, limit) = (&self.weight, &*self.cancelled, self.weight_limit());
            let workers: Vec<_> = (0..self.threads().min(tasks.len()))
                .map(|_| Worker { database: self.database.clone(), weight })
                .collect();
            let work = |worker: Worker| {
                let _span = tracing::info_span!("batch", tasks = tasks.len()).entered();
                let mut done = Vec::new();
                while weight.load(Ordering::Relaxed) < limit && !cancelled.load(Ordering::Relaxed) {
                    let index = next.fetch_add(1, Ordering::Relaxed);
                    let Some(task) = tasks.get(index) else { break };
                    match salsa::Cancelled::catch(AssertUnwindSafe(|| run(&worker, task))) {
                        Ok(result) => done.push((index, result)),
                        Err(_) => cancelled.store(true, Ordering::Relaxed),
                    }
                }
                done
            };
            let done: Vec<Vec<_>> = self.pool.install(|| workers.into_par_iter().with_max_len(1).map(work).collect());
            results.extend(done.into_iter().flatten());
        }
        results.sort_by_key(|(index, _)| *index);
        Ok(results.into_iter().map(|(_, result)| result).collect())
    }

    fn weight_limit(&self) -> usize {
        self.generation_weight * self.threads().div_ceil(16)
    }

    fn replace_full_database(&mut self) {
        if *self.weight.get_mut() >= self.weight_limit() {
            let old = std::mem::replace(&mut self.database, Database::new(self.store.clone()));
            self.pool.spawn(move || drop(old));
            *self.weight.get_mut() = 0;
        }
    }
}
