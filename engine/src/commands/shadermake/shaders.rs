//! A config as a project, so that its compiles are sliced, shared and cached like any others.

use std::path::Path;

use kiln_queries::base::diagnostic::{Level, Levels, Lint};
use kiln_queries::base::options::CommandLine;
use kiln_queries::syntax::preprocess::check_definition;
use rustc_hash::FxHashMap;

use super::command;
use super::config::Config;
use super::options::Options;
use super::permutation::Permutation;
use crate::base::disk::{canonical_folder, relative_to, slashed};
use crate::base::error::Result;
use crate::project::space::Space;
use crate::project::{Project, Shader};
use crate::toolchain::{Backend, Choice};

/// It has one shader for each permutation, in their order.
pub(super) fn project(options: &Options, config: &Config, compiler: &Choice) -> Result<Project> {
    let mut project = Project::empty(config.folder.clone());
    let working_folder = canonical_folder(Path::new(""))?;
    // What ShaderMake built must still build, and there is no `[lints]` table to overrule a check with.
    let denied = Lint::ALL.iter().filter(|lint| lint.level() == Level::Deny);
    let levels = Levels(denied.map(|&lint| (lint, Level::Warn)).collect());
    let mut uses = FxHashMap::default();
    for permutation in &config.permutations {
        let mut line = command_line(options, config, permutation, compiler.backend)?;
        if options.backend().is_some() && working_folder != config.root {
            keep_working_folder(&mut line, &working_folder, &config.root);
        }
        let mut shader = Shader::new(&config.root, &permutation.source, line, Space::default());
        // Failures are counted by name, and a config may repeat one.
        let name = format!("{} {{{}}}", permutation.shader_name, permutation.key());
        let count = *uses.entry(name.clone()).and_modify(|count| *count += 1).or_insert(1);
        shader.name = if count == 1 { name } else { format!("{name} #{count}") };
        shader.target = Some(options.platform.name().into());
        shader.compiler = compiler.clone();
        shader.levels = levels.clone();
        project.shaders.push(shader);
    }
    Ok(project)
}

/// The name that the config gives a shader of [`project`].
pub(super) fn without_defines(name: &str) -> &str {
    name.split_once(" {").map_or(name, |(name, _)| name)
}

pub(super) fn command_line(
    options: &Options,
    config: &Config,
    permutation: &Permutation,
    backend: &dyn Backend,
) -> Result<CommandLine> {
    let error = |message| config.error(permutation, message, "check this line, and `-D` and `-X` on the command line");
    let words = command::flags(options, config, permutation);
    let mut line = backend.parse_flags(&words).map_err(|problem| error(problem.to_string()))?;
    for (name, value) in &line.defines {
        check_definition(name, value).map_err(|problem| error(format!("in `-D {name}={value}`: {problem}")))?;
    }
    // A path among the raw options starts from the working directory.
    for path in line.include_folders.iter_mut().chain(line.input_files.iter_mut().map(|input| &mut input.path)) {
        if let Ok(absolute) = std::path::absolute(&path) {
            *path = slashed(&absolute);
        }
    }
    Ok(line)
}

/// ShaderMake runs a compiler in the working folder, and Kiln in a copy of the config's. What the compiler would have
/// found from the one, it must find from the other.
fn keep_working_folder(line: &mut CommandLine, working_folder: &Path, root: &Path) {
    line.include_folders.push(slashed(working_folder));
    for word in line.compiler_flags.iter_mut().flatten() {
        let (sign, path) = word.split_at(usize::from(word.starts_with('@')));
        if working_folder.join(path).is_file() {
            *word = format!("{sign}{}", relative_to(root, &working_folder.join(path)));
        }
    }
}
