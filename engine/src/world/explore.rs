//! Finds a shader's groups without listing its permutations.
//!
//! One permutation of a region is preprocessed. Fixing the axes that it read gives its group; each other value of
//! each of those axes gives a smaller region to explore. An axis that nothing reads is never split.

use std::sync::Arc;

use kiln_queries::base::digest::Digest;
use kiln_queries::syntax::preprocess::Job;
use kiln_queries::syntax::preprocess::predefined::Predefined;
use rustc_hash::FxHashMap;

use super::census::{self, MOST_GROUPS};
use super::groups::MacrosRead;
use super::visit::{Visit, visit};
use super::{AnalyzedShader, Columns, GroupId, Groups, names};
use crate::base::Context;
use crate::base::error::Result;
use crate::base::progress::Phase;
use crate::base::records::Record;
use crate::project::space::{Cube, Region};

/// How many groups each thread explores before results are merged.
const TASKS_PER_THREAD: usize = 1024;

/// The exploration of one shader.
struct Explorer {
    /// The key of its [`Groups`] in the cache.
    key: Digest,
    /// The last run's groups.
    earlier: Groups,
    /// Those of them that still hold, by the permutation that stands for each.
    reusable: FxHashMap<u64, GroupId>,
    /// All of them hold, so there is nothing to explore.
    is_current: bool,
    /// It has so many permutations that it may pass the limit on groups.
    needs_census: bool,
}

/// A region to explore.
struct Task {
    shader: usize,
    region: Region,
    /// Listed axes on which all its rows are known to agree, in ascending order.
    settled: Arc<[u16]>,
    /// Its first allowed permutation.
    first: u64,
}

/// What came of a task.
struct Found {
    group: Region,
    visit: Visit,
    /// Tasks that cover the rest of the region.
    rest: Vec<Task>,
}

/// Fills in each shader's groups.
pub(crate) fn explore(shaders: &mut [AnalyzedShader], context: &Context) -> Result<()> {
    let _span = tracing::info_span!("analyze").entered();
    let mut explorers = context.threads.map(shaders, |analyzed| Explorer::new(analyzed, context));
    let mut pending = Vec::new();
    for (index, explorer) in explorers.iter().enumerate() {
        if !explorer.is_current {
            pending.extend(Task::new(index, &shaders[index], Region::default(), Arc::default()));
        }
    }
    let mut done = 0;
    while !pending.is_empty() {
        context.report(Phase::Analyzing, done, done + pending.len() as u64);
        let tasks = pending.split_off(pending.len().saturating_sub(TASKS_PER_THREAD * context.threads.count()));
        let results = context.threads.analyze(&tasks, |analyzer, task| {
            let analyzed = &shaders[task.shader];
            let reused = explorers[task.shader].reuse(task.first);
            task.split(analyzed, reused.unwrap_or_else(|| visit(analyzed, task.first, analyzer, context.disk())))
        })?;
        for (task, Found { group, visit, rest }) in tasks.iter().zip(results) {
            let analyzed = &mut shaders[task.shader];
            explorers[task.shader].check_limit(analyzed, group.cube, context)?;
            analyzed.groups.push(group, visit.probes, visit.row);
            pending.extend(rest);
        }
        done += tasks.len() as u64;
    }
    let explored: Vec<usize> = (0..shaders.len()).filter(|&index| !explorers[index].is_current).collect();
    let overviews = context.threads.analyze(&explored, |analyzer, &index| {
        (names::findings(&shaders[index], analyzer), names::near_axes(&shaders[index], analyzer))
    })?;
    for (index, overview) in explored.into_iter().zip(overviews) {
        let groups = &mut shaders[index].groups;
        (groups.findings, groups.near_axes) = overview;
    }
    for (explorer, analyzed) in explorers.into_iter().zip(shaders) {
        explorer.finish(analyzed, context);
    }
    Ok(())
}

