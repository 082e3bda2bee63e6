//! What an editor asks about all permutations of its unsaved texts. `kiln lsp` puts this into the protocol.
//!
//! Each open project has two sessions. One checks in the background, and leaves an *overview*: the diagnostics, and the
//! branches that each group takes. The other answers questions. It sorts the groups into *cases* by the branches that a
//! question depends on, and asks one permutation of each.

mod branches;
mod cases;
mod checker;
mod completion;
mod dependencies;
mod early;
mod hover;
mod includes;
mod inquiry;
mod lone;
mod meanings;
mod open_project;
mod overview;
mod pin;
mod problems;
mod references;
mod rename;
mod symbols;
mod text;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use completion::{Completion, Signatures};
pub use hover::{Hover, Section};
use indexmap::IndexSet;
use inquiry::Inquiry;
pub use kiln_queries::syntax::preprocess::Category;
use open_project::{Freshness, OpenProject};
pub use problems::{Level, Problem};
pub use symbols::DeclaredSymbol;
pub use text::{Cursor, Encoding, Point, Span, identify};

use crate::base::error::Error;
use crate::project::manifest::FILE_NAME;

/// The open files, and the projects that they belong to. Every path is one that [`identify`] has given.
pub struct Editor {
    encoding: Encoding,
    /// The folders that the editor has open.
    roots: Vec<PathBuf>,
    /// The generators of a manifest in or below one of these folders may run.
    trusted: Vec<PathBuf>,
    documents: BTreeMap<PathBuf, Document>,
    projects: BTreeMap<Home, OpenProject>,
    wake: Wake,
}

/// A check has ended, so [`Editor::take_results`] has news. It is called on the check's thread.
pub type Wake = Arc<dyn Fn() + Send + Sync>;

struct Document {
    text: String,
    home: Home,
}

/// What names a project.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Home {
    /// That of its manifest, or of its files if it has none.
    pub folder: PathBuf,
    /// Without one, each open file is a shader of its own.
    pub has_manifest: bool,
}

/// How a project stands.
pub struct Status {
    /// The project.
    pub home: Home,
    /// Whether its problems are those of a whole check of the present texts.
    pub is_checked: bool,
    /// How many permutations that check was about.
    pub permutations: u64,
    /// Whether its manifest has generators that wait for [`Editor::trust`].
    pub needs_trust: bool,
}

/// Why a question has no answer.
#[derive(Debug, thiserror::Error)]
pub enum Refusal {
    /// It needs the check that is under way. Ask again after the next [`Wake`].
    #[error("the project is still being checked")]
    NotYet,
    /// For this reason, in words for the user.
    #[error("{0}")]
    Because(String),
}

type Reply<T> = Result<T, Refusal>;

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        Self::Because(error.to_string())
    }
}

impl Editor {
    /// The generators of the manifests in and below the `trusted` folders may run.
    pub fn new(encoding: Encoding, trusted: Vec<PathBuf>, wake: Wake) -> Self {
        Self { encoding, roots: Vec::new(), trusted, documents: BTreeMap::new(), projects: BTreeMap::new(), wake }
    }

    /// Starts to check each of these folders that has a manifest, also while none of its files is open.
    pub fn set_roots(&mut self, roots: Vec<PathBuf>) -> Result<(), Error> {
        self.roots = roots;
        self.find_projects()
    }

    /// Gives a file its unsaved text, or with None closes it.
    pub fn set_text(&mut self, file: &Path, text: Option<String>) -> Result<(), Error> {
        let earlier = self.documents.remove(file);
        for project in self.projects.values_mut() {
            project.set_text(file, earlier.as_ref().map(|document| document.text.as_str()), text.as_deref());
        }
        let is_edit = earlier.is_some() && text.is_some();
        if let Some(text) = text {
            let home = earlier.map_or_else(|| self.home_of(file), |document| document.home);
            self.documents.insert(file.into(), Document { text, home });
        }
        if is_edit { Ok(()) } else { self.find_projects() }
    }

