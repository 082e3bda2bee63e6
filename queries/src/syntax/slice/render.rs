//! Declarations as text. The text depends on their tokens alone, and is laid out for people to read.

use crate::base::diagnostic::Anchor;
use crate::base::symbol::{Class, Symbol, sym};
use crate::syntax::declarations::DeclarationId;
use crate::syntax::pool::Pool;

/// What is to be written of one declaration.
pub struct Excerpt {
    pub declaration: DeclarationId,
    pub tokens: Vec<Token>,
}

#[derive(Clone, Copy)]
pub struct Token {
    pub symbol: Symbol,
    /// The index of the declaration's token that it is, or that it stands beside.
    pub at: u32,
}

impl Excerpt {
    pub fn whole(declaration: DeclarationId, pool: &Pool) -> Self {
        let tokens = pool.declaration(declaration).tokens.iter().zip(0..).map(|(&symbol, at)| Token { symbol, at });
        Self { declaration, tokens: tokens.collect() }
    }
}

pub struct Rendered {
    pub text: String,
    starts: Vec<TokenStart>,
}

/// Where a token starts in the text. The line and the byte column count from 1.
struct TokenStart {
    line: u32,
    column: u32,
    anchor: Anchor,
}

impl Rendered {
    /// The token at a position that the compiler reported; without a column, the line's last.
    pub fn anchor(&self, line: u32, column: u32) -> Option<Anchor> {
        let column = if column == 0 { u32::MAX } else { column };
        let after = self.starts.partition_point(|start| (start.line, start.column) <= (line, column));
        Some(self.starts.get(after.checked_sub(1)?)?.anchor)
    }
}

/// Writes the declarations, less the tokens for which `omit` holds.
pub fn render(excerpts: &[Excerpt], omit: impl Fn(Anchor) -> bool, pool: &Pool) -> Rendered {
    let (mut text, mut starts) = (String::new(), Vec::new());
    let (mut line, mut line_start) = (1, 0);
    for excerpt in excerpts {
        let declaration = pool.declaration(excerpt.declaration);
        let is_definition = declaration.is_macro_definition();
        let mut spacing = Spacing::default();
        for &Token { symbol: token, at } in &excerpt.tokens {
            let anchor = declaration.anchor(at);
            if omit(anchor) {
                continue;
            }
            match spacing.gap_before(token) {
                Gap::None => {}
                Gap::Line(indent) if !is_definition => {
                    text.push('\n');
                    (line, line_start) = (line + 1, text.len());
                    text.extend(std::iter::repeat_n("    ", indent));
                }
                _ => text.push(' '),
            }
            starts.push(TokenStart { line, column: (text.len() - line_start) as u32 + 1, anchor });
            text.push_str(token.as_str());
        }
        text.push('\n');
        (line, line_start) = (line + 1, text.len());
    }
    Rendered { text, starts }
}

enum Gap {
    None,
    Space,
    Line(usize),
}

#[derive(Default)]
struct Spacing {
    previous: Option<Symbol>,
    braces: usize,
    parentheses: usize,
}

impl Spacing {
    fn gap_before(&mut self, token: Symbol) -> Gap {
        self.braces = self.braces.saturating_sub(usize::from(token == sym::CLOSE_BRACE));
        let gap = self.previous.replace(token).map_or(Gap::None, |previous| self.between(previous, token));
        match token {
            sym::OPEN_BRACE => self.braces += 1,
            sym::OPEN_PAREN => self.parentheses += 1,
            sym::CLOSE_PAREN => self.parentheses = self.parentheses.saturating_sub(1),
            _ => {}
        }
        gap
    }

    /// Leaves the space out only where the two tokens cannot run together.
    fn between(&self, previous: Symbol, token: Symbol) -> Gap {
        let ends_operand = previous.is_identifier() || matches!(previous, sym::CLOSE_PAREN | sym::CLOSE_BRACKET);
        match (previous, token) {
            _ if previous.class() == Class::Directive || token.class() == Class::Directive => Gap::Line(self.braces),
            (_, sym::SEMICOLON | sym::COMMA | sym::CLOSE_PAREN | sym::CLOSE_BRACKET) => Gap::None,
            (sym::SEMICOLON, _) if self.parentheses > 0 => Gap::Space,
            (sym::SEMICOLON | sym::OPEN_BRACE | sym::CLOSE_BRACE, _) | (_, sym::CLOSE_BRACE) => Gap::Line(self.braces),
            (sym::OPEN_PAREN | sym::OPEN_BRACKET, _) => Gap::None,
            (sym::IF | sym::FOR | sym::WHILE | sym::SWITCH | sym::RETURN, _) => Gap::Space,
            (_, sym::OPEN_PAREN | sym::OPEN_BRACKET | sym::DOT | sym::SCOPE) if ends_operand => Gap::None,
            (sym::DOT | sym::SCOPE, _) if token.is_identifier() => Gap::None,
            _ => Gap::Space,
        }
    }
}
