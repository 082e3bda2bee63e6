//! The callers' side of a project that is served, and the threads behind it.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::Instant;

use kiln_queries::base::limits::STACK_BYTES;
use parking_lot::{Condvar, Mutex};

use super::checker::Checker;
use super::loader::Origin;
use super::recorder::Recorder;
use super::state::{News, State, Status, WorkerSlot};
use super::{Answer, Request, worker};
use crate::base::disk::canonical_folder;
use crate::base::error::{Error, Result};
use crate::base::memory::Listener;
use crate::base::store::ASKED;
use crate::project::{Project, Which};
use crate::session::{Settings, SharedCache};

pub(super) struct Live {
    shared: Arc<Shared>,
    /// The files in memory call this for as long as it is kept.
    _listener: Arc<Listener>,
}

pub(super) struct Shared {
    pub state: Mutex<State>,
    /// Callers, workers and the checker each wait on one of these.
    pub answered: Condvar,
    pub has_jobs: Condvar,
    pub has_news: Condvar,
    pub folder: PathBuf,
    pub settings: Settings,
    pub cache: SharedCache,
    /// The first is the cache's own, if that could be opened.
    pub recorders: Mutex<Vec<Recorder>>,
    threads: Mutex<Vec<JoinHandle<()>>>,
}

impl Live {
    pub fn start(origin: Origin, mut settings: Settings) -> Result<Self> {
        let paths = [&mut settings.cache_folder, &mut settings.compiler, &mut settings.worker];
        for (path, is_program) in
            paths.into_iter().zip([false, true, true]).filter_map(|(path, it)| Some((path.as_mut()?, it)))
        {
            // A program's bare name is looked for on `PATH`.
            if !is_program || path.components().count() > 1 || path.exists() {
                *path = std::path::absolute(&path).map_err(Error::io("open", path))?;
            }
        }
        if settings.threads == 0 {
            settings.threads = std::thread::available_parallelism().map_or(1, usize::from);
        }
        let folder = origin.folder().to_owned();
        // Opening the cache would make a mistyped folder.
        canonical_folder(&folder)?;
        let shared = Arc::new(Shared {
            state: State::new(Project::empty(folder.clone()).into()).into(),
            answered: Condvar::new(),
            has_jobs: Condvar::new(),
            has_news: Condvar::new(),
            cache: SharedCache::open(&folder, &settings),
            folder,
            settings,
            recorders: Mutex::default(),
            threads: Mutex::default(),
        });
        if shared.cache.is_on_disk {
            shared.recorders.lock().extend(Recorder::open(&shared.cache.folder.join(ASKED)).ok());
        }
        let weak = Arc::downgrade(&shared);
        let listener: Arc<Listener> = Arc::new(move || {
            weak.upgrade().iter().for_each(|shared| shared.note_sign(|news| news.has_new_memory_files = true))
        });
        shared.settings.memory_files.listen(&listener);
        let live = Self { shared, _listener: listener };

        // A manifest is read on the checker's thread, whose stack is known to be deep enough.
        let (sender, started) = std::sync::mpsc::channel();
        live.shared.spawn("kiln checker", move |shared| match Checker::new(origin, shared) {
            Ok(checker) => sender.send(Ok(())).map_or((), |()| checker.run()),
            Err(error) => drop(sender.send(Err(error))),
        })?;
        started.recv().map_err(|_| Error::Internal("the project could not be loaded".into()))??;
        Ok(live)
    }

