//! Connections to the database file.

use std::path::{Path, PathBuf};
use std::time::Duration;

use rusqlite::{Connection, ErrorCode, OpenFlags};

pub(crate) const DATABASE: &str = "cache.db";

/// Long enough for another process to flush a full buffer.
const BUSY_TIMEOUT: Duration = Duration::from_secs(30);

pub(crate) fn connect(folder: &Path, flags: OpenFlags) -> rusqlite::Result<Connection> {
    let connection = Connection::open_with_flags(database_path(folder), flags | OpenFlags::SQLITE_OPEN_NO_MUTEX)?;
    connection.busy_timeout(BUSY_TIMEOUT)?;
    Ok(connection)
}

/// SQLite hands its path to Windows as it is, where a long one works only in the form that `canonicalize` gives.
fn database_path(folder: &Path) -> PathBuf {
    const LONGEST_PLAIN_PATH: usize = 230;
    let is_long = || std::path::absolute(folder).is_ok_and(|path| path.as_os_str().len() > LONGEST_PLAIN_PATH);
    match folder.canonicalize() {
        Ok(verbatim) if cfg!(windows) && is_long() => verbatim.join(DATABASE),
        _ => folder.join(DATABASE),
    }
}

pub(crate) fn connect_read_only(folder: &Path) -> rusqlite::Result<Connection> {
    let path = database_path(folder);
    let path =
        percent_encoding::percent_encode(path.as_os_str().as_encoded_bytes(), percent_encoding::NON_ALPHANUMERIC);
    let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    Connection::open_with_flags(format!("file:{path}?immutable=1"), flags)
}

/// Our statements are fixed, so a plain `SQLITE_ERROR` means that a table or column is missing, and a value
/// of another type that a row is garbled.
pub(crate) fn is_damage(error: &rusqlite::Error) -> bool {
    use rusqlite::Error::{FromSqlConversionFailure, InvalidColumnType, SqlInputError};
    matches!(error, SqlInputError { .. } | InvalidColumnType(..) | FromSqlConversionFailure(..))
        || matches!(
            error.sqlite_error_code(),
            Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase | ErrorCode::Unknown)
        )
}

/// The bytes of the pages that are in use or free, which the file may exceed.
pub(crate) fn size(connection: &Connection) -> rusqlite::Result<u64> {
    connection.query_row("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size", [], |row| row.get(0))
}
