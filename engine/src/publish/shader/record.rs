//! The hidden file beside each archive: which compiles gave its binaries, and which layouts those have.
//!
//! It stays with the outputs, so a later build can keep a binary when the cache is gone. It holds no source and no
//! message of a compiler's, since output folders are shipped.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use kiln_queries::base::digest::{Digest, Keyed, decode, encode};
use kiln_queries::stages::layout::Layout;
use serde::{Deserialize, Serialize};

use crate::base::disk::read_bytes;
use crate::base::error::Result;
use crate::publish::OutputFolder;
use crate::publish::folder::private;
use crate::toolchain::CompileResult;

const FIRST_LINE: &str = "Kiln output record 2";
const FIRST_LINE_OF_VERSION_1: &str = "Kiln output record 1";

/// Later releases must be able to read this: a new field needs a new version.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct OutputRecord {
    /// The identity of the compiler.
    pub compiler: Digest,
    /// The archive and the JSON that were written with it. A killed build may have left others.
    pub archive: Digest,
    pub json: Digest,
    /// By the source key of each compile, the [identity](crate::build::reflection::identity) of its binary.
    pub compiles: BTreeMap<Digest, Digest>,
    /// [`BinaryLayouts`], if the shader has host structs. A layout has no lasting form, so they are stored with a
    /// digest of the source that defines it, and only the same source reads them.
    layouts: Option<(String, Vec<u8>)>,
    /// Whether it was migrated from version 1, whose JSON has layouts that no compiler confirmed.
    #[serde(skip)]
    pub has_predicted_layouts: bool,
}

/// Each layout of a buffer, by the buffer's name, with the identities of the binaries that have it.
pub(super) type BinaryLayouts = Vec<(String, Keyed<Layout>, BTreeSet<Digest>)>;

#[derive(Deserialize)]
pub(crate) struct RecordOfVersion1 {
    /// The files of one archive or module. One that was being replaced has two contents.
    pub files: BTreeMap<String, BTreeSet<Digest>>,
    compiler: Digest,
    compiles: BTreeMap<Digest, CompileResult<Digest>>,
}

impl RecordOfVersion1 {
    pub fn from_bytes(bytes: &[u8]) -> Option<Self> {
        private::from_bytes(FIRST_LINE_OF_VERSION_1, bytes)
    }

    fn migrate(self, archive: &str) -> OutputRecord {
        let only_content = |name: &str| self.files.get(name).filter(|all| all.len() == 1)?.first().copied();
        let json = format!("{}.json", archive.rsplit_once('.').map_or(archive, |(stem, _)| stem));
        OutputRecord {
            compiler: self.compiler,
            archive: only_content(archive).unwrap_or_default(),
            json: only_content(&json).unwrap_or_default(),
            compiles: self.compiles.iter().filter_map(|(key, result)| Some((*key, result.binary?))).collect(),
            layouts: None,
            has_predicted_layouts: true,
        }
    }
}

impl OutputRecord {
    /// The name of the record that belongs to this file.
    pub fn name_for(output: &str) -> String {
        match output.rsplit_once('/') {
            Some((folder, file)) => format!("{folder}/.{file}.record"),
            None => format!(".{output}.record"),
        }
    }

    pub fn is_name(name: &str) -> bool {
        name.ends_with(".record") && name.rsplit('/').next().is_some_and(|file| file.starts_with('.'))
    }

    /// The record of the `archive` in the output folder `root`. None if it is absent or damaged.
    pub fn read(root: &Path, archive: &str) -> Option<Self> {
        let bytes = read_bytes(&root.join(Self::name_for(archive))).ok()?;
        private::from_bytes(FIRST_LINE, &bytes).or_else(|| Some(RecordOfVersion1::from_bytes(&bytes)?.migrate(archive)))
    }

    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        private::to_bytes(FIRST_LINE, self)
    }

    pub(super) fn layouts(&self) -> Option<BinaryLayouts> {
        let (_, bytes) = self.layouts.as_ref().filter(|(source, _)| source == kiln_queries::SOURCE_DIGEST)?;
        decode(bytes)
    }

    pub(super) fn set_layouts(&mut self, layouts: &BinaryLayouts) {
        self.layouts = encode(layouts).ok().map(|bytes| (kiln_queries::SOURCE_DIGEST.into(), bytes));
    }
}

/// The content of an output, if it has the digest that a record gives for it.
pub(super) fn read_recorded(name: &str, digest: Digest, folder: &OutputFolder) -> Option<Vec<u8>> {
    read_bytes(&folder.path(name)).ok().filter(|found| Digest::of_bytes(found) == digest)
}
