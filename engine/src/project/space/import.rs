//! Two spaces side by side. Axes match by name and values by text, whether they are crossed or listed.

use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{Axis, Cube, ListBuilder, Region, Rows, Set, Sets, Space, positions};

/// The macros that a row defines among some that are chosen, with their values, sorted by name.
type Key<'a> = Vec<(&'a str, &'a str)>;

impl Space {
    fn is_listed(&self, name: &str) -> bool {
        self.axis_named(name).is_some_and(|axis| axis >= self.crossed())
    }

    /// Whether both have the very same list, as one shader and its other targets do. Rows then need no matching.
    fn shares_list_with(&self, other: &Self) -> bool {
        self.list.as_ref().zip(other.list.as_ref()).is_some_and(|(own, theirs)| Arc::ptr_eq(own, theirs))
    }

    /// For each row, its defines of the macros that both spaces list.
    fn shared_keys<'a>(&'a self, other: &Self) -> Vec<Key<'a>> {
        let Some(list) = self.list() else { return vec![Key::new()] };
        let is_shared: Vec<bool> = list.macros.iter().map(|axis| other.is_listed(&axis.name)).collect();
        let key = |row| {
            let shared = list.values(row).filter(|&(number, _)| is_shared[number]);
            let text = |(number, value): (usize, usize)| {
                let axis = &list.macros[number];
                Some((axis.name.as_str(), axis.values[value].as_deref()?))
            };
            let mut key: Key = shared.filter_map(text).collect();
            key.sort_unstable();
            key
        };
        (0..list.len()).map(key).collect()
    }

    fn rows_by_shared_key<'a>(&'a self, other: &Self) -> FxHashMap<Key<'a>, Vec<u32>> {
        let mut rows: FxHashMap<Key, Vec<u32>> = FxHashMap::default();
        for (row, key) in (0..).zip(self.shared_keys(other)) {
            rows.entry(key).or_default().push(row);
        }
        rows
    }

    /// Each of this space's listed axes that `other` crosses, with its number there.
    fn crossed_by(&self, other: &Self) -> Vec<(usize, usize)> {
        let theirs = |axis: usize| other.axis_named(&self.axes[axis].name).filter(|&theirs| theirs < other.crossed());
        (self.crossed()..self.axes.len()).filter_map(|axis| Some((axis, theirs(axis)?))).collect()
    }

    /// The cube of `other` that agrees with a row on these pairs of axes. None if it lacks one of the values.
    fn cube_for_row(&self, row: u32, pairs: &[(usize, usize)], other: &Self) -> Option<Cube> {
        pairs.iter().try_fold(Cube::default(), |cube, &(own, theirs)| {
            let text = &self.axes[own].values[self.row_value(row, own)];
            Some(other.with(cube, theirs, other.axes[theirs].values.iter().position(|value| value == text)?))
        })
    }

    /// Axes match by name, so two that set one keyword under different names would pass for independent ones.
    fn check_keywords(&self, other: &Self) -> Result<(), String> {
        for own in self.axes.iter().filter(|axis| axis.is_one_of) {
            let meets = |theirs: &&Axis| {
                theirs.name == own.name || theirs.macros().any(|name| own.value_of_keyword(name).is_some())
            };
            if let Some(theirs) = other.axes.iter().filter(meets).find(|it| !it.is_one_of || it.name != own.name) {
                let (own, theirs) = (&own.name, &theirs.name);
                return Err(format!(
                    "the `one-of` axis `{own}` overlaps with `{theirs}`; give both stages the same axis"
                ));
            }
        }
        Ok(())
    }

    /// The space whose permutations are the pairs that agree on every axis that both have.
    pub fn join(&self, other: &Self) -> Result<Self, String> {
        let mut axes = Vec::new();
        for (space, counterpart) in [(self, other), (other, self)] {
            space.check_keywords(counterpart)?;
            for axis in space.axes[..space.crossed()].iter().filter(|axis| !counterpart.is_listed(&axis.name)) {
                match axes.iter_mut().find(|shared: &&mut Axis| shared.name == axis.name) {
                    Some(shared) => {
                        let mut theirs = positions(&shared.values, &axis.values).into_iter();
                        shared.values.retain(|_| theirs.next().flatten().is_some());
                    }
                    None => axes.push(axis.clone()),
                }
            }
        }
        if let Some(axis) = axes.iter().find(|axis| axis.values.is_empty()) {
            return Err(format!("they have no value of `{}` in common", axis.name));
        }
        if self.shares_list_with(other) || (self.list.is_none() && other.list.is_none()) {
            return Self::new(axes, self.list.clone());
        }
        let mut joined = ListBuilder::default();
        // A macro that no pair defines must still be an axis.
        let listed = [self, other].into_iter().flat_map(|space| &space.axes[space.crossed()..]);
        joined.declare(listed.map(|axis| axis.name.as_str()));
        let (their_rows, own_pairs, their_pairs) =
            (other.rows_by_shared_key(self), self.crossed_by(other), other.crossed_by(self));
        for (row, key) in (0..).zip(self.shared_keys(other)) {
            if self.cube_for_row(row, &own_pairs, other).is_none() {
                continue;
            }
            for &theirs in their_rows.get(&key).into_iter().flatten() {
                if other.cube_for_row(theirs, &their_pairs, self).is_some() {
                    let own = self.list.iter().flat_map(|list| list.defines(row));
                    let defines = own.chain(other.list.iter().flat_map(|list| list.defines(theirs)));
                    let items: Vec<_> = defines.map(|(name, value)| joined.item(name, Some(value))).collect();
                    joined.add(None, &items)?;
                }
            }
        }
        Self::new(
            axes,
            Some(joined.finish().ok_or("no row of one agrees with the other on the macros that both have")?),
        )
    }

    /// The permutation of this space that agrees with one of a space that has all its axes.
    pub fn translate(&self, other: &Self, index: u64) -> u64 {
        let value_of = |axis: usize| {
            let theirs = other.axis_named(&self.axes[axis].name)?;
            let text = &other.axes[theirs].values[other.value(index, theirs)];
            self.axes[axis].values.iter().position(|value| value == text)
        };
        let crossed = self.strides.iter().enumerate().map(|(axis, stride)| value_of(axis).unwrap_or(0) as u64 * stride);
        self.in_row(crossed.sum(), self.find_row(value_of).unwrap_or(0))
    }
}

