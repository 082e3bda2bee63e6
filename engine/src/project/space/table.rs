//! A value for each permutation, as one reduced decision diagram for each row.
//!
//! It depends only on which permutation has which value, and not on how they were grouped. Its size follows the
//! distinctions that matter, and not the combinations of the axes.

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::{Cube, Region, Set, Sets, Space};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Entry {
    /// There is no such permutation.
    Excluded,
    Value(u32),
    /// An index into the table's nodes.
    Node(u32),
}

/// Chooses by a crossed axis. Its children choose only by later ones.
#[derive(PartialEq, Eq, Hash)]
pub(crate) struct Node {
    pub axis: usize,
    pub children: Box<[Entry]>,
}

pub(crate) struct Table {
    /// One for each row.
    pub roots: Vec<Entry>,
    /// Each comes after its children.
    pub nodes: IndexSet<Node, FxBuildHasher>,
}

struct Builder<'a> {
    sets: &'a Sets,
    /// Each group's cube and value.
    groups: Vec<(Cube, u32)>,
    rest: u32,
    nodes: IndexSet<Node, FxBuildHasher>,
    /// For the present row, by the next axis, the groups left and what is left of the set.
    known: FxHashMap<(usize, Vec<u32>, Set), Entry>,
    row: u32,
    steps_left: usize,
}

impl Table {
    /// A member has the value of the first of the `groups` that holds it, and `rest` if none does. None if the table
    /// takes more than `most_steps`.
    pub fn new<'a>(
        sets: &Sets,
        members: Set,
        groups: impl Iterator<Item = (&'a Region, u32)>,
        rest: u32,
        most_steps: usize,
    ) -> Option<Self> {
        let space = sets.space();
        let (mut by_row, mut cubes) = (vec![Vec::new(); space.row_count() as usize], Vec::new());
        let mut steps_left = most_steps;
        for (region, value) in groups {
            for row in space.rows_of(region) {
                steps_left = steps_left.checked_sub(1)?;
                by_row[row as usize].push(cubes.len() as u32);
            }
            cubes.push((region.cube, value));
        }
        let mut builder = Builder {
            sets,
            groups: cubes,
            rest,
            nodes: IndexSet::default(),
            known: FxHashMap::default(),
            row: 0,
            steps_left,
        };
        let mut roots = Vec::new();
        for (row, groups) in (0..).zip(by_row) {
            (builder.row, builder.known) = (row, FxHashMap::default());
            roots.push(builder.entry(0, groups, members, false)?);
        }
        Some(Self { roots, nodes: builder.nodes })
    }

    /// None if there is no such permutation.
    pub fn get(&self, space: &Space, index: u64) -> Option<u32> {
        let mut entry = self.roots[space.row(index) as usize];
        loop {
            match entry {
                Entry::Excluded => return None,
                Entry::Value(value) => return Some(value),
                Entry::Node(node) => {
                    let node = &self.nodes[node as usize];
                    entry = node.children[space.value(index, node.axis)];
                }
            }
        }
    }

    /// How many permutations have a value that passes the test.
    pub fn count(&self, space: &Space, passes: impl Fn(u32) -> bool) -> u64 {
        // For each node, the count in a row that would start at it.
        let mut counts: Vec<u64> = Vec::with_capacity(self.nodes.len());
        let count_of = |entry: &Entry, counts: &[u64]| match *entry {
            Entry::Excluded => 0,
            Entry::Value(value) => u64::from(passes(value)) * space.combinations(),
            Entry::Node(node) => counts[node as usize],
        };
        for node in &self.nodes {
            let shares = node.children.iter().map(|child| count_of(child, &counts) / node.children.len() as u64);
            counts.push(shares.sum());
        }
        self.roots.iter().map(|root| count_of(root, &counts)).sum()
    }

    /// A bit for each crossed axis that makes a difference.
    pub fn axes_used(&self) -> u64 {
        self.nodes.iter().fold(0, |axes, node| axes | 1 << node.axis)
    }
}

impl Builder<'_> {
    /// `may_repeat` says that a group went down several branches. Only then, or with no group, can one come here twice.
    fn entry(&mut self, first_axis: usize, groups: Vec<u32>, members: Set, may_repeat: bool) -> Option<Entry> {
        if members == Set::NONE {
            return Some(Entry::Excluded);
        }
        let fixed = groups.iter().fold(0, |fixed, &group| fixed | self.groups[group as usize].0.fixed);
        let later = fixed.checked_shr(first_axis as u32).unwrap_or(0);
        let next_fixed = (later != 0).then(|| first_axis + later.trailing_zeros() as usize);
        let Some(axis) = next_fixed.into_iter().chain(self.sets.branches(members).map(|(axis, _)| axis)).min() else {
            let is_member = self.sets.leaf_has(members, self.row);
            let value = groups.first().map_or(self.rest, |&group| self.groups[group as usize].1);
            return Some(if is_member { Entry::Value(value) } else { Entry::Excluded });
        };
        let may_repeat = may_repeat || groups.is_empty();
        let key = (axis, groups, members);
        if may_repeat && let Some(&entry) = self.known.get(&key) {
            return Some(entry);
        }
        let space = self.sets.space();
        let shared = key.1.iter().filter(|&&group| !self.groups[group as usize].0.fixes(axis)).count();
        self.steps_left = self.steps_left.checked_sub(space.len_of(axis) * (1 + shared))?;
        let mut by_value = vec![Vec::new(); space.len_of(axis)];
        for &group in &key.1 {
            let cube = self.groups[group as usize].0;
            if cube.fixes(axis) {
                by_value[space.value(cube.index, axis)].push(group);
            } else {
                by_value.iter_mut().for_each(|groups| groups.push(group));
            }
        }
        let mut children = Vec::new();
        for (value, groups) in by_value.into_iter().enumerate() {
            children.push(self.entry(
                axis + 1,
                groups,
                self.sets.child(members, axis, value),
                may_repeat || shared > 0,
            )?);
        }
        let entry = if children.iter().all(|&child| child == children[0]) {
            children[0]
        } else {
            Entry::Node(self.nodes.insert_full(Node { axis, children: children.into() }).0 as u32)
        };
        if may_repeat {
            self.known.insert(key, entry);
        }
        Some(entry)
    }
}
