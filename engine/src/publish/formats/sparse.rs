//! The slots of a sparse archive: sorted rows, and a decision diagram. `docs/archive.md` gives the format.

use super::archive::{EXCLUDED, NOT_BUILT};
use super::table::SlotTable;
use crate::project::space::{Entry, Space};

/// Set in a slot that holds the position of a node.
const NODE: u32 = 1 << 31;
/// The counts of listed axes, of rows, and of words in a row's key.
const HEAD_SLOTS: usize = 3;

pub(crate) struct Sparse {
    /// For a crossed axis, 1 if it changes anything. For a listed one, the position of its bits in a key.
    pub axis_fields: Vec<u32>,
    pub slots: Vec<u32>,
}

impl Sparse {
    pub fn new(table: &SlotTable, space: &Space) -> Self {
        let used = table.diagram.axes_used();
        let mut axis_fields: Vec<u32> = (0..space.crossed()).map(|axis| (used >> axis & 1) as u32).collect();
        let mut end: u32 = 0;
        for axis in space.crossed()..space.axes().len() {
            let bits = space.len_of(axis).next_power_of_two().ilog2().max(1);
            let start = if end % 32 + bits > 32 { end.next_multiple_of(32) } else { end };
            axis_fields.push(start);
            end = start + bits;
        }
        let (positions, key_words) = (&axis_fields[space.crossed()..], end.div_ceil(32) as usize);
        let mut rows: Vec<(Vec<u32>, Entry)> = Vec::new();
        for (row, &root) in (0..).zip(&table.diagram.roots).filter(|(_, root)| **root != Entry::Excluded) {
            let values = space.list().into_iter().flat_map(|list| list.values(row));
            rows.extend(
                key(values.map(|(number, value)| (positions[number], value)), key_words).map(|key| (key, root)),
            );
        }
        rows.sort_by(|a, b| a.0.cmp(&b.0));

        let (mut node_starts, mut next) = (Vec::new(), HEAD_SLOTS + rows.len() * (key_words + 1));
        for node in &table.diagram.nodes {
            node_starts.push(next as u32);
            next += 1 + node.children.len();
        }
        let slot = |entry: Entry| match entry {
            Entry::Excluded => EXCLUDED,
            Entry::Value(value) => table.slot(Some(value)),
            Entry::Node(node) => NODE | node_starts[node as usize],
        };
        let mut slots = vec![positions.len() as u32, rows.len() as u32, key_words as u32];
        for (key, root) in rows {
            slots.extend(key.into_iter().chain([slot(root)]));
        }
        for node in &table.diagram.nodes {
            slots.extend([node.axis as u32].into_iter().chain(node.children.iter().copied().map(slot)));
        }
        Self { axis_fields, slots }
    }
}

/// Puts each value at its position. None if one lies outside the key.
fn key(values: impl Iterator<Item = (u32, usize)>, words: usize) -> Option<Vec<u32>> {
    let mut key = vec![0; words];
    for (position, value) in values {
        *key.get_mut(position as usize / 32)? |= (value as u32) << (position % 32);
    }
    Some(key)
}

/// How many of an archive's axes are crossed. None if it is damaged.
pub(crate) fn crossed_axes(slots: &[u32], axis_count: usize) -> Option<usize> {
    axis_count.checked_sub(*slots.first()? as usize)
}

/// A binary's index or a reserved number, given the index of a value for each axis. None if the archive is damaged.
pub(crate) fn look_up(slots: &[u32], axis_fields: &[u32], values: &[usize]) -> Option<u32> {
    let (&[_, row_count, key_words], rest) = slots.split_first_chunk::<HEAD_SLOTS>()?;
    let (crossed, key_words) = (crossed_axes(slots, values.len())?, key_words as usize);
    if key_words > values.len() {
        return None;
    }
    let rows = rest.get(..(row_count as usize).checked_mul(key_words + 1)?)?;
    let wanted = key(axis_fields.iter().copied().zip(values.iter().copied()).skip(crossed), key_words)?;
    let (mut low, mut high) = (0, row_count as usize);
    let mut slot = EXCLUDED;
    while low < high {
        let middle = low.midpoint(high);
        let (&root, key) = rows[middle * (key_words + 1)..][..=key_words].split_last()?;
        match key.cmp(&wanted) {
            std::cmp::Ordering::Less => low = middle + 1,
            std::cmp::Ordering::Greater => high = middle,
            std::cmp::Ordering::Equal => (slot, low) = (root, high),
        }
    }
    // Each node on the way chooses by another axis.
    for _ in 0..=crossed {
        if slot & NODE == 0 || slot >= NOT_BUILT {
            return Some(slot);
        }
        let node = slots.get((slot & !NODE) as usize..)?;
        slot = *node.get(1 + *values.get(*node.first()? as usize)?)?;
    }
    None
}
