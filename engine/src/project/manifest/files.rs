//! The source files that the `[[shader]]` tables name, by path or by pattern, and what each shader is called.

use std::ops::Range;
use std::path::{Path, PathBuf};

use glob::{MatchOptions, Pattern};
use indexmap::IndexMap;
use kiln_queries::syntax::preprocess::join_path;
use rustc_hash::{FxHashMap, FxHashSet};
use toml::Spanned;

use super::schema::{OneOrMore, ShaderTable};
use super::{Input, Reader};
use crate::base::error::Result;

/// Letter case counts on every system, or `*CS.hlsl` would match `physics.hlsl`. A wildcard matches no hidden file.
const MATCHING: MatchOptions =
    MatchOptions { case_sensitive: true, require_literal_separator: true, require_literal_leading_dot: true };

/// One source file of a table.
pub(super) struct SourceFile {
    pub path: String,
    /// Of the path or pattern in the manifest.
    pub span: Range<usize>,
    /// Its name without the extension. For a match of a pattern, the folders that wildcards matched come first.
    stem: String,
}

/// For each table, its files. A pattern leaves out those that any table names outright.
pub(super) fn of_tables(tables: &[ShaderTable], reader: &mut Reader) -> Result<Vec<Vec<SourceFile>>> {
    let folder = reader.project.folder.clone();
    let is_pattern = |text: &str| (text.contains(['*', '?']) || text.starts_with('!')) && !folder.join(text).exists();
    let all_written = tables.iter().flat_map(written);
    let named: FxHashSet<String> =
        all_written.filter(|(text, _)| !is_pattern(text)).map(|(text, _)| text.to_lowercase()).collect();
    let mut all = Vec::new();
    for table in tables {
        let mut files: IndexMap<String, SourceFile> = IndexMap::new();
        for (text, span) in written(table) {
            let error = |message: String| {
                reader.document.error(span.clone(), message, "`*` stays in one folder, and `**` crosses any")
            };
            if !is_pattern(&text) {
                let stem = without_extension(text.rsplit('/').next().unwrap_or_default());
                files.insert(text.clone(), SourceFile { path: text, span, stem });
                continue;
            }
            let pattern = Pattern::new(text.trim_start_matches('!')).map_err(|problem| error(problem.msg.into()))?;
            if text.starts_with('!') {
                files.retain(|path, _| !pattern.matches_with(path, MATCHING));
                continue;
            }
            let nothing = error(format!("no file matches `{text}`"));
            let fixed_length = text
                .find(['*', '?', '['])
                .and_then(|wildcard| text[..wildcard].rfind('/'))
                .map_or(0, |slash| slash + 1);
            let (fixed, wild) = text.split_at(fixed_length);
            let mut found = Vec::new();
            search(&folder.join(fixed), "", &wild.split('/').collect::<Vec<_>>(), &mut found, reader);
            if found.is_empty() {
                return Err(nothing);
            }
            found.sort();
            for below in found {
                let path = format!("{fixed}{below}");
                if !named.contains(&path.to_lowercase()) {
                    files
                        .insert(path.clone(), SourceFile { path, span: span.clone(), stem: without_extension(&below) });
                }
            }
        }
        all.push(files.into_values().collect());
    }
    Ok(all)
}

/// A table's paths and patterns, with forward slashes.
fn written(table: &ShaderTable) -> Vec<(String, Range<usize>)> {
    OneOrMore::words(&table.file).iter().map(|text| (join_path("", text.get_ref()), text.span())).collect()
}

fn without_extension(path: &str) -> String {
    Path::new(path).with_extension("").to_string_lossy().into_owned()
}

/// Adds the files in `start/below` that match the pattern's remaining `parts`, by their paths from `start`.
fn search(start: &Path, below: &str, parts: &[&str], found: &mut Vec<String>, reader: &mut Reader) {
    let Some((part, rest)) = parts.split_first() else { return };
    let Ok(pattern) = Pattern::new(part) else { return };
    let folder: PathBuf = Path::new(".").join(start).join(below);
    let is_recursive = *part == "**";
    (reader.observer)(Input::Entries(
        &folder,
        &EntryPattern { pattern: pattern.clone(), only_folders: !rest.is_empty() },
    ));
    reader.project.searched_folders.push(folder.clone());
    if is_recursive {
        search(start, below, if rest.is_empty() { &["*"] } else { rest }, found, reader);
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
                search(start, &path, parts, found, reader);
            }
        } else if rest.is_empty() {
            found.extend(entry.path().is_file().then_some(path));
        } else if entry.path().is_dir() {
            search(start, &path, rest, found, reader);
        }
    }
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

/// By default a shader is called after its file, with as much of its entry and profile as it takes to tell it apart.
pub(super) struct DefaultNames {
    /// How many unnamed shaders have each beginning of a name.
    counts: FxHashMap<Vec<String>, usize>,
}

impl DefaultNames {
    pub fn new(tables: &[ShaderTable], files: &[Vec<SourceFile>]) -> Self {
        let mut counts = FxHashMap::default();
        for (table, files) in tables.iter().zip(files).filter(|(table, _)| table.name.is_none()) {
            for entry in table.entries() {
                for parts in files.iter().map(|file| Self::parts(table, file, entry.get_ref())) {
                    *counts.entry(parts[..1].to_vec()).or_default() += 1;
                    *counts.entry(parts[..2].to_vec()).or_default() += 1;
                }
            }
        }
        Self { counts }
    }

    fn parts(table: &ShaderTable, file: &SourceFile, entry: &str) -> [String; 3] {
        [file.stem.clone(), entry.into(), table.profile.get_ref().clone()]
    }

    /// In a `name`, `{file}` stands for what the default would begin with, and `{entry}` for the entry point. Several
    /// entry points under a name without that are told apart as by default.
    pub fn name_of(&self, table: &ShaderTable, file: &SourceFile, entry: &str) -> Spanned<String> {
        if let Some(name) = &table.name {
            let mut pattern = name.get_ref().clone();
            if table.entries().len() > 1 && !pattern.contains("{entry}") {
                pattern += "_{entry}";
            }
            return Spanned::new(name.span(), pattern.replace("{entry}", entry).replace("{file}", &file.stem));
        }
        let parts = Self::parts(table, file, entry);
        let length = (1..3).find(|&length| self.counts.get(&parts[..length]) == Some(&1)).unwrap_or(3);
        Spanned::new(file.span.clone(), parts[..length].join("_"))
    }
}
