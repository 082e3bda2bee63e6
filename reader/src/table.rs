//! An archive's table from permutations to slots, dense or sparse.

use std::cmp::Ordering;

use serde::{Deserialize, Serialize};

use crate::format::{EXCLUDED, HEAD_SLOTS, NODE, NOT_BUILT, UNDEFINED};

/// A macro that takes each of several values, or a choice among keywords.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Axis {
    /// The macro's name, or that of the choice.
    pub name: String,
    /// None leaves the macro undefined.
    pub values: Vec<Option<String>>,
    /// Whether each value is a keyword: a macro that is 1 at that value, and undefined at the others.
    #[serde(rename = "one_of", default, skip_serializing_if = "std::ops::Not::not")]
    pub is_one_of: bool,
}

impl Axis {
    #[doc(hidden)]
    pub fn new(name: String, values: Vec<Option<String>>, is_one_of: bool) -> Self {
        Self { name, values, is_one_of }
    }

    fn keywords(&self) -> impl Iterator<Item = &str> {
        self.values.iter().filter(|_| self.is_one_of).flatten().map(String::as_str)
    }

    /// Whether a macro of this name says something about its value.
    #[doc(hidden)]
    pub fn goes_by(&self, name: &str) -> bool {
        self.name == name || self.keywords().any(|keyword| keyword == name)
    }

    /// The index of the value that the macros give it. It is undefined if they leave it out. Of two macros with one
    /// name the later counts, and two keywords of one choice give it no value.
    #[doc(hidden)]
    pub fn value_in(&self, macros: &[(&str, &str)]) -> Option<usize> {
        let given = |wanted: &str| macros.iter().rfind(|(name, _)| *name == wanted).map(|(_, value)| *value);
        let mut text = given(&self.name);
        for keyword in self.keywords() {
            match given(keyword) {
                None | Some(UNDEFINED) => {}
                Some("1") if text.is_none_or(|named| named == keyword) => text = Some(keyword),
                Some(_) => return None,
            }
        }
        self.values.iter().position(|value| value.as_deref().unwrap_or(UNDEFINED) == text.unwrap_or(UNDEFINED))
    }
}

#[derive(Debug, Default)]
#[doc(hidden)]
pub struct Table {
    /// The shader's name, its folder and perhaps a step's name, each with a NUL after it. It is empty in the first two versions.
    pub owner: String,
    pub axes: Vec<Axis>,
    pub is_sparse: bool,
    /// The stride of each axis, or what a sparse table has in its place.
    pub axis_fields: Vec<u32>,
    pub slots: Vec<u32>,
}

/// For each axis, the index of a value. None stands for all its values.
pub type Cell = [Option<usize>];

/// The rows of a sparse table. Each is a key and an entry.
struct Rows<'a> {
    words: &'a [u32],
    key_words: usize,
}

impl Table {
    /// The axes after these are listed.
    pub fn crossed_axes(&self) -> usize {
        let listed = self.slots.first().filter(|_| self.is_sparse).map_or(0, |&listed| listed as usize);
        self.axes.len().saturating_sub(listed)
    }

    /// Whether some two permutations that differ only on this axis may have different slots.
    pub fn depends_on(&self, axis: usize) -> bool {
        self.axes[axis].values.len() > 1 && (axis >= self.crossed_axes() || self.axis_fields[axis] != 0)
    }

    /// `values` has the index of a value for each axis. None if the table is damaged.
    pub(crate) fn slot(&self, values: &[usize]) -> Option<u32> {
        if !self.is_sparse {
            let steps = values.iter().zip(&self.axis_fields);
            let steps = steps.map(|(value, &stride)| value.saturating_mul(stride as usize));
            return self.slots.get(steps.fold(0, usize::saturating_add)).copied();
        }
        let mut entry = self.entry_of_row(values.iter().copied())?;
        // Each node on the way chooses by another axis.
        for _ in 0..=self.crossed_axes() {
            let Some(node) = self.node(entry) else { return Some(entry) };
            entry = *node.get(1 + *values.get(*node.first()? as usize)?)?;
        }
        None
    }

