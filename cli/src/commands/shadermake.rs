//! The commands that take ShaderMake's flags.

use std::ffi::OsString;
use std::io::ErrorKind;
use std::path::PathBuf;
use std::time::Instant;

use kiln_engine::Error;
use kiln_engine::commands::shadermake;

use super::project::{announce, process_settings};
use crate::arguments::ShaderMakeFlags;
use crate::arguments::remote::Remote;
use crate::arguments::shadermake::{CommandLine, HELP};
use crate::{Status, render};

impl ShaderMakeFlags {
    fn run(&self, work: impl FnOnce(CommandLine) -> Result<Status, Error>) -> Result<Status, Error> {
        let text = |word: &OsString| {
            word.to_str().map(String::from).ok_or_else(|| Error::Usage(format!("`{}` is not Unicode", word.display())))
        };
        match CommandLine::parse(&self.words.iter().map(text).collect::<Result<Vec<_>, _>>()?).map_err(Error::Usage)? {
            Some(line) => work(line),
            None => render::print(HELP).map(|()| Status::Success),
        }
    }
}

/// A build system that runs us as ShaderMake cannot add a flag. It names the cache in a file beside the program.
fn cache_folder_of_program() -> Result<Option<PathBuf>, Error> {
    let Ok(program) = std::env::current_exe() else { return Ok(None) };
    let path = program.with_file_name("kiln-cache-dir.txt");
    match std::fs::read_to_string(&path) {
        Ok(text) => Ok(Some(program.with_file_name("").join(text.trim_start_matches('\u{feff}').trim()))),
        Err(source) if source.kind() == ErrorKind::NotFound => Ok(None),
        Err(source) => Err(Error::Io { action: "read", path, source }),
    }
}

/// ShaderMake exits with 1 whatever went wrong, and says nothing when there was nothing to do.
pub fn build(flags: &ShaderMakeFlags) -> Status {
    let outcome = flags.run(|line| {
        let start = Instant::now();
        let (options, arguments) = line.for_build().map_err(Error::Usage)?;
        let mut settings = process_settings(Default::default());
        settings.threads = usize::from(arguments.is_serial);
        settings.cache_folder = match arguments.cache_folder {
            Some(folder) => Some(folder),
            None => cache_folder_of_program()?,
        };
        settings.remote = Remote::from_environment()?.settings()?;
        let summary = shadermake::build(&options, &arguments.output_folder, &arguments.compiler, settings)?;
        let from_remote = summary.remote.map_or(0, |remote| remote.compiled + remote.downloaded);
        let has_news = summary.compiled + from_remote > 0 || summary.failed > 0;
        if has_news {
            render::diagnostics(&summary.diagnostics);
            render::print(&format!("built {summary} in {:.2} s\n", start.elapsed().as_secs_f64()))?;
        }
        render::notes(&summary.notes);
        Ok(Status::of_shaders(summary.failed > 0))
    });
    outcome.unwrap_or_else(|error| {
        render::error(&error);
        Status::ShaderAtFault
    })
}

pub fn import(flags: &ShaderMakeFlags) -> Result<Status, Error> {
    flags.run(|line| {
        let (manifest, warnings) = shadermake::import(&line.for_import().map_err(Error::Usage)?)?;
        render::notes(&warnings);
        announce(&manifest)
    })
}
