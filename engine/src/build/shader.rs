//! A shader with its compiler: what each group needs compiled, and what it comes to.

use std::sync::Arc;

use kiln_queries::base::diagnostic::{Basis, Finding, Lint, Location};
use kiln_queries::base::digest::Digest;
use kiln_queries::syntax::preprocess::Lookup;

use super::{Bytes, ReadBack, ReadyStep, Scheduler, Task, verdict};
use crate::base::error::Result;
use crate::base::sources::Sources;
use crate::base::threads::Analyzer;
use crate::project::Shader;
use crate::toolchain::{Compiler, ProbeFailure};
use crate::world::{AnalyzedShader, Columns, Findings, GroupId, Linkage, LinkageColumns};

pub(crate) struct ShaderBuild<'a> {
    pub analyzed: AnalyzedShader<'a>,
    pub compiler: Arc<Compiler>,
    /// A digest of what all its compiles share: the compiler, the flags and the files that those name.
    pub settings: Digest,
    /// The files that the compiler reads besides the source.
    pub input_files: Vec<(String, Bytes)>,
    /// Empty until they are [prepared](super::prepare_steps), as only a run that publishes or answers needs them.
    pub steps: Arc<[ReadyStep]>,
    /// Whether its flags let its binaries hold source.
    pub(super) may_embed_source: bool,
    /// If the compiler did not tell its macros, the groups rest on assumed ones, and nothing is compiled.
    pub(super) probe_failure: Option<ProbeFailure>,
}

/// For each group, what to compile. It is None if the group fails whatever the compiler would say.
pub(crate) type Plan<'a> = Vec<Option<Task<'a>>>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Status {
    /// With the [identity](super::reflection::identity) of its binary.
    Built(Digest),
    /// It has no binary of its own, and keeps the one with this index in the earlier archive.
    Stale(u32),
    Failed,
    NotBuilt,
}

/// What one group came to.
pub(crate) struct GroupResult<'a> {
    pub status: Status,
    /// Of the compile that decided it.
    pub read_back: Option<&'a ReadBack>,
    /// The source key of the compile that would give its binary, if the group was not selected and the cache lacks that,
    /// or lacks what a step makes of it.
    pub missing_source_key: Option<Digest>,
    /// The digest of each step's output, once the steps have run.
    pub step_outputs: Vec<Digest>,
    pub findings: Findings,
}

impl GroupResult<'_> {
    pub fn has_step_failure(&self) -> bool {
        self.findings.iter().any(|finding| finding.lint == Lint::StepFailed)
    }

    pub fn binary(&self) -> Option<Digest> {
        match self.status {
            Status::Built(_) => self.read_back?.binary(),
            Status::Stale(_) | Status::Failed | Status::NotBuilt => None,
        }
    }
}

impl<'a> ShaderBuild<'a> {
    pub(super) fn new(
        analyzed: AnalyzedShader<'a>,
        compiler: Arc<Compiler>,
        probe_failure: Option<ProbeFailure>,
        sources: &Sources,
    ) -> Result<Self> {
        let (flags, named) = (analyzed.shader.flags(), &analyzed.shader.line.input_files);
        let mut paths: Vec<&str> = named.iter().map(|input| input.path.as_str()).collect();
        if analyzed.is_opaque() {
            // Any word of its flags may name a file, and its source may name one that is not text.
            let binary = analyzed.groups.probes().into_iter().map(|(path, _)| path);
            let binary = binary.filter(|path| matches!(sources.read(path), Lookup::Unreadable(_)));
            let words = flags.iter().map(|word| word.trim_start_matches('@'));
            paths.extend(
                words.chain(binary.map(|path| -> &str { path })).filter(|path| sources.root().join(path).is_file()),
            );
        }
        let input_files: Vec<_> =
            paths.into_iter().map(|path| Ok((path.to_owned(), sources.read_input(path)?))).collect::<Result<_>>()?;
        let input_flags: Vec<&String> = named.iter().map(|input| &input.flag).collect();
        let pdb_prefix = &analyzed.shader.extras.pdb_prefix;
        let settings =
            Digest::of(&(compiler.identity, &flags, input_flags, &input_files, pdb_prefix, probe_failure.is_some()));
        let may_embed_source = compiler.backend.may_embed_source(&flags);
        Ok(Self { analyzed, compiler, settings, input_files, steps: Arc::default(), may_embed_source, probe_failure })
    }

