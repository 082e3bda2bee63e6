//! Source files as one run sees them: the disk, and the texts in memory that stand over it. Each is read once, so that
//! every stage and compile agrees on its content.

use std::ffi::OsString;
use std::io::{self, ErrorKind};
use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, OnceLock};

use dashmap::DashMap;
use kiln_queries::base::digest::Digest;
use kiln_queries::syntax::lex::Source;
use kiln_queries::syntax::preprocess::{Lookup, Spelling};
use parking_lot::{Mutex, RwLock};
use rustc_hash::FxHashMap;

use super::disk::{canonical_folder, decode_text, read_bytes, read_text, real_path, relative_to, slashed};
use super::error::Result;
use super::memory::{Case, MemoryFiles, Texts};

type Content = Lookup<Arc<Source>>;
type Observer = Box<dyn Fn(&Path) + Send + Sync>;

pub(crate) struct Sources {
    root: PathBuf,
    memory: MemoryFiles,
    /// What `memory` held when this run began.
    texts: RwLock<Texts>,
    by_spelling: DashMap<String, Content>,
    by_file: DashMap<PathBuf, Content>,
    /// The files that flags name.
    inputs: DashMap<String, Arc<[u8]>>,
    /// For each folder that has been listed, its entries by their names in lower case.
    listings: DashMap<PathBuf, Arc<FxHashMap<String, Vec<OsString>>>>,
    /// Sources that Kiln makes up. A name never stands for two texts, so they are kept from run to run.
    generated: DashMap<String, Arc<Source>>,
    observer: OnceLock<Observer>,
    /// See [`Self::start_next_run_from`].
    next_start: Mutex<Option<Arc<Sources>>>,
}

impl Sources {
    pub fn new(root: &Path, memory: MemoryFiles) -> Result<Self> {
        Ok(Self::in_folder(canonical_folder(root)?, memory))
    }

    /// The same folder and texts in memory, with nothing read yet.
    pub fn unread(&self) -> Self {
        Self::in_folder(self.root.clone(), self.memory.clone())
    }

