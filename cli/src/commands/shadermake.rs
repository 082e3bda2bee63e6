//! The commands that take ShaderMake's flags.

use std::ffi::OsString;
use std::time::Instant;

use kiln_engine::Error;
use kiln_engine::commands::shadermake;

use super::Outcome;
use super::project::announce;
use crate::arguments::ShaderMakeFlags;
use crate::arguments::remote::Remote;
use crate::arguments::settings::process_settings;
use crate::arguments::shadermake::{CommandLine, HELP};
use crate::{Status, render};

impl ShaderMakeFlags {
    fn run(&self, work: impl FnOnce(CommandLine) -> Outcome) -> Outcome {
        let text = |word: &OsString| {
            word.to_str().map(String::from).ok_or_else(|| Error::Usage(format!("`{}` is not Unicode", word.display())))
        };
        match CommandLine::parse(&self.words.iter().map(text).collect::<Result<Vec<_>, _>>()?).map_err(Error::Usage)? {
            Some(line) => work(line),
            None => render::print(HELP).map(|()| Status::Success),
        }
    }
}

/// ShaderMake exits with 1 whatever went wrong, and says nothing when there was nothing to do.
pub fn build(flags: &ShaderMakeFlags) -> Status {
    let outcome = flags.run(|line| {
        let start = Instant::now();
        let (options, arguments) = line.for_build().map_err(Error::Usage)?;
        let mut settings = process_settings(Default::default());
        settings.threads = usize::from(arguments.is_serial);
        settings.cache_folder = match (arguments.cache_folder, std::env::current_exe()) {
            (None, Ok(program)) => shadermake::cache_folder_of(&program)?,
            (named, _) => named,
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

pub fn import(flags: &ShaderMakeFlags) -> Outcome {
    flags.run(|line| {
        let (manifest, warnings) = shadermake::import(&line.for_import().map_err(Error::Usage)?)?;
        render::notes(&warnings);
        announce(&manifest)
    })
}
