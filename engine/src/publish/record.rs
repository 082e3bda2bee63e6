//! The hidden file beside each archive and lowered module: which files Kiln wrote for it, and from which compiles.
//!
//! It stays with the outputs, so both are still known when the cache is gone. `docs/archive.md` gives the format.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use kiln_queries::base::digest::{Digest, decode, encode};
use serde::{Deserialize, Serialize};

use crate::base::disk::read_bytes;
use crate::base::error::{Error, Result};
use crate::toolchain::CompileResult;

/// The last word is the format's version. A record of another version counts as absent.
const FIRST_LINE: &[u8] = b"Kiln output record 1\n";

/// Later releases must be able to read this: a new field needs a new version.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct OutputRecord {
    /// By name in the output folder, the content of each file. While files are being replaced, they have both the
    /// old and the new content here, so that a killed build leaves no file unaccounted for.
    pub files: BTreeMap<String, BTreeSet<Digest>>,
    /// The identity of the compiler.
    pub compiler: Digest,
    /// By their keys in the cache, the compiles that led to the archive's binaries. Their bytes are in the archive and
    /// the PDBs. One without a binary is a refused slice, whose original source was compiled instead.
    pub compiles: BTreeMap<Digest, CompileResult<Digest>>,
}

impl OutputRecord {
    /// The name of the record that belongs to an archive or a module.
    pub fn name_for(output: &str) -> String {
        match output.rsplit_once('/') {
            Some((folder, file)) => format!("{folder}/.{file}.record"),
            None => format!(".{output}.record"),
        }
    }

    pub fn is_name(name: &str) -> bool {
        name.ends_with(".record") && name.rsplit('/').next().is_some_and(|file| file.starts_with('.'))
    }

    /// The record of the file `output` in the output folder `root`. None if it is absent or damaged.
    pub fn read(root: &Path, output: &str) -> Option<Self> {
        let bytes = read_bytes(&root.join(Self::name_for(output))).ok()?;
        let (checksum, body) = bytes.strip_prefix(FIRST_LINE)?.split_first_chunk()?;
        if Digest::of_bytes(body) != Digest(*checksum) {
            return None;
        }
        decode(body)
    }

    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        let body = encode(self).map_err(|error| Error::Usage(format!("cannot write an output record: {error}")))?;
        Ok([FIRST_LINE, &Digest::of_bytes(&body).0, &body].concat())
    }

    pub fn add_file(&mut self, name: &str, content: Digest) {
        self.files.entry(name.into()).or_default().insert(content);
    }

    pub fn has_file(&self, name: &str, content: Digest) -> bool {
        self.files.get(name).is_some_and(|contents| contents.contains(&content))
    }
}
