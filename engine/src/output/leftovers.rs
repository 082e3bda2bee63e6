//! Removes what earlier builds wrote and this one would not, so that the output folder is as after a clean build.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use kiln_queries::digest::Digest;
use kiln_storage::Table;

use super::{TEMPORARY_PREFIX, has_content};
use crate::Project;
use crate::store::Store;

/// Files by their name in the output folder, with a digest of their content.
pub(crate) type Outputs = BTreeMap<String, Digest>;

/// Only a file that this manifest wrote, and that nobody has changed since, is removed. One that resists is let be.
pub(crate) fn remove(project: &Project, outputs: &Outputs, store: &Store) {
    // An empty manifest is more likely half saved than meant.
    if outputs.is_empty() {
        return;
    }
    let root = &project.output_folder;
    // Projects may share a cache and an output folder, so only the manifest's whole path tells whose a file is.
    let places = project.configuration.first().into_iter().chain([root]);
    let places: Vec<_> = places.map(|path| dunce::canonicalize(path).unwrap_or_default().into_os_string()).collect();
    let key = Digest::of(&places);
    let earlier: Outputs = store.recall(Table::Trace, "outputs", key).unwrap_or_default();
    if earlier != *outputs {
        // Where letter case does not count, a name that changed only in case is still the same file.
        let folded: BTreeSet<String> = outputs.keys().map(|name| name.to_lowercase()).collect();
        let is_renamed = |name: &String| !cfg!(target_os = "linux") && folded.contains(&name.to_lowercase());
        for (name, digest) in earlier.iter().filter(|(name, _)| !outputs.contains_key(*name) && !is_renamed(name)) {
            let path = root.join(name);
            if has_content(&path, *digest) && fs::remove_file(&path).is_ok() {
                let _ = path.ancestors().skip(1).take_while(|folder| folder != root).try_for_each(fs::remove_dir);
            }
        }
        store.remember(Table::Trace, "outputs", key, outputs);
    }
    let folders: BTreeSet<&Path> = outputs.keys().filter_map(|name| Path::new(name).parent()).collect();
    let entries = folders.into_iter().filter_map(|folder| root.join(folder).read_dir().ok()).flatten().flatten();
    for entry in entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(TEMPORARY_PREFIX)) {
        // A killed build left it, or else a running one will write it again.
        let _ = fs::remove_file(entry.path());
    }
}
