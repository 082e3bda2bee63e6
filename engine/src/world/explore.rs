//! Finds a shader's groups without listing its permutations.
//!
//! One permutation of a region is preprocessed. Fixing the axes that it read gives its group; each other value of
//! each of those axes gives a smaller region to explore. An axis that nothing reads is never split, and a region that
//! has no permutation of the coverage is never entered.

use std::borrow::Cow;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;

use super::AnalyzedShader;
use super::census::{Census, is_hopeless};
use super::last_run::{LastRun, Standing};
use super::merge::{self, Part};
use super::visit::visit;
use crate::base::Context;
use crate::base::error::{Error, Result};
use crate::base::progress::Phase;
use crate::base::threads::Analyzer;
use crate::project::Coverage;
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
    /// The axes that all its permutations read first, in that order. They agree on these. Without a list it stays
    /// empty, since the cube tells which axes are fixed.
    path: Arc<[u16]>,
    /// Its first permutation that is in the coverage.
    first: u64,
}

/// Fills in each shader's groups.
pub(crate) fn explore(shaders: &mut [AnalyzedShader], context: &Context) -> Result<()> {
    let _span = tracing::info_span!("analyze").entered();
    widen(shaders, context)?;
    explore_from(LastRun::of_each(shaders, context)?, shaders, context)?;
    // Only a fresh look can tell that no group at all reads an axis.
    for analyzed in shaders.iter_mut().filter(|analyzed| may_hide_a_read(analyzed)) {
        explore_from(vec![LastRun::default()], std::slice::from_mut(analyzed), context)?;
    }
    Ok(())
}

fn may_hide_a_read(analyzed: &AnalyzedShader) -> bool {
    analyzed.groups.may_lack_reads
        && analyzed.coverage.is_whole()
        && analyzed.unread_axes().any(|axis| axis.values.len() > 1)
}

/// Covers the whole of each shader that prefers that, unless it has too many groups.
fn widen(shaders: &mut [AnalyzedShader], context: &Context) -> Result<()> {
    let mut partial: Vec<_> =
        shaders.iter_mut().filter(|it| it.coverage.prefers_whole && !it.coverage.is_whole()).collect();
    let wider = context.threads.analyze(&partial, |analyzer, analyzed| {
        Some(Coverage::whole(analyzed.shader))
            .filter(|whole| !is_hopeless(analyzed, whole, analyzer, context.sources()))
    })?;
    for (analyzed, whole) in partial.iter_mut().zip(wider) {
        if let Some(whole) = whole {
            analyzed.coverage = whole;
        }
    }
    Ok(())
}

fn explore_from(last_runs: Vec<LastRun>, shaders: &mut [AnalyzedShader], context: &Context) -> Result<()> {
    let outdated = (0..shaders.len()).filter(|&index| last_runs[index].standing == Standing::Outdated);
    let tasks: Vec<Task> =
        outdated.filter_map(|index| Task::new(index, &shaders[index], Region::default(), Arc::default)).collect();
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
        let (analyzed, last_run, sources) =
            (&self.shaders[task.shader], &self.last_runs[task.shader], self.context.sources());
        let part = parts.entry(task.shader).or_default();
        // The last run's groups know nothing of a new row's macros, so such a row is split off before they are used.
        let added_row = last_run.list_edit.as_ref().and_then(|edit| edit.added_row_in(&task.region));
        let member = added_row.map_or(task.first, |row| analyzed.shader.space.in_row(task.first, row));
        let (cube, rest) = if let Some((earlier, axes_read)) = last_run.spared_group(member, &task.path) {
            let (region, rest) = task.split(analyzed, member, &axes_read);
            let region = with_representative(region, member, analyzed);
            let cube = region.cube;
            part.reuse(region, earlier, if let Cow::Owned(renumbered) = axes_read { Some(renumbered) } else { None });
            (cube, rest)
        } else {
            let visit = visit(analyzed, member, analyzer, sources);
            let (region, rest) = task.split(analyzed, member, &visit.row.trace.axes_read);
            let cube = region.cube;
            if added_row.is_none() {
                part.add(with_representative(region, member, analyzed), visit, analyzer.database.pool());
            } else if let Some(first) = analyzed.coverage.first_in(&region) {
                part.add(with_representative(region, first, analyzed), visit, analyzer.database.pool());
            }
            (cube, rest)
        };
        if let Some(Err(refusal)) =
            self.censuses[task.shader].as_ref().map(|all| all.add(analyzed, cube, analyzer, sources))
        {
            self.refusal.get_or_init(|| refusal);
        }
        self.known.fetch_add(rest.len() as u64, Ordering::Relaxed);
        rest
    }
}

/// A group's first allowed permutation stands for it, whatever the coverage is. The compile of an original gets that
/// one's macros, and must give the same bytes in every run. `first` is the group's first in the coverage.
fn with_representative(mut group: Region, first: u64, analyzed: &AnalyzedShader) -> Region {
    let shader = analyzed.shader;
    let earlier = if analyzed.coverage.is_whole() { None } else { shader.sets.first_in(shader.allowed, &group) };
    group.cube.index = earlier.unwrap_or(first);
    group
}

impl Task {
    /// None if the region has no permutation of the coverage.
    fn new(
        shader: usize,
        analyzed: &AnalyzedShader,
        region: Region,
        path: impl FnOnce() -> Arc<[u16]>,
    ) -> Option<Self> {
        let first = analyzed.coverage.first_in(&region)?;
        Some(Self { shader, region, path: path(), first })
    }

    /// The group of one of its members, and tasks for the rest of its region.
    fn split(&self, analyzed: &AnalyzedShader, member: u64, axes_read: &[u16]) -> (Region, Vec<Self>) {
        let space = &analyzed.shader.space;
        let (mut group, mut rest) = (self.region.clone(), Vec::new());
        let agreed = self.path.iter().zip(axes_read).take_while(|(known, read)| known == read).count();
        for (position, &read) in axes_read.iter().enumerate().skip(agreed) {
            let axis = usize::from(read);
            if group.cube.fixes(axis) {
                continue;
            }
            let own = space.value(member, axis);
            let path = || if space.list().is_some() { axes_read[..=position].into() } else { Arc::default() };
            for (value, part) in space.split(&group, axis) {
                if value == own {
                    group = part;
                } else {
                    rest.extend(Self::new(self.shader, analyzed, part, path));
                }
            }
        }
        (group, rest)
    }
}
