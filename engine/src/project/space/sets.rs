//! Sets of permutations, as reduced decision diagrams over the crossed axes. A leaf is a set of rows.

use std::ops::Range;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use super::runs::Runs;
use super::{Cube, Region, Rows, Space};

/// A handle into [`Sets`]. Equal sets have equal handles.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Set(u32);

impl Set {
    pub const NONE: Self = Self(0);
    pub const ALL: Self = Self(1);
}

/// The handle of the first node, after the two that have none.
const FIRST_NODE: u32 = 2;

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
enum Node {
    /// Its children split only on later axes.
    Split { axis: usize, children: Runs },
    /// Some of the rows, but not all.
    Leaf(Rows),
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Sets {
    #[serde(skip)]
    space: Space,
    nodes: IndexSet<Node, FxBuildHasher>,
    /// How many more children may be worked out. See [`Self::within`].
    #[serde(skip)]
    steps_left: usize,
}

/// A set with its own nodes, so that it can be stored and added to other [`Sets`] of the same space.
#[derive(Serialize, Deserialize)]
pub(crate) struct DetachedSet {
    nodes: Vec<Node>,
    root: Set,
}

#[derive(Clone, Copy, PartialEq)]
enum Operation {
    And,
    Or,
    Without,
}

impl Sets {
    pub fn new(space: &Space) -> Self {
        Self { space: space.clone(), nodes: IndexSet::default(), steps_left: usize::MAX }
    }

    /// None if `work` takes more than this many steps. Some sets have only exponentially large diagrams.
    pub fn within<T>(&mut self, steps: usize, work: impl FnOnce(&mut Self) -> T) -> Option<T> {
        self.steps_left = steps;
        let result = work(self);
        (std::mem::replace(&mut self.steps_left, usize::MAX) > 0).then_some(result)
    }

    pub fn space(&self) -> &Space {
        &self.space
    }

    fn node(&self, set: Set) -> Option<&Node> {
        self.nodes.get_index(set.0.checked_sub(FIRST_NODE)? as usize)
    }

    /// The first axis that a set splits on, with a child for each value. None for a leaf.
    pub(super) fn branches(&self, set: Set) -> Option<(usize, &Runs)> {
        match self.node(set)? {
            Node::Split { axis, children } => Some((*axis, children)),
            Node::Leaf(_) => None,
        }
    }

    /// A leaf's rows, as a region of the whole cube.
    pub(super) fn leaf_region(&self, leaf: Set) -> Region {
        let rows = match self.node(leaf) {
            Some(Node::Leaf(rows)) => Some(rows.clone()),
            _ => (leaf == Set::NONE).then(Rows::default),
        };
        Region { cube: Cube::default(), rows }
    }

    pub(super) fn leaf_has(&self, leaf: Set, row: u32) -> bool {
        matches!(self.node(leaf), Some(Node::Leaf(rows)) if rows.contains(row)) || leaf == Set::ALL
    }

    fn intern(&mut self, node: Node) -> Set {
        Set(self.nodes.insert_full(node).0 as u32 + FIRST_NODE)
    }

    /// The children must not split on `axis` or an earlier one.
    fn split(&mut self, axis: usize, children: Runs) -> Set {
        children.only_child().unwrap_or_else(|| self.intern(Node::Split { axis, children }))
    }

    fn leaf(&mut self, rows: Rows) -> Set {
        match rows.len() as u32 {
            0 => Set::NONE,
            count if count == self.space.row_count() => Set::ALL,
            _ => self.intern(Node::Leaf(rows)),
        }
    }

    /// The permutations whose value on each axis passes the test.
    pub fn product(&mut self, admits: impl Fn(usize, usize) -> bool) -> Set {
        let space = self.space.clone();
        let is_narrowed = |&axis: &usize| !(0..space.len_of(axis)).all(|value| admits(axis, value));
        let narrowed: Vec<usize> = (space.crossed()..space.axes().len()).filter(is_narrowed).collect();
        let is_admitted = |&row: &u32| narrowed.iter().all(|&axis| admits(axis, space.row_value(row, axis)));
        let mut set = if narrowed.is_empty() {
            Set::ALL
        } else {
            self.leaf((0..space.row_count()).filter(is_admitted).collect())
        };
        for axis in (0..space.crossed()).rev() {
            let children =
                (0..space.len_of(axis)).map(|value| (value + 1, if admits(axis, value) { set } else { Set::NONE }));
            set = self.split(axis, children.collect());
        }
        set
    }

