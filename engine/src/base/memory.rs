//! Texts in memory that stand over the disk.

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, Weak};

use kiln_queries::syntax::preprocess::join_path;
use parking_lot::Mutex;

use super::disk::{real_path, slashed};

/// Source files that exist only in memory, such as generated includes and unsaved edits. Each hides the file at its
/// path, if there is one. Clones share their files, and may be used from any thread.
#[derive(Clone, Default)]
pub struct MemoryFiles(Arc<Mutex<Shared>>);

pub(crate) type Listener = dyn Fn() + Send + Sync;

#[derive(Default)]
struct Shared {
    texts: Texts,
    listeners: Vec<Weak<Listener>>,
}

/// The files at one moment: by each file name in lower case, the paths that end in it. A clone is cheap.
#[derive(Clone, Default)]
pub(super) struct Texts(Arc<BTreeMap<String, Namesakes>>);

type Namesakes = BTreeMap<String, Arc<[u8]>>;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Case {
    Exact,
    Any,
}

impl MemoryFiles {
    /// Gives a file this content, which is read as a file's would be. A relative `path` starts from the project's
    /// folder, and its folders need not exist. A run that is under way is [cancelled](crate::Error::Cancelled), unless
    /// the file had that content already.
    pub fn set(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) {
        self.replace(path.as_ref(), Some(content.as_ref()));
    }

    /// Lets the disk show again at a path that was given to [`set`](Self::set).
    pub fn remove(&self, path: impl AsRef<Path>) {
        self.replace(path.as_ref(), None);
    }

    fn replace(&self, path: &Path, content: Option<&[u8]>) {
        let path = join_path("", &slashed(path));
        let name = folded_name(Path::new(&path));
        let mut shared = self.0.lock();
        if shared.texts.0.get(&name).and_then(|namesakes| namesakes.get(&path)).map(|bytes| &**bytes) == content {
            return;
        }
        let texts = Arc::make_mut(&mut shared.texts.0);
        let namesakes = texts.entry(name.clone()).or_default();
        match content {
            Some(content) => namesakes.insert(path, content.into()),
            None => namesakes.remove(&path),
        };
        if namesakes.is_empty() {
            texts.remove(&name);
        }
        // The lock is still held, so a run that begins with the new text is not taken for one that began before it.
        shared.listeners.iter().filter_map(Weak::upgrade).for_each(|listener| listener());
    }

    /// Calls `listener` after each change, for as long as the caller keeps it. It must not use these files.
    pub(crate) fn listen(&self, listener: &Arc<Listener>) {
        let listeners = &mut self.0.lock().listeners;
        listeners.retain(|earlier| earlier.strong_count() > 0);
        listeners.push(Arc::downgrade(listener));
    }

    /// For files that were [set](Self::set) by absolute paths.
    pub(crate) fn text_at(&self, path: &Path) -> Option<Arc<[u8]>> {
        Some(self.texts().find(Path::new(""), path, Case::Exact)?.1)
    }

    pub(super) fn texts(&self) -> Texts {
        self.0.lock().texts.clone()
    }
}

impl fmt::Debug for MemoryFiles {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.texts().paths()).finish()
    }
}

fn folded_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().to_lowercase()
}

impl Texts {
    fn paths(&self) -> impl Iterator<Item = &String> {
        self.0.values().flat_map(BTreeMap::keys)
    }

    /// The text at an absolute path, and where its file would be once links are followed.
    pub fn find(&self, root: &Path, path: &Path, case: Case) -> Option<(PathBuf, Arc<[u8]>)> {
        if self.0.is_empty() {
            return None;
        }
        let namesakes = self.0.get(&folded_name(path))?;
        let wanted = self.resolve(root, path, true)?;
        let is_wanted = |file: &PathBuf| match case {
            Case::Exact => *file == wanted,
            Case::Any => slashed(file).to_lowercase() == slashed(&wanted).to_lowercase(),
        };
        namesakes.iter().find_map(|(own, bytes)| {
            Some((self.resolve(root, &root.join(own), false).filter(is_wanted)?, bytes.clone()))
        })
    }

    /// Where a path leads that goes into a folder which is only in memory, and out of it again. None for any other.
    pub fn leave_folders(&self, root: &Path, path: &Path) -> Option<PathBuf> {
        let may_leave = !self.0.is_empty() && path.components().any(|part| part == Component::ParentDir);
        (may_leave && !path.exists()).then(|| self.resolve(root, path, true))?
    }

    pub fn has_folder(&self, root: &Path, folder: &Path) -> bool {
        let Some(folder) = self.resolve(root, folder, false) else { return false };
        self.paths().filter_map(|own| self.resolve(root, &root.join(own), false)).any(|file| file.starts_with(&folder))
    }

    /// As [`real_path`], for a path whose end need not be on the disk. If `is_strict`, a `..` leads nowhere from a
    /// folder that is neither on the disk nor in memory, as on Unix.
    fn resolve(&self, root: &Path, path: &Path, is_strict: bool) -> Option<PathBuf> {
        if let Ok(real) = real_path(path) {
            return Some(real);
        }
        let mut components = path.components();
        let last = components.next_back()?;
        let folder = self.resolve(root, components.as_path(), is_strict)?;
        match last {
            Component::Normal(name) => Some(real_path(folder.join(name)).unwrap_or_else(|_| folder.join(name))),
            Component::ParentDir
                if !is_strict || cfg!(windows) || folder.is_dir() || self.has_folder(root, &folder) =>
            {
                folder.parent().map(Path::to_owned)
            }
            _ => None,
        }
    }
}
