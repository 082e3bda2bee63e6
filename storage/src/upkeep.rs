//! Measuring the database, and making it smaller.

use std::path::{Path, PathBuf};

use rusqlite::{Connection, TransactionBehavior};

use crate::open::{self, CacheError};
use crate::problems::Problems;
use crate::{Key, Table};

/// What a row costs on disk besides its value, roughly.
const ROW_OVERHEAD: u64 = 56;

/// A cache opened for upkeep. Builds may go on using it meanwhile.
pub struct Upkeep {
    folder: PathBuf,
    connection: Connection,
    problems: Problems,
}

/// The rows of one table.
#[derive(Clone, Copy, Debug, Default)]
pub struct Usage {
    pub rows: u64,
    pub bytes: u64,
}

impl Upkeep {
    /// None if the folder holds no cache.
    pub fn open(folder: &Path) -> Result<Option<Self>, CacheError> {
        if !folder.join(open::DATABASE).exists() {
            return Ok(None);
        }
        let problems = Problems::default();
        let opened = open::open(folder, &problems)?;
        Ok(Some(Self { folder: folder.into(), connection: opened.connection, problems }))
    }

    pub fn take_problems(&self) -> Vec<String> {
        self.problems.take()
    }

    pub fn usage(&self, table: Table) -> Result<Usage, CacheError> {
        let read = |row: &rusqlite::Row| Ok(Usage { rows: row.get(0)?, bytes: row.get(1)? });
        self.connection.query_row(table.statements().usage, [], read).map_err(|error| unusable(&self.folder, error))
    }

    /// The database's size once its log has been folded in.
    pub fn bytes(&self) -> Result<u64, CacheError> {
        self.size().map_err(|error| unusable(&self.folder, error))
    }

    /// Evicts the least recently used rows until the database has at most this size, or is empty.
    pub fn shrink_to(&mut self, limit: u64) -> Result<(), CacheError> {
        let mut shrink = || {
            if limit == 0 {
                Table::ALL.iter().try_for_each(|table| self.connection.execute_batch(table.statements().clear))?;
            }
            // Packing the rows may be enough, and tells what they really take.
            while self.size()? > limit {
                self.connection.execute_batch("VACUUM")?;
                let size = self.size()?;
                if size <= limit || self.evict(1.0 - limit as f64 / size as f64)? == 0 {
                    break;
                }
            }
            self.connection.execute_batch("PRAGMA wal_checkpoint(TRUNCATE)")
        };
        shrink().map_err(|error| unusable(&self.folder, error))?;
        open::remove_if_present(&self.folder.join(open::SET_ASIDE)).map_err(|error| unusable(&self.folder, error))
    }

    fn size(&self) -> rusqlite::Result<u64> {
        let query = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size";
        self.connection.query_row(query, [], |row| row.get(0))
    }

    /// Deletes this share of the bytes, and returns how many rows that took.
    fn evict(&mut self, share: f64) -> rusqlite::Result<usize> {
        let transaction = self.connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
        let mut rows: Vec<(i64, Table, Key, u64)> = Vec::new();
        for table in Table::ALL {
            // Analysis is recorded as used only once a day, and is cheap to redo beside a compile.
            let read = |row: &rusqlite::Row| {
                let last_used = row.get::<_, i64>(0)?.saturating_sub(table.use_precision());
                Ok((last_used, table, row.get(1)?, row.get::<_, u64>(2)? + ROW_OVERHEAD))
            };
            let mut statement = transaction.prepare(table.statements().ages)?;
            statement.query_map([], read)?.try_for_each(|row| row.map(|row| rows.push(row)))?;
        }
        // Bytecode goes before the answer that points to it, since it is of no use without one.
        rows.sort_unstable_by_key(|&(last_used, table, ..)| (last_used, table == Table::Compile));
        let mut excess = (rows.iter().map(|row| row.3).sum::<u64>() as f64 * share).ceil() as u64;
        let mut evicted = 0;
        for (_, table, key, bytes) in rows {
            if excess == 0 {
                break;
            }
            evicted += transaction.prepare_cached(table.statements().delete)?.execute([key])?;
            excess = excess.saturating_sub(bytes);
        }
        transaction.commit().map(|()| evicted)
    }
}

fn unusable(folder: &Path, reason: impl ToString) -> CacheError {
    CacheError::Unusable { path: folder.join(open::DATABASE), reason: reason.to_string() }
}
