//! What all permutations share: interned macros and declarations, and the expansions of includes that can be reused.

use std::borrow::Borrow;
use std::hash::Hash;
use std::sync::Arc;

use dashmap::DashMap;
use rustc_hash::FxBuildHasher;

use crate::base::symbol::Symbol;
use crate::syntax::declarations::{Declaration, DeclarationId};
use crate::syntax::preprocess::{Expansions, Macro, MacroId};

/// Append-only, and addressed by content, so that nothing in it can go stale. It lives as long as its database.
#[derive(Default)]
pub struct Pool {
    macros: Arena<Arc<Macro>, Arc<Macro>>,
    declarations: Arena<Arc<[Symbol]>, Declaration>,
    pub(crate) expansions: Expansions,
}

impl Pool {
    pub(crate) fn intern_macro(&self, definition: Macro) -> MacroId {
        MacroId::from_index(self.macros.find(&definition).unwrap_or_else(|| {
            let definition = Arc::new(definition);
            self.macros.insert(definition.clone(), definition)
        }))
    }

    pub(crate) fn definition(&self, id: MacroId) -> Option<&Macro> {
        self.macros.values.get(id.index()?).map(|definition| &**definition)
    }

    /// Parses a top-level declaration, unless one with the same tokens was seen before.
    pub(crate) fn intern_declaration(&self, tokens: &[Symbol]) -> DeclarationId {
        DeclarationId(self.declarations.find(tokens).unwrap_or_else(|| {
            let tokens: Arc<[Symbol]> = tokens.into();
            self.declarations.insert(tokens.clone(), Declaration::new(tokens))
        }))
    }

    pub fn declaration(&self, id: DeclarationId) -> &Declaration {
        &self.declarations.values[id.0 as usize]
    }

    /// How many distinct declarations have been parsed.
    pub fn declaration_count(&self) -> usize {
        self.declarations.values.count()
    }
}

struct Arena<K, V> {
    indices: DashMap<K, u32, FxBuildHasher>,
    values: boxcar::Vec<V>,
}

impl<K: Eq + Hash, V> Default for Arena<K, V> {
    fn default() -> Self {
        Self { indices: DashMap::default(), values: boxcar::Vec::new() }
    }
}

impl<K: Eq + Hash, V> Arena<K, V> {
    fn find<Q: Eq + Hash + ?Sized>(&self, key: &Q) -> Option<u32>
    where
        K: Borrow<Q>,
    {
        self.indices.get(key).map(|index| *index)
    }

    fn insert(&self, key: K, value: V) -> u32 {
        *self.indices.entry(key).or_insert_with(|| self.values.push(value) as u32)
    }
}
