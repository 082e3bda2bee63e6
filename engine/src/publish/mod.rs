//! What a build leaves on disk: archives, JSON, headers, loose files, PDBs, host structs and packs.
//!
//! [`formats`] and [`host`] give the bytes of each kind of file. [`shader`], [`target`] and [`modules`] decide which
//! files there are, and gather them as [`Outputs`]. [`folder`] then makes the disk agree with those.

mod adopt;
mod extract;
mod folder;
mod formats;
mod host;
pub(crate) mod modules;
pub(crate) mod shader;
pub(crate) mod target;

pub(crate) use adopt::adopt_unlisted_outputs;
pub(crate) use folder::{OutputFolder, Outputs, pdb_name, write_if_changed};
pub(crate) use formats::table::check_size;
use kiln_reader::Archive;

/// The warning of a build whose outputs hold DXIL that no validator has signed.
pub(crate) const UNSIGNED_DXIL: &str =
    "the DXIL is not signed; before you ship, put libdxil (dxil.dll) beside DXC, and leave out `-Vd`";
