//! Content digests: the keys of every stage, in memory and on disk.

use std::fmt;
use std::hash::{BuildHasher, Hash, Hasher, RandomState};

use serde::{Deserialize, Serialize};

/// A BLAKE3 digest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Default, Serialize, Deserialize)]
pub struct Digest(pub [u8; 32]);

impl Digest {
    pub fn of_bytes(bytes: &[u8]) -> Self {
        Self(blake3::hash(bytes).into())
    }

    /// Digests a value's serialized form, in which every list and string carries its length.
    ///
    /// A value with no such form gets a digest that nothing else has, so it is never taken for an earlier one.
    pub fn of<T: Serialize + ?Sized>(value: &T) -> Self {
        encode(value).map_or_else(|_| Self::unique(), |bytes| Self::of_bytes(&bytes))
    }

    fn unique() -> Self {
        let random = [(); 4].map(|()| RandomState::new().hash_one(0).to_le_bytes());
        Self::of_bytes(random.as_flattened())
    }

    /// The first eight bytes, for telling things apart within one translation unit.
    pub fn short(self) -> u64 {
        self.0.first_chunk().map_or(0, |bytes| u64::from_le_bytes(*bytes))
    }
}

/// The stored form of a value. Some have none, such as a path that is not Unicode.
pub fn encode<T: Serialize + ?Sized>(value: &T) -> Result<Vec<u8>, postcard::Error> {
    postcard::to_extend(value, Vec::with_capacity(256))
}

/// The inverse of [`encode`]; bytes that do not fit the type count as a cache miss.
pub fn decode<T: serde::de::DeserializeOwned>(bytes: &[u8]) -> Option<T> {
    postcard::from_bytes(bytes).ok()
}

impl Hash for Digest {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.short());
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&blake3::Hash::from(self.0).to_hex())
    }
}

impl fmt::Debug for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:016x}", self.short())
    }
}

/// A value that is hashed and compared by its digest alone.
#[derive(Debug)]
pub struct Keyed<T> {
    pub digest: Digest,
    pub value: std::sync::Arc<T>,
}

impl<T> Keyed<T> {
    pub fn with_digest(digest: Digest, value: T) -> Self {
        Self { digest, value: value.into() }
    }
}

impl<T: Serialize> Keyed<T> {
    pub fn new(value: T) -> Self {
        Self::with_digest(Digest::of(&value), value)
    }
}

impl<T> Clone for Keyed<T> {
    fn clone(&self) -> Self {
        Self { digest: self.digest, value: self.value.clone() }
    }
}

impl<T> std::ops::Deref for Keyed<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

impl<T> PartialEq for Keyed<T> {
    fn eq(&self, other: &Self) -> bool {
        self.digest == other.digest
    }
}

impl<T> Eq for Keyed<T> {}

impl<T> Hash for Keyed<T> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.digest.hash(state);
    }
}

impl<T: Serialize> Serialize for Keyed<T> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        (self.digest, &self.value).serialize(serializer)
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Keyed<T> {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Deserialize::deserialize(deserializer).map(|(digest, value)| Self { digest, value })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    struct Unserializable;

    impl Serialize for Unserializable {
        fn serialize<S: serde::Serializer>(&self, _: S) -> Result<S::Ok, S::Error> {
            Err(serde::ser::Error::custom("no"))
        }
    }

    #[test]
    fn a_value_without_a_stored_form_shares_no_key() {
        assert!(encode(&Unserializable).is_err());
        assert_ne!(Digest::of(&Unserializable), Digest::of(&Unserializable));
    }
}
