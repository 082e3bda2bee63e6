//! Places as an editor counts them.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use kiln_queries::base::diagnostic::Location;
use kiln_queries::syntax::preprocess::Outline;
use rustc_hash::FxHashSet;
use similar::{Algorithm, DiffTag, capture_diff_slices_deadline};

use crate::base::disk::real_path;

/// A comparison of two texts that takes longer than this counts the rest as replaced.
const DIFF_TIME: Duration = Duration::from_millis(5);

/// What a column counts.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub enum Encoding {
    Utf8,
    Utf16,
    Utf32,
}

/// Both count from 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[allow(missing_docs)]
pub struct Point {
    pub line: u32,
    pub column: u32,
}

/// Where a question is asked.
#[allow(missing_docs)]
pub struct Cursor {
    pub file: PathBuf,
    pub point: Point,
}

/// A stretch of a file.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[allow(missing_docs)]
pub struct Span {
    pub file: PathBuf,
    pub start: Point,
    pub end: Point,
}

/// The one path of a file, with links followed. The file need not be on the disk yet.
pub fn identify(path: &Path) -> PathBuf {
    match (real_path(path), path.parent().zip(path.file_name())) {
        (Ok(real), _) => real,
        (Err(_), Some((folder, name))) => identify(folder).join(name),
        (Err(_), None) => path.into(),
    }
}

/// Converts between the bytes of a source and an editor's points.
pub(super) struct Ruler {
    pub encoding: Encoding,
    /// The open files whose texts start with a byte order mark. The editor counts it, and a source does not have it.
    pub marked: FxHashSet<PathBuf>,
}

impl Ruler {
    fn width(&self, text: &str) -> u32 {
        (match self.encoding {
            Encoding::Utf8 => text.len(),
            _ if text.is_ascii() => text.len(),
            Encoding::Utf16 => text.encode_utf16().count(),
            Encoding::Utf32 => text.chars().count(),
        }) as u32
    }

    fn first_column(&self, file: &Path, line: u32) -> u32 {
        if line == 0 && self.marked.contains(file) { self.width("\u{feff}") } else { 0 }
    }

    /// A point past the end of its line, or of the text, stands for that end.
    pub fn offset(&self, text: &str, cursor: &Cursor) -> u32 {
        let Point { line, column } = cursor.point;
        let start = line_start(text, line);
        let (mut offset, mut counted) = (start, self.first_column(&cursor.file, line));
        for letter in text[start..].chars().take_while(|&letter| letter != '\n') {
            counted += self.width(letter.encode_utf8(&mut [0; 4]));
            if counted > column {
                break;
            }
            offset += letter.len_utf8();
        }
        offset as u32
    }

    pub fn span(&self, file: PathBuf, outline: &Outline, bytes: Range<u32>) -> Span {
        let text = &outline.source.text;
        let point = |offset: u32| {
            let offset = text.floor_char_boundary(offset as usize);
            let (line, start) = outline.line_at(offset as u32);
            Point { line, column: self.first_column(&file, line) + self.width(&text[start..offset]) }
        };
        Span { start: point(bytes.start), end: point(bytes.end), file }
    }

    /// `file` is the one that the location names.
    pub fn span_of(&self, file: PathBuf, location: &Location) -> Span {
        let line = location.line.saturating_sub(1);
        let point = |letters: u32| {
            let before: String = location.text.chars().take(letters as usize).collect();
            // A line that is too long to show has no text, and each of its letters counts as one.
            let unknown = letters - before.chars().count() as u32;
            Point { line, column: self.first_column(&file, line) + self.width(&before) + unknown }
        };
        let start = location.column.saturating_sub(1);
        Span { start: point(start), end: point(start + location.length), file }
    }
}

/// What an edit has done to the lines of a file.
pub(super) struct LineChange {
    /// Each stretch of lines that it has replaced, and the one that stands in its place.
    hunks: Vec<[Range<u32>; 2]>,
}

impl LineChange {
    pub fn between(old: &str, new: &str) -> Self {
        let (old, new) = (Vec::from_iter(old.split('\n')), Vec::from_iter(new.split('\n')));
        let steps = capture_diff_slices_deadline(Algorithm::Myers, &old, &new, Some(Instant::now() + DIFF_TIME));
        let changes = steps.iter().filter(|step| step.tag() != DiffTag::Equal);
        let lines = |range: Range<usize>| range.start as u32..range.end as u32;
        Self { hunks: changes.map(|step| [step.old_range(), step.new_range()].map(lines)).collect() }
    }

    pub fn has_replaced(&self, line: u32) -> bool {
        self.hunks.iter().any(|[old, _]| old.contains(&line))
    }

    /// Where an earlier line is now. A replaced one goes to the first in its place.
    pub fn follow(&self, line: u32) -> u32 {
        match self.hunks.iter().rfind(|[old, _]| old.start <= line) {
            Some([old, new]) if line >= old.end => line - old.end + new.end,
            Some([_, new]) => new.start,
            None => line,
        }
    }

    /// The lines that it has written, and for each deletion an empty range. Deletions come last.
    pub fn into_new_lines(self) -> Vec<Range<u32>> {
        let mut lines: Vec<Range<u32>> = self.hunks.into_iter().map(|[_, new]| new).collect();
        lines.sort_by_key(|lines| lines.is_empty());
        lines
    }
}

/// Where a line starts, or else the end of the text.
pub(super) fn line_start(text: &str, line: u32) -> usize {
    text.split_inclusive('\n').take(line as usize).map(str::len).sum()
}

/// Whether `name` has the letters of `typed` in that order, in any letter case.
pub(super) fn fits(name: &str, typed: &str) -> bool {
    let mut letters = name.chars();
    typed.chars().all(|wanted| letters.any(|letter| letter.eq_ignore_ascii_case(&wanted)))
}
