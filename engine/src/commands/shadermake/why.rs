//! `kiln why` for `kiln shadermake`. There is no manifest to find a build by, so the cache lists the runs that it served.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use kiln_storage::Cache;
use serde::{Deserialize, Serialize};

use super::options::Options;
use super::shaders::without_defines;
use crate::base::records::{Kind, Record};
use crate::build::why::{Cause, last_run};
use crate::session::Session;

/// The names of the runs that have used a cache.
#[derive(Default, Serialize, Deserialize)]
struct Runs(BTreeSet<String>);

impl Record for Runs {
    const KIND: Kind = Kind::ShaderMakeRuns;
    type Key = ();
}

/// Runs with the same name replace each other's outputs, so only the last of them is explained.
pub(super) fn run_name(options: &Options, output_folder: &Path) -> String {
    let [config, output_folder] =
        [&options.config, output_folder].map(|path| std::path::absolute(path).unwrap_or_else(|_| path.into()));
    format!("{} for {} in {}", config.display(), options.platform.name(), output_folder.display())
}

/// A build system starts several runs at once, so the list is read and written in one quick step. A name that is still
/// lost to another process is added by the next run.
pub(super) fn list_run(name: &str, session: Session) {
    if Runs::load(session.context.cache(), &()).is_some_and(|runs| runs.0.contains(name)) {
        return;
    }
    // The session may not see what other processes have written since it began, so the cache is opened anew.
    let cache_folder = session.context.cache_folder.clone();
    drop(session);
    // The session has already warned of a cache that cannot be opened.
    let Ok(cache) = Cache::open(cache_folder) else { return };
    let mut runs = Runs::load(&cache, &()).unwrap_or_default();
    if runs.0.insert(name.into()) {
        runs.save(&cache, &());
        cache.flush();
    }
}

/// What the last run of each config compiled and why, the costliest first. None if the cache has served no run.
pub fn why(cache_folder: &Path) -> Option<Vec<Cause>> {
    if !cache_folder.is_dir() {
        return None;
    }
    let cache = Cache::open(cache_folder).ok()?;
    let mut counts = BTreeMap::new();
    for cause in Runs::load(&cache, &())?.0.iter().filter_map(|name| last_run(name, &cache)).flatten() {
        let shader = without_defines(&cause.shader).to_string();
        *counts.entry((shader, cause.target, cause.reason)).or_insert(0) += cause.slices;
    }
    let mut causes: Vec<Cause> = counts
        .into_iter()
        .map(|((shader, target, reason), slices)| Cause { reason, shader, target, slices, ..Cause::default() })
        .collect();
    causes.sort_by_key(|cause| std::cmp::Reverse(cause.slices));
    Some(causes)
}
