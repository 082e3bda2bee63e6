//! A file that no manifest's shader reads is served as a shader of its own, with no macros and no entry point.

use std::path::Path;

use kiln_queries::base::diagnostic::{Level, Lint};
use kiln_queries::base::options::CommandLine;

use super::identify;
use crate::base::diagnostic::Diagnostic;
use crate::base::disk::relative_to;
use crate::base::error::{Error, Result};
use crate::project::space::Space;
use crate::project::{Project, Shader};

/// No function has this name, so none is judged by the rules of a stage that it may not be for.
const FLAGS: [&str; 4] = ["-T", "ps_6_8", "-E", "__kiln_no_entry_point"];

fn has_extension(file: &Path, extensions: &[&str]) -> bool {
    file.extension().is_some_and(|own| extensions.iter().any(|extension| own.eq_ignore_ascii_case(extension)))
}

/// False for a manifest, a list and the like. The `project` may be broken, so their usual extensions count too.
pub(super) fn may_be_source(file: &Path, project: Option<&Project>) -> bool {
    let mut configuration = project.iter().flat_map(|project| &project.configuration);
    !has_extension(file, &["toml", "txt"]) && !configuration.any(|other| identify(other) == file)
}

pub(super) fn is_header(file: &Path) -> bool {
    has_extension(file, &["hlsli", "h", "fxh", "ush", "cginc", "inc"])
}

/// The file finds its includes as the first shader of `neighbours` does.
pub(super) fn project(root: &Path, file: &Path, neighbours: Option<&Project>) -> Result<Project> {
    let line = CommandLine::parse(&FLAGS.map(String::from)).map_err(|error| Error::Internal(error.to_string()))?;
    let mut shader = Shader::new(root, &relative_to(root, file), line, Space::default());
    shader.levels.0.push((Lint::MissingEntryPoint, Level::Allow));
    if let Some(neighbour) = neighbours.and_then(|project| project.shaders.first()) {
        shader.line.include_folders = neighbour.line.include_folders.clone();
        shader.mounts = neighbour.mounts.clone();
    }
    Ok(Project { shaders: vec![shader], ..Project::empty(root.into()) })
}

/// The made-up shader's name would tell the user nothing.
pub(super) fn without_occurrences(diagnostic: Diagnostic) -> Diagnostic {
    Diagnostic { occurrences: Vec::new(), ..diagnostic }
}
