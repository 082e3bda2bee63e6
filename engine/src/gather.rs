//! Gathers a run's summary from the world's columns: each finding once, with the permutations that have it.

use indexmap::IndexMap;
use kiln_queries::base::diagnostic::{Finding, Lint, Location};

use crate::Summary;
use crate::diagnostic::{Diagnostic, Occurrence};
use crate::project::{Project, Sweep};
use crate::space::{self, Set, Sets};
use crate::world::{Column, Findings, Swept};

pub(crate) struct Gatherer<'a> {
    project: &'a Project,
    pub summary: Summary,
    slices: rustc_hash::FxHashSet<kiln_queries::base::digest::Digest>,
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
        self.summary.permutations += sets.count(selected);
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
            let occurrence = self.occurrence(sweep, &mut sets, set, program);
            self.record(finding, occurrence, sweep, (&sets, set));
        }
    }

    /// The selected permutations of these groups, and `program` run on one of them.
    pub fn occurrence_in(&self, swept: &Swept, groups: &[usize], program: &[&str]) -> Occurrence {
        let (sets, selected) = swept.sweep.selected();
        let mut sets = sets.clone();
        let set = swept.groups.set_of(groups, &mut sets);
        let set = sets.and(set, selected);
        self.occurrence(swept.sweep, &mut sets, set, program)
    }

    fn occurrence(&self, sweep: &Sweep, sets: &mut Sets, set: Set, program: &[&str]) -> Occurrence {
        let (_, selected) = sweep.selected();
        Occurrence {
            shader: sweep.name.clone(),
            target: sweep.target.clone(),
            condition: space::describe(set, selected, sets),
            count: sets.count(set),
            total: sets.count(selected),
            reproduce: self.command(program, sweep, sets.first(set).unwrap_or_default()),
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
