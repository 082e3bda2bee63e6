//! Compile results in the cache, and the bytes that this run's outputs will need.

use std::sync::Arc;

use dashmap::DashMap;
use kiln_queries::base::digest::{Digest, encode};
use kiln_storage::{Cache, Table};
use serde::{Deserialize, Serialize};

use crate::base::records::{Kind, Record};
use crate::toolchain::{CompileResult, FinishedAction};

/// A binary or a PDB.
pub(crate) type Bytes = Arc<[u8]>;

/// Later releases must be able to read this: add no fields.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct StoredCompile {
    /// Its files are rows of the cache's table of blobs.
    pub result: CompileResult<Digest>,
    pub milliseconds: u32,
}

impl Record for StoredCompile {
    const KIND: Kind = Kind::Compile;
    /// The key of the sealed action.
    type Key = Digest;

    fn row(key: &Digest) -> Digest {
        *key
    }
}

pub(crate) struct Results<'a> {
    cache: &'a Cache,
    blobs: DashMap<Digest, Bytes>,
}

impl<'a> Results<'a> {
    pub(super) fn new(cache: &'a Cache) -> Self {
        Self { cache, blobs: DashMap::new() }
    }

    /// None if the compiler refused its input.
    pub(super) fn binary(&self, stored: &StoredCompile) -> Option<Bytes> {
        self.blob(stored.result.binary?)
    }

    /// The bytes with this digest. Once read, they are held for the rest of the run, safe from eviction.
    pub fn blob(&self, digest: Digest) -> Option<Bytes> {
        if let Some(held) = self.blobs.get(&digest) {
            return Some(held.clone());
        }
        let bytes: Bytes = self.cache.get(Table::Blob, &digest.0)?.into();
        self.blobs.insert(digest, bytes.clone());
        Some(bytes)
    }

    /// None if eviction has taken one of its files.
    pub fn with_bytes(&self, result: &CompileResult<Digest>) -> Option<CompileResult<Bytes>> {
        result.convert(|&digest| self.blob(digest))
    }

    pub(super) fn is_whole(&self, stored: &StoredCompile) -> bool {
        stored.result.files().all(|&digest| self.blob(digest).is_some())
    }

    /// The result of the action with this key, if the cache has all of it.
    pub(super) fn get(&self, key: Digest) -> Option<StoredCompile> {
        StoredCompile::load(self.cache, &key).filter(|stored| self.is_whole(stored))
    }

    /// As [`Self::get`], with copies of its files.
    pub fn export(&self, key: Digest) -> Option<FinishedAction> {
        let StoredCompile { result, milliseconds } = StoredCompile::load(self.cache, &key)?;
        let result = result.convert(|&digest| Some(self.blob(digest)?.to_vec()))?;
        Some(FinishedAction { key, result, milliseconds })
    }

    /// Stores a result at once, so that it outlives a killed process.
    pub(super) fn store(&self, finished: FinishedAction) -> StoredCompile {
        let key = finished.key;
        let stored = self.hold(finished);
        self.write(&[(key, stored.clone())]);
        stored
    }

    /// Stores bytes that no compile's result holds, and returns their digest.
    pub(super) fn store_blob(&self, bytes: Vec<u8>) -> Digest {
        let digest = Digest::of_bytes(&bytes);
        self.blobs.insert(digest, bytes.as_slice().into());
        self.cache.put(Table::Blob, digest.0, bytes);
        digest
    }

    /// Stores many in one transaction, and returns them by key.
    pub(super) fn store_all(&self, all: Vec<FinishedAction>) -> Vec<(Digest, StoredCompile)> {
        let stored: Vec<_> = all.into_iter().map(|finished| (finished.key, self.hold(finished))).collect();
        self.write(&stored);
        stored
    }

    fn hold(&self, FinishedAction { result, milliseconds, .. }: FinishedAction) -> StoredCompile {
        let hold = |bytes: Vec<u8>| *self.blobs.entry(Digest::of_bytes(&bytes)).or_insert(bytes.into()).key();
        let pdb = result.pdb.map(|(name, bytes)| (name, hold(bytes)));
        let result = CompileResult { binary: result.binary.map(hold), messages: result.messages, pdb };
        StoredCompile { result, milliseconds }
    }

    fn write(&self, all: &[(Digest, StoredCompile)]) {
        let digests = all.iter().flat_map(|(_, stored)| stored.result.files());
        let blobs: Vec<_> = digests.filter_map(|&digest| Some((digest, self.blob(digest)?))).collect();
        let records: Vec<_> = all.iter().filter_map(|(key, stored)| Some((key, encode(stored).ok()?))).collect();
        let blobs = blobs.iter().map(|(digest, bytes)| (Table::Blob, digest.0, &**bytes));
        let records = records.iter().map(|(key, bytes)| (Kind::Compile.table(), key.0, bytes.as_slice()));
        self.cache.put_now(&blobs.chain(records).collect::<Vec<_>>());
    }
}
