//! Follows brackets in text that has not been expanded.

use crate::base::limits;
use crate::base::symbol::{Symbol, sym};

/// A macro may add as many again, and namespaces half the limit on nesting. Together they must stay within it.
const DEEPEST: usize = limits::NESTING / 8;

/// What closes each open bracket.
#[derive(Clone, Default, PartialEq)]
pub(super) struct Brackets(Vec<Symbol>);

impl Brackets {
    pub fn depth(&self) -> usize {
        self.0.len()
    }

    /// None if the brackets do not match, or if a macro could take them apart, as in `FIRST({, })`.
    pub fn read(&mut self, token: Symbol) -> Option<()> {
        match token {
            sym::OPEN_PAREN => self.0.push(sym::CLOSE_PAREN),
            sym::OPEN_BRACKET => self.0.push(sym::CLOSE_BRACKET),
            sym::OPEN_BRACE => self.0.push(sym::CLOSE_BRACE),
            sym::CLOSE_PAREN | sym::CLOSE_BRACKET | sym::CLOSE_BRACE if self.0.pop() != Some(token) => return None,
            sym::COMMA if self.0.last() != Some(&sym::CLOSE_PAREN) && self.0.contains(&sym::CLOSE_PAREN) => {
                return None;
            }
            _ => {}
        }
        (self.depth() <= DEEPEST).then_some(())
    }
}

pub(super) fn is_balanced(mut tokens: impl Iterator<Item = Symbol>) -> bool {
    let mut brackets = Brackets::default();
    tokens.all(|token| brackets.read(token).is_some()) && brackets.depth() == 0
}
