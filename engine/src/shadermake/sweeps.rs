//! A config as a project, so that DXC's compiles are sliced, shared and cached like any others.

use kiln_queries::base::diagnostic::{Level, Lint};
use kiln_queries::base::options::CommandLine;
use kiln_queries::syntax::preprocess::check_definition;

use super::command;
use super::config::Config;
use super::options::Options;
use super::permutation::Permutation;
use crate::disk::slashed;
use crate::error::Result;
use crate::project::{Project, Sweep};
use crate::space::Space;

/// Adds one sweep for each permutation, in their order.
pub(super) fn add_to(project: &mut Project, options: &Options, config: &Config) -> Result<()> {
    let mut uses = rustc_hash::FxHashMap::default();
    for permutation in &config.permutations {
        let line = command_line(options, config, permutation)?;
        let mut sweep = Sweep::new(&config.root, &permutation.source, line, Space::default());
        // Failures are counted by name, and a config may repeat one.
        let name = format!("{} {{{}}}", permutation.shader_name, permutation.key());
        let count = *uses.entry(name.clone()).and_modify(|count| *count += 1).or_insert(1);
        sweep.name = if count == 1 { name } else { format!("{name} #{count}") };
        sweep.target = Some(options.platform.name().into());
        project.sweeps.push(sweep);
    }
    // What ShaderMake built must still build, and there is no `[lints]` table to overrule a check with.
    let denied = Lint::ALL.iter().filter(|lint| lint.level() == Level::Deny);
    project.levels.0.extend(denied.map(|&lint| (lint, Level::Warn)));
    Ok(())
}

pub(super) fn command_line(options: &Options, config: &Config, permutation: &Permutation) -> Result<CommandLine> {
    let error = |message| config.error(permutation, message, "check this line, and `-D` and `-X` on the command line");
    let words = command::direct3d(options, config, permutation, "PDB/");
    let mut line = CommandLine::parse(&words).map_err(|problem| error(problem.to_string()))?;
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
