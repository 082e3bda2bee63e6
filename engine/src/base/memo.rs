//! The one rule for a stored value that may go out of date.
//!
//! A memo is a value with a digest of its inputs, and the digests of the files that it rests on. It is of use while
//! all of those are the same. Each subject has one row, which its next value replaces.

use kiln_queries::base::digest::{Digest, decode, encode};
use kiln_storage::Cache;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::records::Kind;

pub(crate) trait Memo: Serialize + DeserializeOwned {
    const KIND: Kind;
    /// What the value is about.
    type Key: Serialize + ?Sized;

    /// `holds` tells whether a file still has a digest.
    fn recall(
        cache: &Cache,
        key: &Self::Key,
        inputs: Digest,
        mut holds: impl FnMut(&str, Digest) -> bool,
    ) -> Option<Self> {
        let bytes = cache.get(Self::KIND.table(), &Self::KIND.row(key).0)?;
        let (files, value): (Vec<(String, Digest)>, Self) = decode(bytes.strip_prefix(&inputs.0)?)?;
        files.iter().all(|(name, digest)| holds(name, *digest)).then_some(value)
    }

    fn remember(&self, cache: &Cache, key: &Self::Key, inputs: Digest, files: &[(String, Digest)]) {
        if let Ok(bytes) = encode(&(inputs.0, files, self)) {
            cache.put(Self::KIND.table(), Self::KIND.row(key).0, bytes);
        }
    }
}