/// Carries sets from one space into another. An axis that the second lacks may be anything.
pub(crate) struct Import {
    /// For each row of the first space, the part of the second that agrees with it.
    regions: Vec<Option<Region>>,
    /// For each crossed axis of the first space, its namesake in the second.
    axes: Vec<Option<Namesake>>,
}

struct Namesake {
    axis: usize,
    /// For each value in the first space, its index in the second. None if both have the same values in one order.
    values: Option<Vec<Option<usize>>>,
}

impl Import {
    pub fn new(from: &Space, into: &Space) -> Self {
        let namesake = |theirs: &Axis| {
            let axis = into.axis_named(&theirs.name)?;
            let own = &into.axes[axis].values;
            Some(Namesake { axis, values: (*own != theirs.values).then(|| positions(&theirs.values, own)) })
        };
        let axes = from.axes[..from.crossed()].iter().map(namesake).collect();
        if let Some(list) = from.list().filter(|_| from.shares_list_with(into)) {
            let itself = |row| Some(Region { cube: Cube::default(), rows: Some(Rows::from_iter([row])) });
            return Self { regions: (0..list.len()).map(itself).collect(), axes };
        }
        let rows = into.rows_by_shared_key(from).into_iter().map(|(key, rows)| (key, Rows::from_iter(rows)));
        let (rows, pairs): (FxHashMap<Key, Rows>, _) = (rows.collect(), from.crossed_by(into));
        let region = |(row, key): (u32, Key)| {
            Some(Region { cube: from.cube_for_row(row, &pairs, into)?, rows: Some(rows.get(&key)?.clone()) })
        };
        Self { regions: (0..).zip(from.shared_keys(into)).map(region).collect(), axes }
    }

    /// The part of the second space that has one of these values of an axis of the first.
    fn having(&self, axis: usize, values: Range<usize>, into: &mut Sets) -> Set {
        match &self.axes[axis] {
            None => Set::ALL,
            Some(Namesake { axis, values: None }) => into.having_any(*axis, values),
            Some(Namesake { axis, values: Some(positions) }) => {
                let mut own: Vec<usize> = positions[values].iter().flatten().copied().collect();
                own.sort_unstable();
                own.chunk_by(|a, b| a + 1 == *b).fold(Set::NONE, |all, run| {
                    let having = into.having_any(*axis, run[0]..run[0] + run.len());
                    into.or(all, having)
                })
            }
        }
    }

    pub fn carry(&self, from: &Sets, set: Set, into: &mut Sets) -> Set {
        self.carry_with(from, set, into, &mut FxHashMap::default())
    }

    fn carry_with(&self, from: &Sets, set: Set, into: &mut Sets, known: &mut FxHashMap<Set, Set>) -> Set {
        if let Some(&carried) = known.get(&set) {
            return carried;
        }
        let carried = match from.branches(set) {
            Some((axis, children)) => {
                let mut all = Set::NONE;
                for (values, child) in children.iter().filter(|(_, child)| *child != Set::NONE) {
                    let (part, having) = (self.carry_with(from, child, into, known), self.having(axis, values, into));
                    let part = into.and(part, having);
                    all = into.or(all, part);
                }
                all
            }
            None => {
                let leaf = from.leaf_region(set);
                let mut regions: Vec<&Region> =
                    from.space().rows_of(&leaf).flat_map(|row| &self.regions[row as usize]).collect();
                // Many rows can lead to the same many rows.
                let identity = |region: &&Region| (region.cube.index, region.rows.as_ref().map(|rows| rows.as_ptr()));
                regions.sort_by_key(identity);
                regions.dedup_by_key(|region| identity(region));
                into.of_regions(regions)
            }
        };
        known.insert(set, carried);
        carried
    }
}
