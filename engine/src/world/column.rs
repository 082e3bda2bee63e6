//! Columns whose rows repeat.

use std::hash::Hash;

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;
use serde::{Deserialize, Serialize};

/// A value per group, stored as a handle to one of the distinct values.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Column<T: Eq + Hash> {
    distinct: IndexSet<T, FxBuildHasher>,
    handles: Vec<u32>,
}

impl<T: Eq + Hash> Default for Column<T> {
    fn default() -> Self {
        Self { distinct: IndexSet::default(), handles: Vec::new() }
    }
}

impl<T: Eq + Hash> Column<T> {
    pub fn push(&mut self, value: T) {
        self.handles.push(self.distinct.insert_full(value).0 as u32);
    }

    pub fn len(&self) -> usize {
        self.handles.len()
    }

    pub fn handle(&self, group: usize) -> usize {
        self.handles[group] as usize
    }

    pub fn get(&self, group: usize) -> &T {
        &self.distinct[self.handle(group)]
    }

    pub fn distinct(&self) -> &IndexSet<T, FxBuildHasher> {
        &self.distinct
    }

    /// For each distinct value, the groups that have it.
    pub fn groups(&self) -> Vec<Vec<usize>> {
        let mut groups = vec![Vec::new(); self.distinct.len()];
        self.handles.iter().enumerate().for_each(|(group, &handle)| groups[handle as usize].push(group));
        groups
    }
}

impl<T: Eq + Hash> FromIterator<T> for Column<T> {
    fn from_iter<I: IntoIterator<Item = T>>(values: I) -> Self {
        let mut column = Self::default();
        values.into_iter().for_each(|value| column.push(value));
        column
    }
}
