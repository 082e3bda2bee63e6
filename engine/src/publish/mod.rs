//! What a build leaves on disk: archives, JSON, headers, loose files, host structs and packs.

pub(crate) mod damage;
mod extract;
pub(crate) mod formats;
pub(crate) mod headers;
mod host;
pub(crate) mod modules;
pub(crate) mod output_list;
mod ownership;
pub(crate) mod pack;
mod record;
mod salvage;
pub(crate) mod shader;
mod stale;
pub(crate) mod structs;
mod target_files;
mod update;

use std::fs::File;
use std::io::{ErrorKind, Write};
use std::path::Path;
use std::time::Duration;

pub use extract::Which;
pub use formats::archive::Archive;
pub use formats::pack::Pack;
pub(crate) use formats::table::check_size;
use kiln_queries::base::digest::Digest;
use kiln_queries::syntax::preprocess::join_path;
pub(crate) use salvage::Salvage;
pub(crate) use target_files::TargetFiles;

use crate::base::error::{Error, Result};

const TEMPORARY_PREFIX: &str = ".kiln-partial-";
/// How often a write is tried. Another build removes the temporary files that it finds, and one may be ours.
const TRIES: usize = 16;
/// Between two tries to replace a file. The pauses double, so all of them take about twice as long.
const LONGEST_PAUSE: Duration = Duration::from_millis(2048);

pub(crate) fn has_content(path: &Path, digest: Digest) -> bool {
    std::fs::read(path).is_ok_and(|bytes| Digest::of_bytes(&bytes) == digest)
}

/// Where the PDB goes that the compiler gave this name.
pub(crate) fn pdb_name(folder: &str, debug_name: &str) -> String {
    join_path(folder, debug_name.replace(['/', '\\', ':'], "_").trim_start_matches('.'))
}

/// Replaces a file in one step, and leaves it untouched if it already has this content.
pub(crate) fn write_if_changed(path: &Path, content: &[u8]) -> Result<()> {
    let _span = tracing::info_span!("write", file = %path.display()).entered();
    replace_if_changed(path, content).map(drop)
}

/// The same, without a span in the trace. Returns whether it wrote.
fn replace_if_changed(path: &Path, content: &[u8]) -> Result<bool> {
    let same_size = path.metadata().is_ok_and(|metadata| metadata.len() == content.len() as u64);
    if same_size && std::fs::read(path).is_ok_and(|old| old == content) {
        return Ok(false);
    }
    let write = || {
        let folder = Path::new(".").join(path.parent().unwrap_or(Path::new("")));
        std::fs::create_dir_all(&folder)?;
        // Left to itself, `tempfile` would make the file private, or mark it as temporary.
        let mut file =
            tempfile::Builder::new().prefix(TEMPORARY_PREFIX).make_in(folder, |path| File::create_new(path))?;
        file.write_all(content)?;
        rename(&file.into_temp_path(), path)
    };
    let mut tries = 1;
    loop {
        match write() {
            Ok(()) => return Ok(true),
            Err(error) if error.kind() == ErrorKind::NotFound && tries < TRIES => tries += 1,
            Err(error) => return Err(Error::io("write", path)(error)),
        }
    }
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
