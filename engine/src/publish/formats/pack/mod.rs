//! The pack: all the shaders of a target in one file, with each binary once. `docs/archive.md` gives the format.

mod read;
mod write;

pub use read::Pack;
pub(crate) use write::write;

pub(crate) const MAGIC: &[u8; 4] = b"KPAK";
const VERSION: u32 = 1;
/// A damaged pack can ask a reader for no more memory than this.
const LARGEST_BINARY: usize = 64 << 20;
