//! Gets each step a result: from the cache, from a remote, or from the compiler.

use std::cmp::Reverse;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use dashmap::DashMap;
use kiln_queries::base::digest::{Digest, Keyed};
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use super::layouts::Layouts;
use super::results::StoredCompile;
use super::shader::Plan;
use super::step::Sealed;
use super::why::Explainer;
use super::{ReadBack, Results, ShaderBuild, Sharing, Step, faults, refusals};
use crate::base::Context;
use crate::base::error::{Error, Result};
use crate::base::progress::Phase;
use crate::base::records::{Kind, Record};
use crate::base::threads::Analyzer;
use crate::summary::Summary;
use crate::toolchain::{Action, Fault, FinishedAction};

pub(crate) struct Scheduler<'a> {
    pub context: &'a Context,
    pub results: Results<'a>,
    pub explainer: Explainer,
    /// Compile everything again, whatever is stored.
    pub is_forced: bool,
    /// Start no compile after one has failed.
    pub stops_at_failure: bool,
    pub(super) layouts: Layouts,
    sharing: Option<Sharing>,
    /// By the step's key.
    read_backs: FxHashMap<Digest, ReadBack>,
    /// By the key of each step that was not selected and had no result, the key of its action.
    missing_actions: DashMap<Digest, Digest>,
    /// What a remote executor compiled in this run, by the action's key.
    compiled_remotely: DashMap<Digest, StoredCompile>,
    compiled_here: AtomicU64,
    has_failure: AtomicBool,
    /// A slice has been refused since the originals of refused slices were last compiled.
    has_refused_slice: AtomicBool,
    has_skipped: AtomicBool,
}

/// Says that a step which was not selected had no result. Looking for one costs a slice, so it is done once.
#[derive(Serialize, Deserialize)]
struct NotCached {
    action_key: Digest,
}

impl Record for NotCached {
    const KIND: Kind = Kind::NotCached;
    /// The step's key.
    type Key = Digest;
}

fn inferred_key(original: &Step) -> Digest {
    Digest::of(&("inferred", original.key))
}

impl<'a> Scheduler<'a> {
    pub fn new(context: &'a Context, sharing: Option<Sharing>) -> Self {
        Self {
            context,
            results: Results::new(context.cache()),
            explainer: Explainer::default(),
            is_forced: false,
            stops_at_failure: false,
            layouts: Layouts::default(),
            sharing,
            read_backs: FxHashMap::default(),
            missing_actions: DashMap::new(),
            compiled_remotely: DashMap::new(),
            compiled_here: AtomicU64::new(0),
            has_failure: AtomicBool::new(false),
            has_refused_slice: AtomicBool::new(false),
            has_skipped: AtomicBool::new(false),
        }
    }

    /// Runs each shader's plan, then the originals of the slices that were refused, and returns the plans.
    pub fn build<'b>(&mut self, builds: &[&'b ShaderBuild<'b>]) -> Result<Vec<Plan<'b>>> {
        self.explainer = Explainer::new(builds, self.context.cache());
        let plans: Vec<Plan> = builds.iter().map(|build| build.plan()).collect();
        let steps = || plans.iter().flatten().flatten();
        let cannot_succeed = |(build, plan): (&&ShaderBuild, &Plan)| {
            build.analyzed.groups.ids().any(|group| plan[group.index()].is_none() && build.analyzed.selects(group))
        };
        *self.has_failure.get_mut() |= builds.iter().zip(&plans).any(cannot_succeed);
        loop {
            self.run(steps().copied().collect())?;
            let was_interrupted = std::mem::take(self.has_refused_slice.get_mut()) && self.stops_at_failure;
            let is_open =
                |step: &&Step| self.fallback(step).is_some_and(|original| self.read_back(&original).is_none());
            let mut refused: Vec<Step> = steps().filter(is_open).copied().collect();
            // Which originals are compiled must not depend on the order in which threads found the groups.
            refused.sort_by_key(|step| (step.build.shader().name.as_str(), step.index));
            refusals::resolve(&refused, self)?;
            // The originals may have been accepted, and then there is no failure to stop at.
            if !was_interrupted || *self.has_failure.get_mut() {
                return Ok(plans);
            }
        }
    }

