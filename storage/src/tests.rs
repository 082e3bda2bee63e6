use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::path::Path;

use rusqlite::Connection;
use rusqlite::config::DbConfig;
use tempfile::{TempDir, tempdir};

use crate::erase::{EraseError, erase_leftovers};
use crate::{Cache, CacheError, Key, Table};

fn key(number: u32) -> Key {
    *blake3::hash(&number.to_le_bytes()).as_bytes()
}

fn value(number: u32) -> Vec<u8> {
    number.to_le_bytes().repeat(25)
}

fn folder_with_rows(count: u32) -> TempDir {
    let folder = tempdir().unwrap();
    let cache = Cache::open(folder.path()).unwrap();
    for number in 0..count {
        cache.put(Table::Stage, key(number), value(number));
    }
    folder
}

fn raw(folder: &Path) -> Connection {
    Connection::open(folder.join("cache.db")).unwrap()
}

#[test]
fn rows_are_visible_at_once_and_after_reopening() {
    let folder = tempdir().unwrap();
    let check = |cache: &Cache| {
        for table in Table::ALL {
            assert_eq!(cache.get(table, &key(0)), Some(vec![7; table as usize]));
            assert_eq!(cache.get(table, &key(1)), None);
        }
        assert!(cache.take_problems().is_empty());
    };
    for cache in [Cache::in_memory(), Cache::open(folder.path()).unwrap()] {
        for table in Table::ALL {
            cache.put(table, key(0), vec![7; table as usize]);
        }
        check(&cache);
        cache.flush();
        check(&cache);
    }
    check(&Cache::open(folder.path()).unwrap());
}

#[test]
fn only_a_folder_that_we_made_is_hidden_from_git() {
    let folder = folder_with_rows(0);
    assert!(!folder.path().join(".gitignore").exists());
    Cache::open(folder.path().join("new/cache")).unwrap();
    assert_eq!(fs::read_to_string(folder.path().join("new/cache/.gitignore")).unwrap(), "*\n");
}

#[test]
fn put_now_needs_no_flush_and_replaces_a_buffered_value() {
    let folder = tempdir().unwrap();
    let cache = Cache::open(folder.path()).unwrap();
    cache.put(Table::Trace, key(0), b"old".to_vec());
    cache.put_now(&[(Table::Trace, key(0), b"new"), (Table::Blob, key(0), b"code")]);
    assert_eq!(Cache::open(folder.path()).unwrap().get(Table::Blob, &key(0)).unwrap(), b"code");
    cache.flush();
    assert_eq!(cache.get(Table::Trace, &key(0)).unwrap(), b"new");
}

#[test]
fn no_row_vanishes_while_a_full_buffer_is_flushed() {
    let folder = tempdir().unwrap();
    let mut cache = Cache::open(folder.path()).unwrap();
    cache.buffer_limit = 20_000;
    std::thread::scope(|scope| {
        for start in [0, 1000, 2000, 3000] {
            let cache = &cache;
            scope.spawn(move || {
                for number in start..start + 1000 {
                    cache.put(Table::Stage, key(number), value(number));
                    for wanted in [number, start.midpoint(number)] {
                        assert_eq!(cache.get(Table::Stage, &key(wanted)), Some(value(wanted)));
                    }
                }
            });
        }
    });
    let on_disk: u32 = raw(folder.path()).query_row("SELECT count(*) FROM stage", [], |row| row.get(0)).unwrap();
    assert!(on_disk > 3500);
}

#[test]
fn many_users_can_create_and_share_one_cache() {
    let folder = tempdir().unwrap();
    std::thread::scope(|scope| {
        for number in 0..8 {
            let folder = folder.path();
            scope.spawn(move || {
                let cache = Cache::open(folder).unwrap();
                cache.put_now(&[(Table::Compile, key(number), &value(number))]);
                assert!(cache.take_problems().is_empty());
            });
        }
    });
    let cache = Cache::open(folder.path()).unwrap();
    assert!((0..8).all(|number| cache.get(Table::Compile, &key(number)) == Some(value(number))));
}

#[test]
fn a_miss_in_an_empty_table_does_not_reach_the_database() {
    let folder = tempdir().unwrap();
    let cache = Cache::open(folder.path()).unwrap();
    raw(folder.path()).execute_batch("DROP TABLE stage").unwrap();
    assert_eq!(cache.get(Table::Stage, &key(0)), None);
    assert!(cache.take_problems().is_empty());
}

#[test]
fn an_altered_row_is_a_miss() {
    let folder = folder_with_rows(3);
    let raw = raw(folder.path());
    raw.execute("UPDATE stage SET value = x'00' WHERE key = ?", [key(0)]).unwrap();
    raw.execute("UPDATE stage SET key = ? WHERE key = ?", [key(9), key(1)]).unwrap();
    let cache = Cache::open(folder.path()).unwrap();
    assert_eq!([0, 9, 2].map(|number| cache.get(Table::Stage, &key(number))), [None, None, Some(value(2))]);
    assert_eq!(cache.take_problems().len(), 1);
}

