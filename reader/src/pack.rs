//! The pack: all the shaders of a target in one file, with each binary once.

use std::collections::BTreeMap;
use std::io::Read;
use std::ops::Range;
use std::path::Path;
use std::sync::OnceLock;

use zstd::bulk::Decompressor;

use crate::error::{ArchiveError, OpenError, read_file, unknown};
use crate::format::{CHECKSUM, Cursor, LARGEST_BINARY, PACK_MAGIC, PACK_VERSION, ticket};
use crate::{Archive, Reflection};

/// A damaged pack can ask for no more memory than this for the reflection of one shader.
const LARGEST_REFLECTION: u64 = 1 << 30;

/// All built permutations of all the shaders of one target.
#[derive(Debug)]
pub struct Pack {
    bytes: Vec<u8>,
    version: u32,
    shaders: BTreeMap<String, Shader>,
    dictionary: Range<usize>,
    /// Where each is stored, and its size once unpacked.
    binaries: Vec<(Range<usize>, usize)>,
}

#[derive(Debug)]
struct Shader {
    index: Archive,
    /// A zstd frame with a line of JSON for each binary of the index. It is empty in a pack without reflection.
    reflection: Range<usize>,
    /// Those lines, once they have been asked for. None if they are damaged.
    lines: OnceLock<Option<Vec<String>>>,
}

impl Pack {
    /// Reads a pack file.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, OpenError> {
        Ok(Self::from_bytes(read_file(path.as_ref())?)?)
    }

    /// Checks a pack that is already in memory. It unpacks nothing yet.
    pub fn from_bytes(bytes: Vec<u8>) -> Result<Self, ArchiveError> {
        let (version, cursor) = Cursor::open(&bytes, PACK_MAGIC, PACK_VERSION)?;
        let contents = contents(cursor, version, &bytes).ok_or(ArchiveError::Damaged)?;
        Ok(Self { bytes, ..contents })
    }

    /// The names of its shaders, in order.
    pub fn shaders(&self) -> impl ExactSizeIterator<Item = &str> {
        self.shaders.keys().map(String::as_str)
    }

    /// A shader's axes and table. What a lookup in it gives is no bytecode, but what [`unpack`](Self::unpack) takes.
    pub fn index(&self, shader: &str) -> Result<&Archive, ArchiveError> {
        Ok(&self.shader(shader)?.index)
    }

    fn shader(&self, name: &str) -> Result<&Shader, ArchiveError> {
        self.shaders.get(name).ok_or_else(|| unknown("shader", name, self.shaders()))
    }

    /// The bytecode of one permutation. `defines` are as for [`Archive::find`].
    pub fn find(&self, shader: &str, defines: &[(&str, &str)]) -> Result<Vec<u8>, ArchiveError> {
        self.unpack(self.index(shader)?.find(defines)?)
    }

    /// The bytecode for what a lookup in an [`index`](Self::index) gave. What was found elsewhere is a
    /// [`BadKey`](ArchiveError::BadKey), unless it stands for the same bytecode here.
    pub fn unpack(&self, found: &[u8]) -> Result<Vec<u8>, ArchiveError> {
        let foreign = || ArchiveError::BadKey("this was not found in an index of this pack".into());
        let number = Cursor(found).word().ok_or_else(foreign)? as usize;
        let (stored, size) = self.binaries.get(number).ok_or_else(foreign)?;
        let binary = self.decompress(&self.bytes[stored.clone()], *size).ok_or(ArchiveError::Damaged)?;
        let is_its_ticket = if self.version == 1 { found.len() == 4 } else { found == ticket(number, &binary) };
        if is_its_ticket { Ok(binary) } else { Err(foreign()) }
    }

    fn decompress(&self, stored: &[u8], size: usize) -> Option<Vec<u8>> {
        if stored.len() == size {
            return Some(stored.to_vec());
        }
        let mut decompressor = Decompressor::with_dictionary(&self.bytes[self.dictionary.clone()]).ok()?;
        decompressor.decompress(stored, size).ok().filter(|binary| binary.len() == size)
    }

    /// Describes the binary that [`Archive::index_of`] found in a shader's [`index`](Self::index). None if the pack
    /// has no reflection, as one of version 1 has not.
    pub fn reflection(&self, shader: &str, index: usize) -> Result<Option<Reflection>, ArchiveError> {
        let shader = self.shader(shader)?;
        if shader.reflection.is_empty() {
            return Ok(None);
        }
        let lines = shader.lines.get_or_init(|| unpack_lines(&self.bytes[shader.reflection.clone()]));
        let lines = lines.as_ref().ok_or(ArchiveError::Damaged)?;
        let line = lines.get(index).ok_or_else(|| ArchiveError::BadKey(format!("there is no binary {index}")))?;
        Reflection::from_json(line).map(Some)
    }
}

fn unpack_lines(frame: &[u8]) -> Option<Vec<String>> {
    let mut text = String::new();
    zstd::Decoder::with_buffer(frame).ok()?.take(LARGEST_REFLECTION).read_to_string(&mut text).ok()?;
    Some(text.lines().map(String::from).collect())
}

/// `cursor` stands after the version. The caller fills in the pack's `bytes`.
fn contents(mut cursor: Cursor, version: u32, bytes: &[u8]) -> Option<Pack> {
    let [shader_count, binary_count, dictionary_size, reflection_size] =
        [cursor.word()?, cursor.word()?, cursor.word()?, cursor.word()?];
    cursor.take(CHECKSUM.len())?;
    let range = |start: usize, size: usize| Some(start..start.checked_add(size).filter(|&end| end <= bytes.len())?);
    let mut entry = || Some((cursor.offset()?, cursor.word()? as usize, cursor.word()? as usize));
    let mut frames = Cursor(&bytes[bytes.len().checked_sub(reflection_size as usize)?..]);
    // Indexes that shared their bytes could make a small file take arbitrarily long to read.
    let (mut shaders, mut left) = (BTreeMap::new(), bytes.len());
    for _ in 0..shader_count {
        let (start, name_size, index_size) = entry()?;
        let both = range(start, name_size.checked_add(index_size)?)?;
        left = left.checked_sub(both.len())?;
        let (name, index) = bytes[both].split_at(name_size);
        let frame_size = if reflection_size == 0 { 0 } else { frames.word()? as usize };
        let reflection = range(bytes.len() - frames.0.len(), frame_size)?;
        frames.take(frame_size)?;
        let shader = Shader { index: Archive::from_bytes(index.into()).ok()?, reflection, lines: OnceLock::new() };
        shaders.insert(str::from_utf8(name).ok()?.into(), shader);
    }
    let mut binary = || {
        let (start, stored_size, size) = entry().filter(|&(_, _, size)| size <= LARGEST_BINARY)?;
        Some((range(start, stored_size)?, size))
    };
    let binaries = (0..binary_count).map(|_| binary()).collect::<Option<_>>()?;
    let dictionary = range(bytes.len() - cursor.0.len(), dictionary_size as usize)?;
    Some(Pack { bytes: Vec::new(), version, shaders, dictionary, binaries })
}