impl Task {
    /// None if the region has no allowed permutation.
    fn new(shader: usize, analyzed: &AnalyzedShader, region: Region, settled: Arc<[u16]>) -> Option<Self> {
        let first = analyzed.shader.sets.first_in(analyzed.shader.allowed, &region)?;
        Some(Self { shader, region, settled, first })
    }

    fn split(&self, analyzed: &AnalyzedShader, visit: Visit) -> Found {
        let space = &analyzed.shader.space;
        let (mut group, mut rest, mut settled) = (self.region.clone(), Vec::new(), self.settled.to_vec());
        for &read in &visit.row.trace.axes_read {
            let axis = usize::from(read);
            if axis < space.crossed() {
                if group.cube.fixes(axis) {
                    continue;
                }
            } else {
                let Err(position) = settled.binary_search(&read) else { continue };
                settled.insert(position, read);
            }
            let own = space.value(self.first, axis);
            for (value, part) in space.split(&group, axis) {
                if value == own {
                    group = part;
                } else {
                    let settled = if settled.is_empty() { Arc::default() } else { settled.as_slice().into() };
                    rest.extend(Self::new(self.shader, analyzed, part, settled));
                }
            }
        }
        group.cube.index = self.first;
        Found { group, visit, rest }
    }
}

impl Explorer {
    fn new(analyzed: &AnalyzedShader, context: &Context) -> Self {
        let AnalyzedShader { shader, backend, job, .. } = analyzed;
        // Predefined macros are part of each trace and not of the key, so that `check` and `build` share their work.
        let job_without_macros = Job { predefined: Predefined(Vec::new()), ..Job::clone(job) };
        let permutations = (shader.space.list_digest(), &shader.sets, shader.allowed);
        let optional_columns = (shader.is_linked, !shader.extras.structs.is_empty());
        let key = Digest::of(&(job_without_macros, backend.name(), permutations, optional_columns));
        let (mut is_current, mut reusable) = (false, FxHashMap::default());
        let earlier = Groups::load(context.cache(), &key);
        if let Some(earlier) = &earlier {
            let holds = earlier.still_hold(context.disk(), &job.predefined);
            is_current = !holds.contains(&false);
            if !is_current {
                let holding = earlier.ids().filter(|group| holds[group.index()]);
                reusable = holding.map(|group| (earlier.region(group).cube.index, group)).collect();
            }
        }
        let needs_census = !is_current && shader.sets.count(shader.allowed) > MOST_GROUPS;
        Self { key, earlier: earlier.unwrap_or_default(), reusable, is_current, needs_census }
    }

    fn reuse(&self, index: u64) -> Option<Visit> {
        let group = *self.reusable.get(&index)?;
        let probes = self.earlier.unsorted_probes_of(group).copied().collect();
        Some(Visit { probes, row: self.earlier.columns.row(group) })
    }

    /// Fails if the shader has too many groups, counting the one that is about to be added.
    fn check_limit(&mut self, analyzed: &AnalyzedShader, group: Cube, context: &Context) -> Result<()> {
        if analyzed.groups.len() as u64 == MOST_GROUPS {
            return Err(census::too_many(analyzed));
        }
        if self.needs_census && census::is_suspect(analyzed, group) {
            self.needs_census = false;
            census::refuse_if_hopeless(analyzed, context)?;
        }
        Ok(())
    }

    fn finish(self, analyzed: &mut AnalyzedShader, context: &Context) {
        let groups = &mut analyzed.groups;
        if self.is_current {
            *groups = self.earlier;
            return;
        }
        let names_read = groups.columns.trace.distinct().fold(0, |names, trace| names | trace.macros_read.names);
        let macros_read = MacrosRead::new(&analyzed.job.predefined, names_read);
        // The regions count because their order depends on the number of threads, and other records rely on that order.
        groups.inputs = Digest::of(&(self.key, groups.probes(), macros_read, &groups.regions));
        groups.save(context.cache(), &self.key);
    }
}
