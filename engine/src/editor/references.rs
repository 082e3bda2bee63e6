//! Every place that names one thing, in all permutations and files.
//!
//! Each group that may have the word is asked what it means at each of its places. Two declarations are one thing if
//! one place means both, as it does when each stands in a branch of its own.

use std::ops::Range;
use std::sync::Arc;

use fixedbitset::FixedBitSet;
use kiln_queries::base::symbol::Symbol;
use kiln_queries::database::{NameUse, Named};
use kiln_queries::syntax::lex::Position;
use kiln_queries::syntax::preprocess::{Category, Declarator, Outline, Word, WordRole};
use parking_lot::Mutex;
use rustc_hash::FxHashSet;

use super::cases::Member;
use super::inquiry::{Inquiry, Library, Outlines};
use super::meanings::{Meaning, Subject};
use super::{Refusal, Reply, Span, includes};
use crate::base::text::grouped;
use crate::world::GroupId;

/// A search of this many groups takes some tens of seconds.
const MOST_GROUPS: usize = 1 << 18;

/// All that is known of the places of one word.
pub(super) struct Search<'a> {
    pub library: Library<'a>,
    pub word: Word,
    /// What the word means at the cursor. Empty for a macro.
    pub subject: Vec<Named<Position>>,
    pub is_macro: bool,
    /// The indices of the shaders that read a file with the word.
    pub shaders: Vec<usize>,
    /// The files of those shaders, and those that their branches would include if they were taken.
    pub outlines: Outlines,
    /// For a local, the bytes of its function in the cursor's file.
    pub function: Option<Range<u32>>,
    /// Wherever the word is written and could name the subject.
    pub written: Vec<Word>,
    /// The groups that take a branch with one of those.
    pub groups: Vec<Member>,
    /// Each place of the word in their code.
    pub uses: Vec<NameUse<Position>>,
    /// The positions of those that name the subject.
    pub places: FxHashSet<Position>,
}

/// What joins two uses.
#[derive(PartialEq, Eq, Hash)]
enum Link<'a> {
    Position(Position),
    Identity(Option<Symbol>, &'a str),
}

fn links(name_use: &NameUse<Position>) -> impl Iterator<Item = Link<'_>> {
    let declared = name_use.meanings.iter().filter_map(|named| named.at);
    let identified = name_use.meanings.iter().filter(|named| !named.identity.is_empty());
    let identities = identified.map(|named| Link::Identity(named.at.map(|at| at.file), &named.identity));
    declared.chain([name_use.at]).map(Link::Position).chain(identities)
}

impl<'a> Search<'a> {
    /// None if there is no word at the byte.
    pub fn at(inquiry: &Inquiry<'a>, offset: u32) -> Reply<Option<Self>> {
        let Some(subject) = Subject::at(inquiry, offset) else { return Ok(None) };
        let (word, meanings) = (subject.word, subject.all_meanings()?);
        let as_named = |meaning: &Meaning| match meaning {
            Meaning::Named(named) if named.category != Category::Macro => Some(named.clone()),
            _ => None,
        };
        let named: Vec<Named<Position>> = meanings.iter().filter_map(as_named).collect();
        let is_macro = named.len() < meanings.len() || matches!(word.role, WordRole::MacroName | WordRole::Directive);
        let is_function = |it: &&Declarator| matches!(it.category, Category::Function | Category::Method);
        let function =
            inquiry.outline.declarators().around(word.at.offset).filter(is_function).map(|it| it.extent.clone());
        let is_local = !named.is_empty()
            && named.iter().all(|it| it.category.is_local() && it.at.is_some_and(|at| at.file == inquiry.file));
        let mut search = Self {
            library: inquiry.library,
            word,
            subject: if is_macro { Vec::new() } else { named },
            is_macro,
            shaders: inquiry.shaders.iter().map(|(index, _)| *index).collect(),
            outlines: inquiry.outlines.clone(),
            function: function.reduce(|a, b| a.start.min(b.start)..a.end.max(b.end)).filter(|_| is_local && !is_macro),
            written: Vec::new(),
            groups: Vec::new(),
            uses: Vec::new(),
            places: FxHashSet::default(),
        };
        search.widen()?;
        let all = search.outlines.values().flat_map(|outline| outline.places_of(word.symbol));
        search.written = all.filter(|&other| search.could_name_it(other)).collect();
        search.find_groups()?;
        if is_macro || matches!(word.role, WordRole::MacroParameter(_)) {
            search.places = search.written.iter().map(|word| word.at).collect();
        } else {
            search.find_uses()?;
            search.add_overlooked_places();
        }
        Ok(Some(search))
    }