    /// None once the deadline has passed.
    pub fn ask(&self, which: &Which, deadline: impl FnOnce() -> Option<Instant>) -> Option<Answer> {
        let mut state = self.shared.state.lock();
        let (now, signs) = (state.tick(), state.signs);
        let index = state.entries.get_index_of(which).unwrap_or_else(|| state.add(Request::new(which)));
        let is_checked = state.signs_checked == signs;
        let entry = &mut state.entries[index];
        entry.last_asked = now;
        if is_checked && entry.status == Status::Current {
            return entry.answer.clone();
        }
        let (created, deadline) = (entry.created, deadline());
        loop {
            let is_checked = state.signs_checked >= signs;
            let found = state.entries.get_full_mut(which).filter(|(_, _, entry)| entry.created == created);
            let Some((_, request, entry)) = found else { return Some(Err(Error::Cancelled.into())) };
            match entry.status {
                Status::Current if is_checked => return entry.answer.clone(),
                Status::Outdated => {
                    entry.status = Status::Urgent { after: signs };
                    let request = request.clone();
                    state.urgent.push_back(request);
                    self.shared.offer_jobs(&mut state);
                    continue;
                }
                _ => {}
            }
            match deadline {
                Some(deadline) if Instant::now() >= deadline => return None,
                Some(deadline) => drop(self.shared.answered.wait_until(&mut state, deadline)),
                None => self.shared.answered.wait(&mut state),
            }
        }
    }

    pub fn cancel(&self, which: &Which) {
        let mut state = self.shared.state.lock();
        if let Some(index) = state.entries.get_index_of(which) {
            state.remove(index);
            self.shared.answered.notify_all();
        }
    }

    pub fn next_replaced(&self) -> Option<(Arc<Request>, Answer)> {
        self.shared.state.lock().next_replaced()
    }

    pub fn refresh(&self) {
        self.shared.note_sign(|news| news.is_refresh = true);
    }

    pub fn record_to(&self, path: &Path) -> Result<()> {
        let recorder = Recorder::open(path)?;
        self.shared.recorders.lock().push(recorder);
        // The lines are written by jobs, so the requests that have their answers need one more.
        let mut state = self.shared.state.lock();
        state.outdate(|_| true);
        self.shared.offer_jobs(&mut state);
        Ok(())
    }
}

impl Drop for Live {
    fn drop(&mut self) {
        let mut state = self.shared.state.lock();
        state.is_closing = true;
        state.outdate(|_| true);
        drop(state);
        self.shared.has_jobs.notify_all();
        self.shared.has_news.notify_all();
        let threads = std::mem::take(&mut *self.shared.threads.lock());
        // A thread that has panicked has nothing more to end.
        threads.into_iter().for_each(|thread| drop(thread.join()));
    }
}

impl Shared {
    /// A file may have changed.
    pub fn note_sign(&self, tell: impl FnOnce(&mut News)) {
        let mut state = self.state.lock();
        state.signs += 1;
        tell(&mut state.news);
        self.has_news.notify_all();
    }

    /// Wakes the workers, and starts one more if all are busy and there is work for it.
    pub fn offer_jobs(self: &Arc<Self>, state: &mut State) {
        self.has_jobs.notify_all();
        let most = self.settings.threads + usize::from(!state.urgent.is_empty());
        let has_work = !state.urgent.is_empty() || !state.outdated.is_empty();
        if !has_work
            || state.is_closing
            || state.workers.len() >= most
            || state.workers.iter().any(|it| it.job.is_none())
        {
            return;
        }
        let number = state.workers.len();
        match self.spawn("kiln worker", move |shared| worker::run(&shared, number)) {
            Ok(()) => state.workers.push(WorkerSlot::default()),
            Err(error) if number == 0 => {
                let error = Arc::new(error);
                for request in std::mem::take(&mut state.urgent) {
                    state.answer(&request, Err(error.clone()));
                }
            }
            // The workers that there are will get to it.
            Err(_) => {}
        }
    }

    fn spawn(self: &Arc<Self>, name: &str, run: impl FnOnce(Arc<Self>) + Send + 'static) -> Result<()> {
        let shared = self.clone();
        let thread = std::thread::Builder::new().name(name.into()).stack_size(STACK_BYTES).spawn(|| run(shared));
        self.threads.lock().push(thread.map_err(Error::system("start a thread"))?);
        Ok(())
    }
}
