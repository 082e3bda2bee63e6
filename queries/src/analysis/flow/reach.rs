//! Tells which functions touch no global state, and gives each a key that holds in every slice.

use std::cell::Cell;
use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use crate::analysis::semantic::{Entity, Scope};
use crate::base::limits::NESTING;
use crate::base::symbol::Symbol;

/// As in slicing, a name stands for all that it means in any namespace.
pub(super) struct Reach<'s, 'a> {
    scope: &'s Scope<'a>,
    /// None if it is not known where a name may be seen.
    names: Option<FxHashMap<Symbol, Name>>,
}

#[derive(Default)]
struct Name {
    /// Those that declare it.
    namespaces: SmallVec<[u32; 2]>,
    key: Cell<Key>,
}

#[derive(Clone, Copy, Default)]
enum Key {
    #[default]
    NotAsked,
    TouchesState,
    Known(u64),
}

impl<'s, 'a> Reach<'s, 'a> {
    pub fn new(scope: &'s Scope<'a>) -> Self {
        let names = scope.names_by_namespace().map(|all| {
            let mut names: FxHashMap<_, Name> = FxHashMap::with_capacity_and_hasher(all.size_hint().0, FxBuildHasher);
            for (namespace, name) in all {
                names.entry(name).or_default().namespaces.push(namespace);
            }
            names
        });
        Self { scope, names }
    }

    /// A hash of every declaration that a name leads to. None if one of them is a struct, or a variable that is no
    /// constant.
    pub fn key(&self, name: Symbol) -> Option<u64> {
        self.key_at(name, 0)
    }

    fn key_at(&self, name: Symbol, depth: usize) -> Option<u64> {
        let Some(Name { namespaces, key }) = self.names.as_ref()?.get(&name) else { return Some(0) };
        match key.get() {
            Key::Known(known) => return Some(known),
            Key::NotAsked if depth < NESTING => {}
            _ => return None,
        }
        // Names that lead back to themselves find this.
        key.set(Key::TouchesState);
        let mut sum = 0u64;
        for &namespace in namespaces {
            let (path_hash, entities) = self.scope.declared_in(namespace, name);
            let own = entities.iter().try_fold(path_hash, |key, entity| self.entity_key(name, entity, key, depth))?;
            sum = sum.wrapping_add(own);
        }
        key.set(Key::Known(sum));
        Some(sum)
    }

    fn entity_key(&self, name: Symbol, entity: &Entity<'a>, key: u64, depth: usize) -> Option<u64> {
        let context = match entity {
            // Its members are mentioned by their own names.
            Entity::Namespace(_) => return Some(FxBuildHasher.hash_one((key, name))),
            Entity::Function((_, context))
            | Entity::Alias((_, context))
            | Entity::Enum((_, context))
            | Entity::Enumerator((_, context), _) => context,
            Entity::Global(index) => {
                self.scope.named_constant(std::slice::from_ref(entity))?;
                &self.scope.globals[*index].context
            }
            _ => return None,
        };
        let declaration = self.scope.declaration(context);
        // An enum's names stand for one another. Those of any other declaration, such as a cbuffer, may be variables.
        let is_enum = matches!(entity, Entity::Enum(_) | Entity::Enumerator(..));
        let is_own = |other: Symbol| other == name || is_enum && declaration.names.defines.contains(&other);
        let mut others = declaration.names.mentions().iter().filter(|&&other| !is_own(other));
        let reached = others.try_fold(0u64, |sum, &other| Some(sum.wrapping_add(self.key_at(other, depth + 1)?)))?;
        Some(FxBuildHasher.hash_one((key, declaration.digest, reached)))
    }
}
