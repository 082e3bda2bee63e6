//! Tells from a few permutations that a sweep has too many groups, long before exploring it would.

use kiln_queries::base::digest::Digest;

use super::Swept;
use crate::error::{Error, Result};
use crate::fan_out::Workers;
use crate::space::Cube;

/// Groups in one sweep. Each takes about a hundred bytes and some tens of microseconds.
pub(super) const MOST_GROUPS: u64 = 1 << 24;
const SAMPLES: u64 = 40;

pub(super) fn too_many(swept: &Swept) -> Error {
    let name = &swept.sweep.name;
    Error::Usage(format!("`{name}` has more than {MOST_GROUPS} permutations that differ; narrow it with `where`"))
}

/// Whether a sweep of nothing but such groups would be past the limit.
pub(super) fn is_suspect(swept: &Swept, group: Cube) -> bool {
    let space = &swept.sweep.space;
    let read = (0..space.axes().len()).filter(|&axis| group.fixes(axis));
    read.map(|axis| space.len_of(axis) as u64).product::<u64>() > MOST_GROUPS
}

/// Refuses the sweep if every sampled permutation is in a group of at most half the mean size that the limit allows.
/// Within the limit, at most half of all permutations are, so a wrong refusal has a chance of 2^-40.
pub(super) fn refuse_if_hopeless(swept: &Swept, workers: &mut Workers) -> Result<()> {
    let sweep = swept.sweep;
    let (mut sets, total) = (sweep.sets.clone(), sweep.sets.count(sweep.allowed));
    for sample in 0..SAMPLES {
        let index = sets.nth(sweep.allowed, Digest::of(&sample).short() % total);
        let reads =
            workers.map(&[index], |worker, &index| worker.permutation(&swept.job, index).unit().reads.axes.to_vec())?;
        let fix = |cube, axis: u8| sweep.space.with(cube, axis.into(), sweep.space.value(index, axis.into()));
        let group = sets.of_cubes(&mut [reads.concat().into_iter().fold(Cube::default(), fix)]);
        let members = sets.and(group, sweep.allowed);
        if total / sets.count(members).max(1) < 2 * MOST_GROUPS {
            return Ok(());
        }
    }
    Err(too_many(swept))
}
