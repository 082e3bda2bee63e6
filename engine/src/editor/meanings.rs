//! What the word at a cursor means in each case.

use std::ops::Range;

use indexmap::IndexSet;
use kiln_queries::base::symbol::Symbol;
use kiln_queries::database::{Named, Permutation};
use kiln_queries::syntax::lex::Position;
use kiln_queries::syntax::preprocess::{Category, Declarator, MacroValue, Outline, Word, WordRole};

use super::cases::{MOST_CASES, Reach};
use super::dependencies::Dependencies;
use super::inquiry::Inquiry;
use super::{Reply, Span, includes};

/// A declaration's label is cut after this many bytes of its source.
const LONGEST_LABEL: u32 = 600;

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Meaning {
    Macro(MacroValue),
    Named(Named<Position>),
}

/// A word in the inquiry's file, and the groups that get to it.
pub(super) struct Subject<'a> {
    pub word: Word,
    pub reach: Reach<'a>,
    may_be_macro: bool,
}

impl<'a> Subject<'a> {
    pub fn at(inquiry: &'a Inquiry<'a>, offset: u32) -> Option<Self> {
        let word = inquiry.outline.word_at(offset)?;
        let is_defined = inquiry.declarators(word.symbol, 0).any(|(_, it)| it.category == Category::Macro);
        let may_be_macro = is_defined || inquiry.is_given(word.symbol) || word.symbol.as_str().starts_with("__");
        Some(Self { word, reach: Reach::new(inquiry, word.at.offset), may_be_macro })
    }

    pub fn dependencies(&self, takes_layouts: bool) -> Dependencies<'a> {
        let (inquiry, Range { start, end }) = (self.reach.inquiry, self.word.bytes());
        if self.word.role != WordRole::Code {
            return Dependencies::of(inquiry, start..end, false);
        }
        // The arguments choose among overloads.
        let is_overloaded = inquiry.declarators(self.word.symbol, start).nth(1).is_some();
        let end = inquiry.outline.arguments_end(start).filter(|_| is_overloaded).unwrap_or(end);
        Dependencies::of(inquiry, inquiry.outline.operand_start(start)..end, takes_layouts)
    }

    /// Empty if the word means nothing there that Kiln knows of.
    pub fn meanings_in(&self, permutation: Permutation) -> Vec<Meaning> {
        let Word { symbol, at, role, .. } = self.word;
        let is_undefined_here = role == WordRole::MacroName && self.own_declarator().is_none();
        if !matches!(role, WordRole::Code | WordRole::Directive) && !is_undefined_here {
            return Vec::new();
        }
        let value = self.may_be_macro.then(|| permutation.macro_at(self.reach.cut(), symbol)).flatten();
        let is_called = self.reach.inquiry.outline.arguments_end(at.offset).is_some();
        if let Some(value) = value.filter(|it| role != WordRole::Code || is_called || !it.takes_arguments) {
            return vec![Meaning::Macro(value)];
        }
        if role != WordRole::Code {
            return Vec::new();
        }
        let mut names = permutation.meanings_at(symbol, at);
        // The code around the word may be unfinished, or in no permutation. What comes before it still tells.
        if names.is_empty() && self.own_declarator().is_none() {
            let candidates = permutation.candidates(self.reach.cut(), |name| name == symbol);
            names = candidates.map(|candidates| candidates.nearest(symbol)).unwrap_or_default();
        }
        names.into_iter().map(Meaning::Named).collect()
    }

    fn own_declarator(&self) -> Option<(&Outline, &Declarator)> {
        self.reach.inquiry.declarator_at(self.word.at).filter(|(_, it)| it.category != Category::MacroArgument)
    }

    /// What the text alone says of a word that no permutation gives a meaning.
    pub fn written_meanings(&self) -> Vec<Named<Position>> {
        let (inquiry, word) = (self.reach.inquiry, self.word);
        if let Some((outline, declarator)) = self.own_declarator() {
            return vec![as_written(outline, declarator)];
        }
        let fits = |declarator: &Declarator| match word.role {
            WordRole::MacroName | WordRole::Directive => declarator.category == Category::Macro,
            WordRole::MacroBody(_) => declarator.category.is_member() == word.is_member,
            WordRole::Code => self.reach.untaken > 0 && declarator.category.is_member() == word.is_member,
            WordRole::MacroParameter(_) => false,
        };
        if let WordRole::MacroParameter(declared) = word.role {
            let named = Named::new(word.symbol, Category::Parameter, word.symbol.to_string());
            return vec![Named { at: Some(inquiry.position(declared)), ..named }];
        }
        let all = inquiry.declarators(word.symbol, word.at.offset);
        let fitting = all.filter(|(_, it)| it.category != Category::MacroArgument && fits(it));
        fitting.map(|(outline, declarator)| as_written(outline, declarator)).collect()
    }

    /// Each once, over all cases.
    pub fn all_meanings(&self) -> Reply<Vec<Meaning>> {
        let cases = self.reach.cases(&self.dependencies(false), MOST_CASES, |_| 0);
        let found = self.reach.ask(&cases, |permutation, _| self.meanings_in(permutation))?;
        let distinct: IndexSet<Meaning> = found.into_iter().flatten().collect();
        if distinct.is_empty() {
            return Ok(self.written_meanings().into_iter().map(Meaning::Named).collect());
        }
        Ok(distinct.into_iter().collect())
    }
}

/// A declaration as its text has it, with no types worked out.
pub(super) fn as_written(outline: &Outline, declarator: &Declarator) -> Named<Position> {
    let label = |declarator: &Declarator| {
        let Range { start, end } = declarator.head;
        let rest = if end - start > LONGEST_LABEL { " ..." } else { "" };
        outline.spelling(start..end.min(start + LONGEST_LABEL)) + rest
    };
    let all = outline.declarators();
    let index = all.index_at(declarator.at.offset);
    let later = all.all.iter().skip(index.map_or(0, |index| index + 1));
    let parameters = later.take_while(|it| it.category == Category::Parameter && it.parent == index);
    Named {
        at: Some(declarator.at),
        parameters: match declarator.category {
            Category::Macro => outline.macro_parameters(declarator.at.offset).map(|it| it.to_string()).collect(),
            _ => parameters.map(label).collect(),
        },
        container: all.container_of(declarator),
        ..Named::new(declarator.name, declarator.category, label(declarator))
    }
}

pub(super) fn definitions(inquiry: &Inquiry, offset: u32) -> Reply<Vec<Span>> {
    if let Some(files) = includes::at(inquiry, offset) {
        return Ok(files
            .into_iter()
            .map(|file| Span { file: inquiry.library.path_of(file), ..Span::default() })
            .collect());
    }
    let Some(subject) = Subject::at(inquiry, offset) else { return Ok(Vec::new()) };
    let places = |meaning| match meaning {
        Meaning::Macro(value) => value.definitions,
        Meaning::Named(named) if named.category == Category::Namespace => openings(inquiry, named.name),
        Meaning::Named(named) => Vec::from_iter(named.at),
    };
    let span = |at: Position| Some(inquiry.library.span_at(inquiry.outlines.get(&at.file)?, at.offset));
    let mut spans: Vec<Span> = subject.all_meanings()?.into_iter().flat_map(places).filter_map(span).collect();
    spans.sort();
    spans.dedup();
    Ok(spans)
}

fn openings(inquiry: &Inquiry, namespace: Symbol) -> Vec<Position> {
    let all = inquiry.declarators(namespace, 0).map(|(_, declarator)| declarator);
    all.filter(|declarator| declarator.category == Category::Namespace).map(|declarator| declarator.at).collect()
}
