//! The preprocessor's output as text, for people and other tools.

use crate::base::symbol::Class;
use crate::syntax::lex::{Token, TokenFlags, token_length};

/// Keeps the source's line breaks, and its spaces wherever they matter.
pub(super) fn print(tokens: &[Token]) -> String {
    let mut text = String::new();
    for (index, token) in tokens.iter().enumerate() {
        if let Some(previous) = index.checked_sub(1).map(|index| tokens[index].symbol) {
            let is_directive = previous.class() == Class::Directive || token.symbol.class() == Class::Directive;
            let would_join = || {
                let joined = format!("{previous}{}", token.symbol);
                token_length(&joined) != previous.as_str().len() || joined.starts_with("//") || joined.starts_with("/*")
            };
            if is_directive || token.flags.contains(TokenFlags::LINE_START) {
                text.push('\n');
            } else if token.after_space() || would_join() {
                text.push(' ');
            }
        }
        text.push_str(token.symbol.as_str());
    }
    text + "\n"
}
