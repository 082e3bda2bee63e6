//! Little-endian fields at given offsets. Reading past the end gives None.

#[derive(Clone, Copy)]
pub(super) struct Bytes<'a>(pub &'a [u8]);

impl<'a> Bytes<'a> {
    pub fn from(self, offset: usize) -> Option<Self> {
        self.0.get(offset..).map(Self)
    }

    pub fn slice(self, offset: usize, length: u32) -> Option<Self> {
        self.0.get(offset..)?.get(..length as usize).map(Self)
    }

    pub fn word(self, offset: usize) -> Option<u32> {
        self.0.get(offset..)?.first_chunk().map(|bytes| u32::from_le_bytes(*bytes))
    }

    pub fn half(self, offset: usize) -> Option<u16> {
        self.0.get(offset..)?.first_chunk().map(|bytes| u16::from_le_bytes(*bytes))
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
