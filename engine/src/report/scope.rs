//! The selected permutations of one sweep, and how to speak of some of its groups.

use kiln_queries::base::digest::Digest;
use rustc_hash::FxHashSet;
use serde_json::Value;

use crate::space::{self, Set, Sets};
use crate::world::{Column, Swept};

pub(super) struct Scope<'a> {
    pub swept: &'a Swept<'a>,
    pub sets: Sets,
    pub selected: Set,
    /// Those that have a selected permutation.
    pub groups: Vec<usize>,
}

impl<'a> Scope<'a> {
    pub fn new(swept: &'a Swept<'a>) -> Self {
        let (sets, selected) = swept.sweep.selected();
        let groups = (0..swept.groups.len()).filter(|&group| swept.sweep.selects(swept.groups.cubes[group])).collect();
        Self { swept, sets: sets.clone(), selected, groups }
    }

    pub fn distinct(&self, column: &Column<Option<Digest>>) -> usize {
        let present = self.groups.iter().filter(|&&group| column.get(group).is_some());
        present.map(|&group| column.handle(group)).collect::<FxHashSet<_>>().len()
    }

    /// Orders lists in a way that does not depend on thread timing, as the order of groups does.
    pub fn first(&self, groups: &[usize]) -> Option<u64> {
        groups.iter().map(|&group| self.swept.groups.cubes[group].index).min()
    }

    pub fn set_of(&mut self, groups: &[usize]) -> Set {
        let set = self.swept.groups.set_of(groups, &mut self.sets);
        if self.selected == Set::ALL { set } else { self.sets.and(set, self.selected) }
    }

    /// Adds `condition` and `permutations` to an object.
    pub fn with_condition(&mut self, mut object: Value, groups: &[usize]) -> Value {
        let set = self.set_of(groups);
        if let Some(fields) = object.as_object_mut() {
            fields.insert("condition".into(), space::describe(set, self.selected, &mut self.sets).into());
            fields.insert("permutations".into(), self.sets.count(set).into());
        }
        object
    }
}
