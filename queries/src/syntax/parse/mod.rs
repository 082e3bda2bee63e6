//! A tolerant parser for HLSL 2016 to 2021.
//!
//! It sees one declaration and no symbol table, so that a parse can be shared between permutations. Where the
//! grammar needs to know whether a name is a type, the shape of the following tokens decides. What it does not
//! understand becomes an [`Opaque`] item or statement.

mod annotation;
mod ast;
mod expression;
mod item;
mod modifiers;
mod statement;
mod types;

pub use ast::*;
pub use expression::{ANY_OPERATOR, binary_precedence, is_assignment};
pub use item::is_technique;
pub use modifiers::Modifiers;
pub use statement::Statements;

use crate::base::limits;
use crate::base::symbol::{Class, Symbol, sym};

pub fn is_macro_definition(tokens: &[Symbol]) -> bool {
    tokens.first().is_some_and(|first| first.as_str().starts_with("#define"))
}

pub fn declaration(tokens: &[Symbol]) -> Vec<Item> {
    if is_macro_definition(tokens) {
        return vec![Item::Ignored];
    }
    Parser::new(tokens, 0..tokens.len()).items()
}

/// How many tokens the parser may read, counting repeats: 64 times the length of a short text, and about 8 times that
/// of a long one. The factors are guesses.
fn fuel(tokens: usize) -> usize {
    (tokens * 64).min((1 << 18) + tokens * 8)
}

/// How a token changes the depth of brackets.
pub fn bracket_step(symbol: Symbol) -> i32 {
    i32::from(matches!(symbol, sym::OPEN_PAREN | sym::OPEN_BRACKET | sym::OPEN_BRACE))
        - i32::from(matches!(symbol, sym::CLOSE_PAREN | sym::CLOSE_BRACKET | sym::CLOSE_BRACE))
}

/// How many tokens after `opening` its group closes. A token that opens no group closes at once.
fn distance_to_closing(tokens: &[Symbol], opening: usize) -> Option<usize> {
    let mut depth = 0;
    let closes = |&token: &Symbol| {
        depth += bracket_step(token);
        depth <= 0
    };
    tokens.get(opening..)?.iter().position(closes)
}

/// The index after the bracket that closes the one at `opening`.
pub fn group_end(tokens: &[Symbol], opening: usize) -> usize {
    distance_to_closing(tokens, opening).map_or(tokens.len(), |distance| opening + distance + 1)
}

struct Parser<'a> {
    tokens: &'a [Symbol],
    position: usize,
    /// The first `>` of a `>>` has closed a template argument list.
    half_shift: bool,
    /// Directly inside template arguments, where `>` is no operator.
    in_template: bool,
    depth: usize,
    /// The furthest token reached, which is where a failure is reported.
    furthest: usize,
    /// Tokens that may still be read. Backtracking over nested brackets could otherwise take exponential time.
    fuel: usize,
}

impl<'a> Parser<'a> {
    fn new(tokens: &'a [Symbol], range: std::ops::Range<usize>) -> Self {
        let (position, fuel) = (range.start, fuel(range.len()));
        let mut parser = Self { tokens, position, half_shift: false, in_template: false, depth: 0, furthest: 0, fuel };
        parser.skip_directives();
        parser
    }

    fn skip_directives(&mut self) {
        while self.ahead(0).class() == Class::Directive {
            self.position += 1;
        }
    }

    fn ahead(&self, distance: usize) -> Symbol {
        self.tokens.get(self.position + distance).copied().unwrap_or(sym::END)
    }

    fn peek(&self) -> Symbol {
        if self.half_shift { sym::GREATER } else { self.ahead(0) }
    }

    fn at(&self) -> u32 {
        self.position as u32
    }

    fn bump(&mut self) -> Symbol {
        let symbol = self.peek();
        self.half_shift = false;
        self.position = (self.position + 1).min(self.tokens.len());
        self.furthest = self.furthest.max(self.position);
        self.fuel = self.fuel.saturating_sub(1);
        self.skip_directives();
        symbol
    }

    fn eat(&mut self, symbol: Symbol) -> bool {
        self.peek() == symbol && self.bump() == symbol
    }

    fn expect(&mut self, symbol: Symbol) -> Option<()> {
        if self.eat(symbol) { Some(()) } else { None }
    }

    fn identifier(&mut self) -> Option<Symbol> {
        self.peek().is_identifier().then(|| self.bump())
    }

    /// Runs `parse`, and goes back to where it began if it fails.
    fn attempt<T>(&mut self, parse: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let saved = (self.position, self.half_shift, self.in_template, self.depth);
        let result = parse(self);
        if result.is_none() {
            (self.position, self.half_shift, self.in_template, self.depth) = saved;
        }
        result
    }

    /// Counts one more level of the tree.
    fn deepen(&mut self) -> Option<()> {
        self.depth += 1;
        if self.depth <= limits::TREE_DEPTH && self.fuel > 0 { Some(()) } else { None }
    }

    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let depth = self.depth;
        let result = self.deepen().and_then(|()| parse(self));
        self.depth = depth;
        result
    }

    /// Parses up to and including the bracket `close`, whose opening bracket has been read.
    fn enclosed<T>(&mut self, close: Symbol, parse: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let outer = std::mem::replace(&mut self.in_template, false);
        let result = parse(self);
        self.in_template = outer;
        let value = result?;
        self.expect(close)?;
        Some(value)
    }

    /// A comma-separated list up to and including `close`. It may end in a comma.
    fn list<T>(&mut self, close: Symbol, mut element: impl FnMut(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        self.enclosed(close, |this| {
            let mut elements = Vec::new();
            while this.peek() != close {
                elements.push(element(this)?);
                if !this.eat(sym::COMMA) {
                    break;
                }
            }
            Some(elements)
        })
    }

    /// Steps over one token, or over a whole bracketed group.
    fn skip_group(&mut self) {
        let remaining = self.tokens.len().saturating_sub(self.position);
        let inside = distance_to_closing(self.tokens, self.position).unwrap_or(remaining);
        self.position += inside;
        self.fuel = self.fuel.saturating_sub(inside);
        self.bump();
    }

    fn at_end_of_block(&self) -> bool {
        matches!(self.peek(), sym::CLOSE_BRACE | sym::END)
    }

    /// Runs `parse`; if it fails, steps over the item or statement that it began.
    fn or_opaque<T>(&mut self, parse: impl FnOnce(&mut Self) -> Option<T>) -> Result<T, Opaque> {
        let start = self.position;
        self.furthest = start;
        self.attempt(parse).ok_or_else(|| {
            let at = self.furthest.min(self.tokens.len().saturating_sub(1)) as u32;
            while !self.at_end_of_block() {
                let last = matches!(self.peek(), sym::SEMICOLON | sym::OPEN_BRACE);
                self.skip_group();
                if last && self.peek() != sym::ELSE {
                    break;
                }
            }
            Opaque { tokens: start..self.position, at }
        })
    }
}
