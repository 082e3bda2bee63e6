//! A thread that takes requests from the queues and compiles them, with a session of its own.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use kiln_queries::base::digest::Digest;
use kiln_queries::base::symbol::Symbol;

use super::Request;
use super::live::Shared;
use super::state::{Finished, Read, Reads, State, Status, is_fault};
use crate::base::error::{Error, Result};
use crate::base::sources::Sources;
use crate::build::ShaderBuild;
use crate::project::Project;
use crate::session::{Compiled, Observer, Session, Settings};

/// In tokens. Each worker has a database of its own, inside a game, so they are replaced far sooner than a build's.
const DATABASE_CAPACITY: usize = 1 << 18;

struct Job<'a> {
    shared: &'a Shared,
    request: Arc<Request>,
    number: u64,
    project: Arc<Project>,
    generation: u64,
    /// As the checker has read them.
    sources: Option<Arc<Sources>>,
    /// What kept the request from being recorded.
    problems: Vec<String>,
}

struct Worker<'a> {
    shared: &'a Arc<Shared>,
    number: usize,
    /// It is opened for the first job, and again after a panic.
    session: Option<Session>,
    /// Of the sources that the session has read. None if it is to read them again in any case.
    generation: Option<u64>,
}

pub(super) fn run(shared: &Arc<Shared>, number: usize) {
    let mut worker = Worker { shared, number, session: None, generation: None };
    while let Some(mut job) = worker.next_job() {
        let answer = catch_unwind(AssertUnwindSafe(|| worker.compile(&mut job))).unwrap_or_else(|panic| {
            worker.session = None;
            Err(Error::of_panic(&*panic))
        });
        if is_fault(answer.as_ref()) && !matches!(answer, Err(Error::Cancelled)) {
            // The compiler may have been replaced or installed, or a file may have changed untold.
            worker.generation = None;
            shared.note_sign(|_| ());
        }
        worker.finish(job, answer);
    }
}

impl<'a> Worker<'a> {
    /// None once the library is being closed.
    fn next_job(&self) -> Option<Job<'a>> {
        let mut state = self.shared.state.lock();
        loop {
            if state.is_closing {
                return None;
            }
            // The first idle worker goes first, since its database is the likeliest to have the headers.
            let is_first = state.workers.iter().position(|slot| slot.job.is_none()) == Some(self.number);
            let Some(request) = is_first.then(|| self.take_request(&mut state)).flatten() else {
                self.shared.has_jobs.wait(&mut state);
                continue;
            };
            let project = match state.project.clone() {
                Ok(project) => project,
                Err(error) => {
                    state.answer(&request, Err(error));
                    self.shared.answered.notify_all();
                    continue;
                }
            };
            let number = state.tick();
            let entry = state.entries.get_mut(&request)?;
            (entry.status, entry.reads) = (Status::Started(number), Reads::default());
            let slot = &mut state.workers[self.number];
            slot.job = Some(number);
            slot.canceller.iter().for_each(|canceller| canceller.reset());
            self.shared.offer_jobs(&mut state);
            let (generation, sources) = (state.generation, state.sources.clone());
            return Some(Job {
                shared: self.shared,
                request,
                number,
                project,
                generation,
                sources,
                problems: Vec::new(),
            });
        }
    }

    /// The last worker takes only what is urgent.
    fn take_request(&self, state: &mut State) -> Option<Arc<Request>> {
        let status = |state: &State, request: &Arc<Request>| state.entries.get(request).map(|entry| entry.status);
        while let Some(request) = state.urgent.front() {
            match status(state, request) {
                Some(Status::Urgent { after }) if after > state.signs_checked => return None,
                Some(Status::Urgent { .. }) => return state.urgent.pop_front(),
                _ => drop(state.urgent.pop_front()),
            }
        }
        if self.number >= self.shared.settings.threads {
            return None;
        }
        std::iter::from_fn(|| state.outdated.pop_front())
            .find(|request| state.entries.get(request).is_some_and(|entry| entry.status == Status::Outdated))
    }

    fn compile(&mut self, job: &mut Job) -> Result<Compiled> {
        let session = match &mut self.session {
            Some(session) => session,
            none => {
                let settings = Settings { threads: 1, ..self.shared.settings.clone() };
                let mut session = Session::with_cache(&self.shared.folder, self.shared.cache.clone(), settings)?;
                session.context.threads.database_capacity = DATABASE_CAPACITY;
                self.shared.state.lock().workers[self.number].canceller = Some(session.canceller());
                self.generation = None;
                none.insert(session)
            }
        };
        if self.generation.replace(job.generation) != Some(job.generation) {
            job.sources.take().into_iter().for_each(|read| session.context.sources().start_next_run_from(read));
            session.refresh();
        }
        let (request, project) = (job.request.clone(), job.project.clone());
        let mut compiled = request.as_which(|which| session.compile_as_last_read(&project, which, job))?;
        compiled.summary.notes.append(&mut job.problems);
        Ok(compiled)
    }

    fn finish(&self, job: Job, answer: Result<Compiled>) {
        let binary = answer.as_ref().ok().and_then(|compiled| Some(compiled.binary.as_ref()?.digest()));
        let mut state = self.shared.state.lock();
        state.finished.push(Finished { request: job.request, job: job.number, answer, binary });
        state.workers[self.number].job = None;
        let is_idle = state.urgent.is_empty() && state.outdated.is_empty();
        drop(state);
        self.shared.has_news.notify_all();
        if let Some(session) = self.session.as_ref().filter(|_| is_idle) {
            session.context.cache().flush();
        }
    }
}

impl Observer for Job<'_> {
    /// From here on, an edit of one of these files cancels the job.
    fn analyzed(&mut self, build: &ShaderBuild) {
        // The file that Kiln makes up for forced includes is in no other session, and never changes.
        let made_up = Some(&build.analyzed.job.file).filter(|file| **file != build.shader().file);
        let probes = build.analyzed.groups.unsorted_probes().iter();
        let sources = probes
            .filter(|(path, _)| made_up.is_none_or(|file| file != path.as_str()))
            .map(|&(path, state)| (Read::Source(path), state));
        let of_flags = build.input_files.iter().map(|(path, bytes)| (path, Digest::of_bytes(bytes)));
        let of_steps = build.steps.iter().flat_map(|step| &step.file_digests).map(|(path, digest)| (path, *digest));
        let inputs = of_flags.chain(of_steps).map(|(path, digest)| (Read::Input(Symbol::new(path)), digest));
        let tools =
            build.steps.iter().flat_map(|step| &step.runner).map(|runner| (&*runner.tool.path, runner.tool.stamp));
        let compiler = build.compiler.stamps().into_iter().chain(tools);
        let compiler = compiler.map(|(path, stamp)| (Read::Compiler(Symbol::new(&path.to_string_lossy())), stamp));
        let reads: Reads = sources.chain(inputs).chain(compiler).collect();
        let mut state = self.shared.state.lock();
        let Some(entry) = state.entry_of_job(&self.request, self.number) else { return };
        entry.reads = reads.clone();
        state.unwatched.push(reads);
        self.shared.has_news.notify_all();
    }

    fn resolved(&mut self, line: impl FnOnce() -> String) {
        let line = line();
        let mut recorders = self.shared.recorders.lock();
        self.problems.extend(recorders.iter_mut().filter_map(|recorder| Some(recorder.add(&line).err()?.to_string())));
    }
}
