//! Makes sure that the files of a compacted database hold nothing of the rows that were deleted.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::Path;

use rusqlite::{Connection, TransactionBehavior};

use crate::connection::size;

/// SQLite locks these bytes and stores nothing in them. Windows refuses a write to locked bytes.
const LOCK_BYTES: Range<u64> = 1 << 30..(1 << 30) + 512;

#[derive(Debug, thiserror::Error)]
pub(crate) enum EraseError {
    #[error("another process is still reading the deleted entries; try again when it has ended")]
    InUse,
    #[error("cannot overwrite the deleted entries: {0}")]
    Io(#[from] io::Error),
    #[error(transparent)]
    Database(#[from] rusqlite::Error),
}

/// Empties the write-ahead log, and overwrites whatever lies beyond the database's last page. Windows cannot shorten a
/// file that another process has mapped, and SQLite does not report that.
pub(crate) fn erase_leftovers(connection: &mut Connection, path: &Path) -> Result<(), EraseError> {
    let is_blocked: bool = connection.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |row| row.get(0))?;
    if is_blocked {
        return Err(EraseError::InUse);
    }
    // While this is open, no other process can make the database grow.
    let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    let used = size(&transaction)?;
    let length = path.metadata()?.len();
    if length > used {
        let mut file = File::options().write(true).open(path)?;
        write_zeros(&mut file, used..length.min(LOCK_BYTES.start))?;
        write_zeros(&mut file, used.max(LOCK_BYTES.end)..length)?;
        file.sync_data()?;
    }
    Ok(())
}

fn write_zeros(file: &mut File, range: Range<u64>) -> io::Result<()> {
    file.seek(SeekFrom::Start(range.start))?;
    io::copy(&mut io::repeat(0).take(range.end.saturating_sub(range.start)), file)?;
    Ok(())
}
