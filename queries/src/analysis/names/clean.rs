//! Remembers the declarations that miss no name, so that other slices need not walk them again.

use std::hash::BuildHasher;

use dashmap::DashSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::analysis::semantic::Scope;
use crate::base::options::Switches;
use crate::base::symbol::Symbol;
use crate::syntax::parse::{self, Item};

/// By the hashes that [`keys`] gives.
#[derive(Default)]
pub struct CleanDeclarations(DashSet<u64, FxBuildHasher>);

impl CleanDeclarations {
    pub(super) fn contains(&self, key: u64) -> bool {
        self.0.contains(&key)
    }

    pub(super) fn insert(&self, key: u64) {
        self.0.insert(key);
    }

    #[cfg(test)]
    pub(super) fn len(&self) -> usize {
        self.0.len()
    }
}

/// For each declaration, a hash of its tokens and of the heads of all earlier declarations that its names lead to.
/// Editing a function's body changes the key of that function alone.
pub(super) fn keys<'s>(scope: &'s Scope) -> impl Iterator<Item = u64> + 's {
    let mut meanings: FxHashMap<Symbol, u64> =
        FxHashMap::with_capacity_and_hasher(2 * scope.all_declarations().count(), FxBuildHasher);
    // What can change the meaning of a name that it does not define.
    let not_understood: Vec<_> = scope.opaque.iter().map(|(_, context)| scope.declaration(context).digest).collect();
    let mut setting =
        FxBuildHasher.hash_one((scope.options.language, scope.options.has(Switches::DXBC), not_understood));
    scope.all_declarations().map(move |declaration| {
        let sum = |names: &[Symbol]| {
            names.iter().filter_map(|name| meanings.get(name)).fold(0u64, |sum, meaning| sum.wrapping_add(*meaning))
        };
        let names = &declaration.names;
        let (in_head, in_body) = names.mentions().split_at(names.head_mentions().len());
        let head = FxBuildHasher.hash_one((declaration.head_digest.short(), sum(in_head)));
        let key = FxBuildHasher.hash_one((setting, head, declaration.digest.short(), sum(in_body)));
        let mut changes_earlier_names = names.defines.is_empty();
        for &name in &names.defines {
            let meaning = meanings.entry(name).or_default();
            // Earlier heads may have named a struct that was only declared then.
            changes_earlier_names |=
                *meaning != 0 && matches!(parse::innermost(&declaration.items), Some(Item::Record(_)));
            *meaning = FxBuildHasher.hash_one((*meaning, head));
        }
        if changes_earlier_names {
            setting = FxBuildHasher.hash_one((setting, head));
        }
        key
    })
}
