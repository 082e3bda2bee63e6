//! Finds a sweep's groups without listing its permutations.
//!
//! One permutation of a cube is preprocessed. Fixing the axes that it read gives its group; each other value of
//! each of those axes gives a smaller cube to explore. An axis that nothing reads is never split.

use kiln_queries::base::digest::{Digest, Keyed};
use kiln_queries::syntax::preprocess::predefined::Predefined;
use kiln_queries::syntax::preprocess::{Job, Probe};
use kiln_storage::Table;
use rustc_hash::FxHashMap;

use super::census::{self, MOST_GROUPS};
use super::{Findings, Groups, Linkage, SliceInfo, Swept, Trace, predefined_read, sorted};
use crate::error::Result;
use crate::fan_out::{Worker, Workers};
use crate::project::Sweep;
use crate::space::Cube;
use crate::store::Store;
use crate::{Phase, Progress};

/// Cubes handed to each thread between two meetings.
const WAVE: usize = 1024;
const END_OF_READS: u8 = u8::MAX;

struct Explorer<'a> {
    swept: Swept<'a>,
    key: Digest,
    /// The last run's groups, and those of them that still hold, by the permutation that stands for each.
    earlier: Groups,
    reusable: FxHashMap<u64, (usize, std::ops::Range<usize>)>,
    is_current: bool,
    needs_census: bool,
}

/// What one permutation tells of its group.
struct Visit {
    reads: Vec<u8>,
    probes: Vec<Probe>,
    predefined: (u64, Digest),
    needs_original: bool,
    has_all_inputs: bool,
    slice: Option<SliceInfo>,
    findings: Findings,
    linkage: Linkage,
}

/// A cube to explore, and its first allowed permutation.
#[derive(Clone, Copy)]
struct Task {
    explorer: usize,
    cube: Cube,
    first: u64,
}

pub(crate) fn explore<'a>(
    jobs: Vec<(&'a Sweep, Keyed<Job>)>,
    workers: &mut Workers,
    store: &Store,
    progress: &dyn Fn(Progress),
) -> Result<Vec<Swept<'a>>> {
    let _span = tracing::info_span!("analyze").entered();
    let mut explorers = workers.each(&jobs, |(sweep, job)| Explorer::new(sweep, job.clone(), store));
    let mut pending: Vec<Task> = Vec::new();
    for (index, explorer) in explorers.iter().enumerate().filter(|(_, explorer)| !explorer.is_current) {
        pending.extend(explorer.task(index, Cube::default()));
    }
    let mut done = 0;
    while !pending.is_empty() {
        progress(Progress { phase: Phase::Analyzing, done, total: done + pending.len() as u64 });
        let wave = pending.split_off(pending.len().saturating_sub(WAVE * workers.threads()));
        let visits = workers.map(&wave, |worker, task| {
            let explorer = &explorers[task.explorer];
            let visit = explorer.reuse(task.first).unwrap_or_else(|| explorer.visit(worker, task.first));
            let (cube, rest) = explorer.split(*task, &visit.reads);
            (cube, visit, rest)
        })?;
        for (task, (cube, visit, rest)) in wave.iter().zip(visits) {
            explorers[task.explorer].add(cube, visit, workers)?;
            pending.extend(rest);
        }
        done += wave.len() as u64;
    }
    Ok(explorers.into_iter().map(|explorer| explorer.finish(store)).collect())
}

impl<'a> Explorer<'a> {
    fn new(sweep: &'a Sweep, job: Keyed<Job>, store: &Store) -> Self {
        // Predefined macros are part of each trace and not of the key, so that `check` and `build` share their work.
        let key = Digest::of(&(
            Job { predefined: Predefined(Vec::new()), ..Job::clone(&job) },
            &sweep.sets,
            sweep.allowed,
            sweep.is_linked,
        ));
        let stored: Option<Groups> = store.recall(Table::Trace, "groups", key);
        let current = stored.as_ref().map(|groups| groups.current_traces(&store.disk, &job.predefined));
        let is_current = current.as_ref().is_some_and(|current| !current.contains(&false));
        let (earlier, current) = (stored.unwrap_or_default(), current.unwrap_or_default());
        let mut reusable = FxHashMap::default();
        if !is_current {
            let mut start = 0;
            for (group, reads) in earlier.read_order.split_inclusive(|&axis| axis == END_OF_READS).enumerate() {
                if current[earlier.traces.handle(group)] {
                    reusable.insert(earlier.cubes[group].index, (group, start..start + reads.len() - 1));
                }
                start += reads.len();
            }
        }
        let needs_census = !is_current && sweep.sets.count(sweep.allowed) > MOST_GROUPS;
        Self {
            swept: Swept { sweep, job, groups: Groups::default() },
            key,
            earlier,
            reusable,
            is_current,
            needs_census,
        }
    }