    /// The permutations that have this value on this axis.
    pub fn having(&mut self, axis: usize, value: usize) -> Set {
        self.having_any(axis, value..value + 1)
    }

    pub(super) fn having_any(&mut self, axis: usize, values: Range<usize>) -> Set {
        if axis >= self.space.crossed() {
            return self.product(|other, value| other != axis || values.contains(&value));
        }
        let children = [(values.start, Set::NONE), (values.end, Set::ALL), (self.space.len_of(axis), Set::NONE)];
        self.split(axis, children.into_iter().collect())
    }

    pub fn of_regions<'a>(&mut self, regions: impl IntoIterator<Item = &'a Region>) -> Set {
        self.of_regions_from(0, &mut regions.into_iter().map(|region| (region, None)).collect::<Vec<_>>())
    }

    /// Each region has room beside it for its value of the axis, which takes two divisions to find.
    fn of_regions_from(&mut self, axis: usize, regions: &mut [(&Region, Option<usize>)]) -> Set {
        let fixes_no_more = |region: &Region| region.cube.fixed.checked_shr(axis as u32).unwrap_or(0) == 0;
        if regions.iter().any(|(region, _)| fixes_no_more(region) && region.rows.is_none()) {
            return Set::ALL;
        }
        if regions.iter().all(|(region, _)| fixes_no_more(region)) {
            return self.leaf(regions.iter().flat_map(|(region, _)| self.space.rows_of(region)).collect());
        }
        if !self.spend(axis) {
            return Set::NONE;
        }
        let space = self.space.clone();
        for (region, value) in &mut *regions {
            *value = region.cube.fixes(axis).then(|| space.value(region.cube.index, axis));
        }
        regions.sort_unstable_by_key(|&(_, value)| value);
        let (mut children, mut free) = (Runs::default(), Set::NONE);
        for run in regions.chunk_by_mut(|a, b| a.1 == b.1) {
            match run[0].1 {
                Some(value) => {
                    children.push(value, Set::NONE);
                    children.push(value + 1, self.of_regions_from(axis + 1, run));
                }
                None => free = self.of_regions_from(axis + 1, run),
            }
        }
        children.push(space.len_of(axis), Set::NONE);
        let fixed = self.split(axis, children);
        self.or(fixed, free)
    }

    pub fn and(&mut self, a: Set, b: Set) -> Set {
        self.combine(a, b, Operation::And, &mut FxHashMap::default())
    }

    pub fn or(&mut self, a: Set, b: Set) -> Set {
        self.combine(a, b, Operation::Or, &mut FxHashMap::default())
    }

    pub fn without(&mut self, a: Set, b: Set) -> Set {
        self.combine(a, b, Operation::Without, &mut FxHashMap::default())
    }

    /// Each item of `firsts` with each of `seconds` whose set has members in common with its own, in that order, and
    /// those members. Sets that miss each other are passed over many at a time.
    pub fn overlaps<T: Copy>(&mut self, firsts: &[(T, Set)], seconds: &[(T, Set)]) -> Vec<(T, T, Set)> {
        // A binary tree of unions. The children of a node are at twice its place, and just after that.
        let leaves = seconds.len().next_power_of_two();
        let mut unions = vec![Set::NONE; 2 * leaves];
        unions[leaves..].iter_mut().zip(seconds).for_each(|(leaf, second)| *leaf = second.1);
        for node in (1..leaves).rev() {
            unions[node] = self.or(unions[2 * node], unions[2 * node + 1]);
        }
        let mut found = Vec::new();
        for &(first, set) in firsts {
            let mut pending = vec![1];
            while let Some(node) = pending.pop() {
                match self.and(set, unions[node]) {
                    Set::NONE => {}
                    common if node >= leaves => found.push((first, seconds[node - leaves].0, common)),
                    _ => pending.extend([2 * node + 1, 2 * node]),
                }
            }
        }
        found
    }

