//! Why each compile, step and generator ran. Each build stores what it was made of, for the next to compare with.

mod contents;
mod generators;
mod steps;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

pub(super) use contents::{Contents, Text};
use kiln_queries::base::digest::Digest;
use kiln_storage::Cache;
use parking_lot::Mutex;
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};
use steps::StepInputs;

use super::task::Sealed;
use super::{GroupResult, ReadyStep, ShaderBuild, Task};
use crate::base::records::{Kind, Record};
use crate::base::text::counted;
use crate::base::threads::Analyzer;
use crate::project::{Generator, Project, Shader};

const NO_EARLIER_BUILD: &str = "the cache has no earlier build";

/// One reason for work in the last build.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Cause {
    /// Such as "`ApplyFog` in fog.hlsli changed".
    pub reason: String,
    /// The shader's name. It is empty if the work was a generator's.
    pub shader: String,
    /// None if the manifest names no targets.
    pub target: Option<String>,
    /// How many compiles it took, or how many runs of its step. Each may have several causes.
    pub slices: u64,
    /// The name of the step, if the work was to run that.
    pub step: Option<String>,
    /// The command of the generator, if the work was to run that.
    pub generator: Option<String>,
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(command) = &self.generator {
            return write!(f, "{}: the generator `{command}` ran", self.reason);
        }
        match &self.step {
            Some(step) => {
                write!(f, "{}: {} of the step `{step}` on {}", self.reason, counted(self.slices, "run"), self.shader)?
            }
            None => write!(f, "{}: {} of {}", self.reason, counted(self.slices, "slice"), self.shader)?,
        }
        self.target.iter().try_for_each(|target| write!(f, " for {target}"))
    }
}

/// The causes of one build, the costliest first.
impl Record for Vec<Cause> {
    const KIND: Kind = Kind::Causes;
    /// The output names of the project's shaders, or the name of a run that has no manifest.
    type Key = Vec<String>;
}

/// What a shader's last build was made of.
#[derive(Serialize, Deserialize)]
struct BuildInputs {
    compiler: Digest,
    flags: Vec<String>,
    files: BTreeSet<(String, Digest)>,
    contents: Contents,
    /// By their names.
    steps: BTreeMap<String, StepInputs>,
}

impl Record for BuildInputs {
    const KIND: Kind = Kind::BuildInputs;
    /// [`ShaderBuild::record_key`].
    type Key = Digest;
}

/// A shader's name and its target's.
type ShaderName = (String, Option<String>);

/// The step that ran, unless it was the compiler, and why.
type Reason = (Option<String>, String);

#[derive(Default)]
pub(crate) struct Explainer {
    /// By [`ShaderBuild::record_key`].
    last_inputs: BTreeMap<Digest, BuildInputs>,
    /// For each shader, how much work each reason took.
    counts: Mutex<BTreeMap<ShaderName, BTreeMap<Reason, u64>>>,
}

fn name_of(shader: &Shader) -> ShaderName {
    (shader.name.clone(), shader.target.clone())
}

pub(crate) fn project_key(project: &Project) -> Vec<String> {
    project.shaders.iter().map(|shader| shader.output_name("")).collect()
}

/// None if the project, as it now lists its shaders, has not been built.
pub(crate) fn last_build(project: &Project, cache: &Cache) -> Option<Vec<Cause>> {
    Record::load(cache, &project_key(project))
}

/// As [`last_build`], for a run that has no manifest.
pub(crate) fn last_run(name: &str, cache: &Cache) -> Option<Vec<Cause>> {
    Record::load(cache, &vec![name.to_string()])
}

impl Explainer {
    pub fn new(builds: &[&ShaderBuild], cache: &Cache) -> Self {
        let keys = builds.iter().map(|build| build.record_key());
        let last_inputs = keys.filter_map(|key| Some((key, BuildInputs::load(cache, &key)?))).collect();
        Self { last_inputs, counts: Mutex::default() }
    }

    fn count(&self, shader: &Shader, step: Option<&str>, reasons: BTreeSet<String>, runs: u64) {
        let mut counts = self.counts.lock();
        let own = counts.entry(name_of(shader)).or_default();
        for reason in reasons {
            *own.entry((step.map(String::from), reason)).or_default() += runs;
        }
    }

