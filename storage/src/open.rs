//! Opening the database file: creating it, migrating it, or replacing a damaged one.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use rusqlite::{Connection, OpenFlags};

use crate::connection::{DATABASE, connect, connect_read_only, is_damage};
use crate::ownership;
use crate::problems::{Kind, Problems};
use crate::schema::{self, Table};

/// Why a cache could not be opened.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum CacheError {
    #[error(
        "the cache {} was written by a newer Shaderkiln (format {found}; this one reads up to {supported}): \
         upgrade, delete it, or use another cache folder",
        path.display()
    )]
    Newer { path: PathBuf, found: u32, supported: u32 },
    #[error("{} is not a Shaderkiln cache, and was left as it is: move it, or use another cache folder", path.display())]
    Foreign { path: PathBuf },
    #[error("cannot use the cache at {}: {reason}", path.display())]
    Unusable { path: PathBuf, reason: String },
}

pub(crate) const SET_ASIDE: &str = "cache.db.damaged";
/// Left by a process that met damage after opening, when replacing the file under its own threads was not safe.
const DAMAGE_MARK: &str = "cache.replace";
/// Held while the database is created, migrated or replaced.
const REPAIR_LOCK: &str = "cache.lock";

pub(crate) struct Opened {
    pub connection: Connection,
    pub has_rows: [bool; Table::ALL.len()],
    pub access: Access,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Access {
    Shared,
    /// Opened as immutable, without locks or the write-ahead log, both of which need a writable folder.
    ReadOnly,
}

enum Obstacle {
    NeedsMigration,
    Damaged(String),
    Newer(u32),
    Foreign,
    Other(String),
}

impl From<rusqlite::Error> for Obstacle {
    fn from(error: rusqlite::Error) -> Self {
        if is_damage(&error) { Obstacle::Damaged(error.to_string()) } else { Obstacle::Other(error.to_string()) }
    }
}

impl From<io::Error> for Obstacle {
    fn from(error: io::Error) -> Self {
        Obstacle::Other(error.to_string())
    }
}

pub(crate) fn open(folder: &Path, problems: &Problems) -> Result<Opened, CacheError> {
    let opened = claim_folder(folder).and_then(|()| match attempt(folder, false) {
        Err(Obstacle::NeedsMigration | Obstacle::Damaged(_)) => repair(folder, problems),
        settled => settled,
    });
    let opened = opened.or_else(|obstacle| match obstacle {
        Obstacle::Other(reason) => attempt_read_only(folder, &reason, problems).unwrap_or(Err(Obstacle::Other(reason))),
        obstacle => Err(obstacle),
    });
    opened.map_err(|obstacle| {
        let path = folder.join(DATABASE);
        match obstacle {
            Obstacle::Newer(found) => CacheError::Newer { path, found, supported: schema::VERSION },
            Obstacle::Foreign => CacheError::Foreign { path },
            Obstacle::Damaged(reason) | Obstacle::Other(reason) => CacheError::Unusable { path, reason },
            Obstacle::NeedsMigration => CacheError::Unusable { path, reason: "its format is out of date".into() },
        }
    })
}

/// Asks the next `open` to start a new database.
pub(crate) fn mark_damaged(folder: &Path) {
    // Without the mark the next run meets the same damage and tries again.
    let _ = fs::write(folder.join(DAMAGE_MARK), "");
}

/// Nothing else may touch the folder's files until this has succeeded.
fn claim_folder(folder: &Path) -> Result<(), Obstacle> {
    create_folder(folder)?;
    if !folder.join(DATABASE).exists() {
        return Ok(ownership::claim(folder)?);
    }
    match ownership::is_foreign(folder) {
        Ok(false) => Ok(()),
        Ok(true) => Err(Obstacle::Foreign),
        // Another process has just set the database aside.
        Err(_) if !folder.join(DATABASE).exists() => Ok(()),
        Err(error) => Err(Obstacle::Other(error.to_string())),
    }
}

fn create_folder(folder: &Path) -> io::Result<()> {
    if folder.is_dir() {
        return Ok(());
    }
    fs::create_dir_all(folder)?;
    fs::write(folder.join(".gitignore"), "*\n")
}

fn attempt(folder: &Path, may_migrate: bool) -> Result<Opened, Obstacle> {
    let mut connection = connect(folder, OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_CREATE)?;
    let version = schema::version(&connection)?.ok_or(Obstacle::Foreign)?;
    if version > schema::VERSION {
        return Err(Obstacle::Newer(version));
    }
    if folder.join(DAMAGE_MARK).exists() {
        return Err(Obstacle::Damaged("an earlier run could not read it".into()));
    }
    // With a write-ahead log, NORMAL survives a killed process and syncs only at checkpoints.
    connection.execute_batch(
        "PRAGMA synchronous = NORMAL; PRAGMA cache_size = -65536; PRAGMA journal_size_limit = 67108864;",
    )?;
    if version < schema::VERSION {
        if !may_migrate {
            return Err(Obstacle::NeedsMigration);
        }
        schema::migrate(&mut connection, version)?;
    }
    Ok(Opened { has_rows: has_rows(&connection)?, connection, access: Access::Shared })
}

/// For a read-only folder or a full disk. None if there is nothing to read.
fn attempt_read_only(folder: &Path, reason: &str, problems: &Problems) -> Option<Result<Opened, Obstacle>> {
    let connection = connect_read_only(folder).ok()?;
    match schema::version(&connection).ok()?? {
        schema::VERSION => {}
        version => return (version > schema::VERSION).then_some(Err(Obstacle::Newer(version))),
    }
    let has_rows = has_rows(&connection).ok()?;
    problems
        .note(Kind::Write, || format!("cannot write the cache in {}, so it is only read: {reason}", folder.display()));
    Some(Ok(Opened { connection, has_rows, access: Access::ReadOnly }))
}

fn has_rows(connection: &Connection) -> rusqlite::Result<[bool; Table::ALL.len()]> {
    let mut has_rows = [false; Table::ALL.len()];
    for table in Table::ALL {
        has_rows[table as usize] = connection.query_row(table.statements().any_row, [], |row| row.get(0))?;
    }
    Ok(has_rows)
}

/// Looks again under the lock, since another process may have done the repair meanwhile.
fn repair(folder: &Path, problems: &Problems) -> Result<Opened, Obstacle> {
    let lock = File::options().write(true).create(true).truncate(false).open(folder.join(REPAIR_LOCK))?;
    // Some file systems have no locks, and a lone process needs none.
    let _ = lock.lock();
    match attempt(folder, true) {
        Err(Obstacle::Damaged(reason)) => {
            set_aside(folder)?;
            ownership::claim(folder)?;
            problems.note(Kind::Replaced, || {
                let aside = folder.join(SET_ASIDE);
                format!("the cache was damaged ({reason}); moved it to {} and started a new one", aside.display())
            });
            attempt(folder, true)
        }
        settled => settled,
    }
}

fn set_aside(folder: &Path) -> io::Result<()> {
    // Remove the write-ahead log first, so that SQLite never applies the old log to a new database.
    for name in [&format!("{DATABASE}-wal"), &format!("{DATABASE}-shm")] {
        remove_if_present(&folder.join(name))?;
    }
    fs::rename(folder.join(DATABASE), folder.join(SET_ASIDE))?;
    remove_if_present(&folder.join(DAMAGE_MARK))
}

pub(crate) fn remove_if_present(path: &Path) -> io::Result<()> {
    match fs::remove_file(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        removed => removed,
    }
}