    pub fn shader(&self) -> &'a Shader {
        self.analyzed.shader
    }

    /// Tells it from the project's other shaders, and from those of other projects with the same cache.
    pub fn record_key(&self) -> Digest {
        Digest::of(&(&self.shader().file, self.shader().output_name("")))
    }

    /// A digest of all that decides its results, except the selection.
    pub fn inputs(&self) -> Digest {
        let steps: Vec<_> = self.steps.iter().map(|step| (step.program(), step.settings)).collect();
        Digest::of(&(self.analyzed.groups.inputs, self.settings, self.shader().slices, &self.shader().levels, steps))
    }

    pub fn selection(&self) -> Digest {
        Digest::of(&self.shader().selection)
    }

    pub(super) fn plan(&'a self) -> Plan<'a> {
        let columns = &self.analyzed.groups.columns;
        let is_denied = |finding: &Finding<Location>| {
            matches!(finding.lint.basis(), Basis::Fact | Basis::Doubt) && self.shader().levels.is_error(finding)
        };
        let slices = self.shader().slices && !self.compiler.needs_original();
        let task = |group: GroupId| {
            let trace = &columns.trace[group];
            let is_original = !slices || trace.needs_original || columns.slice[group].is_none();
            let can_succeed = trace.has_all_inputs && !self.analyzed.groups.findings[group].iter().any(is_denied);
            (can_succeed || self.probe_failure.is_some()).then(|| Task::new(self, group, is_original))
        };
        self.analyzed.groups.ids().map(task).collect()
    }

    /// What each group of each shader came to, once the scheduler has run their plans.
    pub fn results_of_each<'s>(
        builds: &[&Self],
        plans: &[Plan],
        scheduler: &'s Scheduler,
    ) -> Result<Vec<Vec<GroupResult<'s>>>> {
        let groups_of = |shader: usize| builds[shader].analyzed.groups.ids().map(move |group| (shader, group));
        let groups: Vec<(usize, GroupId)> = (0..builds.len()).flat_map(groups_of).collect();
        let results = scheduler.context.threads.analyze(&groups, |analyzer, &(shader, group)| {
            builds[shader].result(group, plans[shader][group.index()], scheduler, analyzer)
        })?;
        let mut results = results.into_iter();
        Ok(builds.iter().map(|build| results.by_ref().take(build.analyzed.groups.len()).collect()).collect())
    }

    fn result<'s>(
        &self,
        group: GroupId,
        task: Option<Task>,
        scheduler: &'s Scheduler,
        analyzer: &Analyzer,
    ) -> GroupResult<'s> {
        let predicted = &self.analyzed.groups.findings[group];
        let first = task.and_then(|task| scheduler.read_back(&task));
        let (read_back, refused_slice) = match task.and_then(|task| scheduler.read_back(&scheduler.fallback(&task)?)) {
            Some(original) => (Some(original), first),
            None => (first, None),
        };
        let permutation = || self.analyzed.permutation(analyzer, self.analyzed.representative(group));
        let mut findings = match read_back {
            Some(read_back) if self.probe_failure.is_some() => read_back.placed.clone(),
            Some(read_back) => {
                verdict::findings(predicted, read_back, &self.shader().line.options, &self.shader().levels, permutation)
            }
            None => predicted.clone(),
        };
        let binary = read_back.and_then(ReadBack::binary);
        if let (Some(slice), Some(_)) = (refused_slice, binary) {
            findings.push(slice_rejected(slice));
        }
        let has_errors = findings.iter().any(|finding| self.shader().levels.is_error(finding));
        let was_skipped = task.is_some() && read_back.is_none();
        let status = match read_back.and_then(|read_back| read_back.identity) {
            Some(identity) if !has_errors => Status::Built(identity),
            _ if self.analyzed.selects(group) && !was_skipped => Status::Failed,
            _ => Status::NotBuilt,
        };
        let missing_source_key = task.and_then(|task| scheduler.missing_source_key(&task));
        GroupResult { status, read_back, missing_source_key, step_outputs: Vec::new(), findings }
    }

    /// What each group's bytecode has. A group without any has what was predicted, but for its resources.
    /// `results` may be empty, if nothing was built.
    pub fn linkage(&self, results: &[GroupResult]) -> LinkageColumns {
        let mut columns = LinkageColumns::default();
        for group in self.analyzed.groups.ids() {
            columns.push(match results.get(group.index()).and_then(|result| result.read_back) {
                Some(read_back) if read_back.binary().is_some() && self.shader().is_linked => read_back.linkage.clone(),
                Some(read_back) if read_back.binary().is_some() => read_back.linkage.for_lone_shader(),
                _ => Linkage {
                    bindings: None,
                    descriptors: Vec::new(),
                    registers: Vec::new(),
                    ..self.analyzed.groups.columns.linkage.row(group)
                },
            });
        }
        columns
    }
}

fn slice_rejected(slice: &ReadBack) -> Finding<Location> {
    let anchored = slice.anchored.iter().filter(|finding| finding.is_error()).map(|finding| &finding.message);
    let reason =
        anchored.chain(slice.placed.iter().filter(|finding| finding.is_error()).map(|finding| &finding.message)).next();
    Finding::new(Lint::SliceRejected, "the compiler refused the slice but accepts the original source, which was used")
        .help(format!("on the slice it said: {}", reason.map_or("", String::as_str)))
        .help("the output is right, but this shader is rebuilt more often than it need be")
}
