//! Tells Shaderkiln's database from another program's file of the same name, and changes neither.
//!
//! An ordinary connection would not do. It rolls back a journal when it opens, and folds in a write-ahead log when it
//! closes.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;

use crate::connection::{DATABASE, connect_read_only, is_damage};
use crate::schema::APPLICATION_ID;

/// An empty file that is written before the database. It vouches for a database that is still blank, or whose header has
/// been destroyed.
const TAG: &str = "kiln-cache.tag";

/// Must be called before the database is created.
pub(crate) fn claim(folder: &Path) -> io::Result<()> {
    fs::write(folder.join(TAG), "")
}

pub(crate) fn is_claimed(folder: &Path) -> bool {
    folder.join(TAG).exists()
}

/// The database must exist.
pub(crate) fn is_foreign(folder: &Path) -> rusqlite::Result<bool> {
    // The log is read first, since another process may meanwhile move its content into the database.
    let logged_id = application_id_in_log(folder);
    match read_header(folder) {
        Ok(Header { application_id: APPLICATION_ID, .. }) => Ok(false),
        Ok(Header { application_id: 0, user_version: 0, schema_version: 0 }) => match logged_id {
            Some(id) => Ok(id != APPLICATION_ID),
            None => Ok(!is_claimed(folder)),
        },
        Ok(_) => Ok(true),
        Err(error) if is_damage(&error) => Ok(!is_claimed(folder)),
        Err(error) => Err(error),
    }
}

struct Header {
    application_id: i32,
    user_version: i32,
    /// Counts the changes to the list of tables.
    schema_version: i32,
}

/// SQLite must do the reading. On Unix, closing the file ourselves would drop the locks of this process's connections.
fn read_header(folder: &Path) -> rusqlite::Result<Header> {
    let connection = connect_read_only(folder)?;
    // This makes SQLite read the header of a file that has been cut short.
    connection.pragma_update(None, "writable_schema", true)?;
    let field = |name| connection.pragma_query_value(None, name, |row| row.get(0));
    Ok(Header {
        application_id: field("application_id")?,
        user_version: field("user_version")?,
        schema_version: field("schema_version")?,
    })
}

/// Until its first checkpoint a database looks blank, and its real header is on the first page in its log.
fn application_id_in_log(folder: &Path) -> Option<i32> {
    const LOG_HEADER: usize = 32;
    const FRAME_HEADER: usize = 24;
    const ID_IN_PAGE: usize = 68;
    let mut start = [0; LOG_HEADER + FRAME_HEADER + ID_IN_PAGE + size_of::<i32>()];
    File::open(folder.join(format!("{DATABASE}-wal"))).ok()?.read_exact(&mut start).ok()?;
    start.last_chunk().copied().map(i32::from_be_bytes)
}
