//! Which of a shader's present permutations have a binary in an earlier archive. Axes match by name and values by
//! text, since the manifest may have changed.

use kiln_reader::Archive;
use kiln_reader::format::{Cell, NOT_BUILT};

use crate::project::space::{Cube, Region, Space, positions};
use crate::project::{Coverage, Shader, public_axes};

/// Past this many cells, an archive counts as having a binary for everything.
const MOST_CELLS: usize = 1 << 22;

pub(super) struct ArchiveRegions<'a> {
    shader: &'a Shader,
    archive: &'a Archive,
    /// For each of the archive's axes, the shader's axis of that name.
    axes: Vec<Option<PresentAxis>>,
}

struct PresentAxis {
    number: usize,
    /// For each of the archive's values, that value's index now.
    values: Vec<Option<usize>>,
}

impl<'a> ArchiveRegions<'a> {
    pub fn new(shader: &'a Shader, archive: &'a Archive) -> Self {
        let present = |old: &kiln_reader::Axis| {
            let number = shader.space.axis_named(&old.name)?;
            Some(PresentAxis { number, values: positions(&old.values, &shader.space.axes()[number].values) })
        };
        Self { shader, archive, axes: archive.axes().iter().map(present).collect() }
    }

    /// Adds the permutations that have a binary. A build must analyze them to tell whether that is still current.
    pub fn add_to(&self, coverage: &mut Coverage) {
        let regions = self.with_binaries().unwrap_or_else(|| vec![Region::default()]);
        coverage.add(self.shader, |sets| sets.of_regions(&regions));
    }

    /// None if every permutation counts as having one.
    fn with_binaries(&self) -> Option<Vec<Region>> {
        let table = self.archive.table();
        let is_full = !table.is_sparse && table.slots.iter().all(|&slot| slot < NOT_BUILT);
        if is_full && table.axes == public_axes(self.shader.space.axes()) {
            return None;
        }
        let (mut regions, mut cells) = (Vec::new(), 0..MOST_CELLS);
        table.for_each_cell(&vec![None; self.axes.len()], &mut |cell, slot| {
            if slot < NOT_BUILT {
                regions.extend(self.region_of(cell));
            }
            cells.next().map(drop)
        })?;
        Some(regions)
    }

    /// It may hold more than the cell did. None if the cell has a value or a row that the shader no longer has.
    fn region_of(&self, cell: &Cell) -> Option<Region> {
        let space = &self.shader.space;
        let mut cube = Cube::default();
        let mut listed = vec![None; space.axes().len() - space.crossed()];
        for (axis, value) in self.axes.iter().zip(cell).filter_map(|(axis, value)| axis.as_ref().zip(*value)) {
            let value = axis.values[value]?;
            match axis.number.checked_sub(space.crossed()) {
                Some(number) => listed[number] = Some(value),
                None => cube = space.with(cube, axis.number, value),
            }
        }
        if self.archive.table().crossed_axes() == self.axes.len() || space.list().is_none() {
            return Some(cube.into());
        }
        // A macro that the earlier list did not have has its first value, which is "undefined" where any row leaves it out.
        let row = space.find_row(|axis| Some(listed[axis - space.crossed()].unwrap_or(0)))?;
        Some(Region { cube, rows: Some([row].into_iter().collect()) })
    }

    /// For a running game, a permutation without a binary keeps its last good one. These are the parts of a group
    /// that had one, each with its index. There are none if an axis that mattered to the archive is gone.
    pub fn last_good(&self, group: &Region) -> Vec<(Region, u32)> {
        let Shader { space, sets, allowed, .. } = self.shader;
        let mut parts = Vec::new();
        for &row in sets.rows_in(*allowed, group).iter() {
            let start = Region { cube: group.cube, rows: space.list().map(|_| [row].into_iter().collect()) };
            // An axis that the archive lists must have a value, even if it is a crossed one now.
            let mut pending = vec![start];
            while let Some(region) = pending.pop() {
                let listed = self.axes.iter().skip(self.archive.table().crossed_axes()).flatten();
                match listed.map(|axis| axis.number).find(|&axis| is_free(axis, &region, space)) {
                    Some(axis) => pending.extend(space.split(&region, axis).into_iter().map(|(_, part)| part)),
                    None => drop(self.add_last_good(&region, space.in_row(region.cube.index, row), &mut parts)),
                }
            }
        }
        parts.retain(|(region, _)| sets.first_in(*allowed, region).is_some());
        parts
    }

    /// `region` lies in one row, and `member` is a permutation of it.
    fn add_last_good(&self, region: &Region, member: u64, parts: &mut Vec<(Region, u32)>) -> Option<()> {
        let (table, space) = (self.archive.table(), &self.shader.space);
        let mut within = Vec::new();
        for (number, axis) in self.axes.iter().enumerate() {
            within.push(match axis {
                _ if !table.depends_on(number) => Some(0),
                Some(axis) if is_free(axis.number, region, space) => None,
                Some(axis) => Some(axis.values.iter().position(|&now| now == Some(space.value(member, axis.number)))?),
                None => return None,
            });
        }
        let mut cells = 0..MOST_CELLS;
        table.for_each_cell(&within, &mut |cell, slot| {
            let mut opened = self.axes.iter().zip(cell).zip(&within).filter(|(_, given)| given.is_none());
            let cube = opened.try_fold(region.cube, |cube, ((axis, value), _)| match axis.as_ref().zip(*value) {
                Some((axis, value)) => Some(space.with(cube, axis.number, axis.values[value]?)),
                None => Some(cube),
            });
            if let Some(cube) = cube.filter(|_| (slot as usize) < self.archive.binaries().len()) {
                parts.push((Region { cube, rows: region.rows.clone() }, slot));
            }
            cells.next().map(drop)
        })
    }
}

fn is_free(axis: usize, region: &Region, space: &Space) -> bool {
    axis < space.crossed() && !region.cube.fixes(axis)
}
