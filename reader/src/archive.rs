//! The shader archive: each distinct binary once, and a table to find it.

use std::ops::Range;
use std::path::Path;

use crate::error::{ArchiveError, OpenError, read_file, unknown};
use crate::format::{
    ARCHIVE_MAGIC, ARCHIVE_VERSION, CHECKSUM, Cursor, EXCLUDED, FAILED, IS_INDEX, IS_SPARSE, KEYWORD_MARK, NOT_BUILT,
    STALE_MARK, UNDEFINED, VALUE_MARK,
};
use crate::table::{Axis, Table};

/// How many cells of a table are compared before the axes that a request leaves open are taken to matter.
const MOST_COMPARED_CELLS: u32 = 1 << 22;

/// All built permutations of one shader for one target.
#[derive(Debug)]
pub struct Archive {
    bytes: Vec<u8>,
    table: Table,
    binaries: Vec<Range<usize>>,
}

impl Archive {
    #[doc(hidden)]
    pub const EXTENSION: &str = "kiln";

    /// Reads an archive file.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, OpenError> {
        Ok(Self::from_bytes(read_file(path.as_ref())?)?)
    }

    /// Checks an archive that is already in memory.
    pub fn from_bytes(bytes: Vec<u8>) -> Result<Self, ArchiveError> {
        let (version, cursor) = Cursor::open(&bytes, ARCHIVE_MAGIC, ARCHIVE_VERSION)?;
        let (table, binaries) = contents(cursor, version, bytes.len()).ok_or(ArchiveError::Damaged)?;
        Ok(Self { bytes, table, binaries })
    }

    /// The axes in the manifest's order, and then the macros of the shader's list, in the order of their first use.
    pub fn axes(&self) -> &[Axis] {
        &self.table.axes
    }

    /// The folder of its target and config, such as `dx/debug`. It is empty without those, and None in an archive of
    /// version 1 or 2.
    pub fn target(&self) -> Option<&str> {
        self.table.owner.split('\0').nth(1)
    }

    /// The name of the step whose outputs it holds, in the order of the bytecode that they were made of. None for an
    /// archive of bytecode.
    pub fn step(&self) -> Option<&str> {
        self.table.owner.split('\0').nth(2).filter(|name| !name.is_empty())
    }

    /// Each distinct binary.
    pub fn binaries(&self) -> impl ExactSizeIterator<Item = &[u8]> {
        self.binaries.iter().map(|range| &self.bytes[range.clone()])
    }

    /// Whether `kiln build --keep-stale` kept the binary with this index from an earlier source.
    pub fn is_stale(&self, index: usize) -> bool {
        index.saturating_add(self.stale_count()) >= self.binaries.len()
    }

    /// The binary of the permutation that has the `values[i]`-th value on axis `i`.
    pub fn get(&self, values: &[usize]) -> Result<&[u8], ArchiveError> {
        Ok(self.binary(self.index_at(values)?))
    }

    /// The binary for these macro values. An axis may be left out if it can be undefined, or changes nothing.
    pub fn find(&self, defines: &[(&str, &str)]) -> Result<&[u8], ArchiveError> {
        Ok(self.binary(self.index_of(defines)?))
    }

    /// As [`find`](Self::find), but gives the binary's place among [`binaries`](Self::binaries), and so in the JSON.
    pub fn index_of(&self, defines: &[(&str, &str)]) -> Result<usize, ArchiveError> {
        let names = || self.axes().iter().map(|axis| axis.name.as_str());
        if let Some((name, _)) = defines.iter().find(|(name, _)| !self.axes().iter().any(|axis| axis.goes_by(name))) {
            return Err(unknown("axis", name, names()));
        }
        let mut values = Vec::with_capacity(self.axes().len());
        for (number, axis) in self.axes().iter().enumerate() {
            let is_left_out = || !defines.iter().any(|(name, _)| axis.goes_by(name));
            let found =
                axis.value_in(defines).or_else(|| (is_left_out() && !self.table.depends_on(number)).then_some(0));
            values.push(found.ok_or_else(|| needs_value(axis))?);
        }
        self.index_at(&values)
    }

    /// As [`index_of`](Self::index_of), for all the macros that an engine has at hand. One that is no axis is ignored.
    /// So is an axis that is left out or has none of its values, if it makes no difference to this permutation and is
    /// no macro of a list.
    pub fn index_for(&self, macros: &[(&str, &str)]) -> Result<usize, ArchiveError> {
        let mut cell: Vec<Option<usize>> = self.axes().iter().map(|axis| axis.value_in(macros)).collect();
        for (number, axis) in self.axes().iter().enumerate().skip(self.table.crossed_axes()) {
            let is_implied = axis.values.len() == 1 && macros.iter().all(|(name, _)| *name != axis.name);
            cell[number] = Some(cell[number].or(is_implied.then_some(0)).ok_or_else(|| needs_value(axis))?);
        }
        let (mut found, mut cells_left, mut open_axis) = (EXCLUDED, MOST_COMPARED_CELLS, None);
        let agree = self.table.for_each_cell(&cell, &mut |visited, slot| {
            open_axis = open_axis.or_else(|| visited.iter().zip(&cell).position(|(own, asked)| own != asked));
            cells_left = cells_left.checked_sub(1)?;
            if found == EXCLUDED {
                found = slot;
            }
            (slot == found || slot == EXCLUDED).then_some(())
        });
        match (agree, open_axis) {
            (Some(()), _) => self.index_in(found),
            (None, Some(axis)) => Err(needs_value(&self.axes()[axis])),
            (None, None) => Err(ArchiveError::Damaged),
        }
    }

    #[doc(hidden)]
    pub fn index_at(&self, values: &[usize]) -> Result<usize, ArchiveError> {
        if values.len() != self.axes().len()
            || values.iter().zip(self.axes()).any(|(&value, axis)| value >= axis.values.len())
        {
            return Err(ArchiveError::BadKey("give the index of one value for each axis".into()));
        }
        self.index_in(self.table.slot(values).ok_or(ArchiveError::Damaged)?)
    }

    fn index_in(&self, slot: u32) -> Result<usize, ArchiveError> {
        match slot {
            EXCLUDED => Err(ArchiveError::Excluded),
            FAILED => Err(ArchiveError::Failed),
            NOT_BUILT => Err(ArchiveError::NotBuilt),
            index if (index as usize) < self.binaries.len() => Ok(index as usize),
            _ => Err(ArchiveError::Damaged),
        }
    }

    /// The binary at an index that a lookup gave. It is empty for any other index.
    pub fn binary(&self, index: usize) -> &[u8] {
        self.binaries.get(index).map_or(&[], |range| &self.bytes[range.clone()])
    }

    #[doc(hidden)]
    pub fn table(&self) -> &Table {
        &self.table
    }

    #[doc(hidden)]
    pub fn stale_count(&self) -> usize {
        let rest = self.binaries.last().and_then(|last| self.bytes[last.end..].strip_prefix(STALE_MARK));
        rest.and_then(|count| Some(u32::from_le_bytes(count.try_into().ok()?) as usize)).unwrap_or(0)
    }
}

