//! Puts archives together into a pack. `docs/archive.md` gives the format, and the crate `kiln-reader` reads it.

use std::borrow::Cow;
use std::io;

use indexmap::IndexSet;
use kiln_reader::Archive;
use kiln_reader::format::{BINARY_ALIGNMENT, LARGEST_BINARY, PACK_MAGIC, PACK_VERSION, fill_in_checksum, ticket};
use zstd::bulk::Compressor;
use zstd::dict::EncoderDictionary;

use super::{archive, json};
use crate::base::error::{Error, LimitError, Result};
use crate::base::threads::Threads;
use crate::project::Compression;

/// On the example, level 19 takes ten times as long and saves 3%.
const LEVEL: i32 = 9;
/// The size that zstd recommends.
const LARGEST_DICTIONARY: usize = 110 << 10;
/// A dictionary takes at most this share of the binaries' size.
const DICTIONARY_SHARE: usize = 16;
/// Training takes longer with more samples than this, and gives no better dictionary.
const MOST_SAMPLE_BYTES: usize = 100 * LARGEST_DICTIONARY;

/// What a pack is given of one shader.
pub(crate) struct Member<'a> {
    pub name: &'a str,
    pub archive: Archive,
    /// The JSON beside the archive.
    pub json: String,
}

/// `members` are sorted by name.
pub(crate) fn write(members: &[Member], compression: Compression, threads: &Threads) -> Result<Vec<u8>> {
    let mut distinct: IndexSet<&[u8]> = IndexSet::new();
    let mut indexes = Vec::new();
    for Member { name, archive, .. } in members {
        if archive.binaries().any(|binary| binary.len() > LARGEST_BINARY) {
            return Err(LimitError::PackedBinary { shader: name.to_string(), most: LARGEST_BINARY }.into());
        }
        let tickets: Vec<Vec<u8>> =
            archive.binaries().map(|binary| ticket(distinct.insert_full(binary).0, binary)).collect();
        indexes.push(archive::to_index(archive, &tickets.iter().map(Vec::as_slice).collect::<Vec<_>>()));
    }
    let binaries: Vec<&[u8]> = distinct.into_iter().collect();
    let (dictionary, stored) = match compression {
        Compression::None => (Vec::new(), binaries.iter().copied().map(Cow::from).collect()),
        Compression::Zstd => {
            let dictionary = train(&binaries);
            let stored = compress(&binaries, &dictionary, threads);
            (dictionary, stored.map_err(Error::system("compress a pack"))?)
        }
    };
    let reflection = reflection(members, threads).map_err(Error::system("compress a pack"))?;

    let sizes = [members.len(), binaries.len(), dictionary.len(), reflection.len()].map(|size| size as u32);
    let mut tables = PACK_MAGIC.to_vec();
    tables.extend([PACK_VERSION].into_iter().chain(sizes).chain([0; 8]).flat_map(u32::to_le_bytes));
    let data_start = tables.len() + 16 * (members.len() + binaries.len());
    let mut data = dictionary;
    let mut add = |parts: &[&[u8]], sizes: [usize; 2], alignment: usize| {
        data.resize((data_start + data.len()).next_multiple_of(alignment) - data_start, 0);
        tables.extend(((data_start + data.len()) as u64).to_le_bytes());
        tables.extend(sizes.into_iter().flat_map(|size| (size as u32).to_le_bytes()));
        data.extend(parts.concat());
    };
    for (Member { name, .. }, index) in members.iter().zip(&indexes) {
        add(&[name.as_bytes(), index], [name.len(), index.len()], 1);
    }
    for (binary, stored) in binaries.iter().zip(&stored) {
        let alignment = if stored.len() == binary.len() { BINARY_ALIGNMENT } else { 1 };
        add(&[stored], [stored.len(), binary.len()], alignment);
    }
    let mut bytes = [tables, data, reflection].concat();
    fill_in_checksum(&mut bytes);
    Ok(bytes)
}

/// For each shader, a frame with its size before it. The reflections of one shader are so alike that together they
/// shrink far more than apart.
fn reflection(members: &[Member], threads: &Threads) -> io::Result<Vec<u8>> {
    let frames = threads.map(members, |member| {
        let lines: Vec<&str> = json::reports(&member.json).collect();
        zstd::bulk::compress(lines.join("\n").as_bytes(), LEVEL)
    });
    let mut bytes = Vec::new();
    for frame in frames {
        let frame = frame?;
        bytes.extend((frame.len() as u32).to_le_bytes());
        bytes.extend(frame);
    }
    Ok(bytes)
}

/// Empty if there is too little to learn from.
fn train(binaries: &[&[u8]]) -> Vec<u8> {
    let total: usize = binaries.iter().map(|binary| binary.len()).sum();
    let samples: Vec<&[u8]> = binaries.iter().copied().step_by(total.div_ceil(MOST_SAMPLE_BYTES).max(1)).collect();
    zstd::dict::from_samples(&samples, (total / DICTIONARY_SHARE).min(LARGEST_DICTIONARY)).unwrap_or_default()
}

/// Each binary is a frame of its own, so that it can be read alone. One that does not shrink stays as it is.
fn compress<'a>(binaries: &[&'a [u8]], dictionary: &[u8], threads: &Threads) -> io::Result<Vec<Cow<'a, [u8]>>> {
    let dictionary = EncoderDictionary::copy(dictionary, LEVEL);
    let frames = threads.map(binaries, |binary| {
        let mut compressor = Compressor::with_prepared_dictionary(&dictionary)?;
        compressor.include_checksum(true)?;
        compressor.compress(binary)
    });
    let smaller = |(frame, &binary): (io::Result<Vec<u8>>, &&'a [u8])| {
        frame.map(|frame| if frame.len() < binary.len() { frame.into() } else { binary.into() })
    };
    frames.into_iter().zip(binaries).map(smaller).collect()
}
