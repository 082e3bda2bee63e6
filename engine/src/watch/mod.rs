//! Runs a session again whenever something that it read changes.

mod inputs;
mod poll;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use inputs::Inputs;

use crate::base::error::{Error, Result};
use crate::project::manifest::{self, Input};
use crate::project::{Project, Selection};
use crate::session::{Session, Settings};
use crate::summary::Summary;

/// A watch lives for hours beside an editor and a game, so its database is replaced sooner than a build's.
const DATABASE_CAPACITY: usize = 1 << 20;

/// Checks or builds a project after each change to its files.
pub struct Watch {
    path: PathBuf,
    manifest: PathBuf,
    output_folder: Option<PathBuf>,
    selection: Selection,
    defines: Vec<(String, String)>,
    session: Session,
    inputs: Arc<Inputs>,
    is_stale: bool,
}

/// One run of a [`Watch`] that came to its end.
#[derive(Debug)]
#[non_exhaustive]
pub struct Round {
    /// An error, such as a broken manifest, does not end the watch.
    pub result: Result<Summary>,
    /// Without the wait for a change.
    pub elapsed: Duration,
}

impl Watch {
    /// `path` is the manifest or its folder. The manifest need not be valid yet.
    pub fn open(path: impl AsRef<Path>, settings: Settings) -> Result<Self> {
        let manifest = manifest::locate(path.as_ref())?;
        let mut session = Session::open(&Project::empty(manifest.parent().unwrap_or(Path::new("")).into()), settings)?;
        session.context.threads.database_capacity = DATABASE_CAPACITY;
        let inputs = Arc::new(Inputs::new(session.context.disk().root(), session.context.threads.cancelled.clone())?);
        let observer = inputs.clone();
        session.context.disk().before_each_read(move |path| observer.add(path));
        Ok(Self {
            path: path.as_ref().into(),
            manifest,
            output_folder: None,
            selection: Selection::default(),
            defines: Vec::new(),
            session,
            inputs,
            is_stale: true,
        })
    }

    /// As [`Project::set_output_folder`].
    pub fn set_output_folder(&mut self, folder: impl Into<PathBuf>) {
        self.output_folder = Some(folder.into());
        self.is_stale = true;
    }

    /// Looks for changes at this interval, where the system sends no word of them: on a network share, or on a
    /// Windows drive under WSL.
    pub fn poll_every(&mut self, interval: Duration) {
        self.inputs.poll_every(interval);
        self.is_stale = true;
    }

    /// As [`Project::load_with`].
    pub fn set_defines(&mut self, defines: Vec<(String, String)>) {
        self.defines = defines;
        self.is_stale = true;
    }

    /// As [`Project::select`].
    pub fn select(&mut self, selection: Selection) {
        self.selection = selection;
        self.is_stale = true;
    }

    /// Runs `work`, which is [`Session::check`] or [`Session::build`]: at once the first time, and later after a
    /// change. A run that another change overtakes is cancelled and begun again.
    pub fn next_round(&mut self, mut work: impl FnMut(&mut Session, &Project) -> Result<Summary>) -> Round {
        loop {
            if !std::mem::take(&mut self.is_stale) {
                self.inputs.wait_for_change();
            }
            self.inputs.begin_run();
            let start = Instant::now();
            let mut result = self.load().and_then(|project| work(&mut self.session, &project));
            if self.session.context.threads.cancelled.load(Ordering::SeqCst) || matches!(result, Err(Error::Cancelled))
            {
                self.inputs.wait_for_quiet();
                self.is_stale = true;
                continue;
            }
            let problems = self.inputs.end_run();
            if let Ok(summary) = &mut result {
                summary.notes.extend(problems);
            }
            return Round { result, elapsed: start.elapsed() };
        }
    }

    fn load(&self) -> Result<Project> {
        self.selection.used.iter().chain([&self.manifest]).for_each(|path| self.inputs.add(path));
        let mut project = manifest::load(&self.path, &self.defines, &|input| match input {
            Input::File(path) => self.inputs.add(path),
            Input::Entries(folder, pattern) => self.inputs.add_entries(folder, pattern),
        })?;
        for path in project.modules.iter().flat_map(|module| [&module.file, &module.abi]) {
            self.inputs.add(&project.folder.join(path));
        }
        if let Some(folder) = &self.output_folder {
            project.set_output_folder(folder);
        }
        project.select(&self.selection)?;
        Ok(project)
    }
}