    /// Whether a shader that is up to date must still be built, since the shared cache may lack its compiles.
    pub fn may_have_more_to_share(&self, build: &ShaderBuild) -> bool {
        self.sharing.as_ref().is_some_and(|sharing| sharing.may_lack_compiles_of(build, self.context.cache()))
    }

    /// Ends the run. Every compile of `builds` has been through [`Self::build`].
    pub fn finish(self, builds: &[&ShaderBuild], summary: &mut Summary) {
        summary.compiled = self.compiled_here.into_inner();
        let has_stopped = self.stops_at_failure && self.has_failure.into_inner() && self.has_skipped.into_inner();
        if has_stopped {
            summary.notes.push("the build stopped at its first failure, and left some permutations unbuilt".into());
        }
        if let Some(sharing) = self.sharing {
            let is_complete = !has_stopped && self.read_backs.values().all(|read_back| read_back.compile.is_some());
            sharing.finish(if is_complete { builds } else { &[] }, self.context.cache(), summary);
        }
    }

    /// None if the step has not been run, or had no result.
    pub(super) fn read_back(&self, step: &Step) -> Option<&ReadBack> {
        self.read_backs.get(&step.key)
    }

    /// The key of a step's action, if the step was not selected and had no result.
    pub(super) fn missing_action(&self, step: &Step) -> Option<Digest> {
        self.missing_actions.get(&step.key).map(|key| *key)
    }