    fn in_folder(root: PathBuf, memory: MemoryFiles) -> Self {
        Self {
            root,
            texts: memory.texts().into(),
            memory,
            by_spelling: DashMap::new(),
            by_file: DashMap::new(),
            inputs: DashMap::new(),
            listings: DashMap::new(),
            generated: DashMap::new(),
            observer: OnceLock::new(),
            next_start: Mutex::default(),
        }
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Tells `observer` of each path that is about to be tried. Only the first observer counts.
    pub fn before_each_read(&self, observer: impl Fn(&Path) + Send + Sync + 'static) {
        self.observer.get_or_init(|| Box::new(observer));
    }

    /// Makes `text` the content of `path`, whatever is on the disk.
    pub fn generate(&self, path: &str, text: &str) {
        self.generated.entry(path.into()).or_insert_with(|| Source::new(path, text.to_owned()).into());
    }

    /// Makes the next run begin with the files as `other` has read them, so that they are not read twice.
    pub fn start_next_run_from(&self, other: Arc<Self>) {
        *self.next_start.lock() = Some(other);
    }

    /// Begins a new run.
    pub fn forget(&self) {
        *self.texts.write() = self.memory.texts();
        self.by_spelling.clear();
        self.by_file.clear();
        self.inputs.clear();
        self.forget_listings();
        let Some(other) = self.next_start.lock().take() else { return };
        *self.texts.write() = other.texts.read().clone();
        for entry in &other.by_spelling {
            self.by_spelling.insert(entry.key().clone(), entry.value().clone());
        }
        for entry in &other.by_file {
            self.by_file.insert(entry.key().clone(), entry.value().clone());
        }
    }

    /// Paths that have not been tried yet will find the files that have come since this run began, in any letter case.
    pub fn forget_listings(&self) {
        self.listings.clear();
    }

    /// The files that this run found, and the paths at which it found none.
    pub fn tried(&self) -> (Vec<PathBuf>, Vec<PathBuf>) {
        let (mut found, mut absent) = (Vec::new(), Vec::new());
        for entry in self.by_spelling.iter().filter(|entry| !self.generated.contains_key(entry.key())) {
            let path = self.place_on_disk(Path::new(entry.key()));
            match entry.value() {
                _ if self.is_in_memory(entry.key()) => {}
                Lookup::Missing => absent.push(path),
                Lookup::OtherCase(_, spelling) => {
                    found.extend((!self.is_in_memory(&spelling.on_disk)).then(|| self.root.join(&spelling.on_disk)));
                    absent.push(path);
                }
                _ => found.push(path),
            }
        }
        found.extend(
            self.inputs.iter().filter(|entry| !self.is_in_memory(entry.key())).map(|entry| self.root.join(entry.key())),
        );
        (found, absent)
    }

    pub fn state(&self, path: &str) -> Digest {
        self.read(path).state(|source| source.digest)
    }

    /// Whether the file on the disk differs now from what this run read.
    pub fn has_changed(&self, path: &str) -> bool {
        match self.inputs.get(path) {
            Some(bytes) => !read_bytes(&self.root.join(path)).is_ok_and(|now| now == **bytes),
            None => !Self::new(&self.root, MemoryFiles::default()).is_ok_and(|now| now.state(path) == self.state(path)),
        }
    }

    /// A file that a flag names. It need not be text.
    pub fn read_input(&self, path: &str) -> Result<Arc<[u8]>> {
        let read = || {
            let file = self.root.join(path);
            self.observer.get().iter().for_each(|observer| observer(&file));
            self.in_memory(&file).map_or_else(|| read_bytes(&file).map(Arc::from), |(_, bytes)| Ok(bytes))
        };
        self.inputs.entry(path.into()).or_try_insert_with(read).map(|bytes| bytes.clone())
    }

    /// Whether a folder is on the disk, or has a text in memory below it.
    pub fn has_folder(&self, path: &str) -> bool {
        self.real_folder(path).is_some() || self.texts.read().has_folder(&self.root, &self.root.join(path))
    }

    /// Where a folder is once links are followed, from the root, if it exists in any letter case.
    pub fn real_folder(&self, path: &str) -> Option<String> {
        let spelled = if self.root.join(path).is_dir() {
            PathBuf::from(path)
        } else {
            self.spellings_on_disk(Path::new(path), Path::is_dir).into_iter().next()?
        };
        Some(relative_to(&self.root, &real_path(self.root.join(spelled)).ok()?))
    }

    pub fn read(&self, path: &str) -> Content {
        let known = self.by_spelling.get(path).map(|content| content.clone());
        known.unwrap_or_else(|| self.by_spelling.entry(path.into()).or_insert_with(|| self.look_up(path)).clone())
    }

    fn look_up(&self, path: &str) -> Content {
        if let Some(source) = self.generated.get(path) {
            return Lookup::Found(source.clone());
        }
        let is_found_by_system = match self.read_exactly(Path::new(path)) {
            Lookup::Missing => false,
            Lookup::Found(_) if self.is_in_other_case(Path::new(path)) => true,
            content => return content,
        };
        match self.spellings_on_disk(Path::new(path), Path::is_file).as_slice() {
            [] => match self.texts.read().find(&self.root, &self.root.join(path), Case::Any) {
                Some((file, bytes)) => {
                    let spelling = Spelling { on_disk: relative_to(&self.root, &file), is_found_by_system: false };
                    in_other_case(self.load(file, |_| decode_text(&bytes)), spelling)
                }
                None => Lookup::Missing,
            },
            [only] => in_other_case(self.read_exactly(only), Spelling { on_disk: slashed(only), is_found_by_system }),
            [first, second, ..] => Lookup::Unreadable(format!(
                "but for letter case, it could be `{}` or `{}`",
                slashed(first),
                slashed(second)
            )),
        }
    }

    /// Where the system would have to look for a path. It cannot go through a folder that is only in memory.
    pub fn place_on_disk(&self, path: &Path) -> PathBuf {
        let path = self.root.join(path);
        self.texts.read().leave_folders(&self.root, &path).unwrap_or(path)
    }

    fn read_exactly(&self, path: &Path) -> Content {
        let path = self.place_on_disk(path);
        if let Some(observer) = self.observer.get() {
            observer(&path);
        }
        if let Some((file, bytes)) = self.in_memory(&path) {
            return self.load(file, |_| decode_text(&bytes));
        }
        match real_path(path) {
            Ok(file) if file.is_file() => match self.in_memory(&file) {
                Some((_, bytes)) => self.load(file, |_| decode_text(&bytes)),
                None => self.load(file, read_text),
            },
            Err(error) if error.kind() == ErrorKind::PermissionDenied => Lookup::Unreadable(error.to_string()),
            _ => Lookup::Missing,
        }
    }

    pub fn is_in_memory(&self, path: &str) -> bool {
        self.in_memory(&self.root.join(path)).is_some()
    }

    fn in_memory(&self, path: &Path) -> Option<(PathBuf, Arc<[u8]>)> {
        self.texts.read().find(&self.root, path, Case::Exact)
    }

    /// `file` has no links in it.
    fn load(&self, file: PathBuf, read: impl FnOnce(&Path) -> io::Result<String>) -> Content {
        let load = || match read(&file) {
            Ok(text) => Lookup::Found(Source::new(&relative_to(&self.root, &file), text).into()),
            Err(error) => Lookup::Unreadable(error.to_string()),
        };
        self.by_file.entry(file.clone()).or_insert_with(load).clone()
    }

    /// Whether a volume that ignores letter case has found `path` under another spelling.
    fn is_in_other_case(&self, path: &Path) -> bool {
        let mut differs = false;
        for entry in path.ancestors() {
            let (Some(folder), Some(name)) = (entry.parent(), entry.file_name()) else { continue };
            match self.listing(folder).get(&name.to_string_lossy().to_lowercase()) {
                Some(spellings) => differs |= !spellings.iter().any(|spelling| spelling == name),
                // The folder cannot be listed, or this is a short name such as `PROGRA~1`.
                None => return false,
            }
        }
        differs
    }

    /// The files or folders that Windows would open for this path.
    fn spellings_on_disk(&self, path: &Path, is_wanted: fn(&Path) -> bool) -> Vec<PathBuf> {
        let mut candidates = vec![PathBuf::new()];
        for component in path.components() {
            let Component::Normal(wanted) = component else {
                candidates.iter_mut().for_each(|candidate| candidate.push(component));
                continue;
            };
            let wanted = wanted.to_string_lossy().to_lowercase();
            let matches = |folder: &PathBuf| {
                let listing = self.listing(folder);
                listing.get(&wanted).into_iter().flatten().map(|name| folder.join(name)).collect::<Vec<_>>()
            };
            candidates = candidates.iter().flat_map(matches).take(64).collect();
        }
        candidates.retain(|candidate| is_wanted(&self.root.join(candidate)));
        candidates.sort();
        candidates
    }

    fn listing(&self, folder: &Path) -> Arc<FxHashMap<String, Vec<OsString>>> {
        let list = || {
            let mut listing: FxHashMap<String, Vec<OsString>> = FxHashMap::default();
            for name in
                std::fs::read_dir(self.root.join(folder)).into_iter().flatten().flatten().map(|entry| entry.file_name())
            {
                listing.entry(name.to_string_lossy().to_lowercase()).or_default().push(name);
            }
            Arc::new(listing)
        };
        let known = self.listings.get(folder).map(|listing| listing.clone());
        known.unwrap_or_else(|| self.listings.entry(folder.into()).or_insert_with(list).clone())
    }
}

fn in_other_case(content: Content, spelling: Spelling) -> Content {
    match content {
        Lookup::Found(source) => Lookup::OtherCase(source, spelling),
        other => other,
    }
}
