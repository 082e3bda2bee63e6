//! What Kiln's writers share with this reader. It is no part of the API. `docs/archive.md` gives the formats.

use std::ops::Range;

pub use crate::table::{Cell, Table, row_key, value_bits};

pub const ARCHIVE_MAGIC: &[u8; 4] = b"KILN";
/// Versions 1 and 2 are only read. They have no flags, and do not say whose they are.
pub const ARCHIVE_VERSION: u32 = 3;
/// The flags of an archive. An index stands in a pack, and has a ticket in place of each binary.
pub const IS_SPARSE: u32 = 1;
pub const IS_INDEX: u32 = 2;
/// This follows the last binary if any are stale, and their count follows it.
pub const STALE_MARK: &[u8; 4] = b"STAL";
pub const CHECKSUM: Range<usize> = 24..56;
pub const BINARY_ALIGNMENT: usize = 16;

/// Slots without a binary.
pub const EXCLUDED: u32 = u32::MAX;
pub const FAILED: u32 = u32::MAX - 1;
pub const NOT_BUILT: u32 = u32::MAX - 2;
/// This bit is set in a slot of a sparse table that holds the position of a node.
pub const NODE: u32 = 1 << 31;
/// A sparse table starts with its counts of listed axes, of rows, and of words in a row's key.
pub const HEAD_SLOTS: usize = 3;

/// The value that leaves a macro undefined.
pub const UNDEFINED: &str = "undefined";

/// Among an archive's names, one of these stands before each value other than "undefined".
pub const VALUE_MARK: char = '=';
pub const KEYWORD_MARK: char = '+';

pub const PACK_MAGIC: &[u8; 4] = b"KPAK";
/// Version 1 is only read. Its indexes are archives of the first two versions, and its tickets are bare numbers.
pub const PACK_VERSION: u32 = 2;
/// A damaged pack can ask a reader for no more memory than this for one binary.
pub const LARGEST_BINARY: usize = 64 << 20;

/// What an index holds in place of a binary: its number in the pack, and the start of its digest. The digest keeps a
/// ticket of one pack from drawing another binary out of another.
pub fn ticket(number: usize, binary: &[u8]) -> Vec<u8> {
    [&(number as u32).to_le_bytes()[..], &blake3::hash(binary).as_bytes()[..12]].concat()
}

pub(crate) fn has_valid_checksum(bytes: &[u8]) -> bool {
    bytes.get(CHECKSUM).is_some_and(|stored| stored == checksum(bytes).as_bytes())
}

/// The bytes hold a whole header.
pub fn fill_in_checksum(bytes: &mut [u8]) {
    let checksum = checksum(bytes);
    bytes[CHECKSUM].copy_from_slice(checksum.as_bytes());
}

fn checksum(bytes: &[u8]) -> blake3::Hash {
    blake3::Hasher::new().update(&bytes[..CHECKSUM.start]).update(&bytes[CHECKSUM.end..]).finalize()
}

/// The bytes that are still to be read.
pub(crate) struct Cursor<'a>(pub &'a [u8]);

impl<'a> Cursor<'a> {
    pub fn take(&mut self, length: usize) -> Option<&'a [u8]> {
        self.0.split_off(..length)
    }

    pub fn word(&mut self) -> Option<u32> {
        Some(u32::from_le_bytes(self.take(4)?.try_into().ok()?))
    }

    pub fn offset(&mut self) -> Option<usize> {
        u64::from_le_bytes(self.take(8)?.try_into().ok()?).try_into().ok()
    }

    /// Checks the start and the checksum of a file. Returns its version, and a cursor that stands after that.
    pub fn open(bytes: &'a [u8], magic: &[u8; 4], newest: u32) -> Result<(u32, Self), crate::ArchiveError> {
        use crate::ArchiveError::{Damaged, Newer, NotAnArchive};
        let mut cursor = Self(bytes.strip_prefix(magic).ok_or(NotAnArchive)?);
        match cursor.word() {
            Some(newer) if newer > newest => Err(Newer(newer)),
            Some(version @ 1..) if has_valid_checksum(bytes) => Ok((version, cursor)),
            _ => Err(Damaged),
        }
    }
}
