//! Reads a pack from Rust.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::Path;

use zstd::bulk::Decompressor;

use super::{LARGEST_BINARY, MAGIC, VERSION, ticket};
use crate::base::disk::read_bytes;
use crate::base::error::{ArchiveError, Error};
use crate::base::text::suggest;
use crate::publish::Archive;
use crate::publish::formats::archive::{CHECKSUM, Reader, has_valid_checksum};

/// All built permutations of all the shaders of one target.
#[derive(Debug)]
pub struct Pack {
    bytes: Vec<u8>,
    version: u32,
    indexes: BTreeMap<String, Archive>,
    dictionary: Range<usize>,
    /// Where each is stored, and its size once unpacked.
    binaries: Vec<(Range<usize>, usize)>,
}

impl Pack {
    /// Reads a pack file.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        Ok(Self::from_bytes(read_bytes(path.as_ref())?)?)
    }

    /// Checks a pack that is already in memory. It unpacks nothing yet.
    pub fn from_bytes(bytes: Vec<u8>) -> Result<Self, ArchiveError> {
        let mut reader = Reader(bytes.strip_prefix(MAGIC).ok_or(ArchiveError::NotAnArchive)?);
        let version = match reader.word() {
            Some(known @ 1..=VERSION) => known,
            None | Some(0) => return Err(ArchiveError::Damaged),
            Some(newer) => return Err(ArchiveError::Newer(newer)),
        };
        if !has_valid_checksum(&bytes) {
            return Err(ArchiveError::Damaged);
        }
        let contents = contents(reader, version, &bytes).ok_or(ArchiveError::Damaged)?;
        Ok(Self { bytes, ..contents })
    }

    /// The names of its shaders, in order.
    pub fn shaders(&self) -> impl ExactSizeIterator<Item = &str> {
        self.indexes.keys().map(String::as_str)
    }

    /// A shader's axes and table. What a lookup in it gives is no bytecode, but what [`unpack`](Self::unpack) takes.
    pub fn index(&self, shader: &str) -> Result<&Archive, ArchiveError> {
        self.indexes.get(shader).ok_or_else(|| {
            let hint = suggest(shader, &self.shaders().collect::<Vec<_>>());
            ArchiveError::BadKey(format!("there is no shader `{shader}`; {hint}"))
        })
    }

    /// The bytecode of one permutation. `defines` are as for [`Archive::find`].
    pub fn find(&self, shader: &str, defines: &[(&str, &str)]) -> Result<Vec<u8>, ArchiveError> {
        self.unpack(self.index(shader)?.find(defines)?)
    }

    /// The bytecode for what a lookup in an [`index`](Self::index) gave. What was found elsewhere is a
    /// [`BadKey`](ArchiveError::BadKey), unless it stands for the same bytecode here.
    pub fn unpack(&self, found: &[u8]) -> Result<Vec<u8>, ArchiveError> {
        let foreign = || ArchiveError::BadKey("this was not found in an index of this pack".into());
        let number = Reader(found).word().ok_or_else(foreign)? as usize;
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
}

/// `reader` stands after the version.
fn contents(mut reader: Reader, version: u32, bytes: &[u8]) -> Option<Pack> {
    let [shaders, binaries, dictionary_size, _] = [reader.word()?, reader.word()?, reader.word()?, reader.word()?];
    reader.take(CHECKSUM.len())?;
    let range = |start: usize, size: usize| Some(start..start.checked_add(size).filter(|&end| end <= bytes.len())?);
    let mut entry = || Some((reader.offset()?, reader.word()? as usize, reader.word()? as usize));
    // Indexes that shared their bytes could make a small file take arbitrarily long to read.
    let (mut indexes, mut left) = (BTreeMap::new(), bytes.len());
    for _ in 0..shaders {
        let (start, name_size, index_size) = entry()?;
        let both = range(start, name_size.checked_add(index_size)?)?;
        left = left.checked_sub(both.len())?;
        let (name, index) = bytes[both].split_at(name_size);
        indexes.insert(str::from_utf8(name).ok()?.into(), Archive::from_bytes(index.into()).ok()?);
    }
    let mut binary = || {
        let (start, stored_size, size) = entry().filter(|&(_, _, size)| size <= LARGEST_BINARY)?;
        Some((range(start, stored_size)?, size))
    };
    let binaries = (0..binaries).map(|_| binary()).collect::<Option<_>>()?;
    let dictionary = range(bytes.len() - reader.0.len(), dictionary_size as usize)?;
    Some(Pack { bytes: Vec::new(), version, indexes, dictionary, binaries })
}
