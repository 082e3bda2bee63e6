//! The `command` and `inputs` that generators and steps both have.

use std::path::Path;

use toml::Spanned;

use super::finder::{Finder, Listing};
use super::origin::Origin;
use super::schema::Words;
use crate::base::error::Result;

/// The program and its arguments. A program that is given by its path is watched as any other file of the project.
pub(super) fn split<'a>(
    command: &'a Spanned<Words>,
    origin: &Origin,
    finder: &mut Finder,
) -> Result<(&'a Spanned<String>, Vec<String>)> {
    let error = |span, message: &str| {
        origin.document.error(span, message, "give the program and then each argument as a string; there is no shell")
    };
    if let Some(word) = command.get_ref().iter().find(|word| word.get_ref().contains('\0')) {
        return Err(error(word.span(), "a command cannot hold a NUL"));
    }
    match command.get_ref().split_first() {
        Some((program, arguments)) if !program.get_ref().is_empty() => {
            if program.get_ref().contains(['/', '\\']) {
                finder.depend_on(origin.path(program.get_ref()));
            }
            Ok((program, arguments.iter().map(|word| word.get_ref().clone()).collect()))
        }
        _ => Err(error(command.span(), "this command names no program")),
    }
}

/// The files that `written` names. An interpreter's script is among them even if it is not listed, since a result
/// that outlived an edit of its script would be stale.
pub(super) fn inputs(
    command: &Spanned<Words>,
    written: &Words,
    origin: &Origin,
    finder: &mut Finder,
) -> Result<Listing> {
    let mut written = written.clone();
    if let Some((program, arguments)) = command.get_ref().split_first()
        && !is_among_files(program.get_ref(), origin, finder)
        && let Some(script) = arguments.iter().find(|word| !word.get_ref().starts_with('-'))
        && is_among_files(script.get_ref(), origin, finder)
    {
        written.push(script.clone());
    }
    let listing = finder.list(&written, origin)?;
    match listing.files.iter().find(|found| Path::new(".").join(&finder.folder).join(&found.path).is_dir()) {
        Some(folder) => {
            let help = format!("write `{}/**` for all the files below it", folder.path);
            Err(origin.document.error(folder.span.clone(), "an input cannot be a folder", help))
        }
        None => Ok(listing),
    }
}

/// Whether a word is the relative path of a file.
fn is_among_files(word: &str, origin: &Origin, finder: &Finder) -> bool {
    Path::new(word).is_relative() && finder.folder.join(origin.path(word)).is_file()
}
