//! What the callers, the workers and the checker share: an entry for each request, and the queues.

use std::collections::VecDeque;
use std::sync::{Arc, Weak};

use indexmap::{IndexMap, IndexSet};
use kiln_queries::base::diagnostic::Lint;
use kiln_queries::base::digest::Digest;
use kiln_queries::base::symbol::Symbol;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::{Answer, Request};
use crate::base::error::{Error, Result};
use crate::base::sources::Sources;
use crate::project::Project;
use crate::session::{Binary, Canceller, Compiled};

/// A path that an answer rests on.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Read {
    Source(Symbol),
    /// A file that a flag names, which need not be text.
    Input(Symbol),
    /// One of the compiler's files, which goes by its stamp.
    Compiler(Symbol),
}

/// Each with the state that it had.
pub(super) type Reads = Arc<[(Read, Digest)]>;

pub(super) type Loaded = std::result::Result<Arc<Project>, Arc<Error>>;

pub(super) struct State {
    pub entries: IndexMap<Arc<Request>, Entry, FxBuildHasher>,
    pub project: Loaded,
    /// Counts the signs that a file may have changed.
    pub signs: u64,
    /// How many of those the checker has looked into. Until it has seen all, no entry is known to be current.
    pub signs_checked: u64,
    /// What the signs that it has not looked into came with.
    pub news: News,
    /// A worker reads its sources again when this has moved on.
    pub generation: u64,
    /// As the checker found them when it last looked for changes.
    pub sources: Option<Arc<Sources>>,
    /// The requests that a caller is waiting or polling for, and those that an edit has outdated. A request may be in
    /// both, and is passed over unless its entry is queued.
    pub urgent: VecDeque<Arc<Request>>,
    pub outdated: VecDeque<Arc<Request>>,
    pub workers: Vec<WorkerSlot>,
    /// What the checker has yet to watch, and the results that it has yet to hand on.
    pub unwatched: Vec<Reads>,
    pub finished: Vec<Finished>,
    replaced: IndexSet<Arc<Request>, FxBuildHasher>,
    /// Many requests come to one binary, which is kept once.
    binaries: FxHashMap<Digest, Weak<Binary>>,
    /// Gives each ask and each job a number of its own.
    clock: u64,
    pub is_closing: bool,
}

#[derive(Default)]
pub(super) struct News {
    /// The program has asked for a look at the disk, so no file there is half saved.
    pub is_refresh: bool,
    pub has_new_memory_files: bool,
    /// Other folders may need watching.
    pub has_new_places: bool,
}

pub(super) struct Entry {
    /// The time of the first ask. It tells this entry from one that is made after a cancellation.
    pub created: u64,
    pub last_asked: u64,
    pub status: Status,
    /// It is out of date unless the status is current.
    pub answer: Option<Answer>,
    last_good: Option<Arc<Binary>>,
    /// Those of its answer, or of its job once that has been analyzed.
    pub reads: Reads,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Status {
    Outdated,
    /// It is in the urgent queue, to be started once this many signs have been checked.
    Urgent {
        after: u64,
    },
    /// The job with this number is under way, or its result is with the checker.
    Started(u64),
    Current,
}

#[derive(Default)]
pub(super) struct WorkerSlot {
    /// The number of its job. None while it is idle.
    pub job: Option<u64>,
    pub canceller: Option<Canceller>,
}

pub(super) struct Finished {
    pub request: Arc<Request>,
    pub job: u64,
    pub answer: Result<Compiled>,
    /// The digest of its binary, if it has one.
    pub binary: Option<Digest>,
}

impl State {
    pub fn new(project: Arc<Project>) -> Self {
        Self {
            entries: IndexMap::default(),
            project: Ok(project),
            signs: 0,
            signs_checked: 0,
            news: News::default(),
            generation: 0,
            sources: None,
            urgent: VecDeque::new(),
            outdated: VecDeque::new(),
            workers: Vec::new(),
            unwatched: Vec::new(),
            finished: Vec::new(),
            replaced: IndexSet::default(),
            binaries: FxHashMap::default(),
            clock: 0,
            is_closing: false,
        }
    }

    pub fn tick(&mut self) -> u64 {
        self.clock += 1;
        self.clock
    }

    /// Returns the new entry's index.
    pub fn add(&mut self, request: Arc<Request>) -> usize {
        let now = self.tick();
        let entry = Entry {
            created: now,
            last_asked: now,
            status: Status::Outdated,
            answer: None,
            last_good: None,
            reads: Arc::default(),
        };
        self.entries.insert_full(request, entry).0
    }

