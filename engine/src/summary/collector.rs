//! Collects a run's summary from the world's columns: each finding once, with the permutations that have it.

use std::sync::Arc;

use indexmap::IndexMap;
use kiln_queries::base::diagnostic::{Finding, Lint, Location, Severity};
use kiln_queries::base::digest::Digest;
use kiln_queries::syntax::preprocess::Dialect;
use rustc_hash::FxHashSet;

use super::{Summary, suspects::suspects};
use crate::base::diagnostic::{Diagnostic, Occurrence};
use crate::base::store::Store;
use crate::base::text::command_line;
use crate::project::space::{self, DetachedSet, Set, Sets, Suspects};
use crate::project::{Project, Shader};
use crate::world::{AnalyzedShader, Column, Findings, GroupId};

pub(crate) struct Collector<'a> {
    project: &'a Project,
    store: Arc<Store>,
    denies_warnings: bool,
    pub summary: Summary,
    slices: FxHashSet<Digest>,
    diagnostics: IndexMap<Finding<Location>, Vec<Occurrence>>,
    /// The failed permutations, by the shader's output name.
    failed: IndexMap<String, (Sets, Set)>,
}

impl<'a> Collector<'a> {
    pub fn new(project: &'a Project, store: Arc<Store>, denies_warnings: bool) -> Self {
        Self {
            project,
            store,
            denies_warnings,
            summary: Summary::default(),
            slices: FxHashSet::default(),
            diagnostics: IndexMap::new(),
            failed: IndexMap::new(),
        }
    }

    /// Counts a shader's selected permutations and slices, and takes its findings.
    pub fn add_shader(&mut self, analyzed: &AnalyzedShader, findings: &Column<Findings>) {
        self.add_sampled_shader(analyzed, findings, None);
    }

    /// The same where only the groups of a `sample` were compiled.
    pub fn add_sampled_shader(
        &mut self,
        analyzed: &AnalyzedShader,
        findings: &Column<Findings>,
        sample: Option<&[GroupId]>,
    ) {
        let (shader, groups) = (analyzed.shader, &analyzed.groups);
        let (sets, selected) = shader.selected();
        self.summary.permutations = self.summary.permutations.saturating_add(sets.count(selected));
        if shader.selection.is_some() {
            let chosen = groups.ids().filter(|&group| analyzed.selects(group));
            self.slices.extend(chosen.filter_map(|group| groups.columns.slice[group]).map(|slice| slice.digest));
        } else {
            self.slices.extend(groups.columns.slice.distinct().flatten().map(|slice| slice.digest));
        }
        if findings.distinct().any(|list| !list.is_empty()) {
            self.add_findings(analyzed, findings, sample);
        }
    }

    fn add_findings(&mut self, analyzed: &AnalyzedShader, findings: &Column<Findings>, sample: Option<&[GroupId]>) {
        let shader = analyzed.shader;
        let mut holders: IndexMap<&Finding<Location>, Vec<GroupId>> = IndexMap::new();
        for (list, groups) in findings.by_value() {
            for finding in list.iter().filter(|finding| shader.levels.severity(finding).is_some()) {
                holders.entry(finding).or_default().extend(&groups);
            }
        }
        let (sets, selected) = shader.selected();
        let mut sets = sets.clone();
        for (finding, groups) in holders {
            let set = analyzed.groups.set_of(&groups, &mut sets);
            let set = sets.and(set, selected);
            if set == Set::NONE {
                continue;
            }
            let program: &[&str] = match finding.lint {
                Lint::CompilerError | Lint::CompilerWarning | Lint::CompilerFault => {
                    analyzed.backend.reproducing_program()
                }
                Lint::SliceRejected => &["kiln", "slice"],
                _ => &["kiln", "reflect"],
            };
            let suspects = suspects(analyzed, &groups, &finding.labels, &self.store.sources);
            let mut occurrence = self.occurrence(analyzed, &mut sets, set, &suspects, program);
            if matches!(finding.lint, Lint::StepFailed | Lint::StepWarning) {
                let words = ["kiln", "build", "--shader", &shader.name, "--target", shader.target_name()];
                occurrence.reproduce = command_line(words.into_iter());
            }
            if let Some(sample) = sample.filter(|_| !is_as_predicted(analyzed, finding, &groups)) {
                occurrence = in_sample(occurrence, analyzed, sample);
            }
            self.add_finding(finding, occurrence, shader, &sets.detach(set));
        }
    }

    /// The selected permutations of these groups, and `program` run on one of them.
    pub fn occurrence_in(
        &self,
        analyzed: &AnalyzedShader,
        groups: &[GroupId],
        sample: Option<&[GroupId]>,
        program: &[&str],
    ) -> Occurrence {
        let (sets, selected) = analyzed.shader.selected();
        let mut sets = sets.clone();
        let set = analyzed.groups.set_of(groups, &mut sets);
        let set = sets.and(set, selected);
        let occurrence =
            self.occurrence(analyzed, &mut sets, set, &suspects(analyzed, groups, &[], &self.store.sources), program);
        match sample {
            Some(sample) => in_sample(occurrence, analyzed, sample),
            None => occurrence,
        }
    }

    fn occurrence(
        &self,
        analyzed: &AnalyzedShader,
        sets: &mut Sets,
        set: Set,
        suspects: &Suspects,
        program: &[&str],
    ) -> Occurrence {
        let shader = analyzed.shader;
        let (_, selected) = shader.selected();
        Occurrence {
            shader: shader.name.clone(),
            target: shader.target.clone(),
            condition: space::describe(set, selected, suspects, sets),
            count: sets.count(set),
            total: sets.count(selected),
            is_sampled: false,
            reproduce: self.command(program, analyzed, sets.first(set).unwrap_or_default()),
        }
    }

