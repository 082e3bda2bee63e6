//! Opens the cache for a session.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use bytesize::ByteSize;
use kiln_storage::Cache;

use super::Settings;
use crate::base::store::DEFAULT_FOLDER;
use crate::base::turns::Turns;

const DEFAULT_LIMIT: u64 = 5_000_000_000;
const LIMIT_VARIABLE: &str = "KILN_CACHE_LIMIT";

/// An open cache, which the sessions of one process may share.
#[derive(Clone)]
pub(crate) struct SharedCache {
    pub folder: PathBuf,
    pub is_on_disk: bool,
    pub cache: Arc<Cache>,
    pub(super) turns: Arc<Turns>,
    /// Warnings for the user.
    pub(super) problems: Vec<String>,
}

impl SharedCache {
    pub fn open(project_folder: &Path, settings: &Settings) -> Self {
        let folder = settings.cache_folder.clone().unwrap_or_else(|| project_folder.join(DEFAULT_FOLDER));
        let opened = Cache::open(&folder);
        let mut problems = Vec::from_iter(opened.as_ref().err().map(ToString::to_string));
        let is_on_disk = opened.is_ok();
        let mut cache = opened.unwrap_or_else(|_| Cache::in_memory());
        match settings.cache_limit.map_or_else(limit_from_environment, Ok) {
            Ok(0) => {}
            Ok(limit) => cache.set_limit(limit),
            // The user may have meant more than the default, so nothing is evicted.
            Err(text) => problems.push(format!("{LIMIT_VARIABLE} is `{text}`, which is no size; write it like 20GB")),
        }
        Self { folder, is_on_disk, cache: cache.into(), turns: Arc::default(), problems }
    }

    /// One that is emptied when it has grown past this many bytes.
    pub fn in_memory(limit: u64) -> Self {
        let mut cache = Cache::in_memory();
        cache.set_limit(limit);
        Self {
            folder: PathBuf::new(),
            is_on_disk: false,
            cache: cache.into(),
            turns: Arc::default(),
            problems: Vec::new(),
        }
    }
}

/// An error is the variable's text.
fn limit_from_environment() -> Result<u64, String> {
    match std::env::var(LIMIT_VARIABLE) {
        Ok(text) if !text.trim().is_empty() => {
            text.trim().parse().map(|size: ByteSize| size.as_u64()).map_err(|_| text)
        }
        _ => Ok(DEFAULT_LIMIT),
    }
}