#[test]
fn reading_refreshes_an_old_last_used_time() {
    let folder = folder_with_rows(2);
    let raw = raw(folder.path());
    raw.execute_batch("UPDATE stage SET last_used = 1").unwrap();
    Cache::open(folder.path()).unwrap().get(Table::Stage, &key(0)).unwrap();
    let fresh: Key = raw.query_one("SELECT key FROM stage WHERE last_used > 1", [], |row| row.get(0)).unwrap();
    assert_eq!(fresh, key(0));
}

#[test]
fn a_damaged_database_is_set_aside() {
    let damages: [fn(&Path); 4] = [
        |folder| fs::write(folder.join("cache.db"), [b'x'; 5000]).unwrap(),
        |folder| fs::File::options().write(true).open(folder.join("cache.db")).unwrap().set_len(6000).unwrap(),
        |folder| raw(folder).execute_batch("DROP TABLE blob").unwrap(),
        |folder| raw(folder).execute_batch("PRAGMA user_version = -5").unwrap(),
    ];
    for damage in damages {
        let folder = folder_with_rows(100);
        damage(folder.path());
        let cache = Cache::open(folder.path()).unwrap();
        assert_eq!(cache.take_problems().len(), 1);
        assert!(folder.path().join("cache.db.damaged").exists());
        cache.put_now(&[(Table::Blob, key(0), b"code")]);
        assert_eq!(Cache::open(folder.path()).unwrap().get(Table::Blob, &key(0)).unwrap(), b"code");
    }
}

#[test]
fn damage_met_while_reading_is_told_once_and_mended_by_the_next_open() {
    let folder = folder_with_rows(2000);
    let path = folder.path().join("cache.db");
    let mut bytes = fs::read(&path).unwrap();
    let middle = bytes.len() / 2;
    bytes[middle..middle + 20_000].fill(0xAA);
    fs::write(&path, bytes).unwrap();

    let cache = Cache::open(folder.path()).unwrap();
    for number in 0..2000 {
        assert!(cache.get(Table::Stage, &key(number)).is_none_or(|found| found == value(number)));
    }
    assert_eq!(cache.take_problems().iter().filter(|problem| problem.contains("cannot read")).count(), 1);
    drop(cache);
    assert_eq!(Cache::open(folder.path()).unwrap().take_problems().len(), 1);
    assert!(Cache::open(folder.path()).unwrap().take_problems().is_empty());
}

#[test]
fn rows_that_cannot_be_written_still_serve_this_run() {
    let folder = tempdir().unwrap();
    let cache = Cache::open(folder.path()).unwrap();
    let refuse = "CREATE TRIGGER refuse BEFORE INSERT ON blob BEGIN SELECT RAISE(ABORT, 'full'); END";
    raw(folder.path()).execute_batch(refuse).unwrap();
    cache.put_now(&[(Table::Blob, key(0), b"code")]);
    cache.flush();
    assert_eq!(cache.get(Table::Blob, &key(0)).unwrap(), b"code");
    assert_eq!(cache.take_problems().len(), 1);
}

#[test]
fn a_newer_database_is_refused_and_left_untouched() {
    let folder = folder_with_rows(1);
    raw(folder.path()).execute_batch("PRAGMA user_version = 99").unwrap();
    let before = fs::read(folder.path().join("cache.db")).unwrap();
    assert!(matches!(Cache::open(folder.path()), Err(CacheError::Newer { found: 99, .. })));
    assert_eq!(fs::read(folder.path().join("cache.db")).unwrap(), before);
}

#[test]
fn damage_met_while_evicting_sets_the_database_aside() {
    let folder = folder_with_rows(1000);
    raw(folder.path()).execute_batch("UPDATE stage SET last_used = 'garbled'").unwrap();
    let contents = crate::trim(folder.path(), Some(50_000)).unwrap();
    assert_eq!((contents.of(Table::Stage).rows, contents.problems.len()), (0, 1));
    assert!(folder.path().join("cache.db.damaged").exists());
}

fn files(folder: &Path) -> BTreeMap<OsString, Vec<u8>> {
    let entries = fs::read_dir(folder).unwrap().map(Result::unwrap);
    entries.map(|entry| (entry.file_name(), fs::read(entry.path()).unwrap())).collect()
}

/// Leaves the database as a killed process does, with its last transactions only in its log.
fn write_without_checkpoint(folder: &Path, statements: &str) {
    let connection = raw(folder);
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true).unwrap();
    connection.execute_batch(&format!("PRAGMA journal_mode = WAL; BEGIN; {statements}; COMMIT")).unwrap();
}

