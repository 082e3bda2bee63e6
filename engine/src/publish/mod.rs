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

use std::fs::File;
use std::io::{ErrorKind, Write};
use std::path::Path;
use std::time::Duration;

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
/// Between two tries to replace a file. The pauses double, so all of them take about twice as long.
const LONGEST_PAUSE: Duration = Duration::from_millis(2048);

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
        // An output is an ordinary file, and the crate's own are private or marked as temporary.
        let mut file =
            tempfile::Builder::new().prefix(TEMPORARY_PREFIX).make_in(folder, |path| File::create_new(path))?;
        file.write_all(content)?;
        rename(&file.into_temp_path(), path)
    };
    let is_final =
        |result: &std::io::Result<()>| !result.as_ref().is_err_and(|error| error.kind() == ErrorKind::NotFound);
    (1..TRIES).map(|_| write()).find(is_final).unwrap_or_else(write).map_err(Error::io("write", path))
}

/// Windows refuses to replace a file that another program holds open, as a virus scanner or a game does for a moment.
fn rename(from: &Path, to: &Path) -> std::io::Result<()> {
    const ACCESS_DENIED: i32 = 5;
    const SHARING_VIOLATION: i32 = 32;
    let mut pause = Duration::from_millis(1);
    loop {
        match std::fs::rename(from, to) {
            Err(error) if cfg!(windows) && matches!(error.raw_os_error(), Some(ACCESS_DENIED | SHARING_VIOLATION)) => {
                if pause > LONGEST_PAUSE {
                    return Err(std::io::Error::other(format!("{error}; another program may be holding it open")));
                }
                std::thread::sleep(pause);
                pause *= 2;
            }
            result => return result,
        }
    }
}
