//! A shader's `axes`.

use indexmap::IndexSet;
use kiln_queries::syntax::preprocess::{Axis, check_definition};
use rustc_hash::FxHashSet;
use toml::{Spanned, Value};

use super::macros::{self, NAME_HINT, is_macro_name};
use super::schema::{AxisValues, ShaderTable, Words};
use crate::base::document::Document;
use crate::base::error::Result;
use crate::project::UNDEFINED;

/// Of one axis. Each permutation starts by noting which of them are undefined.
const MOST_KEYWORDS: usize = 4096;
const TWICE_HINT: &str = "remove one of the two";

pub(super) fn read(table: &ShaderTable, document: &Document) -> Result<Vec<Axis>> {
    let mut taken: FxHashSet<&str> =
        table.axes.keys().chain(table.defines.keys()).map(|name| name.get_ref().as_str()).collect();
    let mut axes = Vec::new();
    for (name, written) in &table.axes {
        let error =
            |message: &str, help| Err(document.error(name.span(), format!("the axis `{name}` {message}"), help));
        if table.defines.contains_key(name) {
            return error("is also among this shader's `defines`", TWICE_HINT);
        }
        let axis = match written {
            AxisValues::Values(values) => of_values(name, values, document)?,
            AxisValues::OneOf(keywords) => of_keywords(name, keywords, &mut taken, document)?,
        };
        if axis.is_one_of && !(1..=MOST_KEYWORDS).contains(&axis.keywords().count()) {
            let message = format!("needs between 1 and {MOST_KEYWORDS} keywords");
            return error(&message, "write `{ one-of = [\"undefined\", \"FOG_LINEAR\", \"FOG_EXP\"] }`");
        }
        if axis.values.is_empty() {
            return error("has no values", "list at least one, as in `[0, 1]`");
        }
        if IndexSet::<_>::from_iter(&axis.values).len() < axis.values.len() {
            return error("has a value twice", TWICE_HINT);
        }
        axes.push(axis);
    }
    Ok(axes)
}

/// The names of a table's `one-of` axes.
pub(super) fn names_of_choices(table: &ShaderTable) -> impl Iterator<Item = &str> {
    let choices = table.axes.iter().filter(|(_, values)| matches!(values, AxisValues::OneOf(_)));
    choices.map(|(name, _)| name.get_ref().as_str())
}

fn of_values(name: &Spanned<String>, values: &[Spanned<Value>], document: &Document) -> Result<Axis> {
    let values = values.iter().map(|value| macros::value(document, name, value));
    Ok(Axis::new(name.get_ref().clone(), values.collect::<Result<_>>()?))
}

/// `taken` has the names that the shader's axes, keywords and defines have so far.
fn of_keywords<'a>(
    name: &Spanned<String>,
    keywords: &'a Words,
    taken: &mut FxHashSet<&'a str>,
    document: &Document,
) -> Result<Axis> {
    let is_word = |text: &str| is_macro_name(text) && !text.contains('(') && check_definition(text, "1").is_ok();
    if let Some(wrong) = keywords.iter().chain([name]).find(|word| !is_word(word.get_ref())) {
        return Err(document.error(wrong.span(), format!("`{wrong}` cannot be a macro's name"), NAME_HINT));
    }
    let mut axis = Axis::new(name.get_ref().clone(), Vec::new());
    axis.is_one_of = true;
    for keyword in keywords {
        let text = Some(keyword.get_ref().as_str()).filter(|text| *text != UNDEFINED);
        if text.is_some_and(|text| !taken.insert(text)) {
            let message = format!("`{keyword}` is already an axis, a keyword or a define of this shader");
            return Err(document.error(keyword.span(), message, TWICE_HINT));
        }
        axis.values.push(text.map(String::from));
    }
    Ok(axis)
}
