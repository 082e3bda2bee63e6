//! What the last run knew of a shader, and which of its groups the edits since then have spared.
//!
//! Each edited file is compared with the text that the last run read, which the cache keeps. A group is spared if its
//! tokens are the same in every branch that it takes, but for functions that no group uses, and if its row shows no line
//! of that file.

use kiln_queries::base::digest::Digest;
use kiln_queries::base::symbol::Symbol;
use kiln_queries::syntax::preprocess::predefined::Predefined;
use kiln_queries::syntax::preprocess::{BranchKey, Edit, Job, Probe};
use rustc_hash::{FxHashMap, FxHashSet};

use super::footprints::{Footprints, mark};
use super::{AnalyzedShader, GroupId, Groups};
use crate::base::Context;
use crate::base::error::Result;
use crate::base::records::Record;
use crate::base::threads::Analyzer;

#[derive(Default)]
pub(super) struct LastRun {
    /// The key of the shader's records in the cache.
    pub key: Digest,
    /// With the states that their files have now.
    pub groups: Groups,
    pub standing: Standing,
    /// The probes whose files have changed, as they are now.
    pub changed: Vec<Probe>,
    /// Empty unless some groups are spared and others are not.
    pub footprints: Footprints,
    /// Those groups, by the permutation that stands for each.
    spared: FxHashMap<u64, GroupId>,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Standing {
    /// No file has changed.
    Current,
    /// Only comments, blank lines and indentation have, and all groups are spared.
    LinesMoved,
    /// Code has changed, and all groups are spared.
    Spared,
    /// The shader must be explored.
    #[default]
    Outdated,
}

/// The state of each path that the last runs tried.
type States = FxHashMap<Symbol, Digest>;

impl LastRun {
    pub fn of_each(shaders: &[AnalyzedShader], context: &Context) -> Result<Vec<Self>> {
        let _span = tracing::info_span!("last run").entered();
        let stored = context.threads.map(shaders, |analyzed| {
            let key = key_of(analyzed);
            (key, super::stored::load(context.cache(), &key))
        });
        let probes = stored.iter().filter_map(|(_, groups)| groups.as_ref()).flat_map(Groups::unsorted_probes);
        let paths: FxHashSet<Symbol> = probes.map(|(path, _)| *path).collect();
        let states = States::from_iter(context.threads.map(paths, |path| (path, context.disk().state(path.as_str()))));
        let pairs: Vec<_> = shaders.iter().zip(&stored).collect();
        let verdicts = context.threads.analyze(&pairs, |analyzer, (analyzed, (key, groups))| match groups {
            Some(groups) => Self::compare(*key, groups, analyzed, &states, analyzer, context),
            None => Self { key: *key, ..Self::default() },
        })?;
        let with_groups = |(last_run, (_, groups)): (Self, (Digest, Option<Groups>))| {
            let mut groups = groups.unwrap_or_default();
            if !last_run.changed.is_empty() {
                groups.renew_probes(|path| states[&path]);
            }
            Self { groups, ..last_run }
        };
        Ok(context.threads.map(verdicts.into_iter().zip(stored), with_groups))
    }

    /// The last run's group that this permutation stands for, if it needs no visit.
    pub fn spared_group(&self, index: u64) -> Option<GroupId> {
        self.spared.get(&index).copied()
    }

