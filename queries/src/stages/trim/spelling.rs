//! Gives one spelling to code that differs only in its braces, its outer parentheses or the zeros of its numbers.

use crate::base::symbol::{Class, Symbol, sym};
use crate::syntax::parse::{bracket_step, is_assignment};
use crate::syntax::slice::Token;

pub(super) fn normalize(tokens: &[Token]) -> Vec<Token> {
    let partners = partners(tokens);
    let symbol = |at: usize| tokens.get(at).map_or(sym::END, |token| token.symbol);
    let mut is_omitted = vec![false; tokens.len()];
    let mut normal = Vec::with_capacity(tokens.len() + 16);
    let mut is_in_new_block = false;
    let mut depth = 0;
    for (at, &token) in tokens.iter().enumerate() {
        let before = symbol(at.wrapping_sub(1));
        let starts_branch = match before {
            sym::ELSE | sym::DO => true,
            sym::CLOSE_PAREN => {
                let keyword = partners[at - 1].map(|opening| symbol(opening.wrapping_sub(1)));
                matches!(keyword, Some(sym::IF | sym::FOR | sym::WHILE))
            }
            _ => false,
        };
        if starts_branch && !is_in_new_block && is_simple_statement(token.symbol, symbol(at + 1)) {
            normal.push(Token { symbol: sym::OPEN_BRACE, ..token });
            (is_in_new_block, depth) = (true, 0);
        }
        if before == sym::RETURN || is_assignment(before) {
            omit_outer_parentheses(at, tokens, &partners, &mut is_omitted);
        }
        if !is_omitted[at] {
            normal.push(Token { symbol: plain_number(token.symbol).unwrap_or(token.symbol), ..token });
        }
        depth += bracket_step(token.symbol);
        if is_in_new_block && depth == 0 && token.symbol == sym::SEMICOLON {
            normal.push(Token { symbol: sym::CLOSE_BRACE, ..token });
            is_in_new_block = false;
        }
    }
    normal
}

/// For each parenthesis, the index of the one that matches it.
fn partners(tokens: &[Token]) -> Vec<Option<usize>> {
    let mut partners = vec![None; tokens.len()];
    let mut open = Vec::new();
    for (at, token) in tokens.iter().enumerate() {
        if token.symbol == sym::OPEN_PAREN {
            open.push(at);
        } else if token.symbol == sym::CLOSE_PAREN
            && let Some(opening) = open.pop()
        {
            (partners[opening], partners[at]) = (Some(at), Some(opening));
        }
    }
    partners
}

/// Whether a statement that starts so is a jump or an expression. Braces around a declaration or a loop would change
/// the scope of a name under FXC, and those around an `if` would hide a warning about its `else`.
fn is_simple_statement(first: Symbol, second: Symbol) -> bool {
    match first {
        sym::RETURN | sym::BREAK | sym::CONTINUE | sym::DISCARD | sym::INCREMENT | sym::DECREMENT => true,
        sym::IF | sym::FOR | sym::WHILE | sym::DO | sym::SWITCH | sym::CASE | sym::DEFAULT => false,
        _ => {
            let goes_on =
                matches!(second, sym::DOT | sym::OPEN_BRACKET | sym::OPEN_PAREN | sym::INCREMENT | sym::DECREMENT);
            first.is_identifier() && (goes_on || is_assignment(second))
        }
    }
}

/// Omits the parentheses at `start` if they enclose all the rest of the statement, and so on inside them.
fn omit_outer_parentheses(start: usize, tokens: &[Token], partners: &[Option<usize>], is_omitted: &mut [bool]) {
    let Some(end) = partners[start].filter(|&end| end > start) else { return };
    if tokens.get(end + 1).is_none_or(|next| next.symbol != sym::SEMICOLON) {
        return;
    }
    let layers = (0..).take_while(|&layer| start + layer < end - layer && partners[start + layer] == Some(end - layer));
    let layers = layers.count();
    // A comma binds less tightly than an assignment does. An inner assignment is left to keep this search linear.
    let mut depth = 0;
    let is_loose = |token: &Token| {
        depth += bracket_step(token.symbol);
        is_assignment(token.symbol) || (depth == 0 && token.symbol == sym::COMMA)
    };
    let inner = &tokens[start + layers..=end - layers];
    if !inner.is_empty() && !inner.iter().any(is_loose) {
        is_omitted[start..start + layers].fill(true);
        is_omitted[end + 1 - layers..=end].fill(true);
    }
}

/// `0.5` for `.50`, and `1.0f` for `1.F`. None for anything but a float without an exponent. The suffix stays, since it
/// decides the type.
fn plain_number(token: Symbol) -> Option<Symbol> {
    let text = Some(token.as_str()).filter(|_| token.class() == Class::Number)?;
    let number = text.strip_suffix(['f', 'F', 'h', 'H']).unwrap_or(text);
    let (whole, fraction) = number.split_once('.')?;
    if !whole.bytes().chain(fraction.bytes()).all(|byte| byte.is_ascii_digit()) {
        return None;
    }
    let or_zero = |digits: &'static str| if digits.is_empty() { "0" } else { digits };
    let suffix = text[number.len()..].to_ascii_lowercase();
    Some(Symbol::new(&format!("{}.{}{suffix}", or_zero(whole), or_zero(fraction.trim_end_matches('0')))))
}