fn assert_left_alone(folder: &Path) {
    let before = files(folder);
    assert!(matches!(Cache::open(folder), Err(CacheError::Foreign { .. })));
    for limit in [None, Some(0), Some(1 << 30)] {
        assert!(matches!(crate::trim(folder, limit), Err(CacheError::Foreign { .. })));
    }
    assert!(files(folder) == before);
}

#[test]
fn another_programs_file_is_left_alone() {
    let makers: [fn(&Path); 7] = [
        |folder| raw(folder).execute_batch("CREATE TABLE blob (id)").unwrap(),
        |folder| raw(folder).execute_batch("PRAGMA application_id = 5").unwrap(),
        |folder| raw(folder).execute_batch("PRAGMA journal_mode = WAL").unwrap(),
        |folder| write_without_checkpoint(folder, "CREATE TABLE assets (id)"),
        |folder| fs::write(folder.join("cache.db"), "a = 1").unwrap(),
        |folder| fs::write(folder.join("cache.db"), [b'x'; 5000]).unwrap(),
        |folder| fs::write(folder.join("cache.db"), "").unwrap(),
    ];
    for make in makers {
        let folder = tempdir().unwrap();
        make(folder.path());
        fs::write(folder.path().join("cache.db.damaged"), "theirs too").unwrap();
        assert_left_alone(folder.path());
    }
}

#[test]
fn another_programs_database_is_left_alone_where_a_cache_has_been() {
    let folder = folder_with_rows(1);
    fs::remove_file(folder.path().join("cache.db")).unwrap();
    crate::open::mark_damaged(folder.path());
    write_without_checkpoint(folder.path(), "CREATE TABLE assets (id)");
    assert_left_alone(folder.path());
}

#[test]
fn a_database_that_never_had_a_checkpoint_is_recognized_by_its_log() {
    let (first, copy) = (tempdir().unwrap(), tempdir().unwrap());
    let cache = Cache::open(first.path()).unwrap();
    cache.put_now(&[(Table::Blob, key(0), b"code")]);
    for name in ["cache.db", "cache.db-wal"] {
        fs::copy(first.path().join(name), copy.path().join(name)).unwrap();
    }
    assert_eq!(Cache::open(copy.path()).unwrap().get(Table::Blob, &key(0)).unwrap(), b"code");
}

fn holds(folder: &Path, text: &[u8]) -> bool {
    // Windows lets nobody read the locked bytes of the log's index, which holds no rows.
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let mut contents = paths.filter(|path| !path.ends_with("cache.db-shm")).map(|path| fs::read(path).unwrap());
    contents.any(|bytes| bytes.windows(text.len()).any(|window| window == text))
}

#[test]
fn nothing_is_left_of_evicted_rows_while_the_cache_is_open() {
    for limit in [0, 100_000] {
        let folder = tempdir().unwrap();
        Cache::open(folder.path()).unwrap().put(Table::Trace, key(0), b"secret ".repeat(50_000));
        let cache = Cache::open(folder.path()).unwrap();
        assert!(cache.get(Table::Trace, &key(0)).is_some());
        cache.put_now(&[(Table::Trace, key(1), &b"secret ".repeat(50_000))]);
        crate::trim(folder.path(), Some(limit)).unwrap();
        assert!(!holds(folder.path(), b"secret"));
        cache.put_now(&[(Table::Blob, key(0), &[7; 90_000])]);
        assert_eq!(Cache::open(folder.path()).unwrap().get(Table::Blob, &key(0)).unwrap(), [7; 90_000]);
    }
}

#[test]
fn clearing_a_damaged_database_keeps_no_copy() {
    let folder = tempdir().unwrap();
    Cache::open(folder.path()).unwrap().put(Table::Trace, key(0), b"secret".to_vec());
    raw(folder.path()).execute_batch("DROP TABLE blob").unwrap();
    assert!(holds(folder.path(), b"secret"));
    crate::trim(folder.path(), Some(0)).unwrap();
    assert!(!holds(folder.path(), b"secret"));
}

#[test]
fn erasing_fails_while_a_reader_still_sees_the_rows() {
    let folder = folder_with_rows(10);
    let reader = raw(folder.path());
    reader.execute_batch("BEGIN; SELECT count(*) FROM stage").unwrap();
    let mut writer = raw(folder.path());
    writer.busy_timeout(std::time::Duration::ZERO).unwrap();
    writer.execute_batch("DELETE FROM stage").unwrap();
    assert!(matches!(erase_leftovers(&mut writer, &folder.path().join("cache.db")), Err(EraseError::InUse)));
}

/// Earlier versions can corrupt a database in WAL mode when one process checkpoints while another writes.
#[test]
fn sqlite_is_3_51_3_or_later() {
    assert!(rusqlite::version_number() >= 3_051_003, "{}", rusqlite::version());
}
