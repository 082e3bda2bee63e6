//! Finds the files that a manifest names by path or by pattern, and notes all that the manifest thus depends on.

use std::ops::Range;
use std::path::{Path, PathBuf};

use glob::{MatchOptions, Pattern};
use indexmap::IndexMap;
use kiln_queries::syntax::preprocess::join_path;
use toml::Spanned;

use super::origin::Origin;
use crate::base::document::Document;
use crate::base::error::{Error, Result};
use crate::base::memory::MemoryFiles;

/// Letter case counts on every system, or `*CS.hlsl` would match `physics.hlsl`. A wildcard matches no hidden file.
const MATCHING: MatchOptions =
    MatchOptions { case_sensitive: true, require_literal_separator: true, require_literal_leading_dot: true };
const PATTERN_HINT: &str = "`*` stays in one folder, and `**` crosses any";

/// Something that is about to be read, besides the manifest itself.
pub(crate) enum Input<'a> {
    File(&'a Path),
    /// Some entries of a folder.
    Entries(&'a Path, &'a EntryPattern),
}

/// The entries of one folder that a pattern looks at.
#[derive(Clone)]
pub(crate) struct EntryPattern {
    pattern: Pattern,
    only_folders: bool,
}

impl EntryPattern {
    /// Whether an entry that has appeared or gone at `path` could change what matches.
    pub fn concerns(&self, path: &Path) -> bool {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        self.pattern.matches_with(&name, MATCHING) && (!self.only_folders || path.is_dir())
    }
}

pub(super) struct Finder<'a> {
    /// The project's folder, as the user named it.
    pub folder: PathBuf,
    observer: &'a dyn Fn(Input),
    unsaved: &'a MemoryFiles,
    /// The files that have been read.
    pub files: Vec<PathBuf>,
    /// The folders in which a new file could change the project.
    pub searched_folders: Vec<PathBuf>,
}

/// A file that a path names, or that a pattern has matched.
pub(super) struct Found {
    /// From the project's folder.
    pub path: String,
    /// Of the path or the pattern.
    pub span: Range<usize>,
    /// The end of the path of a match, from the part that has the pattern's first wildcard.
    pub matched: Option<String>,
}

/// What some paths and patterns come to.
pub(super) struct Listing {
    pub files: Vec<Found>,
    /// The patterns that match no file.
    pub barren: Vec<Spanned<String>>,
}

impl Listing {
    /// The files, unless a pattern matches none.
    pub fn complete(self, origin: &Origin) -> Result<Vec<Found>> {
        match self.barren.first() {
            Some(pattern) => {
                Err(origin.document.error(pattern.span(), format!("no file matches `{pattern}`"), PATTERN_HINT))
            }
            None => Ok(self.files),
        }
    }
}

impl<'a> Finder<'a> {
    pub fn new(folder: PathBuf, observer: &'a dyn Fn(Input), unsaved: &'a MemoryFiles) -> Self {
        Self { folder, observer, unsaved, files: Vec::new(), searched_folders: Vec::new() }
    }

    pub fn read(&self, path: &Path) -> Result<Document> {
        Document::read_over(path, self.unsaved)
    }

    /// Whether an editor's text has stood in for a file that has other words.
    pub fn is_unsaved(&self, document: &Document) -> bool {
        let path = Path::new(&document.path);
        self.unsaved.text_at(path).is_some()
            && !Document::read(path).is_ok_and(|it| it.text.lines().eq(document.text.lines()))
    }

    /// Notes a file that is about to be read, or that may be missing, and returns its place on the disk.
    pub fn depend_on(&mut self, path: impl AsRef<Path>) -> PathBuf {
        let path = self.folder.join(path);
        (self.observer)(Input::File(&path));
        if path.exists() {
            self.files.push(path.clone());
        } else {
            self.searched_folders
                .extend(Path::new(".").join(&path).ancestors().find(|it| it.is_dir()).map(Path::to_owned));
        }
        path
    }

    /// A pattern that starts with `!` takes earlier files away.
    pub fn list(&mut self, written: &[Spanned<String>], origin: &Origin) -> Result<Listing> {
        let start = self.folder.join(&origin.folder);
        let mut files: IndexMap<String, Found> = IndexMap::new();
        let mut barren = Vec::new();
        for word in written {
            let text = join_path("", word.get_ref());
            let found = |path: &str, matched| Found { path: origin.path(path), span: word.span(), matched };
            if !(text.contains(['*', '?']) || text.starts_with('!')) || start.join(&text).exists() {
                files.insert(text.clone(), found(&text, None));
                continue;
            }
            let refuse = |problem: glob::PatternError| -> Error {
                origin.document.error(word.span(), problem.msg, PATTERN_HINT)
            };
            let pattern = Pattern::new(text.trim_start_matches('!')).map_err(refuse)?;
            if text.starts_with('!') {
                files.retain(|path, _| !pattern.matches_with(path, MATCHING));
                continue;
            }
            let wildcard = text.find(['*', '?', '[']).unwrap_or_default();
            let (fixed, wild) = text.split_at(text[..wildcard].rfind('/').map_or(0, |slash| slash + 1));
            let mut matches = Vec::new();
            self.search(&start.join(fixed), "", &Vec::from_iter(wild.split('/')), &mut matches);
            if matches.is_empty() {
                barren.push(Spanned::new(word.span(), text.clone()));
            }
            matches.sort();
            for below in matches {
                files.entry(format!("{fixed}{below}")).or_insert_with_key(|path| found(path, Some(below)));
            }
        }
        Ok(Listing { files: files.into_values().collect(), barren })
    }

    /// Adds the files in `start/below` that match the pattern's remaining `parts`, by their paths from `start`.
    fn search(&mut self, start: &Path, below: &str, parts: &[&str], found: &mut Vec<String>) {
        let Some((part, rest)) = parts.split_first() else { return };
        let Ok(pattern) = Pattern::new(part) else { return };
        let folder: PathBuf = Path::new(".").join(start).join(below);
        let is_recursive = *part == "**";
        (self.observer)(Input::Entries(
            &folder,
            &EntryPattern { pattern: pattern.clone(), only_folders: !rest.is_empty() },
        ));
        self.searched_folders.push(folder.clone());
        if is_recursive {
            self.search(start, below, if rest.is_empty() { &["*"] } else { rest }, found);
        }
        for entry in folder.read_dir().into_iter().flatten().flatten() {
            let name = entry.file_name().to_string_lossy().into_owned();
            if !pattern.matches_with(&name, MATCHING) {
                continue;
            }
            let path = join_path(below, &name);
            if is_recursive {
                // A link could lead in a circle.
                if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                    self.search(start, &path, parts, found);
                }
            } else if rest.is_empty() {
                found.extend(entry.path().is_file().then_some(path));
            } else if entry.path().is_dir() {
                self.search(start, &path, rest, found);
            }
        }
    }
}
