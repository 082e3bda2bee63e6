//! Renames one thing in all permutations, or says why that is not safe.
//!
//! Every written place that could name it must be known to name it or something else, and the new name must be able to
//! mean nothing else there. Last, each group is preprocessed with the new texts, which shows what `#` and `##` do.

use std::sync::Arc;

use kiln_queries::base::options::Switches;
use kiln_queries::base::symbol::Symbol;
use kiln_queries::database::{Home, Named};
use kiln_queries::syntax::lex::{Position, Source, token_length};
use kiln_queries::syntax::preprocess::{Category, Declarator, Outline, Word, WordRole};
use rustc_hash::FxHashSet;

use super::inquiry::{Inquiry, given_macros};
use super::meanings::{Meaning, Subject};
use super::references::Search;
use super::{Refusal, Reply, Span};

fn refuse<T>(reason: String) -> Reply<T> {
    Err(Refusal::Because(reason))
}

pub(super) fn word(inquiry: &Inquiry, offset: u32) -> Reply<Option<Span>> {
    let Some(subject) = Subject::at(inquiry, offset) else { return Ok(None) };
    let is_builtin = |meaning: &Meaning| matches!(meaning, Meaning::Named(named) if named.category.is_builtin());
    let meanings = subject.all_meanings()?;
    if meanings.iter().any(is_builtin) || (meanings.is_empty() && Named::<Position>::is_reserved(subject.word.symbol)) {
        return refuse(format!("`{}` is a part of the language", subject.word.symbol));
    }
    Ok(Some(inquiry.library.span(&inquiry.outline, subject.word.bytes())))
}

pub(super) fn places(inquiry: &Inquiry, offset: u32, new_name: &str) -> Reply<Vec<Span>> {
    let is_word = new_name.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_');
    if !is_word || !new_name.is_ascii() || token_length(new_name) != new_name.len() || new_name.contains(['"', '\'']) {
        return refuse(format!("`{new_name}` is no name; a name has letters, digits and `_`"));
    }
    // Looking for all places of a word like `float` would take long, and be in vain.
    word(inquiry, offset)?;
    let Some(search) = Search::at(inquiry, offset)? else { return refuse("there is no name at the cursor".into()) };
    let edited = search.written.iter().filter(|word| search.places.contains(&word.at)).copied().collect();
    let rename = Rename { old: search.word.symbol, new: Symbol::new(new_name), edited, search };
    if rename.old == rename.new {
        return Ok(Vec::new());
    }
    rename.check_project()?;
    rename.check_old_name()?;
    rename.check_new_name()?;
    rename.check_code()?;
    Ok(rename.edited.iter().filter_map(|word| rename.search.span(word)).collect())
}

struct Rename<'a> {
    search: Search<'a>,
    old: Symbol,
    new: Symbol,
    /// In the order of their files.
    edited: Vec<Word>,
}

