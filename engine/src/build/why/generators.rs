//! Which inputs of the manifest's generators have changed since the last build.
//!
//! A generator may have run for another command in between, so it is the builds' inputs that are compared.

use std::collections::BTreeMap;

use kiln_queries::base::digest::Digest;
use kiln_storage::Cache;
use serde::{Deserialize, Serialize};

use super::{Cause, NO_EARLIER_BUILD, changed_paths};
use crate::base::records::{Kind, Record};
use crate::project::Generator;

#[derive(Serialize, Deserialize)]
struct LastInputs(BTreeMap<String, Digest>);

impl Record for LastInputs {
    const KIND: Kind = Kind::GeneratorInputs;
    /// [`Generator::key`].
    type Key = Digest;
}

/// Also stores the present inputs, for the next build to compare with.
pub(super) fn causes(generator: &Generator, cache: &Cache) -> Vec<Cause> {
    let now = &generator.inputs;
    let changes = match LastInputs::load(cache, &generator.key) {
        Some(LastInputs(last)) => changed_paths(&last, now),
        None => vec![NO_EARLIER_BUILD.to_owned()],
    };
    if !changes.is_empty() {
        LastInputs(now.clone()).save(cache, &generator.key);
    }
    let cause = |reason| Cause { reason, generator: Some(generator.command.clone()), ..Cause::default() };
    changes.into_iter().map(cause).collect()
}