    /// Takes in the other shaders that read a file with the word, and then the files that no permutation includes.
    fn widen(&mut self) -> Reply<()> {
        let (library, overview) = (self.library, self.library.overview);
        while self.function.is_none() {
            let has_word = |outline: &&Arc<Outline>| outline.places_of(self.word.symbol).next().is_some();
            let readers = self.outlines.values().filter(has_word).flat_map(|it| overview.readers_of(it.source.path));
            let mut shaders: Vec<usize> = readers.map(|(index, _)| index).chain(self.shaders.iter().copied()).collect();
            shaders.sort_unstable();
            shaders.dedup();
            if shaders == self.shaders {
                break;
            }
            self.outlines = library.outlines(shaders.iter().flat_map(|&index| overview.shaders[index].files()))?;
            self.shaders = shaders;
        }
        for view in self.shaders.iter().map(|&index| &overview.shaders[index]) {
            let mut pending: Vec<Symbol> = view.files().collect();
            let mut seen = FxHashSet::from_iter(pending.iter().copied());
            while let Some(file) = pending.pop() {
                if !self.outlines.contains_key(&file) {
                    self.outlines.extend(library.outlines([file].into_iter())?);
                }
                let all = self.outlines.get(&file).into_iter().flat_map(|outline| outline.includes());
                let untaken = all.filter(|include| !overview.is_taken((file, include.branch)));
                let targets = untaken.filter_map(|include| includes::target(&library, view, file, &include));
                pending.extend(targets.filter(|&target| seen.insert(target)));
            }
        }
        Ok(())
    }

    /// Goes by the text alone, and errs toward yes.
    fn could_name_it(&self, other: Word) -> bool {
        let is_parameter = |role| matches!(role, WordRole::MacroParameter(_));
        if is_parameter(self.word.role) || is_parameter(other.role) {
            return (other.role, other.at.file) == (self.word.role, self.word.at.file);
        }
        if self.is_macro {
            return true;
        }
        let Some(outline) = self.outlines.get(&other.at.file) else { return false };
        let declared = outline.declarators().at(other.at.offset).filter(|it| it.category != Category::MacroArgument);
        let is_member = |named: &Named<Position>| named.category.is_member() || named.category == Category::Swizzle;
        match (other.role, &self.function) {
            (WordRole::MacroName | WordRole::Directive, _) => false,
            (WordRole::MacroBody(_), _) => !other.is_member || self.subject.iter().any(is_member),
            (_, Some(function)) => {
                !other.is_member && other.at.file == self.word.at.file && function.contains(&other.at.offset)
            }
            _ if self.subject.iter().any(is_member) && !other.is_member => {
                let is_in_struct = |it: &Declarator| matches!(it.category, Category::Struct | Category::Method);
                let is_qualified = outline.source.text[..other.at.offset as usize].trim_end().ends_with("::");
                let is_declared_here = self.subject.iter().any(|named| named.at == Some(other.at));
                is_qualified || is_declared_here || outline.declarators().around(other.at.offset).any(is_in_struct)
            }
            _ if self.subject.iter().any(is_member) => true,
            _ => {
                let is_method = self.subject.iter().any(|named| named.category == Category::Intrinsic);
                (!other.is_member || is_method) && declared.is_none_or(|declared| !declared.category.is_member())
            }
        }
    }

    fn find_groups(&mut self) -> Reply<()> {
        let branch_of = |word: &Word| Some((word.at.file, self.outlines.get(&word.at.file)?.branch_at(word.at.offset)));
        // Only the calls of a macro put its body into the code, and any code that may see a local is in its function.
        let is_needed = |word: &&Word| self.function.is_none() || word.role == WordRole::Code;
        let branches: FxHashSet<_> = self.written.iter().filter(is_needed).filter_map(branch_of).collect();
        for &shader in &self.shaders {
            let (view, mut groups) = (&self.library.overview.shaders[shader], FixedBitSet::new());
            branches.iter().filter_map(|&branch| view.takers(branch)).for_each(|takers| groups.union_with(takers));
            self.groups.extend(groups.ones().map(|group| (shader, GroupId::new(group))));
        }
        if self.groups.len() > MOST_GROUPS {
            let most = grouped(MOST_GROUPS as u64);
            return Err(Refusal::Because(format!("over {most} distinct permutations have `{}`", self.word.symbol)));
        }
        Ok(())
    }

