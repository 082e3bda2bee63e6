//! The thread that checks one project again after each change, in memory or on the disk.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::sync::Arc;

use kiln_queries::base::limits::STACK_BYTES;
use parking_lot::Mutex;

use super::overview::{Overview, ShaderView};
use super::{Home, Wake, lone};
use crate::base::diagnostic::Diagnostic;
use crate::base::error::{Error, Result};
use crate::base::memory::MemoryFiles;
use crate::base::threads::Pause;
use crate::project::Project;
use crate::project::manifest::{self, FILE_NAME, Input, LoadSettings};
use crate::session::{Session, Settings, SharedCache};
use crate::summary::Summary;
use crate::watch::inputs::Inputs;
use crate::watch::{DATABASE_CAPACITY, Signal};

/// The cache is emptied when it has grown past this, and the next check is then a cold one.
const CACHE_BYTES: u64 = 64 << 20;

/// What the thread shares with the editor's.
#[derive(Clone, Default)]
pub(super) struct State {
    /// Counts the changes.
    pub version: u64,
    /// The last version that may have changed which branches a permutation takes.
    pub directives_version: u64,
    /// The last version that may have changed what the manifest comes to.
    project_version: u64,
    /// The open files that belong to this project.
    pub own_files: Vec<PathBuf>,
    pub is_trusted: bool,
    pub is_closed: bool,
    /// That of the last check, until the editor's thread takes it.
    pub overview: Option<Arc<Overview>>,
}

/// What a change may have altered. Each may also alter those before it.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(super) enum Extent {
    Code,
    Directives,
    Project,
}

impl State {
    pub fn new(own_files: Vec<PathBuf>, is_trusted: bool) -> Self {
        Self { own_files, is_trusted, ..Self::default() }
    }

    pub fn note_change(&mut self, extent: Extent) {
        self.version += 1;
        if extent >= Extent::Directives {
            self.directives_version = self.version;
        }
        if extent == Extent::Project {
            self.project_version = self.version;
        }
    }
}

/// A session that keeps nothing on the disk. Unsaved text does not belong there, and a folder that is only looked at
/// should stay as it is.
pub(super) fn open_session(home: &Home, memory_files: MemoryFiles, cache_bytes: u64) -> Result<Session> {
    let settings = Settings { memory_files, dead_code: true, ..Settings::default() };
    Session::with_cache(&home.folder, SharedCache::in_memory(cache_bytes), settings)
}

pub(super) struct Checker {
    home: Home,
    state: Arc<Mutex<State>>,
    memory: MemoryFiles,
    session: Session,
    inputs: Arc<Inputs>,
    signal: Signal,
    /// While the manifest has a mistake, questions are answered from the last one that had none.
    last_project: Option<Project>,
    /// The project version at which the manifest was last read, and its mistake then. An edit of code reads it no
    /// further, since that may run its generators.
    last_load: Option<(u64, Option<Diagnostic>)>,
}

impl Checker {
    /// Starts the thread, and returns what makes it check again.
    pub fn start(home: &Home, state: Arc<Mutex<State>>, memory: MemoryFiles, pause: Pause, wake: Wake) -> Result<Wake> {
        let mut session = open_session(home, memory.clone(), CACHE_BYTES)?;
        session.context.threads.database_capacity = DATABASE_CAPACITY;
        session.context.threads.pause = Some(pause);
        let signal = Signal::new(session.canceller());
        let (raise, shared) = (signal.raise.clone(), state.clone());
        let on_disk_change = move |_| {
            let mut state = shared.lock();
            state.note_change(Extent::Project);
            raise();
        };
        let inputs = Arc::new(Inputs::new(&home.folder, Arc::new(on_disk_change))?);
        let observer = inputs.clone();
        session.context.sources().before_each_read(move |path| observer.add(path));
        let raise = signal.raise.clone();
        let checker =
            Self { home: home.clone(), state, memory, session, inputs, signal, last_project: None, last_load: None };
        let thread = std::thread::Builder::new().name("checker".into()).stack_size(STACK_BYTES);
        thread.spawn(move || checker.run(&wake)).map_err(Error::system("start a thread"))?;
        Ok(raise)
    }