    fn combine(&mut self, a: Set, b: Set, operation: Operation, known: &mut FxHashMap<(Set, Set), Set>) -> Set {
        use Operation::{And, Or, Without};
        match (operation, a, b) {
            (And, Set::NONE, _) | (And, _, Set::NONE) | (Without, Set::NONE, _) | (Without, _, Set::ALL) => {
                return Set::NONE;
            }
            (Or, Set::ALL, _) | (Or, _, Set::ALL) => return Set::ALL,
            (And, Set::ALL, other)
            | (And, other, Set::ALL)
            | (Or, Set::NONE, other)
            | (Or | Without, other, Set::NONE) => {
                return other;
            }
            _ => {}
        }
        if let Some(&set) = known.get(&(a, b)) {
            return set;
        }
        let set = match [a, b].iter().filter_map(|&set| Some(self.branches(set)?.0)).min() {
            None => self.combine_leaves(a, b, operation),
            Some(axis) if !self.spend(axis) => return Set::NONE,
            Some(axis) => {
                let (mut children, mut value) = (Runs::default(), 0);
                while value < self.space.len_of(axis) {
                    let [(first, first_end), (second, second_end)] = [a, b].map(|set| self.run_at(set, axis, value));
                    value = first_end.min(second_end);
                    children.push(value, self.combine(first, second, operation, known));
                }
                self.split(axis, children)
            }
        };
        known.insert((a, b), set);
        set
    }

    fn combine_leaves(&mut self, a: Set, b: Set, operation: Operation) -> Set {
        let (first, second) = (self.leaf_region(a), self.leaf_region(b));
        let rows = match (operation, &first.rows, &second.rows) {
            (Operation::And, Some(first), Some(second)) => first.common(second).collect(),
            (Operation::Or, ..) => self.space.rows_of(&first).chain(self.space.rows_of(&second)).collect(),
            _ => self
                .space
                .rows_of(&first)
                .filter(|&row| self.leaf_has(b, row) == (operation == Operation::And))
                .collect(),
        };
        self.leaf(rows)
    }

    /// Counts the children of one node. False once no step is left.
    fn spend(&mut self, axis: usize) -> bool {
        self.steps_left = self.steps_left.saturating_sub(self.space.len_of(axis));
        self.steps_left > 0
    }

    /// The set must not split on an earlier axis.
    pub(super) fn child(&self, set: Set, axis: usize, value: usize) -> Set {
        self.run_at(set, axis, value).0
    }

    /// That child, and the first later value that has another.
    fn run_at(&self, set: Set, axis: usize, value: usize) -> (Set, usize) {
        match self.branches(set) {
            Some((own, children)) if own == axis => children.at(value),
            _ => (set, self.space.len_of(axis)),
        }
    }

    /// The permutations that would be members if they had this value on this crossed axis.
    pub fn given(&mut self, set: Set, axis: usize, value: usize) -> Set {
        self.given_with(set, axis, value, &mut FxHashMap::default())
    }

    fn given_with(&mut self, set: Set, axis: usize, value: usize, known: &mut FxHashMap<Set, Set>) -> Set {
        let Some((own, children)) = self.branches(set).filter(|(own, _)| *own < axis) else {
            return self.child(set, axis, value);
        };
        if let Some(&given) = known.get(&set) {
            return given;
        }
        let children = children.clone();
        let children =
            children.iter().map(|(values, child)| (values.end, self.given_with(child, axis, value, known))).collect();
        let given = self.split(own, children);
        known.insert(set, given);
        given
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
        if let Some(&copied) = known.get(&set) {
            return copied;
        }
        let copied = match node_of(set) {
            None => return set,
            Some(Node::Leaf(rows)) => self.leaf(rows.clone()),
            Some(Node::Split { axis, children }) => {
                let children =
                    children.iter().map(|(values, child)| (values.end, self.copy(node_of, child, known))).collect();
                self.split(*axis, children)
            }
        };
        known.insert(set, copied);
        copied
    }

    pub fn first(&self, set: Set) -> Option<u64> {
        self.first_in(set, &Region::default())
    }

