//! The bytes of the files that hold bytecode and reflection. Nothing here writes to the disk.

pub(super) mod archive;
pub(super) mod json;
pub(super) mod loose;
pub(super) mod pack;
mod sparse;
pub(super) mod table;
