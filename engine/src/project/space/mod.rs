//! A shader's permutations. One is a number, and many are a cube or a set: nothing here lists them one by one.

mod constraint;
mod describe;
mod sets;
#[cfg(test)]
mod tests;

pub(crate) use constraint::{constraint, known_names, unknown_names};
pub(crate) use describe::describe;
use kiln_queries::syntax::preprocess::Axis;
use serde::{Deserialize, Serialize};
pub(crate) use sets::{DetachedSet, Set, Sets};

const MOST_AXES: usize = 64;
const MOST_PERMUTATIONS: u64 = 1 << 40;

#[derive(Clone, Debug, Default)]
pub(crate) struct Space {
    axes: Vec<Axis>,
    strides: Vec<u64>,
}

/// The permutations that agree with `index` on the axes whose bits are set in `fixed`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Cube {
    pub index: u64,
    pub fixed: u64,
}

impl Cube {
    pub fn fixes(self, axis: usize) -> bool {
        self.fixed >> axis & 1 == 1
    }
}

impl Space {
    pub fn new(axes: Vec<Axis>) -> Result<Self, String> {
        if axes.len() > MOST_AXES {
            return Err(format!("a shader may have at most {MOST_AXES} axes"));
        }
        let (mut strides, mut size) = (Vec::new(), 1u64);
        for axis in &axes {
            strides.push(size);
            size = size.saturating_mul(axis.values.len() as u64);
        }
        if size > MOST_PERMUTATIONS {
            return Err("a shader may have at most 2^40 permutations".into());
        }
        Ok(Self { axes, strides })
    }

    pub fn axes(&self) -> &[Axis] {
        &self.axes
    }

    pub fn len_of(&self, axis: usize) -> usize {
        self.axes[axis].values.len()
    }

    pub fn value(&self, index: u64, axis: usize) -> usize {
        (index / self.strides[axis] % self.len_of(axis) as u64) as usize
    }

    pub fn with(&self, cube: Cube, axis: usize, value: usize) -> Cube {
        let cleared = cube.index - self.value(cube.index, axis) as u64 * self.strides[axis];
        Cube { index: cleared + value as u64 * self.strides[axis], fixed: cube.fixed | 1 << axis }
    }

    /// The permutation of this space that agrees with one of a space that has all its axes.
    pub fn translate(&self, other: &Self, index: u64) -> u64 {
        let value = |axis: &Axis| {
            let theirs = other.axes.iter().position(|theirs| theirs.name == axis.name)?;
            axis.values.iter().position(|value| *value == other.axes[theirs].values[other.value(index, theirs)])
        };
        self.axes.iter().zip(&self.strides).map(|(axis, stride)| value(axis).unwrap_or(0) as u64 * stride).sum()
    }

    pub fn holds(&self, cube: Cube, index: u64) -> bool {
        (0..self.axes.len()).all(|axis| !cube.fixes(axis) || self.value(index, axis) == self.value(cube.index, axis))
    }

    /// The macros that a permutation defines.
    pub fn defines(&self, index: u64) -> impl Iterator<Item = (&str, &str)> {
        let values =
            self.axes.iter().enumerate().map(move |(number, axis)| (axis, &axis.values[self.value(index, number)]));
        values.filter_map(|(axis, value)| Some((axis.name.as_str(), value.as_deref()?)))
    }
}
