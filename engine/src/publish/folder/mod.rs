//! The output folder. A file is Kiln's if the folder's list names it, and each name is listed before its file is
//! written. One build at a time holds the folder, from before it reads any source until it has published.

mod list;
mod listed;
mod lock;
mod outputs;
pub(super) mod private;
mod write;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use kiln_queries::base::digest::Digest;
use kiln_queries::syntax::preprocess::join_path;
use list::{Owner, is_inside};
use listed::{ListedFolder, Wanted};
pub(super) use outputs::is_pdb;
pub(crate) use outputs::{Outputs, pdb_name};
use write::Replacement;
pub(crate) use write::write_if_changed;

use crate::base::Context;
use crate::base::disk::{canonical_folder, read_bytes, real_path};
use crate::base::error::{Error, OutputError, Result};
use crate::base::threads::Threads;
use crate::project::{Project, Shader, SymbolFolder};
use crate::publish::Archive;

/// In the cache folder, copies of the outputs that somebody had changed.
const REPLACED: &str = "replaced";

/// The output folder, and the folders outside it that take PDBs. Files go by their paths from the output folder.
pub(crate) struct OutputFolder {
    /// The output folder comes first. Each has its path from there.
    folders: Vec<(String, ListedFolder)>,
    /// For each way in which the manifest spells an outside folder, its place among `folders`.
    outside: BTreeMap<String, usize>,
    /// The outside folders that the manifest names now.
    symbol_folders: BTreeSet<SymbolFolder>,
}

/// What publishing did.
#[derive(Default)]
pub(crate) struct Changes {
    /// The files that it wrote or removed.
    pub files: BTreeSet<String>,
    pub notes: Vec<String>,
}

impl OutputFolder {
    /// Waits until no other build uses any of the project's folders.
    pub fn open(project: &Project, context: &Context) -> Result<Self> {
        let manifest = project.manifest.as_ref().unwrap_or(&project.folder);
        let manifest = real_path(manifest).map_err(Error::io("open", manifest))?;
        let root = create(&project.output_folder)?;
        let mut main = ListedFolder::open(project.output_folder.clone(), Owner::new(&root, &manifest, &root), context)?;

        // A config that is left out may name a folder that this machine cannot reach.
        let has_outputs =
            |shader: &&Shader| !shader.is_left_out() || project.output_path(shader, Archive::EXTENSION).is_file();
        let shaders = project.shaders.iter().filter(has_outputs);
        let mut symbol_folders: BTreeSet<_> = shaders.map(|shader| shader.extras.symbols.clone()).collect();
        symbol_folders.retain(|folder| !is_inside(&project.symbol_folder(folder)));
        // A folder that the manifest no longer names may still hold PDBs to remove.
        let exists = |folder: &&SymbolFolder| project.output_folder.join(project.symbol_folder(folder)).is_dir();
        let all: BTreeSet<_> = main.symbol_folders().filter(exists).chain(&symbol_folders).cloned().collect();
        // Every build takes the locks in the order of the real paths, so no two can wait for each other.
        let mut spellings: BTreeMap<PathBuf, Vec<String>> = BTreeMap::new();
        for name in all.iter().map(|folder| project.symbol_folder(folder)) {
            spellings.entry(create(&project.output_folder.join(&name))?).or_default().push(name);
        }
        main.set_symbol_folders(all);

        let mut opened = Self { folders: vec![(String::new(), main)], outside: BTreeMap::new(), symbol_folders };
        for (path, names) in spellings {
            let mut place = 0;
            if path != root {
                place = opened.folders.len();
                let owner = Owner::new(&path, &manifest, &root);
                opened.folders.push((names[0].clone(), ListedFolder::open(path, owner, context)?));
            }
            opened.outside.extend(names.into_iter().map(|name| (name, place)));
        }
        Ok(opened)
    }

