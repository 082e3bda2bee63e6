//! Tells from a few permutations that a shader has too many groups, long before exploring it would.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use kiln_queries::base::digest::Digest;

use super::AnalyzedShader;
use super::visit::visit;
use crate::base::error::{LimitError, Result};
use crate::base::sources::Sources;
use crate::base::threads::Analyzer;
use crate::project::Coverage;
use crate::project::space::{Cube, Region};

/// Groups in one shader. Each takes about a hundred bytes and some tens of microseconds.
const MOST_GROUPS: u64 = 1 << 24;
const SAMPLES: u64 = 40;

/// Counts one shader's groups, from all threads.
#[derive(Default)]
pub(super) struct Census {
    groups: AtomicU64,
    has_sampled: AtomicBool,
}

impl Census {
    /// None if the shader has too few permutations to pass the limit.
    pub fn new(analyzed: &AnalyzedShader) -> Option<Self> {
        (analyzed.coverage.count() > MOST_GROUPS).then(Self::default)
    }

    /// Fails if the shader has too many groups.
    pub fn add(&self, analyzed: &AnalyzedShader, group: Cube, analyzer: &Analyzer, sources: &Sources) -> Result<()> {
        let is_past_limit = self.groups.fetch_add(1, Ordering::Relaxed) >= MOST_GROUPS;
        let must_sample = is_suspect(analyzed, group) && !self.has_sampled.swap(true, Ordering::Relaxed);
        if is_past_limit || must_sample && is_hopeless(analyzed, &analyzed.coverage, analyzer, sources) {
            return Err(LimitError::Permutations { shader: analyzed.shader.name.clone(), most: MOST_GROUPS }.into());
        }
        Ok(())
    }
}

/// Whether a shader of nothing but such groups would be past the limit.
fn is_suspect(analyzed: &AnalyzedShader, group: Cube) -> bool {
    let space = &analyzed.shader.space;
    let read = (0..space.crossed()).filter(|&axis| group.fixes(axis));
    read.map(|axis| space.len_of(axis) as u64).product::<u64>() * u64::from(space.row_count()) > MOST_GROUPS
}

/// Whether every sampled permutation is in a group of at most half the mean size that the limit allows.
/// Within the limit, at most half of all permutations are, so a wrong refusal has a chance of 2^-40.
pub(super) fn is_hopeless(
    analyzed: &AnalyzedShader,
    coverage: &Coverage,
    analyzer: &Analyzer,
    sources: &Sources,
) -> bool {
    let shader = analyzed.shader;
    let (mut sets, total) = (coverage.sets.clone(), coverage.count());
    total > MOST_GROUPS
        && (0..SAMPLES).all(|sample| {
            let index = sets.nth(coverage.set, Digest::of(&sample).short() % total);
            let reads = visit(analyzed, index, analyzer, sources).row.trace.axes_read;
            let fix = |region: Region, axis: u16| {
                shader.space.narrow(&region, axis.into(), shader.space.value(index, axis.into())).unwrap_or(region)
            };
            let group = sets.of_regions([&reads.into_iter().fold(Region::default(), fix)]);
            let members = sets.and(group, coverage.set);
            total / sets.count(members).max(1) >= 2 * MOST_GROUPS
        })
}
