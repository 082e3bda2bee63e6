//! One folder with its list: which of its files are Kiln's, and how they come and go.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use kiln_queries::base::digest::Digest;

use super::list::{Entry, List, Owner};
use super::outputs::is_pdb;
use super::write::remove_temporary_files;
use super::{has_content, lock};
use crate::base::Context;
use crate::base::disk::{read_bytes, real_path};
use crate::base::error::{Error, OutputError, Result};
use crate::project::SymbolFolder;

/// The files that a build wants in one folder, by their paths from it.
pub(super) type Wanted<'a> = BTreeMap<&'a str, Digest>;

pub(super) struct ListedFolder {
    /// As the user would type it.
    pub path: PathBuf,
    owner: Owner,
    list: List,
    /// The list as it is on disk.
    stored: List,
    _lock: Option<File>,
}

impl ListedFolder {
    /// Waits until no other build uses the folder.
    pub fn open(path: PathBuf, owner: Owner, context: &Context) -> Result<Self> {
        let lock = lock::lock(&Path::new(".").join(&path), context)?;
        let list = List::read(&path);
        Ok(Self { path, owner, stored: list.clone(), list, _lock: lock })
    }

    pub fn is_listed(&self, name: &str) -> bool {
        self.list.files.contains_key(name)
    }

    /// The content of a listed file, if nobody has changed it.
    pub fn read(&self, name: &str) -> Option<Vec<u8>> {
        let entry = self.list.files.get(name)?;
        read_bytes(&self.path.join(name)).ok().filter(|found| entry.contents.contains(&Digest::of_bytes(found)))
    }

    /// The content of a listed file, if it is no longer what Kiln wrote and is not blank.
    pub fn read_if_changed(&self, name: &str) -> Option<Vec<u8>> {
        let entry = self.list.files.get(name)?;
        let found = read_bytes(&self.path.join(name)).ok()?;
        (!entry.contents.contains(&Digest::of_bytes(&found)) && !is_blank(&found)).then_some(found)
    }

    /// Lists a file in memory. [`Self::announce`] stores that.
    pub fn add(&mut self, name: &str, content: Digest) {
        self.list.add(name, content, self.owner);
    }

    pub fn symbol_folders(&self) -> impl Iterator<Item = &SymbolFolder> {
        self.list.symbol_folders.iter().filter(|(owner, _)| *owner == self.owner).map(|(_, folder)| folder)
    }

    pub fn set_symbol_folders(&mut self, folders: impl IntoIterator<Item = SymbolFolder>) {
        self.list.symbol_folders.retain(|(owner, _)| *owner != self.owner);
        self.list.symbol_folders.extend(folders.into_iter().map(|folder| (self.owner, folder)));
    }

    /// Fails if writing `name` would replace something that is not Kiln's.
    pub fn check(&self, name: &str) -> Result<()> {
        let path = self.path.join(name);
        match path.symlink_metadata() {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(()),
            Err(error) => return Err(Error::io("write", &path)(error)),
            Ok(_) => {}
        }
        if path.is_file()
            && (self.is_listed(name) || self.is_listed_in_other_case(name) || is_blank(&read_bytes(&path)?))
        {
            return Ok(());
        }
        Err(OutputError::NotKilns(path).into())
    }

    /// Whether a disk that ignores letter case takes `name` for a listed file.
    fn is_listed_in_other_case(&self, name: &str) -> bool {
        let real = |name: &str| real_path(self.path.join(name)).ok();
        let mut respellings = self.list.files.keys().filter(|listed| listed.to_lowercase() == name.to_lowercase());
        respellings.any(|listed| real(listed) == real(name))
    }

    /// Removes the files whose names have changed only in letter case. Where the disk ignores case, each is the very
    /// file that is about to be written, so it cannot wait for [`Self::finish`].
    pub fn remove_respelled(&mut self, wanted: &Wanted) -> Vec<String> {
        let mut leftovers = self.leftovers(wanted);
        if !leftovers.is_empty() {
            let new_names = wanted.keys().filter(|name| !self.stored.files.contains_key(**name));
            let folded: BTreeSet<String> = new_names.map(|name| name.to_lowercase()).collect();
            leftovers.retain(|name| folded.contains(&name.to_lowercase()));
        }
        leftovers.retain(|name| self.give_up(name));
        leftovers
    }

    /// Lists the files before they are written, and clears up after a build that was killed.
    pub fn announce(&mut self, wanted: &Wanted) -> Result<()> {
        for (name, &content) in wanted {
            self.add(name, content);
        }
        let listed = self.list.files.keys().filter_map(|name| Path::new(name).parent());
        for folder in listed.chain([Path::new("")]).collect::<BTreeSet<_>>() {
            remove_temporary_files(&Path::new(".").join(&self.path).join(folder));
        }
        self.store()
    }

    /// Once the files are written, removes those that the manifest no longer has, and returns their names.
    pub fn finish(&mut self, wanted: &Wanted) -> Result<Vec<String>> {
        let mut removed = self.leftovers(wanted);
        removed.retain(|name| self.give_up(name));
        for (&name, &content) in wanted {
            let entry = self.list.files.entry(name.into()).or_default();
            entry.contents = [content].into();
            if !is_pdb(name) {
                entry.owners = [self.owner].into();
            }
        }
        self.store()?;
        Ok(removed)
    }

    fn leftovers(&self, wanted: &Wanted) -> Vec<String> {
        let own = self.list.files.iter().filter(|(_, entry)| entry.owners.contains(&self.owner));
        own.filter(|(name, _)| !wanted.contains_key(name.as_str())).map(|(name, _)| name.clone()).collect()
    }

    /// Removes a file, unless another manifest needs it or somebody has changed it. Returns whether it did.
    fn give_up(&mut self, name: &str) -> bool {
        let Some(Entry { contents, owners }) = self.list.files.get_mut(name) else { return false };
        if owners.len() > 1 {
            owners.remove(&self.owner);
            return false;
        }
        let path = self.path.join(name);
        let is_unchanged = contents.iter().any(|&content| has_content(&path, content));
        // A file that a program holds open stays on the list, so that the next build tries again.
        if is_unchanged && fs::remove_file(&path).is_err() {
            return false;
        }
        self.list.files.remove(name);
        let folders = Path::new(name).ancestors().skip(1).filter(|folder| !folder.as_os_str().is_empty());
        for folder in folders {
            // This fails as long as the folder holds anything.
            let _ = fs::remove_dir(self.path.join(folder));
        }
        is_unchanged
    }

    fn store(&mut self) -> Result<()> {
        if self.list != self.stored {
            self.list.write(&self.path)?;
            self.stored = self.list.clone();
        }
        Ok(())
    }
}

/// A loss of power can leave a file as zeros, and the list with it. Replacing such a file loses nothing.
fn is_blank(content: &[u8]) -> bool {
    content.iter().all(|&byte| byte == 0)
}
