//! Remembers expansions that passed their limit, so that each permutation does not run them to it again.

use std::sync::OnceLock;

use super::macros::MacroId;
use super::outline::{Outline, Piece};
use super::{Preprocessor, Reads, Step};
use crate::base::diagnostic::{Finding, Location};
use crate::base::limits;
use crate::base::symbol::Symbol;

/// The expansions of one file that passed their limit. Unset until the first one, so that ordinary files pay nothing
/// for recording.
pub(super) type Runaways = OnceLock<Box<boxcar::Vec<Runaway>>>;

#[derive(Debug)]
pub(super) struct Runaway {
    /// Where the text or the condition starts.
    offset: u32,
    legacy_macros: bool,
    inputs: Vec<(Symbol, MacroId)>,
    reads: Reads,
    cost: usize,
    finding: Finding<Location>,
}

impl Preprocessor<'_> {
    /// Runs `expand` on a run of text or a condition, unless it is known to run away with the macros in force.
    #[inline]
    pub(super) fn unless_runaway<T>(
        &mut self,
        outline: &Outline,
        piece: &Piece,
        expand: impl FnOnce(&mut Self) -> Step<T>,
    ) -> Step<T> {
        // A `#line` changes the finding's place, and a directive among a macro's arguments shares that macro's limit.
        let stands_alone = self.line_marks.is_empty() && self.spent.expansion == 0;
        let known = if stands_alone { outline.runaways.get() } else { None };
        let Some(known) = known else {
            return expand(self).inspect_err(|_| {
                if self.spent.has_runaway() {
                    outline.runaways.get_or_init(Box::default);
                }
            });
        };
        if let Some((_, runaway)) = known.iter().find(|(_, runaway)| self.would_repeat(runaway, piece)) {
            self.reads.extend(&runaway.reads);
            return Err(self.stop(runaway.finding.clone()));
        }
        let outside_state = |this: &Self| (this.unrepeatable, this.probes.len(), this.next_piece());
        let (before, spent, mark) = (outside_state(self), self.spent.total, self.macros.start_recording());
        let (result, reads) = self.with_own_reads(expand);
        let is_repeatable = result.is_err() && self.spent.has_runaway() && outside_state(self) == before;
        if is_repeatable && let Some(finding) = self.findings.last() {
            known.push(Runaway {
                offset: piece.at.offset,
                legacy_macros: self.setup.legacy_macros,
                inputs: self.macros.reads_since(mark).collect(),
                reads,
                cost: self.spent.total - spent,
                finding: finding.clone(),
            });
        }
        self.macros.end_recording(mark);
        result
    }

    fn would_repeat(&self, runaway: &Runaway, piece: &Piece) -> bool {
        (runaway.offset, runaway.legacy_macros) == (piece.at.offset, self.setup.legacy_macros)
            && self.spent.total + runaway.cost <= limits::TOKENS
            && self.macros.holds(&runaway.inputs)
    }
}