    fn task(&self, explorer: usize, cube: Cube) -> Option<Task> {
        let sweep = self.swept.sweep;
        Some(Task { explorer, cube, first: sweep.sets.first_in(sweep.allowed, cube)? })
    }

    fn reuse(&self, index: u64) -> Option<Visit> {
        let (group, reads) = self.reusable.get(&index)?;
        let trace = self.earlier.traces.get(*group);
        Some(Visit {
            reads: self.earlier.read_order[reads.clone()].to_vec(),
            probes: trace.probes.iter().map(|&probe| self.earlier.probes[probe as usize]).collect(),
            predefined: trace.predefined,
            needs_original: trace.needs_original,
            slice: *self.earlier.slices.get(*group),
            findings: self.earlier.findings.get(*group).clone(),
            has_all_inputs: trace.has_all_inputs,
            linkage: self.earlier.linkage.get(*group),
        })
    }

    fn visit(&self, worker: &Worker, index: u64) -> Visit {
        let permutation = worker.permutation(&self.swept.job, index);
        let unit = permutation.unit();
        let analysis = permutation.slice().map(|slice| worker.database.analyze(slice));
        let placed = analysis.iter().flat_map(|analysis| analysis.findings()).map(|finding| permutation.place(finding));
        let slice = permutation.slice().map(|slice| {
            let tokens =
                slice.declarations.iter().map(|&id| worker.database.pool().declaration(id).tokens.len() as u32).sum();
            SliceInfo { digest: slice.digest, tokens }
        });
        let linkage = match &analysis {
            Some(analysis) if self.swept.sweep.is_linked && !unit.is_guessed => Linkage::of(analysis),
            _ => Linkage::default(),
        };
        Visit {
            reads: unit.reads.axes.to_vec(),
            probes: unit.probes.clone(),
            predefined: predefined_read(&self.swept.job.predefined, unit.reads.predefined),
            needs_original: unit.needs_original,
            slice,
            findings: unit.findings.iter().cloned().chain(placed).collect(),
            has_all_inputs: unit.has_all_inputs,
            linkage,
        }
    }

    /// The visited permutation's group, and cubes that cover the rest of the task's.
    fn split(&self, task: Task, reads: &[u8]) -> (Cube, Vec<Task>) {
        let space = &self.swept.sweep.space;
        let (mut cube, mut rest) = (task.cube, Vec::new());
        for axis in reads.iter().map(|&axis| usize::from(axis)).filter(|&axis| !task.cube.fixes(axis)) {
            let own = space.value(task.first, axis);
            let others = (0..space.len_of(axis)).filter(|&value| value != own);
            rest.extend(others.filter_map(|value| self.task(task.explorer, space.with(cube, axis, value))));
            cube = space.with(cube, axis, own);
        }
        (Cube { index: task.first, ..cube }, rest)
    }

    fn add(&mut self, cube: Cube, visit: Visit, workers: &mut Workers) -> Result<()> {
        if self.swept.groups.len() as u64 == MOST_GROUPS {
            return Err(census::too_many(&self.swept));
        }
        if self.needs_census && census::is_suspect(&self.swept, cube) {
            self.needs_census = false;
            census::refuse_if_hopeless(&self.swept, workers)?;
        }
        let groups = &mut self.swept.groups;
        let mut probes: Vec<u32> =
            visit.probes.into_iter().map(|probe| groups.probes.insert_full(probe).0 as u32).collect();
        probes.sort_unstable();
        groups.cubes.push(cube);
        groups.read_order.extend(visit.reads.into_iter().chain([END_OF_READS]));
        groups.traces.push(Trace {
            probes,
            predefined: visit.predefined,
            needs_original: visit.needs_original,
            has_all_inputs: visit.has_all_inputs,
        });
        groups.slices.push(visit.slice);
        groups.findings.push(visit.findings);
        groups.linkage.push(visit.linkage);
        Ok(())
    }

    fn finish(mut self, store: &Store) -> Swept<'a> {
        if self.is_current {
            return Swept { groups: self.earlier, ..self.swept };
        }
        let groups = &mut self.swept.groups;
        let read = groups.traces.distinct().iter().fold(0, |read, trace| read | trace.predefined.0);
        // The order of the groups depends on how the waves fell, and columns stored beside these rely on it.
        groups.inputs = Digest::of(&(
            self.key,
            sorted(groups.probes.iter()),
            predefined_read(&self.swept.job.predefined, read),
            &groups.cubes,
        ));
        store.remember(Table::Trace, "groups", self.key, groups);
        self.swept
    }
}
