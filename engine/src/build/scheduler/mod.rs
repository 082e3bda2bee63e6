//! Gets each task a result: from the cache, from a remote, or from the compiler.
//!
//! This file has the order of the work. [`obtain`] gets one task its result, [`remote`] asks for many at once,
//! [`refusals`] deals with refused slices, [`stop`] decides when a failure ends the compiling, and [`steps`] runs what
//! follows the compiles.

mod obtain;
mod probes;
mod refusals;
mod remote;
mod steps;
mod stop;

use std::cmp::Reverse;
use std::sync::atomic::{AtomicU64, Ordering};

use dashmap::{DashMap, DashSet};
use kiln_queries::base::digest::Digest;
use obtain::{Unread, Wait};
use parking_lot::Mutex;
use rustc_hash::{FxHashMap, FxHashSet};
use stop::Stop;

use super::layouts::Layouts;
use super::results::StoredCompile;
use super::shader::Plan;
use super::why::Explainer;
use super::{ReadBack, Results, ShaderBuild, Sharing, Task};
use crate::base::Context;
use crate::base::error::{Error, Result};
use crate::base::progress::Phase;
use crate::base::records::Record;
use crate::base::threads::Analyzer;
use crate::summary::Summary;

pub(crate) struct Scheduler<'a> {
    pub context: &'a Context,
    pub results: Results<'a>,
    pub explainer: Explainer,
    /// Compile everything again, whatever is stored.
    pub is_forced: bool,
    pub stop: Stop,
    pub(super) layouts: Layouts,
    sharing: Option<Mutex<Sharing>>,
    /// By the task's key.
    read_backs: FxHashMap<Digest, ReadBack>,
    /// The keys of the tasks that have been looked for in the cache.
    looked_up: FxHashSet<Digest>,
    /// For each error in a slice, the key of the original that was compiled to confirm it.
    first_originals: FxHashMap<refusals::Identity, Digest>,
    /// By the key of each task that was not selected and had no result, its source key.
    missing_source_keys: DashMap<Digest, Digest>,
    /// What a remote executor compiled in this run, by the action's key.
    compiled_remotely: DashMap<Digest, StoredCompile>,
    /// The keys of the actions that have been compiled in this run, here or there.
    fresh: DashSet<Digest>,
    compiled_here: AtomicU64,
    steps_run: AtomicU64,
}

fn inferred_key(original: &Task) -> Digest {
    Digest::of(&("inferred", original.key))
}

impl<'a> Scheduler<'a> {
    pub fn new(context: &'a Context, sharing: Option<Sharing>) -> Self {
        Self {
            context,
            results: Results::new(context.cache()),
            explainer: Explainer::default(),
            is_forced: false,
            stop: Stop::default(),
            layouts: Layouts::default(),
            sharing: sharing.map(Mutex::new),
            read_backs: FxHashMap::default(),
            looked_up: FxHashSet::default(),
            first_originals: FxHashMap::default(),
            missing_source_keys: DashMap::new(),
            compiled_remotely: DashMap::new(),
            fresh: DashSet::new(),
            compiled_here: AtomicU64::new(0),
            steps_run: AtomicU64::new(0),
        }
    }

    /// Plans each shader, and takes the read-backs that the cache has for those plans.
    pub fn plan<'b>(&mut self, builds: &[&'b ShaderBuild<'b>]) -> Vec<Plan<'b>> {
        let plans: Vec<Plan> = builds.iter().map(|build| build.plan()).collect();
        for (build, plan) in builds.iter().zip(&plans) {
            if build.analyzed.groups.ids().any(|group| plan[group.index()].is_none() && build.analyzed.selects(group)) {
                self.stop.note_failure();
            }
        }
        self.look_up(tasks_of(&plans));
        plans
    }

    /// Whether completing the plans may start a compile.
    pub fn has_compiles_left(&self, plans: &[Plan]) -> bool {
        let is_open = |task: &Task| task.is_selected && self.read_back(task).is_none();
        !self.stop.has_stopped() && plans.iter().flatten().flatten().any(is_open)
    }

    /// Runs the plans to their end.
    pub fn complete(&mut self, plans: &[Plan]) -> Result<()> {
        self.settle(&tasks_of(plans))
    }

    /// Runs these tasks, and then the originals of the slices among them that were refused.
    pub fn settle(&mut self, tasks: &[Task]) -> Result<()> {
        loop {
            self.run(tasks.to_vec())?;
            let was_interrupted = self.stop.take_refused_slice();
            let is_open =
                |task: &&Task| self.fallback(task).is_some_and(|original| self.read_back(&original).is_none());
            let mut refused: Vec<Task> = tasks.iter().filter(is_open).copied().collect();
            // Which originals are compiled must not depend on the order in which threads found the groups.
            refused.sort_by_key(|task| (task.build.shader().name.as_str(), task.index));
            refusals::resolve(&refused, self)?;
            // The originals may have been accepted, and then there is no failure to stop at.
            if !was_interrupted || self.stop.has_stopped() {
                return Ok(());
            }
        }
    }

