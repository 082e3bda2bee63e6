//! The source files that the `[[shader]]` tables name, by path or by pattern, and what each shader is called.

use std::ops::Range;
use std::path::Path;

use rustc_hash::{FxHashMap, FxHashSet};
use toml::Spanned;

use super::finder::{Finder, Found};
use super::fragments::Placed;
use super::schema::{OneOrMore, ShaderTable};
use crate::base::error::Result;

/// One source file of a table.
pub(super) struct SourceFile {
    pub path: String,
    /// Of the path or pattern in the manifest.
    pub span: Range<usize>,
    /// Its name without the extension. For a match of a pattern, the folders that wildcards matched come first.
    stem: String,
}

/// For each table, its files. A pattern leaves out those that any table names outright.
pub(super) fn of_tables(tables: &[Placed<ShaderTable>], finder: &mut Finder) -> Result<Vec<Vec<SourceFile>>> {
    let mut all = Vec::new();
    for &(table, origin) in tables {
        all.push(finder.list(&OneOrMore::words(&table.file), origin)?.complete(origin)?);
    }
    let outright = all.iter().flatten().filter(|found| found.matched.is_none());
    let named: FxHashSet<String> = outright.map(|found| found.path.to_lowercase()).collect();
    let source_file = |Found { path, span, matched }| {
        let stem = match matched {
            Some(_) if named.contains(&path.to_lowercase()) => return None,
            Some(below) => without_extension(&below),
            None => without_extension(path.rsplit('/').next().unwrap_or_default()),
        };
        Some(SourceFile { path, span, stem })
    };
    Ok(all.into_iter().map(|files| files.into_iter().filter_map(source_file).collect()).collect())
}

fn without_extension(path: &str) -> String {
    Path::new(path).with_extension("").to_string_lossy().into_owned()
}

/// By default a shader is called after its file, with as much of its entry and profile as it takes to tell it apart.
pub(super) struct DefaultNames {
    /// How many unnamed shaders have each beginning of a name.
    counts: FxHashMap<Vec<String>, usize>,
}

impl DefaultNames {
    pub fn new(tables: &[Placed<ShaderTable>], files: &[Vec<SourceFile>]) -> Self {
        let mut counts = FxHashMap::default();
        for ((table, _), files) in tables.iter().zip(files).filter(|((table, _), _)| table.name.is_none()) {
            for entry in table.entries() {
                for parts in files.iter().map(|file| Self::parts(table, file, entry.get_ref())) {
                    *counts.entry(parts[..1].to_vec()).or_default() += 1;
                    *counts.entry(parts[..2].to_vec()).or_default() += 1;
                }
            }
        }
        Self { counts }
    }

    fn parts(table: &ShaderTable, file: &SourceFile, entry: &str) -> [String; 3] {
        [file.stem.clone(), entry.into(), table.profile.get_ref().clone()]
    }

    /// In a `name`, `{file}` stands for what the default would begin with, and `{entry}` for the entry point. Several
    /// entry points under a name without that are told apart as by default.
    pub fn name_of(&self, table: &ShaderTable, file: &SourceFile, entry: &str) -> Spanned<String> {
        if let Some(name) = &table.name {
            let mut pattern = name.get_ref().clone();
            if table.has_several_entries() && !pattern.contains("{entry}") {
                pattern += "_{entry}";
            }
            return Spanned::new(name.span(), pattern.replace("{entry}", entry).replace("{file}", &file.stem));
        }
        let parts = Self::parts(table, file, entry);
        let length = (1..3).find(|&length| self.counts.get(&parts[..length]) == Some(&1)).unwrap_or(3);
        Spanned::new(file.span.clone(), parts[..length].join("_"))
    }
}
