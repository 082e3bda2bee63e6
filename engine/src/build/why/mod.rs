//! Why each compile was needed. Each build stores what it was made of, for the next to compare with.

mod contents;
mod generators;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

pub(super) use contents::{Contents, Text};
use kiln_queries::base::digest::Digest;
use kiln_storage::Cache;
use parking_lot::Mutex;
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use super::task::Sealed;
use super::{GroupResult, ShaderBuild, Task};
use crate::base::records::{Kind, Record};
use crate::base::text::counted;
use crate::base::threads::Analyzer;
use crate::project::{Generator, Project, Shader};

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
    /// How many compiles it took. One compile may have several causes.
    pub slices: u64,
    /// The command of the generator, if the work was to run that.
    pub generator: Option<String>,
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(command) = &self.generator {
            return write!(f, "{}: the generator `{command}` ran", self.reason);
        }
        write!(f, "{}: {} of {}", self.reason, counted(self.slices, "slice"), self.shader)?;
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
}

impl Record for BuildInputs {
    const KIND: Kind = Kind::BuildInputs;
    /// [`ShaderBuild::record_key`].
    type Key = Digest;
}

/// A shader's name and its target's.
type ShaderName = (String, Option<String>);

#[derive(Default)]
pub(crate) struct Explainer {
    /// By [`ShaderBuild::record_key`].
    last_inputs: BTreeMap<Digest, BuildInputs>,
    /// For each shader, how many compiles each reason took.
    counts: Mutex<BTreeMap<ShaderName, BTreeMap<String, u64>>>,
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

    fn count(&self, shader: &Shader, reasons: BTreeSet<String>, compiles: u64) {
        let mut counts = self.counts.lock();
        let own = counts.entry(name_of(shader)).or_default();
        for reason in reasons {
            *own.entry(reason).or_default() += compiles;
        }
    }

    pub(super) fn note_compile(&self, task: &Task, sealed: &Sealed, analyzer: &Analyzer) {
        let build = task.build;
        let mut reasons = match self.last_inputs.get(&build.record_key()) {
            None => ["the cache has no earlier build".into()].into(),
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
        self.count(build.shader(), reasons, 1);
    }

    /// Stores what this build of a shader was made of.
    pub fn finish_shader(&self, build: &ShaderBuild, results: &[GroupResult], cache: &Cache) {
        let (shader, probes) = (build.shader(), build.analyzed.groups.probes());
        let has_compiled = self.counts.lock().contains_key(&name_of(shader));
        if !has_compiled && let Some(last) = self.last_inputs.get(&build.record_key()) {
            self.count(shader, last.changed_files(&probes, ", but left no new live code"), 0);
        }
        let mut contents = Contents::default();
        let mut seen = FxHashSet::default();
        for read_back in results.iter().filter_map(|result| result.read_back) {
            if seen.insert(read_back.source_key) {
                contents.add(&read_back.contents);
            }
        }
        let files = probes.into_iter().map(|(path, state)| (path.into(), state)).collect();
        let inputs = BuildInputs { compiler: build.compiler.identity, flags: shader.flags(), files, contents };
        inputs.save(cache, &build.record_key());
    }

    /// Stores the causes of this build.
    pub fn finish(&self, key: Vec<String>, generators: &[Generator], cache: &Cache) {
        let mut causes = Vec::new();
        for ((shader, target), reasons) in std::mem::take(&mut *self.counts.lock()) {
            for (reason, slices) in reasons {
                causes.push(Cause {
                    reason,
                    shader: shader.clone(),
                    target: target.clone(),
                    slices,
                    ..Cause::default()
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

impl BuildInputs {
    fn changed_files(&self, probes: &[(&str, Digest)], consequence: &str) -> BTreeSet<String> {
        let present = probes.iter().filter(|(_, state)| *state != Digest::default());
        present
            .filter(|&&(path, state)| !self.files.contains(&(path.into(), state)))
            .map(|(path, _)| format!("{path} changed{consequence}"))
            .collect()
    }
}
