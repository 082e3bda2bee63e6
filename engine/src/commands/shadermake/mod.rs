//! Stands in for NVIDIA ShaderMake: its config files and outputs, over our engine and cache.

#![allow(missing_docs, reason = "ShaderMake's flags are listed in the command's help")]

mod braces;
mod cache_folder;
mod command;
mod config;
mod formats;
mod import;
mod names;
mod options;
mod outputs;
mod permutation;
mod shaders;
mod syntax;
mod why;

use std::path::{Path, PathBuf};

pub use cache_folder::cache_folder_of;
pub use options::{Forms, Options, Platform};
pub use syntax::{Grammar, Parsed};
pub use why::why;

use crate::base::error::{Error, Result};
use crate::session::{CompileEach, Session, Settings};
use crate::summary::Summary;
use crate::toolchain::Choice;

/// Compiles what the cache lacks and writes the outputs that changed. `compiler` is an absolute path.
pub fn build(options: &Options, output_folder: &Path, compiler: &Path, mut settings: Settings) -> Result<Summary> {
    let config = config::read(options)?;
    let blobs = outputs::blobs(options, &config)?;
    if settings.cache_folder.is_none() {
        settings.cache_folder = Some(cache_folder::by_default(&config.root, output_folder));
    }
    let name = why::run_name(options, output_folder);
    let project = shaders::project(options, &config, &Choice::fixed(compiler.into(), options.backend()))?;
    let how = CompileEach {
        name: &name,
        is_forced: options.is_forced,
        // DXC's compiles are short and shared, so a failure does not stop the others.
        stops_at_failure: options.backend().is_some() && !options.continues,
    };
    let mut session = Session::open(&project, settings)?;
    let (mut summary, results) = session.compile_each(&project, &how)?;
    why::list_run(&name, session);
    summary.notes.extend(config.warnings.iter().cloned());
    let blobs = if summary.failed == 0 || options.continues { blobs.as_slice() } else { &[] };
    summary.notes.extend(outputs::write(options, &config.permutations, blobs, &results, output_folder)?);
    Ok(summary)
}

/// Writes the equivalent `kiln.toml` beside the config file, and returns its path and any warnings.
pub fn import(options: &Options) -> Result<(PathBuf, Vec<String>)> {
    if options.backend().is_some() {
        return Err(Error::Usage("`kiln import` writes DXC's flags; for FXC and Slang use `kiln shadermake`".into()));
    }
    let config = config::read(options)?;
    Ok((import::write(options, &config)?, config.warnings))
}
