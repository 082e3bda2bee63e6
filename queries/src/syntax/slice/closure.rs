//! Finds the declarations that a slice keeps.
//!
//! The roots are the entry point and the declarations that must stay even if nothing names them. Each name that a kept
//! declaration mentions then keeps every declaration that defines that name.

use rustc_hash::FxHashSet;

use super::candidate::Candidate;
use super::definitions::Definitions;
use super::hidden_calls::HiddenCalls;
use super::{Program, Slice, static_templates};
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

/// The declarations that a closure chooses from.
#[derive(Clone)]
pub(super) struct Index<'a> {
    candidates: Vec<Candidate<'a>>,
    definitions: Definitions,
}

impl<'a> Index<'a> {
    pub fn new(ids: impl Iterator<Item = DeclarationId>, pool: &'a Pool) -> Self {
        index(&Vec::from_iter(ids), pool)
    }

    pub fn retentions(&self) -> Vec<Retention> {
        self.candidates.iter().map(|candidate| candidate.retention).collect()
    }
}

impl Closure {
    pub fn of(&self, Index { mut candidates, definitions }: Index, options: &Keyed<Options>) -> Slice {
        self.mark_live(&mut candidates, definitions, options.unqualified_entry());
        self.to_slice(&candidates, options)
    }

    fn mark_live(&self, candidates: &mut [Candidate], mut definitions: Definitions, entry: &str) {
        let counts_buffers = candidates.iter().any(|candidate| candidate.retention.contains(Retention::COUNTS_BUFFERS));
        let kept = if counts_buffers { self.kept | Retention::RESOURCE } else { self.kept };
        let entry = self.has_entry.then(|| Symbol::new(entry));
        let mut pending: Vec<&[Symbol]> = Vec::with_capacity(256);
        pending.push(entry.as_slice());
        for root in candidates.iter_mut().filter(|candidate| candidate.retention.intersects(kept)) {
            root.is_live = true;
            pending.push((self.mentions)(root.declaration));
        }
        while let Some(names) = pending.pop() {
            for &name in names {
                for index in definitions.take(name) {
                    let candidate = &mut candidates[index];
                    if !candidate.is_live {
                        candidate.is_live = true;
                        pending.push((self.mentions)(candidate.declaration));
                    }
                }
            }
        }
    }

    fn to_slice(&self, candidates: &[Candidate], options: &Keyed<Options>) -> Slice {
        let count = candidates.iter().filter(|candidate| candidate.is_live).count();
        let (mut declarations, mut digests) = (Vec::with_capacity(count), Vec::with_capacity(1 + count));
        digests.push(options.digest.0);
        for candidate in candidates.iter().filter(|candidate| candidate.is_live) {
            declarations.push(candidate.id);
            digests.push((self.digest)(candidate.declaration).0);
        }
        Keyed::with_digest(Digest::of_bytes(digests.as_flattened()), Program { declarations, options: options.clone() })
    }
}

/// Reads each declaration only once, since those of a large header tree do not fit in the processor's cache.
fn index<'a>(ids: &[DeclarationId], pool: &'a Pool) -> Index<'a> {
    let (mut candidates, mut definitions) = (Vec::with_capacity(ids.len()), Definitions::with_capacity(ids.len()));
    let mut opened_namespaces = FxHashSet::default();
    let mut hidden_calls = HiddenCalls::default();
    let mut templates = Vec::new();
    for &id in ids {
        let (index, declaration) = (candidates.len(), pool.declaration(id));
        let names = &declaration.names;
        // The first opening of a namespace declares it. Keeping later ones would let dead code change the digest.
        if names.opens_namespace && !opened_namespaces.insert(id) {
            continue;
        }
        candidates.push(Candidate { id, declaration, retention: names.retention, is_live: false });
        let retention = hidden_calls.read_last(&candidates);
        candidates[index].retention |= retention;
        if names.is_static_template {
            templates.push(index);
        }
        for &name in &names.defines {
            definitions.add(name, index);
        }
        if names.initializes && mentions_bound_name(names, &candidates, &definitions) {
            candidates[index].retention |= Retention::ALWAYS;
        }
    }
    static_templates::keep_users(&mut candidates, &templates, hidden_calls.has_found_any());
    Index { candidates, definitions }
}

/// An initializer that reads a resource or a uniform may leave it bound, as it does without optimization.
fn mentions_bound_name(names: &Names, candidates: &[Candidate], definitions: &Definitions) -> bool {
    let mut defining = names.mentions().iter().filter_map(|&name| definitions.latest(name));
    defining
        .any(|index| candidates[index].declaration.names.retention.intersects(Retention::RESOURCE | Retention::ALWAYS))
}
