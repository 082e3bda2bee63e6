//! Source files as one run sees them. Each is read once, so that every stage and compile agrees on its content.

use std::ffi::OsString;
use std::io::{self, ErrorKind, Read};
use std::path::{Component, Path, PathBuf, Prefix};
use std::sync::{Arc, OnceLock};

use dashmap::DashMap;
use kiln_queries::base::digest::Digest;
use kiln_queries::base::limits::FILE_BYTES;
use kiln_queries::syntax::lex::Source;
use kiln_queries::syntax::preprocess::{Lookup, Spelling};
use rustc_hash::FxHashMap;

use crate::base::error::{Error, Result};

type Content = Lookup<Arc<Source>>;
type Observer = Box<dyn Fn(&Path) + Send + Sync>;

pub(crate) struct Disk {
    root: PathBuf,
    by_spelling: DashMap<String, Content>,
    by_file: DashMap<PathBuf, Content>,
    /// The files that flags name.
    inputs: DashMap<String, Arc<[u8]>>,
    /// For each folder that has been listed, its entries by their names in lower case.
    listings: DashMap<PathBuf, Arc<FxHashMap<String, Vec<OsString>>>>,
    /// Sources that Kiln makes up. A name never stands for two texts, so they are kept from run to run.
    generated: DashMap<String, Arc<Source>>,
    observer: OnceLock<Observer>,
}

impl Disk {
    pub fn new(root: &Path) -> Result<Self> {
        Ok(Self {
            root: canonical_folder(root)?,
            by_spelling: DashMap::new(),
            by_file: DashMap::new(),
            inputs: DashMap::new(),
            listings: DashMap::new(),
            generated: DashMap::new(),
            observer: OnceLock::new(),
        })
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

    /// Begins a new run.
    pub fn forget(&self) {
        self.by_spelling.clear();
        self.by_file.clear();
        self.inputs.clear();
        self.listings.clear();
    }

    /// The files that this run found, and the paths at which it found none.
    pub fn tried(&self) -> (Vec<PathBuf>, Vec<PathBuf>) {
        let (mut found, mut absent) = (Vec::new(), Vec::new());
        for entry in self.by_spelling.iter().filter(|entry| !self.generated.contains_key(entry.key())) {
            let path = self.root.join(entry.key());
            match entry.value() {
                Lookup::Missing => absent.push(path),
                Lookup::OtherCase(_, spelling) => {
                    found.push(self.root.join(&spelling.on_disk));
                    absent.push(path);
                }
                _ => found.push(path),
            }
        }
        found.extend(self.inputs.iter().map(|entry| self.root.join(entry.key())));
        (found, absent)
    }

    pub fn state(&self, path: &str) -> Digest {
        self.read(path).state(|source| source.digest)
    }

    /// Whether the file differs now from what this run read.
    pub fn has_changed(&self, path: &str) -> bool {
        match self.inputs.get(path) {
            Some(bytes) => !read_bytes(&self.root.join(path)).is_ok_and(|now| now == **bytes),
            None => !Self::new(&self.root).is_ok_and(|now| now.state(path) == self.state(path)),
        }
    }

    /// A file that a flag names. It need not be text.
    pub fn read_input(&self, path: &str) -> Result<Arc<[u8]>> {
        let read = || {
            let file = self.root.join(path);
            self.observer.get().iter().for_each(|observer| observer(&file));
            read_bytes(&file).map(Arc::from)
        };
        self.inputs.entry(path.into()).or_try_insert_with(read).map(|bytes| bytes.clone())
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
            [] => Lookup::Missing,
            [only] => match self.read_exactly(only) {
                Lookup::Found(source) => {
                    Lookup::OtherCase(source, Spelling { on_disk: slashed(only), is_found_by_system })
                }
                other => other,
            },
            [first, second, ..] => Lookup::Unreadable(format!(
                "but for letter case, it could be `{}` or `{}`",
                slashed(first),
                slashed(second)
            )),
        }
    }