    /// The member that has `rank` others before it, with the first axis changing slowest and the row fastest.
    pub fn nth(&self, mut set: Set, mut rank: u64) -> u64 {
        let (mut cube, mut known) = (Cube::default(), FxHashMap::default());
        for axis in 0..self.space.crossed() {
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
        self.space.in_row(cube.index, self.space.rows_of(&self.leaf_region(set)).nth(rank as usize).unwrap_or(0))
    }

    /// Every member, in the order of [`Self::nth`]. The caller has made sure that they are few.
    pub fn members(&self, set: Set) -> Vec<u64> {
        let mut parts = vec![(Cube::default(), set)];
        for axis in 0..self.space.crossed() {
            let split = |(cube, set)| {
                (0..self.space.len_of(axis))
                    .map(move |value| (self.space.with(cube, axis, value), self.child(set, axis, value)))
            };
            parts = parts.into_iter().flat_map(split).filter(|(_, set)| *set != Set::NONE).collect();
        }
        let mut members = Vec::new();
        for (cube, leaf) in parts {
            members.extend(self.space.rows_of(&self.leaf_region(leaf)).map(|row| self.space.in_row(cube.index, row)));
        }
        members
    }

    pub fn count(&self, set: Set) -> u64 {
        self.count_from(0, set, &mut FxHashMap::default())
    }

    fn count_from(&self, axis: usize, set: Set, known: &mut FxHashMap<Set, u64>) -> u64 {
        let next_axis = self.branches(set).map_or(self.space.crossed(), |(axis, _)| axis);
        let skipped: u64 = (axis..next_axis).map(|axis| self.space.len_of(axis) as u64).product();
        let own = match (self.node(set), known.get(&set)) {
            (None, _) => u64::from(set == Set::ALL) * u64::from(self.space.row_count()),
            (Some(Node::Leaf(rows)), _) => rows.len() as u64,
            (_, Some(&count)) => count,
            (Some(Node::Split { children, .. }), None) => {
                let of_run = |(values, child): (Range<usize>, Set)| {
                    values.len() as u64 * self.count_from(next_axis + 1, child, known)
                };
                let count = children.iter().map(of_run).sum();
                known.insert(set, count);
                count
            }
        };
        own * skipped
    }

    /// The member of the region with the earliest values. On a free axis that the set does not split on, it has the
    /// value of the cube's index.
    pub fn first_in(&self, set: Set, region: &Region) -> Option<u64> {
        self.search(set, region.cube, region, &mut FxHashSet::default())
    }

    fn search(&self, set: Set, cube: Cube, region: &Region, dead_ends: &mut FxHashSet<Set>) -> Option<u64> {
        if set == Set::NONE || dead_ends.contains(&set) {
            return None;
        }
        let found = match (self.node(set), &region.rows) {
            (Some(Node::Split { axis, children }), _) if cube.fixes(*axis) => {
                self.search(children.at(self.space.value(cube.index, *axis)).0, cube, region, dead_ends)
            }
            (Some(Node::Split { axis, children }), _) => children.iter().find_map(|(values, child)| {
                self.search(child, self.space.with(cube, *axis, values.start), region, dead_ends)
            }),
            (Some(Node::Leaf(own)), Some(rows)) => {
                own.common(rows).next().map(|row| self.space.in_row(cube.index, row))
            }
            (Some(Node::Leaf(rows)), None) | (None, Some(rows)) => {
                rows.first().map(|&row| self.space.in_row(cube.index, row))
            }
            (None, None) => Some(self.space.in_row(cube.index, 0)),
        };
        if found.is_none() {
            dead_ends.insert(set);
        }
        found
    }

    /// The rows in which the set has a member of the region.
    pub fn rows_in(&self, set: Set, region: &Region) -> Rows {
        let mut rows = Vec::new();
        for leaf in self.reachable(set, region.cube).into_iter().filter(|&set| self.branches(set).is_none()) {
            match (self.node(leaf), &region.rows) {
                (Some(Node::Leaf(own)), None) => rows.extend(own.iter()),
                _ => rows.extend(self.space.rows_of(region).filter(|&row| self.leaf_has(leaf, row))),
            }
        }
        rows.into_iter().collect()
    }

    /// A bit for each crossed axis that membership depends on.
    pub fn support(&self, set: Set) -> u64 {
        let splits = self.reachable(set, Cube::default()).into_iter().filter_map(|set| self.branches(set));
        splits.fold(0, |axes, (axis, _)| axes | 1 << axis)
    }

    /// The set's nodes that the cube's permutations pass through.
    fn reachable(&self, set: Set, cube: Cube) -> FxHashSet<Set> {
        let (mut pending, mut seen) = (vec![set], FxHashSet::default());
        while let Some(set) = pending.pop() {
            if set == Set::NONE || !seen.insert(set) {
                continue;
            }
            match self.branches(set) {
                Some((axis, children)) if cube.fixes(axis) => {
                    pending.push(children.at(self.space.value(cube.index, axis)).0)
                }
                Some((_, children)) => pending.extend(children.iter().map(|(_, child)| child)),
                None => {}
            }
        }
        seen
    }
}
