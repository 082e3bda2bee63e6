//! The thread that follows the files. It outdates the answers that an edit reaches, and hands on the workers' results.
//!
//! A path is watched first and read afterwards, so no change can fall between the two. A worker has read it earlier
//! still, so its result counts only if both have found the same.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::{Duration, Instant};

use kiln_queries::base::digest::Digest;
use rustc_hash::FxHashMap;

use super::live::Shared;
use super::loader::{Loader, Origin};
use super::state::{Entry, Finished, News, Read, Reads, State, is_fault};
use crate::base::error::{Error, Result};
use crate::base::sources::Sources;
use crate::project::manifest::{CachePlace, LoadSettings};
use crate::toolchain::{Deadline, stamp_of};
use crate::watch::QUIET;
use crate::watch::inputs::{Change, Inputs};

/// The first sign of a save is often that the file has been emptied. A look at once would start work on that.
const REST_OF_A_SAVE: Duration = Duration::from_millis(1);

pub(super) struct Checker {
    shared: Arc<Shared>,
    loader: Loader,
    inputs: Inputs,
    sources: Arc<Sources>,
    /// Every path that a job has read. All are watched.
    known: FxHashMap<Read, Known>,
    /// When the manifest or a list has been left alone for long enough, if one has changed of late.
    project_settles: Option<Instant>,
    /// Results that rest on a file which may be half saved.
    held: Vec<Finished>,
}

struct Known {
    state: Digest,
    /// Work on a saved file starts at once, but its result waits until the file has been left alone for a moment.
    settles: Option<Instant>,
}

impl Checker {
    pub fn new(origin: Origin, shared: Arc<Shared>) -> Result<Self> {
        let sources = Arc::new(Sources::new(&shared.folder, shared.settings.memory_files.clone())?);
        let weak = Arc::downgrade(&shared);
        let alarm = move |change| {
            weak.upgrade()
                .iter()
                .for_each(|shared| shared.note_sign(|news| news.has_new_places |= change == Change::Places))
        };
        let inputs = Inputs::new(sources.root(), Arc::new(alarm))?;
        let cache = CachePlace::Open(shared.cache.cache.clone());
        let mut loader = Loader::new(
            origin,
            LoadSettings { cache, deadline: Deadline::new(shared.settings.timeout), ..LoadSettings::default() },
        );
        let project = loader.load(&inputs)?;
        shared.state.lock().project = Ok(project.into());
        Ok(Self {
            shared,
            loader,
            inputs,
            sources,
            known: FxHashMap::default(),
            project_settles: None,
            held: Vec::new(),
        })
    }

    pub fn run(mut self) {
        let shared = self.shared.clone();
        let mut wake_at = None;
        loop {
            let mut state = shared.state.lock();
            while !state.is_closing
                && state.signs == state.signs_checked
                && state.unwatched.is_empty()
                && state.finished.is_empty()
            {
                match wake_at {
                    Some(time) if shared.has_news.wait_until(&mut state, time).timed_out() => break,
                    Some(_) => {}
                    None => shared.has_news.wait(&mut state),
                }
            }
            if state.signs != state.signs_checked {
                let is_untold = |state: &mut State| !state.news.is_refresh && !state.news.has_new_memory_files;
                shared.has_news.wait_while_for(&mut state, is_untold, REST_OF_A_SAVE);
            }
            if state.is_closing {
                return;
            }
            let news = (state.signs != state.signs_checked).then(|| (state.signs, std::mem::take(&mut state.news)));
            let unwatched = std::mem::take(&mut state.unwatched);
            self.held.append(&mut state.finished);
            drop(state);

            let looked = catch_unwind(AssertUnwindSafe(|| {
                news.iter().for_each(|(signs, news)| self.look_for_changes(*signs, news));
                self.watch(&unwatched);
            }));
            let mut state = shared.state.lock();
            if let Err(panic) = looked {
                // Nothing is known of the files any more, and nobody must be left waiting.
                state.project = Err(Error::of_panic(&*panic).into());
                state.signs_checked = state.signs;
                state.outdate(|_| true);
            }
            wake_at = self.hand_on(&mut state);
            shared.offer_jobs(&mut state);
            shared.answered.notify_all();
        }
    }

