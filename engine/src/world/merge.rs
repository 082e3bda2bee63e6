//! Puts together what the threads have found of each shader, and stores it.
//!
//! Each thread fills tables of its own, so that none waits for another. The groups are then sorted, and so their order
//! does not depend on the threads.

use kiln_queries::base::digest::Digest;
use kiln_queries::syntax::pool::Pool;
use kiln_queries::syntax::preprocess::Probe;
use rustc_hash::FxHashSet;

use super::column::Pick;
use super::footprints::{Footprints, mark};
use super::groups::MacrosRead;
use super::last_run::{LastRun, Standing};
use super::visit::Visit;
use super::{AnalyzedShader, GroupId, Groups, names, stored};
use crate::base::Context;
use crate::base::error::Result;
use crate::base::records::Record;
use crate::project::space::Region;

/// One thread's part of a shader.
#[derive(Default)]
pub(super) struct Part {
    /// The groups that it took from the last run.
    reused: Vec<(Region, GroupId)>,
    /// The regions of those that it visited, whose rows are in the two tables.
    visited: Vec<Region>,
    groups: Groups,
    footprints: Footprints,
    /// Short digests of the declarations whose names the footprints have. Most are in many slices.
    declarations: FxHashSet<u64>,
}

impl Part {
    pub fn reuse(&mut self, region: Region, earlier: GroupId) {
        self.reused.push((region, earlier));
    }

    pub fn add(&mut self, region: Region, visit: Visit, pool: &Pool) {
        self.visited.push(region);
        self.groups.push(&visit.probes, visit.row);
        self.footprints.push(visit.branches.iter().copied().map(mark));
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
    key: Digest,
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

    let overviews = context.threads.analyze(&renewed, |analyzer, Renewed { analyzed, standing, key, .. }| {
        // Moved lines bring no new words, and looking for those would lex every file.
        let has_none = *standing == Standing::LinesMoved && analyzed.groups.slips.is_empty();
        let footprints = || Footprints::load(context.cache(), key);
        let slips = if has_none { Vec::new() } else { super::slips::find(analyzed, analyzer, footprints) };
        (names::findings(analyzed, analyzer), slips)
    })?;
    context.threads.map(renewed.into_iter().zip(overviews), |(Renewed { analyzed, key, standing, .. }, overview)| {
        let has_new_columns = standing == Standing::Outdated || overview.0 != analyzed.groups.findings;
        (analyzed.groups.findings, analyzed.groups.slips) = overview;
        stored::save(&mut analyzed.groups, has_new_columns, context.cache(), &key);
    });
    Ok(())
}

fn renew<'s, 'a>(
    analyzed: &'s mut AnalyzedShader<'a>,
    last_run: LastRun,
    parts: Vec<Part>,
    context: &Context,
) -> Option<Renewed<'s, 'a>> {
    let LastRun { key, standing, groups: earlier, footprints, changed: mut new_probes, .. } = last_run;
    if standing == Standing::Outdated {
        let (groups, footprints) = gather(&earlier, &footprints, parts, |groups| inputs(key, groups, analyzed));
        footprints.save(context.cache(), &key);
        new_probes.extend(groups.unsorted_probes().difference(earlier.unsorted_probes()));
        analyzed.groups = groups;
    } else {
        analyzed.groups = earlier;
    }
    if standing == Standing::Current {
        return None;
    }
    // Other records have a row for each group, so they must not outlive these regions.
    analyzed.groups.inputs = Digest::of(&(inputs(key, &analyzed.groups, analyzed), analyzed.groups.exploration));
    if standing != Standing::LinesMoved {
        analyzed.groups.tokens = analyzed.groups.inputs;
    }
    Some(Renewed { analyzed, key, standing, new_probes })
}

fn gather(
    earlier: &Groups,
    earlier_footprints: &Footprints,
    mut parts: Vec<Part>,
    inputs: impl Fn(&Groups) -> Digest,
) -> (Groups, Footprints) {
    // Table 0 is the last run's.
    let mut found: Vec<(Region, Pick)> = Vec::new();
    for (table, part) in (1..).zip(&mut parts) {
        found.extend(part.reused.drain(..).map(|(region, group)| (region, Pick { table: 0, group })));
        found.extend(part.visited.drain(..).zip((0..).map(|group| Pick { table, group: GroupId(group) })));
    }
    found.sort_unstable_by_key(|(region, _)| region.cube.index);
    let (regions, picks): (Vec<Region>, Vec<Pick>) = found.into_iter().unzip();
    let tables: Vec<_> = [earlier].into_iter().chain(parts.iter().map(|part| &part.groups)).collect();
    let mut groups = Groups::gather(&tables, &picks, regions);
    groups.exploration = Digest::of(&(inputs(&groups), &groups.regions));
    let tables: Vec<_> = [earlier_footprints].into_iter().chain(parts.iter().map(|part| &part.footprints)).collect();
    let footprints = Footprints::gather(&tables, &picks, groups.exploration);
    (groups, footprints)
}

/// A digest of the shader's settings, its files, and the predefined macros that it reads.
fn inputs(key: Digest, groups: &Groups, analyzed: &AnalyzedShader) -> Digest {
    let names_read = groups.columns.trace.distinct().fold(0, |names, trace| names | trace.macros_read.names);
    Digest::of(&(key, groups.probes(), MacrosRead::new(&analyzed.job.predefined, names_read)))
}
