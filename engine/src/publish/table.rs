//! The dense table from permutations to binaries, over only the axes that make a difference.

use indexmap::IndexSet;
use kiln_queries::base::digest::Digest;

use super::archive::{EXCLUDED, FAILED, NOT_BUILT};
use crate::base::error::{Error, Result};
use crate::build::Status;
use crate::project::Shader;
use crate::project::space::{Cube, Set};

const MOST_SLOTS: u64 = 1 << 26;

/// It depends only on which permutation has which binary, and not on how they were grouped.
pub(crate) struct SlotTable {
    /// 0 for an axis that changes nothing.
    pub strides: Vec<u32>,
    /// An index into `binaries`, or one of the archive's reserved numbers.
    pub slots: Vec<u32>,
    /// In order of first use.
    pub binaries: IndexSet<Digest>,
}

impl SlotTable {
    pub fn new(shader: &Shader, groups: &[(Cube, Status)]) -> Result<Self> {
        let space = &shader.space;
        let lengths = lengths(shader, groups.iter().map(|(cube, _)| *cube))?;
        let strides = strides_of(&lengths);
        let mut statuses = IndexSet::new();
        let mut slots = vec![EXCLUDED; lengths.iter().product()];
        for (cube, status) in groups {
            let number = statuses.insert_full(*status).0 as u32;
            let mut members = vec![(0, *cube)];
            for axis in (0..lengths.len()).filter(|&axis| lengths[axis] > 1) {
                let own = space.value(cube.index, axis);
                let values = if cube.fixes(axis) { own..own + 1 } else { 0..lengths[axis] };
                let spread = |&(slot, cube): &(usize, Cube)| values.clone().map(move |value| (slot, cube, value));
                members = members
                    .iter()
                    .flat_map(spread)
                    .map(|(slot, cube, value)| (slot + value * strides[axis], space.with(cube, axis, value)))
                    .collect();
            }
            for (slot, _) in members
                .into_iter()
                .filter(|(_, member)| shader.allowed == Set::ALL || shader.sets.contains(shader.allowed, member.index))
            {
                slots[slot] = number;
            }
        }
        let (mut slots, lengths) = without_idle_axes(slots, lengths);
        let mut binaries = IndexSet::new();
        for slot in &mut slots {
            *slot = match statuses.get_index(*slot as usize) {
                None => EXCLUDED,
                Some(Status::Failed) => FAILED,
                Some(Status::NotBuilt) => NOT_BUILT,
                Some(Status::Built(binary)) => binaries.insert_full(*binary).0 as u32,
            };
        }
        let strides = strides_of(&lengths)
            .into_iter()
            .zip(&lengths)
            .map(|(stride, &length)| if length > 1 { stride as u32 } else { 0 });
        Ok(Self { strides: strides.collect(), slots, binaries })
    }
}

/// How many slots each axis takes, unless that makes too many.
pub(crate) fn lengths(shader: &Shader, groups: impl Iterator<Item = Cube>) -> Result<Vec<usize>> {
    let space = &shader.space;
    let used = groups.fold(shader.sets.support(shader.allowed), |used, cube| used | cube.fixed);
    let lengths: Vec<usize> =
        (0..space.axes().len()).map(|axis| if used >> axis & 1 == 1 { space.len_of(axis) } else { 1 }).collect();
    if lengths.iter().map(|&length| length as u64).product::<u64>() > MOST_SLOTS {
        let name = &shader.name;
        return Err(Error::Usage(format!(
            "the axes that `{name}` reads make more than {MOST_SLOTS} combinations, too many for one archive; split the shader"
        )));
    }
    Ok(lengths)
}

fn strides_of(lengths: &[usize]) -> Vec<usize> {
    lengths.iter().scan(1, |next, length| Some(std::mem::replace(next, *next * length))).collect()
}

fn without_idle_axes(mut slots: Vec<u32>, mut lengths: Vec<usize>) -> (Vec<u32>, Vec<usize>) {
    let mut stride = 1;
    for length in &mut lengths {
        let blocks = || slots.chunks(stride * *length);
        if *length > 1 && blocks().all(|block| block.chunks(stride).all(|run| run == &block[..stride])) {
            slots = blocks().flat_map(|block| &block[..stride]).copied().collect();
            *length = 1;
        }
        stride *= *length;
    }
    (slots, lengths)
}
