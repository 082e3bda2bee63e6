//! `kiln cache`: what a cache folder holds, and making it smaller.

use std::path::{Path, PathBuf};

use kiln_storage::Table;
use serde::Serialize;

use crate::base::error::{Error, Result};
use crate::base::store::{DEFAULT_FOLDER, REPRODUCERS};
use crate::project::manifest;

/// A cache folder, which need not exist. No manifest is read, so a broken one is no obstacle.
pub struct CacheFolder(PathBuf);

/// What a cache holds.
#[derive(Debug, Serialize)]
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
    /// `project` is the manifest, its folder, or another folder with a cache in it, as `kiln shadermake` leaves.
    /// It counts only if no cache folder is named.
    pub fn new(project: &Path, named: Option<&Path>) -> Result<Self> {
        let inside = project.join(DEFAULT_FOLDER);
        match named {
            Some(folder) => Ok(Self(folder.into())),
            None if inside.is_dir() => Ok(Self(inside)),
            None => Ok(Self(manifest::locate(project)?.with_file_name(DEFAULT_FOLDER))),
        }
    }

    /// Where it is.
    pub fn path(&self) -> &Path {
        &self.0
    }

    /// Counts what is there. With a limit, it first evicts down to that many bytes, and removes the reproducers.
    pub fn trim(&self, limit: Option<u64>) -> Result<CacheStats> {
        let contents = kiln_storage::trim(&self.0, limit).map_err(|error| Error::Usage(error.to_string()))?;
        if limit.is_some() && contents.is_cache {
            remove_reproducers(&self.0.join(REPRODUCERS))?;
        }
        let [stages, traces, compiles, blobs] =
            [Table::Stage, Table::Trace, Table::Compile, Table::Blob].map(|table| contents.of(table));
        Ok(CacheStats {
            folder: self.0.display().to_string(),
            bytes: contents.bytes,
            compiles: compiles.rows,
            binaries: blobs.rows,
            binary_bytes: blobs.bytes,
            analyses: stages.rows + traces.rows,
            analysis_bytes: stages.bytes + traces.bytes,
            notes: contents.problems,
        })
    }
}

/// Each is a folder that is named by the 16 hexadecimal digits of its compile. Anything else is not Kiln's.
fn remove_reproducers(folder: &Path) -> Result<()> {
    for entry in folder.read_dir().into_iter().flatten().flatten() {
        let name = entry.file_name();
        let is_key = name.len() == 16 && name.as_encoded_bytes().iter().all(u8::is_ascii_hexdigit);
        if is_key && entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            // A reproducer holds source text, so the user must learn if it stays.
            std::fs::remove_dir_all(entry.path()).map_err(Error::io("remove", &entry.path()))?;
            // The folder itself goes once it is empty.
            let _ = std::fs::remove_dir(folder);
        }
    }
    Ok(())
}
