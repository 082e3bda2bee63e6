//! Places as an editor counts them.

use std::ops::Range;
use std::path::{Path, PathBuf};

use kiln_queries::base::diagnostic::Location;
use kiln_queries::syntax::preprocess::Outline;
use rustc_hash::FxHashSet;

use crate::base::disk::real_path;

/// What a column counts.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub enum Encoding {
    Utf8,
    Utf16,
    Utf32,
}

/// Both count from 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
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
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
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
        let start: usize = text.split_inclusive('\n').take(line as usize).map(str::len).sum();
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

/// The lines that an edit has replaced, and those that stand in their place.
pub(super) struct LineChange {
    pub old: Range<u32>,
    pub new: Range<u32>,
}

impl LineChange {
    pub fn between(old: &str, new: &str) -> Self {
        let (old, new) = (Vec::from_iter(old.split('\n')), Vec::from_iter(new.split('\n')));
        let head = old.iter().zip(&new).take_while(|(a, b)| a == b).count();
        let tail = old[head..].iter().rev().zip(new[head..].iter().rev()).take_while(|(a, b)| a == b).count();
        Self { old: head as u32..(old.len() - tail) as u32, new: head as u32..(new.len() - tail) as u32 }
    }

    /// Where an earlier line is now. A replaced one goes to the first in its place.
    pub fn follow(&self, line: u32) -> u32 {
        if line >= self.old.end { line - self.old.end + self.new.end } else { line.min(self.old.start) }
    }
}

/// Whether `name` has the letters of `typed` in that order, in any letter case.
pub(super) fn fits(name: &str, typed: &str) -> bool {
    let mut letters = name.chars();
    typed.chars().all(|wanted| letters.any(|letter| letter.eq_ignore_ascii_case(&wanted)))
}
