//! Where FXC's preprocessor differs from DXC's.
//!
//! Kiln follows FXC in the differences that real shaders rely on: arguments are expanded before they are counted
//! and before `#` and `##`, a `##` may leave two tokens, conditions are unsigned and 32 bits wide, and there is no
//! `#pragma once`. Each of the rarer ones is found here and counts as a guess, so that FXC gets the original source.

use rustc_hash::FxHashMap;

use super::expand::Arguments;
use super::include::HeaderName;
use super::macros::{Macro, MacroForm, PartKind};
use super::outline::{Piece, PieceKind};
use super::{Dialect, Preprocessor, Step};
use crate::base::diagnostic::Lint;
use crate::base::limits;
use crate::base::symbol::{Class, Symbol, sym};
use crate::syntax::lex::{Position, Token, TokenFlags, token_length};

/// FXC defines these. Their values depend on its version.
pub const PREDEFINED: [&str; 5] = ["D3DX", "D3DX_VERSION", "D3D10_COMPILER", "DIRECT3D", "HLSL_VERSION"];

/// For each macro that a search has met, whether the search is still inside its definition.
type Visits = FxHashMap<Symbol, bool>;

impl Preprocessor<'_> {
    #[inline]
    pub(super) fn is_fxc(&self) -> bool {
        self.setup.dialect == Dialect::Fxc
    }

    /// Leaves the permutation to FXC. Only the first reason is reported, since the others may follow from it.
    pub(super) fn leave_to_fxc(&mut self, what: &str, at: Position) -> Step<()> {
        let is_first = self.guesses.first.is_none();
        self.note_guess();
        if !is_first {
            return Ok(());
        }
        let finding = self.finding(Lint::NotUnderstood, at, format!("Kiln does not model how FXC reads {what}"));
        self.warn(finding.help("FXC gets the original source of every permutation that reaches this"), at)
    }

    /// Looks at a token of live code that is no macro call.
    pub(super) fn check_token_for_fxc(&mut self, token: Token) -> Step<()> {
        if token.symbol == sym::INTERFACE {
            // Each class that implements an interface is compiled, whether or not live code names it.
            self.leave_to_compiler();
        } else if token.flags.contains(TokenFlags::NEVER_EXPAND) {
            return self.leave_to_fxc("a macro inside its own expansion", token.at);
        } else if is_odd_number(token.symbol) {
            return self.leave_to_fxc(&format!("`{}`", token.symbol), token.at);
        }
        Ok(())
    }

    pub(super) fn check_directive_for_fxc(&mut self, piece: &Piece, tokens: &[Token], in_call: bool) -> Step<()> {
        // FXC skips the line of any other pragma but `message`, with a warning that the slice draws too.
        let has_operands = || {
            tokens
                .first()
                .is_some_and(|name| matches!(name.symbol.as_str(), "pack_matrix" | "warning" | "def" | "ruledisable"))
        };
        let what = match piece.kind {
            PieceKind::Define(..) | PieceKind::Undef(_) | PieceKind::Pragma if in_call => {
                "this directive among a macro's arguments"
            }
            PieceKind::Define(_, definition) => {
                match self.pool.definition(definition).map(|definition| definition.form) {
                    Some(MacroForm::Function { parameters: 0, .. }) => "a macro with `()` for its parameters",
                    Some(MacroForm::Function { variadic: true, .. }) => "a macro with `...`",
                    _ => return Ok(()),
                }
            }
            PieceKind::Include if HeaderName::parse(tokens).is_none() => "an include that a macro names",
            PieceKind::Pragma if has_operands() && self.names_a_macro(tokens) => "a macro in a `#pragma`",
            PieceKind::Warning => "`#warning`",
            _ => return Ok(()),
        };
        self.leave_to_fxc(what, piece.at)
    }

    fn names_a_macro(&mut self, tokens: &[Token]) -> bool {
        let mut definitions = tokens.iter().filter_map(|token| self.read_macro(token.symbol));
        definitions.any(|definition| definition.form != MacroForm::Absent)
    }

    /// Call it while the `(` of the arguments, if there are any, is the next token.
    pub(super) fn check_call_for_fxc(&mut self, call: Token, definition: &Macro) -> Step<()> {
        let starts_line = |token: Token| token.flags.contains(TokenFlags::LINE_START);
        if definition.form == MacroForm::Object && definition.body.iter().any(|part| part.pasted) {
            self.leave_to_fxc("`##` in a macro without parameters", call.at)
        } else if definition.form != MacroForm::Object && self.peek().is_some_and(starts_line) {
            self.leave_to_fxc("a macro call whose `(` is on a later line", call.at)
        } else {
            self.check_name_for_fxc(call.symbol, call.at)
        }
    }

    /// Looks at a macro that is about to be called or tested.
    pub(super) fn check_name_for_fxc(&mut self, name: Symbol, at: Position) -> Step<()> {
        if matches!(name, sym::FILE | sym::LINE) {
            self.leave_to_fxc(&format!("a test for `{name}`"), at)
        } else if self.leads_to_a_cycle(name, &mut Visits::default(), 0, at)? {
            self.leave_to_fxc("a macro whose definition leads back to itself", at)
        } else {
            Ok(())
        }
    }

    /// To FXC, such a macro is not defined at all. It follows every name in a definition, even a parameter's.
    fn leads_to_a_cycle(&mut self, name: Symbol, visits: &mut Visits, depth: usize, at: Position) -> Step<bool> {
        let Some(definition) = self.read_macro(name) else { return Ok(false) };
        if let Some(&is_open) = visits.get(&name) {
            return Ok(is_open);
        }
        if depth == limits::NESTING {
            return Ok(true);
        }
        self.spend_on_expansion(definition.body.len(), at)?;
        visits.insert(name, true);
        for part in &definition.body {
            let named = match part.kind {
                PartKind::Token(symbol) => symbol,
                PartKind::Argument(index) | PartKind::Stringified(index) => definition.parameters[index],
            };
            if named.is_identifier() && self.leads_to_a_cycle(named, visits, depth + 1, at)? {
                return Ok(true);
            }
        }
        visits.insert(name, false);
        Ok(false)
    }

    /// FXC expands the arguments first and finds their ends afterwards, counting all three kinds of bracket. So one
    /// macro can supply two.
    pub(super) fn arguments_for_fxc(&mut self, call: Token, written: &[Vec<Token>]) -> Step<Arguments> {
        let mut tokens = Vec::new();
        for (index, argument) in written.iter().enumerate() {
            if argument.iter().any(|token| token.symbol == sym::DEFINED) {
                self.leave_to_fxc("`defined` in an argument of a macro", call.at)?;
            }
            tokens.extend((index > 0).then_some(Token { symbol: sym::COMMA, flags: TokenFlags::empty(), at: call.at }));
            let expanded = self.expand_all(argument)?;
            // The flag also tells `#` of a macro that expanded to nothing.
            let origin = if *expanded == **argument { TokenFlags::empty() } else { TokenFlags::FROM_MACRO };
            tokens.extend(expanded.iter().map(|token| Token { flags: token.flags | origin, ..*token }));
        }
        for &token in &tokens {
            self.check_token_for_fxc(token)?;
        }
        let Some(arguments) = split_arguments(&tokens) else {
            self.leave_to_fxc("an argument of a macro with a loose bracket", call.at)?;
            return Ok(written.iter().cloned().collect());
        };
        if arguments.iter().any(Vec::is_empty) {
            self.leave_to_fxc("an empty argument of a macro", call.at)?;
        }
        Ok(arguments)
    }

    /// Whether `##` leaves these two tokens as they are.
    pub(super) fn fxc_keeps_apart(&mut self, left: Token, right: Token, call: Token) -> Step<bool> {
        let text = format!("{}{}", left.symbol, right.symbol);
        let first_length = if text.starts_with("//") || text.starts_with("/*") { 0 } else { token_length(&text) };
        let stays_apart = first_length == left.symbol.as_str().len();
        let is_plain = stays_apart || first_length == text.len();
        if !is_plain || is_odd_number(left.symbol) || is_odd_number(right.symbol) {
            self.leave_to_fxc("this use of `##`", call.at)?;
        }
        Ok(first_length != text.len())
    }
}

