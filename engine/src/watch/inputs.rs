//! The paths that a run tried, and notification of changes to them.
//!
//! Folders are watched, not files, since a file may not exist yet or be replaced by a rename. Only events for the
//! paths that were tried count, which leaves out the outputs and the cache.

use std::cell::Cell;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::ffi::OsStr;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use notify::event::ModifyKind;
use notify::{Event, EventKind, RecommendedWatcher, RecursiveMode, Watcher};
use parking_lot::Mutex;

use super::poll::Poller;
use crate::base::disk::{real_path, without_verbatim_prefix};
use crate::base::error::{Error, Result};
use crate::project::Project;
use crate::project::manifest::{EntryPattern, Input};

/// Ends the walk along links that form a loop. Linux itself follows 40.
const MOST_LINKS: u32 = 64;

pub(crate) struct Inputs {
    root: PathBuf,
    /// Locked apart from `folders`: adding a watch waits for the thread that reads these.
    wanted: Arc<Mutex<Wanted>>,
    folders: Mutex<Folders>,
    alarm: Alarm,
}

/// It is told of each change, on a thread of the watcher's.
pub(crate) type Alarm = Arc<dyn Fn(Change) + Send + Sync>;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Change {
    /// Regular files have been written, and every path still leads where it did.
    Content,
    /// A file, a folder or a link may have come or gone, so other folders may need watching now.
    Places,
}

/// What a change must concern to count. The paths are in lower case.
#[derive(Default)]
struct Wanted {
    paths: HashSet<String>,
    /// For each folder, the patterns that its entries were matched against.
    patterns: HashMap<String, Vec<EntryPattern>>,
}

impl Wanted {
    fn has(&self, path: &Path) -> bool {
        let patterns = path.parent().and_then(|folder| self.patterns.get(&folded(folder)));
        self.paths.contains(&folded(path)) || patterns.into_iter().flatten().any(|pattern| pattern.concerns(path))
    }
}

struct Folders {
    watcher: RecommendedWatcher,
    /// If there is one, it takes the watcher's place.
    poller: Option<Poller>,
    /// The folders that this run has asked for.
    current: HashSet<PathBuf>,
    /// Those of earlier runs, which stay watched until this one ends.
    earlier: HashSet<PathBuf>,
    problems: BTreeSet<String>,
}

/// The walk along one path.
struct Search {
    /// An include that is not found as it is spelled is looked for in any letter case.
    in_any_case: bool,
    links_left: Cell<u32>,
}

impl Inputs {
    pub fn new(root: &Path, alarm: Alarm) -> Result<Self> {
        let wanted: Arc<Mutex<Wanted>> = Arc::default();
        let (own_wanted, own_alarm) = (wanted.clone(), alarm.clone());
        let watcher = notify::recommended_watcher(move |event: notify::Result<Event>| {
            // After an error, events may have been lost.
            let change = event.map_or(Some(Change::Places), |event| change_of(&event, &own_wanted.lock()));
            change.into_iter().for_each(|change| own_alarm(change));
        });
        let watcher = watcher.map_err(Error::system("watch files"))?;
        let folders = Folders {
            watcher,
            poller: None,
            current: HashSet::new(),
            earlier: HashSet::new(),
            problems: BTreeSet::new(),
        };
        Ok(Self { root: root.into(), wanted, folders: folders.into(), alarm })
    }

    pub fn poll_every(&self, interval: Duration) {
        let (wanted, alarm) = (self.wanted.clone(), self.alarm.clone());
        self.folders.lock().poller = Some(Poller::start(interval, move |path| {
            if wanted.lock().has(path) {
                alarm(Change::Places);
            }
        }));
    }

    /// Call it before reading `path`, so that no change falls between the two.
    pub fn add(&self, path: &Path) {
        let Ok(path) = std::path::absolute(path) else { return };
        let search = Search { in_any_case: !path.is_file(), links_left: MOST_LINKS.into() };
        self.follow(PathBuf::new(), &path, &search);
        // The file may have gone before its folder was watched.
        if !search.in_any_case && !path.is_file() {
            self.follow(PathBuf::new(), &path, &Search { in_any_case: true, links_left: MOST_LINKS.into() });
        }
    }

    /// The same for what the reader of a manifest is about to read.
    pub fn add_input(&self, input: Input) {
        match input {
            Input::File(path) => self.add(path),
            Input::Entries(folder, pattern) => self.add_entries(folder, pattern),
        }
    }

    pub fn add_modules(&self, project: &Project) {
        for path in project.modules.iter().flat_map(|module| [&module.file, &module.abi]) {
            self.add(&project.folder.join(path));
        }
    }

