//! Measuring the database, and making it smaller. Builds may go on using it meanwhile.

use std::path::Path;

use rusqlite::{Connection, TransactionBehavior};

use crate::connection::{DATABASE, is_damage, size};
use crate::erase::{EraseError, erase_leftovers};
use crate::open::{self, CacheError};
use crate::problems::Problems;
use crate::{Key, Table, ownership};

/// What a row costs on disk besides its value, roughly.
const ROW_OVERHEAD: u64 = 56;

/// What a database holds.
#[derive(Debug, Default)]
pub struct Contents {
    /// The file's size once its log has been folded in.
    pub bytes: u64,
    /// Whether the folder is Shaderkiln's cache, even if its database has been deleted.
    pub is_cache: bool,
    tables: [Usage; Table::ALL.len()],
    pub problems: Vec<String>,
}

/// The rows of one table.
#[derive(Clone, Copy, Debug, Default)]
pub struct Usage {
    pub rows: u64,
    pub bytes: u64,
}

impl Contents {
    pub fn of(&self, table: Table) -> Usage {
        self.tables[table as usize]
    }
}

/// With a limit, first evicts the least recently used rows until the database is no larger, or is empty. On success,
/// nothing of those rows is left in any file. It creates no database where there is none.
pub fn trim(folder: &Path, limit: Option<u64>) -> Result<Contents, CacheError> {
    let path = folder.join(DATABASE);
    let unusable = |reason: String| CacheError::Unusable { path: path.clone(), reason };
    let problems = Problems::default();
    let attempt = || {
        if !path.exists() {
            return Ok(Ok(Contents { is_cache: ownership::is_claimed(folder), ..Contents::default() }));
        }
        let mut connection = open::open(folder, &problems)?.connection;
        Ok(shrink_and_measure(&mut connection, &path, limit))
    };
    let contents = match attempt()? {
        Err(EraseError::Database(error)) if is_damage(&error) => {
            open::mark_damaged(folder);
            attempt()?
        }
        settled => settled,
    };
    let contents = contents.map_err(|error| unusable(error.to_string()))?;
    let problems = problems.take();
    // A database that this very call has set aside stays for the user to look at, unless nothing at all is to stay.
    if contents.is_cache && limit.is_some_and(|limit| limit == 0 || problems.is_empty()) {
        open::remove_if_present(&folder.join(open::SET_ASIDE)).map_err(|error| unusable(error.to_string()))?;
    }
    Ok(Contents { problems, ..contents })
}

fn shrink_and_measure(connection: &mut Connection, path: &Path, limit: Option<u64>) -> Result<Contents, EraseError> {
    if let Some(limit) = limit {
        shrink(connection, limit)?;
        erase_leftovers(connection, path)?;
    }
    Ok(measure(connection)?)
}

fn measure(connection: &Connection) -> rusqlite::Result<Contents> {
    let mut contents = Contents { bytes: size(connection)?, is_cache: true, ..Contents::default() };
    for table in Table::ALL {
        let read = |row: &rusqlite::Row| Ok(Usage { rows: row.get(0)?, bytes: row.get(1)? });
        contents.tables[table as usize] = connection.query_row(table.statements().usage, [], read)?;
    }
    Ok(contents)
}

fn shrink(connection: &mut Connection, limit: u64) -> rusqlite::Result<()> {
    if limit == 0 {
        for table in Table::ALL {
            connection.execute_batch(table.statements().clear)?;
        }
    }
    while size(connection)? > limit {
        // Compacting may be enough by itself, and otherwise gives the true size to evict from.
        connection.execute_batch("VACUUM")?;
        let packed = size(connection)?;
        if packed <= limit || evict(connection, 1.0 - limit as f64 / packed as f64)? == 0 {
            break;
        }
    }
    Ok(())
}

/// Once the rows fill nine tenths of the limit, evicts down to seven tenths, so that this seldom happens. New rows
/// take the pages that are freed, and the file is rewritten only if it is past the limit itself.
pub(crate) fn make_room(connection: &mut Connection, limit: u64) -> rusqlite::Result<()> {
    let (full, roomy) = (limit / 10 * 9, limit / 10 * 7);
    let file = size(connection)?;
    if file <= full {
        return Ok(());
    }
    let free = "SELECT freelist_count * page_size FROM pragma_freelist_count, pragma_page_size";
    let used = file - connection.query_row(free, [], |row| row.get::<_, u64>(0))?.min(file);
    if used > full {
        evict(connection, 1.0 - roomy as f64 / used as f64)?;
    }
    if file > limit {
        shrink(connection, full)?;
        // The copy went through the write-ahead log, which would stay that large.
        connection.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |_| Ok(()))?;
    }
    Ok(())
}

/// What eviction needs to know of a row.
struct Candidate {
    last_used: i64,
    table: Table,
    key: Key,
    bytes: u64,
}

/// Deletes this share of the bytes, and returns how many rows that took.
fn evict(connection: &mut Connection, share: f64) -> rusqlite::Result<usize> {
    let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    let mut rows: Vec<Candidate> = Vec::new();
    for table in Table::ALL {
        // Make analysis rows look a day older, so that they go before compiler output, which costs more to redo.
        let read = |row: &rusqlite::Row| {
            let last_used = row.get::<_, i64>(0)?.saturating_sub(table.use_precision());
            Ok(Candidate { last_used, table, key: row.get(1)?, bytes: row.get::<_, u64>(2)? + ROW_OVERHEAD })
        };
        let mut statement = transaction.prepare(table.statements().ages)?;
        for row in statement.query_map([], read)? {
            rows.push(row?);
        }
    }
    // Bytecode goes before the answer that points to it, since it is of no use without one.
    rows.sort_unstable_by_key(|row| (row.last_used, row.table == Table::Compile));
    let mut excess = (rows.iter().map(|row| row.bytes).sum::<u64>() as f64 * share).ceil() as u64;
    let mut evicted = 0;
    for Candidate { table, key, bytes, .. } in rows {
        if excess == 0 {
            break;
        }
        evicted += transaction.prepare_cached(table.statements().delete)?.execute([key])?;
        excess = excess.saturating_sub(bytes);
    }
    transaction.commit().map(|()| evicted)
}
