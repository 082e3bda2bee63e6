//! Stands in for NVIDIA ShaderMake: its flags, config files and outputs, over our engine and cache.

mod braces;
mod command;
mod config;
mod foreign;
mod formats;
mod import;
mod includes;
mod names;
mod options;
mod outputs;
mod permutation;
mod sweeps;
mod syntax;

use std::path::PathBuf;

use crate::error::{Error, Result};
use crate::{Project, Session, Settings, Summary, build};
use options::Options;

/// A ShaderMake command line that has been read.
#[derive(Debug)]
pub struct ShaderMake {
    options: Options,
}

impl ShaderMake {
    /// The flags, for `--help`.
    pub const HELP: &str = include_str!("help.txt");

    /// Reads the words after the program's name. None if they ask for help.
    pub fn parse(words: &[String]) -> Result<Option<Self>> {
        Ok(Options::parse(words).map_err(Error::Usage)?.map(|options| Self { options }))
    }

    /// Compiles what the cache lacks and writes the outputs that changed. The flags override `settings`.
    pub fn build(&self, mut settings: Settings) -> Result<Summary> {
        let options = &self.options;
        let (output_folder, compiler) = options.required_for_build().map_err(Error::Usage)?;
        let config = config::read(options, options.config.as_deref().ok_or_else(no_config)?)?;
        let blobs = outputs::blobs(options, &config)?;
        settings.cache_folder.get_or_insert_with(|| output_folder.join(".kiln"));
        settings.compiler = Some(compiler.clone());
        if options.has("serial") {
            settings.threads = 1;
        }
        let timeout = settings.timeout;
        let mut project = Project::empty(config.folder.clone());
        if options.drives_dxc() {
            sweeps::add_to(&mut project, options, &config)?;
        }
        let mut artifacts = Vec::new();
        let mut summary = Session::open(&project, settings)?.run(&project, |session, gatherer| {
            artifacts = if options.drives_dxc() {
                build::artifacts(session, &project, options.has("force"), gatherer)?
            } else {
                foreign::compile(session, options, &config, (&compiler, timeout), gatherer)?
            };
            Ok(())
        })?;
        summary.notes.extend(config.warnings.iter().cloned());
        let packs = summary.failed == 0 || options.has("continue");
        let blobs = if packs { blobs.as_slice() } else { &[] };
        summary.notes.extend(outputs::write(options, &config.permutations, blobs, &artifacts, output_folder)?);
        Ok(summary)
    }

    /// Writes the equivalent `kiln.toml` beside the config file, and returns its path and any warnings.
    pub fn import(&self) -> Result<(PathBuf, Vec<String>)> {
        let options = &self.options;
        if !options.drives_dxc() {
            return Err(Error::Usage("a kiln.toml builds with DXC; for FXC and Slang use `kiln shadermake`".into()));
        }
        let path = options.config.clone().or_else(|| options.strays.first().map(PathBuf::from));
        let config = config::read(options, &path.ok_or_else(no_config)?)?;
        Ok((import::write(options, &config)?, config.warnings))
    }
}

fn no_config() -> Error {
    Error::Usage("name the config file, as in `--config shaders.cfg`".into())
}
