//! A map from symbols that needs no hashing, for the tables that are built anew for each permutation or slice.

use std::cell::RefCell;

use super::symbol::Symbol;

thread_local! {
    /// The indices of maps that have been dropped, all zero again. Making one takes time for every symbol there is.
    #[allow(clippy::missing_const_for_thread_local, reason = "for Windows, Clippy overlooks the `const`")]
    static SPARE_INDICES: RefCell<Vec<Vec<u32>>> = const { RefCell::new(Vec::new()) };
}

/// Clearing or dropping it takes time only for its own entries.
pub(crate) struct SymbolMap<T> {
    /// For each symbol, its place in `entries` counted from 1, or else 0.
    index: Vec<u32>,
    entries: Vec<(Symbol, T)>,
}

impl<T> Default for SymbolMap<T> {
    fn default() -> Self {
        Self::with_capacity(0)
    }
}

impl<T> SymbolMap<T> {
    pub fn with_capacity(capacity: usize) -> Self {
        Self { index: Vec::new(), entries: Vec::with_capacity(capacity) }
    }

    #[inline]
    fn place(&self, key: Symbol) -> Option<usize> {
        (*self.index.get(key.index())? as usize).checked_sub(1)
    }

    #[inline]
    pub fn get(&self, key: Symbol) -> Option<&T> {
        self.place(key).map(|place| &self.entries[place].1)
    }

    #[inline]
    pub fn get_mut(&mut self, key: Symbol) -> Option<&mut T> {
        self.place(key).map(|place| &mut self.entries[place].1)
    }

    #[inline]
    pub fn get_or_default(&mut self, key: Symbol) -> &mut T
    where
        T: Default,
    {
        let place = self.place(key).unwrap_or_else(|| self.push(key, T::default()));
        &mut self.entries[place].1
    }

    #[inline]
    pub fn insert(&mut self, key: Symbol, value: T) {
        match self.get_mut(key) {
            Some(known) => *known = value,
            None => _ = self.push(key, value),
        }
    }

    #[inline]
    fn push(&mut self, key: Symbol, value: T) -> usize {
        if self.index.len() <= key.index() {
            self.make_room(key);
        }
        self.entries.push((key, value));
        self.index[key.index()] = self.entries.len() as u32;
        self.entries.len() - 1
    }

    #[cold]
    fn make_room(&mut self, key: Symbol) {
        if self.index.is_empty() {
            self.index = SPARE_INDICES.with_borrow_mut(Vec::pop).unwrap_or_default();
        }
        self.index.resize(self.index.len().max((key.index() + 1).next_power_of_two()), 0);
    }

    /// In the order in which they were added.
    pub fn iter(&self) -> impl Iterator<Item = &(Symbol, T)> {
        self.entries.iter()
    }

    pub fn clear(&mut self) {
        for (key, _) in self.entries.drain(..) {
            self.index[key.index()] = 0;
        }
    }
}

impl<T: Clone> Clone for SymbolMap<T> {
    fn clone(&self) -> Self {
        let mut copy = Self::with_capacity(self.entries.len());
        for (key, value) in &self.entries {
            copy.push(*key, value.clone());
        }
        copy
    }
}

impl<T> Drop for SymbolMap<T> {
    fn drop(&mut self) {
        if !self.index.is_empty() {
            self.clear();
            // It fails only while the thread ends, when the index is of no more use.
            _ = SPARE_INDICES.try_with(|spare| spare.borrow_mut().push(std::mem::take(&mut self.index)));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_new_map_has_nothing_of_a_dropped_one() {
        let [a, b] = ["a", "b"].map(Symbol::new);
        let mut first = SymbolMap::default();
        first.insert(a, 1);
        *first.get_or_default(a) += 1;
        assert_eq!((first.clone().get(a), first.get(b)), (Some(&2), None));
        drop(first);
        let mut second = SymbolMap::default();
        second.insert(b, 3);
        assert_eq!((second.get(a), second.get(b)), (None, Some(&3)));
    }
}
