//! The only module that owns threads. It fans out above the queries, with a clone of the database per thread.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use kiln_queries::base::digest::Keyed;
use kiln_queries::base::limits::STACK_BYTES;
use kiln_queries::database::{Database, Permutation};
use kiln_queries::syntax::preprocess::Job;
use parking_lot::{Mutex, RwLock};
use rayon::prelude::*;

use super::error::{Error, Result};
use super::store::Store;

/// Salsa frees nothing within a revision, so a database that holds this many tokens is replaced by an empty one. That
/// bounds memory at about two hundred megabytes. The old one's results are still in the cache.
const DATABASE_CAPACITY: usize = 3 << 20;
/// The memory that a permutation's memos take besides its tokens, counted in tokens.
const TOKENS_PER_PERMUTATION: usize = 384;

pub(crate) struct Threads {
    pool: rayon::ThreadPool,
    store: Arc<Store>,
    /// Locked only to clone or replace it.
    newest: Mutex<Analyzer>,
    /// In tokens, for each 16 threads.
    pub database_capacity: usize,
    pub cancelled: Arc<AtomicBool>,
    /// Only work in the background has one.
    pub pause: Option<Pause>,
}

/// While this is locked for writing, the threads start no task, and so leave the processors to more urgent work.
pub(crate) type Pause = Arc<RwLock<()>>;

/// One thread's handle on a database.
#[derive(Clone)]
pub(crate) struct Analyzer {
    pub database: Database,
    load: Arc<Load>,
}

/// How full a database is.
#[derive(Default)]
struct Load {
    tokens: AtomicUsize,
    /// The most tokens that one permutation has added.
    largest_unit: AtomicUsize,
}

impl Analyzer {
    fn new(store: &Arc<Store>) -> Self {
        Self { database: Database::new(store.clone()), load: Arc::default() }
    }

    /// See [`Database::listed_permutation`].
    pub fn permutation(&self, job: &Keyed<Job>, index: u64, listed: Box<[u32]>) -> Permutation<'_> {
        let permutation = self.database.listed_permutation(job, index, listed);
        let weight = permutation.unit().weight;
        self.load.tokens.fetch_add(weight + TOKENS_PER_PERMUTATION, Ordering::Relaxed);
        if weight > self.load.largest_unit.load(Ordering::Relaxed) {
            self.load.largest_unit.fetch_max(weight, Ordering::Relaxed);
        }
        permutation
    }

    /// Counts source that the database holds and that no file has.
    pub fn add_text(&self, bytes: usize) {
        self.load.add_text(bytes);
    }
}

impl Load {
    fn add_text(&self, bytes: usize) {
        // A token is about four bytes of source.
        self.tokens.fetch_add(bytes / 4, Ordering::Relaxed);
    }
}

/// Tasks that bring further tasks. Each thread has a state of its own, so that none waits for another.
struct Spread<'a, S, F> {
    threads: &'a Threads,
    /// By the thread's index. Only that thread takes the lock.
    slots: Vec<Mutex<(Option<Analyzer>, S)>>,
    run: F,
}

impl<S: Send, F: Sync> Spread<'_, S, F> {
    fn spawn<'s, T: Send + 's>(&'s self, task: T, scope: &rayon::Scope<'s>)
    where
        F: Fn(&Analyzer, &mut S, T) -> Vec<T>,
    {
        scope.spawn(move |scope| {
            let _span = tracing::info_span!("explore").entered();
            let (analyzer, state) = &mut *self.slots[rayon::current_thread_index().unwrap_or(0)].lock();
            let mut stack = vec![task];
            while let Some(task) = stack.pop() {
                let more = self.threads.run_task(analyzer, |analyzer| (self.run)(analyzer, state, task));
                stack.extend(more.unwrap_or_default());
                // Once idle threads have stolen all that this one offered, it offers the older half of its tasks.
                if self.threads.pool.current_thread_has_pending_tasks() == Some(false) {
                    for task in stack.drain(..stack.len() / 2) {
                        self.spawn(task, scope);
                    }
                }
            }
        });
    }
}

/// A program that is about to exit need not wait until the database has been freed.
impl Drop for Threads {
    fn drop(&mut self) {
        self.replace_database_past(0);
    }
}

impl Threads {
    /// With a `count` of 0, takes one per processor.
    pub fn new(count: usize, store: Arc<Store>) -> Result<Self> {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(count).stack_size(STACK_BYTES).build();
        let pool = pool.map_err(Error::system("start threads"))?;
        let newest = Analyzer::new(&store).into();
        Ok(Self { pool, newest, store, database_capacity: DATABASE_CAPACITY, cancelled: Arc::default(), pause: None })
    }

    pub fn count(&self) -> usize {
        self.pool.current_num_threads()
    }

    pub fn is_cancelled(&self) -> bool {
        self.cancelled.load(Ordering::Relaxed)
    }

