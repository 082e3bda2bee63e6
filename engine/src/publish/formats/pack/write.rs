//! Puts archives together into a pack.

use std::borrow::Cow;
use std::io;

use indexmap::IndexSet;
use zstd::bulk::Compressor;
use zstd::dict::EncoderDictionary;

use super::{LARGEST_BINARY, MAGIC, VERSION, ticket};
use crate::base::error::{Error, Result};
use crate::base::threads::Threads;
use crate::project::Compression;
use crate::publish::Archive;
use crate::publish::formats::archive::{BINARY_ALIGNMENT, fill_in_checksum};

/// On the example, level 19 takes ten times as long and saves 3%.
const LEVEL: i32 = 9;
/// The size that zstd recommends.
const LARGEST_DICTIONARY: usize = 110 << 10;
/// A dictionary takes at most this share of the binaries' size.
const DICTIONARY_SHARE: usize = 16;
/// Training takes longer with more samples than this, and gives no better dictionary.
const MOST_SAMPLE_BYTES: usize = 100 * LARGEST_DICTIONARY;

/// `archives` are sorted by name.
pub(crate) fn write(archives: &[(&str, Archive)], compression: Compression, threads: &Threads) -> Result<Vec<u8>> {
    let mut distinct: IndexSet<&[u8]> = IndexSet::new();
    let mut indexes = Vec::new();
    for (name, archive) in archives {
        if archive.binaries().any(|binary| binary.len() > LARGEST_BINARY) {
            let limit = LARGEST_BINARY >> 20;
            return Err(Error::Usage(format!("`{name}` has a binary of over {limit} MiB, too large for a pack")));
        }
        let tickets: Vec<Vec<u8>> =
            archive.binaries().map(|binary| ticket(distinct.insert_full(binary).0, binary)).collect();
        indexes.push(archive.to_index(&tickets.iter().map(Vec::as_slice).collect::<Vec<_>>()));
    }
    let binaries: Vec<&[u8]> = distinct.into_iter().collect();
    let (dictionary, stored) = match compression {
        Compression::None => (Vec::new(), binaries.iter().copied().map(Cow::from).collect()),
        Compression::Zstd => {
            let dictionary = train(&binaries);
            let stored = compress(&binaries, &dictionary, threads);
            (dictionary, stored.map_err(|error| Error::Usage(format!("cannot compress a pack: {error}")))?)
        }
    };

    let counts = [VERSION, archives.len() as u32, binaries.len() as u32, dictionary.len() as u32, 0];
    let mut tables = MAGIC.to_vec();
    tables.extend(counts.into_iter().chain([0; 8]).flat_map(u32::to_le_bytes));
    let data_start = tables.len() + 16 * (archives.len() + binaries.len());
    let mut data = dictionary;
    let mut add = |parts: &[&[u8]], sizes: [usize; 2], alignment: usize| {
        data.resize((data_start + data.len()).next_multiple_of(alignment) - data_start, 0);
        tables.extend(((data_start + data.len()) as u64).to_le_bytes());
        tables.extend(sizes.into_iter().flat_map(|size| (size as u32).to_le_bytes()));
        data.extend(parts.concat());
    };
    for ((name, _), index) in archives.iter().zip(&indexes) {
        add(&[name.as_bytes(), index], [name.len(), index.len()], 1);
    }
    for (binary, stored) in binaries.iter().zip(&stored) {
        let alignment = if stored.len() == binary.len() { BINARY_ALIGNMENT } else { 1 };
        add(&[stored], [stored.len(), binary.len()], alignment);
    }
    let mut bytes = [tables, data].concat();
    fill_in_checksum(&mut bytes);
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
