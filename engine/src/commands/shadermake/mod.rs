//! Stands in for NVIDIA ShaderMake: its config files and outputs, over our engine and cache.

#![allow(missing_docs, reason = "ShaderMake's flags are listed in the command's help")]

mod braces;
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

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

pub use options::{Forms, Options, Platform};
pub use syntax::{Grammar, Parsed};
pub use why::why;

use crate::base::disk::read_text;
use crate::base::error::{Error, Result};
use crate::base::store::DEFAULT_FOLDER;
use crate::session::{CompileEach, Session, Settings};
use crate::summary::Summary;
use crate::toolchain::Choice;

/// A build system that runs us as ShaderMake cannot add a flag. It names the cache in a file beside the program.
pub fn cache_folder_of(program: &Path) -> Result<Option<PathBuf>> {
    let path = program.with_file_name("kiln-cache-dir.txt");
    match read_text(&path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        text => Ok(Some(program.with_file_name("").join(text.map_err(Error::io("read", &path))?.trim()))),
    }
}

/// Compiles what the cache lacks and writes the outputs that changed. `compiler` is an absolute path.
pub fn build(options: &Options, output_folder: &Path, compiler: &Path, mut settings: Settings) -> Result<Summary> {
    let config = config::read(options)?;
    let blobs = outputs::blobs(options, &config)?;
    settings.cache_folder.get_or_insert_with(|| output_folder.join(DEFAULT_FOLDER));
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
