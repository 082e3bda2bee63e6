//! Which permutations take each branch of a file.

use std::ops::Range;
use std::path::PathBuf;

use fixedbitset::FixedBitSet;
use kiln_queries::base::symbol::Symbol;
use kiln_queries::syntax::preprocess::{Branch, BranchKey, Outline};

use super::cases::condition_among;
use super::inquiry::{Inquiry, Library};
use super::problems::{Level, Problem};
use super::{Reply, pin};
use crate::base::text::{counted, grouped};
use crate::world::GroupId;

/// For how many shaders a branch's share is spelled out.
const MOST_SHADERS: usize = 4;

/// How many permutations take a branch, and which: one line for all shaders, and one for each of the first few.
pub(super) fn shares(inquiry: &Inquiry, branch: &Branch) -> Vec<String> {
    let tested = inquiry.outline.tested_words(|key| key == branch.key).into_iter().collect();
    let (mut taking, mut all, mut lines) = (0u64, 0u64, Vec::new());
    for (_, view) in &inquiry.shaders {
        let mut sets = view.shader.sets.clone();
        let groups: Vec<GroupId> =
            view.takers((inquiry.file, branch.key)).into_iter().flat_map(FixedBitSet::ones).map(GroupId::new).collect();
        let set = view.set_of(groups.iter().copied(), &mut sets);
        let (own, total) = (sets.count(set), sets.count(view.shader.allowed));
        (taking, all) = (taking.saturating_add(own), all.saturating_add(total));
        if own > 0 && lines.len() < MOST_SHADERS && !view.is_lone {
            let mut every = FixedBitSet::with_capacity(view.groups.len());
            every.insert_range(..);
            let condition = condition_among(view, &groups, &every, &tested);
            let when = if condition.is_empty() { condition } else { format!(" when {condition}") };
            lines.push(format!("in {}{when}: {} of {}", view.title(), grouped(own), grouped(total)));
        }
    }
    lines.insert(0, format!("Taken by {} of {}", grouped(taking), counted(all, "permutation")));
    if !inquiry.shaders.iter().all(|(_, view)| view.knows_branches_of(inquiry.file)) {
        lines.push("Others may take it too: Kiln could not follow the preprocessor in all of them.".into());
    }
    lines
}

/// The branches of these files that the pinned permutation leaves out, or without one, those that all do.
pub(super) fn inactive(library: &Library, files: &[PathBuf], pinned: Option<&str>) -> Reply<Vec<Problem>> {
    let overview = library.overview;
    let pinned = pinned.and_then(|line| Some((pin::resolve(overview, line).ok()?, line)));
    let mut problems = Vec::new();
    for (&file, outline) in &library.outlines(files.iter().map(|file| library.name_of(file)))? {
        let is_taken_by_pinned = |key| pinned.as_ref().is_some_and(|(pin, _)| pin.takes((file, key)));
        let (is_taken, message): (&dyn Fn(BranchKey) -> bool, _) = match pinned {
            Some((_, line)) if is_taken_by_pinned(BranchKey::TOP_LEVEL) => {
                (&is_taken_by_pinned, format!("the pinned permutation leaves this out: {line}"))
            }
            _ => (&|key| overview.is_taken((file, key)), "no permutation takes this branch".into()),
        };
        if are_branches_known(library, file) {
            let left_out = outline.branches().iter().filter(|branch| !is_taken(branch.key) && is_taken(branch.outer));
            let spans = left_out.filter_map(|branch| lines_of(branch, outline)).map(|it| library.span(outline, it));
            problems.extend(spans.map(|span| Problem::new(span, Level::Inactive, "inactive-code", message.clone())));
        }
    }
    Ok(problems)
}

/// A lone file's branches depend on macros that nothing tells.
fn are_branches_known(library: &Library, file: Symbol) -> bool {
    let overview = library.overview;
    overview.failure.is_none()
        && overview.withheld_generators.is_empty()
        && overview.readers_of(file).all(|(_, view)| !view.is_lone && view.knows_branches_of(file))
}

/// The bytes of the lines between its directive and the next. None if there are none.
fn lines_of(branch: &Branch, outline: &Outline) -> Option<Range<u32>> {
    let after = outline.source.text.get(branch.directive.end as usize..)?;
    let start = branch.directive.end + after.find('\n')? as u32 + 1;
    let end = (outline.line_at(branch.bytes.end).1 as u32).checked_sub(1)?;
    (start < end).then_some(start..end)
}
