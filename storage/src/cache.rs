//! The cache as its callers see it: a write buffer in front of the database.

use std::path::Path;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use parking_lot::Mutex;
use rusqlite::Connection;

use crate::buffer::Buffer;
use crate::database::Database;
use crate::{CacheError, Key, Table};

/// Digests to bytes, for many threads at once. Dropping it flushes it.
pub struct Cache {
    buffer: Buffer,
    database: Option<Database>,
    /// The buffered rows that are not to wait for a flush.
    urgent: Mutex<Vec<(Table, Key)>>,
    /// Set while writes fail, so that `put_now` does not wait for the busy timeout again for every row.
    writes_fail: AtomicBool,
    pub(crate) buffer_limit: usize,
    flushed_bytes: AtomicUsize,
    /// For the database, in bytes.
    limit: u64,
}

impl Cache {
    /// Opens `cache.db` in the folder, creating both as needed and replacing a damaged database. Another program's
    /// file of that name is an error, and is left as it is.
    pub fn open(folder: impl AsRef<Path>) -> Result<Cache, CacheError> {
        Ok(Cache::over(Some(Database::open(folder.as_ref())?)))
    }

    /// A cache that keeps nothing once it is dropped. A flush empties it if it has grown large.
    pub fn in_memory() -> Cache {
        Cache::over(None)
    }

    fn over(database: Option<Database>) -> Cache {
        Cache {
            buffer: Buffer::default(),
            database,
            urgent: Mutex::default(),
            writes_fail: AtomicBool::new(false),
            buffer_limit: 384 << 20,
            flushed_bytes: AtomicUsize::new(0),
            limit: u64::MAX,
        }
    }

    /// From now on, a flush that follows a write keeps the database within this many bytes.
    pub fn set_limit(&mut self, bytes: u64) {
        self.limit = bytes;
    }

    /// In a table that was empty at `open`, other processes' rows may go unseen.
    pub fn get(&self, table: Table, key: &Key) -> Option<Vec<u8>> {
        self.buffer.get(table, key).or_else(|| self.database.as_ref()?.read(table, key))
    }

    /// Counts as a `get` for eviction, without the read.
    pub fn mark_used(&self, table: Table, key: &Key) {
        if let Some(database) = &self.database {
            database.mark_used(table, key);
        }
    }

    /// Visible to `get` at once; on disk after the next flush, which a full buffer brings about.
    pub fn put(&self, table: Table, key: Key, value: Vec<u8>) {
        self.buffer.insert(table, key, value);
        let Some(database) = &self.database else { return };
        let buffered = self.buffer.bytes();
        if buffered <= self.buffer_limit {
            return;
        }
        // One thread flushes while the others work on, unless they outrun the disk.
        let writer =
            if buffered > 2 * self.buffer_limit { Some(database.writer.lock()) } else { database.writer.try_lock() };
        if let Some(mut writer) = writer
            && self.buffer.bytes() > self.buffer_limit
        {
            self.write_buffer(database, &mut writer);
        }
        self.write_urgent(database);
    }

    /// Writes the rows without waiting for a flush, so that they survive the death of this process. If another thread
    /// is writing, this returns at once, and that thread commits them next, with any others that came meanwhile.
    pub fn put_now(&self, rows: &[(Table, Key, &[u8])]) {
        for &(table, key, value) in rows {
            self.buffer.insert(table, key, value.to_vec());
        }
        if let Some(database) = &self.database {
            self.urgent.lock().extend(rows.iter().map(|&(table, key, _)| (table, key)));
            self.write_urgent(database);
        }
    }

    /// Must follow each release of the writer, since [`Self::put_now`] leaves its rows to whoever holds that.
    fn write_urgent(&self, database: &Database) {
        while !self.urgent.lock().is_empty()
            && let Some(mut writer) = database.writer.try_lock()
        {
            let keys = std::mem::take(&mut *self.urgent.lock());
            let rows = self.buffer.rows_at(&keys);
            if !self.writes_fail.load(Ordering::Relaxed) && database.write(&mut writer, &rows) {
                self.buffer.remove(&rows);
            } else {
                self.writes_fail.store(true, Ordering::Relaxed);
                if self.buffer.bytes() > self.buffer_limit {
                    self.write_buffer(database, &mut writer);
                }
            }
        }
    }

    /// Writes every buffered row in one transaction. With nothing to write it leaves the disk alone.
    pub fn flush(&self) {
        let Some(database) = &self.database else {
            if self.buffer.bytes() as u64 > self.limit.min(self.buffer_limit as u64) {
                self.buffer.remove(&self.buffer.sorted_rows());
            }
            return;
        };
        let mut writer = database.writer.lock();
        if self.write_buffer(database, &mut writer) {
            database.record_use(&mut writer);
            database.keep_within(self.limit, &mut writer);
        }
        drop(writer);
        self.write_urgent(database);
    }

    /// What went wrong since the last call, in words for the user. Each kind of problem is reported only once.
    pub fn take_problems(&self) -> Vec<String> {
        self.database.as_ref().map(|database| database.problems.take()).unwrap_or_default()
    }

    /// Flushes if the buffer has passed a threshold and no flush is under way. Other threads go on meanwhile.
    /// The final flush blocks every thread, so the threshold starts low. Each flush rewrites pages all over its table,
    /// so the threshold grows with the bytes flushed so far.
    pub fn flush_early(&self) {
        let threshold = self.flushed_bytes.load(Ordering::Relaxed).clamp(12 << 20, 256 << 20);
        if let Some(database) = &self.database
            && self.buffer.bytes() > threshold
            && !self.writes_fail.load(Ordering::Relaxed)
            && let Some(mut writer) = database.writer.try_lock()
        {
            self.write_buffer(database, &mut writer);
            drop(writer);
            self.write_urgent(database);
        }
    }

    fn write_buffer(&self, database: &Database, writer: &mut Connection) -> bool {
        self.flushed_bytes.fetch_add(self.buffer.bytes(), Ordering::Relaxed);
        let rows = self.buffer.sorted_rows();
        let written = database.write(writer, &rows);
        self.writes_fail.store(!written, Ordering::Relaxed);
        // Rows that the disk refused still serve this run, as long as there is room for them.
        if written || self.buffer.bytes() > self.buffer_limit {
            self.buffer.remove(&rows);
        }
        written
    }
}

impl Drop for Cache {
    fn drop(&mut self) {
        if !*self.writes_fail.get_mut() {
            self.flush();
        }
    }
}
