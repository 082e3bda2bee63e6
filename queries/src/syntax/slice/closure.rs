//! Finds the declarations that a slice keeps.
//!
//! The roots are the entry point and the declarations that must stay even if nothing names them. Each name that a kept
//! declaration mentions then keeps every declaration that defines that name.

use rustc_hash::FxHashSet;

use super::definitions::Definitions;
use super::{Program, Slice};
use crate::base::digest::{Digest, Keyed};
use crate::base::options::Options;
use crate::base::symbol::Symbol;
use crate::syntax::declarations::{Declaration, DeclarationId, Names, Retention};
use crate::syntax::pool::Pool;

/// The rules in which a whole slice and its parts differ.
pub(super) struct Closure {
    /// A declaration with any of these flags is a root.
    pub kept: Retention,
    /// Whether the entry point is a root.
    pub has_entry: bool,
    /// The names that a kept declaration keeps in turn.
    pub mentions: fn(&Declaration) -> &[Symbol],
    /// What a kept declaration adds to the digest of the result.
    pub digest: fn(&Declaration) -> Digest,
}

struct Candidate<'a> {
    id: DeclarationId,
    declaration: &'a Declaration,
    is_live: bool,
}

impl Closure {
    pub fn of(&self, ids: impl Iterator<Item = DeclarationId>, options: &Keyed<Options>, pool: &Pool) -> Slice {
        let mut candidates = candidates(ids, pool);
        let mut definitions = Definitions::with_capacity(candidates.len());
        self.index_and_mark_roots(&mut candidates, &mut definitions);
        self.mark_reachable(&mut candidates, definitions, &options.entry);
        self.to_slice(&candidates, options)
    }

    /// Both happen in one pass, because whether an initializer is a root depends on the definitions before it.
    fn index_and_mark_roots(&self, candidates: &mut [Candidate], definitions: &mut Definitions) {
        let mut kept = self.kept;
        if candidates.iter().any(|candidate| candidate.declaration.names.retention.contains(Retention::COUNTS_BUFFERS))
        {
            kept |= Retention::RESOURCE;
        }
        let mut hidden_calls = HiddenCalls::default();
        for index in 0..candidates.len() {
            let names = &candidates[index].declaration.names;
            for &name in &names.defines {
                definitions.add(name, index);
            }
            let mut retention = names.retention | hidden_calls.retention(names);
            if names.initializes && mentions_bound_name(names, candidates, definitions) {
                retention |= Retention::ALWAYS;
            }
            candidates[index].is_live = retention.intersects(kept);
        }
    }

    fn mark_reachable(&self, candidates: &mut [Candidate], mut definitions: Definitions, entry: &str) {
        let mut pending: Vec<Symbol> = Vec::with_capacity(256);
        for root in candidates.iter().filter(|candidate| candidate.is_live) {
            pending.extend((self.mentions)(root.declaration));
        }
        if self.has_entry {
            pending.extend(entry.rsplit("::").next().map(Symbol::new));
        }
        while let Some(name) = pending.pop() {
            for index in definitions.take(name) {
                let candidate = &mut candidates[index];
                if !candidate.is_live {
                    candidate.is_live = true;
                    pending.extend((self.mentions)(candidate.declaration));
                }
            }
        }
    }

    fn to_slice(&self, candidates: &[Candidate], options: &Keyed<Options>) -> Slice {
        let mut declarations = Vec::with_capacity(64);
        let mut digests = Vec::with_capacity(64);
        digests.push(options.digest.0);
        for candidate in candidates.iter().filter(|candidate| candidate.is_live) {
            declarations.push(candidate.id);
            digests.push((self.digest)(candidate.declaration).0);
        }
        Keyed::with_digest(Digest::of_bytes(digests.as_flattened()), Program { declarations, options: options.clone() })
    }
}

fn candidates(ids: impl Iterator<Item = DeclarationId>, pool: &Pool) -> Vec<Candidate<'_>> {
    let mut candidates = Vec::with_capacity(256);
    let mut opened_namespaces = FxHashSet::default();
    for id in ids {
        let declaration = pool.declaration(id);
        // The first opening of a namespace declares it. Keeping later ones would let dead code change the digest.
        if declaration.is_empty_namespace() && !opened_namespaces.insert(id) {
            continue;
        }
        candidates.push(Candidate { id, declaration, is_live: false });
    }
    candidates
}

/// An initializer that reads a resource or a uniform may leave it bound, as it does without optimization.
fn mentions_bound_name(names: &Names, candidates: &[Candidate], definitions: &Definitions) -> bool {
    let mut defining = names.mentions().iter().filter_map(|&name| definitions.latest(name));
    defining
        .any(|index| candidates[index].declaration.names.retention.intersects(Retention::RESOURCE | Retention::ALWAYS))
}

/// The names seen so far that let an initializer run the user's code even though it looks pure, like `a + b` or
/// `abs(a)`.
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
