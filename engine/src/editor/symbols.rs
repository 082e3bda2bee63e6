//! The declarations of a file or a project, in all branches.

use std::path::Path;

use kiln_queries::syntax::preprocess::{Category, Declarator, Outline};

use super::inquiry::{Inquiry, Library};
use super::meanings::as_written;
use super::text::fits;
use super::{Reply, Span};

/// How many a search gives. An editor asks again with each letter that is typed.
const MOST_MATCHES: usize = 1000;
/// JSON readers refuse what nests much deeper.
const DEEPEST_OUTLINE: usize = 24;

/// A declaration outside any function.
pub struct DeclaredSymbol {
    /// Without qualifiers.
    pub name: String,
    /// What it is.
    pub category: Category,
    /// Its declaration in one line.
    pub label: String,
    /// The namespaces and structs around it.
    pub container: String,
    /// Of its name.
    pub span: Span,
    /// Of its whole declaration.
    pub extent: Span,
    /// Its members. The matches of a search have none.
    pub children: Vec<DeclaredSymbol>,
}

fn is_shown(declarator: &Declarator) -> bool {
    !declarator.category.is_local() && declarator.category != Category::MacroArgument
}

fn describe(library: &Library, file: &Path, outline: &Outline, declarator: &Declarator) -> DeclaredSymbol {
    let named = as_written(outline, declarator);
    let start = declarator.at.offset;
    let name_bytes = start..start + declarator.name.as_str().len() as u32;
    DeclaredSymbol {
        name: declarator.name.to_string(),
        category: declarator.category,
        label: named.label,
        container: named.container,
        span: library.ruler.span(file.into(), outline, name_bytes),
        extent: library.ruler.span(file.into(), outline, declarator.extent.clone()),
        children: Vec::new(),
    }
}

pub(super) fn of_file(inquiry: &Inquiry) -> Vec<DeclaredSymbol> {
    let (file, declarators) = (inquiry.library.path_of(inquiry.file), inquiry.outline.declarators());
    // A member comes after its owner, so from the end each has all its members before it is put into its own owner.
    let mut members: Vec<Vec<DeclaredSymbol>> = declarators.all.iter().map(|_| Vec::new()).collect();
    let mut outermost = Vec::new();
    for (index, declarator) in declarators.all.iter().enumerate().rev().filter(|(_, it)| is_shown(it)) {
        let mut symbol = describe(&inquiry.library, &file, &inquiry.outline, declarator);
        symbol.children = members[index].drain(..).rev().collect();
        match declarator.parent.filter(|_| declarators.owners_of(declarator).count() < DEEPEST_OUTLINE) {
            Some(parent) => members[parent].push(symbol),
            None => outermost.push(symbol),
        }
    }
    outermost.reverse();
    outermost
}

pub(super) fn matching(library: &Library, query: &str) -> Reply<Vec<DeclaredSymbol>> {
    let outlines = library.outlines(library.overview.shaders.iter().flat_map(|view| view.files()))?;
    let all = outlines.values().flat_map(|outline| outline.declarators().all.iter().map(move |it| (outline, it)));
    let mut found: Vec<_> = all.filter(|(_, it)| is_shown(it) && fits(it.name.as_str(), query)).collect();
    // The shorter a name is, the more of it the query matches.
    found.sort_by_key(|(_, declarator)| declarator.name.as_str().len());
    found.truncate(MOST_MATCHES);
    Ok(found.iter().map(|(outline, it)| describe(library, &library.path_of(it.at.file), outline, it)).collect())
}
