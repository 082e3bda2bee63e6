//! The selected permutations of one shader, and how to speak of some of its groups.

use kiln_queries::base::digest::Digest;
use rustc_hash::FxHashSet;
use serde_json::Value;

use crate::base::sources::Sources;
use crate::project::space::{self, Set, Sets};
use crate::summary::suspects;
use crate::world::{AnalyzedShader, Column, GroupId};

pub(super) struct Scope<'a> {
    pub analyzed: &'a AnalyzedShader<'a>,
    sources: &'a Sources,
    pub sets: Sets,
    pub selected: Set,
    /// Those that have a selected permutation.
    pub groups: Vec<GroupId>,
}

impl<'a> Scope<'a> {
    pub fn new(analyzed: &'a AnalyzedShader<'a>, sources: &'a Sources) -> Self {
        let (sets, selected) = analyzed.shader.selected();
        let groups = analyzed.groups.ids().filter(|&group| analyzed.selects(group)).collect();
        Self { analyzed, sources, sets: sets.clone(), selected, groups }
    }

    pub fn distinct(&self, column: &Column<Option<Digest>>) -> usize {
        let present = self.groups.iter().filter(|&&group| column[group].is_some());
        present.map(|&group| column.value_id(group)).collect::<FxHashSet<_>>().len()
    }

    /// The lowest of their representatives, to order lists by.
    pub fn first(&self, groups: &[GroupId]) -> Option<u64> {
        groups.iter().map(|&group| self.analyzed.representative(group)).min()
    }

    pub fn set_of(&mut self, groups: &[GroupId]) -> Set {
        let set = self.analyzed.groups.set_of(groups, &mut self.sets);
        if self.selected == Set::ALL { set } else { self.sets.and(set, self.selected) }
    }

    /// Adds `condition` and `permutations` to an object.
    pub fn with_condition(&mut self, mut object: Value, groups: &[GroupId]) -> Value {
        let set = self.set_of(groups);
        let suspects = suspects(self.analyzed, groups, &[], self.sources);
        if let Some(fields) = object.as_object_mut() {
            fields.insert("condition".into(), space::describe(set, self.selected, &suspects, &mut self.sets).into());
            fields.insert("permutations".into(), self.sets.count(set).into());
        }
        object
    }
}