    pub(super) fn note_compile(&self, task: &Task, sealed: &Sealed, analyzer: &Analyzer) {
        let build = task.build;
        let mut reasons = match self.last_inputs.get(&build.record_key()) {
            None => [NO_EARLIER_BUILD.into()].into(),
            Some(last) if last.compiler != build.compiler.identity => ["the compiler changed".into()].into(),
            Some(last) if last.flags != build.shader().flags() => ["the flags changed".into()].into(),
            Some(last) => match sealed.text(analyzer).zip(sealed.permutation) {
                Some((text, permutation)) if !task.is_original => last.contents.changes_in(&text, permutation),
                _ => {
                    let probes = build.analyzed.groups.probes_of(task.group);
                    last.changed_files(&probes, ", and the compiler gets the original source")
                }
            },
        };
        if reasons.is_empty() {
            reasons.insert("the cache lacked this combination of unchanged code".into());
        }
        self.count(build.shader(), None, reasons, 1);
    }

    pub(super) fn note_step(&self, build: &ShaderBuild, step: &ReadyStep) {
        let reasons = match self.last_inputs.get(&build.record_key()).map(|last| last.steps.get(&step.name)) {
            None => [NO_EARLIER_BUILD.into()].into(),
            Some(None) => ["the step is new".into()].into(),
            Some(Some(last)) => last.reasons(step, build),
        };
        self.count(build.shader(), Some(&step.name), reasons, 1);
    }

    /// Stores what this build of a shader was made of.
    pub fn finish_shader(&self, build: &ShaderBuild, results: &[GroupResult], cache: &Cache) {
        let (shader, probes) = (build.shader(), build.analyzed.groups.probes());
        let has_compiled = self.counts.lock().contains_key(&name_of(shader));
        if !has_compiled && let Some(last) = self.last_inputs.get(&build.record_key()) {
            self.count(shader, None, last.changed_files(&probes, ", but left no new live code"), 0);
        }
        let mut contents = Contents::default();
        let mut seen = FxHashSet::default();
        for read_back in results.iter().filter_map(|result| result.read_back) {
            if seen.insert(read_back.source_key) {
                contents.add(&read_back.contents);
            }
        }
        let files = probes.into_iter().map(|(path, state)| (path.into(), state)).collect();
        let steps = build.steps.iter().map(|step| (step.name.clone(), StepInputs::of(step))).collect();
        let inputs = BuildInputs { compiler: build.compiler.identity, flags: shader.flags(), files, contents, steps };
        inputs.save(cache, &build.record_key());
    }

    /// Stores the causes of this build.
    pub fn finish(&self, key: Vec<String>, generators: &[Generator], cache: &Cache) {
        let mut causes = Vec::new();
        for ((shader, target), reasons) in std::mem::take(&mut *self.counts.lock()) {
            for ((step, reason), slices) in reasons {
                causes.push(Cause {
                    reason,
                    shader: shader.clone(),
                    target: target.clone(),
                    slices,
                    step,
                    generator: None,
                });
            }
        }
        causes.sort_by_key(|cause| std::cmp::Reverse(cause.slices));
        causes.extend(generators.iter().flat_map(|generator| generators::causes(generator, cache)));
        // A build with nothing to do should not have to write.
        if Vec::<Cause>::load(cache, &key).as_ref() != Some(&causes) {
            causes.save(cache, &key);
        }
    }
}

/// Says how two sets of files differ.
fn changed_paths(last: &BTreeMap<String, Digest>, now: &BTreeMap<String, Digest>) -> Vec<String> {
    let change = |path: &String| match (last.get(path), now.get(path)) {
        (None, _) => Some(format!("{path} is new")),
        (_, None) => Some(format!("{path} is gone")),
        (before, after) => (before != after).then(|| format!("{path} changed")),
    };
    BTreeSet::from_iter(last.keys().chain(now.keys())).into_iter().filter_map(change).collect()
}

impl BuildInputs {
    fn changed_files(&self, probes: &[(&str, Digest)], consequence: &str) -> BTreeSet<String> {
        let present = probes.iter().filter(|(_, state)| *state != Digest::default());
        present
            .filter(|&&(path, state)| !self.files.contains(&(path.into(), state)))
            .map(|(path, _)| format!("{path} changed{consequence}"))
            .collect()
    }
}
