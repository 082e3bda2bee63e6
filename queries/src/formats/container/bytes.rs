//! A view of bytes that follows the offsets in a part. Reading past the end gives None.
//!
//! A record with a fixed layout is a struct that derives zerocopy's `FromBytes`, beside the code that reads it.

use zerocopy::FromBytes;
use zerocopy::little_endian::U32;

#[derive(Clone, Copy)]
pub(super) struct Bytes<'a>(pub &'a [u8]);

impl<'a> Bytes<'a> {
    pub fn from(self, offset: usize) -> Option<Self> {
        self.0.get(offset..).map(Self)
    }

    pub fn slice(self, offset: usize, length: u32) -> Option<Self> {
        self.0.get(offset..)?.get(..length as usize).map(Self)
    }

    /// The record that these bytes start with, and the bytes after it.
    pub fn split<T: FromBytes>(self) -> Option<(T, Self)> {
        let (record, rest) = T::read_from_prefix(self.0).ok()?;
        Some((record, Self(rest)))
    }

    /// The record that these bytes start with.
    pub fn read<T: FromBytes>(self) -> Option<T> {
        Some(self.split()?.0)
    }

    pub fn word(self, offset: usize) -> Option<u32> {
        self.from(offset)?.read().map(U32::get)
    }

    /// A NUL-terminated name.
    pub fn name(self, offset: u32) -> Option<String> {
        let bytes = self.0.get(offset as usize..)?;
        Some(String::from_utf8_lossy(&bytes[..bytes.iter().take(4096).position(|&byte| byte == 0)?]).into_owned())
    }

    /// `count` records of `size` bytes each.
    pub fn records(self, count: u32, size: u32) -> Option<impl Iterator<Item = Bytes<'a>>> {
        if size == 0 && count > 0 {
            return None;
        }
        let Self(bytes) = self.slice(0, count.checked_mul(size)?)?;
        Some(bytes.chunks(size.max(1) as usize).map(Self))
    }
}

pub(super) fn put_words(bytes: &mut Vec<u8>, words: impl IntoIterator<Item = u32>) {
    bytes.extend(words.into_iter().flat_map(u32::to_le_bytes));
}
