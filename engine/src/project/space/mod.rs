//! A shader's permutations: every combination of its *crossed* axes, for each row of its list.
//!
//! The macros that the list sets are axes too, the *listed* ones, but only its rows combine them. One permutation is a
//! number, and many are a region or a set: nothing here goes through the combinations of crossed axes one by one.

mod constraint;
mod describe;
mod import;
mod list;
mod list_edit;
mod runs;
mod sets;
mod smallest;
mod table;
#[cfg(test)]
mod tests;

use std::sync::Arc;

pub(crate) use constraint::{constraint, known_names, unknown_names};
pub(crate) use describe::{Suspects, describe};
pub(crate) use import::Import;
use kiln_queries::base::digest::Digest;
use kiln_queries::syntax::preprocess::Axis;
pub(crate) use list::{List, ListBuilder, RowItem, Rows};
pub(crate) use list_edit::{EarlierList, ListEdit};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
pub(crate) use sets::{DetachedSet, Set, Sets};
pub(crate) use table::{Entry, Table};

const MOST_CROSSED_AXES: usize = 64;
const MOST_PERMUTATIONS: u64 = 1 << 62;

/// A clone is cheap.
#[derive(Clone, Debug)]
pub(crate) struct Space {
    /// The crossed ones, and then the listed ones.
    axes: Arc<[Axis]>,
    /// For each crossed axis, how far one step along it moves a permutation's number.
    strides: Arc<[u64]>,
    /// How many combinations the crossed axes have. It is the stride of the row.
    combinations: u64,
    list: Option<Arc<List>>,
}

/// The permutations that agree with `index` on the crossed axes whose bits are set in `fixed`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Cube {
    pub index: u64,
    pub fixed: u64,
}

/// The part of a cube that lies in some rows.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Region {
    pub cube: Cube,
    /// None for all of them.
    pub rows: Option<Rows>,
}

impl Cube {
    pub fn fixes(self, axis: usize) -> bool {
        axis < MOST_CROSSED_AXES && self.fixed >> axis & 1 == 1
    }
}

impl From<Cube> for Region {
    fn from(cube: Cube) -> Self {
        Self { cube, rows: None }
    }
}

impl Default for Space {
    fn default() -> Self {
        Self { axes: Arc::default(), strides: Arc::default(), combinations: 1, list: None }
    }
}

impl Space {
    pub fn new(mut axes: Vec<Axis>, list: Option<Arc<List>>) -> Result<Self, String> {
        if axes.len() > MOST_CROSSED_AXES {
            return Err(format!("a shader may have at most {MOST_CROSSED_AXES} axes"));
        }
        let (mut strides, mut combinations) = (Vec::new(), 1u64);
        for axis in &axes {
            strides.push(combinations);
            combinations = combinations.saturating_mul(axis.values.len() as u64);
        }
        axes.extend(list.iter().flat_map(|list| list.macros.iter().cloned()));
        let space = Self { axes: axes.into(), strides: strides.into(), combinations, list };
        if combinations.saturating_mul(space.row_count().into()) > MOST_PERMUTATIONS {
            return Err("a shader may have at most 2^62 permutations".into());
        }
        Ok(space)
    }

    pub fn axes(&self) -> &[Axis] {
        &self.axes
    }

    /// How many of the axes are crossed.
    pub fn crossed(&self) -> usize {
        self.strides.len()
    }

    pub fn combinations(&self) -> u64 {
        self.combinations
    }

    pub fn list(&self) -> Option<&List> {
        self.list.as_deref()
    }

    /// Without a list there is one row, which defines nothing.
    pub fn row_count(&self) -> u32 {
        self.list().map_or(1, List::len)
    }

    pub fn list_digest(&self) -> Option<Digest> {
        self.list().map(|list| list.digest)
    }

    pub fn axis_named(&self, name: &str) -> Option<usize> {
        self.axes.iter().position(|axis| axis.name == name)
    }

    /// The axis that sets this macro.
    pub fn axis_setting(&self, name: &str) -> Option<usize> {
        self.axes.iter().position(|axis| axis.macros().any(|own| own == name))
    }

    /// The axis that has this keyword, and the index of the value that defines it.
    pub fn keyword(&self, name: &str) -> Option<(usize, usize)> {
        self.axes.iter().enumerate().find_map(|(number, axis)| Some((number, axis.value_of_keyword(name)?)))
    }

    pub fn len_of(&self, axis: usize) -> usize {
        self.axes[axis].values.len()
    }

    pub fn row(&self, index: u64) -> u32 {
        (index / self.combinations) as u32
    }

    /// The permutation with the same crossed values in another row.
    pub fn in_row(&self, index: u64, row: u32) -> u64 {
        index % self.combinations + u64::from(row) * self.combinations
    }

    /// Which value a permutation has on an axis of either kind.
    pub fn value(&self, index: u64, axis: usize) -> usize {
        match self.strides.get(axis) {
            Some(stride) => (index / stride % self.len_of(axis) as u64) as usize,
            None => self.row_value(self.row(index), axis),
        }
    }

