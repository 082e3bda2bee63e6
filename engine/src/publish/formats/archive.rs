//! Writes a shader's archive. `docs/archive.md` gives the format, and the crate `kiln-reader` reads it.

use kiln_queries::syntax::preprocess::Axis;
use kiln_reader::Archive;
use kiln_reader::format::{
    ARCHIVE_MAGIC, ARCHIVE_VERSION, BINARY_ALIGNMENT, CHECKSUM, IS_INDEX, IS_SPARSE, KEYWORD_MARK, STALE_MARK, Table,
    VALUE_MARK, fill_in_checksum,
};

use super::sparse::Sparse;
use super::table::SlotTable;
use crate::project::{Shader, public_axes};

/// How an archive spells these axes.
pub(crate) fn names(axes: &[Axis]) -> String {
    spelled(&public_axes(axes))
}

fn spelled(axes: &[kiln_reader::Axis]) -> String {
    let mut text = String::new();
    for axis in axes {
        text.extend([&axis.name, "\0"]);
        let mark = if axis.is_one_of { KEYWORD_MARK } else { VALUE_MARK };
        for value in &axis.values {
            text.extend(value.as_ref().map(|value| format!("{mark}{value}")));
            text.push('\0');
        }
    }
    text
}

/// How an archive says whose it is.
pub(crate) fn owner(shader: &Shader) -> String {
    format!("{}\0{}\0", shader.name, shader.target_folder())
}

/// With a `step`, the `binaries` are its outputs.
pub(crate) fn write(shader: &Shader, step: Option<&str>, slot_table: &SlotTable, binaries: &[&[u8]]) -> Vec<u8> {
    let (axis_fields, slots) = match &slot_table.dense {
        Some(dense) => (dense.strides.clone(), dense.slots.clone()),
        None => {
            let sparse = Sparse::new(slot_table, &shader.space);
            (sparse.axis_fields, sparse.slots)
        }
    };
    let table = Table {
        owner: owner(shader) + &step.map(|step| format!("{step}\0")).unwrap_or_default(),
        axes: public_axes(shader.space.axes()),
        is_sparse: slot_table.dense.is_none(),
        axis_fields,
        slots,
    };
    assemble(&table, 0, binaries, slot_table.stale_count())
}

/// The same table as a pack's index, with a ticket in place of each binary.
pub(crate) fn to_index(archive: &Archive, tickets: &[&[u8]]) -> Vec<u8> {
    assemble(archive.table(), IS_INDEX, tickets, archive.stale_count())
}

/// The last `stale_count` of the binaries are stale.
fn assemble(table: &Table, flags: u32, binaries: &[&[u8]], stale_count: usize) -> Vec<u8> {
    let Table { owner, axes, is_sparse, axis_fields, slots } = table;
    let text = spelled(axes);
    let mut words =
        vec![ARCHIVE_VERSION, axes.len() as u32, slots.len() as u32, binaries.len() as u32, text.len() as u32];
    words.resize(words.len() + CHECKSUM.len() / 4, 0);
    words.extend([if *is_sparse { flags | IS_SPARSE } else { flags }, owner.len() as u32]);
    for (axis, &field) in axes.iter().zip(axis_fields) {
        words.extend([axis.values.len() as u32, field]);
    }
    let mut bytes = ARCHIVE_MAGIC.to_vec();
    bytes.extend(words.into_iter().flat_map(u32::to_le_bytes));
    let mut end = bytes.len() + binaries.len() * 16 + slots.len() * 4 + text.len() + owner.len();
    for binary in binaries {
        let start = end.next_multiple_of(BINARY_ALIGNMENT);
        bytes.extend([start as u64, binary.len() as u64].into_iter().flat_map(u64::to_le_bytes));
        end = start + binary.len();
    }
    bytes.reserve(end - bytes.len());
    bytes.extend(slots.iter().flat_map(|slot| slot.to_le_bytes()).chain(text.bytes()).chain(owner.bytes()));
    for binary in binaries {
        bytes.resize(bytes.len().next_multiple_of(BINARY_ALIGNMENT), 0);
        bytes.extend_from_slice(binary);
    }
    if stale_count > 0 {
        bytes.extend([*STALE_MARK, (stale_count as u32).to_le_bytes()].as_flattened());
    }
    fill_in_checksum(&mut bytes);
    bytes
}

#[cfg(test)]
mod tests {
    use kiln_reader::ArchiveError;

    use super::*;

    #[test]
    fn binaries_cannot_add_up_to_more_than_the_file() {
        let mut bytes = assemble(&Table { slots: vec![0], ..Table::default() }, 0, &[&[1; 1000], &[2]], 0);
        assert_eq!(Archive::from_bytes(bytes.clone()).unwrap().binaries().len(), 2);
        let first_entry = 64..80;
        bytes.copy_within(first_entry.clone(), first_entry.end);
        fill_in_checksum(&mut bytes);
        assert_eq!(Archive::from_bytes(bytes).err(), Some(ArchiveError::Damaged));
    }
}
