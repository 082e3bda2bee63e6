//! The C, C++ and Rust source that a build writes for the host program. Nothing here writes to the disk.

pub(super) mod header;
mod identifiers;
mod keys;
pub(super) mod structs;
