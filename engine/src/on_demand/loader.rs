//! Loads the project, and tells whether that would give another one now.

use std::cell::RefCell;
use std::path::{Path, PathBuf};

use kiln_queries::base::digest::Digest;

use crate::base::disk::read_bytes;
use crate::base::error::Result;
use crate::project::Project;
use crate::project::manifest::{self, EntryPattern, Input, LoadSettings};
use crate::watch::inputs::Inputs;

/// Where the manifest is. The paths are absolute, since a game may change its working directory.
pub(super) enum Origin {
    File(PathBuf),
    Text { folder: PathBuf, manifest: String },
}

impl Origin {
    pub fn folder(&self) -> &Path {
        match self {
            Self::File(manifest) => manifest.parent().unwrap_or(manifest),
            Self::Text { folder, .. } => folder,
        }
    }
}

pub(super) struct Loader {
    origin: Origin,
    settings: LoadSettings,
    /// What the last load read, each with its state from just before.
    read: Vec<(Dependency, Digest)>,
}

enum Dependency {
    File(PathBuf),
    Entries(PathBuf, EntryPattern),
}

impl Dependency {
    fn watch(&self, inputs: &Inputs) {
        match self {
            Self::File(path) => inputs.add(path),
            Self::Entries(folder, pattern) => inputs.add_entries(folder, pattern),
        }
    }

    fn state(&self) -> Digest {
        match self {
            Self::File(path) => read_bytes(path).map(|bytes| Digest::of_bytes(&bytes)).unwrap_or_default(),
            Self::Entries(folder, pattern) => {
                let entries = folder.read_dir().into_iter().flatten().flatten();
                let mut names: Vec<_> =
                    entries.filter(|it| pattern.concerns(&it.path())).map(|it| it.file_name()).collect();
                names.sort();
                Digest::of(&names)
            }
        }
    }
}

impl Loader {
    pub fn new(origin: Origin, settings: LoadSettings) -> Self {
        Self { origin, settings, read: Vec::new() }
    }

    pub fn load(&mut self, inputs: &Inputs) -> Result<Project> {
        let read = RefCell::new(Vec::new());
        let observer = |input: Input| {
            let dependency = match input {
                Input::File(path) => Dependency::File(path.into()),
                Input::Entries(folder, pattern) => Dependency::Entries(folder.into(), pattern.clone()),
            };
            dependency.watch(inputs);
            let state = dependency.state();
            read.borrow_mut().push((dependency, state));
        };
        let project = match &self.origin {
            Origin::File(path) => {
                observer(Input::File(path));
                manifest::load(path, &[], &observer, &self.settings)
            }
            Origin::Text { folder, manifest } => manifest::from_text(folder, manifest, &observer, &self.settings),
        };
        self.read = read.into_inner();
        project
    }

    pub fn has_changed(&self) -> bool {
        self.read.iter().any(|(dependency, state)| dependency.state() != *state)
    }

    pub fn watch_again(&self, inputs: &Inputs) {
        self.read.iter().for_each(|(dependency, _)| dependency.watch(inputs));
    }
}
