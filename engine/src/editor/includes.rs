//! Where an `#include` leads, also in a branch that no permutation takes.

use indexmap::IndexSet;
use kiln_queries::base::symbol::Symbol;
use kiln_queries::syntax::preprocess::{Include, join_path};

use super::inquiry::{Inquiry, Library};
use super::overview::ShaderView;
use crate::toolchain::scan::folder_of;

/// The files of the include at this byte, over all shaders. None if there is no include.
pub(super) fn at(inquiry: &Inquiry, offset: u32) -> Option<IndexSet<Symbol>> {
    let include = inquiry.outline.includes().find(|it| it.bytes.start <= offset && offset <= it.bytes.end)?;
    let found = inquiry.shaders.iter().filter_map(|(_, view)| target(&inquiry.library, view, inquiry.file, &include));
    Some(found.collect())
}

/// The search goes as the preprocessor's, but of the files that are open around `includer` it knows only the main one.
pub(super) fn target(library: &Library, view: &ShaderView, includer: Symbol, include: &Include) -> Option<Symbol> {
    let sources = library.context.sources();
    let find = |path: String| Some(sources.read(&path).file()?.path);
    if let Some(mounted) = view.job.mounts.resolve(&include.name) {
        return find(mounted.path());
    }
    let beside = [includer.as_str(), &view.shader.file].map(|file| folder_of(file, sources));
    let (first, last) = beside.split_at(if include.is_angled { 0 } else { beside.len() });
    let mut folders = first.iter().chain(&view.job.include_folders).chain(last);
    folders.find_map(|folder| find(join_path(folder, &include.name))).or_else(|| {
        let ending = format!("/{}", join_path("", &include.name));
        view.files().filter(|file| file.as_str().ends_with(&ending)).min_by_key(|file| file.as_str())
    })
}
