//! Which branches can change the answer to a question.
//!
//! It starts from the words of the question, and takes in every declaration that has one of them as its name, in any
//! branch. The words of those declarations are followed in turn: their types, their constants and their macros.

use std::ops::Range;

use indexmap::IndexSet;
use kiln_queries::base::symbol::Symbol;
use kiln_queries::syntax::preprocess::{Category, Declarator, Outline, Word, WordRole};
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::inquiry::Inquiry;
use super::overview::{FileBranch, ShaderView};

pub(super) struct Dependencies<'a> {
    inquiry: &'a Inquiry<'a>,
    /// Where the question is asked, which decides the locals in scope.
    offset: u32,
    pub branches: IndexSet<FileBranch, FxBuildHasher>,
    /// Those that have been followed. The manifest may define some of them.
    pub words: IndexSet<Symbol, FxBuildHasher>,
    /// Those of them that may name a member.
    members: FxHashSet<Symbol>,
    /// Whether a struct or a buffer counts with all its members, as it does for an offset.
    takes_layouts: bool,
    pending: Vec<(Symbol, bool)>,
}

impl<'a> Dependencies<'a> {
    /// For the code in these bytes of the inquiry's file.
    pub fn of(inquiry: &'a Inquiry<'a>, bytes: Range<u32>, takes_layouts: bool) -> Self {
        let mut found = Self {
            inquiry,
            offset: bytes.end,
            branches: IndexSet::default(),
            words: IndexSet::default(),
            members: FxHashSet::default(),
            takes_layouts,
            pending: Vec::new(),
        };
        let is_in_struct = |around: &Declarator| matches!(around.category, Category::Struct | Category::Method);
        let sees_members = inquiry.outline.declarators().around(bytes.start).any(is_in_struct);
        let text = &inquiry.outline.source.text;
        for word in inquiry.outline.words_in(bytes.clone()) {
            let is_qualified = text[..word.at.offset as usize].ends_with("::");
            found.pending.push((word.symbol, word.is_member || is_qualified || sees_members));
        }
        found.add_branches(&inquiry.outline, &bytes);
        while let Some((word, is_member)) = found.pending.pop() {
            found.follow(word, is_member);
        }
        found
    }

    fn follow(&mut self, word: Symbol, may_be_member: bool) {
        let is_new = self.words.insert(word);
        let is_new_member = may_be_member && self.members.insert(word);
        if !is_new && !is_new_member {
            return;
        }
        let inquiry = self.inquiry;
        for (outline, declarator) in inquiry.declarators(word, self.offset) {
            let is_unseen = if declarator.category.is_member() { is_new_member } else { is_new };
            if is_unseen {
                self.add_declarator(outline, declarator);
            }
        }
        for outline in inquiry.outlines.values().filter(|_| is_new) {
            let undefined = outline.declarators().undefinitions_of(word);
            self.branches.extend(undefined.map(|branch| (outline.source.path, branch)));
        }
        let values = inquiry.shaders.iter().flat_map(|(_, view)| values_of(word, view));
        self.pending.extend(values.filter(|_| is_new).map(|value| (Symbol::new(value), false)));
    }

    fn add_declarator(&mut self, outline: &Outline, declarator: &Declarator) {
        // A namespace is opened in many files, and which of them are read changes no meaning.
        if declarator.category == Category::Namespace {
            return;
        }
        self.branches.insert((declarator.at.file, declarator.branch));
        let holds_data = |it: &&Declarator| matches!(it.category, Category::Struct | Category::Buffer);
        let whole = Some(declarator).filter(holds_data).or(outline.declarators().parent_of(declarator));
        let bytes = match (whole.filter(holds_data).filter(|_| self.takes_layouts), declarator.category) {
            (Some(whole), _) => &whole.extent,
            // A constant may be the length of an array.
            (None, Category::Variable | Category::Enumerator) => &declarator.extent,
            (None, _) => &declarator.head,
        };
        self.add_branches(outline, bytes);
        let is_used = |word: &Word| {
            let declared = outline.declarators().at(word.at.offset);
            matches!(word.role, WordRole::Code | WordRole::MacroBody(_))
                && declared.is_none_or(|declared| declared.category == Category::MacroArgument)
        };
        self.pending.extend(outline.words_in(bytes.clone()).filter(is_used).map(|word| (word.symbol, word.is_member)));
    }

    fn add_branches(&mut self, outline: &Outline, bytes: &Range<u32>) {
        let inside = outline.branches().iter().filter(|branch| bytes.contains(&branch.at.offset));
        self.branches.extend(inside.map(|branch| (outline.source.path, branch.key)));
    }

    /// The words that the conditions of its branches test, and those that it has followed.
    pub fn tested_words(&self) -> FxHashSet<Symbol> {
        let tested =
            self.inquiry.outlines.iter().map(|(&file, it)| it.tested_words(|key| self.branches.contains(&(file, key))));
        tested.flatten().chain(self.words.iter().copied()).collect()
    }
}

/// What the manifest defines a macro as, in any permutation. A value may be the name of a type or of another macro.
fn values_of(name: Symbol, view: &ShaderView) -> impl Iterator<Item = &str> {
    let axes = view.job.axes.iter().filter(move |axis| axis.name == name.as_str());
    let defines = view.job.defines.iter().filter(move |(own, _)| own == name.as_str());
    axes.flat_map(|axis| axis.values.iter().flatten()).chain(defines.map(|(_, value)| value)).map(String::as_str)
}
