//! The files that a build wants on disk, gathered before any is written.

use std::collections::BTreeMap;

use kiln_queries::base::digest::Digest;
use kiln_queries::syntax::preprocess::join_path;

use crate::base::error::{OutputError, Result};
use crate::build::Bytes;

/// By their paths from the output folder. Only a PDB may be outside it.
#[derive(Default)]
pub(crate) struct Outputs(pub(super) BTreeMap<String, Output>);

pub(super) struct Output {
    pub digest: Digest,
    /// None if the file is known to have its content already.
    pub content: Option<Bytes>,
}

impl Outputs {
    pub fn add(&mut self, name: String, content: impl Into<Bytes>) {
        let content = content.into();
        self.0.insert(name, Output { digest: Digest::of_bytes(&content), content: Some(content) });
    }

    /// Adds a file that has just been found to have this digest.
    pub fn keep(&mut self, name: String, digest: Digest) {
        self.0.insert(name, Output { digest, content: None });
    }

    /// Of two PDBs with one name, the later one stays. They describe the same code.
    pub fn extend(&mut self, later: Self) -> Result<()> {
        for (name, output) in later.0 {
            if self.0.contains_key(&name) && !is_pdb(&name) {
                return Err(OutputError::SameName(name).into());
            }
            self.0.insert(name, output);
        }
        Ok(())
    }

    pub fn digest(&self, name: &str) -> Option<Digest> {
        Some(self.0.get(name)?.digest)
    }

    /// None for a file that is on disk already.
    pub fn content(&self, name: &str) -> Option<&[u8]> {
        self.0.get(name)?.content.as_deref()
    }

    pub fn digests(&self) -> Vec<(String, Digest)> {
        self.0.iter().map(|(name, output)| (name.clone(), output.digest)).collect()
    }
}

/// Where the PDB goes that the compiler gave this name.
pub(crate) fn pdb_name(folder: &str, debug_name: &str) -> String {
    join_path(folder, debug_name.replace(['/', '\\', ':'], "_").trim_start_matches('.'))
}

pub(crate) fn is_pdb(name: &str) -> bool {
    name.ends_with(".pdb")
}