    /// The place of a file's folder, and the file's name there. None for a file that is in none of the folders.
    fn locate<'a>(&self, name: &'a str) -> Option<(usize, &'a str)> {
        if is_inside(name) {
            return Some((0, name));
        }
        let (folder, file) = name.rsplit_once('/')?;
        Some((*self.outside.get(folder)?, file)).filter(|_| is_inside(file))
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folders[0].1.path.join(name)
    }

    pub fn is_listed(&self, name: &str) -> bool {
        self.locate(name).is_some_and(|(place, file)| self.folders[place].1.is_listed(file))
    }

    /// Whether an earlier build left this file, even if it has been damaged since.
    pub fn has(&self, name: &str) -> bool {
        self.is_listed(name) && self.path(name).is_file()
    }

    pub fn has_content(&self, name: &str, digest: Digest) -> bool {
        has_content(&self.path(name), digest)
    }

    /// The content of a file that an earlier build wrote, if nobody has changed it.
    pub fn read(&self, name: &str) -> Option<Vec<u8>> {
        let (place, file) = self.locate(name)?;
        self.folders[place].1.read(file)
    }

    /// Lists a file that is known to be Kiln's.
    pub(super) fn adopt(&mut self, name: &str, content: Digest) {
        if let Some((place, file)) = self.locate(name) {
            self.folders[place].1.add(file, content);
        }
    }

    /// Fails if a file that is not Kiln's has this name.
    pub fn check(&self, name: &str) -> Result<()> {
        self.locate(name).map_or(Ok(()), |(place, file)| self.folders[place].1.check(file))
    }

    /// Makes the disk hold these outputs and none of the manifest's earlier ones.
    ///
    /// No file is replaced until all have been written beside their places. So a file that is not Kiln's, or a full
    /// disk, leaves the earlier outputs as they were, and they still fit each other.
    pub fn publish(mut self, outputs: &Outputs, context: &Context) -> Result<Changes> {
        let threads = &context.threads;
        let mut wanted = vec![Wanted::new(); self.folders.len()];
        for (name, output) in &outputs.0 {
            let nowhere = || OutputError::BadName(name.clone());
            let (place, file) = self.locate(name).ok_or_else(nowhere)?;
            wanted[place].insert(file, output.digest);
        }
        let mut changed = BTreeSet::new();
        for ((prefix, folder), wanted) in self.folders.iter_mut().zip(&wanted) {
            changed.extend(folder.remove_respelled(wanted).iter().map(|file| join_path(prefix, file)));
        }

        let new = self.files_to_write(outputs, threads)?;
        let notes = threads.map(&new, |(name, _)| self.back_up_if_changed(name, &context.cache_folder));
        let notes = notes.into_iter().filter_map(Result::transpose).collect::<Result<_>>()?;
        for ((_, folder), wanted) in self.folders.iter_mut().zip(&wanted) {
            folder.announce(wanted)?;
        }
        let replacements = threads.map(&new, |(name, content)| {
            let _span = tracing::info_span!("write", file = %self.path(name).display()).entered();
            Replacement::write(&self.path(name), content)
        });
        for replacement in replacements.into_iter().collect::<Result<Vec<_>>>()? {
            replacement.put_in_place()?;
        }
        changed.extend(new.into_iter().map(|(name, _)| name.to_owned()));

        // The output folder goes last, since its list is all that remembers the others.
        for (place, ((prefix, folder), wanted)) in self.folders.iter_mut().zip(&wanted).enumerate().rev() {
            if place == 0 {
                folder.set_symbol_folders(self.symbol_folders.clone());
            }
            changed.extend(folder.finish(wanted)?.iter().map(|file| join_path(prefix, file)));
        }
        Ok(Changes { files: changed, notes })
    }

    /// An output that has changed may be damaged, or may be somebody's work. Nothing tells which, so it is copied
    /// before it is replaced. Returns a note that says where to.
    fn back_up_if_changed(&self, name: &str, cache_folder: &Path) -> Result<Option<String>> {
        let found = self.locate(name).and_then(|(place, file)| self.folders[place].1.read_if_changed(file));
        let Some(found) = found else { return Ok(None) };
        let file = name.rsplit('/').next().unwrap_or(name);
        let copy = cache_folder.join(REPLACED).join(format!("{:?}", Digest::of_bytes(&found))).join(file);
        write_if_changed(&copy, &found)?;
        let path = self.path(name);
        Ok(Some(format!("`{}` had changed, and was written again; a copy is in `{}`", path.display(), copy.display())))
    }

    /// The outputs that the disk lacks. PDBs come first, so that no binary is ever there without its own.
    fn files_to_write<'a>(&self, outputs: &'a Outputs, threads: &Threads) -> Result<Vec<(&'a str, &'a [u8])>> {
        let with_content = outputs.0.iter().filter_map(|(name, it)| Some((name.as_str(), it.content.as_deref()?)));
        let checked = threads.map(with_content, |(name, content)| match write::holds(&self.path(name), content) {
            true => Ok(None),
            false => self.check(name).map(|()| Some((name, content))),
        });
        let mut files: Vec<_> = checked.into_iter().filter_map(Result::transpose).collect::<Result<_>>()?;
        files.sort_by_key(|(name, _)| !is_pdb(name));
        Ok(files)
    }
}

/// Returns the folder's real path.
fn create(folder: &Path) -> Result<PathBuf> {
    std::fs::create_dir_all(folder).map_err(Error::io("write", folder))?;
    canonical_folder(folder)
}

fn has_content(path: &Path, digest: Digest) -> bool {
    read_bytes(path).is_ok_and(|found| Digest::of_bytes(&found) == digest)
}
