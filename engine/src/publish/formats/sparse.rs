//! The slots of a sparse archive: sorted rows, and a decision diagram. `docs/archive.md` gives the format.

use kiln_reader::format::{EXCLUDED, HEAD_SLOTS, NODE, row_key, value_bits};

use super::table::SlotTable;
use crate::project::space::{Entry, Space};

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
            let bits = value_bits(space.len_of(axis));
            let start = if end % 32 + bits > 32 { end.next_multiple_of(32) } else { end };
            axis_fields.push(start);
            end = start + bits;
        }
        let (positions, key_words) = (&axis_fields[space.crossed()..], end.div_ceil(32) as usize);
        let mut rows: Vec<(Vec<u32>, Entry)> = Vec::new();
        for (row, &root) in (0..).zip(&table.diagram.roots).filter(|(_, root)| **root != Entry::Excluded) {
            let values = space.list().into_iter().flat_map(|list| list.values(row));
            rows.extend(
                row_key(values.map(|(number, value)| (positions[number], value)), key_words).map(|key| (key, root)),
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
