//! Why each compile was needed. A sweep's ledger holds what its last build was made of, to compare with.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use kiln_queries::base::digest::Digest;
use kiln_queries::database::Permutation;
use kiln_queries::syntax::pool::Pool;
use kiln_storage::Table;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use super::Target;
use super::order::Order;
use crate::Project;
use crate::diagnostic::grouped;
use crate::store::Store;

/// One reason for work in the last build.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Cause {
    /// Such as "`ApplyFog` in fog.hlsli changed".
    pub reason: String,
    /// The shader's name.
    pub shader: String,
    /// None if the manifest names no targets.
    pub target: Option<String>,
    /// How many compiles it took. One compile may have several causes.
    pub slices: u64,
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{}: {} slice{} of {}",
            self.reason,
            grouped(self.slices),
            if self.slices == 1 { "" } else { "s" },
            self.shader
        )?;
        self.target.iter().try_for_each(|target| write!(f, " for {target}"))
    }
}

/// Short digests of a declaration's tokens and of its name.
pub(super) type Fingerprint = (u64, u32);

#[derive(Serialize, Deserialize)]
struct Ledger {
    compiler: Digest,
    flags: Vec<String>,
    files: BTreeSet<(String, Digest)>,
    declarations: BTreeSet<u64>,
    names: BTreeSet<u32>,
}

/// The shader, the target and the reason.
type CauseKey = (String, Option<String>, String);

pub(super) struct Explainer {
    /// By [`Target::record_key`].
    ledgers: BTreeMap<Digest, Ledger>,
    counts: Mutex<BTreeMap<CauseKey, u64>>,
}

pub(super) fn fingerprints(permutation: Permutation, pool: &Pool) -> Vec<Fingerprint> {
    let declarations =
        permutation.slice().into_iter().flat_map(|slice| &slice.declarations).map(|&id| pool.declaration(id));
    declarations
        .map(|declaration| (declaration.digest.short(), Digest::of(declaration.name().0).short() as u32))
        .collect()
}

fn project_key(project: &Project) -> Digest {
    Digest::of(&project.sweeps.iter().map(|sweep| sweep.output_name("")).collect::<Vec<_>>())
}

/// None if the project, as it now lists its shaders, has not been built.
pub(crate) fn last_build(project: &Project, store: &Store) -> Option<Vec<Cause>> {
    store.recall(Table::Trace, "causes", project_key(project))
}

impl Explainer {
    pub fn new(outdated: &[&Target], store: &Store) -> Self {
        let ledger =
            |target: &&Target| Some((target.record_key(), store.recall(Table::Trace, "ledger", target.record_key())?));
        Self { ledgers: outdated.iter().filter_map(ledger).collect(), counts: Mutex::default() }
    }

    fn count(&self, target: &Target, reasons: impl IntoIterator<Item = String>, slices: u64) {
        let (sweep, mut counts) = (target.swept.sweep, self.counts.lock());
        reasons.into_iter().for_each(|reason| {
            *counts.entry((sweep.name.clone(), sweep.target.clone(), reason)).or_default() += slices
        });
    }

    pub fn note_compile(&self, order: &Order, permutation: Permutation, pool: &Pool) {
        let Target { swept, toolchain, .. } = order.target;
        let mut reasons = match self.ledgers.get(&order.target.record_key()) {
            None => ["the cache has no earlier build".into()].into(),
            Some(ledger) if ledger.compiler != toolchain.identity => ["the compiler changed".into()].into(),
            Some(ledger) if ledger.flags != swept.sweep.flags() => ["the flags changed".into()].into(),
            Some(ledger) if order.is_original => {
                ledger.changed_files(swept.groups.probes_of(order.group), ", and the compiler gets the original source")
            }
            Some(ledger) => ledger.changed_declarations(permutation, pool),
        };
        if reasons.is_empty() {
            reasons.insert("the cache lacked this combination of unchanged code".into());
        }
        self.count(order.target, reasons, 1);
    }

    /// Replaces a sweep's ledger.
    pub fn close<'a>(&self, target: &Target, fingerprints: impl Iterator<Item = &'a Fingerprint>, store: &Store) {
        let (sweep, probes) =
            (target.swept.sweep, target.swept.groups.probes.iter().map(|(path, state)| (path.as_str(), *state)));
        let compiled_any = self.counts.lock().keys().any(|(name, own, _)| (name, own) == (&sweep.name, &sweep.target));
        if let Some(ledger) = self.ledgers.get(&target.record_key()).filter(|_| !compiled_any) {
            self.count(target, ledger.changed_files(probes.clone(), ", but left no new live code"), 0);
        }
        let (declarations, names) = fingerprints.copied().unzip();
        let files = probes.map(|(path, state)| (path.into(), state)).collect();
        let ledger = Ledger { compiler: target.toolchain.identity, flags: sweep.flags(), files, declarations, names };
        store.remember(Table::Trace, "ledger", target.record_key(), &ledger);
    }

    pub fn finish(&self, project: &Project, store: &Store) {
        let counts = std::mem::take(&mut *self.counts.lock()).into_iter();
        let mut causes: Vec<Cause> =
            counts.map(|((shader, target, reason), slices)| Cause { reason, shader, target, slices }).collect();
        causes.sort_by_key(|cause| std::cmp::Reverse(cause.slices));
        // A build with nothing to do should not have to write.
        if last_build(project, store).as_ref() != Some(&causes) {
            store.remember(Table::Trace, "causes", project_key(project), &causes);
        }
    }
}

impl Ledger {
    fn changed_files<'a>(
        &self,
        probes: impl IntoIterator<Item = (&'a str, Digest)>,
        consequence: &str,
    ) -> BTreeSet<String> {
        let present = probes.into_iter().filter(|(_, state)| *state != Digest::default());
        present
            .filter(|&(path, state)| !self.files.contains(&(path.into(), state)))
            .map(|(path, _)| format!("{path} changed{consequence}"))
            .collect()
    }

    fn changed_declarations(&self, permutation: Permutation, pool: &Pool) -> BTreeSet<String> {
        let ids = permutation.slice().into_iter().flat_map(|slice| &slice.declarations);
        let unknown =
            ids.zip(fingerprints(permutation, pool)).filter(|(_, (tokens, _))| !self.declarations.contains(tokens));
        let reason = |(&id, (_, name_digest))| {
            let (name, anchor) = pool.declaration(id).name();
            let file = permutation.locate(anchor).map(|location| format!(" in {}", location.file)).unwrap_or_default();
            format!("`{name}`{file} {}", if self.names.contains(&name_digest) { "changed" } else { "is newly live" })
        };
        unknown.map(reason).collect()
    }
}
