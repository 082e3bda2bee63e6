//! Whether the original source has what it takes to draw a warning that the compiler gave for a slice.

use std::ops::Range;

use super::{Files, Unit};
use crate::base::diagnostic::Anchor;
use crate::base::symbol::{Symbol, sym};
use crate::syntax::lex::{Position, Token, TokenFlags};
use crate::syntax::pool::Pool;

/// What a warning depends on besides the tokens of the slice.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WarningContext {
    /// Whether the statement was written out, or came from macros.
    Macros,
    /// That, and whether its `;` stands on a line of its own.
    Lines,
    /// Outside a function's body, on dead code and on which file holds the declaration.
    Uses,
    /// On macros anywhere in the function.
    Function,
}

impl Unit {
    /// Whether the original source draws a warning that the slice drew at this token.
    pub fn draws(&self, context: WarningContext, anchor: Anchor, files: &dyn Files, pool: &Pool) -> bool {
        let Some(occurrence) = self.occurrence_of(anchor, pool) else { return false };
        let (declaration, token) = (pool.declaration(occurrence.declaration), anchor.token as usize);
        let ends_statement = |symbol: &Symbol| matches!(*symbol, sym::SEMICOLON | sym::OPEN_BRACE | sym::CLOSE_BRACE);
        let (before, after) = declaration.tokens.split_at(token.min(declaration.tokens.len()));
        let start = before.iter().rposition(ends_statement).map_or(0, |end| end + 1);
        let end = before.len() + after.iter().position(ends_statement).map_or(after.len(), |end| end + 1);
        let positions = Vec::from_iter(occurrence.positions.iter());
        let written =
            |range: Range<usize>| as_written(declaration.tokens.get(range.clone())?, positions.get(range)?, files);
        match context {
            WarningContext::Macros => written(start..end).is_some(),
            WarningContext::Lines => written(start..end)
                .and_then(<[Token]>::last)
                .is_some_and(|last| !last.flags.contains(TokenFlags::LINE_START)),
            WarningContext::Uses => token >= declaration.head_length,
            WarningContext::Function => written(declaration.head_length..positions.len()).is_some(),
        }
    }
}

/// The tokens of a file that these are, if they stand there one after another with no macro among them.
fn as_written<'f>(symbols: &[Symbol], positions: &[Position], files: &'f dyn Files) -> Option<&'f [Token]> {
    let first = positions.first()?;
    let tokens = &files.open(first.file).file()?.tokens;
    let start = tokens.partition_point(|token| token.at.offset < first.offset);
    let written = tokens.get(start..start + symbols.len())?;
    let expected = symbols.iter().copied().zip(positions.iter().copied());
    written.iter().map(|token| (token.symbol, token.at)).eq(expected).then_some(written)
}