fn needs_value(axis: &Axis) -> ArchiveError {
    let values: Vec<&str> = axis.values.iter().map(|value| value.as_deref().unwrap_or(UNDEFINED)).collect();
    ArchiveError::BadKey(format!("give the axis `{}` one of its values: {}", axis.name, values.join(", ")))
}

/// The table, and where each binary is. `cursor` stands after the version.
fn contents(mut cursor: Cursor, version: u32, size: usize) -> Option<(Table, Vec<Range<usize>>)> {
    let [axes, slots, binaries, text] = [cursor.word()?, cursor.word()?, cursor.word()?, cursor.word()?];
    cursor.take(CHECKSUM.len())?;
    let (flags, owner_size) = match version {
        1 => (0, 0),
        2 => (IS_SPARSE, 0),
        _ => (cursor.word().filter(|flags| flags & !(IS_SPARSE | IS_INDEX) == 0)?, cursor.word()?),
    };
    let shapes: Vec<(u32, u32)> = (0..axes).map(|_| Some((cursor.word()?, cursor.word()?))).collect::<Option<_>>()?;
    let mut range = || {
        let start = cursor.offset()?;
        Some(start..start.checked_add(cursor.offset()?).filter(|&end| end <= size)?)
    };
    let binaries: Vec<_> = (0..binaries).map(|_| range()).collect::<Option<_>>()?;
    // Binaries that shared their bytes could make a small file take a reader arbitrarily long.
    binaries.iter().try_fold(size, |left, binary| left.checked_sub(binary.len()))?;
    let slots = (0..slots).map(|_| cursor.word()).collect::<Option<_>>()?;
    let mut strings = str::from_utf8(cursor.take(text as usize)?).ok()?.split('\0');
    let mut axis = |count: u32| {
        let name = strings.next()?.into();
        let spelled: Vec<&str> = (0..count).map(|_| strings.next()).collect::<Option<_>>()?;
        let values = spelled.iter().map(|text| text.strip_prefix([VALUE_MARK, KEYWORD_MARK]).map(String::from));
        Some(Axis::new(name, values.collect(), spelled.iter().any(|text| text.starts_with(KEYWORD_MARK))))
    };
    let table = Table {
        axes: shapes.iter().map(|&(count, _)| axis(count)).collect::<Option<_>>()?,
        owner: str::from_utf8(cursor.take(owner_size as usize)?).ok()?.into(),
        is_sparse: flags & IS_SPARSE != 0,
        axis_fields: shapes.iter().map(|&(_, stride)| stride).collect(),
        slots,
    };
    Some((table, binaries))
}
