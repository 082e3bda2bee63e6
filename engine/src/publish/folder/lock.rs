//! Lets one build at a time use a folder. The system releases the lock when the process ends, however it ends.

use std::fs::{File, TryLockError};
use std::io;
use std::path::Path;
use std::time::Duration;

use crate::base::Context;
use crate::base::error::{Error, Result};
use crate::base::progress::Phase;

/// A waiting build asks again after this long. It cannot block, since it must notice when it is cancelled.
const PAUSE: Duration = Duration::from_millis(10);

/// Waits for the folder's lock, which is held until the file is closed. Some network shares have no locks, and a
/// folder that is read-only may have none to take. The build then goes on without one.
pub(super) fn lock(folder: &Path, context: &Context) -> Result<Option<File>> {
    let Ok(file) = file_to_lock(folder) else { return Ok(None) };
    loop {
        match file.try_lock() {
            Ok(()) => return Ok(Some(file)),
            Err(TryLockError::Error(_)) => return Ok(None),
            Err(TryLockError::WouldBlock) if context.threads.is_cancelled() => return Err(Error::Cancelled),
            Err(TryLockError::WouldBlock) => {
                context.report(Phase::Waiting, 0, 0);
                std::thread::sleep(PAUSE);
            }
        }
    }
}

#[cfg(unix)]
fn file_to_lock(folder: &Path) -> io::Result<File> {
    File::open(folder)
}

/// Windows locks only files.
#[cfg(not(unix))]
fn file_to_lock(folder: &Path) -> io::Result<File> {
    File::options().write(true).create(true).truncate(false).open(folder.join(".kiln-lock"))
}
