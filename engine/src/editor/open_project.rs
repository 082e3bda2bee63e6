//! One project of an editor: its checker, the session that answers questions, and the problems that it shows.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use kiln_queries::base::digest::Digest;
use kiln_queries::syntax::lex::Source;
use kiln_queries::syntax::pool::Pool;
use kiln_queries::syntax::preprocess::Outline;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::checker::{Checker, Extent, State, open_session};
use super::inquiry::{Inquiry, Library};
use super::overview::Overview;
use super::problems::{self, Problem};
use super::text::{LineChange, Ruler};
use super::{Cursor, Encoding, Home, Refusal, Reply, Status, Wake, branches, early, pin};
use crate::base::error::Result;
use crate::base::memory::MemoryFiles;
use crate::base::threads::Pause;
use crate::session::Session;

/// The session that answers questions keeps only the results of stages, which are quick to work out again.
const CACHE_BYTES: u64 = 8 << 20;
/// In tokens. A database past this is replaced while the editor is idle, so that no question has to start from nothing.
const IDLE_CAPACITY: usize = 1 << 20;

/// Which overview is good enough for a question.
#[derive(Clone, Copy)]
pub(super) enum Freshness {
    Any,
    /// No directive has changed since, so its groups still take the same branches.
    SameDirectives,
    Checked,
}

pub(super) struct OpenProject {
    home: Home,
    state: Arc<Mutex<State>>,
    memory: MemoryFiles,
    /// Starts the check anew.
    raise: Wake,
    /// The check waits while a question or an early check is under way, since a user waits for those.
    pause: Pause,
    session: Session,
    /// The version of the texts that the session has read.
    read_version: Option<u64>,
    ruler: Ruler,
    overview: Option<Arc<Overview>>,
    /// Of the open files that have been edited.
    directives: FxHashMap<PathBuf, Digest>,
    /// Those of the last check, moved along with the edits since.
    checked: Vec<Problem>,
    /// The greyed branches, likewise.
    inactive: Vec<Problem>,
    /// What a few permutations have shown since that check.
    early: Vec<Problem>,
    /// The lines of the last edit, until they have had that early check.
    edited: Option<(PathBuf, Vec<Range<u32>>)>,
    /// Whether the session has yet to read what the open files need.
    is_cold: bool,
    /// Whether a check of either kind has changed the problems since they were last taken.
    has_news: bool,
    pub pinned: Option<String>,
}

impl Drop for OpenProject {
    fn drop(&mut self) {
        self.change(|state| state.is_closed = true);
    }
}

