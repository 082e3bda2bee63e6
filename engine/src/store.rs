//! Joins the salsa database to the disk and the SQLite cache.

use std::sync::Arc;

use kiln_queries::base::digest::{Digest, decode, encode};
use kiln_queries::database::{Executions, Host, Work};
use kiln_queries::syntax::lex::Source;
use kiln_queries::syntax::preprocess::Lookup;
use kiln_storage::{Cache, Table};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::disk::Disk;

/// Where a project's cache is, unless the user says otherwise.
pub(crate) const DEFAULT_FOLDER: &str = ".kiln";
/// In the cache folder, the inputs on which a compiler failed.
pub(crate) const REPRODUCERS: &str = "reproducers";

/// A digest of Kiln's own source. Whatever Kiln worked out itself is stored under it; compiler output is not.
const ANALYSIS_VERSION: &str = env!("KILN_SOURCE_DIGEST");

pub(crate) struct Store {
    pub disk: Disk,
    pub cache: Cache,
    pub executions: Executions,
}

fn versioned(kind: &str, input: Digest) -> [u8; 32] {
    Digest::of(&(kiln_queries::SOURCE_DIGEST, ANALYSIS_VERSION, kind, input)).0
}

impl Store {
    pub fn new(disk: Disk, cache: Cache) -> Arc<Self> {
        Arc::new(Self { disk, cache, executions: Executions::default() })
    }

    pub fn recall<T: DeserializeOwned>(&self, table: Table, kind: &str, input: Digest) -> Option<T> {
        decode(&self.cache.get(table, &versioned(kind, input))?)
    }

    pub fn remember<T: Serialize>(&self, table: Table, kind: &str, input: Digest, value: &T) {
        if let Ok(bytes) = encode(value) {
            self.cache.put(table, versioned(kind, input), bytes);
        }
    }

    pub fn blob(&self, digest: Digest) -> Option<Vec<u8>> {
        self.cache.get(Table::Blob, &digest.0)
    }
}

impl Host for Store {
    fn read(&self, path: &str) -> Lookup<Arc<Source>> {
        self.disk.read(path)
    }

    fn load(&self, work: Work, input: Digest) -> Option<Vec<u8>> {
        self.cache.get(Table::Stage, &versioned(work.name(), input))
    }

    fn save(&self, work: Work, input: Digest, result: Vec<u8>) {
        self.cache.put(Table::Stage, versioned(work.name(), input), result);
    }

    fn executions(&self) -> &Executions {
        &self.executions
    }
}
