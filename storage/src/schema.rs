//! The tables, and the migrations that lead to them.

use std::num::TryFromIntError;

use rusqlite::types::Type;
use rusqlite::{Connection, TransactionBehavior};

/// A key space of the cache.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Table {
    /// Results of stages: millions of rows of about 100 bytes.
    Stage,
    /// Records of what a run read: a few large rows, overwritten often.
    Trace,
    /// What a compiler answered, less the bytecode.
    Compile,
    /// Bytecode.
    Blob,
}

impl Table {
    pub(crate) const ALL: [Table; 4] = [Table::Stage, Table::Trace, Table::Compile, Table::Blob];

    /// How far behind `last_used` may be, in milliseconds. A run with nothing to do reads only analysis, and should
    /// seldom have to write.
    pub(crate) fn use_precision(self) -> i64 {
        match self {
            Table::Stage | Table::Trace => 24 * 60 * 60 * 1000,
            Table::Compile | Table::Blob => 0,
        }
    }

    pub(crate) fn statements(self) -> Statements {
        macro_rules! on {
            ($name:literal) => {
                Statements {
                    any_row: concat!("SELECT EXISTS (SELECT 1 FROM ", $name, ")"),
                    select: concat!("SELECT checksum, last_used, value FROM ", $name, " WHERE key = ?"),
                    replace: concat!("REPLACE INTO ", $name, " (key, checksum, last_used, value) VALUES (?, ?, ?, ?)"),
                    touch: concat!("UPDATE ", $name, " SET last_used = ? WHERE key = ?"),
                    usage: concat!("SELECT count(*), coalesce(sum(length(value)), 0) FROM ", $name),
                    ages: concat!("SELECT last_used, key, length(value) FROM ", $name),
                    delete: concat!("DELETE FROM ", $name, " WHERE key = ?"),
                    clear: concat!("DELETE FROM ", $name),
                }
            };
        }
        match self {
            Table::Stage => on!("stage"),
            Table::Trace => on!("trace"),
            Table::Compile => on!("compile"),
            Table::Blob => on!("blob"),
        }
    }
}

pub(crate) struct Statements {
    pub any_row: &'static str,
    pub select: &'static str,
    pub replace: &'static str,
    pub touch: &'static str,
    pub usage: &'static str,
    pub ages: &'static str,
    pub delete: &'static str,
    pub clear: &'static str,
}

pub(crate) const APPLICATION_ID: i32 = i32::from_be_bytes(*b"KILN");

/// Entry `n` leads from version `n` to the next. Append to the list; never edit a released entry.
///
/// Small rows live in their key's b-tree, which saves a lookup. Large ones would make that tree deep, so they get a
/// rowid. `value` comes last so that eviction can read `last_used` (Unix milliseconds) without walking overflow pages.
const MIGRATIONS: &[&str] = &["
    CREATE TABLE stage   (key BLOB PRIMARY KEY, checksum INTEGER, last_used INTEGER, value BLOB) WITHOUT ROWID;
    CREATE TABLE compile (key BLOB PRIMARY KEY, checksum INTEGER, last_used INTEGER, value BLOB) WITHOUT ROWID;
    CREATE TABLE trace   (key BLOB PRIMARY KEY, checksum INTEGER, last_used INTEGER, value BLOB);
    CREATE TABLE blob    (key BLOB PRIMARY KEY, checksum INTEGER, last_used INTEGER, value BLOB);
"];

pub(crate) const VERSION: u32 = MIGRATIONS.len() as u32;

/// The database's schema version: 0 when it is blank, `None` when it is not one of ours.
pub(crate) fn version(connection: &Connection) -> rusqlite::Result<Option<u32>> {
    // One snapshot, or another process's migration could land between the reads.
    let snapshot = connection.unchecked_transaction()?;
    let application: i32 = snapshot.pragma_query_value(None, "application_id", |row| row.get(0))?;
    let version: i32 = snapshot.pragma_query_value(None, "user_version", |row| row.get(0))?;
    if application == APPLICATION_ID {
        let garbled =
            |error: TryFromIntError| rusqlite::Error::FromSqlConversionFailure(0, Type::Integer, error.into());
        return u32::try_from(version).map(Some).map_err(garbled);
    }
    let has_tables: bool = snapshot.query_row("SELECT EXISTS (SELECT 1 FROM sqlite_schema)", [], |row| row.get(0))?;
    Ok((application == 0 && version == 0 && !has_tables).then_some(0))
}

pub(crate) fn migrate(connection: &mut Connection, from: u32) -> rusqlite::Result<()> {
    connection.pragma_update(None, "journal_mode", "WAL")?;
    let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    for migration in MIGRATIONS.iter().skip(from as usize) {
        transaction.execute_batch(migration)?;
    }
    transaction.pragma_update(None, "application_id", APPLICATION_ID)?;
    transaction.pragma_update(None, "user_version", VERSION)?;
    transaction.commit()
}
