//! A table that gives equal keys one number, shared by all threads.

use std::borrow::Borrow;
use std::hash::Hash;
use std::ops::Index;

use dashmap::DashMap;
use rustc_hash::FxBuildHasher;

/// Append-only. The numbers depend on thread timing, so they must reach no digest and decide no order that users see.
pub(crate) struct Interner<K, V> {
    indices: DashMap<K, u32, FxBuildHasher>,
    values: boxcar::Vec<V>,
}

impl<K: Eq + Hash, V> Default for Interner<K, V> {
    fn default() -> Self {
        Self { indices: DashMap::default(), values: boxcar::Vec::new() }
    }
}

impl<K: Eq + Hash, V> Interner<K, V> {
    pub fn find<Q: Eq + Hash + ?Sized>(&self, key: &Q) -> Option<u32>
    where
        K: Borrow<Q>,
    {
        self.indices.get(key).map(|index| *index)
    }

    /// The value is dropped if another thread has inserted the key first.
    pub fn insert(&self, key: K, value: V) -> u32 {
        *self.indices.entry(key).or_insert_with(|| self.values.push(value) as u32)
    }

    pub fn count(&self) -> usize {
        self.values.count()
    }
}

impl<K, V> Index<u32> for Interner<K, V> {
    type Output = V;

    fn index(&self, index: u32) -> &V {
        &self.values[index as usize]
    }
}