    /// Which value a row has on a listed axis.
    pub fn row_value(&self, row: u32, axis: usize) -> usize {
        self.list().map_or(0, |list| list.value(row, axis - self.crossed()))
    }

    /// A permutation's value on each listed axis.
    pub fn listed_values(&self, index: u64) -> Box<[u32]> {
        let mut values = vec![0; self.axes.len() - self.crossed()];
        for (number, value) in self.list.iter().flat_map(|list| list.values(self.row(index))) {
            values[number] = value as u32;
        }
        values.into()
    }

    /// Fixes a crossed axis.
    pub fn with(&self, cube: Cube, axis: usize, value: usize) -> Cube {
        let cleared = cube.index - self.value(cube.index, axis) as u64 * self.strides[axis];
        Cube { index: cleared + value as u64 * self.strides[axis], fixed: cube.fixed | 1 << axis }
    }

    /// The region of just one permutation.
    pub fn region_of(&self, index: u64) -> Region {
        let fixed = u64::MAX.checked_shr((MOST_CROSSED_AXES - self.crossed()) as u32).unwrap_or(0);
        Region {
            cube: Cube { index: self.in_row(index, 0), fixed },
            rows: Some([self.row(index)].into_iter().collect()),
        }
    }

    /// A group's region without its representative: each free axis has its first value.
    pub fn without_representative(&self, region: &Region) -> Region {
        let free = (0..self.crossed()).filter(|&axis| !region.cube.fixes(axis));
        let cleared = free.fold(region.cube, |cube, axis| self.with(cube, axis, 0));
        let cube = Cube { index: self.in_row(cleared.index, 0), fixed: region.cube.fixed };
        Region { cube, rows: region.rows.clone() }
    }

    pub fn rows_of(&self, region: &Region) -> impl Iterator<Item = u32> {
        let all = if region.rows.is_none() { 0..self.row_count() } else { 0..0 };
        all.chain(region.rows.iter().flat_map(|rows| rows.iter().copied()))
    }

    /// The parts of a region that have each value of an axis, with those values. A part with no rows is left out.
    pub fn split(&self, region: &Region, axis: usize) -> Vec<(usize, Region)> {
        if region.cube.fixes(axis) {
            return vec![(self.value(region.cube.index, axis), region.clone())];
        }
        if axis < self.crossed() {
            let part = |value| (value, Region { cube: self.with(region.cube, axis, value), rows: region.rows.clone() });
            return (0..self.len_of(axis)).map(part).collect();
        }
        let mut rows: Vec<(usize, u32)> = self.rows_of(region).map(|row| (self.row_value(row, axis), row)).collect();
        if let Some(&(first, _)) = rows.first()
            && rows.iter().all(|&(value, _)| value == first)
        {
            return vec![(first, region.clone())];
        }
        rows.sort_by_key(|&(value, _)| value);
        let part = |run: &[(usize, u32)]| {
            (run[0].0, Region { cube: region.cube, rows: Some(run.iter().map(|&(_, row)| row).collect()) })
        };
        rows.chunk_by(|a, b| a.0 == b.0).map(part).collect()
    }

    /// The part of a region that has one value on an axis. None if there is none.
    pub fn narrow(&self, region: &Region, axis: usize, value: usize) -> Option<Region> {
        if axis < self.crossed() && !region.cube.fixes(axis) {
            return Some(Region { cube: self.with(region.cube, axis, value), rows: region.rows.clone() });
        }
        self.split(region, axis).into_iter().find(|(own, _)| *own == value).map(|(_, part)| part)
    }

    pub fn holds(&self, region: &Region, index: u64) -> bool {
        let agrees = |axis| !region.cube.fixes(axis) || self.value(index, axis) == self.value(region.cube.index, axis);
        (0..self.crossed()).all(agrees) && region.rows.as_ref().is_none_or(|rows| rows.contains(self.row(index)))
    }

    /// The row that has, on each listed axis, the value that `value_of` gives for it.
    pub fn find_row(&self, value_of: impl Fn(usize) -> Option<usize>) -> Option<u32> {
        self.list()?.find(|number| value_of(self.crossed() + number))
    }

    /// The macros that a permutation defines: its row's, and then the crossed axes'.
    pub fn defines(&self, index: u64) -> impl Iterator<Item = (&str, &str)> {
        let crossed = self.axes[..self.crossed()]
            .iter()
            .enumerate()
            .filter_map(move |(number, axis)| axis.definition(self.value(index, number)));
        self.list.iter().flat_map(move |list| list.defines(self.row(index))).chain(crossed)
    }
}

/// For each of some values of an axis, its index among those of another.
pub(crate) fn positions(values: &[Option<String>], among: &[Option<String>]) -> Vec<Option<usize>> {
    let indices: FxHashMap<&Option<String>, usize> = among.iter().zip(0..).collect();
    values.iter().map(|value| indices.get(value).copied()).collect()
}
