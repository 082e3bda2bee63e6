//! The shader archive: each distinct binary once, and a table to find it. `docs/archive.md` gives the format.

use std::ops::Range;
use std::path::Path;

use kiln_queries::syntax::preprocess::Axis;

use super::sparse::{self, Sparse};
use super::table::SlotTable;
use crate::base::disk::read_bytes;
use crate::base::error::{ArchiveError, Error};
use crate::base::text::suggest;
use crate::project::{Shader, UNDEFINED};

const MAGIC: &[u8; 4] = b"KILN";
/// The versions of the format. The first two are only read: they have no flags, and do not say whose they are.
const DENSE: u32 = 1;
const SPARSE: u32 = 2;
const VERSION: u32 = 3;
/// The flags. An index stands in a pack, and has a ticket in place of each binary.
const IS_SPARSE: u32 = 1;
const IS_INDEX: u32 = 2;
/// After the last binary, if any are stale. Their count follows.
const STALE_MARK: &[u8; 4] = b"STAL";
pub(crate) const CHECKSUM: Range<usize> = 24..56;
pub(crate) const BINARY_ALIGNMENT: usize = 16;

/// Slots without a binary.
pub(crate) const EXCLUDED: u32 = u32::MAX;
pub(crate) const FAILED: u32 = u32::MAX - 1;
pub(crate) const NOT_BUILT: u32 = u32::MAX - 2;

/// All built permutations of one shader for one target.
#[derive(Debug)]
pub struct Archive {
    bytes: Vec<u8>,
    /// As [`owner`] gives it. It is empty in the first two versions.
    owner: String,
    axes: Vec<Axis>,
    is_sparse: bool,
    /// The stride of each axis, or what a sparse archive has in its place.
    axis_fields: Vec<u32>,
    slots: Vec<u32>,
    binaries: Vec<Range<usize>>,
}

impl Archive {
    pub(crate) const EXTENSION: &str = "kiln";

