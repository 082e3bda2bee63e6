//! How a shader's loose files are named.

use std::path::Path;

use super::{Shader, UNDEFINED};

#[derive(Clone, Debug, serde::Serialize)]
pub(crate) enum Loose {
    /// After their axes' values, in a folder beside the archive.
    InFolder,
    /// By a pattern such as `{file}{defines}.cso`, from the target's output folder.
    Pattern(String),
}

impl Shader {
    /// A permutation's file under a pattern. An error says what is wrong with the pattern.
    pub fn fill_pattern(&self, pattern: &str, index: u64, extension: &str) -> Result<String, String> {
        let (mut name, mut rest) = (String::new(), pattern);
        while let Some((before, after)) = rest.split_once('{') {
            let (field, after) = after.split_once('}').ok_or("a `{` has no `}`")?;
            name.extend([before, &self.field(field, index, extension)?]);
            rest = after;
        }
        Ok(name + rest)
    }

    /// The file of a step's output. Its name is the bytecode's with another `{ext}`, or else with one more extension.
    pub fn fill_pattern_for_step(&self, pattern: &str, index: u64, step: &str) -> Result<String, String> {
        let name = self.fill_pattern(pattern, index, step)?;
        Ok(if name == self.fill_pattern(pattern, index, "")? { format!("{name}.{step}") } else { name })
    }

    fn field(&self, field: &str, index: u64, extension: &str) -> Result<String, String> {
        let safe = |text: &str| text.replace(|c: char| !c.is_alphanumeric() && c != '-', "_");
        let define = |(name, value)| {
            if value == "1" { format!("_{}", safe(name)) } else { format!("_{}-{}", safe(name), safe(value)) }
        };
        let space = &self.space;
        Ok(match field {
            "name" => self.name.clone(),
            "file" => Path::new(&self.file).file_stem().unwrap_or_default().to_string_lossy().into_owned(),
            "entry" => safe(&self.line.options.entry),
            "defines" => space.defines(index).map(define).collect(),
            "row" => space.list().and_then(|list| list.name_of(space.row(index))).unwrap_or_default().into(),
            "ext" if space.axis_named(field).is_none() => extension.into(),
            _ => {
                let unknown = || {
                    format!(
                        "`{{{field}}}` is not `name`, `file`, `entry`, `defines`, `row`, `ext` or an axis of `{}`",
                        self.name
                    )
                };
                let axis = space.axis_named(field).ok_or_else(unknown)?;
                safe(space.axes()[axis].values[space.value(index, axis)].as_deref().unwrap_or(UNDEFINED))
            }
        })
    }
}
