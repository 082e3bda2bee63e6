//! Puts together what the threads have found of each shader, and stores it.
//!
//! Each thread fills tables of its own, so that none waits for another. The groups are then sorted, and so their order
//! does not depend on the threads.

use kiln_queries::base::digest::Digest;
use kiln_queries::syntax::pool::Pool;
use kiln_queries::syntax::preprocess::Probe;
use rustc_hash::{FxHashMap, FxHashSet};

use super::column::Pick;
use super::footprints::Footprints;
use super::groups::{MacrosRead, Trace};
use super::last_run::{LastRun, Standing};
use super::stored::Permutations;
use super::visit::Visit;
use super::{AnalyzedShader, GroupId, Groups, names, stored};
use crate::base::Context;
use crate::base::error::Result;
use crate::base::records::Record;
use crate::project::space::{EarlierList, Region};

/// One thread's part of a shader.
#[derive(Default)]
pub(super) struct Part {
    /// The groups that it took from the last run.
    reused: Vec<(Region, GroupId)>,
    /// After an edit of the list, the axes that each of those reads now, by its representative.
    renumbered: Vec<(u64, Vec<u16>)>,
    /// The regions of those that it visited, whose rows are in the two tables.
    visited: Vec<Region>,
    groups: Groups,
    footprints: Footprints,
    /// Short digests of the declarations whose names the footprints have. Most are in many slices.
    declarations: FxHashSet<u64>,
}

impl Part {
    pub fn reuse(&mut self, region: Region, earlier: GroupId, renumbered: Option<Vec<u16>>) {
        self.renumbered.extend(renumbered.map(|axes_read| (region.cube.index, axes_read)));
        self.reused.push((region, earlier));
    }

    pub fn add(&mut self, region: Region, visit: Visit, pool: &Pool) {
        self.visited.push(region);
        self.groups.push(&visit.probes, visit.row);
        self.footprints.push(visit.branches);
        for declaration in visit.slice.iter().flat_map(|slice| &slice.declarations).map(|&id| pool.declaration(id)) {
            if self.declarations.insert(declaration.digest.short()) {
                self.footprints.used_names.extend(declaration.names.mentions());
            }
        }
    }
}

/// A shader whose stored groups are no longer current.
struct Renewed<'s, 'a> {
    analyzed: &'s mut AnalyzedShader<'a>,
    standing: Standing,
    /// The probes whose text the cache may lack.
    new_probes: Vec<Probe>,
}

/// Gives each shader its groups. `parts` has a list for each shader.
pub(super) fn finish(
    shaders: &mut [AnalyzedShader],
    last_runs: Vec<LastRun>,
    parts: Vec<Vec<Part>>,
    context: &Context,
) -> Result<()> {
    let _span = tracing::info_span!("merge").entered();
    let all = shaders.iter_mut().zip(last_runs).zip(parts);
    let renewed = context.threads.map(all, |((analyzed, last_run), parts)| renew(analyzed, last_run, parts, context));
    let renewed: Vec<Renewed> = renewed.into_iter().flatten().collect();
    let new_probes: FxHashSet<Probe> = renewed.iter().flat_map(|each| &each.new_probes).copied().collect();
    context.threads.map(new_probes, |probe| context.store.keep_text(probe));

    let overviews = context.threads.analyze(&renewed, |analyzer, Renewed { analyzed, standing, .. }| {
        // Moved lines bring no new words, and looking for those would lex every file.
        let has_none = *standing == Standing::LinesMoved && analyzed.groups.slips.is_empty();
        let footprints = || Footprints::load(context.cache(), &stored::key(analyzed));
        let slips = if has_none { Vec::new() } else { super::slips::find(analyzed, analyzer, footprints) };
        (names::findings(analyzed, analyzer), slips)
    })?;
    context.threads.map(renewed.into_iter().zip(overviews), |(Renewed { analyzed, standing, .. }, overview)| {
        let has_new_columns = standing == Standing::Outdated || overview.0 != analyzed.groups.findings;
        (analyzed.groups.findings, analyzed.groups.slips) = overview;
        if analyzed.stores_groups() {
            stored::save(analyzed, has_new_columns, context.cache());
        }
    });
    Ok(())
}

