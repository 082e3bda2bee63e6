//! The table from a shader's permutations to its binaries.

use indexmap::IndexSet;
use kiln_queries::base::digest::Digest;
use kiln_reader::format::{EXCLUDED, FAILED, NOT_BUILT};

use crate::base::error::{Error, LimitError, Result};
use crate::build::Status;
use crate::project::Shader;
use crate::project::space::{Cube, Entry, Region, Space, Table};

/// A dense table of up to this many slots is written however few permutations it holds.
const ALWAYS_DENSE: u64 = 1 << 20;
/// A larger one is written if it has at most this many slots for each permutation, and not too many in all.
const SLOTS_PER_PERMUTATION: u64 = 4;
const MOST_DENSE_SLOTS: u64 = 1 << 26;
/// The work that a sparse table may take, where a dense one would have too many slots.
const MOST_STEPS: usize = 1 << 24;

/// It depends only on which permutation has which binary, and not on how they were grouped.
pub(crate) struct SlotTable {
    pub diagram: Table,
    /// For each of the diagram's values, an index into `binaries` or one of the archive's reserved numbers.
    slot_of_value: Vec<u32>,
    /// In order of first use.
    pub binaries: Vec<Digest>,
    /// These follow `binaries`. Each is an index into the earlier archive.
    pub stale: Vec<u32>,
    /// None if the archive is sparse.
    pub dense: Option<Dense>,
}

/// A slot for every combination of the axes that make a difference.
pub(crate) struct Dense {
    /// 0 for an axis that changes nothing.
    pub strides: Vec<u32>,
    pub slots: Vec<u32>,
}

impl SlotTable {
    /// The shader has passed [`check_size`]. A permutation has the status of the first region that holds it, and is
    /// not built if none does.
    pub fn new<'a>(shader: &Shader, statuses: impl Iterator<Item = (&'a Region, Status)>) -> Result<Self> {
        const NOT_BUILT_VALUE: u32 = 0;
        let mut distinct = IndexSet::from([Status::NotBuilt]);
        let values = statuses.map(|(region, status)| (region, distinct.insert_full(status).0 as u32));
        let diagram = Table::new(&shader.sets, shader.allowed, values, NOT_BUILT_VALUE, usize::MAX);
        let diagram = diagram.ok_or_else(|| too_large(shader))?;
        let filled = || diagram.count(&shader.space, |value| value != NOT_BUILT_VALUE);
        let mut dense =
            is_dense(shader, diagram.axes_used(), filled).then(|| Dense::of_values(&diagram, &shader.space));

        let entries = diagram.nodes.iter().flat_map(|node| &node.children).chain(&diagram.roots);
        let used: IndexSet<u32> = match &dense {
            Some(dense) => dense.slots.iter().copied().filter(|&value| value != EXCLUDED).collect(),
            None => {
                entries.filter_map(|entry| if let Entry::Value(value) = entry { Some(*value) } else { None }).collect()
            }
        };
        let mut used: Vec<usize> = used.into_iter().map(|value| value as usize).collect();
        used.sort_by_key(|&value| matches!(distinct[value], Status::Stale(_)));
        let (mut binaries, mut stale, mut slot_of_value) = (Vec::new(), Vec::new(), vec![EXCLUDED; distinct.len()]);
        for value in used {
            let next = (binaries.len() + stale.len()) as u32;
            slot_of_value[value] = match distinct[value] {
                Status::Failed => FAILED,
                Status::NotBuilt => NOT_BUILT,
                Status::Built(binary) => {
                    binaries.push(binary);
                    next
                }
                Status::Stale(index) => {
                    stale.push(index);
                    next
                }
            };
        }
        for slot in dense.iter_mut().flat_map(|dense| &mut dense.slots) {
            *slot = slot_of_value.get(*slot as usize).copied().unwrap_or(EXCLUDED);
        }
        Ok(Self { diagram, slot_of_value, binaries, stale, dense })
    }

    pub fn stale_count(&self) -> usize {
        self.stale.len()
    }

    /// A binary's index or a reserved number, for a value of the diagram. None stands for an excluded permutation.
    pub fn slot(&self, value: Option<u32>) -> u32 {
        value.map_or(EXCLUDED, |value| self.slot_of_value[value as usize])
    }
}

impl Dense {
    /// Its slots hold the diagram's values.
    fn of_values(diagram: &Table, space: &Space) -> Self {
        let (mut strides, mut cubes, used) = (Vec::new(), vec![0], diagram.axes_used());
        for axis in 0..space.crossed() {
            if used >> axis & 1 == 0 {
                strides.push(0);
                continue;
            }
            strides.push(cubes.len() as u32);
            let with = |value| cubes.iter().map(move |&index| space.with(Cube { index, fixed: 0 }, axis, value).index);
            cubes = (0..space.len_of(axis)).flat_map(with).collect();
        }
        Self { strides, slots: cubes.into_iter().map(|index| diagram.get(space, index).unwrap_or(EXCLUDED)).collect() }
    }
}

/// How many combinations the crossed axes have whose bits are set.
fn combinations(space: &Space, axes: u64) -> u64 {
    (0..space.crossed()).filter(|axis| axes >> axis & 1 == 1).map(|axis| space.len_of(axis) as u64).product()
}

/// `filled` counts the permutations that are built or have failed.
fn is_dense(shader: &Shader, axes_used: u64, filled: impl FnOnce() -> u64) -> bool {
    let slots = combinations(&shader.space, axes_used);
    let is_well_filled = || slots.div_ceil(SLOTS_PER_PERMUTATION) <= filled() / combinations(&shader.space, !axes_used);
    shader.space.list().is_none() && (slots <= ALWAYS_DENSE || slots <= MOST_DENSE_SLOTS && is_well_filled())
}

/// Fails if the table would be too large with a binary for each of these groups.
pub(crate) fn check_size(shader: &Shader, regions: &[Region]) -> Result<()> {
    let used = regions.iter().fold(shader.sets.support(shader.allowed), |used, region| used | region.cube.fixed);
    if combinations(&shader.space, used) * u64::from(shader.space.row_count()) <= MOST_DENSE_SLOTS {
        return Ok(());
    }
    let table = Table::new(&shader.sets, shader.allowed, regions.iter().zip(1..), 0, MOST_STEPS);
    table.map(drop).ok_or_else(|| too_large(shader))
}

fn too_large(shader: &Shader) -> Error {
    LimitError::TableSteps { shader: shader.name.clone(), most: MOST_STEPS }.into()
}
