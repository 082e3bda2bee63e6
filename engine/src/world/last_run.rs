//! What the last run knew of a shader, and which of its groups are still of use.

use std::borrow::Cow;

use kiln_queries::base::digest::Digest;
use kiln_queries::base::symbol::Symbol;
use kiln_queries::syntax::preprocess::{Edit, Probe};
use rustc_hash::{FxHashMap, FxHashSet};

use super::footprints::Footprints;
use super::reach::{Edits, reach};
use super::stored::{self, Permutations, Stored};
use super::{AnalyzedShader, GroupId, Groups};
use crate::base::Context;
use crate::base::error::Result;
use crate::base::records::Record;
use crate::base::threads::Analyzer;
use crate::project::space::{EarlierList, ListEdit};

#[derive(Default)]
pub(super) struct LastRun {
    /// With the states that their files have now.
    pub groups: Groups,
    pub standing: Standing,
    /// The probes whose files have changed, as they are now.
    pub changed: Vec<Probe>,
    /// What [`Groups::growth`] is for the spared groups now.
    pub growth: usize,
    /// These three are empty unless the shader must be explored, and some groups are spared.
    pub footprints: Footprints,
    pub list_edit: Option<ListEdit>,
    /// The spared groups, by the first permutation of each that is in the coverage.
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
        if !shaders.iter().any(AnalyzedShader::stores_groups) {
            return Ok(shaders.iter().map(|_| Self::default()).collect());
        }
        let stored = context.threads.map(shaders, |analyzed| stored::load(analyzed, context.cache()));
        let probes = stored.iter().flatten().flat_map(|stored| stored.groups.unsorted_probes());
        let paths: FxHashSet<Symbol> = probes.map(|(path, _)| *path).collect();
        let states =
            States::from_iter(context.threads.map(paths, |path| (path, context.sources().state(path.as_str()))));
        let pairs: Vec<_> = shaders.iter().zip(&stored).collect();
        let verdicts = context.threads.analyze(&pairs, |analyzer, (analyzed, stored)| match stored {
            Some(stored) => Self::compare(stored, analyzed, &states, analyzer, context),
            None => Self::default(),
        })?;
        let with_groups = |(last_run, stored): (Self, Option<Stored>)| {
            let mut groups = stored.map(|stored| stored.groups).unwrap_or_default();
            if !last_run.changed.is_empty() {
                groups.renew_probes(|path| states[&path]);
            }
            Self { groups, ..last_run }
        };
        Ok(context.threads.map(verdicts.into_iter().zip(stored), with_groups))
    }

    /// The last run's group that starts with this permutation, if it needs no visit, and the axes that it reads.
    /// `path` has those that it is known to read first. The axes are a copy only if the list has been edited.
    pub fn spared_group(&self, first: u64, path: &[u16]) -> Option<(GroupId, Cow<'_, [u16]>)> {
        let group = *self.spared.get(&first)?;
        let axes_read = &self.groups.columns.trace[group].axes_read;
        let Some(edit) = &self.list_edit else { return Some((group, axes_read.into())) };
        let later = axes_read.iter().filter_map(|&axis| edit.axis(axis)).filter(|axis| !path.contains(axis));
        Some((group, path.iter().copied().chain(later).collect()))
    }

    /// Gives all but [`Self::groups`].
    fn compare(
        Stored { key, groups }: &Stored,
        analyzed: &AnalyzedShader,
        states: &States,
        analyzer: &Analyzer,
        context: &Context,
    ) -> Self {
        let changed = || groups.unsorted_probes().iter().filter(|(path, state)| states[path] != *state);
        let edits: Edits = changed().map(|&probe| (probe.0, analyzer.database.edit_since(probe))).collect();
        let load = || Footprints::load(context.cache(), key).filter(|found| found.exploration == groups.exploration);
        let only_moves_lines = edits.values().all(|edit| edit.is_some_and(Edit::only_moves_lines));
        let footprints = if only_moves_lines { None } else { load() };
        let reach = reach(groups, &edits, footprints.as_ref(), analyzed, analyzer, context);
        let changed = changed().map(|&(path, _)| (path, states[&path])).collect();
        let mut last_run = Self { changed, ..Self::default() };
        if !reach.groups.contains(&true) && groups.permutations == Permutations::of(analyzed) {
            last_run.growth = reach.growth;
            last_run.standing = match (edits.is_empty(), only_moves_lines) {
                (true, _) => Standing::Current,
                (false, true) => Standing::LinesMoved,
                (false, false) => Standing::Spared,
            };
        } else if reach.groups.contains(&false)
            && let Some(footprints) = footprints.or_else(load)
        {
            (last_run.footprints, last_run.growth) = (footprints, reach.growth);
            last_run.spare(groups, groups.ids().filter(|group| !reach.groups[group.index()]), analyzed, context);
        }
        last_run
    }

    /// Makes these groups findable, unless the list has changed too much.
    fn spare(
        &mut self,
        groups: &Groups,
        spared: impl Iterator<Item = GroupId>,
        analyzed: &AnalyzedShader,
        context: &Context,
    ) {
        let space = &analyzed.shader.space;
        if groups.permutations == Permutations::of(analyzed) && analyzed.coverage.is_whole() {
            self.spared = spared.map(|group| (groups.region(group).cube.index, group)).collect();
            return;
        }
        if groups.permutations.list != space.list_digest() {
            let earlier = groups.permutations.list.and_then(|list| EarlierList::load(context.cache(), &list));
            self.list_edit = earlier.and_then(|earlier| ListEdit::new(&earlier, space));
            if self.list_edit.is_none() {
                return;
            }
        }
        for group in spared {
            let mut region = space.without_representative(groups.region(group));
            if let Some(edit) = &self.list_edit {
                region = edit.region(&region);
            }
            self.spared.extend(analyzed.coverage.first_in(&region).map(|first| (first, group)));
        }
    }
}