    /// Opens the projects that the roots and the open files belong to now, and closes the others.
    pub fn find_projects(&mut self) -> Result<(), Error> {
        let homes: Vec<Home> = self.documents.keys().map(|file| self.home_of(file)).collect();
        for (document, home) in self.documents.values_mut().zip(homes) {
            document.home = home;
        }
        let served = self.documents.iter().filter(|(file, it)| it.home.has_manifest || lone::may_be_source(file, None));
        let served = served.map(|(_, document)| document.home.clone());
        let wanted: BTreeSet<Home> = self.roots.iter().filter_map(|root| manifest_in(root)).chain(served).collect();
        self.projects.retain(|home, _| wanted.contains(home));
        for home in wanted {
            let own = self.documents.iter().filter(|(_, document)| document.home == home);
            let own: Vec<PathBuf> = own.map(|(file, _)| file.clone()).collect();
            match self.projects.get(&home) {
                Some(project) => project.set_own_files(own),
                None => {
                    let is_trusted = self.trusted.iter().any(|folder| home.folder.starts_with(folder));
                    let texts = self.documents.iter().map(|(file, document)| (file.as_path(), document.text.as_str()));
                    let project = OpenProject::open(&home, texts, own, is_trusted, self.encoding, &self.wake)?;
                    self.projects.insert(home, project);
                }
            }
        }
        Ok(())
    }

    /// The nearest manifest above the file, or else a project that reads it, or else a root's manifest.
    fn home_of(&self, file: &Path) -> Home {
        let reader = || self.projects.iter().find(|(home, project)| home.has_manifest && project.reads(file));
        (file.ancestors().skip(1).find_map(manifest_in))
            .or_else(|| reader().and_then(|(home, _)| manifest_in(&home.folder)))
            .or_else(|| self.roots.iter().find_map(|root| manifest_in(root)))
            .unwrap_or_else(|| {
                let folder = file.ancestors().skip(1).find(|folder| folder.is_dir()).unwrap_or(file);
                Home { folder: folder.into(), has_manifest: false }
            })
    }

    /// Lets the generators of the manifests in and below this folder run.
    pub fn trust(&mut self, folder: PathBuf) {
        self.projects.iter().filter(|(home, _)| home.folder.starts_with(&folder)).for_each(|(_, it)| it.trust());
        self.trusted.push(folder);
    }

    /// Takes over what the checks have found since the last call. False if [`Self::problems`] has no news.
    pub fn take_results(&mut self) -> bool {
        self.projects.values_mut().map(OpenProject::take_results).fold(false, |any, own| any | own)
    }

    /// Does what is best done between two questions: it checks a few permutations that take the last edit, or gets
    /// ready for the next one. False if there was nothing to do.
    pub fn work_ahead(&mut self) -> bool {
        self.projects.values_mut().any(OpenProject::work_ahead)
    }

    /// All that is known so far, by the file.
    pub fn problems(&self) -> BTreeMap<PathBuf, Vec<Problem>> {
        let mut by_file: BTreeMap<PathBuf, Vec<Problem>> = BTreeMap::new();
        // Two projects, or two lone files, may share a header and its problems.
        for problem in IndexSet::<&Problem>::from_iter(self.projects.values().flat_map(OpenProject::problems)) {
            by_file.entry(problem.span.file.clone()).or_default().push(problem.clone());
        }
        by_file
    }

    /// One for each open project.
    pub fn statuses(&self) -> impl Iterator<Item = Status> {
        self.projects.values().map(OpenProject::status)
    }

    /// The project that answers for a file.
    fn project_of(&mut self, file: &Path) -> Reply<&mut OpenProject> {
        let home = self.documents.get(file).map_or_else(|| self.home_of(file), |document| document.home.clone());
        self.projects.get_mut(&home).ok_or_else(|| Refusal::Because(format!("`{}` is in no project", file.display())))
    }

    /// The default if no shader reads the file, as none reads a manifest.
    fn ask<T: Default>(
        &mut self,
        cursor: &Cursor,
        freshness: Freshness,
        question: impl FnOnce(&Inquiry, u32) -> Reply<T>,
    ) -> Reply<T> {
        self.project_of(&cursor.file).map_or(Ok(T::default()), |project| project.ask(cursor, freshness, question))
    }

