//! Gets one step its result, and reads that back.

use std::sync::atomic::Ordering;

use kiln_queries::base::digest::Keyed;

use super::Scheduler;
use crate::base::records::{Kind, Record};
use crate::base::threads::Analyzer;
use crate::build::results::StoredCompile;
use crate::build::step::Sealed;
use crate::build::{ReadBack, Step, faults};
use crate::toolchain::{Action, Fault, FinishedAction};

impl Scheduler<'_> {
    pub(super) fn stored_read_back(&self, step: &Step) -> Option<ReadBack> {
        let read_back = ReadBack::load(self.context.cache(), &step.key)?;
        self.context.cache().mark_used(Kind::Compile.table(), &read_back.action_key.0);
        if self.is_forced || !self.results.is_whole(read_back.compile.as_ref()?) {
            return None;
        }
        self.stop.note_result(step, &read_back);
        Some(read_back)
    }

    /// The original of a refused slice is compiled even after a failure, since it has the errors to show.
    fn is_fallback(&self, step: &Step) -> bool {
        let has_slice = step.build.analyzed.groups.columns.slice[step.group].is_some();
        step.is_original && has_slice && self.fallback(&Step::new(step.build, step.group, false)).is_some()
    }

    /// None if the step has no result, and is not to be compiled.
    pub(super) fn run_step(&self, step: &Step, analyzer: &Analyzer) -> Option<ReadBack> {
        let (context, backend) = (self.context, step.build.compiler.backend);
        if let Some(failure) = &step.build.probe_failure {
            return step.is_selected.then(|| ReadBack::of_fault(faults::of_probe(failure, backend, context)));
        }
        let sealed = step.seal(analyzer, context.sources());
        // A fault may be the machine's doing, so it is never cached.
        let failed = |fault| {
            self.stop.note_failure();
            Some(ReadBack::of_fault(faults::of_compile(&fault, &sealed.action, backend, context)))
        };
        let turn = context.turns.take(sealed.action.digest, || context.threads.is_cancelled())?;
        let mut stored = if let Some(found) = self.find_result(step, &sealed, analyzer) {
            found
        } else if !step.is_selected {
            self.missing_actions.insert(step.key, sealed.action.digest);
            return None;
        } else if !self.is_fallback(step) && self.stop.skips_compile() {
            return None;
        } else {
            self.explainer.note_compile(step, sealed.permutation, analyzer.database.pool());
            match self.compile(step, &sealed.action) {
                Ok(finished) => self.results.store(finished),
                Err(fault) => return failed(fault),
            }
        };
        drop(turn);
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
            ReadBack::new(stored, sealed.action.digest, sealed.rendered.as_ref(), backend, context.sources());
        read_back.reflect(step, sealed.permutation, unstripped.as_deref(), self, analyzer);
        if !read_back.has_probe_fault {
            read_back.save(context.cache(), &step.key);
        }
        self.stop.note_result(step, &read_back);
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

    fn compile(&self, step: &Step, action: &Keyed<Action>) -> Result<FinishedAction, Fault> {
        self.compiled_here.fetch_add(1, Ordering::Relaxed);
        let finished = step.build.compiler.run(action)?;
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
