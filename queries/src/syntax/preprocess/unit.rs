//! One preprocessed permutation, and the way back from its tokens to lines of source.

use super::files::{Files, Probe};
use super::macros::MacroOrigin;
use super::outline::BranchKey;
use crate::base::diagnostic::{Anchor, Finding, Lint, Location};
use crate::base::symbol::Symbol;
use crate::syntax::declarations::{Chunk, DeclarationId, Occurrence};
use crate::syntax::lex::{Position, token_length};
use crate::syntax::pool::Pool;

#[derive(Debug)]
pub struct Unit {
    pub(super) chunks: Vec<Chunk>,
    pub(super) line_marks: Vec<LineMark>,
    /// Every path tried, found or not, without repeats.
    pub probes: Vec<Probe>,
    /// Paths at which a file was found in another letter case, and a later folder had the exact name.
    pub passed_over: Vec<Symbol>,
    pub reads: Reads,
    pub findings: Vec<Finding<Location>>,
    /// An error ended preprocessing, so the declarations are not all there.
    pub failed: bool,
    /// `probes` and `reads` cover all that the compiler could read, so it can be asked even if this has failed.
    pub has_all_inputs: bool,
    /// The compiler may take other branches, so no finding about these declarations is sure.
    pub is_guessed: bool,
    /// No slice can stand for the source.
    pub needs_original: bool,
    /// How many includes were followed.
    pub includes: usize,
    /// A measure of the memory that this unit has added to its database, in parsed tokens.
    pub weight: usize,
}

/// What the result depends on, besides the top level of its files.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Reads {
    /// In the order in which they were first read.
    pub axes: smallvec::SmallVec<[u16; 24]>,
    /// A bit for each of [`super::predefined::NAMES`].
    pub predefined: u64,
    /// Those that were taken.
    pub branches: Vec<BranchKey>,
    /// Comparing tokens cannot tell whether an edit changes it. It uses `__LINE__` or `#line`, failed, rests on a guess,
    /// is near a limit, or has declarations that do not end where its files' brackets and semicolons suggest.
    pub whole_text: bool,
}

impl Reads {
    pub(super) fn note(&mut self, origin: MacroOrigin) {
        match origin {
            MacroOrigin::Axis { index, .. } => self.note_axis(index),
            MacroOrigin::Compiler(index) => self.predefined |= 1 << index,
            MacroOrigin::Text => {}
        }
    }

    fn note_axis(&mut self, index: u16) {
        if !self.axes.contains(&index) {
            self.axes.push(index);
        }
    }

    /// Removes repeats.
    pub(super) fn tidy(&mut self) {
        self.branches.sort_unstable();
        self.branches.dedup();
    }

    pub(super) fn extend(&mut self, other: &Self) {
        for &index in &other.axes {
            self.note_axis(index);
        }
        self.predefined |= other.predefined;
        self.branches.extend(&other.branches);
        self.whole_text |= other.whole_text;
    }
}

/// A `#line` directive that was carried out.
#[derive(Debug)]
pub(crate) struct LineMark {
    pub at: Position,
    pub line: u32,
    pub name: Option<String>,
}

impl Unit {
    /// Takes over the files that another pass over the same source tried.
    pub(super) fn add_inputs_of(&mut self, other: Unit) {
        self.probes.extend(other.probes);
        self.probes.sort_unstable();
        self.probes.dedup();
        self.passed_over.extend(other.passed_over);
        let limit = other.findings.into_iter().find(|finding| finding.lint == Lint::LimitExceeded);
        if let Some(finding) = limit {
            (self.failed, self.has_all_inputs) = (true, false);
            self.findings.retain(|earlier| earlier.lint != Lint::LimitExceeded);
            self.findings.push(finding);
        }
    }

    pub(super) fn occurrence_of(&self, anchor: Anchor, pool: &Pool) -> Option<&Occurrence> {
        self.occurrences().find(|occurrence| pool.declaration(occurrence.declaration).owns(anchor))
    }

    pub(crate) fn occurrences(&self) -> impl Iterator<Item = &Occurrence> {
        self.chunks.iter().flat_map(|chunk| chunk.iter())
    }

    pub fn declarations(&self) -> impl Iterator<Item = DeclarationId> {
        self.occurrences().map(|occurrence| occurrence.declaration)
    }

    pub(crate) fn position_of(&self, anchor: Anchor, pool: &Pool) -> Option<Position> {
        self.occurrence_of(anchor, pool)?.positions.get(anchor.token as usize)
    }

    /// Where an anchor's token stands in this permutation's source.
    pub fn locate(&self, anchor: Anchor, files: &dyn Files, pool: &Pool) -> Option<Location> {
        let occurrence = self.occurrence_of(anchor, pool)?;
        let mut at = occurrence.positions.get(anchor.token as usize)?;
        if anchor.inside > 0 {
            let literal = *pool.declaration(occurrence.declaration).tokens.get(anchor.token as usize)?;
            if let Some(spelled) = self.find_spelling(literal, at, files) {
                at = Position { offset: spelled.offset + anchor.inside, ..spelled };
            }
        }
        Some(self.location_of(at, files))
    }

    pub(crate) fn location_of(&self, at: Position, files: &dyn Files) -> Location {
        locate(at, files, &self.line_marks)
    }

    /// Where a token is written out. One that a macro produced stands at the macro's call, not in its definition.
    fn find_spelling(&self, symbol: Symbol, near: Position, files: &dyn Files) -> Option<Position> {
        let outlines = self.probes.iter().filter_map(|(path, _)| files.open(*path).file());
        let places =
            outlines.flat_map(|outline| &outline.tokens).filter(|token| token.symbol == symbol).map(|token| token.at);
        places.min_by_key(|at| (at.file != near.file, at.file.as_str(), near.offset.wrapping_sub(at.offset)))
    }
}

/// The file and line of a position, as `#line` directives have changed them.
pub(super) fn presumed<'m>(at: Position, files: &dyn Files, line_marks: &'m [LineMark]) -> (&'m str, u32) {
    let line_at = |offset| files.open(at.file).file().map_or(0, |outline| outline.line_at(offset).0);
    match line_marks.iter().rfind(|mark| mark.at.file == at.file && mark.at.offset < at.offset) {
        Some(mark) => {
            let line = mark.line.saturating_add(line_at(at.offset) - line_at(mark.at.offset)).saturating_sub(1);
            (mark.name.as_deref().unwrap_or(at.file.as_str()), line)
        }
        None => (at.file.as_str(), line_at(at.offset) + 1),
    }
}

pub(crate) fn locate(at: Position, files: &dyn Files, line_marks: &[LineMark]) -> Location {
    let (text, offset) = files.open(at.file).file().map_or(("", 0), |outline| {
        let (_, line_start) = outline.line_at(at.offset);
        (&outline.source.text[line_start..], at.offset as usize - line_start)
    });
    let length = token_length(text.get(offset..).unwrap_or_default());
    let (file, line) = presumed(at, files, line_marks);
    Location { line, ..Location::of_span(file, text, offset..offset + length) }
}
