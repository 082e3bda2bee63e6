//! Takes compiles back from the output folder, so that a partial build keeps the binaries that the cache has lost.
//!
//! A record lists each compile under its key in the cache, which covers its source, flags and compiler. A binary is
//! therefore found only by the very compile that made it, and is never stale.

use std::path::PathBuf;
use std::sync::OnceLock;

use kiln_queries::base::digest::Digest;
use rustc_hash::FxHashMap;

use super::Target;
use crate::compiler::Outcome;
use crate::disk::read_bytes;
use crate::output::pdb_name;
use crate::output::record::{Record, RecordedCompile};
use crate::{Archive, Project};

#[derive(Default)]
pub(super) struct Salvage {
    root: PathBuf,
    /// By the name of the archive.
    sources: FxHashMap<String, Source>,
    /// A digest of the compiles that it offers.
    pub state: Digest,
}

struct Source {
    record: Record,
    /// Read when the first is needed.
    binaries: OnceLock<FxHashMap<Digest, Vec<u8>>>,
}

impl Salvage {
    /// Reads the records of those targets that are not wholly selected.
    pub fn new(project: &Project, targets: &[&Target]) -> Self {
        let root = project.output_folder.clone();
        let mut sources = FxHashMap::default();
        for sweep in targets.iter().map(|target| target.swept.sweep).filter(|sweep| sweep.narrowed.is_some()) {
            let name = sweep.output_name(Archive::EXTENSION);
            if let Some(record) = Record::read(&root, &name) {
                sources.insert(name, Source { record, binaries: OnceLock::new() });
            }
        }
        let mut keys: Vec<&Digest> = sources.values().flat_map(|source| source.record.compiles.keys()).collect();
        keys.sort_unstable();
        Self { root, state: Digest::of(&keys), sources }
    }

    /// The compiler's answer to the compile with this key, if one of the archives still holds all of it.
    pub fn outcome(&self, key: Digest) -> Option<Outcome> {
        self.sources.iter().find_map(|(name, source)| self.outcome_from(name, source, key))
    }

    fn outcome_from(&self, name: &str, source: &Source, key: Digest) -> Option<Outcome> {
        let RecordedCompile { binary, messages, debug } = source.record.compiles.get(&key)?;
        let mut outcome = Outcome { binary: None, messages: messages.clone(), debug: None };
        if let Some(digest) = binary {
            outcome.binary = Some(source.binaries.get_or_init(|| self.binaries_of(name)).get(digest)?.clone());
        }
        if let Some((debug_name, digest)) = debug {
            let bytes = read_bytes(&self.root.join(pdb_name(debug_name))).ok()?;
            if Digest::of_bytes(&bytes) != *digest {
                return None;
            }
            outcome.debug = Some((debug_name.clone(), bytes));
        }
        Some(outcome)
    }

    fn binaries_of(&self, name: &str) -> FxHashMap<Digest, Vec<u8>> {
        let Ok(archive) = Archive::open(self.root.join(name)) else { return FxHashMap::default() };
        archive.binaries().map(|binary| (Digest::of_bytes(binary), binary.to_vec())).collect()
    }

    /// Whether a compile that was not found in the state `tried` cannot be found now either.
    pub fn adds_nothing_to(&self, tried: Digest) -> bool {
        self.state == tried || self.sources.values().all(|source| source.record.compiles.is_empty())
    }
}
