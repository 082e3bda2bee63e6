//! The only module that owns threads. It fans out above the queries, with a clone of the database per thread.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use kiln_queries::base::digest::Keyed;
use kiln_queries::base::limits::STACK_BYTES;
use kiln_queries::database::{Database, Permutation};
use kiln_queries::syntax::preprocess::Job;
use parking_lot::Mutex;
use rayon::prelude::*;

use super::error::{Error, Result};
use super::store::Store;

/// Salsa frees nothing within a revision, so a database that holds this many tokens is replaced by an empty one. That
/// bounds memory at about two hundred megabytes. The old one's results are still in the cache.
const DATABASE_CAPACITY: usize = 3 << 20;
/// The memory that a permutation's memos take besides its tokens, counted in tokens.
const TOKENS_PER_PERMUTATION: usize = 256;

/// With at least this many tasks, one thread writes the cache to disk while the others start on them.
const TASKS_WORTH_A_FLUSH: usize = 512;

pub(crate) struct Threads {
    pool: rayon::ThreadPool,
    store: Arc<Store>,
    /// Locked only to clone or replace it.
    database: Mutex<Database>,
    tokens_held: AtomicUsize,
    /// The most tokens that one permutation has added.
    largest_unit: AtomicUsize,
    /// In tokens, for each 16 threads.
    pub database_capacity: usize,
    pub cancelled: Arc<AtomicBool>,
}

/// One thread's handle on the database.
pub(crate) struct Analyzer<'a> {
    pub database: Database,
    tokens_held: &'a AtomicUsize,
    largest_unit: &'a AtomicUsize,
}

impl Analyzer<'_> {
    /// See [`Database::listed_permutation`].
    pub fn permutation(&self, job: &Keyed<Job>, index: u64, listed: Box<[u32]>) -> Permutation<'_> {
        let permutation = self.database.listed_permutation(job, index, listed);
        let weight = permutation.unit().weight;
        self.tokens_held.fetch_add(weight + TOKENS_PER_PERMUTATION, Ordering::Relaxed);
        if weight > self.largest_unit.load(Ordering::Relaxed) {
            self.largest_unit.fetch_max(weight, Ordering::Relaxed);
        }
        permutation
    }
}

impl Threads {
    /// With a `count` of 0, takes one per processor.
    pub fn new(count: usize, store: Arc<Store>) -> Result<Self> {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(count).stack_size(STACK_BYTES).build();
        let pool = pool.map_err(|error| Error::Usage(format!("cannot start {count} threads: {error}")))?;
        Ok(Self {
            pool,
            database: Database::new(store.clone()).into(),
            store,
            tokens_held: AtomicUsize::new(0),
            largest_unit: AtomicUsize::new(0),
            database_capacity: DATABASE_CAPACITY,
            cancelled: Arc::default(),
        })
    }

    pub fn count(&self) -> usize {
        self.pool.current_num_threads()
    }

    pub fn is_cancelled(&self) -> bool {
        self.cancelled.load(Ordering::Relaxed)
    }

    /// Begins a run: the database sees the files as they are now.
    pub fn refresh(&mut self) {
        self.store.disk.forget();
        // A token is about four bytes of source.
        *self.tokens_held.get_mut() += self.database.get_mut().refresh() / 4;
    }

    /// Runs work that needs no database, and returns its results in order.
    pub fn map<T: Sync, R: Send>(&self, items: &[T], run: impl Fn(&T) -> R + Sync + Send) -> Vec<R> {
        self.pool.install(|| items.par_iter().map(run).collect())
    }

    /// Runs tasks that use the database. They start in order, and their results are in order.
    pub fn analyze<T: Sync, R: Send>(&self, tasks: &[T], run: impl Fn(&Analyzer, &T) -> R + Sync) -> Result<Vec<R>> {
        let next = AtomicUsize::new(0);
        let mut results = Vec::with_capacity(tasks.len());
        // A thread stops when it finds the database full. All go on once it has been replaced.
        while results.len() < tasks.len() {
            if self.is_cancelled() {
                return Err(Error::Cancelled);
            }
            self.replace_full_database();
            if tasks.len() >= TASKS_WORTH_A_FLUSH {
                let store = Arc::downgrade(&self.store);
                self.pool.spawn(move || store.upgrade().iter().for_each(|store| store.cache.flush_early()));
            }
            let analyzers: Vec<_> = (0..self.count().min(tasks.len()))
                .map(|_| Analyzer {
                    database: self.database.lock().clone(),
                    tokens_held: &self.tokens_held,
                    largest_unit: &self.largest_unit,
                })
                .collect();
            let work = |analyzer: Analyzer| {
                let _span = tracing::info_span!("batch", tasks = tasks.len()).entered();
                let mut done = Vec::new();
                while !self.is_database_full() && !self.is_cancelled() {
                    let index = next.fetch_add(1, Ordering::Relaxed);
                    let Some(task) = tasks.get(index) else { break };
                    match salsa::Cancelled::catch(AssertUnwindSafe(|| run(&analyzer, task))) {
                        Ok(result) => done.push((index, result)),
                        Err(_) => self.cancelled.store(true, Ordering::Relaxed),
                    }
                }
                done
            };
            let done: Vec<Vec<_>> = self.pool.install(|| analyzers.into_par_iter().with_max_len(1).map(work).collect());
            results.extend(done.into_iter().flatten());
        }
        results.sort_by_key(|(index, _)| *index);
        Ok(results.into_iter().map(|(_, result)| result).collect())
    }

    fn is_database_full(&self) -> bool {
        // In a new database each thread first reads the headers that all permutations share. That alone must not fill it.
        let shared = self.largest_unit.load(Ordering::Relaxed) * (self.count() + 1);
        self.tokens_held.load(Ordering::Relaxed) >= shared + self.database_capacity * self.count().div_ceil(16)
    }

    fn replace_full_database(&self) {
        if self.is_database_full() {
            let old = std::mem::replace(&mut *self.database.lock(), Database::new(self.store.clone()));
            self.pool.spawn(move || drop(old));
            self.tokens_held.store(0, Ordering::Relaxed);
        }
    }
}