    /// Cuts `within` into cells that each have one slot, and shows them to `visit`, until that returns None. Excluded
    /// rows may be left out. `within` gives a value to all listed axes, or to none. The result is None if the walk was
    /// stopped, or the table is damaged.
    pub fn for_each_cell(&self, within: &Cell, visit: &mut dyn FnMut(&Cell, u32) -> Option<()>) -> Option<()> {
        let mut cell = within.to_vec();
        if !self.is_sparse {
            return self.walk_dense(&mut cell, visit);
        }
        let listed = self.crossed_axes()..self.axes.len();
        if cell[listed.clone()].iter().all(Option::is_some) {
            let entry = self.entry_of_row(cell.iter().map(|value| value.unwrap_or(0)))?;
            return self.walk_nodes(entry, 0, &mut cell, visit);
        }
        let rows = self.rows()?;
        for row in rows.words.chunks_exact(rows.key_words + 1) {
            let (&entry, key) = row.split_last()?;
            for axis in listed.clone() {
                let (position, count) = (self.axis_fields[axis], self.axes[axis].values.len());
                let word = u64::from(*key.get(position as usize / 32)?);
                let value = (word >> (position % 32) & ((1 << value_bits(count)) - 1)) as usize;
                cell[axis] = Some(Some(value).filter(|&value| value < count)?);
            }
            self.walk_nodes(entry, 0, &mut cell, visit)?;
        }
        Some(())
    }

    /// Counts through the open axes as through the digits of a number.
    fn walk_dense(&self, cell: &mut Cell, visit: &mut dyn FnMut(&Cell, u32) -> Option<()>) -> Option<()> {
        let open: Vec<usize> = (0..cell.len()).filter(|&axis| cell[axis].is_none() && self.depends_on(axis)).collect();
        let mut values: Vec<usize> = cell.iter().map(|value| value.unwrap_or(0)).collect();
        loop {
            for &axis in &open {
                cell[axis] = Some(values[axis]);
            }
            visit(cell, self.slot(&values)?)?;
            let Some(next) = open.iter().position(|&axis| values[axis] + 1 < self.axes[axis].values.len()) else {
                return Some(());
            };
            open[..next].iter().for_each(|&axis| values[axis] = 0);
            values[open[next]] += 1;
        }
    }

    /// A node chooses by a later axis than its parent, so no damage can make the walk endless or deep.
    fn walk_nodes(
        &self,
        entry: u32,
        first_axis: usize,
        cell: &mut Cell,
        visit: &mut dyn FnMut(&Cell, u32) -> Option<()>,
    ) -> Option<()> {
        const MOST_CROSSED_AXES: usize = 64;
        let Some(node) = self.node(entry) else { return visit(cell, entry) };
        let (&axis, children) = node.split_first()?;
        let axis = Some(axis as usize).filter(|axis| (first_axis..cell.len().min(MOST_CROSSED_AXES)).contains(axis))?;
        let given = cell[axis];
        for value in given.map_or(0..self.axes[axis].values.len(), |value| value..value + 1) {
            cell[axis] = Some(value);
            self.walk_nodes(*children.get(value)?, axis + 1, cell, visit)?;
        }
        cell[axis] = given;
        Some(())
    }

    /// The slots from the node at which an entry points. None if it points at no node.
    fn node(&self, entry: u32) -> Option<&[u32]> {
        (entry & NODE != 0 && entry < NOT_BUILT).then(|| self.slots.get((entry & !NODE) as usize..).unwrap_or_default())
    }

    fn rows(&self) -> Option<Rows<'_>> {
        let (&[listed, count, key_words], rest) = self.slots.split_first_chunk::<HEAD_SLOTS>()?;
        let key_words = key_words as usize;
        if key_words > self.axes.len() || listed as usize > self.axes.len() {
            return None;
        }
        Some(Rows { words: rest.get(..(count as usize).checked_mul(key_words + 1)?)?, key_words })
    }

    /// `values` has one for each axis, of which only the listed ones count.
    fn entry_of_row(&self, values: impl Iterator<Item = usize>) -> Option<u32> {
        let Rows { words, key_words } = self.rows()?;
        let wanted = row_key(self.axis_fields.iter().copied().zip(values).skip(self.crossed_axes()), key_words)?;
        let (mut low, mut high) = (0, words.len() / (key_words + 1));
        while low < high {
            let middle = low.midpoint(high);
            let (&entry, key) = words[middle * (key_words + 1)..][..=key_words].split_last()?;
            match key.cmp(&wanted) {
                Ordering::Less => low = middle + 1,
                Ordering::Greater => high = middle,
                Ordering::Equal => return Some(entry),
            }
        }
        Some(EXCLUDED)
    }
}

/// How many bits of a row's key a listed axis with this many values takes.
pub fn value_bits(value_count: usize) -> u32 {
    value_count.next_power_of_two().ilog2().max(1)
}

/// Puts each value at its position. None if one lies outside the key.
pub fn row_key(values: impl Iterator<Item = (u32, usize)>, words: usize) -> Option<Vec<u32>> {
    let mut key = vec![0; words];
    for (position, value) in values {
        *key.get_mut(position as usize / 32)? |= (value as u32) << (position % 32);
    }
    Some(key)
}