    /// Reads an archive file.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        Ok(Self::from_bytes(read_bytes(path.as_ref())?)?)
    }

    /// Checks an archive that is already in memory.
    pub fn from_bytes(bytes: Vec<u8>) -> Result<Self, ArchiveError> {
        let mut reader = Reader(bytes.strip_prefix(MAGIC).ok_or(ArchiveError::NotAnArchive)?);
        let version = match reader.word() {
            Some(known @ (DENSE | SPARSE | VERSION)) => known,
            None | Some(0) => return Err(ArchiveError::Damaged),
            Some(newer) => return Err(ArchiveError::Newer(newer)),
        };
        if !has_valid_checksum(&bytes) {
            return Err(ArchiveError::Damaged);
        }
        let contents = reader.contents(version, bytes.len()).ok_or(ArchiveError::Damaged)?;
        Ok(Self { bytes, ..contents })
    }

    /// The axes in the manifest's order, and then the macros of the shader's list, in the order of their first use.
    pub fn axes(&self) -> &[Axis] {
        &self.axes
    }

    /// Each distinct binary.
    pub fn binaries(&self) -> impl ExactSizeIterator<Item = &[u8]> {
        self.binaries.iter().map(|range| &self.bytes[range.clone()])
    }

    /// Whether `kiln build --keep-stale` kept the binary with this index from an earlier source.
    pub fn is_stale(&self, index: usize) -> bool {
        index.saturating_add(self.stale_count()) >= self.binaries.len()
    }

    fn stale_count(&self) -> usize {
        let rest = self.binaries.last().and_then(|last| self.bytes[last.end..].strip_prefix(STALE_MARK));
        rest.and_then(|count| Some(u32::from_le_bytes(count.try_into().ok()?) as usize)).unwrap_or(0)
    }

    /// The binary of the permutation that has the `values[i]`-th value on axis `i`.
    pub fn get(&self, values: &[usize]) -> Result<&[u8], ArchiveError> {
        Ok(self.binary(self.index_at(values)?))
    }

    /// The binary for these macro values. An axis may be left out if it can be undefined, or changes nothing.
    pub fn find(&self, defines: &[(&str, &str)]) -> Result<&[u8], ArchiveError> {
        Ok(self.binary(self.index_of(defines)?))
    }

    /// `index` is one that a lookup gave.
    pub(crate) fn binary(&self, index: usize) -> &[u8] {
        &self.bytes[self.binaries[index].clone()]
    }

    /// Whether some two permutations that differ only on this axis may have different binaries.
    pub(crate) fn depends_on(&self, axis: usize) -> bool {
        let all = self.axes.len();
        let crossed = if self.is_sparse { sparse::crossed_axes(&self.slots, all).unwrap_or(0) } else { all };
        self.axes[axis].values.len() > 1 && (axis >= crossed || self.axis_fields[axis] != 0)
    }

    /// The same table as a pack's index, with a ticket in place of each binary.
    pub(crate) fn to_index(&self, tickets: &[&[u8]]) -> Vec<u8> {
        let parts = Parts {
            flags: if self.is_sparse { IS_INDEX | IS_SPARSE } else { IS_INDEX },
            owner: &self.owner,
            axes: &self.axes,
            axis_fields: &self.axis_fields,
            slots: &self.slots,
            binaries: tickets,
            stale_count: self.stale_count(),
        };
        parts.assemble()
    }

    pub(crate) fn index_at(&self, values: &[usize]) -> Result<usize, ArchiveError> {
        if values.len() != self.axes.len()
            || values.iter().zip(&self.axes).any(|(&value, axis)| value >= axis.values.len())
        {
            return Err(ArchiveError::BadKey("give the index of one value for each axis".into()));
        }
        let slot = if self.is_sparse {
            sparse::look_up(&self.slots, &self.axis_fields, values)
        } else {
            let steps =
                values.iter().zip(&self.axis_fields).map(|(value, &stride)| value.saturating_mul(stride as usize));
            self.slots.get(steps.fold(0, usize::saturating_add)).copied()
        };
        match slot.ok_or(ArchiveError::Damaged)? {
            EXCLUDED => Err(ArchiveError::Excluded),
            FAILED => Err(ArchiveError::Failed),
            NOT_BUILT => Err(ArchiveError::NotBuilt),
            index if (index as usize) < self.binaries.len() => Ok(index as usize),
            _ => Err(ArchiveError::Damaged),
        }
    }

    /// As [`find`](Self::find), but gives the binary's place among [`binaries`](Self::binaries), and so in the JSON.
    pub fn index_of(&self, defines: &[(&str, &str)]) -> Result<usize, ArchiveError> {
        let names: Vec<&str> = self.axes.iter().map(|axis| axis.name.as_str()).collect();
        if let Some((name, _)) = defines.iter().find(|(name, _)| !names.contains(name)) {
            return Err(ArchiveError::BadKey(format!("there is no axis `{name}`; {}", suggest(name, &names))));
        }
        let value_of = |(number, axis): (usize, &Axis)| {
            let values: Vec<&str> = axis.values.iter().map(|value| value.as_deref().unwrap_or(UNDEFINED)).collect();
            let given = defines.iter().rfind(|(name, _)| *name == axis.name).map(|(_, value)| *value);
            let found = values.iter().position(|value| *value == given.unwrap_or(UNDEFINED));
            found.or((given.is_none() && !self.depends_on(number)).then_some(0)).ok_or_else(|| {
                ArchiveError::BadKey(format!("give the axis `{}` one of its values: {}", axis.name, values.join(", ")))
            })
        };
        self.index_at(&self.axes.iter().enumerate().map(value_of).collect::<Result<Vec<_>, _>>()?)
    }
}

pub(crate) fn has_valid_checksum(bytes: &[u8]) -> bool {
    bytes.get(CHECKSUM).is_some_and(|stored| stored == checksum(bytes).as_bytes())
}

pub(crate) fn fill_in_checksum(bytes: &mut [u8]) {
    let checksum = checksum(bytes);
    bytes[CHECKSUM].copy_from_slice(checksum.as_bytes());
}

fn checksum(bytes: &[u8]) -> blake3::Hash {
    blake3::Hasher::new().update(&bytes[..CHECKSUM.start]).update(&bytes[CHECKSUM.end..]).finalize()
}

pub(crate) struct Reader<'a>(pub &'a [u8]);

