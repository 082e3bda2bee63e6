//! Macros and their values in a manifest.

use kiln_queries::syntax::preprocess::check_definition;
use toml::{Spanned, Value};

use super::schema::Defines;
use crate::base::document::Document;
use crate::base::error::Result;
use crate::project::UNDEFINED;

pub(super) const NAME_HINT: &str = "use letters, digits and `_`";

/// A function-like macro's name is followed by its parameters.
pub(super) fn is_macro_name(text: &str) -> bool {
    let name = text.split('(').next().unwrap_or_default();
    name.starts_with(|c: char| !c.is_ascii_digit()) && name.chars().all(|c| c.is_alphanumeric() || c == '_')
}

/// Adds `defines` to `all`, in place of any with the same names.
pub(super) fn define(document: &Document, defines: &Defines, all: &mut Vec<(String, String)>) -> Result<()> {
    for (name, value) in defines {
        all.retain(|(earlier, _)| earlier != name.get_ref());
        all.extend(self::value(document, name, value)?.map(|value| (name.get_ref().clone(), value)));
    }
    Ok(())
}

/// None leaves the macro undefined.
pub(super) fn value(document: &Document, name: &Spanned<String>, value: &Spanned<Value>) -> Result<Option<String>> {
    if !is_macro_name(name.get_ref()) {
        return Err(document.error(name.span(), format!("`{}` cannot be a macro's name", name.get_ref()), NAME_HINT));
    }
    let text = match value.get_ref() {
        Value::String(text) if text == UNDEFINED => return Ok(None),
        Value::String(text) => text.clone(),
        Value::Integer(number) => number.to_string(),
        Value::Float(number) => format!("{number:?}"),
        Value::Boolean(truth) => u8::from(*truth).to_string(),
        _ => {
            return Err(document.error(
                value.span(),
                "a macro's value must be a number, a string or a boolean",
                "lists of values go under `axes`",
            ));
        }
    };
    check_definition(name.get_ref(), &text)
        .map_err(|problem| document.error(value.span(), problem, "the value is read as the body of a `#define`"))?;
    Ok(Some(text))
}