    /// For a finding that is no one group's. It is about all permutations, or those with one value of one axis.
    pub fn add_to_shader(
        &mut self,
        finding: &Finding<Location>,
        analyzed: &AnalyzedShader,
        axis_value: Option<(usize, usize)>,
    ) {
        let (sets, selected) = analyzed.shader.selected();
        let mut sets = sets.clone();
        let having = axis_value.map_or(Set::ALL, |(axis, value)| sets.having(axis, value));
        let set = sets.and(selected, having);
        if set == Set::NONE {
            return;
        }
        let mut occurrence = self.occurrence(analyzed, &mut sets, set, &Suspects::default(), &[]);
        occurrence.reproduce = check_command(analyzed.shader);
        self.add_finding(finding, occurrence, analyzed.shader, &sets.detach(set));
    }

    /// If the finding is an error, these permutations of `shader` have failed.
    pub fn add_finding(
        &mut self,
        finding: &Finding<Location>,
        occurrence: Occurrence,
        shader: &Shader,
        permutations: &DetachedSet,
    ) {
        let Some(mut finding) = shader.levels.apply(finding) else { return };
        if self.denies_warnings {
            finding.severity = Severity::Error;
        }
        if finding.is_error() {
            let none_yet = || (Sets::new(&shader.space), Set::NONE);
            let (sets, failed) = self.failed.entry(shader.output_name("")).or_insert_with(none_yet);
            let permutations = sets.attach(permutations);
            *failed = sets.or(*failed, permutations);
        }
        self.diagnostics.entry(finding).or_default().push(occurrence);
    }

    /// A SPIR-V module counts as one permutation.
    pub fn add_module(&mut self, fault: Option<Finding<Location>>) {
        self.summary.permutations = self.summary.permutations.saturating_add(1);
        if let Some(finding) = fault {
            self.summary.failed += 1;
            self.diagnostics.entry(finding).or_default();
        }
    }

    /// Runs a program on one permutation.
    pub fn command(&self, program: &[&str], analyzed: &AnalyzedShader, index: u64) -> String {
        let shader = analyzed.shader;
        let (file, flags) =
            (self.project.shown(&shader.file), shader.full_flags(index, |folder| self.project.shown(folder)));
        let forced = shader.forced_includes.iter().map(|name| {
            let is_beside_manifest = self.store.sources.root().join(name).is_file();
            ["-include".into(), if is_beside_manifest { self.project.shown(name) } else { name.clone() }]
        });
        let mounts = shader.mounts.all().iter();
        let mounts =
            mounts.map(|mount| ["-mount".into(), format!("{}={}", mount.name, self.project.shown(&mount.folder))]);
        let flags: Vec<String> = flags.into_iter().chain(forced.chain(mounts).flatten()).collect();
        // Only Kiln's own commands take a forced include or a mount.
        let (program, flags) = if program.first() == Some(&"kiln") {
            (program, flags)
        } else if shader.forced_includes.is_empty() && shader.mounts.is_empty() {
            (program, analyzed.backend.reproducing_flags(flags))
        } else {
            (["kiln", "slice"].as_slice(), flags)
        };
        let is_read_as_fxc = program.first() == Some(&"kiln") && analyzed.job.dialect == Dialect::Fxc;
        let program = [program, if is_read_as_fxc { &["--compiler", "fxc"] } else { &[] }].concat();
        command_line(program.into_iter().chain([file.as_str()]).chain(flags.iter().map(String::as_str)))
    }

    pub fn finish(mut self) -> Summary {
        let failed = self.failed.values().map(|(sets, failed)| sets.count(*failed));
        self.summary.failed = failed.fold(self.summary.failed, u64::saturating_add);
        let order = |finding: &Finding<Location>| {
            (finding.labels.clone(), finding.lint, finding.message.clone(), finding.help.clone())
        };
        self.diagnostics.sort_by_cached_key(|finding, _| order(finding));
        let diagnostics = self.diagnostics.into_iter().map(|(finding, occurrences)| Diagnostic {
            occurrences,
            ..Diagnostic::new(&finding, |path| self.project.shown(path))
        });
        self.summary.diagnostics.extend(diagnostics);
        Summary { slices: self.slices.len() as u64, ..self.summary }
    }
}

/// The command that shows a finding about a whole shader.
pub(crate) fn check_command(shader: &Shader) -> String {
    command_line(["kiln", "check", "--shader", &shader.name].into_iter())
}

/// Whether just these groups were predicted to have the finding, so that no compile has had a say in its condition.
fn is_as_predicted(analyzed: &AnalyzedShader, finding: &Finding<Location>, holders: &[GroupId]) -> bool {
    let is_predicted = |group: &GroupId| analyzed.groups.findings[*group].contains(finding);
    holders.iter().all(is_predicted) && analyzed.groups.ids().filter(is_predicted).count() == holders.len()
}

/// A sample tells nothing of the other permutations, so any condition would be made up.
fn in_sample(occurrence: Occurrence, analyzed: &AnalyzedShader, sample: &[GroupId]) -> Occurrence {
    let (sets, selected) = analyzed.shader.selected();
    let mut sets = sets.clone();
    let sampled = analyzed.groups.set_of(sample, &mut sets);
    let sampled = sets.and(sampled, selected);
    if sampled == selected {
        return occurrence;
    }
    Occurrence { condition: String::new(), total: sets.count(sampled), is_sampled: true, ..occurrence }
}
