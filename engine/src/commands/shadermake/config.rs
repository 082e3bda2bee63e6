//! Reads a config file: its conditionals, and the permutations of the lines that they leave.

use std::ops::Range;
use std::path::{Path, PathBuf};

use kiln_queries::syntax::preprocess::join_path;

use super::braces::Braces;
use super::options::Options;
use super::permutation::Permutation;
use crate::base::disk::{canonical_folder, slashed};
use crate::base::document::Document;
use crate::base::error::{Error, Result};

/// Each is held in memory, and may become a file.
const MOST_PERMUTATIONS: usize = 1 << 18;
/// In the lines of all permutations together.
const MOST_BYTES: usize = 64 << 20;

const LIMIT_HINT: &str = "the `axes` of a kiln.toml allow far more";
const LINE_HINT: &str = "a line reads like `blur.hlsl -T ps -E main -D RADIUS={1,2}`, with no comment after it";

pub(super) struct Config {
    document: Document,
    /// The config's folder, as the user named it.
    pub folder: PathBuf,
    /// The same folder, absolute.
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

pub(super) fn read(options: &Options) -> Result<Config> {
    let path = &options.config;
    let document = Document::read(path)?.with_plain_line_ends();
    let folder = path.parent().unwrap_or(Path::new("")).to_owned();
    let root = canonical_folder(&folder)?;
    let base = slashed(&if options.ignores_config_folder { canonical_folder(Path::new(""))? } else { root.clone() });
    let source_folder = join_path(&base, &options.source_folder);
    let include_folders = options.include_folders.iter().map(|include| join_path(&base, include)).collect();
    let (lines, problems) = active_lines(&document.text, &options.defines);
    let warnings = problems.iter().map(|(line, problem)| format!("{}:{line}: {problem}", path.display())).collect();
    let (mut expanded, mut count, mut bytes) = (Vec::new(), 0usize, 0usize);
    for Line { span, text } in &lines {
        let error = |message: String, help| document.error(span.clone(), message, help);
        let unclosed = || error("a `{` has no `}`".into(), "list values as in `A={0,1}`; groups do not nest");
        let braces = Braces::parse(text).ok_or_else(unclosed)?;
        count = count.saturating_add(braces.count());
        bytes = bytes.saturating_add(braces.count().saturating_mul(braces.width()));
        if count > MOST_PERMUTATIONS {
            return Err(error(format!("a config may have at most {MOST_PERMUTATIONS} permutations"), LIMIT_HINT));
        }
        if bytes > MOST_BYTES {
            return Err(error(format!("a config may expand to at most {} MiB", MOST_BYTES >> 20), LIMIT_HINT));
        }
        expanded.push((span, braces));
    }
    let mut permutations = Vec::with_capacity(count);
    for (span, braces) in expanded {
        for text in braces.lines() {
            let parsed = Permutation::parse(&text, span.clone(), options, &source_folder);
            permutations.extend(parsed.map_err(|message| document.error(span.clone(), message, LINE_HINT))?);
        }
    }
    Ok(Config { document, folder, root, include_folders, permutations, warnings })
}

struct Line {
    span: Range<usize>,
    /// With each run of white space as one blank.
    text: String,
}

/// An open conditional.
struct Block {
    line_number: usize,
    holds: bool,
    /// Whether all the blocks around it hold.
    is_reached: bool,
}

/// The shader lines that the conditionals leave, and by line number what is wrong with those.
fn active_lines(text: &str, defines: &[String]) -> (Vec<Line>, Vec<(usize, &'static str)>) {
    let (mut lines, mut problems) = (Vec::new(), Vec::new());
    let mut blocks: Vec<Block> = Vec::new();
    let mut start = 0;
    for (written, number) in text.split_inclusive('\n').zip(1..) {
        let span = start..start + written.trim_end().len();
        start += written.len();
        let line = written.split_ascii_whitespace().collect::<Vec<_>>().join(" ");
        if line.is_empty() || line.starts_with("//") {
            continue;
        }
        let is_reached = blocks.last().is_none_or(|block| block.is_reached && block.holds);
        let open = |holds| Block { line_number: number, holds, is_reached };
        if let Some((_, name)) = line.split_once("#ifdef") {
            blocks.push(open(defines.iter().any(|define| define == name.trim())));
        } else if line.contains("#if 1") || line.contains("#if 0") {
            blocks.push(open(line.contains("#if 1")));
        } else if line.contains("#endif") {
            if blocks.pop().is_none() {
                problems.push((number, "this `#endif` has no `#if`"));
            }
        } else if line.contains("#else") {
            match blocks.last_mut() {
                Some(block) => block.holds = !block.holds,
                None => problems.push((number, "this `#else` has no `#if`")),
            }
        } else if is_reached {
            lines.push(Line { span, text: line });
        }
    }
    problems.extend(blocks.iter().map(|block| (block.line_number, "this `#if` has no `#endif`")));
    (lines, problems)
}