    /// The step for the original source, if the compiler refused this step's slice.
    pub(super) fn fallback<'b>(&self, step: &Step<'b>) -> Option<Step<'b>> {
        (!step.is_original && self.read_back(step)?.was_refused()).then(|| step.original())
    }

    /// Gives an original the read-back that other originals imply. Only [`Self::recall`] ever loads that.
    pub(super) fn infer(&mut self, original: &Step, read_back: ReadBack) {
        read_back.save(self.context.cache(), &inferred_key(original));
        self.read_backs.insert(original.key, read_back);
    }

    /// Takes what the cache knows of a step, without its bytecode and reflection. False if it knows nothing.
    pub(super) fn recall(&mut self, step: &Step) -> bool {
        if self.read_back(step).is_none()
            && let Some(stored) =
                [inferred_key(step), step.key].iter().find_map(|key| ReadBack::load(self.context.cache(), key))
        {
            self.read_backs.insert(step.key, ReadBack { reflection: String::new(), ..stored });
        }
        self.read_back(step).is_some()
    }

    /// Afterwards each selected step has a read-back, and so has each other step that needed no compile.
    pub(super) fn run(&mut self, mut steps: Vec<Step>) -> Result<()> {
        let _span = tracing::info_span!("results").entered();
        let context = self.context;
        // Of the steps with one key the first is kept, and that must be a selected one if any is.
        steps.sort_by_key(|step| !step.is_selected);
        let mut seen = FxHashSet::default();
        steps.retain(|step| self.read_back(step).is_none() && seen.insert(step.key));
        let stored = context.threads.map(&steps, |step| self.stored_read_back(step));
        self.accept(&steps, stored);
        steps.retain(|step| self.read_back(step).is_none() && (step.is_selected || !self.is_known_to_be_missing(step)));
        // The longest go first, so that no thread is left with one of them at the end.
        steps.sort_by_key(|step| Reverse(step.cost()));

        let (done, total) = (AtomicU64::new(0), steps.len() as u64);
        for batch in steps.chunks(self.sharing.as_ref().map_or(usize::MAX, |sharing| sharing.batch_size)) {
            let mut obtained = done.load(Ordering::Relaxed);
            self.ask_remote(batch, |count| {
                obtained += count as u64;
                context.report(Phase::Compiling, obtained, total);
            })?;
            let read_backs = context.threads.analyze(batch, |analyzer, step| {
                let read_back = self.run_step(step, analyzer);
                context.report(Phase::Compiling, (done.fetch_add(1, Ordering::Relaxed) + 1).max(obtained), total);
                read_back
            })?;
            // A compile that was stopped looks like a fault, and must reach no output.
            if context.threads.is_cancelled() {
                return Err(Error::Cancelled);
            }
            self.accept(batch, read_backs);
        }
        Ok(())
    }

    fn accept(&mut self, steps: &[Step], read_backs: Vec<Option<ReadBack>>) {
        if let Some(sharing) = &mut self.sharing {
            let offered = steps.iter().zip(&read_backs).filter(|(step, _)| sharing.takes_compiles_of(step.build));
            let with_results =
                offered.filter_map(|(_, read_back)| read_back.as_ref().filter(|it| it.compile.is_some()));
            let keys: Vec<Digest> = with_results.map(|read_back| read_back.action_key).collect();
            sharing.offer(keys.into_iter(), &self.results, self.context.cache());
        }
        for (step, read_back) in steps.iter().zip(read_backs) {
            if let Some(read_back) = read_back {
                self.read_backs.insert(step.key, read_back);
            }
        }
    }

    fn stored_read_back(&self, step: &Step) -> Option<ReadBack> {
        let read_back = ReadBack::load(self.context.cache(), &step.key)?;
        self.context.cache().mark_used(Kind::Compile.table(), &read_back.action_key.0);
        if self.is_forced || !self.results.is_whole(read_back.compile.as_ref()?) {
            return None;
        }
        self.note_refusal(step, &read_back);
        Some(read_back)
    }

    fn note_refusal(&self, step: &Step, read_back: &ReadBack) {
        if step.is_selected && read_back.was_refused() {
            let flag = if step.is_original { &self.has_failure } else { &self.has_refused_slice };
            flag.store(true, Ordering::Relaxed);
        }
    }

    /// The original of a refused slice is always compiled, since it has the errors to show.
    fn must_skip(&self, step: &Step) -> bool {
        let has_slice = step.build.analyzed.groups.columns.slice[step.group].is_some();
        let is_fallback = || has_slice && self.fallback(&Step::new(step.build, step.group, false)).is_some();
        self.stops_at_failure
            && (self.has_failure.load(Ordering::Relaxed) || self.has_refused_slice.load(Ordering::Relaxed))
            && !(step.is_original && is_fallback())
    }

    fn is_known_to_be_missing(&self, step: &Step) -> bool {
        let Some(NotCached { action_key }) = NotCached::load(self.context.cache(), &step.key) else { return false };
        self.missing_actions.insert(step.key, action_key);
        true
    }

    /// `advance` is told how many results came.
    fn ask_remote(&mut self, steps: &[Step], mut advance: impl FnMut(usize)) -> Result<()> {
        let Some(sharing) = &mut self.sharing else { return Ok(()) };
        let (context, results, is_forced) = (self.context, &self.results, self.is_forced);
        let selected: Vec<_> =
            steps.iter().filter(|step| step.is_selected && step.build.probe_failure.is_none()).collect();
        let missing = context.threads.analyze(&selected, |analyzer, step| {
            let action = step.seal(analyzer, context.disk()).action;
            (is_forced || results.get(action.digest).is_none()).then_some((action, &*step.build.compiler))
        })?;
        let mut missing: Vec<_> = missing.into_iter().flatten().collect();
        let mut keys = FxHashSet::default();
        missing.retain(|(action, _)| keys.insert(action.digest));
        if !is_forced {
            let downloaded = sharing.download(missing.iter().map(|(action, _)| action.digest), context.cache());
            advance(downloaded.len());
            for (key, _) in results.store_all(downloaded) {
                keys.remove(&key);
            }
            missing.retain(|(action, _)| keys.contains(&action.digest));
        }
        sharing.execute(&missing, |finished| {
            advance(finished.len());
            for (key, stored) in results.store_all(finished) {
                self.compiled_remotely.insert(key, stored);
            }
        });
        Ok(())
    }

    /// None if the step has no result, and is not to be compiled.
    fn run_step(&self, step: &Step, analyzer: &Analyzer) -> Option<ReadBack> {
        let (context, backend) = (self.context, step.build.compiler.backend);
        if let Some(failure) = &step.build.probe_failure {
            return step.is_selected.then(|| ReadBack::of_fault(faults::of_probe(failure, backend, context)));
        }
        let sealed = step.seal(analyzer, context.disk());
        // A fault may be the machine's doing, so it is never cached.
        let failed = |fault| {
            self.has_failure.store(true, Ordering::Relaxed);
            Some(ReadBack::of_fault(faults::of_compile(&fault, &sealed.action, backend, context)))
        };
        let mut stored = if let Some(found) = self.find_result(step, &sealed, analyzer) {
            found
        } else if !step.is_selected {
            NotCached { action_key: sealed.action.digest }.save(context.cache(), &step.key);
            self.missing_actions.insert(step.key, sealed.action.digest);
            return None;
        } else if self.must_skip(step) {
            self.has_skipped.store(true, Ordering::Relaxed);
            return None;
        } else {
            self.explainer.note_compile(step, sealed.permutation, analyzer.database.pool());
            match self.compile(step, &sealed.action) {
                Ok(finished) => self.results.store(finished),
                Err(fault) => return failed(fault),
            }
        };
        let unstripped = stored.result.binary.and_then(|binary| self.results.blob(binary));
        let stripped = unstripped.as_ref().and_then(|binary| backend.strip(&step.build.shader().flags(), binary));
        if let Some(stripped) = stripped {
            stored.result.binary = Some(self.results.store_blob(stripped));
        }
        let with_names = unstripped.as_ref().map(|binary| self.probe_names(step, &sealed, binary, analyzer));
        let unstripped = match with_names.transpose() {
            Ok(with_names) => with_names.flatten().or(unstripped),
            Err(fault) => return failed(fault),
        };
        let mut read_back =
            ReadBack::new(stored, sealed.action.digest, sealed.rendered.as_ref(), backend, context.disk());
        read_back.reflect(step, sealed.permutation, unstripped.as_deref(), self, analyzer);
        if !read_back.has_probe_fault {
            read_back.save(context.cache(), &step.key);
        }
        self.note_refusal(step, &read_back);
        Some(read_back)
    }

    /// A result that needs no compile here.
    fn find_result(&self, step: &Step, sealed: &Sealed, analyzer: &Analyzer) -> Option<StoredCompile> {
        let key = sealed.action.digest;
        // A shared cache, or an earlier release, may have stored whatever a compiler wrote.
        let is_sound = |stored: &StoredCompile| {
            let result = self.results.with_bytes(&stored.result);
            result.is_some_and(|result| step.build.compiler.flaw_in(&sealed.action, &result).is_none())
        };
        if step.is_selected
            && let Some(stored) = self.compiled_remotely.get(&key).map(|stored| stored.clone()).filter(is_sound)
        {
            self.explainer.note_compile(step, sealed.permutation, analyzer.database.pool());
            return Some(stored);
        }
        if self.is_forced { None } else { self.results.get(key).filter(is_sound) }
    }

    fn compile(&self, step: &Step, action: &Keyed<Action>) -> std::result::Result<FinishedAction, Fault> {
        self.compiled_here.fetch_add(1, Ordering::Relaxed);
        let finished = step.build.compiler.run(action)?;
        self.check_inputs_unchanged(action)?;
        Ok(finished)
    }

    /// If a file changed while the compiler ran, the result would be stored under a key that it does not belong to.
    pub(super) fn check_inputs_unchanged(&self, action: &Action) -> std::result::Result<(), Fault> {
        match action.absolute_files().find(|path| self.context.disk().has_changed(path)) {
            Some(path) => Err(Fault::InputChanged { path: path.into() }),
            None => Ok(()),
        }
    }
}
