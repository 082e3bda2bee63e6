//! Cuts a permutation down to the declarations that can change its entry point's output.
//!
//! Liveness here goes by unqualified names alone. That keeps more than is needed, and never less.

mod candidate;
mod closure;
mod data;
mod definitions;
mod hidden_calls;
mod render;
mod static_templates;
mod users;
pub mod warnings;

use closure::{Closure, Index};
pub use data::{DataDeclarations, DataSlice};
pub use render::{Excerpt, Rendered, Token, render};

use crate::base::digest::{Digest, Keyed};
use crate::base::options::{Options, Switches};
use crate::syntax::declarations::{DeclarationId, Retention};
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
    let closure = Closure {
        kept: kept_under(options),
        has_entry: true,
        mentions: |declaration| declaration.names.mentions(),
        digest: |declaration| declaration.digest,
    };
    closure.of(Index::new(declarations, pool), options)
}

/// A declaration with any of these flags stays, even if nothing names it.
pub fn kept_under(options: &Options) -> Retention {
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
    kept
}

/// The flags of each declaration in a slice, with those that it gets from the others.
pub fn retentions(slice: &Program, pool: &Pool) -> Vec<Retention> {
    Index::new(slice.declarations.iter().copied(), pool).retentions()
}

/// All the code of a unit, live or not.
pub fn whole(declarations: impl Iterator<Item = DeclarationId>, options: &Keyed<Options>, pool: &Pool) -> Slice {
    let declarations: Vec<DeclarationId> = declarations.collect();
    let mut digests = vec![options.digest.0];
    digests.extend(declarations.iter().map(|&id| pool.declaration(id).digest.0));
    Keyed::with_digest(Digest::of_bytes(digests.as_flattened()), Program { declarations, options: options.clone() })
}

/// The parts of a slice that the stages read which need no function body. No body is part of their digests.
pub struct Heads {
    /// What the entry points' attributes and parameters depend on.
    pub interface: Slice,
    /// What the resources and the uniforms depend on.
    pub resources: Slice,
}

pub fn heads(slice: &Slice, pool: &Pool) -> Heads {
    let exported = if slice.options.is_library() { Retention::EXPORTED } else { Retention::empty() };
    let index = Index::new(slice.declarations.iter().copied(), pool);
    let of_resources = without_bodies(Retention::DIRECTIVE | Retention::ALWAYS | Retention::RESOURCE, false);
    Heads {
        interface: without_bodies(Retention::DIRECTIVE | exported, true).of(index.clone(), &slice.options),
        resources: of_resources.of(index, &slice.options),
    }
}

/// What the layouts of the buffers and uniforms among these declarations depend on.
pub fn buffers(declarations: impl Iterator<Item = DeclarationId>, options: &Keyed<Options>, pool: &Pool) -> Slice {
    // Under FXC an array of resources starts a row of `$Globals`.
    let kept = if options.has(Switches::DXBC) { Retention::RESOURCE } else { Retention::BUFFER };
    without_bodies(Retention::DIRECTIVE | Retention::ALWAYS | kept, false).of(Index::new(declarations, pool), options)
}

/// A closure that does not look into function bodies.
fn without_bodies(kept: Retention, has_entry: bool) -> Closure {
    Closure {
        kept,
        has_entry,
        mentions: |declaration| declaration.names.head_mentions(),
        digest: |declaration| {
            if declaration.matrix_pragmas.is_empty() { declaration.head_digest } else { declaration.digest }
        },
    }
}
