//! Checks a few permutations that take an edit, so that a mistake shows long before the whole check has ended.

use std::ops::Range;
use std::path::Path;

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
use super::text::line_start;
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

/// `edited` are the stretches of lines that an edit has written. None if the whole check will be soon enough.
pub(super) fn problems(library: Library, file: &Path, edited: &[Range<u32>]) -> Reply<Option<Vec<Problem>>> {
    let Some(inquiry) = inquiry(library, file)? else { return Ok(None) };
    let (mut problems, mut left): (Vec<Problem>, _) = (Vec::new(), MOST_PERMUTATIONS);
    for lines in edited {
        if left == 0 {
            break;
        }
        let [start, end] = [lines.start, lines.end].map(|line| line_start(&inquiry.outline.source.text, line) as u32);
        let dependencies = Dependencies::of(&inquiry, start..end.min(start + LONGEST_EDIT), false);
        let reach = Reach::new(&inquiry, start);
        let cases = reach.cases(&dependencies, left, |_| 0);
        left = left.saturating_sub(cases.asked.len().max(1));
        let found = reach.ask(&cases, |permutation, (shader, _)| findings(permutation, inquiry.view(shader)))?;
        for (member, findings) in cases.asked.iter().map(|case| case[0]).zip(found) {
            let view = inquiry.view(member.0);
            for finding in findings.iter().filter(|it| it.is_error() && !it.labels.is_empty() && !view.is_lone) {
                let root = library.context.sources().root();
                let mut problem = Problem::of(&Diagnostic::new(finding, str::to_owned), root, file, library.ruler);
                if !problems.iter().any(|known| known.is_like(&problem)) {
                    problem.details.insert(0, seen_in(view, member, &dependencies.tested_words()));
                    problems.push(problem);
                }
            }
        }
    }
    Ok(Some(problems))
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