    /// Begins a run: the database sees the files as they are now.
    pub fn refresh(&mut self) {
        self.store.sources.forget();
        let Analyzer { database, load } = self.newest.get_mut();
        load.add_text(database.refresh());
    }

    /// Starts a new database if the present one holds this many tokens. Another thread frees the old one.
    pub fn replace_database_past(&mut self, tokens: usize) {
        if self.newest.get_mut().load.tokens.load(Ordering::Relaxed) >= tokens {
            let memory = std::mem::replace(self.newest.get_mut(), Analyzer::new(&self.store)).database.into_memory();
            self.pool.spawn(|| drop(memory));
        }
    }

    /// Runs work that needs no database, and returns its results in order.
    pub fn map<T: Send, R: Send>(
        &self,
        items: impl IntoIterator<Item = T>,
        run: impl Fn(T) -> R + Sync + Send,
    ) -> Vec<R> {
        let items = Vec::from_iter(items);
        // A run with nothing to do passes through many empty steps, and each would wake a thread and wait for it.
        if items.is_empty() {
            return Vec::new();
        }
        let run = |item| tracing::info_span!("task").in_scope(|| run(item));
        self.pool.install(|| items.into_par_iter().map(run).collect())
    }

    /// Runs tasks that use the database. They start in order, and their results are in order.
    pub fn analyze<T: Sync, R: Send>(&self, tasks: &[T], run: impl Fn(&Analyzer, &T) -> R + Sync) -> Result<Vec<R>> {
        if tasks.is_empty() {
            return Ok(Vec::new());
        }
        let next = AtomicUsize::new(0);
        let work = |_| {
            let _span = tracing::info_span!("batch", tasks = tasks.len()).entered();
            let (mut analyzer, mut done) = (None, Vec::new());
            loop {
                let index = next.fetch_add(1, Ordering::Relaxed);
                match tasks.get(index).and_then(|task| self.run_task(&mut analyzer, |analyzer| run(analyzer, task))) {
                    Some(result) => done.push((index, result)),
                    None => return done,
                }
            }
        };
        let workers = (0..self.count().min(tasks.len())).into_par_iter().with_max_len(1);
        let mut results: Vec<_> = self.pool.install(|| workers.flat_map_iter(work).collect());
        if results.len() < tasks.len() {
            return Err(Error::Cancelled);
        }
        results.sort_by_key(|(index, _)| *index);
        Ok(results.into_iter().map(|(_, result)| result).collect())
    }

    /// Runs tasks that use the database, and the tasks that they return, in no order. Returns each thread's state.
    pub fn spread<T: Send, S: Default + Send>(
        &self,
        tasks: Vec<T>,
        run: impl Fn(&Analyzer, &mut S, T) -> Vec<T> + Sync,
    ) -> Result<Vec<S>> {
        let spread = Spread { threads: self, slots: (0..self.count()).map(|_| Mutex::default()).collect(), run };
        // Unlike `scope`, this wakes no thread if there is no task.
        self.pool.in_place_scope(|scope| tasks.into_iter().for_each(|task| spread.spawn(task, scope)));
        if self.is_cancelled() {
            return Err(Error::Cancelled);
        }
        Ok(spread.slots.into_iter().map(|slot| slot.into_inner().1).collect())
    }

    /// `analyzer` is the thread's own, if it has one yet. None if the run has been cancelled.
    fn run_task<R>(&self, analyzer: &mut Option<Analyzer>, task: impl FnOnce(&Analyzer) -> R) -> Option<R> {
        if let Some(pause) = &self.pause {
            drop(pause.read());
        }
        if self.is_cancelled() {
            return None;
        }
        self.store.cache.flush_early();
        // The last thread to leave a full database frees it, while the others go on with the next.
        analyzer.take_if(|analyzer| self.is_full(&analyzer.load));
        let analyzer = analyzer.get_or_insert_with(|| self.analyzer_with_room());
        let result = salsa::Cancelled::catch(AssertUnwindSafe(|| task(analyzer)));
        result.inspect_err(|_| self.cancelled.store(true, Ordering::Relaxed)).ok()
    }

    fn is_full(&self, load: &Load) -> bool {
        // In a new database each thread first reads the headers that all permutations share. That alone must not fill it.
        let shared = load.largest_unit.load(Ordering::Relaxed) * (self.count() + 1);
        load.tokens.load(Ordering::Relaxed) >= shared + self.database_capacity * self.count().div_ceil(16)
    }

    fn analyzer_with_room(&self) -> Analyzer {
        let mut newest = self.newest.lock();
        let full = self.is_full(&newest.load).then(|| std::mem::replace(&mut *newest, Analyzer::new(&self.store)));
        let analyzer = newest.clone();
        // Freeing a database takes long, so the lock goes first.
        drop(newest);
        drop(full);
        analyzer
    }
}
