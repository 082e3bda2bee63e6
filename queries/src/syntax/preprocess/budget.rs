//! Counts the preprocessor's work toward the limits on tokens.

use super::{Preprocessor, Step, Stopped};
use crate::base::diagnostic::{Finding, Lint, Location};
use crate::base::limits::{EXPANSION_TOKENS, SHOWN_LINE_BYTES, TOKENS};
use crate::syntax::lex::{Position, Token};

/// What a warning counts as besides its text: about its size in memory, in tokens.
const WARNING_COST: usize = 32;

#[derive(Default)]
pub(super) struct Budget {
    pub total: usize,
    /// The part of `total` that the current directive or outermost macro call has used.
    pub expansion: usize,
}

impl Budget {
    /// Whether one expansion passed its own limit while the total is still in bounds. That failure does not depend on
    /// the code before it.
    pub fn has_runaway(&self) -> bool {
        self.expansion > EXPANSION_TOKENS && self.total <= TOKENS
    }
}

pub(super) fn cost(tokens: &[Token]) -> usize {
    tokens.iter().map(|token| token.symbol.cost()).sum()
}

impl Preprocessor<'_> {
    #[inline]
    pub(super) fn spend(&mut self, tokens: usize, at: Position) -> Step<()> {
        self.spent.total += tokens;
        if self.spent.total > TOKENS { Err(self.out_of_tokens(at)) } else { Ok(()) }
    }

    #[inline]
    pub(super) fn spend_on_expansion(&mut self, tokens: usize, at: Position) -> Step<()> {
        self.spend(tokens, at)?;
        self.spent.expansion += tokens;
        if self.spent.expansion > EXPANSION_TOKENS { Err(self.out_of_tokens(at)) } else { Ok(()) }
    }

    /// Reports something that preprocessing goes on after. Each report holds a copy of its line, so it has a cost.
    pub(super) fn warn(&mut self, finding: Finding<Location>, at: Position) -> Step<()> {
        let line_bytes = |at: &Location| if at.text.is_empty() { SHOWN_LINE_BYTES } else { at.text.len() };
        let bytes = finding.message.len() + finding.labels.iter().map(|(at, _)| line_bytes(at)).sum::<usize>();
        self.spend_on_expansion(WARNING_COST + bytes, at)?;
        self.findings.push(finding);
        Ok(())
    }

    #[cold]
    fn out_of_tokens(&mut self, at: Position) -> Stopped {
        let message = if self.spent.has_runaway() {
            format!("this macro expands to more than {EXPANSION_TOKENS} tokens")
        } else {
            format!("the shader expands to more than {TOKENS} tokens")
        };
        self.past_limit(at, message)
    }

    pub(super) fn past_limit(&mut self, at: Position, message: String) -> Stopped {
        let help = "look for a macro or include that multiplies itself";
        self.stop(self.finding(Lint::LimitExceeded, at, message).help(help))
    }
}
