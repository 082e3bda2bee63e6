//! Every file that a compiler could read for a source, whatever its conditionals come to.
//!
//! This serves compilers whose language Kiln does not model. They differ in where they look for a file, so each name
//! is tried in every include folder and beside every file that is found.

use std::collections::BTreeMap;

use indexmap::IndexSet;
use kiln_queries::base::digest::Digest;
use kiln_queries::syntax::lex::Source;
use kiln_queries::syntax::preprocess::{Mounts, join_path};

use super::Backend;
use crate::base::sources::Sources;

#[derive(Default)]
pub(crate) struct Scan {
    /// The state of each path that could be tried, found or not.
    pub states: BTreeMap<String, Digest>,
    /// Whether a macro names an include, which a scan cannot follow.
    pub has_computed_include: bool,
}

/// Starts from `files`. `folders_of` gives the folders to search besides `folders`, for a file found at a path.
pub(crate) fn scan(
    files: Vec<String>,
    folders: Vec<String>,
    mounts: &Mounts,
    folders_of: impl Fn(&str, &Source) -> Vec<String>,
    backend: &dyn Backend,
    sources: &Sources,
) -> Scan {
    let mut folders: IndexSet<String> = folders.into_iter().collect();
    let (mut names, mut scanned) = (IndexSet::new(), IndexSet::new());
    let (mut scan, mut paths) = (Scan::default(), files);
    while !paths.is_empty() {
        for path in paths {
            if let Some(file) = sources.read(&path).file() {
                folders.extend(folders_of(&path, file));
                if scanned.insert(file.path) {
                    let code = without_comments(&file.text);
                    for operand in include_operands(&code) {
                        match file_name(operand) {
                            Some(name) => {
                                names.insert(name.to_owned());
                            }
                            None => scan.has_computed_include = true,
                        }
                    }
                    names.extend(backend.imports(&code));
                }
            }
            scan.states.insert(path.clone(), sources.state(&path));
        }
        let mounted = names.iter().filter_map(|name| Some(mounts.resolve(name)?.path()));
        let others: Vec<&String> = names.iter().filter(|name| mounts.resolve(name).is_none()).collect();
        let candidates =
            folders.iter().flat_map(|folder| others.iter().map(|name| join_path(folder, name))).chain(mounted);
        paths = candidates.filter(|path| !scan.states.contains_key(path)).collect();
    }
    scan
}

/// The folder of the file at `path`, spelled without `..`, so that a cycle of includes through `..` comes to an end.
pub(crate) fn folder_of(path: &str, sources: &Sources) -> String {
    let folder = path.rsplit_once('/').map_or("", |(folder, _)| folder);
    let mut parts = Vec::new();
    for part in folder.split('/') {
        if part == ".." && parts.last().is_some_and(|last| *last != "..") {
            parts.pop();
        } else {
            parts.push(part);
        }
    }
    let plain = parts.join("/");
    if plain == folder {
        return plain;
    }
    // After a link, `..` leads elsewhere than its spelling says.
    match sources.real_folder(folder) {
        Some(real) if sources.real_folder(&plain).as_ref() != Some(&real) => real,
        _ => plain,
    }
}

fn include_operands(code: &str) -> impl Iterator<Item = &str> {
    code.lines().filter_map(|line| line.trim_start().strip_prefix('#')?.trim_start().strip_prefix("include"))
}

fn file_name(operand: &str) -> Option<&str> {
    operand.trim_start().strip_prefix(['"', '<'])?.split(['"', '>']).next()
}

/// Also joins continued lines.
fn without_comments(text: &str) -> String {
    let text = text.replace("\r\n", "\n").replace('\r', "\n").replace("\\\n", "");
    let (mut code, mut is_quoted) = (String::new(), false);
    let mut rest = text.as_str();
    while let Some(character) = rest.chars().next() {
        if !is_quoted && rest.starts_with("//") {
            rest = rest.find('\n').map_or("", |end| &rest[end..]);
        } else if !is_quoted && let Some(comment) = rest.strip_prefix("/*") {
            rest = comment.split_once("*/").map_or("", |(_, after)| after);
            code.push(' ');
        } else {
            is_quoted = character != '\n' && (is_quoted ^ (character == '"' && !code.ends_with(['\\', '\''])));
            code.push(character);
            rest = &rest[character.len_utf8()..];
        }
    }
    code
}