impl<'a> Reader<'a> {
    pub fn take(&mut self, length: usize) -> Option<&'a [u8]> {
        self.0.split_off(..length)
    }

    pub fn word(&mut self) -> Option<u32> {
        Some(u32::from_le_bytes(self.take(4)?.try_into().ok()?))
    }

    pub fn offset(&mut self) -> Option<usize> {
        u64::from_le_bytes(self.take(8)?.try_into().ok()?).try_into().ok()
    }

    /// The reader stands after the version. The caller fills in `bytes`.
    fn contents(&mut self, version: u32, size: usize) -> Option<Archive> {
        let [axes, slots, binaries, text] = [self.word()?, self.word()?, self.word()?, self.word()?];
        self.take(CHECKSUM.len())?;
        let (flags, owner_size) = match version {
            DENSE => (0, 0),
            SPARSE => (IS_SPARSE, 0),
            _ => (self.word().filter(|flags| flags & !(IS_SPARSE | IS_INDEX) == 0)?, self.word()?),
        };
        let shapes: Vec<(u32, u32)> = (0..axes).map(|_| Some((self.word()?, self.word()?))).collect::<Option<_>>()?;
        let mut range = || {
            let start = self.offset()?;
            Some(start..start.checked_add(self.offset()?).filter(|&end| end <= size)?)
        };
        let binaries: Vec<_> = (0..binaries).map(|_| range()).collect::<Option<_>>()?;
        // Binaries that shared their bytes could make a small file take a reader arbitrarily long.
        binaries.iter().try_fold(size, |left, binary| left.checked_sub(binary.len()))?;
        let slots = (0..slots).map(|_| self.word()).collect::<Option<_>>()?;
        let mut strings = std::str::from_utf8(self.take(text as usize)?).ok()?.split('\0');
        let mut axis = |count: u32| {
            let name = strings.next()?.into();
            Some(Axis::new(
                name,
                (0..count).map(|_| Some(strings.next()?.strip_prefix('=').map(String::from))).collect::<Option<_>>()?,
            ))
        };
        let axes = shapes.iter().map(|&(count, _)| axis(count)).collect::<Option<_>>()?;
        Some(Archive {
            bytes: Vec::new(),
            owner: std::str::from_utf8(self.take(owner_size as usize)?).ok()?.into(),
            axes,
            is_sparse: flags & IS_SPARSE != 0,
            axis_fields: shapes.iter().map(|&(_, stride)| stride).collect(),
            slots,
            binaries,
        })
    }
}

pub(crate) fn names(axes: &[Axis]) -> String {
    let mut text = String::new();
    for axis in axes {
        text.extend([&axis.name, "\0"]);
        text.extend(axis.values.iter().map(|value| value.as_ref().map_or("\0".into(), |value| format!("={value}\0"))));
    }
    text
}

/// How an archive says whose it is.
pub(crate) fn owner(shader: &Shader) -> String {
    format!("{}\0{}\0", shader.name, shader.target_folder())
}

pub(crate) fn write(shader: &Shader, table: &SlotTable, binaries: &[&[u8]]) -> Vec<u8> {
    let sparse;
    let (flags, axis_fields, slots) = match &table.dense {
        Some(dense) => (0, &dense.strides, &dense.slots),
        None => {
            sparse = Sparse::new(table, &shader.space);
            (IS_SPARSE, &sparse.axis_fields, &sparse.slots)
        }
    };
    let owner = &owner(shader);
    let axes = shader.space.axes();
    Parts { flags, owner, axes, axis_fields, slots, binaries, stale_count: table.stale_count() }.assemble()
}

/// What an archive is written from.
#[derive(Default)]
struct Parts<'a> {
    flags: u32,
    owner: &'a str,
    axes: &'a [Axis],
    axis_fields: &'a [u32],
    slots: &'a [u32],
    binaries: &'a [&'a [u8]],
    /// How many of the last binaries are stale.
    stale_count: usize,
}

impl Parts<'_> {
    fn assemble(self) -> Vec<u8> {
        let Self { flags, owner, axes, axis_fields, slots, binaries, stale_count } = self;
        let text = names(axes);
        let mut words = vec![VERSION, axes.len() as u32, slots.len() as u32, binaries.len() as u32, text.len() as u32];
        words.resize(words.len() + CHECKSUM.len() / 4, 0);
        words.extend([flags, owner.len() as u32]);
        for (axis, &field) in axes.iter().zip(axis_fields) {
            words.extend([axis.values.len() as u32, field]);
        }
        let mut bytes = MAGIC.to_vec();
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
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn binaries_cannot_add_up_to_more_than_the_file() {
        let mut bytes = Parts { slots: &[0], binaries: &[&[1; 1000], &[2]], ..Parts::default() }.assemble();
        assert_eq!(Archive::from_bytes(bytes.clone()).unwrap().binaries().len(), 2);
        let first_entry = 64..80;
        bytes.copy_within(first_entry.clone(), first_entry.end);
        fill_in_checksum(&mut bytes);
        assert_eq!(Archive::from_bytes(bytes).err(), Some(ArchiveError::Damaged));
    }
}
