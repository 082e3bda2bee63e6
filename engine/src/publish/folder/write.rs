//! Replaces a file in one step, so that a reader or a kill never sees half of it.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use tempfile::TempPath;

use crate::base::error::{Error, Result};

const TEMPORARY_PREFIX: &str = ".kiln-partial-";
/// How often [`write_if_changed`] tries. A build removes the temporary files in its folders, and one may be ours.
const TRIES: usize = 16;
/// Between two tries to replace a file. The pauses double, so all of them take about twice as long.
const LONGEST_PAUSE: Duration = Duration::from_millis(2048);

/// A file's new content, written beside it under another name. Dropping it leaves the file as it was.
pub(super) struct Replacement {
    temporary: TempPath,
    path: PathBuf,
}

impl Replacement {
    pub fn write(path: &Path, content: &[u8]) -> Result<Self> {
        let write = || {
            let folder = Path::new(".").join(path.parent().unwrap_or(Path::new("")));
            fs::create_dir_all(&folder)?;
            // Left to itself, `tempfile` would make the file private, or mark it as temporary.
            let mut file =
                tempfile::Builder::new().prefix(TEMPORARY_PREFIX).make_in(folder, |path| File::create_new(path))?;
            file.write_all(content)?;
            Ok(Self { temporary: file.into_temp_path(), path: path.into() })
        };
        write().map_err(Error::io("write", path))
    }

    pub fn put_in_place(self) -> Result<()> {
        rename(&self.temporary, &self.path).map_err(Error::io("write", &self.path))
    }
}

pub(super) fn holds(path: &Path, content: &[u8]) -> bool {
    let has_same_size = path.metadata().is_ok_and(|metadata| metadata.len() == content.len() as u64);
    has_same_size && fs::read(path).is_ok_and(|found| found == content)
}

/// Writes a file that no list names, and leaves it untouched if it already has this content. Returns whether it
/// wrote.
pub(crate) fn write_if_changed(path: &Path, content: &[u8]) -> Result<bool> {
    let _span = tracing::info_span!("write", file = %path.display()).entered();
    if holds(path, content) {
        return Ok(false);
    }
    let mut tries = 1;
    loop {
        match Replacement::write(path, content).and_then(Replacement::put_in_place) {
            Err(Error::Io { source, .. }) if source.kind() == ErrorKind::NotFound && tries < TRIES => tries += 1,
            result => return result.map(|()| true),
        }
    }
}

/// Removes the temporary files that a killed build left directly in `folder`.
pub(super) fn remove_temporary_files(folder: &Path) {
    for entry in folder.read_dir().into_iter().flatten().flatten() {
        if entry.file_name().to_string_lossy().starts_with(TEMPORARY_PREFIX) {
            let _ = fs::remove_file(entry.path());
        }
    }
}

/// Windows refuses to replace a file that another program holds open, as a virus scanner or a game does for a moment.
fn rename(from: &Path, to: &Path) -> io::Result<()> {
    const ACCESS_DENIED: i32 = 5;
    const SHARING_VIOLATION: i32 = 32;
    let mut pause = Duration::from_millis(1);
    loop {
        match fs::rename(from, to) {
            Err(error) if cfg!(windows) && matches!(error.raw_os_error(), Some(ACCESS_DENIED | SHARING_VIOLATION)) => {
                if pause > LONGEST_PAUSE {
                    return Err(io::Error::other(format!("{error}; another program may be holding it open")));
                }
                std::thread::sleep(pause);
                pause *= 2;
            }
            result => return result,
        }
    }
}
