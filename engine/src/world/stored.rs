//! Keeps a shader's groups in the cache.
//!
//! The groups of the whole shader and those of the last part that was asked for are kept apart, so that a small run
//! neither reads nor rewrites the large record. Each is two records, so that an edit that spares every group rewrites
//! only the small one.

use kiln_queries::base::digest::Digest;
use kiln_queries::base::symbol::Symbol;
use kiln_queries::syntax::preprocess::Job;
use kiln_storage::Cache;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::slips::Slip;
use super::{AnalyzedShader, Groups};
use crate::base::records::{Kind, Record};
use crate::project::space::{EarlierList, Set};

/// About this many groups are loaded in the time that one is visited.
const LOADS_PER_VISIT: u64 = 256;

impl Record for Groups {
    const KIND: Kind = Kind::Groups;
    /// As [`key`] gives it.
    type Key = Digest;
}

impl Record for EarlierList {
    const KIND: Kind = Kind::List;
    /// The list's digest.
    type Key = Digest;
}

/// Which permutations some groups were found among. It is not part of their key, since they outlive a change of it.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Permutations {
    pub list: Option<Digest>,
    allowed: Digest,
    /// None for all that are allowed.
    coverage: Option<Digest>,
}

impl Permutations {
    pub fn of(AnalyzedShader { shader, coverage, .. }: &AnalyzedShader) -> Self {
        Self {
            list: shader.space.list_digest(),
            allowed: Digest::of(&shader.sets.detach(shader.allowed)),
            coverage: (!coverage.is_whole()).then(|| coverage.digest()),
        }
    }
}

/// The fields of [`Groups`] that any edit may change. Without it, the groups are still true of the files as they once were.
#[derive(Serialize, Deserialize)]
struct Renewal {
    /// Equal to [`Groups::stored_inputs`] if the two records belong together.
    stored_inputs: Digest,
    inputs: Digest,
    tokens: Digest,
    growth: usize,
    slips: Vec<Slip>,
    /// By path. It is empty where the groups were stored with it, and so have these states already.
    states: FxHashMap<Symbol, Digest>,
}

impl Record for Renewal {
    const KIND: Kind = Kind::GroupsRenewal;
    /// The key of the groups.
    type Key = Digest;
}

/// A digest of a shader's settings, but for its list and its `where`. Predefined macros are part of each trace and not
/// of this, so that `check` and `build` share their work.
pub(super) fn settings(AnalyzedShader { shader, backend, job, checks_dead_code, .. }: &AnalyzedShader) -> Digest {
    let Job { file, include_folders, mounts, defines, axes, predefined: _, dialect, options } = &**job;
    let crossed = &axes[..shader.space.crossed()];
    let optional_columns = (shader.is_linked, !shader.extras.structs.is_empty());
    let job = (file, include_folders, mounts, defines, crossed, dialect, options.digest);
    // Two shaders may differ only in their permutations, and must not take turns in one record.
    Digest::of(&(&shader.name, &shader.fixed_axes, job, backend.name(), optional_columns, checks_dead_code))
}

/// The key under which this run stores the shader's groups.
pub(super) fn key(analyzed: &AnalyzedShader) -> Digest {
    Digest::of(&(settings(analyzed), analyzed.coverage.is_whole()))
}

/// Groups from the cache, and the key that they were found under.
pub(super) struct Stored {
    pub key: Digest,
    pub groups: Groups,
}

/// Of the shader's two records, the one that is likelier to spare this run its visits.
pub(super) fn load(analyzed: &AnalyzedShader, cache: &Cache) -> Option<Stored> {
    if !analyzed.stores_groups() {
        return None;
    }
    let AnalyzedShader { shader, coverage, .. } = analyzed;
    let settings = settings(analyzed);
    let record = |is_whole: bool| load_under(Digest::of(&(settings, is_whole)), cache);
    if coverage.is_whole() {
        return record(true).or_else(|| record(false));
    }
    let part = record(false);
    let is_small = coverage.count() < shader.sets.count(shader.allowed) / LOADS_PER_VISIT;
    if is_small || part.as_ref().is_some_and(|part| covers(&part.groups, analyzed)) {
        return part;
    }
    record(true).or(part)
}

fn covers(groups: &Groups, analyzed: &AnalyzedShader) -> bool {
    if groups.permutations.list != analyzed.shader.space.list_digest() {
        return false;
    }
    let mut sets = analyzed.coverage.sets.clone();
    let known = sets.of_regions(groups.regions());
    sets.without(analyzed.coverage.set, known) == Set::NONE
}

fn load_under(key: Digest, cache: &Cache) -> Option<Stored> {
    let mut groups = Groups::load(cache, &key)?;
    let is_of_these = |renewal: &Renewal| renewal.stored_inputs == groups.stored_inputs;
    if let Some(Renewal { inputs, tokens, growth, slips, states, .. }) = Renewal::load(cache, &key).filter(is_of_these)
        && groups.unsorted_probes().iter().all(|(path, _)| states.contains_key(path))
    {
        (groups.inputs, groups.tokens, groups.growth, groups.slips) = (inputs, tokens, growth, slips);
        groups.renew_probes(|path| states[&path]);
    }
    Some(Stored { key, groups })
}

pub(super) fn save(analyzed: &mut AnalyzedShader, has_new_columns: bool, cache: &Cache) {
    let (key, groups) = (key(analyzed), &mut analyzed.groups);
    if has_new_columns {
        groups.stored_inputs = groups.inputs;
        groups.save(cache, &key);
    }
    let Groups { stored_inputs, inputs, tokens, growth, .. } = *groups;
    let states = groups.unsorted_probes().iter().filter(|_| !has_new_columns).copied().collect();
    Renewal { stored_inputs, inputs, tokens, growth, slips: groups.slips.clone(), states }.save(cache, &key);
}
