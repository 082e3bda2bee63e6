//! Rows that are not in the database yet.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use dashmap::DashMap;
use rustc_hash::FxBuildHasher;

use crate::{Key, Table};

/// A row stays here until its transaction has committed, so a reader always finds it in one place or the other.
#[derive(Default)]
pub(crate) struct Buffer {
    values: DashMap<(Table, Key), Arc<Vec<u8>>, FxBuildHasher>,
    bytes: AtomicUsize,
}

pub(crate) struct Row {
    pub table: Table,
    pub key: Key,
    pub value: Arc<Vec<u8>>,
}

/// An estimate of the map slot and allocation headers behind each value.
const ROW_OVERHEAD: usize = 112;

impl Buffer {
    pub fn get(&self, table: Table, key: &Key) -> Option<Vec<u8>> {
        self.values.get(&(table, *key)).map(|value| value.to_vec())
    }

    pub fn insert(&self, table: Table, key: Key, value: Vec<u8>) {
        self.bytes.fetch_add(value.len() + ROW_OVERHEAD, Ordering::Relaxed);
        if let Some(replaced) = self.values.insert((table, key), Arc::new(value)) {
            self.bytes.fetch_sub(replaced.len() + ROW_OVERHEAD, Ordering::Relaxed);
        }
    }

    /// Those of these rows that are still here, with their newest values.
    pub fn rows_at(&self, keys: &[(Table, Key)]) -> Vec<Row> {
        let row =
            |&(table, key): &(Table, Key)| Some(Row { table, key, value: self.values.get(&(table, key))?.clone() });
        keys.iter().filter_map(row).collect()
    }

    pub fn bytes(&self) -> usize {
        self.bytes.load(Ordering::Relaxed)
    }

    /// In key order, so that a transaction visits each page of a table once.
    pub fn sorted_rows(&self) -> Vec<Row> {
        let mut rows = Vec::with_capacity(self.values.len());
        for entry in &self.values {
            let (&(table, key), value) = entry.pair();
            rows.push(Row { table, key, value: Arc::clone(value) });
        }
        rows.sort_unstable_by(|left, right| (left.table, &left.key).cmp(&(right.table, &right.key)));
        rows
    }

    /// Removes rows that have been written, except those that were given a newer value in the meantime.
    pub fn remove(&self, rows: &[Row]) {
        for row in rows {
            if self.values.remove_if(&(row.table, row.key), |_, value| Arc::ptr_eq(value, &row.value)).is_some() {
                self.bytes.fetch_sub(row.value.len() + ROW_OVERHEAD, Ordering::Relaxed);
            }
        }
    }
}
