//! Macro expansion: arguments, `#`, `##` and rescanning.

use std::borrow::Cow;

use smallvec::SmallVec;

use super::budget::cost;
use super::fxc::is_odd_number;
use super::macros::{Macro, MacroForm, MacroId, PartKind};
use super::{Preprocessor, Step};
use crate::base::diagnostic::Lint;
use crate::base::limits;
use crate::base::options::Warning;
use crate::base::symbol::{Symbol, sym};
use crate::syntax::lex::{Token, TokenFlags, token_length};

/// Looking through this many open macros takes about as long as reading a token.
const MACROS_PER_TOKEN: usize = 32;

/// How far one copy looks ahead. What it sees past the end of a declaration is looked at again.
const MOST_COPIED: usize = 128;

pub(super) type Arguments = SmallVec<[Vec<Token>; 4]>;

impl<'a> Preprocessor<'a> {
    /// Expands the current run of text into the output.
    pub(super) fn read_text(&mut self) -> Step<()> {
        loop {
            self.copy_plain_text();
            let Some(token) = self.next_expanded()? else { break };
            if self.is_fxc() {
                self.check_token_for_fxc(token)?;
                self.emit(token);
            } else if token.symbol == sym::PRAGMA_OPERATOR {
                self.pragma_operator(token)?;
            } else {
                self.emit(token);
            }
            if let copied @ 1.. = self.output.take_copied() {
                self.spend(copied, token.at)?;
            }
        }
        self.reads.whole_text |= self.output.take_irregular();
        Ok(())
    }

    /// Moves the tokens before the next macro to the output in one go, where that gives the same as one at a time.
    #[inline]
    fn copy_plain_text(&mut self) {
        if !self.pending.is_empty() || !self.output.is_inside_brackets() {
            return;
        }
        let near = &self.text[..self.text.len().min(MOST_COPIED)];
        let is_fxc = self.is_fxc();
        let is_special = |symbol| {
            symbol == sym::PRAGMA_OPERATOR
                || self.macros.peek(symbol) != MacroId::UNDEFINED
                || (is_fxc && (symbol == sym::INTERFACE || is_odd_number(symbol)))
        };
        let plain = near.iter().position(|token| is_special(token.symbol)).unwrap_or(near.len());
        let (copied, rest) = self.text.split_at(self.output.push_inside_brackets(&near[..plain]));
        self.text = rest;
        if self.macros.is_recording() {
            for token in copied.iter().filter(|token| token.symbol.is_identifier()) {
                self.macros.read(token.symbol);
            }
        }
    }

    /// The next token of the current run of text, unexpanded. None at its end.
    pub(super) fn next_token(&mut self) -> Option<Token> {
        // A blank before something that expanded to nothing goes to the next token, where `#` can see it.
        let mut space = TokenFlags::empty();
        while let Some(token) = self.pending.pop() {
            if !token.flags.contains(TokenFlags::MACRO_END) {
                return Some(Token { flags: token.flags | space, ..token });
            }
            space |= token.flags & TokenFlags::AFTER_SPACE;
            self.expanding.pop();
        }
        let (token, rest) = self.text.split_first()?;
        self.text = rest;
        Some(Token { flags: token.flags | space, ..*token })
    }

    pub(super) fn peek(&self) -> Option<Token> {
        let pending = self.pending.iter().rev().filter(|token| !token.flags.contains(TokenFlags::MACRO_END));
        pending.chain(self.text).next().copied()
    }

    pub(super) fn next_is(&self, symbol: Symbol) -> bool {
        self.peek().is_some_and(|token| token.symbol == symbol)
    }

    /// The next token that is not a macro call.
    pub(super) fn next_expanded(&mut self) -> Step<Option<Token>> {
        while let Some(mut token) = self.next_token() {
            if !token.symbol.is_identifier() || token.flags.contains(TokenFlags::NEVER_EXPAND) {
                return Ok(Some(token));
            }
            let Some(definition) = self.read_macro(token.symbol) else { return Ok(Some(token)) };
            if self.expanding.contains(&token.symbol) {
                token.flags |= TokenFlags::NEVER_EXPAND;
                return Ok(Some(token));
            }
            if self.expanding.is_empty() && self.isolation == 0 {
                self.spent.expansion = 0;
            }
            let is_call = |form| matches!(form, MacroForm::Function { .. }) && self.next_is(sym::OPEN_PAREN);
            if self.is_fxc() && (definition.form == MacroForm::Object || is_call(definition.form)) {
                self.check_call_for_fxc(token, definition)?;
            }
            let arguments = match definition.form {
                MacroForm::Builtin => return self.builtin(token).map(Some),
                MacroForm::Function { parameters, variadic } if self.next_is(sym::OPEN_PAREN) => {
                    self.arguments(token, parameters, variadic)?
                }
                MacroForm::Function { .. } | MacroForm::Absent => return Ok(Some(token)),
                MacroForm::Object => {
                    self.note_call_end(token);
                    Arguments::new()
                }
            };
            let (replacement, owes_space) = self.substitute(token, definition, &arguments)?;
            // An empty argument adds no tokens but still takes time to substitute, so the body's length is the least
            // that is charged.
            let tokens = cost(&replacement).max(definition.body.len());
            self.spend_on_expansion(tokens + self.search_cost(), token.at)?;
            self.expanding.push(token.symbol);
            let mut end = Token { flags: TokenFlags::MACRO_END, ..token };
            end.flags.set(TokenFlags::AFTER_SPACE, owes_space);
            self.pending.push(end);
            let mark = |token: Token| Token { flags: token.flags | TokenFlags::FROM_MACRO, ..token };
            self.pending.extend(replacement.into_iter().rev().map(mark));
        }
        Ok(None)
    }

