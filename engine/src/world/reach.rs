//! Which of a shader's groups the edits since the last run may have changed.
//!
//! Each edited file is compared with the text that the last run read, which the cache keeps. A group is spared if its
//! tokens are the same in every branch that it takes, but for functions that no group uses, and if its row shows no line
//! of that file.

use kiln_queries::base::limits::SPARE_TOKENS;
use kiln_queries::base::symbol::Symbol;
use kiln_queries::syntax::preprocess::{BranchKey, Edit};
use rustc_hash::{FxHashMap, FxHashSet};

use super::footprints::Footprints;
use super::{AnalyzedShader, GroupId, Groups};
use crate::base::Context;
use crate::base::threads::Analyzer;

/// Proving this many tokens dead takes about as long as one group's visit. Past that, the groups are visited.
const TOKENS_PER_VISIT: usize = 512;

pub(super) struct Reach {
    /// For each group, whether a new visit may give another row.
    pub groups: Vec<bool>,
    /// What [`Groups::growth`] is for the others now.
    pub growth: usize,
}

/// By the path of each probe that no longer holds. None where the two versions cannot be compared.
pub(super) type Edits<'t> = FxHashMap<Symbol, Option<&'t Edit>>;

/// Without `footprints`, any change of tokens reaches all groups that read the file.
pub(super) fn reach(
    groups: &Groups,
    edits: &Edits,
    footprints: Option<&Footprints>,
    analyzed: &AnalyzedShader,
    analyzer: &Analyzer,
    context: &Context,
) -> Reach {
    let reads_other_macros = groups.reads_other_macros(&analyzed.job.predefined);
    if edits.is_empty() {
        return Reach { groups: groups.ids().map(reads_other_macros).collect(), growth: groups.growth };
    }
    let (paths, compared): (Vec<Symbol>, Vec<&Edit>) =
        edits.iter().filter_map(|(path, edit)| Some((*path, (*edit)?))).unzip();
    let all_branches = |edit: &&Edit| match footprints {
        Some(_) => edit.all_branches(),
        None => Vec::from_iter((!edit.only_moves_lines()).then_some(BranchKey::TOP_LEVEL)),
    };
    let (changed_branches, growth) = footprints
        .and_then(|footprints| without_dead_functions(&compared, groups, footprints, analyzed, analyzer))
        .unwrap_or_else(|| (compared.iter().map(all_branches).collect(), groups.growth));
    let mut reaching_all: FxHashSet<Symbol> = edits.keys().copied().collect();
    let mut changed = FxHashSet::default();
    for (path, branches) in paths.iter().zip(changed_branches) {
        if !branches.contains(&BranchKey::TOP_LEVEL) {
            reaching_all.remove(path);
            changed.extend(branches);
        }
    }
    let shown_path = |path: &Symbol| Some(context.sources().read(path.as_str()).file()?.path.as_str());
    let shown: FxHashSet<&str> = paths.iter().filter_map(shown_path).collect();

    let reads_edit = groups.tries(|path| edits.contains_key(&path));
    let reads_changed_top_level = groups.tries(|path| reaching_all.contains(&path));
    let shows_edited_file = groups.shows(|file| shown.contains(file));
    let takes_changed_branch = footprints.map(|all| all.takes(|branch| changed.contains(branch)));
    let is_reached = |group: GroupId| {
        reads_changed_top_level(group)
            || groups.columns.trace[group].reads_whole_text
            || shows_edited_file(group)
            || takes_changed_branch.as_ref().is_some_and(|takes| takes(group))
    };
    let reached = groups.ids().map(|group| reads_other_macros(group) || reads_edit(group) && is_reached(group));
    Reach { groups: reached.collect(), growth }
}

/// For each edit, the branches in which more than dead functions differ; and the groups' growth with those functions.
/// None if it is quicker to visit the groups, or if so much dead code has been added that one may be past the limit.
fn without_dead_functions(
    edits: &[&Edit],
    groups: &Groups,
    footprints: &Footprints,
    analyzed: &AnalyzedShader,
    analyzer: &Analyzer,
) -> Option<(Vec<Vec<BranchKey>>, usize)> {
    let changed_tokens: usize = edits.iter().map(|edit| edit.function_tokens()).sum();
    if analyzed.checks_dead_code || changed_tokens > TOKENS_PER_VISIT * groups.len() {
        return None;
    }
    let files: Vec<Symbol> = groups.unsorted_probes().iter().map(|(path, _)| *path).collect();
    let (branches, dead_tokens) =
        analyzer.database.changed_branches(edits, &analyzed.job, &files, &footprints.used_names);
    // Each include may be one of the edited file.
    let most_readings = groups.columns.trace.distinct().map(|trace| trace.most_files_read).max().unwrap_or(0);
    let growth = groups.growth.saturating_add(dead_tokens.saturating_mul(most_readings as usize));
    (growth <= SPARE_TOKENS).then_some((branches, growth))
}
