//! Runs the targets' steps on the binaries of a build. Each distinct run gets its result from the cache, from a shared
//! cache or from the program, as a compile does.

use std::sync::atomic::{AtomicU64, Ordering};

use indexmap::IndexMap;
use kiln_queries::base::diagnostic::{Finding, Lint, Location};
use kiln_queries::base::digest::Digest;

use super::Scheduler;
use crate::base::error::{Error, Result};
use crate::base::progress::Phase;
use crate::build::results::StoredCompile;
use crate::build::{GroupResult, ReadyStep, ShaderBuild, Status, faults};
use crate::toolchain::tool::Ending;
use crate::world::GroupId;

/// One step on one input, for all the groups that need it.
struct Run<'a> {
    build: &'a ShaderBuild<'a>,
    step: &'a ReadyStep,
    input: Digest,
    /// The binary that the input was made of.
    bytecode: Digest,
    /// If not, only an earlier result can serve it.
    is_selected: bool,
}

enum Outcome {
    Done(StoredCompile),
    Failed(Finding<Location>),
    Skipped,
}

impl Scheduler<'_> {
    /// Adds to each group that has a binary the outputs of its steps, or else takes its binary away. `results` has the
    /// groups of each of the `builds`.
    pub fn run_steps(&self, builds: &[&ShaderBuild], results: &mut [Vec<GroupResult>]) -> Result<()> {
        for position in 0..builds.iter().map(|build| build.steps.len()).max().unwrap_or(0) {
            let mut runs: IndexMap<Digest, Run> = IndexMap::new();
            for (build, groups) in builds.iter().zip(&*results) {
                for (group, result) in build.analyzed.groups.ids().zip(groups) {
                    let Some((key, run)) = Run::of(build, group, result, position) else { continue };
                    // `kiln why` counts a run for the first shader that needs it.
                    if runs.get(&key).is_none_or(|earlier| run.is_selected && !earlier.is_selected) {
                        runs.insert(key, run);
                    }
                }
            }
            let outcomes = self.outcomes(&runs)?;
            for (build, groups) in builds.iter().zip(&mut *results).filter(|(build, _)| position < build.steps.len()) {
                for (group, result) in build.analyzed.groups.ids().zip(groups).filter(|(_, it)| it.binary().is_some()) {
                    let place = Run::of(build, group, result, position).and_then(|(key, _)| runs.get_index_of(&key));
                    let outcome = place.map_or(&Outcome::Skipped, |place| &outcomes[place]);
                    take_outcome(outcome, &build.steps[position], build, group, result);
                }
            }
        }
        Ok(())
    }

    fn outcomes(&self, runs: &IndexMap<Digest, Run>) -> Result<Vec<Outcome>> {
        let (context, cache) = (self.context, self.context.cache());
        if let Some(sharing) = &self.sharing {
            let missing = runs.iter().filter(|(key, run)| run.is_selected && self.step_result(**key).is_none());
            self.results.store_all(sharing.lock().download(missing.map(|(key, _)| *key), cache));
        }
        let done = AtomicU64::new(0);
        let outcomes = context.threads.map(runs, |(&key, run)| {
            let outcome = self.outcome(key, run);
            context.report(Phase::RunningSteps, done.fetch_add(1, Ordering::Relaxed) + 1, runs.len() as u64);
            outcome
        });
        // A program that was stopped looks like one that failed, and must reach no output.
        if context.threads.is_cancelled() {
            return Err(Error::Cancelled);
        }
        if let Some(sharing) = &self.sharing {
            let mut sharing = sharing.lock();
            let is_shareable = |run: &Run| {
                self.results.blob(run.bytecode).is_some_and(|bytecode| sharing.takes_steps_on(&bytecode, run.build))
            };
            let finished = runs.iter().zip(&outcomes).filter(|(_, outcome)| matches!(outcome, Outcome::Done(_)));
            let keys: Vec<Digest> =
                finished.filter(|((_, run), _)| is_shareable(run)).map(|((key, _), _)| *key).collect();
            sharing.offer(keys.into_iter(), &self.results, cache);
        }
        Ok(outcomes)
    }

    fn step_result(&self, key: Digest) -> Option<StoredCompile> {
        self.results.get(key).filter(|stored| stored.result.binary.is_some())
    }

    fn outcome(&self, key: Digest, run: &Run) -> Outcome {
        let (Run { build, step, .. }, context) = (run, self.context);
        let Some(_turn) = context.turns.take(key, || context.threads.is_cancelled()) else { return Outcome::Skipped };
        if let Some(stored) = self.step_result(key) {
            return Outcome::Done(stored);
        }
        let (Some(runner), Some(input)) = (&step.runner, self.results.blob(run.input)) else { return Outcome::Skipped };
        if !run.is_selected || context.threads.is_cancelled() || self.stop.skips_compile() {
            return Outcome::Skipped;
        }
        self.steps_run.fetch_add(1, Ordering::Relaxed);
        self.explainer.note_step(build, step);
        let finished = runner.run(key, &step.call, &input).and_then(|finished| {
            match step.call.absolute_files().find(|path| context.sources().has_changed(path)) {
                Some(path) => Err(Ending::InputChanged(path.into()).into()),
                None => Ok(finished),
            }
        });
        match finished {
            Ok(finished) => Outcome::Done(self.results.store(finished)),
            Err(failure) => {
                self.stop.note_failure();
                Outcome::Failed(faults::of_step(&failure, key, step, &input, context))
            }
        }
    }
}

impl<'a> Run<'a> {
    /// What a group needs of its shader's step at `position`, and the key of that.
    fn of(build: &'a ShaderBuild<'a>, group: GroupId, result: &GroupResult, position: usize) -> Option<(Digest, Self)> {
        let (step, bytecode) = (build.steps.get(position)?, result.binary()?);
        let input = step.source.map_or(Some(&bytecode), |index| result.step_outputs.get(index)).copied()?;
        Some((step.key(input)?, Self { build, step, input, bytecode, is_selected: build.analyzed.selects(group) }))
    }
}

fn take_outcome(outcome: &Outcome, step: &ReadyStep, build: &ShaderBuild, group: GroupId, result: &mut GroupResult) {
    let finding = match outcome {
        Outcome::Done(StoredCompile { result: stored, .. }) => {
            result.step_outputs.extend(stored.binary);
            let words = stored.messages.trim();
            (!words.is_empty())
                .then(|| Finding::new(Lint::StepWarning, format!("the step `{}` says: {words}", step.name)))
        }
        Outcome::Failed(finding) => Some(finding.clone()),
        Outcome::Skipped => {
            result.status = Status::NotBuilt;
            result.missing_source_key = result.read_back.map(|read_back| read_back.source_key);
            None
        }
    };
    if finding.as_ref().is_some_and(|finding| build.shader().levels.is_error(finding)) {
        result.status = if build.analyzed.selects(group) { Status::Failed } else { Status::NotBuilt };
    }
    result.findings.extend(finding);
}
