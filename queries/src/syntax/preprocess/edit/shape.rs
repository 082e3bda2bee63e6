//! Finds the function definitions at the top level of a file, before preprocessing and in all branches at once.
//!
//! They are functions in every permutation only if no macro, branch or include leaves a bracket open, and no include
//! stands inside a declaration. A file that does one of those has no shape. What shows only once macros are expanded is
//! left to the preprocessor, which notes it in [`Reads::whole_text`](crate::syntax::preprocess::Reads::whole_text).

use std::ops::Range;

use rustc_hash::FxHashSet;

use super::brackets::{Brackets, is_balanced};
use crate::base::symbol::{Symbol, sym};
use crate::syntax::declarations::body_ends_declaration;
use crate::syntax::pool::Pool;
use crate::syntax::preprocess::macros::MacroId;
use crate::syntax::preprocess::outline::{BranchKey, Outline, PieceKind};

/// The braces after one of these do not end a declaration.
pub(super) const TYPE_KEYWORDS: [Symbol; 4] = [sym::STRUCT, sym::CLASS, sym::INTERFACE, sym::ENUM];

#[derive(Default, PartialEq)]
pub(crate) struct Shape {
    /// The branch and the tokens of each function that has no directive inside it, in the order of the file.
    pub(super) functions: Vec<(BranchKey, Range<usize>)>,
    /// The words of its macros, and of its declarations that are no functions.
    pub(super) other_words: FxHashSet<Symbol>,
    /// The words before the braces of its functions, buffers and namespaces. As macros, they could make those braces
    /// something else.
    pub(super) head_words: FxHashSet<Symbol>,
    /// Each definition that it gives a macro in any branch.
    pub(super) macros: Vec<(Symbol, MacroId)>,
}

impl Shape {
    pub fn of(outline: &Outline, pool: &Pool) -> Option<Self> {
        let mut reader = Reader::default();
        for (branch, piece) in outline.pieces_by_branch() {
            (reader.start, reader.branch) = (None, branch);
            match piece.kind {
                PieceKind::Text => {
                    for index in piece.tokens.clone() {
                        reader.token(outline.tokens[index].symbol, index)?;
                    }
                }
                PieceKind::Define(name, id) => {
                    let definition = pool.definition(id).filter(|definition| is_balanced(definition.own_tokens()))?;
                    reader.found.other_words.extend(definition.own_tokens());
                    reader.found.macros.push((name, id));
                }
                kind => reader.directive(kind)?,
            }
        }
        let is_whole = outline.fault.is_none() && !outline.is_too_long();
        (is_whole && !reader.is_inside && reader.namespaces == 0).then_some(reader.found)
    }
}

#[derive(Default)]
struct Reader {
    found: Shape,
    branch: BranchKey,
    namespaces: usize,
    /// Those that are open, besides the namespaces'.
    brackets: Brackets,
    /// In some permutation, a declaration has begun and not ended.
    is_inside: bool,
    /// The present declaration's first token, if no directive has come since.
    start: Option<usize>,
    /// Its tokens so far, but for those of a function's body.
    tokens: Vec<Symbol>,
    /// What its first braces hold, once they have opened.
    body: Option<Body>,
    conditionals: Vec<Conditional>,
}

#[derive(Clone, Copy, PartialEq)]
enum Body {
    Function,
    Buffer,
    /// The declaration goes on after it, up to a `;`.
    Other,
}

struct Conditional {
    /// As they were at its `#if`. Each branch must end with the same.
    namespaces: usize,
    brackets: Brackets,
    was_inside: bool,
    /// Whether any of its branches so far ends inside a declaration.
    ends_inside: bool,
}

impl Reader {
    fn directive(&mut self, kind: PieceKind) -> Option<()> {
        match kind {
            PieceKind::If | PieceKind::IfDefined(_) => self.conditionals.push(Conditional {
                namespaces: self.namespaces,
                brackets: self.brackets.clone(),
                was_inside: self.is_inside,
                ends_inside: false,
            }),
            PieceKind::Elif | PieceKind::Else | PieceKind::Endif => {
                let mut conditional = self.conditionals.pop()?;
                if (conditional.namespaces, &conditional.brackets) != (self.namespaces, &self.brackets) {
                    return None;
                }
                conditional.ends_inside |= self.is_inside;
                self.is_inside = conditional.was_inside;
                if kind == PieceKind::Endif {
                    self.is_inside |= conditional.ends_inside;
                } else {
                    self.conditionals.push(conditional);
                }
            }
            PieceKind::Include if self.is_inside => return None,
            _ => {}
        }
        Some(())
    }

    fn token(&mut self, symbol: Symbol, index: usize) -> Option<()> {
        if !self.is_inside {
            if symbol == sym::CLOSE_BRACE {
                self.namespaces = self.namespaces.checked_sub(1)?;
                return self.check_branch();
            }
            // The `;` may belong to an earlier declaration whose braces only looked like a function's.
            self.found.functions.pop_if(|(_, tokens)| symbol == sym::SEMICOLON && tokens.end == index);
            (self.is_inside, self.start) = (true, Some(index));
        }
        if self.body != Some(Body::Function) {
            self.tokens.push(symbol);
        }
        if symbol == sym::OPEN_BRACE && self.brackets.depth() == 0 {
            // After a directive, another branch may have another keyword.
            if self.tokens.first() == Some(&sym::NAMESPACE) && self.start.is_some() {
                self.note_head();
                self.namespaces += 1;
                self.end_declaration();
                return Some(());
            }
            if self.body.is_none() {
                self.body = Some(self.kind_of_body());
                if self.body != Some(Body::Other) {
                    self.note_head();
                }
            }
        }
        self.brackets.read(symbol)?;
        if self.brackets.depth() > 0 {
            return Some(());
        }
        self.check_branch()?;
        match (symbol, self.body) {
            (sym::CLOSE_BRACE, Some(Body::Function)) => {
                self.found.functions.extend(self.start.map(|start| (self.branch, start..index + 1)));
                self.tokens.clear();
                self.end_declaration();
            }
            (sym::CLOSE_BRACE, Some(Body::Buffer)) | (sym::SEMICOLON, _) => self.end_declaration(),
            _ => {}
        }
        Some(())
    }

    /// Outside all brackets. None if the present branch has closed a body or a namespace that was opened before it.
    fn check_branch(&self) -> Option<()> {
        let has_left = |outer: &Conditional| self.namespaces < outer.namespaces || outer.brackets.depth() > 0;
        if self.conditionals.last().is_some_and(has_left) { None } else { Some(()) }
    }

    fn kind_of_body(&self) -> Body {
        let has = |words: &[Symbol]| self.tokens.iter().any(|token| words.contains(token));
        // In `NAME(...) {`, the parentheses are a macro's.
        let is_macro = self.tokens.get(1) == Some(&sym::OPEN_PAREN);
        if has(&TYPE_KEYWORDS) {
            Body::Other
        } else if has(&[sym::CBUFFER, sym::TBUFFER]) {
            Body::Buffer
        } else if body_ends_declaration(&self.tokens) && !is_macro {
            Body::Function
        } else {
            Body::Other
        }
    }

    fn note_head(&mut self) {
        self.found.head_words.extend(self.tokens.iter().filter(|token| token.is_identifier()));
    }

    fn end_declaration(&mut self) {
        self.found.other_words.extend(self.tokens.drain(..));
        (self.is_inside, self.start, self.body) = (false, None, None);
    }
}
