//! The `command` and `inputs` that generators and steps both have.

use std::path::Path;

use toml::Spanned;

use super::finder::{Finder, Listing};
use super::origin::Origin;
use super::schema::Words;
use crate::base::error::Result;
use crate::toolchain::tool::may_be_interpreter;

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
    let place = |word: &Spanned<String>| finder.folder.join(origin.path(word.get_ref()));
    if let Some((program, arguments)) = command.get_ref().split_first()
        && may_be_interpreter(program.get_ref(), &place(program))
        && let Some(script) = arguments.iter().find(|word| !word.get_ref().starts_with('-'))
        && place(script).is_file()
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
