//! The list of the files that Kiln has written into a folder. `docs/outputs.md` gives the rule that rests on it.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Component, Path};

use kiln_queries::base::digest::Digest;
use serde::{Deserialize, Serialize};

use super::private;
use super::write::Replacement;
use crate::base::disk::read_bytes;
use crate::base::error::{Error, Result};
use crate::project::SymbolFolder;

const FILE_NAME: &str = ".kiln-outputs";
const FIRST_LINE: &str = "Kiln output list 1";

/// Later releases must be able to read this: a new field needs a new version.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct List {
    /// By their paths from the folder.
    pub files: BTreeMap<String, Entry>,
    /// The folders outside this one into which a manifest has written PDBs. Each has a list of its own.
    pub symbol_folders: BTreeSet<(Owner, SymbolFolder)>,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Entry {
    /// While a file is being replaced it has two, so that it is known as unchanged wherever a kill falls.
    pub contents: BTreeSet<Digest>,
    /// Only a PDB can have several, since its name follows from its code.
    pub owners: BTreeSet<Owner>,
}

/// Tells apart the manifests that write into one folder, so that each removes only its own files.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct Owner(u64);

impl Owner {
    /// The owner in `folder` of what `manifest` writes there for `output_folder`. All three paths are real ones.
    ///
    /// Only the ways between them count, so a project can be moved or copied with its outputs.
    pub fn new(folder: &Path, manifest: &Path, output_folder: &Path) -> Self {
        let way_to = |path: &Path| pathdiff::diff_paths(path, folder).unwrap_or_else(|| path.into());
        let name = Path::new(manifest.file_name().unwrap_or_default());
        // The nearest manifest above a folder needs no way, and so a project's folders all have the same list.
        let nearest = folder.ancestors().map(|above| above.join(name)).find(|path| path.is_file());
        let manifest = if nearest.as_deref() == Some(manifest) { name.into() } else { way_to(manifest) };
        Self(Digest::of(&[manifest, way_to(output_folder)].map(|path| crate::base::disk::slashed(&path))).short())
    }
}

impl List {
    /// A list that is absent or damaged is empty.
    pub fn read(folder: &Path) -> Self {
        let stored = read_bytes(&folder.join(FILE_NAME)).ok();
        let mut list: Self = stored.and_then(|bytes| private::from_bytes(FIRST_LINE, &bytes)).unwrap_or_default();
        list.files.retain(|name, _| is_inside(name));
        list
    }

    /// An empty list has no file.
    pub fn write(&self, folder: &Path) -> Result<()> {
        let path = folder.join(FILE_NAME);
        if *self == Self::default() {
            return fs::remove_file(&path).map_err(Error::io("remove", &path));
        }
        Replacement::write(&path, &private::to_bytes(FIRST_LINE, self)?)?.put_in_place()
    }

    pub fn add(&mut self, name: &str, content: Digest, owner: Owner) {
        let entry = self.files.entry(name.into()).or_default();
        entry.contents.insert(content);
        entry.owners.insert(owner);
    }
}

/// Whether a path from a folder stays within it.
pub(super) fn is_inside(name: &str) -> bool {
    Path::new(name).components().all(|part| matches!(part, Component::Normal(_)))
}