impl OpenProject {
    pub fn open<'a>(
        home: &Home,
        texts: impl Iterator<Item = (&'a Path, &'a str)>,
        own_files: Vec<PathBuf>,
        is_trusted: bool,
        encoding: Encoding,
        wake: &Wake,
    ) -> Result<Self> {
        let (memory, mut ruler) = (MemoryFiles::default(), Ruler { encoding, marked: Default::default() });
        for (file, text) in texts {
            memory.set(file, text);
            ruler.marked.extend(text.starts_with('\u{feff}').then(|| file.into()));
        }
        let session = open_session(home, memory.clone(), CACHE_BYTES)?;
        let state = Arc::new(Mutex::new(State::new(own_files, is_trusted)));
        let pause = Pause::default();
        Ok(Self {
            raise: Checker::start(home, state.clone(), memory.clone(), pause.clone(), wake.clone())?,
            pause,
            home: home.clone(),
            state,
            memory,
            session,
            read_version: None,
            ruler,
            overview: None,
            directives: FxHashMap::default(),
            checked: Vec::new(),
            inactive: Vec::new(),
            early: Vec::new(),
            edited: None,
            is_cold: true,
            has_news: false,
            pinned: None,
        })
    }

    /// For a change that is no edit of code.
    fn change(&self, change: impl FnOnce(&mut State)) {
        let mut state = self.state.lock();
        change(&mut state);
        state.note_change(Extent::Project);
        (self.raise)();
    }

    pub fn set_own_files(&self, files: Vec<PathBuf>) {
        if self.state.lock().own_files != files {
            self.change(|state| state.own_files = files);
        }
    }

    pub fn trust(&self) {
        self.change(|state| state.is_trusted = true);
    }

    /// None stands for the file on the disk.
    pub fn set_text(&mut self, file: &Path, old: Option<&str>, new: Option<&str>) {
        self.ruler.marked.remove(file);
        self.ruler.marked.extend(new.filter(|text| text.starts_with('\u{feff}')).map(|_| file.into()));
        let earlier_directives = self.directives.remove(file);
        let mut extent = Extent::Project;
        if let Some((old, new)) = old.zip(new) {
            let change = LineChange::between(old, new);
            for problems in [&mut self.checked, &mut self.inactive, &mut self.early] {
                problems.retain_mut(|problem| problem.follow(file, &change));
            }
            self.edited = Some((file.into(), change.into_new_lines()));
            if self.reads(file) {
                let directives = directives_of(new);
                let are_same = earlier_directives.unwrap_or_else(|| directives_of(old)) == directives;
                extent = if are_same { Extent::Code } else { Extent::Directives };
                self.directives.insert(file.into(), directives);
            }
        }
        // The checker must not see the new text with the old version.
        let mut state = self.state.lock();
        match new {
            Some(text) => self.memory.set(file, text),
            None => self.memory.remove(file),
        }
        state.note_change(extent);
        (self.raise)();
    }

    pub fn reads(&self, file: &Path) -> bool {
        self.overview.as_ref().is_some_and(|overview| overview.reads(&self.home.folder, file))
    }

    fn has(&self, freshness: Freshness) -> bool {
        let state = self.state.lock();
        self.overview.as_ref().is_some_and(|overview| match freshness {
            Freshness::Any => true,
            Freshness::SameDirectives => overview.version >= state.directives_version,
            Freshness::Checked => overview.version == state.version,
        })
    }

    pub fn take_results(&mut self) -> bool {
        self.take_overview();
        std::mem::take(&mut self.has_news)
    }

    fn take_overview(&mut self) {
        let Some(overview) = self.state.lock().overview.take() else { return };
        for view in &overview.shaders {
            view.shader.generate_sources(self.session.context.sources());
        }
        self.overview = Some(overview.clone());
        if self.has(Freshness::Checked) {
            self.checked = problems::of_overview(&overview, &self.home, &self.ruler);
            (self.early, self.edited, self.is_cold) = (Vec::new(), None, true);
            self.grey();
            self.has_news = true;
        }
    }

    fn grey(&mut self) {
        let (files, pinned) = (self.state.lock().own_files.clone(), self.pinned.clone());
        let library = self.library(Freshness::Any);
        let found = library.and_then(|library| branches::inactive(&library, &files, pinned.as_deref()));
        self.inactive = found.unwrap_or_default();
    }

    pub fn work_ahead(&mut self) -> bool {
        if let Some((file, lines)) = self.edited.take() {
            let pause = self.pause.clone();
            let _paused = pause.write();
            let found = self.library(Freshness::Any).and_then(|library| early::problems(library, &file, &lines));
            if let Ok(Some(found)) = found {
                self.early = found;
                self.early.retain(|early| !self.checked.iter().any(|known| known.is_like(early)));
                self.has_news = true;
            }
            return true;
        }
        if !std::mem::take(&mut self.is_cold) {
            return false;
        }
        self.session.context.threads.replace_database_past(IDLE_CAPACITY);
        self.session.context.cache().flush();
        let files = self.state.lock().own_files.clone();
        for file in files {
            // What goes wrong here will go wrong again when the user asks, and is told then.
            let _ = self.library(Freshness::Any).and_then(|library| early::warm_up(library, &file));
        }
        true
    }

    pub fn problems(&self) -> impl Iterator<Item = &Problem> {
        self.checked.iter().chain(&self.early).chain(&self.inactive)
    }

    pub fn status(&self) -> Status {
        let withheld = self.overview.iter().flat_map(|overview| &overview.withheld_generators);
        Status {
            home: self.home.clone(),
            is_checked: self.has(Freshness::Checked),
            permutations: self.overview.as_ref().map_or(0, |overview| overview.permutations),
            needs_trust: withheld.count() > 0 && !self.state.lock().is_trusted,
        }
    }

    pub fn library(&mut self, freshness: Freshness) -> Reply<Library<'_>> {
        let version = Some(self.state.lock().version);
        if !self.has(freshness) {
            return Err(Refusal::NotYet);
        }
        // A search also reads files that no permutation includes, and nothing watches those.
        if std::mem::replace(&mut self.read_version, version) != version || matches!(freshness, Freshness::Checked) {
            self.session.refresh();
        }
        let overview = self.overview.as_deref().ok_or(Refusal::NotYet)?;
        Ok(Library {
            context: &self.session.context,
            overview,
            ruler: &self.ruler,
            is_checked: Some(overview.version) == version,
        })
    }

    /// The default if no shader reads the cursor's file.
    pub fn ask<T: Default>(
        &mut self,
        cursor: &Cursor,
        freshness: Freshness,
        question: impl FnOnce(&Inquiry, u32) -> Reply<T>,
    ) -> Reply<T> {
        let pause = self.pause.clone();
        let _paused = pause.write();
        // A file that has just been opened may be a shader of its own in the next overview.
        let freshness = if self.reads(&cursor.file) { freshness } else { Freshness::Checked };
        let Some(inquiry) = Inquiry::new(self.library(freshness)?, &cursor.file)? else { return Ok(T::default()) };
        question(&inquiry, inquiry.library.ruler.offset(&inquiry.outline.source.text, cursor))
    }

    pub fn pin(&mut self, permutation: Option<String>) -> Reply<()> {
        let library = self.library(Freshness::SameDirectives)?;
        permutation.iter().try_for_each(|line| pin::resolve(library.overview, line).map(drop))?;
        self.pinned = permutation;
        self.grey();
        Ok(())
    }
}

fn directives_of(text: &str) -> Digest {
    Outline::new(Source::new("", text.into()).into(), &Pool::default()).directives_digest()
}
