//! Sets of permutations, as reduced decision diagrams over the axes.

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use super::{Cube, Space};

/// A handle into [`Sets`]. Equal sets have equal handles.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Set(u32);

impl Set {
    pub const NONE: Self = Self(0);
    pub const ALL: Self = Self(1);
}

/// The handle of the first node, after the two that have none.
const FIRST_NODE: u32 = 2;

/// Splits on one axis; its children split only on later ones.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
struct Node {
    axis: usize,
    children: Box<[Set]>,
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Sets {
    #[serde(skip)]
    space: Space,
    nodes: IndexSet<Node, FxBuildHasher>,
    /// Children that combining sets may still work out. See [`Self::within`].
    #[serde(skip)]
    room: usize,
}

/// A set with its own nodes, so that it can be stored and added to other [`Sets`] of the same space.
#[derive(Serialize, Deserialize)]
pub(crate) struct DetachedSet {
    nodes: Vec<Node>,
    root: Set,
}

type Operation = fn(bool, bool) -> bool;

impl Sets {
    pub fn new(space: &Space) -> Self {
        Self { space: space.clone(), nodes: IndexSet::default(), room: usize::MAX }
    }

    /// None if `work` takes more than this many steps. Some sets have only exponentially large diagrams.
    pub fn within<T>(&mut self, steps: usize, work: impl FnOnce(&mut Self) -> T) -> Option<T> {
        self.room = steps;
        let result = work(self);
        (std::mem::replace(&mut self.room, usize::MAX) > 0).then_some(result)
    }

    pub fn space(&self) -> &Space {
        &self.space
    }

    fn node(&self, set: Set) -> Option<&Node> {
        self.nodes.get_index((set.0 as usize).checked_sub(FIRST_NODE as usize)?)
    }

    /// The children must not split on `axis` or an earlier one.
    fn split(&mut self, axis: usize, children: Box<[Set]>) -> Set {
        match *children {
            [first, ref rest @ ..] if rest.iter().all(|&child| child == first) => first,
            _ => Set(self.nodes.insert_full(Node { axis, children }).0 as u32 + FIRST_NODE),
        }
    }

    /// The permutations whose value on each axis passes the test.
    pub fn product(&mut self, admits: impl Fn(usize, usize) -> bool) -> Set {
        (0..self.space.axes().len()).rev().fold(Set::ALL, |rest, axis| {
            let children = (0..self.space.len_of(axis)).map(|value| if admits(axis, value) { rest } else { Set::NONE });
            self.split(axis, children.collect())
        })
    }

    pub fn of_cubes(&mut self, cubes: &mut [Cube]) -> Set {
        self.of_cubes_from(0, cubes)
    }

    fn of_cubes_from(&mut self, axis: usize, cubes: &mut [Cube]) -> Set {
        if cubes.is_empty() {
            return Set::NONE;
        }
        // A cube that fixes no further axis holds all the others.
        if axis == self.space.axes().len() || cubes.iter().any(|cube| cube.fixed >> axis == 0) {
            return Set::ALL;
        }
        if !self.spend(axis) {
            return Set::NONE;
        }
        let key = |space: &Space, cube: &Cube| cube.fixes(axis).then(|| space.value(cube.index, axis));
        cubes.sort_unstable_by_key(|cube| key(&self.space, cube));
        let (mut children, mut free, mut rest) = (vec![Set::NONE; self.space.len_of(axis)], Set::NONE, cubes);
        while let Some(value) = rest.first().map(|cube| key(&self.space, cube)) {
            let (run, later) = rest.split_at_mut(rest.partition_point(|cube| key(&self.space, cube) == value));
            *value.map_or(&mut free, |value| &mut children[value]) = self.of_cubes_from(axis + 1, run);
            rest = later;
        }
        let fixed = self.split(axis, children.into());
        self.or(fixed, free)
    }

    pub fn and(&mut self, a: Set, b: Set) -> Set {
        self.combine(a, b, |a, b| a && b, &mut FxHashMap::default())
    }

    pub fn or(&mut self, a: Set, b: Set) -> Set {
        self.combine(a, b, |a, b| a || b, &mut FxHashMap::default())
    }

    pub fn without(&mut self, a: Set, b: Set) -> Set {
        self.combine(a, b, |a, b| a && !b, &mut FxHashMap::default())
    }

    fn combine(&mut self, a: Set, b: Set, operation: Operation, known: &mut FxHashMap<(Set, Set), Set>) -> Set {
        let Some(axis) = [a, b].iter().filter_map(|&set| Some(self.node(set)?.axis)).min() else {
            return if operation(a == Set::ALL, b == Set::ALL) { Set::ALL } else { Set::NONE };
        };
        if b == Set::NONE && operation(true, false) {
            return a;
        }
        if let Some(&set) = known.get(&(a, b)) {
            return set;
        }
        if !self.spend(axis) {
            return Set::NONE;
        }
        let children = (0..self.space.len_of(axis))
            .map(|value| self.combine(self.child(a, axis, value), self.child(b, axis, value), operation, known));
        let children = children.collect();
        let set = self.split(axis, children);
        known.insert((a, b), set);
        set
    }

    /// Counts the children of one node. False once there is no room left.
    fn spend(&mut self, axis: usize) -> bool {
        self.room = self.room.saturating_sub(self.space.len_of(axis));
        self.room > 0
    }

    fn child(&self, set: Set, axis: usize, value: usize) -> Set {
        self.node(set).filter(|node| node.axis == axis).map_or(set, |node| node.children[value])
    }

    /// The permutations that would be members if they had this value on this axis.
    pub fn given(&mut self, set: Set, axis: usize, value: usize) -> Set {
        self.given_with(set, axis, value, &mut FxHashMap::default())
    }