    fn find_uses(&mut self) -> Reply<()> {
        let (distinct, word) = (Mutex::new(FxHashSet::default()), self.word);
        let is_in_scope = |at: Position| {
            self.function.as_ref().is_none_or(|function| at.file == word.at.file && function.contains(&at.offset))
        };
        self.library.context.threads.analyze(&self.groups, |analyzer, &(shader, group)| {
            let view = &self.library.overview.shaders[shader];
            let uses = view.permutation(analyzer, view.representative(group)).uses(word.symbol, is_in_scope);
            distinct.lock().extend(uses);
        })?;
        self.uses = distinct.into_inner().into_iter().collect();
        // The cursor's own place may be in no permutation's code.
        let start = NameUse { at: word.at, meanings: self.subject.clone() };
        let mut known: FxHashSet<Link> = links(&start).collect();
        let is_builtin = |name_use: &NameUse<Position>| name_use.meanings.iter().any(|it| it.category.is_builtin());
        let mut others: Vec<&NameUse<Position>> = self.uses.iter().collect();
        loop {
            let is_linked = |it: &mut &NameUse<Position>| {
                links(it).any(|link| known.contains(&link)) || (is_builtin(&start) && is_builtin(it))
            };
            let linked: Vec<_> = others.extract_if(.., is_linked).collect();
            if linked.is_empty() {
                return Ok(());
            }
            self.places.extend(linked.iter().map(|name_use| name_use.at));
            known.extend(linked.into_iter().flat_map(links));
        }
    }

    /// The typed code is surer than the text about which words name the subject.
    fn add_overlooked_places(&mut self) {
        let written: FxHashSet<Position> = self.written.iter().map(|word| word.at).collect();
        let found = self.places.difference(&written).filter_map(|&at| self.word_at(at));
        let overlooked: Vec<Word> = found.filter(|word| word.symbol == self.word.symbol).collect();
        self.written.extend(overlooked);
        self.written.sort_by_key(|word| (word.at.file.as_str(), word.at.offset));
    }

    pub fn is_taken(&self, at: Position) -> bool {
        self.outlines.get(&at.file).is_some_and(|it| self.library.overview.is_taken((at.file, it.branch_at(at.offset))))
    }

    /// The word that is written at a position. For code that a macro's body has brought, it is the macro's name.
    pub fn word_at(&self, at: Position) -> Option<Word> {
        self.outlines.get(&at.file)?.word_at(at.offset)
    }

    /// The macros whose bodies may have put the subject into the code.
    pub fn macros_that_name_it(&self) -> FxHashSet<Symbol> {
        let calls = self.places.iter().filter_map(|&at| self.word_at(at)).map(|word| word.symbol);
        let mut pending: Vec<Symbol> = calls.filter(|&name| name != self.word.symbol).collect();
        let mut macros = FxHashSet::default();
        while let Some(name) = pending.pop() {
            for outline in self.outlines.values().filter(|_| !macros.contains(&name)) {
                let definitions = outline.declarators().named(name).filter(|it| it.category == Category::Macro);
                pending.extend(definitions.flat_map(|it| outline.words_in(it.extent.clone())).map(|it| it.symbol));
            }
            macros.insert(name);
        }
        macros
    }

    /// In a branch that no permutation takes, a declaration of the word that is surely another thing.
    pub fn is_namesake(&self, word: Word) -> bool {
        let Some(all) = self.outlines.get(&word.at.file).map(|outline| outline.declarators()) else { return false };
        let declared = all.at(word.at.offset).filter(|declarator| declarator.category.is_member());
        declared.is_some_and(|it| self.subject.iter().all(|named| named.container != all.container_of(it)))
    }

    pub fn span(&self, word: &Word) -> Option<Span> {
        Some(self.library.span(self.outlines.get(&word.at.file)?, word.bytes()))
    }
}

pub(super) fn list(inquiry: &Inquiry, offset: u32, with_declarations: bool) -> Reply<Vec<Span>> {
    let Some(search) = Search::at(inquiry, offset)? else { return Ok(Vec::new()) };
    let macros = search.macros_that_name_it();
    let names_it = |word: &&Word| match word.role {
        _ if search.places.contains(&word.at) => true,
        WordRole::MacroBody(name) => macros.contains(&name),
        // Nothing tells what a word means in such a branch, so it is shown if it could name the subject.
        _ => !search.is_taken(word.at) && !search.is_namesake(**word),
    };
    let declared: FxHashSet<Position> = search.uses.iter().flat_map(|it| &it.meanings).filter_map(|it| it.at).collect();
    let is_declaration = |word: &Word| {
        let written = search.outlines.get(&word.at.file).and_then(|outline| outline.declarators().at(word.at.offset));
        declared.contains(&word.at) || written.is_some_and(|it| it.category != Category::MacroArgument)
    };
    let found = search.written.iter().filter(names_it).filter(|word| with_declarations || !is_declaration(word));
    Ok(found.filter_map(|word| search.span(word)).collect())
}
