//! Stores a shader's groups as two records, so that an edit that spares every group rewrites only the small one.

use kiln_queries::base::digest::Digest;
use kiln_queries::base::symbol::Symbol;
use kiln_storage::Cache;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::Groups;
use super::slips::Slip;
use crate::base::records::{Kind, Record};

impl Record for Groups {
    const KIND: Kind = Kind::Groups;
    /// A digest of the job and its permutations.
    type Key = Digest;
}

/// The fields of [`Groups`] that any edit may change. Without it, the groups are still true of the files as they once were.
#[derive(Serialize, Deserialize)]
struct Renewal {
    /// Equal to [`Groups::stored_inputs`] if the two records belong together.
    stored_inputs: Digest,
    inputs: Digest,
    tokens: Digest,
    slips: Vec<Slip>,
    /// By path. It is empty where the groups were stored with it, and so have these states already.
    states: FxHashMap<Symbol, Digest>,
}

impl Record for Renewal {
    const KIND: Kind = Kind::GroupsRenewal;
    /// The key of the groups.
    type Key = Digest;
}

pub(super) fn load(cache: &Cache, key: &Digest) -> Option<Groups> {
    let mut groups = Groups::load(cache, key)?;
    let is_of_these = |renewal: &Renewal| renewal.stored_inputs == groups.stored_inputs;
    if let Some(Renewal { inputs, tokens, slips, states, .. }) = Renewal::load(cache, key).filter(is_of_these)
        && groups.unsorted_probes().iter().all(|(path, _)| states.contains_key(path))
    {
        (groups.inputs, groups.tokens, groups.slips) = (inputs, tokens, slips);
        groups.renew_probes(|path| states[&path]);
    }
    Some(groups)
}

pub(super) fn save(groups: &mut Groups, has_new_columns: bool, cache: &Cache, key: &Digest) {
    if has_new_columns {
        groups.stored_inputs = groups.inputs;
        groups.save(cache, key);
    }
    let Groups { stored_inputs, inputs, tokens, .. } = *groups;
    let states = groups.unsorted_probes().iter().filter(|_| !has_new_columns).copied().collect();
    Renewal { stored_inputs, inputs, tokens, slips: groups.slips.clone(), states }.save(cache, key);
}