    fn given_with(&mut self, set: Set, axis: usize, value: usize, known: &mut FxHashMap<Set, Set>) -> Set {
        let Some(node) = self.node(set).filter(|node| node.axis < axis).cloned() else {
            return self.child(set, axis, value);
        };
        if let Some(&given) = known.get(&set) {
            return given;
        }
        let children = node.children.iter().map(|&child| self.given_with(child, axis, value, known)).collect();
        let given = self.split(node.axis, children);
        known.insert(set, given);
        given
    }

    /// A set of another space. Axes match by name and values by text; an axis that this space lacks may be anything.
    pub fn import(&mut self, other: &Self, set: Set) -> Set {
        self.import_with(other, set, &mut FxHashMap::default())
    }

    fn import_with(&mut self, other: &Self, set: Set, known: &mut FxHashMap<Set, Set>) -> Set {
        let Some(node) = other.node(set) else { return set };
        if let Some(&imported) = known.get(&set) {
            return imported;
        }
        let theirs = &other.space.axes()[node.axis];
        let own = self.space.axes().iter().position(|axis| axis.name == theirs.name);
        let mut imported = Set::NONE;
        for (value, &child) in theirs.values.iter().zip(&node.children) {
            let mut part = self.import_with(other, child, known);
            if let Some(own) = own {
                let choices =
                    self.space.axes()[own].values.iter().map(|own| if own == value { Set::ALL } else { Set::NONE });
                let has_value = self.split(own, choices.collect());
                part = self.and(part, has_value);
            }
            imported = self.or(imported, part);
        }
        known.insert(set, imported);
        imported
    }

    pub fn detach(&self, set: Set) -> DetachedSet {
        let mut own = Self::new(&self.space);
        let root = own.copy(&|set| self.node(set), set, &mut FxHashMap::default());
        DetachedSet { nodes: own.nodes.into_iter().collect(), root }
    }

    pub fn attach(&mut self, detached: &DetachedSet) -> Set {
        let node_of = |set: Set| detached.nodes.get(set.0.checked_sub(FIRST_NODE)? as usize);
        self.copy(&node_of, detached.root, &mut FxHashMap::default())
    }

    fn copy<'a>(
        &mut self,
        node_of: &impl Fn(Set) -> Option<&'a Node>,
        set: Set,
        known: &mut FxHashMap<Set, Set>,
    ) -> Set {
        let Some(node) = node_of(set) else { return set };
        if let Some(&copied) = known.get(&set) {
            return copied;
        }
        let children = node.children.iter().map(|&child| self.copy(node_of, child, known)).collect();
        let copied = self.split(node.axis, children);
        known.insert(set, copied);
        copied
    }

    pub fn first(&self, set: Set) -> Option<u64> {
        self.first_in(set, Cube::default())
    }

    /// The member that has `rank` others before it, with the first axis changing slowest.
    pub fn nth(&self, mut set: Set, mut rank: u64) -> u64 {
        let (mut cube, mut known) = (Cube::default(), FxHashMap::default());
        for axis in 0..self.space.axes().len() {
            for value in 0..self.space.len_of(axis) {
                let child = self.child(set, axis, value);
                let count = self.count_from(axis + 1, child, &mut known);
                if rank < count {
                    (cube, set) = (self.space.with(cube, axis, value), child);
                    break;
                }
                rank -= count;
            }
        }
        cube.index
    }

    pub fn contains(&self, mut set: Set, index: u64) -> bool {
        while let Some(node) = self.node(set) {
            set = node.children[self.space.value(index, node.axis)];
        }
        set == Set::ALL
    }

    pub fn count(&self, set: Set) -> u64 {
        self.count_from(0, set, &mut FxHashMap::default())
    }

    fn count_from(&self, axis: usize, set: Set, known: &mut FxHashMap<Set, u64>) -> u64 {
        let node = self.node(set);
        let skipped: u64 = (axis..node.map_or(self.space.axes().len(), |node| node.axis))
            .map(|axis| self.space.len_of(axis) as u64)
            .product();
        let Some(node) = node else { return if set == Set::ALL { skipped } else { 0 } };
        let own = known
            .get(&set)
            .copied()
            .unwrap_or_else(|| node.children.iter().map(|&child| self.count_from(node.axis + 1, child, known)).sum());
        known.insert(set, own);
        own * skipped
    }

    /// The member of the cube with the earliest values. The cube's index must be 0 on its free axes.
    pub fn first_in(&self, set: Set, cube: Cube) -> Option<u64> {
        self.search(set, cube, &mut FxHashSet::default())
    }

    fn search(&self, set: Set, cube: Cube, dead_ends: &mut FxHashSet<Set>) -> Option<u64> {
        let Some(node) = self.node(set) else { return (set == Set::ALL).then_some(cube.index) };
        if dead_ends.contains(&set) {
            return None;
        }
        let own = self.space.value(cube.index, node.axis);
        let mut values = if cube.fixes(node.axis) { own..own + 1 } else { 0..node.children.len() };
        let found = values
            .find_map(|value| self.search(node.children[value], self.space.with(cube, node.axis, value), dead_ends));
        dead_ends.extend(found.is_none().then_some(set));
        found
    }

    /// A bit for each axis that membership depends on.
    pub fn support(&self, set: Set) -> u64 {
        let (mut pending, mut seen, mut axes) = (vec![set], FxHashSet::default(), 0);
        while let Some(set) = pending.pop() {
            if let Some(node) = self.node(set)
                && seen.insert(set)
            {
                axes |= 1 << node.axis;
                pending.extend(&node.children);
            }
        }
        axes
    }
}