    fn search_cost(&self) -> usize {
        1 + self.expanding.len() / MACROS_PER_TOKEN
    }

    fn note_call_end(&mut self, last: Token) {
        if !last.flags.contains(TokenFlags::FROM_MACRO) {
            self.call_end = last.at;
        }
    }

    /// Runs `read` with `tokens` as the only input, so that no macro call reaches past them.
    pub(super) fn isolated<T>(&mut self, tokens: &[Token], read: impl FnOnce(&mut Self) -> Step<T>) -> Step<T> {
        if let (limits::NESTING, Some(token)) = (self.isolation, tokens.first()) {
            return Err(self.past_limit(token.at, format!("macro calls nest more than {} deep", limits::NESTING)));
        }
        let pending = std::mem::replace(&mut self.pending, tokens.iter().rev().copied().collect());
        let (text, expanding, call_end) = (std::mem::take(&mut self.text), self.expanding.len(), self.call_end);
        self.isolation += 1;
        let result = read(self);
        self.isolation -= 1;
        self.expanding.truncate(expanding);
        (self.pending, self.text, self.call_end) = (pending, text, call_end);
        result
    }

    pub(super) fn expand_all<'t>(&mut self, tokens: &'t [Token]) -> Step<Cow<'t, [Token]>> {
        if !tokens.iter().any(|token| token.symbol.is_identifier() && self.read_macro(token.symbol).is_some()) {
            return Ok(tokens.into());
        }
        self.isolated(tokens, |this| std::iter::from_fn(|| this.next_expanded().transpose()).collect())
    }

    /// Reads a parenthesized argument list, which may hold conditional directives.
    pub(super) fn arguments(&mut self, call: Token, parameters: usize, variadic: bool) -> Step<Arguments> {
        self.next_token();
        let (mut arguments, mut argument, mut depth) = (Arguments::new(), Vec::new(), 0);
        // Only parentheses hold an argument together, so a comma can take the other brackets apart.
        let mut other_brackets = 0;
        loop {
            let Some(mut token) = self.next_token() else {
                if self.isolation == 0 && self.advance_to_text(true)? {
                    continue;
                }
                return Err(self.error(call.at, format!("the call of `{}` is never closed with `)`", call.symbol)));
            };
            match token.symbol {
                sym::OPEN_PAREN => depth += 1,
                sym::CLOSE_PAREN if depth == 0 => break self.note_call_end(token),
                sym::CLOSE_PAREN => depth -= 1,
                sym::OPEN_BRACE | sym::OPEN_BRACKET => other_brackets += 1,
                sym::CLOSE_BRACE | sym::CLOSE_BRACKET => other_brackets -= 1,
                sym::COMMA if depth == 0 && !(variadic && arguments.len() + 1 == parameters) => {
                    self.reads.whole_text |= other_brackets != 0;
                    arguments.push(std::mem::take(&mut argument));
                    continue;
                }
                name if self.expanding.contains(&name) => token.flags |= TokenFlags::NEVER_EXPAND,
                _ => {}
            }
            self.spend_on_expansion(self.search_cost(), call.at)?;
            argument.push(token);
        }
        // `f()` passes no variable arguments at all, which matters to `, ## __VA_ARGS__`.
        if !(argument.is_empty() && arguments.is_empty() && parameters == usize::from(variadic)) {
            arguments.push(argument);
        }
        if self.is_fxc() && !variadic && !arguments.is_empty() {
            arguments = self.arguments_for_fxc(call, &arguments)?;
        }
        if arguments.len() != parameters && !(variadic && arguments.len() + 1 == parameters) {
            let given = arguments.len();
            let message = format!("macro `{}` takes {parameters} argument(s), but {given} were given", call.symbol);
            return Err(self.error(call.at, message));
        }
        Ok(arguments)
    }

    /// The replacement, and whether it ends in a blank that no token took.
    fn substitute(&mut self, call: Token, definition: &Macro, arguments: &Arguments) -> Step<(Vec<Token>, bool)> {
        let mut output: Vec<Token> = Vec::with_capacity(definition.body.len() * 2);
        // FXC's arguments are expanded already.
        let mut expanded: SmallVec<[Option<Cow<[Token]>>; 4]> =
            arguments.iter().map(|tokens| self.is_fxc().then(|| tokens.into())).collect();
        // Where the run of parts joined by `##` began. An empty argument leaves nothing there to paste onto.
        let mut operand_start = 0;
        // Legacy expansion has no such rule: there a `##` beside an empty argument joins the nearest tokens.
        let mut owes_paste = false;
        let mut owes_space = call.after_space();
        for (index, part) in definition.body.iter().enumerate() {
            let start = output.len();
            owes_space |= part.after_space && !part.pasted;
            let beside_paste = part.pasted || definition.body.get(index + 1).is_some_and(|next| next.pasted);
            owes_paste |= part.pasted && self.setup.legacy_macros;
            let mut pastes = part.pasted && start > operand_start || owes_paste && start > 0;
            match part.kind {
                PartKind::Token(symbol) => output.push(call.respelled(symbol)),
                PartKind::Stringified(parameter) => {
                    let written = arguments.get(parameter).map_or(&[][..], Vec::as_slice);
                    let is_from_macro = |token: &Token| token.flags.contains(TokenFlags::FROM_MACRO);
                    if self.is_fxc() && written.len() > 1 && written.iter().any(is_from_macro) {
                        self.leave_to_fxc("`#` before several tokens that come from a macro", call.at)?;
                    }
                    if written.last().is_some_and(|last| last.symbol.as_str() == "\\") {
                        self.leave_warning_to_compiler(Warning::Unnamed);
                    }
                    let text = stringify(written);
                    output.push(call.respelled(self.new_symbol(&text, call)?));
                }
                PartKind::Argument(parameter) => {
                    let variadic = definition.form == MacroForm::Function { parameters: parameter + 1, variadic: true };
                    if pastes && part.pasted && variadic && output[start - 1].symbol == sym::COMMA {
                        (pastes, owes_paste) = (false, false);
                        owes_space = arguments
                            .get(parameter)
                            .and_then(|tokens| tokens.first())
                            .is_some_and(|first| first.after_space());
                        output.truncate(start - usize::from(parameter == arguments.len()));
                    }
                    match (arguments.get(parameter), expanded.get_mut(parameter)) {
                        (Some(argument), _) if beside_paste && !self.setup.legacy_macros => output.extend(argument),
                        (_, Some(Some(tokens))) => output.extend_from_slice(tokens),
                        (Some(argument), Some(slot)) => {
                            output.extend_from_slice(slot.insert(self.expand_all(argument)?))
                        }
                        _ => {}
                    }
                    self.spend_on_expansion(output.len().saturating_sub(start), call.at)?;
                }
            }
            if let Some(first) = output.get_mut(start) {
                first.flags.set(TokenFlags::AFTER_SPACE, std::mem::take(&mut owes_space));
                first.flags.set(TokenFlags::LINE_START, start == 0 && call.flags.contains(TokenFlags::LINE_START));
                owes_paste = false;
                if pastes && !(self.is_fxc() && self.fxc_keeps_apart(output[start - 1], output[start], call)?) {
                    let right = output.remove(start);
                    output[start - 1] = self.paste(output[start - 1], right, call)?;
                }
            }
            if !part.pasted {
                operand_start = start;
            }
        }
        Ok((output, owes_space))
    }

    fn paste(&mut self, left: Token, right: Token, call: Token) -> Step<Token> {
        let text = format!("{}{}", left.symbol, right.symbol);
        if token_length(&text) != text.len() {
            let message = format!("pasting `{}` and `{}` does not give one token", left.symbol, right.symbol);
            let help = "remove the `##`: tokens that stay separate need none";
            return Err(self.stop(self.finding(Lint::Preprocessor, call.at, message).help(help)));
        }
        Ok(left.respelled(self.new_symbol(&text, call)?))
    }

    /// `#` and `##` can double the length of a token at each step, so the bytes of new tokens count toward the limit.
    pub(super) fn new_symbol(&mut self, text: &str, call: Token) -> Step<Symbol> {
        self.spend_on_expansion(text.len(), call.at)?;
        Ok(Symbol::new(text))
    }
}

fn stringify(tokens: &[Token]) -> String {
    let mut text = String::from('"');
    for (index, token) in tokens.iter().enumerate() {
        if index > 0 && token.after_space() {
            text.push(' ');
        }
        match token.symbol.as_str() {
            quoted if quoted.ends_with(['"', '\'']) => text += &quoted.replace('\\', "\\\\").replace('"', "\\\""),
            word => text += word,
        }
    }
    // A stray backslash at the end would escape the closing quote.
    if (text.len() - text.trim_end_matches('\\').len()) % 2 == 1 {
        text.pop();
    }
    text + "\""
}