    pub fn remove(&mut self, index: usize) {
        if let Some((request, entry)) = self.entries.swap_remove_index(index) {
            self.stop_job(entry.status);
            self.replaced.swap_remove(&request);
        }
    }

    fn stop_job(&self, status: Status) {
        let Status::Started(job) = status else { return };
        let slots = self.workers.iter().filter(|slot| slot.job == Some(job));
        slots.filter_map(|slot| slot.canceller.as_ref()).for_each(Canceller::cancel);
    }

    /// Outdates the entries that pass the test, and queues all that are outdated, the last asked for first.
    pub fn outdate(&mut self, passes: impl Fn(&Entry) -> bool) {
        for index in 0..self.entries.len() {
            let status = self.entries[index].status;
            if matches!(status, Status::Current | Status::Started(_)) && passes(&self.entries[index]) {
                self.stop_job(status);
                self.entries[index].status = Status::Outdated;
            }
        }
        let mut outdated: Vec<_> = self.entries.iter().filter(|(_, entry)| entry.status == Status::Outdated).collect();
        outdated.sort_by_key(|(_, entry)| std::cmp::Reverse(entry.last_asked));
        self.outdated = outdated.into_iter().map(|(request, _)| request.clone()).collect();
    }

    /// The entry that a job is for, unless it has been outdated or cancelled since.
    pub fn entry_of_job(&mut self, request: &Arc<Request>, job: u64) -> Option<&mut Entry> {
        self.entries.get_mut(request).filter(|entry| entry.status == Status::Started(job))
    }

    /// Makes a job's result the answer to its request.
    pub fn publish(&mut self, Finished { request, job, mut answer, binary }: Finished, keeps_stale: bool) {
        if let (Ok(Compiled { binary: Some(own), .. }), Some(digest)) = (&mut answer, binary) {
            self.share(digest, own);
        }
        let Some(entry) = self.entry_of_job(&request, job) else { return };
        if let Some(compiled) = answer.as_mut().ok().filter(|_| keeps_stale) {
            compiled.is_stale = compiled.binary.is_none() && entry.last_good.is_some();
            entry.last_good = compiled.binary.take().or(entry.last_good.take());
            compiled.binary = entry.last_good.clone();
        }
        self.answer(&request, answer.map(Arc::new).map_err(Arc::new));
    }

    pub fn answer(&mut self, request: &Arc<Request>, answer: Answer) {
        let Some(entry) = self.entries.get_mut(request) else { return };
        entry.status = Status::Current;
        let is_replaced = entry.answer.as_ref().is_some_and(|earlier| !look_alike(earlier, &answer));
        entry.answer = Some(answer);
        if is_replaced {
            self.replaced.insert(request.clone());
        }
    }

    fn share(&mut self, digest: Digest, binary: &mut Arc<Binary>) {
        if let Some(known) = self.binaries.get(&digest).and_then(Weak::upgrade) {
            *binary = known;
            return;
        }
        if self.binaries.len() > 2 * self.entries.len() {
            self.binaries.retain(|_, binary| binary.strong_count() > 0);
        }
        self.binaries.insert(digest, Arc::downgrade(binary));
    }

    /// One that has been outdated again waits until it has its next answer.
    pub fn next_replaced(&mut self) -> Option<(Arc<Request>, Answer)> {
        let is_current =
            |request: &Arc<Request>| self.entries.get(request).is_some_and(|it| it.status == Status::Current);
        let request = self.replaced.shift_remove_index(self.replaced.iter().position(is_current)?)?;
        let answer = self.entries.get(&request)?.answer.clone()?;
        Some((request, answer))
    }
}

/// Whether the machine may be to blame for an answer, so that it is not a function of its reads.
pub(super) fn is_fault(answer: std::result::Result<&Compiled, &Error>) -> bool {
    match answer {
        Ok(compiled) => compiled.has_compiler_fault() || compiled.has(Lint::StepFailed),
        Err(error) => !matches!(error, Error::Request(_)),
    }
}

fn look_alike(earlier: &Answer, later: &Answer) -> bool {
    match (earlier, later) {
        (Ok(earlier), Ok(later)) => {
            earlier.binary.as_ref().map(Arc::as_ptr) == later.binary.as_ref().map(Arc::as_ptr)
                && earlier.summary.diagnostics == later.summary.diagnostics
        }
        (Err(earlier), Err(later)) => earlier.to_string() == later.to_string(),
        _ => false,
    }
}
