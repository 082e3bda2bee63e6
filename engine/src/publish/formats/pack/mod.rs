//! The pack: all the shaders of a target in one file, with each binary once. `docs/archive.md` gives the format.

mod read;
mod write;

pub use read::Pack;
pub(crate) use write::write;

pub(crate) const MAGIC: &[u8; 4] = b"KPAK";
/// Version 1 is only read. Its indexes are archives of the first two versions, and its tickets are bare numbers.
const VERSION: u32 = 2;
/// A damaged pack can ask a reader for no more memory than this.
const LARGEST_BINARY: usize = 64 << 20;

/// What an index holds in place of a binary: its number in the pack, and the start of its digest. The digest keeps a
/// ticket of one pack from drawing another binary out of another.
fn ticket(number: usize, binary: &[u8]) -> Vec<u8> {
    [&(number as u32).to_le_bytes()[..], &blake3::hash(binary).as_bytes()[..12]].concat()
}
