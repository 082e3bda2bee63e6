//! Top-level declarations: the unit of interning, parsing and slicing.

mod names;
mod offers;
mod positions;
mod retention;
mod split;
mod unfinished;

use std::sync::Arc;

pub use names::Names;
pub use offers::Offers;
pub use retention::Retention;
pub(crate) use split::{Chunk, Occurrence, Splitter, body_ends_declaration};
pub(crate) use unfinished::operand_start;

use crate::base::diagnostic::Anchor;
use crate::base::digest::Digest;
use crate::base::symbol::{Class, Symbol};
use crate::syntax::parse::{self, Item};

/// A handle to a [`Declaration`] in the pool.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct DeclarationId(pub(crate) u32);

/// A function of its tokens alone, so that every permutation with those tokens can share it.
#[derive(Debug)]
pub struct Declaration {
    pub tokens: Arc<[Symbol]>,
    pub items: Vec<Item>,
    pub names: Names,
    pub offers: Offers,
    pub digest: Digest,
    /// Tokens before a function's body; all of them for other declarations.
    pub head_length: usize,
    pub head_digest: Digest,
    pub matrix_pragmas: Vec<MatrixPragma>,
}

/// A `#pragma pack_matrix` inside a declaration.
#[derive(Debug)]
pub struct MatrixPragma {
    pub token: u32,
    pub is_row_major: bool,
}

impl Declaration {
    pub(crate) fn new(tokens: Arc<[Symbol]>) -> Self {
        let items = parse::declaration(&tokens);
        let body = parse::innermost(&items).and_then(|item| match item {
            Item::Function(function) => function.body.as_ref(),
            _ => None,
        });
        let head_length = body.map_or(tokens.len(), |body| body.start);
        let mut text = Vec::with_capacity(tokens.len() * 6);
        let mut digest_up_to = |part: &[Symbol]| {
            for token in part {
                match token.fixed_byte() {
                    Some(byte) => text.push(byte),
                    None => {
                        text.extend_from_slice(token.as_str().as_bytes());
                        text.push(b'\n');
                    }
                }
            }
            Digest::of_bytes(&text)
        };
        let head_digest = digest_up_to(&tokens[..head_length]);
        let digest = if head_length == tokens.len() { head_digest } else { digest_up_to(&tokens[head_length..]) };
        let directives = (0..).zip(tokens.iter()).filter(|(_, token)| token.class() == Class::Directive);
        let matrix_pragmas = directives
            .filter_map(|(index, token)| Some(MatrixPragma { token: index, is_row_major: says_row_major(*token)? }))
            .collect();
        Self {
            names: Names::new(&items, &tokens, head_length),
            offers: Offers::new(&items, &tokens[..head_length]),
            tokens,
            items,
            digest,
            head_length,
            head_digest,
            matrix_pragmas,
        }
    }

    /// An anchor in a function's head stays true when only its body changes.
    pub fn anchor(&self, token: u32) -> Anchor {
        let digest = if (token as usize) < self.head_length { self.head_digest } else { self.digest };
        Anchor { declaration: digest.short(), token, inside: 0 }
    }

    /// Whether this is the `#define` that the compiler reads a root signature from.
    pub fn is_macro_definition(&self) -> bool {
        parse::is_macro_definition(&self.tokens)
    }

    /// What to call it in a message, and a token that is surely its own.
    pub fn name(&self) -> (&'static str, Anchor) {
        let name = match parse::innermost(&self.items) {
            Some(Item::Buffer(buffer)) => Some(buffer.name),
            _ => self.names.defines.first().or(self.tokens.first()).copied(),
        };
        let token = self.tokens.iter().position(|token| Some(*token) == name).unwrap_or(0);
        (name.map_or("", Symbol::as_str), self.anchor(token as u32))
    }

    pub fn owns(&self, anchor: Anchor) -> bool {
        self.anchor(anchor.token).declaration == anchor.declaration
    }
}

fn says_row_major(directive: Symbol) -> Option<bool> {
    let operand = directive.as_str().strip_prefix("#pragma pack_matrix")?;
    match operand.trim_start().strip_prefix('(')?.strip_suffix(')')?.trim() {
        "row_major" => Some(true),
        "column_major" => Some(false),
        _ => None,
    }
}
