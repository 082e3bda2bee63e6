//! Reads a config file: its conditionals, and the braces that turn a line into many.

use std::ops::Range;
use std::path::{Path, PathBuf};

use kiln_queries::preprocess::join_path;

use super::options::Options;
use super::permutation::Permutation;
use crate::disk::{canonical_folder, slashed};
use crate::error::{Error, Result};
use crate::manifest::Document;

/// Each is held in memory, and may become a file.
const MOST_PERMUTATIONS: usize = 1 << 18;

const LINE_HINT: &str = "a line reads like `blur.hlsl -T ps -E main -D RADIUS={1,2}`, with no comment after it";

pub(super) struct Config {
    document: Document,
    /// As the user named it, and absolute.
    pub folder: PathBuf,
    pub root: PathBuf,
    /// Absolute.
    pub include_folders: Vec<String>,
    pub permutations: Vec<Permutation>,
    pub warnings: Vec<String>,
}

impl Config {
    pub fn error(&self, permutation: &Permutation, message: impl Into<String>, help: &str) -> Error {
        self.document.error(permutation.span.clone(), message, help)
    }
}

pub(super) fn read(options: &Options, path: &Path) -> Result<Config> {
    let document = Document::read(path)?;
    let folder = path.parent().unwrap_or(Path::new("")).to_owned();
    let root = canonical_folder(&folder)?;
    let base = slashed(&if options.has("ignoreConfigDir") { canonical_folder(Path::new(""))? } else { root.clone() });
    let source_folder = join_path(&base, &options.source_folder);
    let include_folders = options.include_folders.iter().map(|include| join_path(&base, include)).collect();
    let (lines, problems) = active_lines(&document.text, &options.defines);
    let warnings = problems.iter().map(|(line, problem)| format!("{}:{line}: {problem}", path.display())).collect();
    let mut permutations = Vec::new();
    for (span, line) in lines {
        let room = MOST_PERMUTATIONS - permutations.len();
        for text in expand(line, room).map_err(|(message, help)| document.error(span.clone(), message, help))? {
            let parsed = Permutation::parse(&text, span.clone(), options, &source_folder);
            permutations.extend(parsed.map_err(|message| document.error(span.clone(), message, LINE_HINT))?);
        }
    }
    Ok(Config { document, folder, root, include_folders, permutations, warnings })
}

type Line = (Range<usize>, String);

/// The shader lines that the conditionals leave, and by line number what is wrong with those.
fn active_lines(text: &str, defines: &[String]) -> (Vec<Line>, Vec<(usize, &'static str)>) {
    let (mut lines, mut problems) = (Vec::new(), Vec::new());
    let mut blocks: Vec<(usize, bool)> = Vec::new();
    let mut start = 0;
    for (written, number) in text.split_inclusive('\n').zip(1..) {
        let span = start..start + written.trim_end().len();
        start += written.len();
        let line = written.split_ascii_whitespace().collect::<Vec<_>>().join(" ");
        if line.is_empty() || line.starts_with("//") {
            continue;
        }
        if let Some((_, name)) = line.split_once("#ifdef") {
            blocks.push((number, defines.iter().any(|define| define == name.trim())));
        } else if line.contains("#if 1") || line.contains("#if 0") {
            blocks.push((number, line.contains("#if 1")));
        } else if line.contains("#endif") {
            if blocks.pop().is_none() {
                problems.push((number, "this `#endif` has no `#if`"));
            }
        } else if line.contains("#else") {
            match blocks.last_mut() {
                Some((_, holds)) => *holds = !*holds,
                None => problems.push((number, "this `#else` has no `#if`")),
            }
        } else if blocks.iter().all(|&(_, holds)| holds) {
            lines.push((span, line));
        }
    }
    problems.extend(blocks.iter().map(|&(number, _)| (number, "this `#if` has no `#endif`")));
    (lines, problems)
}

/// The leftmost group changes slowest. An error is a message and a hint.
fn expand(line: String, room: usize) -> std::result::Result<Vec<String>, (String, &'static str)> {
    let (mut pending, mut expanded) = (vec![line], Vec::new());
    while let Some(line) = pending.pop() {
        if expanded.len() + pending.len() >= room {
            let message = format!("a config may have at most {MOST_PERMUTATIONS} permutations");
            return Err((message, "the `axes` of a kiln.toml allow far more"));
        }
        match line.split_once('{') {
            None => expanded.push(line),
            Some((before, rest)) => {
                let unclosed = || ("a `{` has no `}`".into(), "list values as in `A={0,1}`; groups do not nest");
                let (group, after) = rest.split_once('}').ok_or_else(unclosed)?;
                pending.extend(group.rsplit(',').take(room).map(|piece| format!("{before}{piece}{after}")));
            }
        }
    }
    Ok(expanded)
}