    fn run(mut self, wake: &Wake) {
        loop {
            self.signal.lower();
            let state = self.state.lock().clone();
            if state.is_closed {
                return;
            }
            let mut overview = Overview { version: state.version, ..Overview::default() };
            let result = catch_unwind(AssertUnwindSafe(|| self.check(&state, &mut overview)));
            if let Err(error) = result.unwrap_or_else(|panic| Err(Error::of_panic(&*panic))) {
                overview.failure.get_or_insert(as_diagnostic(error));
            }
            overview.notes.extend(self.inputs.problems());
            // Whoever has cancelled the check raises the signal before letting go of the state.
            let mut state = self.state.lock();
            if self.signal.is_raised() {
                drop(state);
                self.signal.wait_for_quiet();
                continue;
            }
            state.overview = Some(overview.into());
            drop(state);
            wake();
            self.inputs.end_run();
            self.signal.wait_for_change();
        }
    }

    fn check(&mut self, state: &State, overview: &mut Overview) -> Result<()> {
        if self.last_load.as_ref().is_none_or(|(version, _)| *version != state.project_version) {
            self.reload(state);
        }
        self.check_manifest(overview);
        // A header is judged alone only if none of the others includes it.
        for takes_headers in [false, true] {
            let is_lone = |file: &&PathBuf| {
                lone::may_be_source(file, self.last_project.as_ref())
                    && (takes_headers || !lone::is_header(file))
                    && !overview.reads(&self.home.folder, file)
            };
            for file in Vec::from_iter(state.own_files.iter().filter(is_lone)) {
                let project = lone::project(&self.home.folder, file, self.last_project.as_ref())?;
                let summary = check(&mut self.session, &self.signal, &project, true, overview)?;
                // Without what its includers define, a project's header would be full of false errors.
                if self.home.has_manifest && file.starts_with(&self.home.folder) {
                    overview.unread_files.push(file.clone());
                } else {
                    overview.diagnostics.extend(summary.diagnostics.into_iter().map(lone::without_occurrences));
                }
            }
        }
        Ok(())
    }

    fn reload(&mut self, state: &State) {
        self.inputs.begin_run();
        self.last_load = match self.home.has_manifest.then(|| self.load(state.is_trusted)).transpose() {
            Ok(project) => {
                self.last_project = project;
                Some((state.project_version, None))
            }
            Err(Error::Cancelled) => None,
            Err(error) => Some((state.project_version, Some(as_diagnostic(error)))),
        };
    }

    fn check_manifest(&mut self, overview: &mut Overview) {
        overview.failure = self.last_load.clone().and_then(|(_, mistake)| mistake);
        let Some(project) = &self.last_project else { return };
        match check(&mut self.session, &self.signal, project, false, overview) {
            _ if overview.failure.is_some() => {}
            Err(error) => overview.failure = Some(as_diagnostic(error)),
            Ok(summary) => {
                overview.permutations = summary.permutations;
                overview.diagnostics.extend(summary.diagnostics);
                overview.notes.extend(summary.notes);
                overview.withheld_generators = project.withheld_generators.clone();
            }
        }
    }

    fn load(&self, runs_generators: bool) -> Result<Project> {
        let manifest = self.home.folder.join(FILE_NAME);
        self.inputs.add(&manifest);
        let settings = LoadSettings { unsaved: self.memory.clone(), runs_generators, ..self.session.load_settings() };
        let project = manifest::load(&manifest, &[], &|input: Input| self.inputs.add_input(input), &settings)?;
        self.inputs.add_modules(&project);
        Ok(project)
    }
}

fn as_diagnostic(error: Error) -> Diagnostic {
    match error {
        Error::Configuration(diagnostic) => *diagnostic,
        other => Diagnostic::configuration(other.to_string(), None, Vec::new()),
    }
}

/// Adds the project's shaders to the overview.
fn check(
    session: &mut Session,
    signal: &Signal,
    project: &Project,
    is_lone: bool,
    overview: &mut Overview,
) -> Result<Summary> {
    // A run that has ended has taken its cancellation along.
    if signal.is_raised() {
        return Err(Error::Cancelled);
    }
    session.check_and_keep(project, |shaders, context| {
        overview.shaders.extend(context.threads.map(shaders, |analyzed| ShaderView::new(analyzed, is_lone, context)));
    })
}