impl Rename<'_> {
    /// Such as `lit.hlsl:12`.
    fn place(&self, at: Position) -> String {
        let line = self.search.outlines.get(&at.file).map_or(0, |outline| outline.line_at(at.offset).0);
        format!("{}:{}", at.file, line + 1)
    }

    fn is_macro_parameter(&self) -> bool {
        matches!(self.search.word.role, WordRole::MacroParameter(_))
    }

    /// Kiln must know all permutations, and the manifest must not depend on either name.
    fn check_project(&self) -> Reply<()> {
        let (search, overview) = (&self.search, self.search.library.overview);
        if overview.failure.is_some() || !overview.withheld_generators.is_empty() {
            return refuse("not all of the manifest could be read, so other shaders may use this name".into());
        }
        for view in search.shaders.iter().map(|&index| &overview.shaders[index]) {
            let (shader, job) = (view.title(), &view.job);
            if view.groups.columns.slice.distinct().any(Option::is_none) {
                return refuse(format!(
                    "some permutations of `{shader}` cannot be preprocessed; mend their errors first"
                ));
            }
            if !view.files().all(|file| view.knows_branches_of(file)) {
                return refuse(format!("only the compiler knows which branches `{shader}` takes"));
            }
            let values = job.axes.iter().flat_map(|axis| axis.values.iter().flatten());
            let values = values.chain(job.defines.iter().map(|(_, value)| value)).map(String::as_str);
            let flags = view.shader.line.compiler_flags.iter().flatten().map(String::as_str);
            let is_global = search.is_macro || search.subject.iter().any(|it| it.category == Category::Function);
            let named = flags.chain([job.options.entry.as_str()]).filter(|_| is_global);
            let is_break = |letter: char| !letter.is_alphanumeric() && letter != '_';
            let words: FxHashSet<&str> =
                given_macros(view).chain(values).chain(named).flat_map(|text| text.split(is_break)).collect();
            if let Some(name) = [self.old, self.new].iter().find(|name| words.contains(name.as_str())) {
                return refuse(format!(
                    "the manifest uses `{name}` for `{shader}`, and Kiln does not edit the manifest"
                ));
            }
            let is_resource = |named: &Named<Position>| matches!(named.home, Home::Resource(_));
            if job.options.has(Switches::FOREIGN_BINDINGS) && search.subject.iter().any(is_resource) {
                return refuse(format!("a table may bind the resources of `{shader}` by their names"));
            }
            let is_exported = |named: &Named<Position>| {
                named.home == Home::Exports
                    || (named.category == Category::Function && job.options.links_every_function())
            };
            if job.options.is_library() && search.subject.iter().any(is_exported) {
                return refuse(format!("the library `{shader}` exports `{}`, so its binary has that name", self.old));
            }
        }
        Ok(())
    }

    /// Every place of the old name must be understood.
    fn check_old_name(&self) -> Reply<()> {
        let (search, old) = (&self.search, self.old);
        let is_defined = search.written.iter().any(|word| word.role == WordRole::MacroName);
        if (search.is_macro && !is_defined) || (!search.is_macro && search.subject.is_empty()) {
            return refuse(format!("Kiln knows no declaration of `{old}`"));
        }
        let is_function = |named: &Named<Position>| matches!(named.category, Category::Function | Category::Method);
        if Named::<Position>::is_reserved(old) && search.subject.iter().any(is_function) {
            return refuse(format!(
                "`{old}` overloads a part of the language, and the compiler chooses between the two"
            ));
        }
        for word in &self.edited {
            let Some(outline) = search.outlines.get(&word.at.file) else { continue };
            // The editor may decode those bytes to another number of letters.
            if outline.source.text[outline.line_at(word.at.offset).1..word.at.offset as usize].contains('\u{fffd}') {
                return refuse(format!("the line at {} is not UTF-8; save the file as that", self.place(word.at)));
            }
        }
        if search.is_macro || self.is_macro_parameter() {
            return Ok(());
        }
        // An attribute may name a function, and a library's subobjects may name each other.
        let is_in_library =
            search.shaders.iter().any(|&it| search.library.overview.shaders[it].job.options.is_library());
        let is_named_by_strings = search.subject.iter().any(|named| {
            named.category == Category::Function || (is_in_library && named.category == Category::Variable)
        });
        if let Some(at) = search.outlines.values().filter(|_| is_named_by_strings).find_map(|it| it.string_with(old)) {
            return refuse(format!("the string at {} may name `{old}`", self.place(at)));
        }
        let words = search.places.iter().filter_map(|&at| search.word_at(at));
        let is_outside = |word: &Word| search.function.is_some() && word.at.file != search.word.at.file;
        let strays = words.filter(|word| word.symbol != old || is_outside(word));
        if let Some(word) = strays.min_by_key(|word| (word.at.file.as_str(), word.at.offset)) {
            return refuse(match word.symbol == old {
                true => format!("`{old}` is also used at {}, outside the file of its function", self.place(word.at)),
                false => format!("the macro `{}` puts `{old}` into the code at {}", word.symbol, self.place(word.at)),
            });
        }
        search.written.iter().try_for_each(|word| self.check_place(*word))
    }

    fn check_place(&self, word: Word) -> Reply<()> {
        let (search, old, place) = (&self.search, self.old, self.place(word.at));
        let mut uses = search.uses.iter().filter(|name_use| name_use.at == word.at).peekable();
        let is_edited = search.places.contains(&word.at);
        match word.role {
            WordRole::MacroBody(name) if search.function.is_none() => {
                refuse(format!("the macro `{name}` has `{old}` in its body at {place}, where its meaning is not known"))
            }
            WordRole::MacroBody(_) => Ok(()),
            _ if !search.is_taken(word.at) && search.is_namesake(word) => Ok(()),
            _ if !search.is_taken(word.at) => refuse(format!(
                "`{old}` stands in a branch that no permutation takes, at {place}, so its meaning there is not known"
            )),
            _ if uses.peek().is_none() => refuse(format!("a macro drops, pastes or replaces `{old}` at {place}")),
            _ if uses.clone().any(|name_use| name_use.meanings.is_empty()) => {
                refuse(format!("Kiln cannot tell what `{old}` means at {place} in every permutation"))
            }
            _ if is_edited
                && uses
                    .flat_map(|it| &it.meanings)
                    .any(|named| named.at.is_none() && named.category != Category::Namespace) =>
            {
                refuse(format!("at {place}, `{old}` may be a part of the language"))
            }
            _ => Ok(()),
        }
    }

    /// The new name must not hide another, or be hidden by one.
    fn check_new_name(&self) -> Reply<()> {
        let (search, new) = (&self.search, self.new);
        if Named::<Position>::is_reserved(new) {
            return refuse(format!("`{new}` is a part of the language"));
        }
        let is_member = !search.subject.is_empty() && search.subject.iter().all(|named| named.category.is_member());
        let clashes = |outline: &Outline, word: &Word| match (word.role, &search.function) {
            _ if search.is_macro => true,
            _ if self.is_macro_parameter() => self.edited.iter().any(|own| {
                outline
                    .directive_at(word.at.offset)
                    .is_some_and(|it| own.at.file == word.at.file && it.contains(&own.at.offset))
            }),
            (WordRole::MacroName, _) => true,
            (WordRole::MacroParameter(_) | WordRole::Directive, _) => false,
            (WordRole::MacroBody(_), _) => !word.is_member,
            (WordRole::Code, Some(function)) => {
                !word.is_member && word.at.file == search.word.at.file && function.contains(&word.at.offset)
            }
            (WordRole::Code, None) if is_member => !word.is_member && self.may_see_member(outline, word),
            (WordRole::Code, None) => !word.is_member,
        };
        for outline in search.outlines.values() {
            if let Some(word) = outline.places_of(new).find(|word| clashes(outline, word)) {
                return refuse(format!("`{new}` is already in use at {}", self.place(word.at)));
            }
        }
        Ok(())
    }

    /// Whether a word stands in a struct that has the member, or that may inherit it or pass it on.
    fn may_see_member(&self, outline: &Outline, word: &Word) -> bool {
        let is_base = |name: Symbol| {
            let mut files = self.search.outlines.values();
            files.any(|file| file.declarators().all.iter().any(|it| bases_of(file, it).any(|base| base == name)))
        };
        outline.declarators().around(word.at.offset).any(|around| match around.category {
            Category::Method
                if around.parent.is_none_or(|it| outline.declarators().all[it].category != Category::Struct) =>
            {
                true
            }
            Category::Struct => {
                self.edited.iter().any(|own| own.at.file == word.at.file && around.extent.contains(&own.at.offset))
                    || bases_of(outline, around).next().is_some()
                    || is_base(around.name)
            }
            _ => false,
        })
    }

    fn check_code(&self) -> Reply<()> {
        let search = &self.search;
        let renamed = |words: &[Word]| {
            let mut text = search.outlines.get(&words[0].at.file)?.source.text.clone();
            for bytes in words.iter().rev().map(|word| word.bytes().start as usize..word.bytes().end as usize) {
                text.get(bytes.clone()).filter(|written| *written == self.old.as_str())?;
                text.replace_range(bytes, self.new.as_str());
            }
            Some(Arc::new(Source::new(words[0].at.file.as_str(), text)))
        };
        let texts: Option<Vec<_>> = self.edited.chunk_by(|a, b| a.at.file == b.at.file).map(renamed).collect();
        let Some(texts) = texts else { return refuse(format!("a backslash continues a line inside `{}`", self.old)) };
        // The name of a macro is not in the code at all.
        let replaced = if search.is_macro || self.is_macro_parameter() { self.new } else { self.old };
        let overview = search.library.overview;
        let kept = search.library.context.threads.analyze(&search.groups, |analyzer, &(shader, group)| {
            let view = &overview.shaders[shader];
            let permutation = view.permutation(analyzer, view.representative(group));
            analyzer.add_text(permutation.unit().weight);
            permutation.differs_only_in_name(&texts, [replaced, self.new])
        })?;
        let Some(&(shader, group)) = search.groups.iter().zip(kept).find(|(_, kept)| !kept).map(|(it, _)| it) else {
            return Ok(());
        };
        let view = &overview.shaders[shader];
        let line = view.shader.used_line(view.representative(group));
        refuse(format!(
            "a macro pastes or quotes `{}`, or it is not always a macro, so the code of `{}` would change",
            self.old,
            line.trim_end()
        ))
    }
}

/// The words after a struct's name in its head.
fn bases_of(outline: &Outline, declarator: &Declarator) -> impl Iterator<Item = Symbol> {
    let end = if declarator.category == Category::Struct { declarator.head.end } else { 0 };
    outline.words_in(declarator.at.offset + 1..end).map(|word| word.symbol)
}
