//! Runs a session again whenever something that it read changes.

pub(crate) mod inputs;
mod poll;
mod signal;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use inputs::Inputs;
pub(crate) use signal::{QUIET, Signal};

use crate::base::error::{Error, LimitError, Result};
use crate::base::store::ASKED;
use crate::project::manifest::{self, Input};
use crate::project::{Project, Selection, Shader};
use crate::session::{Session, Settings};
use crate::summary::Summary;

/// A watch lives for hours beside an editor and a game, so its database is replaced sooner than a build's.
pub(crate) const DATABASE_CAPACITY: usize = 1 << 20;

/// Checks or builds a project after each change to its files.
pub struct Watch {
    path: PathBuf,
    manifest: PathBuf,
    output_folder: Option<PathBuf>,
    selection: Selection,
    defines: Vec<(String, String)>,
    session: Session,
    inputs: Arc<Inputs>,
    signal: Signal,
    is_stale: bool,
    /// None unless what is needed comes first.
    needed: Option<Needed>,
}

struct Needed {
    used: Option<PathBuf>,
    /// Whether the last round was only about what is needed.
    is_rest_due: bool,
}

type Work<'a> = dyn FnMut(&mut Session, &Project) -> Result<Summary> + 'a;

/// One run of a [`Watch`] that came to its end.
#[derive(Debug)]
#[non_exhaustive]
pub struct Round {
    /// An error, such as a broken manifest, does not end the watch.
    pub result: Result<Summary>,
    /// Without the wait for a change.
    pub elapsed: Duration,
    /// Whether it was only about [what is needed](Watch::put_needed_first). The next round does the rest.
    pub is_partial: bool,
}

impl Watch {
    /// `path` is the manifest or its folder. The manifest need not be valid yet.
    pub fn open(path: impl AsRef<Path>, settings: Settings) -> Result<Self> {
        let manifest = manifest::locate(path.as_ref())?;
        let memory_files = settings.memory_files.clone();
        let mut session = Session::open(&Project::empty(manifest.parent().unwrap_or(Path::new("")).into()), settings)?;
        session.context.threads.database_capacity = DATABASE_CAPACITY;
        let signal = Signal::new(session.canceller());
        memory_files.listen(&signal.raise);
        let raise = signal.raise.clone();
        let inputs = Arc::new(Inputs::new(session.context.sources().root(), Arc::new(move |_| raise()))?);
        let observer = inputs.clone();
        session.context.sources().before_each_read(move |path| observer.add(path));
        Ok(Self {
            path: path.as_ref().into(),
            manifest,
            output_folder: None,
            selection: Selection::default(),
            defines: Vec::new(),
            session,
            inputs,
            signal,
            is_stale: true,
            needed: None,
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

    /// Makes each change give two rounds. The first is about the permutations that the `used` file names, or that an
    /// [`OnDemand`](crate::OnDemand) with the same cache has been asked for. The second is about the whole selection,
    /// except that a shader with too many permutations to list stays at those.
    pub fn put_needed_first(&mut self, used: Option<PathBuf>) {
        self.needed = Some(Needed { used, is_rest_due: false });
        self.is_stale = true;
    }

    /// Runs `work`, which is [`Session::check`] or [`Session::build`]: at once the first time, and later after a
    /// change. A run that another change overtakes is cancelled and begun again.
    pub fn next_round(&mut self, mut work: impl FnMut(&mut Session, &Project) -> Result<Summary>) -> Round {
        let mut is_rest = self.needed.as_mut().is_some_and(|needed| std::mem::take(&mut needed.is_rest_due));
        loop {
            if !is_rest || self.is_stale {
                is_rest = false;
                if !std::mem::take(&mut self.is_stale) {
                    self.signal.wait_for_change();
                }
                self.signal.lower();
                self.inputs.begin_run();
            }
            let start = Instant::now();
            let (mut result, is_partial) = match self.run_needed(is_rest, &mut work) {
                Ok(Some(summary)) => (Ok(summary), true),
                Ok(None) => (self.run_all(&mut work), false),
                Err(error) => (Err(error), false),
            };
            if self.signal.is_raised() || matches!(result, Err(Error::Cancelled)) {
                self.signal.wait_for_quiet();
                self.is_stale = true;
                continue;
            }
            if let Some(needed) = self.needed.as_mut().filter(|_| is_partial) {
                needed.is_rest_due = true;
            } else {
                self.inputs.end_run();
                result.iter_mut().for_each(|summary| summary.notes.extend(self.inputs.problems()));
            }
            return Round { result, elapsed: start.elapsed(), is_partial };
        }
    }

    /// None if there is no such round: nothing or everything is needed, or what is needed has no news.
    fn run_needed(&mut self, is_done: bool, work: &mut Work) -> Result<Option<Summary>> {
        let has_list = |needed: &Needed| needed.used.is_some() || self.asked().is_file();
        if is_done || !self.needed.as_ref().is_some_and(has_list) {
            return Ok(None);
        }
        let mut project = self.load()?;
        let count = |project: &Project| -> u128 {
            let selections = project.shaders.iter().map(Shader::selected);
            selections.map(|(sets, set)| u128::from(sets.count(set))).sum()
        };
        let all = count(&project);
        self.narrow(&mut project, |_| true)?;
        if [0, all].contains(&count(&project)) {
            return Ok(None);
        }
        let summary = work(&mut self.session, &project)?;
        Ok(Some(summary).filter(|summary| summary.changed.as_ref().is_none_or(|changed| !changed.is_empty())))
    }

    fn run_all(&mut self, work: &mut Work) -> Result<Summary> {
        let mut project = self.load()?;
        let mut narrowed = Vec::new();
        loop {
            // A run that has ended has taken its cancellation along.
            if self.signal.is_raised() {
                return Err(Error::Cancelled);
            }
            match work(&mut self.session, &project) {
                Err(Error::Limit(LimitError::Permutations { shader, .. }))
                    if self.needed.is_some() && !narrowed.contains(&shader) =>
                {
                    self.narrow(&mut project, |other| other.name == shader)?;
                    narrowed.push(shader);
                }
                Err(error) => return Err(error),
                Ok(mut summary) => {
                    summary.notes.extend(narrowed.iter().map(|shader| {
                        format!("`{shader}` has too many permutations to build all; only those in use are built")
                    }));
                    return Ok(summary);
                }
            }
        }
    }

    /// A change of this file starts no run, since the program that asks gets its shader without the watch.
    fn asked(&self) -> PathBuf {
        self.session.context.cache_folder.join(ASKED)
    }

    fn narrow(&self, project: &mut Project, passes: impl Fn(&Shader) -> bool) -> Result<()> {
        project.narrow_to_needed(self.needed.as_ref().and_then(|needed| needed.used.as_deref()), &self.asked(), passes)
    }

    fn load(&self) -> Result<Project> {
        let needed = self.needed.iter().flat_map(|needed| &needed.used);
        self.selection.used.iter().chain(needed).chain([&self.manifest]).for_each(|path| self.inputs.add(path));
        let observer = |input: Input| self.inputs.add_input(input);
        let mut project = manifest::load(&self.path, &self.defines, &observer, &self.session.load_settings())?;
        self.inputs.add_modules(&project);
        if let Some(folder) = &self.output_folder {
            project.set_output_folder(folder);
        }
        project.select(&self.selection)?;
        Ok(project)
    }
}