/// Whether [`Preprocessor::check_token_for_fxc`] has nothing to say of this token when it comes straight from a file.
pub(super) fn is_plain(token: Symbol) -> bool {
    token != sym::INTERFACE && !is_odd_number(token)
}

/// None if the brackets do not pair up.
fn split_arguments(tokens: &[Token]) -> Option<Arguments> {
    let mut arguments = Arguments::new();
    let mut open = Vec::new();
    let mut start = 0;
    for (index, token) in tokens.iter().enumerate() {
        match token.symbol {
            sym::OPEN_PAREN => open.push(sym::CLOSE_PAREN),
            sym::OPEN_BRACKET => open.push(sym::CLOSE_BRACKET),
            sym::OPEN_BRACE => open.push(sym::CLOSE_BRACE),
            sym::CLOSE_PAREN | sym::CLOSE_BRACKET | sym::CLOSE_BRACE if open.pop() != Some(token.symbol) => {
                return None;
            }
            sym::COMMA if open.is_empty() => {
                arguments.push(tokens[start..index].to_vec());
                start = index + 1;
            }
            _ => {}
        }
    }
    arguments.push(tokens[start..].to_vec());
    open.is_empty().then_some(arguments)
}

/// DXC reads `2D` as one token. FXC reads a number and a name, though not everywhere.
pub(super) fn is_odd_number(number: Symbol) -> bool {
    if number.class() != Class::Number {
        return false;
    }
    let text = number.as_str();
    let after_digits = |text: &'static str| text.trim_start_matches(|c: char| c.is_ascii_digit());
    let rest = if let Some(digits) = text.strip_prefix("0x").or(text.strip_prefix("0X")) {
        digits.trim_start_matches(|c: char| c.is_ascii_hexdigit()).trim_start_matches(['u', 'U', 'l', 'L'])
    } else {
        let integer_end = after_digits(text);
        let mut rest = integer_end.strip_prefix('.').map_or(integer_end, after_digits);
        let exponent = rest.strip_prefix(['e', 'E']).map(|rest| rest.strip_prefix(['+', '-']).unwrap_or(rest));
        if let Some(digits) = exponent.filter(|digits| after_digits(digits) != *digits) {
            rest = after_digits(digits);
        }
        if rest.len() == integer_end.len() {
            rest.trim_start_matches(['u', 'U', 'l', 'L'])
        } else {
            rest.strip_prefix(['f', 'F', 'h', 'H', 'l', 'L']).unwrap_or(rest)
        }
    };
    !matches!(rest, "" | "#INF")
}

/// The first backslash that continues a line for DXC, and does something else for FXC: one with blanks after it, or
/// one inside a token.
pub(super) fn odd_continuation(text: &str) -> Option<usize> {
    let is_odd = |&backslash: &usize| {
        let (before, after) = (&text[..backslash], &text[backslash + 1..]);
        let Some(next_line) = after.strip_prefix('\n') else {
            return after.trim_start_matches([' ', '\t']).starts_with('\n');
        };
        let joined: String = before.chars().next_back().into_iter().chain(next_line.chars().next()).collect();
        let is_one_token = joined.chars().count() == 2 && token_length(&joined) == joined.len();
        (is_one_token && !joined.starts_with(['"', '\''])) || ["//", "/*", "*/"].contains(&joined.as_str())
    };
    text.match_indices('\\').map(|(backslash, _)| backslash).find(is_odd)
}
