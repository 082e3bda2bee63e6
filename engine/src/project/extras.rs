//! What a build writes for an engine besides the archives.

use serde::{Deserialize, Serialize};

/// Those of one target and config.
#[derive(Clone, Debug, Default)]
pub(crate) struct Extras {
    pub symbols: SymbolFolder,
    /// What stands before the name of its PDB in each binary, if `-Fd` gives the full path of a file.
    pub pdb_prefix: Option<String>,
    pub pack: Option<Compression>,
    /// The languages to write host structs in.
    pub structs: Vec<Language>,
}

/// Where PDBs go. The output folder's list stores this, so a change needs a new version of that.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum SymbolFolder {
    FromOutputs(String),
    FromProject(String),
}

impl SymbolFolder {
    pub const DEFAULT: &str = "PDB";
}

impl Default for SymbolFolder {
    fn default() -> Self {
        Self::FromOutputs(Self::DEFAULT.into())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub(crate) enum Compression {
    None,
    Zstd,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Language {
    C,
    #[serde(rename = "c++", alias = "cpp")]
    Cpp,
    Rust,
}
