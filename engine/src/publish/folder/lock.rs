//! Lets one build at a time use a folder. The system releases the lock when the process ends, however it ends.

use std::fs::File;
use std::path::Path;
use std::time::Duration;

use crate::base::Context;
use crate::base::error::{Error, Result};
use crate::base::progress::Phase;

/// A waiting build asks again after this long. It cannot block, since it must notice when it is cancelled.
const PAUSE: Duration = Duration::from_millis(10);
/// How often a refusal must be repeated before it counts. Windows also refuses for a moment while it deletes the lock.
const MOST_REFUSALS: usize = if cfg!(windows) { 20 } else { 0 };

enum Attempt {
    Locked(File),
    Busy,
    Refused,
}

/// Waits for the folder's lock, which is held until the file is closed. Some network shares have no locks, and a
/// folder that is read-only may have none to take. The build then goes on without one.
pub(super) fn lock(folder: &Path, context: &Context) -> Result<Option<File>> {
    let mut refusals_left = MOST_REFUSALS;
    loop {
        match try_lock(folder) {
            Attempt::Locked(file) => return Ok(Some(file)),
            Attempt::Refused if refusals_left == 0 => return Ok(None),
            Attempt::Refused => refusals_left -= 1,
            Attempt::Busy if context.threads.is_cancelled() => return Err(Error::Cancelled),
            Attempt::Busy => context.report(Phase::Waiting, 0, 0),
        }
        std::thread::sleep(PAUSE);
    }
}

#[cfg(not(windows))]
fn try_lock(folder: &Path) -> Attempt {
    use std::fs::TryLockError;

    let Ok(file) = File::open(folder) else { return Attempt::Refused };
    match file.try_lock() {
        Ok(()) => Attempt::Locked(file),
        Err(TryLockError::WouldBlock) => Attempt::Busy,
        Err(TryLockError::Error(_)) => Attempt::Refused,
    }
}

/// Windows cannot lock a folder. The lock is a file that nobody else may open, and that goes when it is closed.
#[cfg(windows)]
fn try_lock(folder: &Path) -> Attempt {
    use std::os::windows::fs::OpenOptionsExt;

    const DELETE_ON_CLOSE: u32 = 0x0400_0000;
    const SHARING_VIOLATION: i32 = 32;
    let mut options = File::options();
    options.write(true).create(true).truncate(false).share_mode(0).custom_flags(DELETE_ON_CLOSE);
    match options.open(folder.join(".kiln-lock")) {
        Ok(file) => Attempt::Locked(file),
        Err(error) if error.raw_os_error() == Some(SHARING_VIOLATION) => Attempt::Busy,
        Err(_) => Attempt::Refused,
    }
}
