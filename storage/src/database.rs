//! Reading and writing checksummed rows.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{SystemTime, UNIX_EPOCH};

use dashmap::DashSet;
use parking_lot::Mutex;
use rusqlite::types::ValueRef;
use rusqlite::{Connection, OpenFlags, TransactionBehavior};
use rustc_hash::FxBuildHasher;
use thread_local::ThreadLocal;

use crate::buffer::Row;
use crate::connection::{connect, connect_read_only, is_damage};
use crate::open::{self, Access, CacheError, Opened};
use crate::problems::{Kind, Problems};
use crate::{Key, Table, upkeep};

pub(crate) struct Database {
    folder: PathBuf,
    access: Access,
    /// Declared before the writer so that the writer closes last: only it can checkpoint the write-ahead log.
    readers: ThreadLocal<Connection>,
    pub writer: Mutex<Connection>,
    has_rows: [AtomicBool; Table::ALL.len()],
    /// If the stage table was empty when opened: the first eight bytes of each key written since. A build on an empty
    /// cache misses millions of times, and this answers without asking SQLite.
    stage_keys: Option<DashSet<u64, FxBuildHasher>>,
    /// Rows that were read and whose `last_used` is out of date.
    used: DashSet<(Table, Key), FxBuildHasher>,
    /// Whether rows have been written since the size was last looked at.
    has_grown: AtomicBool,
    pub problems: Problems,
}

impl Database {
    pub fn open(folder: &Path) -> Result<Database, CacheError> {
        // Readers connect later, when the working directory may have changed.
        let folder = std::path::absolute(folder).unwrap_or_else(|_| folder.to_owned());
        let problems = Problems::default();
        let Opened { connection, has_rows, access } = open::open(&folder, &problems)?;
        Ok(Database {
            folder,
            access,
            readers: ThreadLocal::new(),
            writer: Mutex::new(connection),
            stage_keys: (!has_rows[Table::Stage as usize]).then(DashSet::default),
            has_rows: has_rows.map(AtomicBool::new),
            used: DashSet::default(),
            has_grown: AtomicBool::new(false),
            problems,
        })
    }

    pub fn read(&self, table: Table, key: &Key) -> Option<Vec<u8>> {
        let is_unwritten =
            || self.stage_keys.as_ref().is_some_and(|keys| table == Table::Stage && !keys.contains(&prefix(key)));
        if !self.has_rows[table as usize].load(Ordering::Acquire) || is_unwritten() {
            return None;
        }
        self.select(table, key).inspect_err(|error| self.note(Kind::Read, "read", error)).ok()?
    }

    /// Writes the rows in one transaction, and tells whether it committed.
    pub fn write(&self, writer: &mut Connection, rows: &[Row]) -> bool {
        rows.is_empty()
            || self.replace(writer, rows).inspect_err(|error| self.note(Kind::Write, "write", error)).is_ok()
    }

    pub fn mark_used(&self, table: Table, key: &Key) {
        self.used.insert((table, *key));
    }

    pub fn record_use(&self, writer: &mut Connection) {
        let mut used = Vec::new();
        self.used.retain(|row| {
            used.push(*row);
            false
        });
        used.sort_unstable();
        if !used.is_empty()
            && let Err(error) = touch(writer, &used)
        {
            self.note(Kind::Write, "write", &error);
        }
    }

    pub fn keep_within(&self, limit: u64, writer: &mut Connection) {
        if self.has_grown.swap(false, Ordering::Relaxed)
            && let Err(error) = upkeep::make_room(writer, limit)
        {
            self.note(Kind::Write, "trim", &error);
        }
    }

    fn select(&self, table: Table, key: &Key) -> rusqlite::Result<Option<Vec<u8>>> {
        let reader = self.readers.get_or_try(|| connect_reader(&self.folder, self.access))?;
        let mut statement = reader.prepare_cached(table.statements().select)?;
        let mut rows = statement.query([key])?;
        let Some(row) = rows.next()? else { return Ok(None) };
        match (row.get_ref(0)?, row.get_ref(1)?, row.get_ref(2)?) {
            (ValueRef::Integer(stored), ValueRef::Integer(last_used), ValueRef::Blob(value))
                if stored == checksum(key, value) =>
            {
                if last_used < now() - table.use_precision() {
                    self.mark_used(table, key);
                }
                Ok(Some(value.to_vec()))
            }
            _ => {
                self.problems.note(Kind::BadRow, || {
                    format!("the cache in {} held damaged entries, which were ignored", self.folder.display())
                });
                Ok(None)
            }
        }
    }

    fn replace(&self, writer: &mut Connection, rows: &[Row]) -> rusqlite::Result<()> {
        let now = now();
        self.has_grown.store(true, Ordering::Relaxed);
        let transaction = writer.transaction_with_behavior(TransactionBehavior::Immediate)?;
        for run in rows.chunk_by(|left, right| left.table == right.table) {
            let table = run[0].table;
            self.has_rows[table as usize].store(true, Ordering::Release);
            let mut statement = transaction.prepare_cached(table.statements().replace)?;
            for Row { key, value, .. } in run {
                if table == Table::Stage
                    && let Some(keys) = &self.stage_keys
                {
                    keys.insert(prefix(key));
                }
                statement.execute((key, checksum(key, value), now, value.as_slice()))?;
            }
        }
        transaction.commit()
    }

    fn note(&self, kind: Kind, verb: &str, error: &rusqlite::Error) {
        self.problems.note(kind, || {
            let mut problem = format!("cannot {verb} the cache in {}: {error}", self.folder.display());
            // Without locks, another process's write can look like damage.
            if is_damage(error) && self.access == Access::Shared {
                open::mark_damaged(&self.folder);
                problem.push_str("; the next run will start a new one");
            }
            problem
        });
    }
}

/// Mapped pages skip SQLite's page cache, which all connections of a process share behind one lock.
fn connect_reader(folder: &Path, access: Access) -> rusqlite::Result<Connection> {
    if access == Access::ReadOnly {
        return connect_read_only(folder);
    }
    let reader = connect(folder, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
    reader.pragma_update(None, "mmap_size", i32::MAX)?;
    Ok(reader)
}

fn touch(writer: &mut Connection, rows: &[(Table, Key)]) -> rusqlite::Result<()> {
    let now = now();
    let transaction = writer.transaction_with_behavior(TransactionBehavior::Immediate)?;
    for (table, key) in rows {
        transaction.prepare_cached(table.statements().touch)?.execute((now, key))?;
    }
    transaction.commit()
}

/// Covers the key too, because a damaged index can lead to another key's intact row.
fn checksum(key: &Key, value: &[u8]) -> i64 {
    prefix(blake3::keyed_hash(key, value).as_bytes()).cast_signed()
}

fn prefix(&[a, b, c, d, e, f, g, h, ..]: &Key) -> u64 {
    u64::from_le_bytes([a, b, c, d, e, f, g, h])
}

fn now() -> i64 {
    SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |elapsed| elapsed.as_millis() as i64)
}
