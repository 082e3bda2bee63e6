//! What a run did, gathered from the world's columns.

use std::collections::BTreeMap;
use std::fmt;

use indexmap::IndexMap;
use kiln_queries::diagnostic::{Finding, Lint, Location};
use serde::Serialize;

use crate::diagnostic::{Diagnostic, Occurrence, grouped};
use crate::project::{Project, Sweep};
use crate::space::{self, Set, Sets};
use crate::world::{Column, Findings, Swept};

/// The result of a check or a build.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Summary {
    /// Over all shaders and targets.
    pub permutations: u64,
    /// How many distinct slices those come to.
    pub slices: u64,
    /// Permutations with an error.
    pub failed: u64,
    /// Shaders that a compiler was run on, on this machine, in this run.
    pub compiled: u64,
    /// None unless this was a build with a remote.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub remote: Option<crate::RemoteCounts>,
    /// For each stage, how often it ran, and was not served from memory or the cache.
    pub executed: BTreeMap<&'static str, u64>,
    /// Each distinct one once, in the order of the source.
    pub diagnostics: Vec<Diagnostic>,
    /// Warnings about this run and not about any shader, such as a cache that could not be written.
    pub notes: Vec<String>,
    /// What the run read or looked for. It is not part of the JSON.
    #[serde(skip)]
    pub dependencies: crate::Dependencies,
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let counted = |count, noun| format!("{} {noun}{}", grouped(count), if count == 1 { "" } else { "s" });
        write!(f, "{}, {}", counted(self.permutations, "permutation"), counted(self.slices, "distinct slice"))?;
        write!(f, ", {} compiled", grouped(self.compiled))?;
        let remote = self.remote.unwrap_or_default();
        let counts = [
            (remote.compiled, "compiled remotely"),
            (remote.downloaded, "downloaded"),
            (remote.published, "published"),
        ];
        for (count, what) in counts.into_iter().filter(|&(count, _)| count > 0) {
            write!(f, ", {} {what}", grouped(count))?;
        }
        write!(f, ", {} failed", grouped(self.failed))
    }
}

pub(crate) struct Gatherer<'a> {
    project: &'a Project,
    pub summary: Summary,
    slices: rustc_hash::FxHashSet<kiln_queries::digest::Digest>,
    diagnostics: IndexMap<Finding<Location>, Vec<Occurrence>>,
    /// By shader and target.
    failed: IndexMap<(String, Option<String>), (Sets, Set)>,
}

impl<'a> Gatherer<'a> {
    pub fn new(project: &'a Project) -> Self {
        Self {
            project,
            summary: Summary::default(),
            slices: Default::default(),
            diagnostics: IndexMap::new(),
            failed: IndexMap::new(),
        }
    }

    /// `findings` has a row for each of the sweep's groups.
    pub fn add(&mut self, swept: &Swept, findings: &Column<Findings>) {
        let sweep = swept.sweep;
        let (sets, selected) = sweep.selected();
        let total = sets.count(selected);
        self.summary.permutations += total;
        let groups = &swept.groups;
        if sweep.narrowed.is_some() {
            let chosen = (0..groups.len()).filter(|&group| sweep.selects(groups.cubes[group]));
            self.slices.extend(chosen.filter_map(|group| *groups.slices.get(group)).map(|slice| slice.digest));
        } else {
            self.slices.extend(groups.slices.distinct().iter().flatten().map(|slice| slice.digest));
        }
        if findings.distinct().iter().all(Vec::is_empty) {
            return;
        }
        let (mut sets, levels) = (sets.clone(), &self.project.levels);
        let mut affected: IndexMap<&Finding<Location>, Set> = IndexMap::new();
        for (list, groups) in findings.distinct().iter().zip(findings.groups()).filter(|(list, _)| !list.is_empty()) {
            let set = swept.groups.set_of(&groups, &mut sets);
            for finding in list {
                let all = affected.entry(finding).or_insert(Set::NONE);
                *all = sets.or(*all, set);
            }
        }
        for (finding, set) in affected.into_iter().filter(|(finding, _)| levels.severity(finding).is_some()) {
            let set = sets.and(set, selected);
            if set == Set::NONE {
                continue;
            }
            let program: &[&str] = match finding.lint {
                Lint::CompilerError | Lint::CompilerWarning | Lint::CompilerFault if !sweep.names_glslang() => &["dxc"],
                Lint::CompilerError | Lint::CompilerWarning | Lint::CompilerFault => &["kiln", "slice"],
                Lint::SliceRejected => &["kiln", "slice"],
                _ => &["kiln", "reflect"],
            };
            let occurrence = Occurrence {
                shader: sweep.name.clone(),
                target: sweep.target.clone(),
                condition: space::describe(set, selected, &mut sets),
                count: sets.count(set),
                total,
                reproduce: self.command(program, sweep, sets.first(set).unwrap_or_default()),
            };
            self.record(finding, occurrence, sweep, (&sets, set));
        }
    }

    /// If the finding is an error, the permutations of `sweep` that take part in `set` have failed.
    pub fn record(
        &mut self,
        finding: &Finding<Location>,
        occurrence: Occurrence,
        sweep: &Sweep,
        (sets, set): (&Sets, Set),
    ) {
        let Some(finding) = self.project.levels.apply(finding) else { return };
        if finding.is_error() {
            let (own, failed) = self
                .failed
                .entry((sweep.name.clone(), sweep.target.clone()))
                .or_insert_with(|| (sweep.sets.clone(), Set::NONE));
            let set = own.import(sets, set);
            *failed = own.or(*failed, set);
        }
        self.diagnostics.entry(finding).or_default().push(occurrence);
    }

    /// A SPIR-V module counts as one permutation.
    pub fn add_module(&mut self, fault: Option<Finding<Location>>) {
        self.summary.permutations += 1;
        if let Some(finding) = fault {
            self.summary.failed += 1;
            self.diagnostics.entry(finding).or_default();
        }
    }

    /// Runs a program on one permutation.
    pub fn command(&self, program: &[&str], sweep: &Sweep, index: u64) -> String {
        let (file, flags) =
            (self.project.shown(&sweep.file), sweep.full_flags(index, |folder| self.project.shown(folder)));
        command_line(program.iter().copied().chain([file.as_str()]).chain(flags.iter().map(String::as_str)))
    }

    pub fn finish(mut self) -> Summary {
        self.summary.failed += self.failed.values().map(|(sets, failed)| sets.count(*failed)).sum::<u64>();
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

/// Words quoted for a POSIX shell, where they need it.
pub(crate) fn command_line<'a>(words: impl Iterator<Item = &'a str>) -> String {
    let is_plain = |word: &str| {
        !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"=_-./,+".contains(&byte))
    };
    let quote = |word| if is_plain(word) { word.into() } else { shlex::try_quote(word).unwrap_or_default() };
    words.map(quote).collect::<Vec<std::borrow::Cow<str>>>().join(" ")
}
