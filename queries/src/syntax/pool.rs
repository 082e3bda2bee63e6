//! What all permutations share: interned macros and declarations, and the expansions of includes that can be reused.

use std::sync::Arc;

use crate::base::interner::Interner;
use crate::base::symbol::Symbol;
use crate::syntax::declarations::{Declaration, DeclarationId};
use crate::syntax::preprocess::{Expansions, Macro, MacroId};

/// Append-only, and addressed by content, so that nothing in it can go stale. It lives as long as its database.
#[derive(Default)]
pub struct Pool {
    macros: Interner<Arc<Macro>, Arc<Macro>>,
    declarations: Interner<Arc<[Symbol]>, Declaration>,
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
        Some(&self.macros[id.index()?])
    }

    /// Parses a top-level declaration, unless one with the same tokens was seen before.
    pub(crate) fn intern_declaration(&self, tokens: &[Symbol]) -> DeclarationId {
        DeclarationId(self.declarations.find(tokens).unwrap_or_else(|| {
            let tokens: Arc<[Symbol]> = tokens.into();
            self.declarations.insert(tokens.clone(), Declaration::new(tokens))
        }))
    }

    pub fn declaration(&self, id: DeclarationId) -> &Declaration {
        &self.declarations[id.0]
    }

    /// How many distinct declarations have been parsed.
    pub fn declaration_count(&self) -> usize {
        self.declarations.count()
    }
}
