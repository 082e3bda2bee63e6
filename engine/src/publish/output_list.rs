//! Removes what earlier builds wrote and this one would not, so that the output folder is as after a clean build.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::fs;
use std::path::Path;

use kiln_queries::base::digest::Digest;
use kiln_storage::Cache;
use parking_lot::Mutex;

use super::record::OutputRecord;
use super::{TEMPORARY_PREFIX, has_content, replace_if_changed};
use crate::base::disk::real_path;
use crate::base::error::Result;
use crate::base::records::{Kind, Record};
use crate::project::Project;

/// Files by their name in the output folder, with a digest of their content.
pub(crate) type Outputs = BTreeMap<String, Digest>;

impl Record for Outputs {
    const KIND: Kind = Kind::OutputList;
    /// The manifest's whole path, and the output folder's. Projects may share a cache and an output folder, so only
    /// both together tell whose a file is.
    type Key = Vec<OsString>;

    /// Release 0.1.0 stored the list under the digest of its source. That key stays, so that an upgrade keeps the list.
    fn row(key: &Self::Key) -> Digest {
        Digest::of(&("8b11f2015f826a71", "outputs", Digest::of(key)))
    }
}

/// The cache's list of what the last build of this manifest left in this output folder.
pub(crate) struct OutputList {
    earlier: Outputs,
    /// The PDBs of this build so far. Shaders with the same bytecode give theirs the same name.
    pdbs: Outputs,
    /// The outputs that this build has written or removed so far.
    changed: Mutex<BTreeSet<String>>,
}

pub(super) fn is_pdb(name: &str) -> bool {
    name.ends_with(".pdb")
}

fn key(project: &Project) -> Vec<OsString> {
    let places = project.configuration.first().into_iter().chain([&project.output_folder]);
    places.map(|path| real_path(path).unwrap_or_default().into_os_string()).collect()
}

impl OutputList {
    pub fn read(project: &Project, cache: &Cache) -> Self {
        Self {
            earlier: Outputs::load(cache, &key(project)).unwrap_or_default(),
            pdbs: Outputs::new(),
            changed: Mutex::default(),
        }
    }

    /// Writes the output `name` into the folder `root`, unless it already has this content or is another shader's PDB.
    pub(super) fn write(&self, root: &Path, name: &str, content: &[u8]) -> Result<()> {
        if self.pdbs.contains_key(name) {
            return Ok(());
        }
        let path = root.join(name);
        let _span = tracing::info_span!("write", file = %path.display()).entered();
        if replace_if_changed(&path, content)? {
            self.note_change(name);
        }
        Ok(())
    }

    pub(super) fn note_change(&self, name: &str) {
        if !OutputRecord::is_name(name) {
            self.changed.lock().insert(name.into());
        }
    }

    pub fn into_changed(self) -> Vec<String> {
        self.changed.into_inner().into_iter().collect()
    }

    pub fn digest_of(&self, name: &str) -> Option<Digest> {
        self.pdbs.get(name).or_else(|| self.earlier.get(name)).copied()
    }

    /// Adds the files of an archive's record, which the cache may have forgotten.
    pub(super) fn add_record(&mut self, record: OutputRecord) {
        for (name, contents) in record.files {
            if let Some(&digest) = contents.first() {
                self.earlier.entry(name).or_insert(digest);
            }
        }
    }

    pub fn add_pdbs(&mut self, outputs: &Outputs) {
        let pdbs = outputs.iter().filter(|(name, _)| is_pdb(name));
        self.pdbs.extend(pdbs.map(|(name, digest)| (name.clone(), *digest)));
    }
}

/// Only a file that this manifest wrote, and that nobody has changed since, is removed. A failure is ignored.
pub(crate) fn remove_leftovers(project: &Project, output_list: &OutputList, outputs: &Outputs, cache: &Cache) {
    // An empty manifest is more likely half saved than meant.
    if outputs.is_empty() {
        return;
    }
    let (root, earlier) = (&project.output_folder, &output_list.earlier);
    if earlier != outputs {
        // Where letter case does not count, a name that changed only in case is still the same file.
        let folded: BTreeSet<String> = outputs.keys().map(|name| name.to_lowercase()).collect();
        let is_renamed = |name: &String| !cfg!(target_os = "linux") && folded.contains(&name.to_lowercase());
        for (name, digest) in earlier.iter().filter(|(name, _)| !outputs.contains_key(*name) && !is_renamed(name)) {
            let path = root.join(name);
            if has_content(&path, *digest) && fs::remove_file(&path).is_ok() {
                output_list.note_change(name);
                let is_inside = |folder: &&Path| folder != root && folder.starts_with(root) && !folder.ends_with("..");
                let _ = path.ancestors().skip(1).take_while(is_inside).try_for_each(fs::remove_dir);
            }
        }
        outputs.save(cache, &key(project));
    }
    let folders: BTreeSet<&Path> = outputs.keys().filter_map(|name| Path::new(name).parent()).collect();
    let entries = folders.into_iter().filter_map(|folder| root.join(folder).read_dir().ok()).flatten().flatten();
    for entry in entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(TEMPORARY_PREFIX)) {
        // A killed build left it, or else a running one will write it again.
        let _ = fs::remove_file(entry.path());
    }
}

// Serde writes a path differently on Windows.
#[cfg(all(test, unix))]
mod tests {
    use kiln_queries::base::digest::decode;

    use super::*;

    #[test]
    fn the_list_has_the_key_and_the_form_that_release_0_1_0_gave_it() {
        let row = Outputs::row(&vec!["/tmp/project/kiln.toml".into(), "/tmp/project/build".into()]);
        assert_eq!(row.to_string(), "c7a8817d2ac515fb5efdb74e6d5690d947fe8d02052ab30dfe83940826339c24");
        let stored = [b"\x01\x03a.h".as_slice(), &[7; 32]].concat();
        assert_eq!(decode(&stored), Some(Outputs::from([("a.h".into(), Digest([7; 32]))])));
    }
}
