//! Gets one task its result, and reads that back.

use std::sync::atomic::Ordering;

use kiln_queries::base::digest::Keyed;
use kiln_queries::formats::container::Container;

use super::Scheduler;
use crate::base::records::{Kind, Record};
use crate::base::threads::Analyzer;
use crate::build::layouts::Prober;
use crate::build::restore::{Unrestored, restore};
use crate::build::results::StoredCompile;
use crate::build::task::Sealed;
use crate::build::{Bytes, ReadBack, Task, faults};
use crate::toolchain::{Action, Fault, FinishedAction};

#[derive(Clone, Copy)]
pub(super) enum Wait {
    Yes,
    No,
}

/// Why a task has no read-back.
pub(super) enum Unread {
    /// It has no result, and is not to be compiled.
    Skipped,
    /// Another thread is at work on its action, or may come to be.
    Busy,
}

enum Unobtained {
    Unread(Unread),
    Fault(Fault),
}

impl From<Unread> for Unobtained {
    fn from(reason: Unread) -> Self {
        Self::Unread(reason)
    }
}

impl From<Fault> for Unobtained {
    fn from(fault: Fault) -> Self {
        Self::Fault(fault)
    }
}

impl Scheduler<'_> {
    pub(super) fn stored_read_back(&self, task: &Task) -> Option<ReadBack> {
        let read_back = ReadBack::load(self.context.cache(), &task.key)?;
        self.context.cache().mark_used(Kind::Compile.table(), &read_back.action_key.0);
        if self.is_forced || !self.results.is_whole(read_back.compile.as_ref()?) {
            return None;
        }
        self.stop.note_result(task, &read_back);
        Some(read_back)
    }

    /// The original of a refused slice is compiled even after a failure, since it has the errors to show.
    fn is_fallback(&self, task: &Task) -> bool {
        let has_slice = task.build.analyzed.groups.columns.slice[task.group].is_some();
        task.is_original && has_slice && self.fallback(&Task::new(task.build, task.group, false)).is_some()
    }

    /// `wait` says what to do if another thread is at work on the same action.
    pub(super) fn run_task(&self, task: &Task, wait: Wait, analyzer: &Analyzer) -> Result<ReadBack, Unread> {
        let (context, backend) = (self.context, task.build.compiler.backend);
        if let Some(failure) = &task.build.probe_failure {
            let fault = || ReadBack::of_fault(faults::of_probe(failure, backend, context));
            return task.is_selected.then(fault).ok_or(Unread::Skipped);
        }
        let mut sealed = task.seal(analyzer, context.sources());
        match self.obtain(task, &mut sealed, wait, analyzer) {
            Ok(read_back) => {
                if !read_back.has_probe_fault {
                    read_back.save(context.cache(), &task.key);
                }
                self.stop.note_result(task, &read_back);
                Ok(read_back)
            }
            // A fault may be the machine's doing, so it is never cached.
            Err(Unobtained::Fault(fault)) => {
                self.stop.note_failure();
                Ok(ReadBack::of_fault(faults::of_compile(&fault, &sealed.action, backend, context)))
            }
            Err(Unobtained::Unread(reason)) => Err(reason),
        }
    }

    /// Leaves in `sealed` what was compiled in the end.
    fn obtain<'t>(
        &self,
        task: &Task,
        sealed: &mut Sealed<'t>,
        wait: Wait,
        analyzer: &'t Analyzer,
    ) -> Result<ReadBack, Unobtained> {
        let (sources, backend) = (self.context.sources(), task.build.compiler.backend);
        if self.has_only_whole_result(sealed) {
            *sealed = task.seal_whole(analyzer, sources);
        }
        let mut stored = self.result(task, sealed, wait, analyzer)?;
        let mut unstripped = self.results.binary(&stored);
        let mut shipped = None;
        if let (Some(binary), Some(trimmed), Some(slice)) = (&unstripped, &sealed.trimmed, sealed.slice()) {
            let prober = Prober { scheduler: self, build: task.build, group: task.group, analyzer };
            match restore(binary, trimmed, slice, &prober) {
                Ok(restored) => shipped = restored,
                Err(reason) => {
                    *sealed = task.seal_whole(analyzer, sources);
                    let mut read_back = self.obtain(task, sealed, Wait::Yes, analyzer)?;
                    read_back.has_probe_fault |= reason == Unrestored::Fault;
                    return Ok(read_back);
                }
            }
        }
        unstripped = shipped.as_deref().map(Bytes::from).or(unstripped);
        let stripped = unstripped.as_ref().and_then(|binary| backend.strip(&task.build.shader().flags(), binary));
        shipped = stripped.or(shipped);
        if let Some((prefix, (name, _))) =
            task.build.shader().extras.pdb_prefix.as_ref().zip(stored.result.pdb.as_ref())
        {
            let container = shipped.as_deref().or(unstripped.as_deref()).and_then(|it| Container::parse(it).ok());
            shipped = container.and_then(|it| it.with_debug_name(&format!("{prefix}{name}"))).or(shipped);
        }
        if let Some(shipped) = shipped {
            stored.result.binary = Some(self.results.store_blob(shipped));
        }
        if let Some(binary) = &unstripped {
            unstripped = self.probe_names(task, sealed, binary, analyzer)?.or(unstripped);
        }
        let mut read_back = ReadBack::new(stored, sealed, task.build, sources);
        read_back.reflect(task, sealed, unstripped.as_deref(), self, analyzer);
        Ok(read_back)
    }

    /// Whether the cache has a result for the whole slice, as an earlier release leaves it, and none for the trimmed one.
    pub(super) fn has_only_whole_result(&self, sealed: &Sealed) -> bool {
        let has_result = |key| self.results.get(key).is_some();
        !self.is_forced
            && sealed.source_key != sealed.action.digest
            && has_result(sealed.source_key)
            && !has_result(sealed.action.digest)
    }

    /// What the compiler makes of the action.
    fn result(
        &self,
        task: &Task,
        sealed: &Sealed,
        wait: Wait,
        analyzer: &Analyzer,
    ) -> Result<StoredCompile, Unobtained> {
        let (turns, threads, key) = (&self.context.turns, &self.context.threads, sealed.action.digest);
        let _turn = match wait {
            Wait::Yes => turns.take(key, || threads.is_cancelled()).ok_or(Unread::Skipped)?,
            Wait::No => turns.take(key, || true).ok_or(Unread::Busy)?,
        };
        if let Some(found) = self.find_result(task, sealed, analyzer) {
            return Ok(found);
        }
        if !task.is_selected {
            self.missing_source_keys.insert(task.key, sealed.source_key);
            return Err(Unread::Skipped.into());
        }
        if !self.is_fallback(task) && self.stop.skips_compile() {
            return Err(Unread::Skipped.into());
        }
        self.explainer.note_compile(task, sealed, analyzer);
        let stored = self.results.store(self.compile(task, &sealed.action)?);
        self.fresh.insert(key);
        Ok(stored)
    }

    /// A result that needs no compile here.
    fn find_result(&self, task: &Task, sealed: &Sealed, analyzer: &Analyzer) -> Option<StoredCompile> {
        let key = sealed.action.digest;
        // A shared cache, or an earlier release, may have stored whatever a compiler wrote.
        let is_sound = |stored: &StoredCompile| {
            let result = self.results.with_bytes(&stored.result);
            result.is_some_and(|result| task.build.compiler.flaw_in(&sealed.action, &result).is_none())
        };
        if task.is_selected
            && let Some(stored) = self.compiled_remotely.get(&key).map(|stored| stored.clone()).filter(is_sound)
        {
            if self.fresh.insert(key) {
                self.explainer.note_compile(task, sealed, analyzer);
            }
            return Some(stored);
        }
        if self.is_forced && !self.fresh.contains(&key) { None } else { self.results.get(key).filter(is_sound) }
    }

    fn compile(&self, task: &Task, action: &Keyed<Action>) -> Result<FinishedAction, Fault> {
        self.compiled_here.fetch_add(1, Ordering::Relaxed);
        let finished = task.build.compiler.run(action)?;
        self.check_inputs_unchanged(action)?;
        Ok(finished)
    }

    /// If a file changed while the compiler ran, the result would be stored under a key that it does not belong to.
    pub(super) fn check_inputs_unchanged(&self, action: &Action) -> Result<(), Fault> {
        match action.absolute_files().find(|path| self.context.sources().has_changed(path)) {
            Some(path) => Err(Fault::InputChanged { path: path.into() }),
            None => Ok(()),
        }
    }
}