    fn read_exactly(&self, path: &Path) -> Content {
        let path = self.root.join(path);
        if let Some(observer) = self.observer.get() {
            observer(&path);
        }
        match real_path(path) {
            Ok(file) if file.is_file() => self.by_file.entry(file.clone()).or_insert_with(|| self.load(&file)).clone(),
            Err(error) if error.kind() == ErrorKind::PermissionDenied => Lookup::Unreadable(error.to_string()),
            _ => Lookup::Missing,
        }
    }

    fn load(&self, file: &Path) -> Content {
        match read_text(file) {
            Ok(text) => Lookup::Found(Source::new(&relative_to(&self.root, file), text).into()),
            Err(error) => Lookup::Unreadable(error.to_string()),
        }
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

/// The absolute path with links followed, in the form that other programs accept.
pub(crate) fn real_path(path: impl AsRef<Path>) -> io::Result<PathBuf> {
    let path = path.as_ref();
    match path.canonicalize() {
        Ok(real) => Ok(without_verbatim_prefix(real)),
        // The drivers of some RAM disks cannot tell a file's final name.
        Err(error) if cfg!(windows) && error.kind() != ErrorKind::NotFound && path.exists() => {
            std::path::absolute(path)
        }
        Err(error) => Err(error),
    }
}

/// `\\?\C:\a` as `C:\a`, and `\\?\UNC\host\share` as `\\host\share`. Rust puts the prefix back where a path is too long.
pub(crate) fn without_verbatim_prefix(path: PathBuf) -> PathBuf {
    let mut components = path.components();
    let Some(Component::Prefix(prefix)) = components.next() else { return path };
    let root = match prefix.kind() {
        Prefix::VerbatimDisk(letter) => format!("{}:", char::from(letter)),
        Prefix::VerbatimUNC(host, share) => format!(r"\\{}\{}", host.display(), share.display()),
        _ => return path,
    };
    [root.as_ref()].into_iter().chain(components.map(Component::as_os_str)).collect()
}

pub(crate) fn canonical_folder(folder: &Path) -> Result<PathBuf> {
    real_path(Path::new(".").join(folder)).map_err(Error::io("open", folder))
}

/// UTF-8, or UTF-16 with a byte order mark. Other bytes become U+FFFD, which is harmless in a comment.
pub(crate) fn read_text(file: &Path) -> io::Result<String> {
    let file = std::fs::File::open(file)?;
    let size = file.metadata()?.len();
    let mut bytes = Vec::with_capacity(size.min(FILE_BYTES) as usize + 1);
    // A pipe tells no size.
    if size > FILE_BYTES || file.take(FILE_BYTES + 1).read_to_end(&mut bytes)? as u64 > FILE_BYTES {
        return Err(io::Error::other(format!("it is larger than the limit of {} MiB", FILE_BYTES >> 20)));
    }
    let text = encoding_rs::UTF_8.decode(&bytes).0;
    if text.trim_end_matches('\0').contains('\0') {
        return Err(io::Error::other("it holds NUL bytes; save it as UTF-8, or as UTF-16 with a byte order mark"));
    }
    Ok(text.into_owned())
}

/// Only of a regular file, since a device may have no end.
pub(crate) fn read_bytes(file: &Path) -> Result<Vec<u8>> {
    let read = || match file.metadata()?.is_file() {
        true => std::fs::read(file),
        false => Err(io::Error::other("it is not a regular file")),
    };
    read().map_err(Error::io("read", file))
}

/// The way from `root` to an absolute path, so that no key depends on where a checkout is.
pub(crate) fn relative_to(root: &Path, path: &Path) -> String {
    if !path.is_absolute() {
        return slashed(path);
    }
    slashed(&pathdiff::diff_paths(path, root).unwrap_or_else(|| path.into()))
}

pub(crate) fn slashed(path: &Path) -> String {
    path.to_string_lossy().replace('\\', "/")
}

#[cfg(all(test, windows))]
mod tests {
    use super::*;

    #[test]
    fn drives_and_shares_lose_the_verbatim_prefix() {
        for (verbatim, plain) in [(r"\\?\C:\a\b", r"C:\a\b"), (r"\\?\UNC\host\share\a", r"\\host\share\a")] {
            assert_eq!(without_verbatim_prefix(verbatim.into()).as_os_str(), plain);
        }
    }
}
