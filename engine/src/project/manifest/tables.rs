//! Goes through the `[[shader]]` tables, and reads what all the shaders of each one share.

use std::sync::Arc;

use indexmap::IndexSet;
use kiln_queries::base::diagnostic::Levels;
use toml::Spanned;

use super::files::{self, DefaultNames};
use super::schema::{ShaderTable, TargetTable};
use super::{Names, Origin, Placed, Reader, axes, levels, list};
use crate::base::document::Document;
use crate::base::error::Result;
use crate::base::text::suggest;
use crate::project::space::{List, Space};

/// What all the shaders of one table share.
pub(super) struct Shared<'a> {
    pub table: &'a ShaderTable,
    pub origin: &'a Origin,
    pub forced_includes: Vec<ForcedInclude>,
    entries: IndexSet<String>,
    pub space: Space,
    pub levels: Levels,
    /// The layers of each shader: a target and a config, as far as there are any.
    pub variants: Vec<Vec<&'a TargetTable>>,
}

/// A word of `force-include`.
pub(super) struct ForcedInclude {
    pub name: Spanned<String>,
    /// Whether it has been found beside a fragment, so that its name is a path from the project's folder.
    pub is_found: bool,
}

fn entries(table: &ShaderTable, document: &Document) -> Result<IndexSet<String>> {
    let mut entries = IndexSet::new();
    if let Some(again) = table.entries().iter().find(|entry| !entries.insert(entry.get_ref().clone())) {
        return Err(document.error(again.span(), format!("`{again}` is listed twice"), "remove one of the two"));
    }
    match &table.entry {
        Some(key) if entries.is_empty() => {
            Err(document.error(key.span(), "this list has no entry point", "name one, or leave `entry` out for `main`"))
        }
        _ => Ok(entries),
    }
}

impl<'a> Reader<'a> {
    pub(super) fn add_tables(&mut self, tables: &[Placed<'a, ShaderTable>]) -> Result<()> {
        let files = files::of_tables(tables, &mut self.finder)?;
        let (default_names, mut names) = (DefaultNames::new(tables, &files), Names::default());
        for (&(table, origin), files) in tables.iter().zip(&files) {
            let shared = self.shared(table, origin)?;
            for file in files {
                for entry in &shared.entries {
                    let name = default_names.name_of(table, file, entry);
                    names.add(&name, &origin.document)?;
                    self.add_shaders(name.get_ref(), file, entry, &shared)?;
                }
            }
        }
        Ok(())
    }

    fn shared(&mut self, table: &'a ShaderTable, origin: &'a Origin) -> Result<Shared<'a>> {
        let document = &origin.document;
        let axes = axes::read(table, document)?;
        let list: Option<Arc<List>> = list::read(table, origin, &mut self.finder)?;
        let space = Space::new(axes, list).map_err(|problem| {
            document.error(table.file.span(), problem, "split the shader, or list its `permutations`")
        })?;
        // Where a lint has two levels, the first counts.
        let levels = Levels(
            [levels(&table.lints, document)?.0, levels(&self.manifest.lints, &self.origin.document)?.0].concat(),
        );
        let forced_includes = table.force_include.iter().map(|name| self.forced_include(name, origin)).collect();
        let (entries, variants) = (entries(table, document)?, self.variants(table, document)?);
        Ok(Shared { table, origin, entries, space, levels, forced_includes, variants })
    }

    /// A fragment's forced include is the file beside it, if there is one. Otherwise it is searched for as any other.
    fn forced_include(&mut self, name: &Spanned<String>, origin: &Origin) -> ForcedInclude {
        let beside = origin.path(name.get_ref());
        if !origin.folder.is_empty() && self.finder.depend_on(&beside).is_file() {
            return ForcedInclude { name: Spanned::new(name.span(), beside), is_found: true };
        }
        ForcedInclude { name: name.clone(), is_found: false }
    }

    fn variants(&self, table: &ShaderTable, document: &Document) -> Result<Vec<Vec<&'a TargetTable>>> {
        let (targets, configs) = (&self.manifest.target, &self.manifest.config);
        let known: Vec<&str> = targets.iter().map(|target| target.name.get_ref().as_str()).collect();
        if let Some(wrong) = table.targets.iter().flatten().find(|name| !known.contains(&name.get_ref().as_str())) {
            let message = format!("there is no target `{}`", wrong.get_ref());
            return Err(document.error(wrong.span(), message, suggest(wrong.get_ref(), &known)));
        }
        let is_wanted = |target: &&TargetTable| table.targets.as_ref().is_none_or(|names| names.contains(&target.name));
        let mut variants = vec![Vec::new()];
        if !targets.is_empty() {
            variants = targets.iter().filter(is_wanted).map(|target| vec![target]).collect();
        }
        if !configs.is_empty() {
            let with_each_config = |target: &Vec<&'a TargetTable>| {
                configs.iter().map(|config| [&target[..], &[config]].concat()).collect::<Vec<_>>()
            };
            variants = variants.iter().flat_map(with_each_config).collect();
        }
        Ok(variants)
    }
}
