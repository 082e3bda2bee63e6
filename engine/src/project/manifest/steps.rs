//! The `[[target.step]]` and `[[config.step]]` tables.

use kiln_queries::base::diagnostic::Location;

use super::schema::{StepTable, TargetTable};
use super::{Finder, Names, Origin, command};
use crate::base::error::Result;
use crate::base::text::suggest;
use crate::project::Step;

/// What `from` calls the compiler's own output.
const BYTECODE: &str = "bytecode";
/// Each step doubles as a file's extension, and adds an archive to each shader.
const LONGEST_NAME: usize = 32;
const MOST_STEPS: usize = 64;

/// The steps of a target and a config.
pub(super) fn read(layers: &[&TargetTable], origin: &Origin, finder: &mut Finder) -> Result<Vec<Step>> {
    let (document, mut names) = (&origin.document, Names::default());
    let mut steps = Vec::new();
    for table in layers.iter().flat_map(|layer| &layer.step) {
        let name = table.name.get_ref();
        if !is_step_name(name) {
            let help = format!(
                "it ends the names of files: use up to {LONGEST_NAME} letters, digits, `_`, `-` and `.`, but not `{BYTECODE}`"
            );
            return Err(document.error(table.name.span(), format!("`{name}` cannot be a step's name"), help));
        }
        if steps.len() == MOST_STEPS {
            let message = format!("a target may have at most {MOST_STEPS} steps");
            return Err(document.error(table.name.span(), message, "let one program do the work of several"));
        }
        names.add(&table.name, document)?;
        let (program, arguments) = command::split(&table.command, origin, finder)?;
        let files = command::inputs(&table.command, &table.inputs, origin, finder)?.complete(origin)?;
        // A run watches the files that it has read, but one that is missing stops it before that.
        for found in &files {
            if !finder.folder.join(&found.path).exists() {
                finder.depend_on(&found.path);
            }
        }
        steps.push(Step {
            name: name.clone(),
            program: program.get_ref().clone(),
            location: Location::of_span(&document.path, &document.text, program.span()),
            arguments,
            files: files.into_iter().map(|found| found.path).collect(),
            source: source(table, &steps, origin)?,
        });
    }
    Ok(steps)
}

fn is_step_name(name: &str) -> bool {
    let is_word = |word: &str| !word.is_empty() && word.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c));
    name.len() <= LONGEST_NAME && name != BYTECODE && name.split('.').all(is_word)
}

/// Without `from`, a step takes what the step before it gives.
fn source(table: &StepTable, earlier: &[Step], origin: &Origin) -> Result<Option<usize>> {
    let Some(from) = &table.from else { return Ok(earlier.len().checked_sub(1)) };
    let names: Vec<&str> = [BYTECODE].into_iter().chain(earlier.iter().map(|step| step.name.as_str())).collect();
    match names.iter().position(|name| name == from.get_ref()) {
        Some(place) => Ok(place.checked_sub(1)),
        None => {
            let message = format!("no step `{from}` comes before this one");
            Err(origin.document.error(from.span(), message, suggest(from.get_ref(), &names)))
        }
    }
}
