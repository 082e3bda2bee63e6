//! Takes compiles back from the output folder, so that a partial build keeps the binaries that the cache has lost.
//!
//! A record lists each compile under its key in the cache, which covers its source, flags and compiler. A binary is
//! therefore found only by the very compile that made it, and is never stale.

use std::path::PathBuf;
use std::sync::OnceLock;

use kiln_queries::base::digest::Digest;
use rustc_hash::FxHashMap;

use super::record::OutputRecord;
use super::{Archive, pdb_name};
use crate::base::disk::{Disk, read_bytes};
use crate::build::{EarlierResults, Results, ShaderBuild, Step};
use crate::project::Project;
use crate::toolchain::CompileResult;

pub(crate) struct Salvage {
    root: PathBuf,
    /// By the name of the archive.
    sources: FxHashMap<String, Source>,
    /// For the key of each of their compiles, the archives that had it.
    archives: FxHashMap<Digest, Vec<String>>,
    /// A digest of the keys of their compiles, if they have any.
    offer: Option<Digest>,
}

struct Source {
    record: OutputRecord,
    symbol_folder: String,
    /// Read when the first is needed.
    binaries: OnceLock<FxHashMap<Digest, Vec<u8>>>,
}

impl Salvage {
    /// Reads the records of those shaders that are not wholly selected.
    pub fn new(project: &Project, builds: &[&ShaderBuild]) -> Self {
        let root = project.output_folder.clone();
        let mut sources = FxHashMap::default();
        for shader in builds.iter().map(|build| build.shader()).filter(|shader| shader.selection.is_some()) {
            let name = shader.output_name(Archive::EXTENSION);
            if let Some(record) = OutputRecord::read(&root, &name) {
                let symbol_folder = project.symbol_folder(shader);
                sources.insert(name, Source { record, symbol_folder, binaries: OnceLock::new() });
            }
        }
        let mut archives: FxHashMap<Digest, Vec<String>> = FxHashMap::default();
        for (name, source) in &sources {
            for key in source.record.compiles.keys() {
                archives.entry(*key).or_default().push(name.clone());
            }
        }
        let mut keys: Vec<&Digest> = archives.keys().collect();
        keys.sort_unstable();
        Self { root, offer: (!keys.is_empty()).then(|| Digest::of(&keys)), sources, archives }
    }

    /// The result of the action with this key, if the archive `name` and its PDBs still hold all of it.
    fn result_from(&self, name: &str, source: &Source, key: Digest) -> Option<CompileResult> {
        let recorded = source.record.compiles.get(&key)?;
        recorded.convert(|digest| match &recorded.pdb {
            Some((pdb, content)) if content == digest => {
                read_bytes(&self.root.join(pdb_name(&source.symbol_folder, pdb)))
                    .ok()
                    .filter(|bytes| Digest::of_bytes(bytes) == *digest)
            }
            _ => source.binaries.get_or_init(|| self.binaries_of(name)).get(digest).cloned(),
        })
    }

    fn binaries_of(&self, name: &str) -> FxHashMap<Digest, Vec<u8>> {
        let Ok(archive) = Archive::open(self.root.join(name)) else { return FxHashMap::default() };
        archive.binaries().map(|binary| (Digest::of_bytes(binary), binary.to_vec())).collect()
    }
}

impl EarlierResults for Salvage {
    /// A selected step is compiled again.
    fn find(&self, step: &Step, key: Digest, _: &Results, _: &Disk) -> Option<CompileResult> {
        if step.is_selected {
            return None;
        }
        self.archives.get(&key)?.iter().find_map(|name| self.result_from(name, self.sources.get(name)?, key))
    }

    fn offer(&self) -> Option<Digest> {
        self.offer
    }
}
