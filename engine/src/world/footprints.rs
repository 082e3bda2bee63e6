//! Which parts of the source each group depends on. It is a record of its own, since only an editor and a run after
//! an edit read it.

use fixedbitset::FixedBitSet;
use indexmap::IndexSet;
use kiln_queries::base::digest::Digest;
use kiln_queries::base::symbol::Symbol;
use kiln_queries::syntax::preprocess::BranchKey;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use super::column::{GroupId, Pick};
use crate::base::records::{Kind, Record};

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Footprints {
    /// Equal to [`Groups::exploration`](super::Groups::exploration) if the two records belong together.
    pub exploration: Digest,
    /// Each branch that any group takes.
    keys: IndexSet<BranchKey, FxBuildHasher>,
    /// The branches that each group takes, one group after another, by their indices in `keys`.
    branches: Vec<u32>,
    /// Where each group's branches end.
    ends: Vec<usize>,
    /// Every name that any group's slice mentions. It may have more.
    pub used_names: FxHashSet<Symbol>,
}

impl Record for Footprints {
    const KIND: Kind = Kind::Footprints;
    /// The key of the groups.
    type Key = Digest;
}

impl Footprints {
    /// Adds the next group.
    pub fn push(&mut self, branches: &[BranchKey]) {
        self.branches.extend(branches.iter().map(|&key| self.keys.insert_full(key).0 as u32));
        self.ends.push(self.branches.len());
    }

    fn indices_of(&self, group: GroupId) -> &[u32] {
        let start = group.index().checked_sub(1).map_or(0, |previous| self.ends[previous]);
        &self.branches[start..self.ends[group.index()]]
    }

    /// Tells of a group whether it takes a branch that passes the test.
    pub fn takes(&self, passes: impl Fn(&BranchKey) -> bool) -> impl Fn(GroupId) -> bool {
        let passing: Vec<bool> = self.keys.iter().map(passes).collect();
        move |group| self.indices_of(group).iter().any(|&index| passing[index as usize])
    }

    pub fn is_taken(&self, branch: BranchKey) -> bool {
        self.keys.contains(&branch)
    }

    /// For each branch that is taken, the indices of the groups that take it.
    pub fn takers(&self) -> FxHashMap<BranchKey, FixedBitSet> {
        let mut takers = vec![FixedBitSet::with_capacity(self.ends.len()); self.keys.len()];
        for group in 0..self.ends.len() {
            for &index in self.indices_of(GroupId::new(group)) {
                takers[index as usize].insert(group);
            }
        }
        self.keys.iter().copied().zip(takers).collect()
    }

    /// The picked groups of several tables, and the names of all.
    pub fn gather(tables: &[&Self], picks: &[Pick], exploration: Digest) -> Self {
        let used_names = tables.iter().flat_map(|table| &table.used_names).copied().collect();
        let mut gathered = Self { exploration, used_names, ..Self::default() };
        let mut new_indices: Vec<_> = tables.iter().map(|table| vec![None; table.keys.len()]).collect();
        for pick in picks {
            let (table, new_indices) = (tables[pick.table as usize], &mut new_indices[pick.table as usize]);
            for &index in table.indices_of(pick.group) {
                let add = || gathered.keys.insert_full(table.keys[index as usize]).0 as u32;
                gathered.branches.push(*new_indices[index as usize].get_or_insert_with(add));
            }
            gathered.ends.push(gathered.branches.len());
        }
        gathered
    }
}
