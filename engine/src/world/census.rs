//! Tells from a few permutations that a shader has too many groups, long before exploring it would.

use kiln_queries::base::digest::Digest;

use super::AnalyzedShader;
use super::visit::visit;
use crate::base::Context;
use crate::base::error::{Error, Result};
use crate::project::space::{Cube, Region};

/// Groups in one shader. Each takes about a hundred bytes and some tens of microseconds.
pub(super) const MOST_GROUPS: u64 = 1 << 24;
const SAMPLES: u64 = 40;

pub(super) fn too_many(analyzed: &AnalyzedShader) -> Error {
    let name = &analyzed.shader.name;
    Error::Usage(format!("`{name}` has more than {MOST_GROUPS} permutations that differ; narrow it with `where`"))
}

/// Whether a shader of nothing but such groups would be past the limit.
pub(super) fn is_suspect(analyzed: &AnalyzedShader, group: Cube) -> bool {
    let space = &analyzed.shader.space;
    let read = (0..space.crossed()).filter(|&axis| group.fixes(axis));
    read.map(|axis| space.len_of(axis) as u64).product::<u64>() * u64::from(space.row_count()) > MOST_GROUPS
}

/// Refuses the shader if every sampled permutation is in a group of at most half the mean size that the limit allows.
/// Within the limit, at most half of all permutations are, so a wrong refusal has a chance of 2^-40.
pub(super) fn refuse_if_hopeless(analyzed: &AnalyzedShader, context: &Context) -> Result<()> {
    let shader = analyzed.shader;
    let (mut sets, total) = (shader.sets.clone(), shader.sets.count(shader.allowed));
    for sample in 0..SAMPLES {
        let index = sets.nth(shader.allowed, Digest::of(&sample).short() % total);
        let reads = context.threads.analyze(&[index], |analyzer, &index| {
            visit(analyzed, index, analyzer, context.disk()).row.trace.axes_read
        })?;
        let fix = |region: Region, axis: u16| {
            shader.space.narrow(&region, axis.into(), shader.space.value(index, axis.into())).unwrap_or(region)
        };
        let group = sets.of_regions([&reads.concat().into_iter().fold(Region::default(), fix)]);
        let members = sets.and(group, shader.allowed);
        if total / sets.count(members).max(1) < 2 * MOST_GROUPS {
            return Ok(());
        }
    }
    Err(too_many(analyzed))
}