    /// The same for each project that reads the file.
    fn ask_all(&mut self, cursor: &Cursor, question: impl Fn(&Inquiry, u32) -> Reply<Vec<Span>>) -> Reply<Vec<Span>> {
        let mut spans = Vec::new();
        for project in self.projects.values_mut() {
            spans.extend(project.ask(cursor, Freshness::Checked, &question)?);
        }
        spans.sort();
        spans.dedup();
        Ok(spans)
    }

    /// What the word or the directive at the cursor means.
    pub fn hover(&mut self, cursor: &Cursor) -> Reply<Option<Hover>> {
        self.ask(cursor, Freshness::SameDirectives, hover::at)
    }

    /// Every declaration that some permutation sees for the word at the cursor, or the file of an include.
    pub fn definitions(&mut self, cursor: &Cursor) -> Reply<Vec<Span>> {
        self.ask(cursor, Freshness::SameDirectives, meanings::definitions)
    }

    /// Every place that names what the word at the cursor does.
    pub fn references(&mut self, cursor: &Cursor, with_declarations: bool) -> Reply<Vec<Span>> {
        self.ask_all(cursor, |inquiry, offset| references::list(inquiry, offset, with_declarations))
    }

    /// The word at the cursor, if it is the shader's own.
    pub fn word_to_rename(&mut self, cursor: &Cursor) -> Reply<Option<Span>> {
        self.ask(cursor, Freshness::SameDirectives, rename::word)
    }

    /// The places that must become `new_name`. It is refused unless every permutation keeps its code.
    pub fn rename(&mut self, cursor: &Cursor, new_name: &str) -> Reply<Vec<Span>> {
        self.ask_all(cursor, |inquiry, offset| rename::places(inquiry, offset, new_name))
    }

    /// The names that could stand at the cursor and fit the letters before it, the nearest first.
    pub fn completions(&mut self, cursor: &Cursor) -> Reply<Vec<Completion>> {
        self.ask(cursor, Freshness::Any, completion::names)
    }

    /// The overloads of the call around the cursor.
    pub fn signatures(&mut self, cursor: &Cursor) -> Reply<Option<Signatures>> {
        self.ask(cursor, Freshness::Any, completion::signatures)
    }

    /// What a file declares in all its branches.
    pub fn symbols_in(&mut self, file: &Path) -> Reply<Vec<DeclaredSymbol>> {
        let start = Cursor { file: file.into(), point: Point::default() };
        self.ask(&start, Freshness::Any, |inquiry, _| Ok(symbols::of_file(inquiry)))
    }

    /// The declarations in all projects whose names have the letters of `query`, in that order.
    pub fn find_symbols(&mut self, query: &str) -> Reply<Vec<DeclaredSymbol>> {
        let mut found = Vec::new();
        for project in self.projects.values_mut() {
            found.extend(symbols::matching(&project.library(Freshness::Checked)?, query)?);
        }
        Ok(found)
    }

    /// For each shader, a permutation that takes the cursor's line, in the form that [`Self::pin`] takes.
    pub fn permutations_at(&mut self, cursor: &Cursor) -> Reply<Vec<String>> {
        self.ask(cursor, Freshness::SameDirectives, |inquiry, offset| Ok(pin::suggestions(inquiry, offset)))
    }

    /// Greys what one permutation of the file's project leaves out. It is named as in a `--used` file. None unpins.
    pub fn pin(&mut self, file: &Path, permutation: Option<String>) -> Reply<()> {
        self.project_of(file)?.pin(permutation)
    }

    /// What [`Self::pin`] was last given for the file's project.
    pub fn pinned(&mut self, file: &Path) -> Option<String> {
        self.project_of(file).ok()?.pinned.clone()
    }

    /// The text that the compiler gets for the pinned permutation, or else for one that takes the cursor's line.
    pub fn slice(&mut self, cursor: &Cursor) -> Reply<String> {
        let line = match self.pinned(&cursor.file) {
            Some(line) => Some(line),
            None => self.permutations_at(cursor)?.into_iter().next(),
        };
        let line = line.ok_or_else(|| Refusal::Because("no permutation of a manifest takes this line".into()))?;
        pin::slice(&self.project_of(&cursor.file)?.library(Freshness::SameDirectives)?, &line)
    }
}

fn manifest_in(folder: &Path) -> Option<Home> {
    folder.join(FILE_NAME).is_file().then(|| Home { folder: folder.into(), has_manifest: true })
}