    /// Gives all but [`Self::groups`].
    fn compare(
        key: Digest,
        groups: &Groups,
        analyzed: &AnalyzedShader,
        states: &States,
        analyzer: &Analyzer,
        context: &Context,
    ) -> Self {
        let changed = || groups.unsorted_probes().iter().filter(|(path, state)| states[path] != *state);
        let edits: Edits = changed().map(|&probe| (probe.0, analyzer.database.edit_since(probe))).collect();
        let load = || Footprints::load(context.cache(), &key).filter(|found| found.exploration == groups.exploration);
        let only_moves_lines = edits.values().all(|edit| edit.is_some_and(Edit::only_moves_lines));
        let footprints = if only_moves_lines { None } else { load() };
        let reached = reached_groups(groups, &edits, footprints.as_ref(), analyzed, analyzer, context);
        let changed = changed().map(|&(path, _)| (path, states[&path])).collect();
        let mut last_run = Self { key, changed, ..Self::default() };
        if !reached.contains(&true) {
            last_run.standing = match (edits.is_empty(), only_moves_lines) {
                (true, _) => Standing::Current,
                (false, true) => Standing::LinesMoved,
                (false, false) => Standing::Spared,
            };
        } else if reached.contains(&false)
            && let Some(footprints) = footprints.or_else(load)
        {
            let spared = groups.ids().filter(|group| !reached[group.index()]);
            last_run.spared = spared.map(|group| (groups.region(group).cube.index, group)).collect();
            last_run.footprints = footprints;
        }
        last_run
    }
}

/// Predefined macros are part of each trace and not of the key, so that `check` and `build` share their work.
fn key_of(AnalyzedShader { shader, backend, job, checks_dead_code, .. }: &AnalyzedShader) -> Digest {
    let job_without_macros = Job { predefined: Predefined(Vec::new()), ..Job::clone(job) };
    let permutations = (shader.space.list_digest(), &shader.sets, shader.allowed);
    let optional_columns = (shader.is_linked, !shader.extras.structs.is_empty());
    Digest::of(&(job_without_macros, backend.name(), permutations, optional_columns, checks_dead_code))
}

/// By the path of each probe that no longer holds. None where the two versions cannot be compared.
type Edits<'t> = FxHashMap<Symbol, Option<&'t Edit>>;

/// For each group, whether a new visit may give another row. Without `footprints`, any change of tokens reaches all
/// groups that read the file.
fn reached_groups(
    groups: &Groups,
    edits: &Edits,
    footprints: Option<&Footprints>,
    analyzed: &AnalyzedShader,
    analyzer: &Analyzer,
    context: &Context,
) -> Vec<bool> {
    let reads_other_macros = groups.reads_other_macros(&analyzed.job.predefined);
    if edits.is_empty() {
        return groups.ids().map(reads_other_macros).collect();
    }
    let (paths, compared): (Vec<Symbol>, Vec<&Edit>) =
        edits.iter().filter_map(|(path, edit)| Some((*path, (*edit)?))).unzip();
    let changed_branches = match footprints {
        Some(_) if analyzed.checks_dead_code => compared.iter().map(|edit| edit.live_branches(|_| false)).collect(),
        Some(footprints) => {
            let files: Vec<Symbol> = groups.unsorted_probes().iter().map(|(path, _)| *path).collect();
            analyzer.database.changed_branches(&compared, &analyzed.job, &files, &footprints.used_names)
        }
        None => compared
            .iter()
            .map(|edit| Vec::from_iter((!edit.only_moves_lines()).then_some(BranchKey::TOP_LEVEL)))
            .collect(),
    };
    let mut reaching_all: FxHashSet<Symbol> = edits.keys().copied().collect();
    let mut marks = FxHashSet::default();
    for (path, branches) in paths.iter().zip(changed_branches) {
        if !branches.contains(&BranchKey::TOP_LEVEL) {
            reaching_all.remove(path);
            marks.extend(branches.into_iter().map(mark));
        }
    }
    let shown_path = |path: &Symbol| Some(context.disk().read(path.as_str()).file()?.path.as_str());
    let shown: FxHashSet<&str> = paths.iter().filter_map(shown_path).collect();

    let reads_edit = groups.tries(|path| edits.contains_key(&path));
    let reads_changed_top_level = groups.tries(|path| reaching_all.contains(&path));
    let shows_edited_file = groups.shows(|file| shown.contains(file));
    let takes_changed_branch =
        |group| footprints.is_some_and(|all| all.branches_of(group).iter().any(|branch| marks.contains(branch)));
    let is_reached = |group: GroupId| {
        reads_changed_top_level(group)
            || groups.columns.trace[group].reads_whole_text
            || shows_edited_file(group)
            || takes_changed_branch(group)
    };
    groups.ids().map(|group| reads_other_macros(group) || reads_edit(group) && is_reached(group)).collect()
}