    /// Ends the run. Every plan of `builds` has been completed.
    pub fn finish(self, builds: &[&ShaderBuild], summary: &mut Summary) {
        summary.compiled = self.compiled_here.into_inner();
        summary.steps = self.steps_run.into_inner();
        let has_stopped = self.stop.has_left_work();
        if has_stopped {
            summary.notes.push("the build stopped at its first failure, and left some permutations unbuilt".into());
        }
        if let Some(sharing) = self.sharing {
            let is_complete = !has_stopped && self.read_backs.values().all(|read_back| read_back.compile.is_some());
            sharing.into_inner().finish(if is_complete { builds } else { &[] }, self.context.cache(), summary);
        }
    }

    /// None if the task has not been run, or had no result.
    pub fn read_back(&self, task: &Task) -> Option<&ReadBack> {
        self.read_backs.get(&task.key)
    }

    /// A task's source key, if the task was not selected and had no result.
    pub(super) fn missing_source_key(&self, task: &Task) -> Option<Digest> {
        self.missing_source_keys.get(&task.key).map(|key| *key)
    }

    /// The task for the original source, if the compiler refused this task's slice.
    pub fn fallback<'b>(&self, task: &Task<'b>) -> Option<Task<'b>> {
        (!task.is_original && self.read_back(task)?.was_refused()).then(|| task.original())
    }

    /// Gives an original the read-back that other originals imply. Only [`Self::recall`] ever loads that.
    fn infer(&mut self, original: &Task, read_back: ReadBack) {
        read_back.save(self.context.cache(), &inferred_key(original));
        self.read_backs.insert(original.key, read_back);
    }

    /// Takes what the cache knows of a task, without its bytecode and reflection. False if it knows nothing.
    pub(super) fn recall(&mut self, task: &Task) -> bool {
        if self.read_back(task).is_none()
            && let Some(stored) =
                [inferred_key(task), task.key].iter().find_map(|key| ReadBack::load(self.context.cache(), key))
        {
            self.read_backs.insert(task.key, ReadBack { reflection: String::new(), ..stored });
        }
        self.read_back(task).is_some()
    }

    /// Takes the read-backs that the cache has. Returns the other tasks, each key once.
    fn look_up<'b>(&mut self, mut tasks: Vec<Task<'b>>) -> Vec<Task<'b>> {
        // Of the tasks with one key the first is kept, and that must be a selected one if any is.
        tasks.sort_by_key(|task| !task.is_selected);
        let mut seen = FxHashSet::default();
        tasks.retain(|task| self.read_back(task).is_none() && seen.insert(task.key));
        let new: Vec<Task> = tasks.iter().filter(|task| self.looked_up.insert(task.key)).copied().collect();
        let stored = self.context.threads.map(&new, |task| self.stored_read_back(task));
        self.accept(&new, stored);
        tasks.retain(|task| self.read_back(task).is_none());
        tasks
    }

    /// Afterwards each selected task has a read-back, and so has each other task that needed no compile.
    pub(super) fn run(&mut self, tasks: Vec<Task>) -> Result<()> {
        let _span = tracing::info_span!("results").entered();
        let context = self.context;
        let mut tasks = self.look_up(tasks);
        // The longest go first, so that no thread is left with one of them at the end.
        tasks.sort_by_key(|task| (!task.is_selected, Reverse(task.cost())));

        let (done, total) = (AtomicU64::new(0), tasks.len() as u64);
        for batch in tasks.chunks(self.sharing.as_ref().map_or(usize::MAX, |sharing| sharing.lock().batch_size)) {
            let mut obtained = done.load(Ordering::Relaxed);
            self.ask_remote(batch, |count| {
                obtained += count as u64;
                context.report(Phase::Compiling, obtained, total);
            })?;
            let run = |task: &Task, wait, analyzer: &Analyzer| {
                let read_back = self.run_task(task, wait, analyzer);
                if !matches!(read_back, Err(Unread::Busy)) {
                    context.report(Phase::Compiling, (done.fetch_add(1, Ordering::Relaxed) + 1).max(obtained), total);
                }
                read_back
            };
            // Tasks may share an action. So that no thread waits for another's compile, such a task comes up again
            // later. One that is not selected always does, or its result would depend on the threads' timing.
            let mut read_backs = context.threads.analyze(batch, |analyzer, task| {
                if task.is_selected { run(task, Wait::No, analyzer) } else { Err(Unread::Busy) }
            })?;
            let busy: Vec<usize> = (0..batch.len()).filter(|&at| matches!(read_backs[at], Err(Unread::Busy))).collect();
            let later = context.threads.analyze(&busy, |analyzer, &at| run(&batch[at], Wait::Yes, analyzer))?;
            for (at, read_back) in busy.into_iter().zip(later) {
                read_backs[at] = read_back;
            }
            // A compile that was stopped looks like a fault, and must reach no output.
            if context.threads.is_cancelled() {
                return Err(Error::Cancelled);
            }
            self.accept(batch, read_backs.into_iter().map(|read_back| read_back.ok()).collect());
        }
        Ok(())
    }

    fn accept(&mut self, tasks: &[Task], read_backs: Vec<Option<ReadBack>>) {
        self.offer(tasks, &read_backs);
        for (task, read_back) in tasks.iter().zip(read_backs) {
            if let Some(read_back) = read_back {
                self.read_backs.insert(task.key, read_back);
            }
        }
    }
}

fn tasks_of<'b>(plans: &[Plan<'b>]) -> Vec<Task<'b>> {
    plans.iter().flatten().flatten().copied().collect()
}
