//! A shader's `permutations`: rows in the manifest, or in a text file.

use std::sync::Arc;

use kiln_queries::syntax::preprocess::check_definition;
use rustc_hash::FxHashMap;
use toml::Spanned;

use super::macros::{NAME_HINT, is_macro_name, value};
use super::schema::{AxisValues, Defines, Permutations, ShaderTable};
use super::{Finder, Origin};
use crate::base::document::Document;
use crate::base::error::{Error, Result};
use crate::project::space::{List, ListBuilder, RowItem};
use crate::project::{UNDEFINED, words};

const ROW_HINT: &str = "a row reads like `DEFERRED LIGHTS=4`, perhaps after a `name:`; `{}` defines nothing";
const ROW_NAME_HINT: &str = "a row's name has letters, digits, `_` and `-`";

pub(super) fn read(table: &ShaderTable, origin: &Origin, finder: &mut Finder) -> Result<Option<Arc<List>>> {
    let Some(permutations) = &table.permutations else { return Ok(None) };
    let (manifest, mut rows) = (&origin.document, RowReader { table, list: ListBuilder::default() });
    match permutations.get_ref() {
        Permutations::Rows(all) => {
            all.iter().try_for_each(|row| rows.add_table(None, row.get_ref(), row.span(), manifest))?;
        }
        Permutations::NamedRows(all) => {
            all.iter().try_for_each(|(name, row)| rows.add_table(Some(name.get_ref()), row, name.span(), manifest))?;
        }
        Permutations::Path(path) => {
            let path = finder.depend_on(origin.path(path));
            let unreadable = |error: Error| {
                manifest.error(
                    permutations.span(),
                    error.to_string(),
                    "a list's path starts from the folder of the file that names it",
                )
            };
            let document = finder.read(&path).map_err(unreadable)?.with_plain_line_ends();
            let mut known = FxHashMap::default();
            document.text.lines().try_for_each(|line| rows.add_line(line, &mut known, &document))?;
        }
    }
    let empty = || manifest.error(permutations.span(), "this list has no rows", "`{}` is a row that defines nothing");
    rows.list.finish().ok_or_else(empty).map(Some)
}

struct RowReader<'a> {
    table: &'a ShaderTable,
    list: ListBuilder,
}

impl RowReader<'_> {
    fn add_table(
        &mut self,
        name: Option<&str>,
        row: &Defines,
        span: std::ops::Range<usize>,
        manifest: &Document,
    ) -> Result<()> {
        if let Some(name) = name.filter(|name| !is_row_name(name)) {
            return Err(manifest.error(span, format!("`{name}` cannot be a row's name"), ROW_NAME_HINT));
        }
        let mut items = Vec::new();
        for (name, written) in row {
            if let Some(problem) = self.conflict(name.get_ref()) {
                return Err(manifest.error(name.span(), problem, "remove one of the two"));
            }
            items.push(self.list.item(name.get_ref(), value(manifest, name, written)?.as_deref()));
        }
        self.list.add(name, &items).map_err(|problem| manifest.error(span, problem, ROW_HINT))
    }

    /// `known` has the words of earlier lines, so that each is checked once. A long list has few distinct ones.
    fn add_line<'t>(
        &mut self,
        line: &'t str,
        known: &mut FxHashMap<&'t str, RowItem>,
        document: &Document,
    ) -> Result<()> {
        let mut words = words::split(line, document, ROW_HINT)?.into_iter().peekable();
        if words.peek().is_none() {
            return Ok(());
        }
        let name =
            words.next_if(|word| word.ends_with(':') && !word.contains('=')).map(|word| word.trim_end_matches(':'));
        if let Some(name) = name.filter(|name| !is_row_name(name)) {
            return Err(document.error_at(name, format!("`{name}` cannot be a row's name"), ROW_NAME_HINT));
        }
        let mut items = Vec::with_capacity(known.len().min(line.len()));
        for word in words.filter(|word| *word != "{}") {
            items.push(match known.get(word) {
                Some(earlier) => *earlier,
                None => {
                    let (name, value) = words::definition(word);
                    let value = value.unwrap_or("1");
                    self.check_define(word, name, value, document)?;
                    *known.entry(word).or_insert(self.list.item(name, (value != UNDEFINED).then_some(value)))
                }
            });
        }
        self.list.add(name, &items).map_err(|problem| document.error_at(line, problem, ROW_HINT))
    }

    fn check_define(&self, word: &str, name: &str, value: &str, document: &Document) -> Result<()> {
        if !is_macro_name(name) {
            let shown = if name.is_empty() { word } else { name };
            return Err(document.error_at(
                word,
                format!("`{shown}` cannot be a macro's name"),
                format!("{NAME_HINT}; {ROW_HINT}"),
            ));
        }
        if let Some(problem) = self.conflict(name) {
            return Err(document.error_at(word, problem, "remove one of the two"));
        }
        // Rows that were copied from TOML or C would otherwise define something else than was meant.
        if words::runs_on(word) {
            let help = format!("put blanks between macros; if this is all one value, write `\"{word}\"`");
            return Err(document.error_at(word, format!("the value of `{name}` has a `,`, `;` or `=` in it"), help));
        }
        check_definition(name, value)
            .map_err(|problem| document.error_at(word, problem, "the value is read as the body of a `#define`"))
    }

    fn conflict(&self, name: &str) -> Option<String> {
        let is_same = |key: &Spanned<String>| key.get_ref() == name;
        let has_keyword = |values: &AxisValues| matches!(values, AxisValues::OneOf(all) if all.iter().any(is_same));
        let is_axis = self.table.axes.iter().any(|(axis, values)| is_same(axis) || has_keyword(values));
        let key = match (is_axis, self.table.defines.keys().any(is_same)) {
            (true, _) => "axes",
            (_, true) => "defines",
            _ => return None,
        };
        Some(format!("`{name}` is also among this shader's `{key}`"))
    }
}

fn is_row_name(name: &str) -> bool {
    !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || c == '_' || c == '-')
}
