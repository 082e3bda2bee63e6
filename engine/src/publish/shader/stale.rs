//! For a running game: a permutation that has no binary keeps its last good one.

use crate::project::Shader;
use crate::project::space::Region;
use crate::publish::Archive;

/// The archive that is about to be replaced.
pub(super) struct LastGood<'a> {
    shader: &'a Shader,
    archive: &'a Archive,
    /// One for each of its axes. None for an axis that changes nothing in it.
    axes: Vec<Option<PresentAxis>>,
}

/// The shader's axis that has the name of one of the archive's.
struct PresentAxis {
    number: usize,
    /// For each of its values, that value's index in the archive.
    earlier_values: Vec<Option<usize>>,
}

impl<'a> LastGood<'a> {
    /// None if an axis that mattered to the archive is gone.
    pub fn new(shader: &'a Shader, archive: &'a Archive) -> Option<Self> {
        let mut axes = Vec::new();
        for (number, old) in archive.axes().iter().enumerate() {
            if !archive.table().depends_on(number) {
                axes.push(None);
                continue;
            }
            let axis = shader.space.axis_named(&old.name)?;
            let values = shader.space.axes()[axis].values.iter();
            let earlier_values = values.map(|value| old.values.iter().position(|old| old == value)).collect();
            axes.push(Some(PresentAxis { number: axis, earlier_values }));
        }
        Some(Self { shader, archive, axes })
    }

    /// Cuts a group without a binary into the parts that had the same one, each with its index if it had any.
    pub fn split(&self, group: &Region) -> Vec<(Region, Option<u32>)> {
        let Shader { space, sets, allowed, .. } = self.shader;
        let rows = sets.rows_in(*allowed, group);
        let mut pending: Vec<Region> = match space.list() {
            Some(_) => {
                rows.iter().map(|&row| Region { cube: group.cube, rows: Some([row].into_iter().collect()) }).collect()
            }
            None => vec![group.clone()],
        };
        let mut parts = Vec::new();
        while let Some(region) = pending.pop() {
            let Some(index) = sets.first_in(*allowed, &region) else { continue };
            let mut crossed = self.axes.iter().flatten().map(|axis| axis.number).filter(|&axis| axis < space.crossed());
            match crossed.find(|&axis| !region.cube.fixes(axis)) {
                Some(axis) => pending.extend(space.split(&region, axis).into_iter().map(|(_, part)| part)),
                None => parts.push((region, self.binary_of(index))),
            }
        }
        parts
    }

    fn binary_of(&self, index: u64) -> Option<u32> {
        let value = |axis: &Option<PresentAxis>| match axis {
            Some(axis) => axis.earlier_values[self.shader.space.value(index, axis.number)],
            None => Some(0),
        };
        let values: Vec<usize> = self.axes.iter().map(value).collect::<Option<_>>()?;
        Some(self.archive.index_at(&values).ok()? as u32)
    }
}