    fn state_of(&self, read: Read) -> Digest {
        match read {
            Read::Source(path) => self.sources.state(path.as_str()),
            Read::Compiler(path) => stamp_of(path.as_str().as_ref()),
            Read::Input(path) => {
                self.sources.read_input(path.as_str()).map(|it| Digest::of_bytes(&it)).unwrap_or_default()
            }
        }
    }

    fn add_watch(&self, read: Read) {
        let (Read::Source(path) | Read::Input(path) | Read::Compiler(path)) = read;
        self.inputs.add(&self.sources.place_on_disk(path.as_str().as_ref()));
    }

    fn look_for_changes(&mut self, signs: u64, news: &News) {
        self.sources = self.sources.unread().into();
        if news.has_new_places {
            self.inputs.begin_run();
            self.loader.watch_again(&self.inputs);
            self.known.keys().for_each(|&read| self.add_watch(read));
            self.inputs.end_run();
        }
        let settles = (!news.is_refresh).then(|| Instant::now() + QUIET);
        let mut known = std::mem::take(&mut self.known);
        let mut has_changes = news.is_refresh || news.has_new_memory_files;
        for (&read, known) in &mut known {
            let state = self.state_of(read);
            if state != known.state || news.is_refresh {
                has_changes = true;
                let is_in_memory = matches!(read, Read::Source(path) if self.sources.is_in_memory(path.as_str()));
                *known = Known { state, settles: settles.filter(|_| !is_in_memory) };
            }
        }
        self.known = known;
        let project = self.loader.has_changed().then(|| self.loader.load(&self.inputs));
        if project.is_some() || news.is_refresh {
            self.project_settles = settles;
        }

        let mut state = self.shared.state.lock();
        state.signs_checked = signs;
        state.sources = Some(self.sources.clone());
        if has_changes || project.is_some() {
            state.generation += 1;
            let has_fault = |entry: &Entry| {
                entry.answer.as_ref().is_some_and(|it| is_fault(it.as_deref().map_err(|error| &**error)))
            };
            state.outdate(|entry| project.is_some() || has_fault(entry) || !self.agrees_with(&entry.reads));
        }
        if let Some(project) = project {
            state.project = project.map(Arc::new).map_err(Arc::new);
        }
    }

    /// A path that is not known yet is taken to agree.
    fn agrees_with(&self, reads: &Reads) -> bool {
        reads.iter().all(|(read, state)| self.known.get(read).is_none_or(|known| known.state == *state))
    }

    /// Starts to watch the paths that jobs have read, and outdates the jobs that have found something else there.
    fn watch(&mut self, all: &[Reads]) {
        // No change is told of a name that nothing has asked for yet.
        self.sources.forget_listings();
        for &(read, _) in all.iter().flat_map(|reads| reads.iter()) {
            if !self.known.contains_key(&read) {
                self.add_watch(read);
                self.known.insert(read, Known { state: self.state_of(read), settles: None });
            }
        }
        let differing: Vec<&Reads> = all.iter().filter(|reads| !self.agrees_with(reads)).collect();
        if differing.is_empty() {
            return;
        }
        // Either of the two readings may be the older, and the system may never tell, so both are made again.
        let mut state = self.shared.state.lock();
        state.signs += 1;
        state.generation += 1;
        state.outdate(|entry| differing.iter().any(|reads| Arc::ptr_eq(reads, &entry.reads)));
    }

    /// Publishes the results whose files have settled. Returns when the next of the others will have.
    fn hand_on(&mut self, state: &mut State) -> Option<Instant> {
        let (now, mut wake_at) = (Instant::now(), None);
        for mut finished in std::mem::take(&mut self.held) {
            let Some(entry) = state.entry_of_job(&finished.request, finished.job) else { continue };
            let settles = entry.reads.iter().filter_map(|(read, _)| self.known.get(read)?.settles);
            match settles.chain(self.project_settles).max().filter(|&time| time > now) {
                Some(time) => {
                    wake_at = Some(wake_at.map_or(time, |earlier: Instant| earlier.min(time)));
                    self.held.push(finished);
                }
                None => {
                    finished.answer.iter_mut().for_each(|it| it.summary.notes.extend(self.inputs.problems()));
                    state.publish(finished, self.shared.settings.keep_stale);
                }
            }
        }
        wake_at
    }
}
