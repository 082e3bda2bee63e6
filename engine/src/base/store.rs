//! Joins the salsa database to the disk and the SQLite cache.

use std::sync::Arc;

use kiln_queries::base::digest::Digest;
use kiln_queries::database::{Executions, Host, Work};
use kiln_queries::syntax::lex::Source;
use kiln_queries::syntax::preprocess::{Lookup, Probe};
use kiln_storage::{Cache, Table};
use serde::{Deserialize, Serialize};

use super::records::{Kind, Record, SOURCE_DIGESTS};
use super::sources::Sources;

/// Where a project's cache is, unless the user says otherwise.
pub(crate) const DEFAULT_FOLDER: &str = ".kiln";
/// In the cache folder, the inputs on which a compiler failed.
pub(crate) const REPRODUCERS: &str = "reproducers";
/// In the cache folder, the permutations that programs have asked for, as a `--used` file lists them.
pub(crate) const ASKED: &str = "asked.txt";

pub(crate) struct Store {
    pub sources: Sources,
    pub cache: Arc<Cache>,
    pub executions: Executions,
}

#[derive(Serialize, Deserialize)]
struct SourceText(String);

impl Record for SourceText {
    const KIND: Kind = Kind::SourceText;
    /// The state of a probe that found it.
    type Key = Digest;
}

fn stage_row(work: Work, input: Digest) -> [u8; 32] {
    Digest::of(&(SOURCE_DIGESTS, work.name(), input)).0
}

impl Store {
    pub fn new(sources: Sources, cache: Arc<Cache>) -> Arc<Self> {
        Arc::new(Self { sources, cache, executions: Executions::default() })
    }

    /// Stores the text that a probe of this run found, if it found any.
    pub fn keep_text(&self, (path, state): Probe) {
        if let Some(source) = self.sources.read(path.as_str()).file() {
            SourceText(source.text.clone()).save(&self.cache, &state);
        }
    }
}

impl Host for Store {
    fn read(&self, path: &str) -> Lookup<Arc<Source>> {
        self.sources.read(path)
    }

    fn earlier_text(&self, state: Digest) -> Option<String> {
        SourceText::load(&self.cache, &state).map(|text| text.0)
    }

    fn load(&self, work: Work, input: Digest) -> Option<Vec<u8>> {
        self.cache.get(Table::Stage, &stage_row(work, input))
    }

    fn save(&self, work: Work, input: Digest, result: Vec<u8>) {
        self.cache.put(Table::Stage, stage_row(work, input), result);
    }

    fn executions(&self) -> &Executions {
        &self.executions
    }
}
