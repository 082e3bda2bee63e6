//! Cuts a permutation down to the declarations that can change its entry point's output.
//!
//! Liveness here goes by unqualified names alone. That keeps more than is needed, and never less.

mod render;
pub mod warnings;

pub use render::{Rendered, render};
use rustc_hash::FxHashSet;

use crate::base::digest::{Digest, Keyed};
use crate::base::options::{Options, Switches};
use crate::base::symbol::Symbol;
use crate::syntax::declarations::{Declaration, DeclarationId, Names, Retention};
use crate::syntax::pool::Pool;

/// Declarations in source order, keyed on their tokens and the options.
pub type Slice = Keyed<Program>;

#[derive(Debug)]
pub struct Program {
    pub declarations: Vec<DeclarationId>,
    pub options: Keyed<Options>,
}

/// The live code of a unit.
pub fn slice(declarations: impl Iterator<Item = DeclarationId>, options: &Keyed<Options>, pool: &Pool) -> Slice {
    let mut kept = Retention::DIRECTIVE | Retention::ALWAYS;
    // These number or reserve bindings before dead code is removed.
    if options.vulkan.is_some() || options.has(Switches::RESERVE_REGISTERS) || options.is_library() {
        kept |= Retention::RESOURCE;
    }
    if options.has(Switches::UNOPTIMIZED) {
        kept |= Retention::UNOPTIMIZED;
    }
    if options.is_library() {
        kept |= Retention::EXPORTED | Retention::LIBRARY;
        if options.links_every_function() {
            kept |= Retention::LINKABLE;
        }
    }
    Closure { kept, mentions: |declaration| declaration.names.mentions(), digest: |declaration| declaration.digest }.of(
        declarations,
        options,
        pool,
    )
}

/// What the entry points' attributes and parameters depend on. No function body is part of its digest.
pub fn interface(slice: &Slice, pool: &Pool) -> Slice {
    let exported = if slice.options.is_library() { Retention::EXPORTED } else { Retention::empty() };
    Closure {
        kept: Retention::DIRECTIVE | exported,
        mentions: |declaration| declaration.names.head_mentions(),
        digest: |declaration| {
            if declaration.matrix_pragmas.is_empty() { declaration.head_digest } else { declaration.digest }
        },
    }
    .of(slice.declarations.iter().copied(), &slice.options, pool)
}

/// The names so far through which an initializer that looks pure, like `a + b` or `abs(a)`, could run the user's code.
#[derive(Default)]
struct HiddenCalls(FxHashSet<Symbol>);

impl HiddenCalls {
    /// Takes the declarations in source order.
    fn retention(&mut self, names: &Names) -> Retention {
        let reaches = !self.0.is_empty() && names.head_mentions().iter().any(|name| self.0.contains(name));
        if reaches || names.hides_calls {
            self.0.extend(&names.defines);
        }
        if reaches && names.initializes { Retention::ALWAYS } else { Retention::empty() }
    }
}

struct Closure {
    kept: Retention,
    mentions: fn(&Declaration) -> &[Symbol],
    digest: fn(&Declaration) -> Digest,
}

impl Closure {
    fn of(&self, ids: impl Iterator<Item = DeclarationId>, options: &Keyed<Options>, pool: &Pool) -> Slice {
        let (mut all, mut opened) = (Vec::with_capacity(256), FxHashSet::default());
        // One opening declares a namespace. Keeping the others would let dead code change the digest.
        let declarations = ids.map(|id| (id, pool.declaration(id)));
        declarations
            .filter(|(id, declaration)| !declaration.is_empty_namespace() || opened.insert(*id))
            .for_each(|pair| all.push(pair));
        let mut kept = self.kept;
        if all.iter().any(|(_, declaration)| declaration.names.retention.contains(Retention::COUNTS_BUFFERS)) {
            kept |= Retention::RESOURCE;
        }
        let mut live = vec![false; all.len()];
        let mut pending = Vec::with_capacity(256);
        // A name leads to its last definition, and each definition to the one before it.
        // Both count from 1, so that 0 ends a chain.
        let (mut latest, mut definitions): (Vec<u32>, Vec<(u32, u32)>) = (Vec::new(), Vec::with_capacity(all.len()));
        let mut hidden_calls = HiddenCalls::default();
        for (index, (_, declaration)) in all.iter().enumerate() {
            for &name in &declaration.names.defines {
                if latest.len() <= name.index() {
                    latest.resize((name.index() + 1).next_power_of_two(), 0);
                }
                definitions
                    .push((index as u32, std::mem::replace(&mut latest[name.index()], definitions.len() as u32 + 1)));
            }
            let mut retention = declaration.names.retention | hidden_calls.retention(&declaration.names);
            // An initializer that reads a resource or a uniform may leave it bound, as it does without optimization.
            let is_bound = |name: &Symbol| {
                let definition = latest.get(name.index()).and_then(|&latest| latest.checked_sub(1));
                definition.is_some_and(|definition| {
                    let defining = all[definitions[definition as usize].0 as usize].1;
                    defining.names.retention.intersects(Retention::RESOURCE | Retention::ALWAYS)
                })
            };
            if declaration.names.initializes && declaration.names.mentions().iter().any(is_bound) {
                retention |= Retention::ALWAYS;
            }
            if retention.intersects(kept) {
                live[index] = true;
                pending.extend((self.mentions)(declaration));
            }
        }
        pending.extend(options.entry.rsplit("::").next().map(Symbol::new));
        while let Some(name) = pending.pop() {
            let mut next = latest.get_mut(name.index()).map_or(0, std::mem::take);
            while let Some(&(index, earlier)) = definitions.get((next as usize).wrapping_sub(1)) {
                let index = index as usize;
                if !std::mem::replace(&mut live[index], true) {
                    pending.extend((self.mentions)(all[index].1));
                }
                next = earlier;
            }
        }
        let (mut declarations, mut digests) = (Vec::with_capacity(64), Vec::with_capacity(64));
        digests.push(options.digest.0);
        for ((id, declaration), _) in all.iter().zip(live).filter(|(_, live)| *live) {
            declarations.push(*id);
            digests.push((self.digest)(declaration).0);
        }
        Keyed::with_digest(Digest::of_bytes(digests.as_flattened()), Program { declarations, options: options.clone() })
    }
}