    /// Walks `path` from `folder`, which has no links in it, and watches each entry whose change would lead the path
    /// elsewhere. The outermost goes first, so that an entry made meanwhile is either found or announced.
    fn follow(&self, mut folder: PathBuf, path: &Path, search: &Search) {
        let mut components = path.components();
        while let Some(component) = components.next() {
            let name = match component {
                Component::Normal(name) => name,
                Component::CurDir => continue,
                Component::ParentDir => {
                    folder.pop();
                    continue;
                }
                Component::Prefix(_) | Component::RootDir => {
                    folder.push(component);
                    continue;
                }
            };
            let (entry, rest) = (folder.join(name), components.as_path());
            if search.in_any_case && !self.root.starts_with(&entry) {
                self.add_entry(&entry);
                for other in other_spellings(&folder, name) {
                    self.enter(other, rest, search);
                }
            }
            return self.enter(entry, rest, search);
        }
    }

    /// Goes on from one entry of a folder, with `rest` still to walk.
    fn enter(&self, entry: PathBuf, rest: &Path, search: &Search) {
        let is_folder = || entry.symlink_metadata().is_ok_and(|metadata| metadata.is_dir());
        let folder = entry.parent().unwrap_or(&entry);
        // A folder of the project may be moved away whole; elsewhere only links and the last entry matter.
        if folder.starts_with(&self.root) || rest.as_os_str().is_empty() || !is_folder() {
            self.add_entry(&entry);
        }
        if let Ok(target) = entry.read_link() {
            if let Some(left) = search.links_left.get().checked_sub(1) {
                search.links_left.set(left);
                self.follow(folder.into(), &without_verbatim_prefix(target).join(rest), search);
            }
        } else if is_folder() {
            self.follow(entry, rest, search);
        }
    }

    fn add_entry(&self, path: &Path) {
        let folder = path.parent().and_then(|folder| real_path(folder).ok());
        let Some((folder, name)) = folder.zip(path.file_name()) else { return };
        self.wanted.lock().paths.extend([folded(&folder.join(name)), folded(&folder)]);
        self.watch(folder);
    }

    /// Call it before listing `folder`.
    pub fn add_entries(&self, folder: &Path, pattern: &EntryPattern) {
        self.add(folder);
        let Ok(folder) = real_path(folder) else { return };
        self.wanted.lock().patterns.entry(folded(&folder)).or_default().push(pattern.clone());
        self.watch(folder);
    }

    fn watch(&self, folder: PathBuf) {
        let Folders { watcher, poller, current, earlier, problems } = &mut *self.folders.lock();
        // Each run asks again, since a folder that was deleted and made anew has lost its watch.
        if !current.insert(folder.clone()) {
            return;
        }
        if let Some(poller) = poller {
            return poller.watch(&folder);
        }
        // Only Linux merges a second watch of a folder with the first.
        if !cfg!(target_os = "linux") && earlier.contains(&folder) {
            let _ = watcher.unwatch(&folder);
        }
        if let Err(error) = watcher.watch(&folder, RecursiveMode::NonRecursive) {
            problems.insert(format!("cannot watch `{}`: {error}; try `--poll`", folder.display()));
        }
    }

    pub fn begin_run(&self) {
        *self.wanted.lock() = Wanted::default();
        let Folders { current, earlier, problems, .. } = &mut *self.folders.lock();
        earlier.extend(current.drain());
        problems.clear();
    }

    /// Tells of the folders that could not be watched since the run began.
    pub fn problems(&self) -> BTreeSet<String> {
        self.folders.lock().problems.clone()
    }

    /// Lets go of the folders that the run did not need.
    pub fn end_run(&self) {
        let Folders { watcher, poller, current, earlier, .. } = &mut *self.folders.lock();
        for folder in earlier.drain().filter(|folder| !current.contains(folder)) {
            match poller {
                Some(poller) => poller.unwatch(&folder),
                // This fails only for a folder that is gone.
                None => drop(watcher.unwatch(&folder)),
            }
        }
    }
}

/// An include is found whatever its letter case.
fn folded(path: &Path) -> String {
    path.to_string_lossy().to_lowercase()
}

/// The entries of `folder` that differ from `name` only in letter case.
fn other_spellings(folder: &Path, name: &OsStr) -> Vec<PathBuf> {
    let wanted = folded(Path::new(name));
    let names = folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.file_name());
    names.filter(|other| other != name && folded(Path::new(other)) == wanted).map(|other| folder.join(other)).collect()
}

fn change_of(event: &Event, wanted: &Wanted) -> Option<Change> {
    if event.need_rescan() {
        return Some(Change::Places);
    }
    let is_change = |path: &Path| match event.kind {
        EventKind::Access(_) => false,
        EventKind::Modify(ModifyKind::Name(_)) => true,
        // Some systems call a folder modified when anything in it is.
        EventKind::Modify(_) => !path.is_dir(),
        _ => true,
    };
    let mut changed = event.paths.iter().filter(|path| wanted.has(path) && is_change(path)).peekable();
    changed.peek()?;
    let are_files = changed.all(|path| path.symlink_metadata().is_ok_and(|metadata| metadata.is_file()));
    Some(if are_files { Change::Content } else { Change::Places })
}
