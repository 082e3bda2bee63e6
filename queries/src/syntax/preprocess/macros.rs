//! Macro definitions.

use rustc_hash::FxHashMap;

use crate::base::symbol::{Symbol, sym};
use crate::syntax::lex::{Token, lex};

/// A handle to a [`Macro`] in the pool. Equal definitions have equal handles.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct MacroId(u32);

impl MacroId {
    pub const UNDEFINED: Self = Self(0);

    pub(crate) fn from_index(index: u32) -> Self {
        Self(index + 1)
    }

    pub(crate) fn index(self) -> Option<u32> {
        self.0.checked_sub(1)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Macro {
    pub form: MacroForm,
    pub parameters: Vec<Symbol>,
    pub body: Vec<Part>,
    pub origin: MacroOrigin,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum MacroForm {
    Object,
    Function {
        parameters: usize,
        variadic: bool,
    },
    /// Computed by the preprocessor, like `__LINE__`.
    Builtin,
    /// Not defined, but finding that out counts as reading it.
    Absent,
}

/// Where a definition comes from. Grouping needs to know which of the last two kinds were read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum MacroOrigin {
    Text,
    Axis {
        index: u16,
        always_defined: bool,
    },
    /// An index into [`super::predefined::NAMES`].
    Compiler(u8),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Part {
    pub kind: PartKind,
    pub after_space: bool,
    /// `##` stands between this part and the one before.
    pub pasted: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum PartKind {
    Token(Symbol),
    Argument(usize),
    Stringified(usize),
}

impl Macro {
    pub fn without_body(form: MacroForm, origin: MacroOrigin) -> Self {
        Self { form, parameters: Vec::new(), body: Vec::new(), origin }
    }

    /// The tokens of its body that are no parameters.
    pub fn own_tokens(&self) -> impl Iterator<Item = Symbol> {
        self.body.iter().filter_map(|part| match part.kind {
            PartKind::Token(symbol) => Some(symbol),
            _ => None,
        })
    }

    /// Reads what follows `#define`.
    pub fn parse(tokens: &[Token]) -> Result<(Symbol, Self), &'static str> {
        let [name, rest @ ..] = tokens else { return Err("`#define` needs a macro name") };
        if !name.symbol.is_identifier() || name.symbol == sym::DEFINED {
            return Err("a macro's name must be an identifier other than `defined`");
        }
        let (form, names, body) = match rest {
            [open, rest @ ..] if open.symbol == sym::OPEN_PAREN && !open.after_space() => parameters(rest)?,
            _ => (MacroForm::Object, Vec::new(), rest),
        };
        Ok((name.symbol, Self { form, body: parts(body, &names, form)?, parameters: names, origin: MacroOrigin::Text }))
    }

    /// Reads a definition given as `-D name=value`.
    pub fn from_command_line(name: &str, value: &str) -> Result<(Symbol, Self), &'static str> {
        if name.contains('\n') || value.contains('\n') {
            return Err("a definition cannot hold a line break");
        }
        Self::parse(&lex(sym::END, &format!("{name} {value}")).tokens)
    }
}

fn parameters(mut tokens: &[Token]) -> Result<(MacroForm, Vec<Symbol>, &[Token]), &'static str> {
    let mut names = Vec::new();
    loop {
        let ahead = [0, 1, 2].map(|index| tokens.get(index).map_or(sym::END, |token| token.symbol));
        let (name, length, variadic) = match ahead {
            [sym::CLOSE_PAREN, ..] if names.is_empty() => (None, 1, Some(false)),
            [sym::ELLIPSIS, sym::CLOSE_PAREN, _] => (Some(sym::VA_ARGS), 2, Some(true)),
            [name, sym::ELLIPSIS, sym::CLOSE_PAREN] if name.is_identifier() => (Some(name), 3, Some(true)),
            [name, sym::CLOSE_PAREN, _] if name.is_identifier() => (Some(name), 2, Some(false)),
            [name, sym::COMMA, _] if name.is_identifier() => (Some(name), 2, None),
            _ => return Err("a macro's parameters must be names separated by commas, and end with `)`"),
        };
        names.extend(name);
        tokens = &tokens[length..];
        if let Some(variadic) = variadic {
            return Ok((MacroForm::Function { parameters: names.len(), variadic }, names, tokens));
        }
    }
}

fn parts(body: &[Token], parameters: &[Symbol], form: MacroForm) -> Result<Vec<Part>, &'static str> {
    let indices: FxHashMap<Symbol, usize> = parameters.iter().copied().zip(0..).collect();
    if indices.len() < parameters.len() {
        return Err("two parameters of this macro have the same name");
    }
    let parameter = |token: &Token| indices.get(&token.symbol).copied();
    if [body.first(), body.last()].into_iter().flatten().any(|token| token.symbol == sym::PASTE) {
        return Err("`##` cannot stand at either end of a macro");
    }
    let (mut parts, mut pasted) = (Vec::with_capacity(body.len()), false);
    let mut tokens = body.iter();
    while let Some(token) = tokens.next() {
        let kind = match token.symbol {
            sym::PASTE => {
                pasted = true;
                continue;
            }
            sym::HASH if form != MacroForm::Object => {
                PartKind::Stringified(tokens.next().and_then(parameter).ok_or("`#` must be followed by a parameter")?)
            }
            symbol => parameter(token).map_or(PartKind::Token(symbol), PartKind::Argument),
        };
        let after_space = token.after_space() && !parts.is_empty();
        parts.push(Part { kind, after_space, pasted: std::mem::take(&mut pasted) });
    }
    Ok(parts)
}
