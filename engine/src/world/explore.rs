//! Finds a shader's groups without listing its permutations.
//!
//! One permutation of a region is preprocessed. Fixing the axes that it read gives its group; each other value of
//! each of those axes gives a smaller region to explore. An axis that nothing reads is never split.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;

use super::AnalyzedShader;
use super::census::Census;
use super::last_run::{LastRun, Standing};
use super::merge::{self, Part};
use super::visit::visit;
use crate::base::Context;
use crate::base::error::{Error, Result};
use crate::base::progress::Phase;
use crate::base::threads::Analyzer;
use crate::project::space::Region;

/// How many groups are explored between two reports of progress.
const GROUPS_PER_REPORT: u64 = 64;

/// What all threads share while they explore.
struct Explorer<'a> {
    shaders: &'a [AnalyzedShader<'a>],
    last_runs: &'a [LastRun],
    censuses: Vec<Option<Census>>,
    context: &'a Context,
    done: AtomicU64,
    known: AtomicU64,
    refusal: OnceLock<Error>,
}

/// What one thread has found, by the shader's index.
type Parts = FxHashMap<usize, Part>;

/// A region to explore.
struct Task {
    shader: usize,
    region: Region,
    /// Listed axes on which all its rows are known to agree, in ascending order.
    settled: Arc<[u16]>,
    /// Its first allowed permutation.
    first: u64,
}

/// Fills in each shader's groups.
pub(crate) fn explore(shaders: &mut [AnalyzedShader], context: &Context) -> Result<()> {
    let _span = tracing::info_span!("analyze").entered();
    let last_runs = LastRun::of_each(shaders, context)?;
    let outdated = (0..shaders.len()).filter(|&index| last_runs[index].standing == Standing::Outdated);
    let tasks: Vec<Task> =
        outdated.filter_map(|index| Task::new(index, &shaders[index], Region::default(), Arc::default())).collect();
    let explorer = Explorer {
        shaders,
        last_runs: &last_runs,
        censuses: shaders.iter().map(Census::new).collect(),
        context,
        done: AtomicU64::new(0),
        known: AtomicU64::new(tasks.len() as u64),
        refusal: OnceLock::new(),
    };
    let found = context.threads.spread(tasks, |analyzer, parts, task| explorer.run(&task, parts, analyzer))?;
    if let Some(refusal) = explorer.refusal.into_inner() {
        return Err(refusal);
    }
    let mut parts: Vec<Vec<Part>> = shaders.iter().map(|_| Vec::new()).collect();
    for (shader, part) in found.into_iter().flatten() {
        parts[shader].push(part);
    }
    merge::finish(shaders, last_runs, parts, context)
}

impl Explorer<'_> {
    /// Finds one group, and returns tasks that cover the rest of the region.
    fn run(&self, task: &Task, parts: &mut Parts, analyzer: &Analyzer) -> Vec<Task> {
        if self.refusal.get().is_some() {
            return Vec::new();
        }
        let done = self.done.fetch_add(1, Ordering::Relaxed);
        if done.is_multiple_of(GROUPS_PER_REPORT) {
            self.context.report(Phase::Analyzing, done, self.known.load(Ordering::Relaxed).max(done));
        }
        let (analyzed, last_run, disk) =
            (&self.shaders[task.shader], &self.last_runs[task.shader], self.context.disk());
        let part = parts.entry(task.shader).or_default();
        let (cube, rest) = if let Some(earlier) = last_run.spared_group(task.first) {
            let (region, rest) = task.split(analyzed, &last_run.groups.columns.trace[earlier].axes_read);
            let cube = region.cube;
            part.reuse(region, earlier);
            (cube, rest)
        } else {
            let visit = visit(analyzed, task.first, analyzer, disk);
            let (region, rest) = task.split(analyzed, &visit.row.trace.axes_read);
            let cube = region.cube;
            part.add(region, visit, analyzer.database.pool());
            (cube, rest)
        };
        if let Some(Err(refusal)) =
            self.censuses[task.shader].as_ref().map(|all| all.add(analyzed, cube, analyzer, disk))
        {
            self.refusal.get_or_init(|| refusal);
        }
        self.known.fetch_add(rest.len() as u64, Ordering::Relaxed);
        rest
    }
}

impl Task {
    /// None if the region has no allowed permutation.
    fn new(shader: usize, analyzed: &AnalyzedShader, region: Region, settled: Arc<[u16]>) -> Option<Self> {
        let first = analyzed.shader.sets.first_in(analyzed.shader.allowed, &region)?;
        Some(Self { shader, region, settled, first })
    }

    /// The group of its first permutation, and tasks for the rest of its region.
    fn split(&self, analyzed: &AnalyzedShader, axes_read: &[u16]) -> (Region, Vec<Self>) {
        let space = &analyzed.shader.space;
        let (mut group, mut rest, mut settled) = (self.region.clone(), Vec::new(), self.settled.to_vec());
        for &read in axes_read {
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
        (group, rest)
    }
}
