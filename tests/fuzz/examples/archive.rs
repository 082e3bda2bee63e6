//! A shader archive. Its checksum is put right first, or no mutation would get past it.

#![no_main]

use std::hint::black_box;
use std::ops::Range;

use kiln_engine::Archive;

const CHECKSUM: Range<usize> = 24..56;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut bytes = bytes.to_vec();
    if bytes.len() >= CHECKSUM.end {
        let checksum = blake3::Hasher::new().update(&bytes[..CHECKSUM.start]).update(&bytes[CHECKSUM.end..]).finalize();
        bytes[CHECKSUM].copy_from_slice(checksum.as_bytes());
    }
    let Ok(archive) = Archive::from_bytes(bytes) else { return };
    black_box(archive.binaries().map(<[u8]>::len).max());
    let axes = archive.axes().iter();
    let last_values: Vec<usize> = axes.clone().map(|axis| axis.values.len().saturating_sub(1)).collect();
    let defines: Vec<_> = axes.filter_map(|axis| Some((axis.name.as_str(), axis.values.last()?.as_deref()?))).collect();
    black_box(
        [archive.get(&last_values), archive.find(&defines), archive.find(&[("NO_SUCH_AXIS", "1")])].map(Result::ok),
    );
});
