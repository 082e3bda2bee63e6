//! Every file that a compiler could read for a source, whatever its conditionals come to.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use indexmap::IndexSet;
use kiln_queries::base::digest::Digest;
use kiln_queries::syntax::preprocess::{Lookup, join_path};

use crate::disk::{Disk, slashed};

/// The state of each path that could be tried, found or not. None if a macro names an include.
///
/// Compilers differ in where they look, so each name is tried in `folders` and beside every file that is found.
pub(super) fn closure(
    source: &str,
    folders: Vec<PathBuf>,
    is_slang: bool,
    disk: &Disk,
) -> Option<BTreeMap<String, Digest>> {
    let mut folders: IndexSet<String> = folders.iter().map(|folder| slashed(folder)).collect();
    let (mut names, mut scanned) = (IndexSet::new(), IndexSet::new());
    let mut states = BTreeMap::new();
    let mut paths = vec![source.to_owned()];
    while !paths.is_empty() {
        for path in paths {
            let content = disk.read(&path);
            if matches!(content, Lookup::Unreadable(_)) {
                return None;
            }
            if let Some(file) = content.file() {
                // Only real folders are added, so that a cycle through `..` comes to an end.
                let folder = Path::new(&path).parent().and_then(|folder| dunce::canonicalize(folder).ok());
                let target = dunce::canonicalize(disk.root().join(file.path.as_str())).ok();
                folders
                    .extend(folder.as_deref().into_iter().chain(target.as_deref().and_then(Path::parent)).map(slashed));
                if scanned.insert(file.path) {
                    let code = without_comments(&file.text);
                    names.extend(included(&code)?);
                    if is_slang {
                        names.extend(imported(&code));
                    }
                }
            }
            states.insert(path.clone(), disk.state(&path));
        }
        let candidates = folders.iter().flat_map(|folder| names.iter().map(|name| join_path(folder, name)));
        paths = candidates.filter(|path| !states.contains_key(path)).collect();
    }
    Some(states)
}

fn included(code: &str) -> Option<Vec<String>> {
    let operands =
        code.lines().filter_map(|line| line.trim_start().strip_prefix('#')?.trim_start().strip_prefix("include"));
    operands
        .map(|operand| Some(operand.trim_start().strip_prefix(['"', '<'])?.split(['"', '>']).next()?.into()))
        .collect()
}

/// The files that Slang's module declarations may stand for.
fn imported(code: &str) -> Vec<String> {
    let mut names = Vec::new();
    for keyword in ["import", "__include", "implementing"] {
        for rest in code.split(keyword).skip(1).filter(|rest| rest.starts_with(|c: char| c.is_whitespace() || c == '"'))
        {
            let operand = rest.split(';').next().unwrap_or_default().trim();
            let stem = match operand.strip_prefix('"') {
                Some(quoted) => quoted.trim_end_matches('"').to_owned(),
                None => operand.replace('.', "/").split_whitespace().collect(),
            };
            for stem in [stem.replace('_', "-"), stem] {
                names.extend(["", ".slang", ".slang-module"].map(|extension| format!("{stem}{extension}")));
            }
        }
    }
    names
}

/// Also joins continued lines.
fn without_comments(text: &str) -> String {
    let text = text.replace("\r\n", "\n").replace('\r', "\n").replace("\\\n", "");
    let (mut code, mut is_quoted) = (String::new(), false);
    let mut rest = text.as_str();
    while let Some(character) = rest.chars().next() {
        if !is_quoted && rest.starts_with("//") {
            rest = rest.find('\n').map_or("", |end| &rest[end..]);
        } else if let Some(comment) = rest.strip_prefix("/*").filter(|_| !is_quoted) {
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
