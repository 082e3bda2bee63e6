//! Checks a few permutations that take an edit, so that a mistake shows long before the whole check has ended.

use std::ops::Range;
use std::path::Path;

use indexmap::IndexMap;
use kiln_queries::base::diagnostic::{Finding, Location};
use kiln_queries::base::symbol::Symbol;
use kiln_queries::database::Permutation;
use rustc_hash::FxHashSet;

use super::Reply;
use super::cases::{Member, Reach};
use super::dependencies::Dependencies;
use super::inquiry::{Inquiry, Library};
use super::overview::ShaderView;
use super::problems::Problem;
use crate::base::diagnostic::Diagnostic;

/// A project with no more groups than this is checked whole in about the time that one keystroke takes.
const FEW_GROUPS: usize = 256;
const MOST_PERMUTATIONS: usize = 4;
/// Of a large edit, only the words of this many bytes choose the permutations.
const LONGEST_EDIT: u32 = 2048;

fn inquiry<'a>(library: Library<'a>, file: &Path) -> Reply<Option<Inquiry<'a>>> {
    let groups: usize = library.overview.shaders.iter().map(|view| view.groups.len()).sum();
    if groups <= FEW_GROUPS || library.overview.failure.is_some() { Ok(None) } else { Inquiry::new(library, file) }
}

/// `lines` are those that the edit has written. None if the whole check will be soon enough.
pub(super) fn problems(library: Library, file: &Path, lines: Range<u32>) -> Reply<Option<Vec<Problem>>> {
    let Some(inquiry) = inquiry(library, file)? else { return Ok(None) };
    let text = &inquiry.outline.source.text;
    let start_of = |line: u32| text.split_inclusive('\n').take(line as usize).map(str::len).sum::<usize>() as u32;
    let start = start_of(lines.start);
    let dependencies = Dependencies::of(&inquiry, start..start_of(lines.end).min(start + LONGEST_EDIT), false);
    let reach = Reach::new(&inquiry, start);
    let cases = reach.cases(&dependencies, MOST_PERMUTATIONS, |_| 0);
    let found = reach.ask(&cases, |permutation, (shader, _)| findings(permutation, inquiry.view(shader)))?;
    let mut first_holders: IndexMap<&Finding<Location>, Member> = IndexMap::new();
    for (case, findings) in cases.asked.iter().zip(&found).filter(|(case, _)| !inquiry.view(case[0].0).is_lone) {
        for finding in findings.iter().filter(|finding| finding.is_error() && !finding.labels.is_empty()) {
            first_holders.entry(finding).or_insert(case[0]);
        }
    }
    let (root, tested) = (library.context.sources().root(), dependencies.tested_words());
    let problem = |(finding, member): (&Finding<Location>, Member)| {
        let mut problem = Problem::of(&Diagnostic::new(finding, str::to_owned), root, file, library.ruler);
        problem.details.insert(0, seen_in(inquiry.view(member.0), member, &tested));
        problem
    };
    Ok(Some(first_holders.into_iter().map(problem).collect()))
}

/// Reads what the first edit of a file will need.
pub(super) fn warm_up(library: Library, file: &Path) -> Reply<()> {
    let Some(inquiry) = inquiry(library, file)? else { return Ok(()) };
    // The permutation with the most files leaves the least for the others to read.
    let widest = |view: &ShaderView| view.groups.ids().max_by_key(|&group| view.groups.probe_count(group));
    let shaders = inquiry.shaders.iter().take(MOST_PERMUTATIONS);
    let chosen: Vec<_> = shaders.filter_map(|(_, view)| Some((*view, widest(view)?))).collect();
    library.context.threads.analyze(&chosen, |analyzer, (view, group)| {
        findings(view.permutation(analyzer, view.representative(*group)), view);
    })?;
    Ok(())
}

/// Those of the preprocessor and of the type check. The stages take longer, and are left to the whole check.
fn findings(permutation: Permutation, view: &ShaderView) -> Vec<Finding<Location>> {
    let mut findings = permutation.unit().findings.clone();
    if !permutation.unit().failed {
        let (mistakes, misses) = permutation.mistakes(permutation.check_all_code());
        let mut files: Vec<Symbol> = view.files().collect();
        files.sort_unstable_by_key(|file| file.as_str());
        findings.extend(mistakes.into_iter().chain(misses.iter().map(|miss| permutation.explain(miss, &files))));
    }
    findings.iter().filter_map(|finding| view.shader.levels.apply(finding)).collect()
}

fn seen_in(view: &ShaderView, (_, group): Member, tested: &FxHashSet<Symbol>) -> String {
    let defines = view.shader.space.defines(view.representative(group));
    let likely = defines.filter(|(name, _)| tested.contains(&Symbol::new(name)));
    let values = Vec::from_iter(likely.map(|(name, value)| format!("{name}={value}"))).join(" and ");
    let with = if values.is_empty() { values } else { format!(" with {values}") };
    format!("in a permutation of {}{with}; the others are still being checked", view.title())
}
