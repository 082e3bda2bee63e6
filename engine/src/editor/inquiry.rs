//! What a question has at hand: the overview, and the files as they are now.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use indexmap::IndexMap;
use kiln_queries::base::symbol::Symbol;
use kiln_queries::syntax::lex::Position;
use kiln_queries::syntax::preprocess::{Declarator, Outline};
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::overview::{FileBranch, Overview, ShaderView};
use super::text::Ruler;
use super::{Reply, Span, identify};
use crate::base::Context;
use crate::base::disk::relative_to;

/// All that a project has.
#[derive(Clone, Copy)]
pub(super) struct Library<'a> {
    pub context: &'a Context,
    pub overview: &'a Overview,
    pub ruler: &'a Ruler,
    /// Whether the overview is that of the present texts.
    pub is_checked: bool,
}

/// By the path that identifies each file, in the order of those paths.
pub(super) type Outlines = IndexMap<Symbol, Arc<Outline>, FxBuildHasher>;

/// A question about one file.
pub(super) struct Inquiry<'a> {
    pub library: Library<'a>,
    pub file: Symbol,
    pub outline: Arc<Outline>,
    /// The shaders that read the file, each with its index in the overview.
    pub shaders: Vec<(usize, &'a ShaderView)>,
    /// Every file that those read.
    pub outlines: Outlines,
}

impl Library<'_> {
    pub fn name_of(&self, file: &Path) -> Symbol {
        Symbol::new(&relative_to(self.context.sources().root(), file))
    }

    pub fn path_of(&self, file: Symbol) -> PathBuf {
        identify(&self.context.sources().root().join(file.as_str()))
    }

    /// A file that cannot be read is left out.
    pub fn outlines(&self, files: impl Iterator<Item = Symbol>) -> Reply<Outlines> {
        let mut files = Vec::from_iter(FxHashSet::from_iter(files));
        files.sort_unstable_by_key(|file| file.as_str());
        let outlines = self.context.threads.analyze(&files, |analyzer, &file| {
            let outline = analyzer.database.outline(file)?;
            outline.declarators();
            Some((file, outline.clone()))
        })?;
        Ok(outlines.into_iter().flatten().collect())
    }

    pub fn span(&self, outline: &Outline, bytes: Range<u32>) -> Span {
        self.ruler.span(self.path_of(outline.source.path), outline, bytes)
    }

    /// The word or the sign that starts at this byte.
    pub fn span_at(&self, outline: &Outline, offset: u32) -> Span {
        self.span(outline, outline.word_at(offset).map_or(offset..offset + 1, |word| word.bytes()))
    }
}

impl<'a> Inquiry<'a> {
    /// None if no shader reads the file.
    pub fn new(library: Library<'a>, file: &Path) -> Reply<Option<Self>> {
        let file = library.name_of(file);
        let shaders: Vec<_> = library.overview.readers_of(file).collect();
        let outlines = library.outlines(shaders.iter().flat_map(|(_, view)| view.files()))?;
        Ok(outlines.get(&file).cloned().map(|outline| Self { library, file, outline, shaders, outlines }))
    }

    pub fn view(&self, shader: usize) -> &'a ShaderView {
        &self.library.overview.shaders[shader]
    }

    pub fn position(&self, offset: u32) -> Position {
        Position { file: self.file, offset }
    }

    pub fn branch_at(&self, at: Position) -> Option<FileBranch> {
        Some((at.file, self.outlines.get(&at.file)?.branch_at(at.offset)))
    }

    pub fn declarator_at(&self, at: Position) -> Option<(&Outline, &Declarator)> {
        let outline = self.outlines.get(&at.file)?;
        Some((outline, outline.declarators().at(at.offset)?))
    }

    /// The declarations of a name that code at this byte of the file may mean, in any branch.
    pub fn declarators(&self, name: Symbol, offset: u32) -> impl Iterator<Item = (&Outline, &Declarator)> {
        let all = self
            .outlines
            .values()
            .flat_map(move |outline| outline.declarators().named(name).map(move |declarator| (&**outline, declarator)));
        all.filter(move |(_, declarator)| !declarator.category.is_local() || self.is_in_scope(declarator, offset))
    }

    pub fn is_in_scope(&self, local: &Declarator, offset: u32) -> bool {
        local.at.file == self.file && local.at.offset <= offset && local.scope_end.is_some_and(|end| offset <= end)
    }

    /// Whether the manifest defines this macro in any permutation.
    pub fn is_given(&self, name: Symbol) -> bool {
        self.shaders.iter().any(|(_, view)| given_macros(view).any(|given| given == name.as_str()))
    }
}

/// The names of a shader's axes and defines.
pub(super) fn given_macros(view: &ShaderView) -> impl Iterator<Item = &str> {
    let defines = view.job.defines.iter().map(|(name, _)| name.as_str());
    view.job.axes.iter().flat_map(|axis| axis.macros()).chain(defines)
}
