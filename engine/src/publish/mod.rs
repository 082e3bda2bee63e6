//! What a build leaves on disk: archives, JSON, headers and loose files.

mod archive;
pub(crate) mod damage;
mod extract;
pub(crate) mod header;
mod identifiers;
mod json;
mod loose;
pub(crate) mod modules;
pub(crate) mod output_list;
mod ownership;
mod record;
mod salvage;
pub(crate) mod shader;
mod sparse;
mod table;
mod update;

use std::io::{ErrorKind, Write};
use std::path::Path;

pub use archive::Archive;
pub use extract::Which;
use kiln_queries::base::digest::Digest;
pub(crate) use salvage::Salvage;
pub(crate) use table::check_size;

use crate::base::error::{Error, Result};

const PDB_FOLDER: &str = "PDB/";
const TEMPORARY_PREFIX: &str = ".kiln-partial-";
/// Each build removes the temporary files that it finds, and one may be ours.
const TRIES: usize = 16;

pub(crate) fn has_content(path: &Path, digest: Digest) -> bool {
    std::fs::read(path).is_ok_and(|bytes| Digest::of_bytes(&bytes) == digest)
}

/// Where the PDB goes that the compiler gave this name.
pub(crate) fn pdb_name(debug_name: &str) -> String {
    format!("{PDB_FOLDER}{}", debug_name.replace(['/', '\\', ':'], "_").trim_start_matches('.'))
}

/// Replaces a file in one step, and leaves it untouched if it already has this content.
pub(crate) fn write_if_changed(path: &Path, content: &[u8]) -> Result<()> {
    let _span = tracing::info_span!("write", file = %path.display()).entered();
    replace_if_changed(path, content)
}

/// The same, without a span in the trace.
fn replace_if_changed(path: &Path, content: &[u8]) -> Result<()> {
    let same_size = path.metadata().is_ok_and(|metadata| metadata.len() == content.len() as u64);
    if same_size && std::fs::read(path).is_ok_and(|old| old == content) {
        return Ok(());
    }
    let write = || {
        let folder = Path::new(".").join(path.parent().unwrap_or(Path::new("")));
        std::fs::create_dir_all(&folder)?;
        let mut builder = tempfile::Builder::new();
        // Temporary files are private by default; an output should follow the umask like any other file.
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
        let mut file = builder.prefix(TEMPORARY_PREFIX).tempfile_in(folder)?;
        file.write_all(content)?;
        file.persist(path).map(drop).map_err(|error| error.error)
    };
    let is_final =
        |result: &std::io::Result<()>| !result.as_ref().is_err_and(|error| error.kind() == ErrorKind::NotFound);
    (1..TRIES).map(|_| write()).find(is_final).unwrap_or_else(write).map_err(Error::io("write", path))
}