fn renew<'s, 'a>(
    analyzed: &'s mut AnalyzedShader<'a>,
    last_run: LastRun,
    parts: Vec<Part>,
    context: &Context,
) -> Option<Renewed<'s, 'a>> {
    let standing = last_run.standing;
    if standing == Standing::Current {
        analyzed.groups = last_run.groups;
        return None;
    }
    let mut new_probes = last_run.changed.clone();
    if standing == Standing::Outdated {
        let (groups, footprints) = gather(&last_run, parts, analyzed);
        if analyzed.stores_groups() {
            footprints.save(context.cache(), &stored::key(analyzed));
            new_probes.extend(groups.unsorted_probes().difference(last_run.groups.unsorted_probes()));
            if let Some((list, digest)) = analyzed.shader.space.list().zip(groups.permutations.list)
                && last_run.groups.permutations.list != Some(digest)
            {
                EarlierList::from(list).save(context.cache(), &digest);
            }
        }
        analyzed.groups = groups;
    } else {
        analyzed.groups = last_run.groups;
    }
    analyzed.groups.growth = last_run.growth;
    // Other records have a row for each group, so they must not outlive these regions.
    analyzed.groups.inputs = Digest::of(&(inputs(&analyzed.groups, analyzed), analyzed.groups.exploration));
    if standing != Standing::LinesMoved {
        analyzed.groups.tokens = analyzed.groups.inputs;
    }
    Some(Renewed { analyzed, standing, new_probes })
}

fn gather(last_run: &LastRun, mut parts: Vec<Part>, analyzed: &AnalyzedShader) -> (Groups, Footprints) {
    // Table 0 is the last run's.
    let mut found: Vec<(Region, Pick)> = Vec::new();
    for (table, part) in (1..).zip(&mut parts) {
        found.extend(part.reused.drain(..).map(|(region, group)| (region, Pick { table: 0, group })));
        found.extend(part.visited.drain(..).zip((0..).map(|group| Pick { table, group: GroupId(group) })));
    }
    found.sort_unstable_by_key(|(region, _)| region.cube.index);
    let (regions, picks): (Vec<Region>, Vec<Pick>) = found.into_iter().unzip();
    let tables: Vec<_> = [&last_run.groups].into_iter().chain(parts.iter().map(|part| &part.groups)).collect();
    let mut groups = Groups::gather(&tables, &picks, regions);
    let mut renumbered: FxHashMap<u64, Vec<u16>> =
        parts.iter_mut().flat_map(|part| part.renumbered.drain(..)).collect();
    if !renumbered.is_empty() {
        let trace = |group: GroupId| {
            let trace = groups.columns.trace[group].clone();
            Trace { axes_read: renumbered.remove(&groups.region(group).cube.index).unwrap_or(trace.axes_read), ..trace }
        };
        groups.columns.trace = groups.ids().map(trace).collect();
    }
    let has_new_reads = last_run.list_edit.as_ref().is_some_and(|edit| edit.has_new_reads);
    groups.may_lack_reads =
        (last_run.groups.may_lack_reads || has_new_reads) && picks.iter().any(|pick| pick.table == 0);
    groups.permutations = Permutations::of(analyzed);
    groups.exploration = Digest::of(&(inputs(&groups, analyzed), &groups.regions));
    let tables: Vec<_> = [&last_run.footprints].into_iter().chain(parts.iter().map(|part| &part.footprints)).collect();
    let footprints = Footprints::gather(&tables, &picks, groups.exploration);
    (groups, footprints)
}

/// A digest of the shader's settings and permutations, its files, and the predefined macros that it reads.
fn inputs(groups: &Groups, analyzed: &AnalyzedShader) -> Digest {
    let names_read = groups.columns.trace.distinct().fold(0, |names, trace| names | trace.macros_read.names);
    let macros_read = MacrosRead::new(&analyzed.job.predefined, names_read);
    Digest::of(&(stored::settings(analyzed), groups.permutations, groups.probes(), macros_read))
}
