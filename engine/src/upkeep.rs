//! `kiln cache`: what a cache folder holds, and making it smaller.

use std::path::{Path, PathBuf};

use kiln_storage::{CacheError, Table, Upkeep};
use serde::Serialize;

use crate::error::{Error, Result};

/// Where a project's cache is, unless the user says otherwise.
pub(crate) const DEFAULT_FOLDER: &str = ".kiln";
/// In the cache folder, the inputs on which a compiler failed.
pub(crate) const REPRODUCERS: &str = "reproducers";

/// A cache folder, which need not exist. No manifest is read, so a broken one is no obstacle.
pub struct CacheFolder(PathBuf);

/// What a cache holds.
#[derive(Debug, Default, Serialize)]
pub struct CacheStats {
    /// The folder.
    pub folder: String,
    /// The size of the database.
    pub bytes: u64,
    /// How many compiles it remembers.
    pub compiles: u64,
    /// How many distinct binaries and PDBs those came to.
    pub binaries: u64,
    /// Their size.
    pub binary_bytes: u64,
    /// How many results of Kiln's own stages it holds.
    pub analyses: u64,
    /// Their size.
    pub analysis_bytes: u64,
    /// Warnings, such as that a damaged database was set aside.
    pub notes: Vec<String>,
}

impl CacheFolder {
    /// `project` is the manifest or its folder, and counts only if no cache folder is named.
    pub fn new(project: &Path, named: Option<&Path>) -> Result<Self> {
        let beside_manifest = || Ok(crate::manifest::locate(project)?.with_file_name(DEFAULT_FOLDER));
        named.map_or_else(beside_manifest, |folder| Ok(folder.into())).map(Self)
    }

    /// Counts what is there.
    pub fn stats(&self) -> Result<CacheStats> {
        self.after(|_| Ok(()))
    }

    /// Evicts what was least recently used until the database has at most this size. Reproducers go too.
    pub fn shrink_to(&self, bytes: u64) -> Result<CacheStats> {
        let reproducers = self.0.join(REPRODUCERS);
        self.after(|upkeep| {
            upkeep.shrink_to(bytes)?;
            // They are only in the way, and the next fault writes them again.
            let _ = std::fs::remove_dir_all(&reproducers);
            Ok(())
        })
    }

    fn after(&self, work: impl FnOnce(&mut Upkeep) -> std::result::Result<(), CacheError>) -> Result<CacheStats> {
        let folder = self.0.display().to_string();
        let run = || {
            let Some(mut upkeep) = Upkeep::open(&self.0)? else {
                return Ok(CacheStats { folder, ..Default::default() });
            };
            work(&mut upkeep)?;
            let (stages, traces, blobs) =
                (upkeep.usage(Table::Stage)?, upkeep.usage(Table::Trace)?, upkeep.usage(Table::Blob)?);
            Ok(CacheStats {
                folder,
                bytes: upkeep.bytes()?,
                compiles: upkeep.usage(Table::Compile)?.rows,
                binaries: blobs.rows,
                binary_bytes: blobs.bytes,
                analyses: stages.rows + traces.rows,
                analysis_bytes: stages.bytes + traces.bytes,
                notes: upkeep.take_problems(),
            })
        };
        run().map_err(|error: CacheError| Error::Usage(error.to_string()))
    }
}
