//! What each command does with the engine.

mod cache;
mod make;
mod project;
mod report;
mod shadermake;
mod single;

use std::path::Path;

use kiln_engine::{Error, Session};

use crate::arguments::{Arguments, Command, completions};
use crate::{Status, render};

type Outcome = Result<Status, Error>;

pub fn run(arguments: Arguments) -> Outcome {
    render::set_format(arguments.message_format, arguments.max_diagnostics);
    if let Some(outcome) = make::instead_of(&arguments.command) {
        return outcome;
    }
    match arguments.command {
        Command::Check(request) => project::check(&request),
        Command::Build(run) => project::run_once(&run, run.settings()?, "built", Session::build),
        Command::Verify(request) => {
            project::run_once(&request.run, request.run.settings()?, "verified", |session, project| {
                session.verify(project, request.sample)
            })
        }
        Command::Watch(request) => project::watch(&request),
        // The protocol asks for the status 1 if the editor leaves without a shutdown.
        Command::Lsp { .. } => match kiln_lsp::serve() {
            Ok(was_shut_down) => Ok(Status::of_shaders(!was_shut_down)),
            Err(error) => Err(Error::System { action: "talk to the editor", source: error.into() }),
        },
        Command::Why(request) => project::why(&request),
        Command::Extract(request) => project::extract(&request),
        Command::Init { folder } => project::announce(&kiln_engine::commands::init(&folder)?),
        Command::Report(request) => report::run(&request),
        Command::Cache(request) => cache::run(&request),
        Command::Reflect(request) => single::reflect(&request),
        Command::Slice(request) => single::slice(&request),
        Command::Preprocess(request) => single::preprocess(&request),
        Command::Inspect(request) => single::inspect(&request),
        Command::Lower(request) => single::lower(&request),
        Command::Shadermake(flags) => Ok(shadermake::build(&flags)),
        Command::Import(flags) => shadermake::import(&flags),
        Command::Completions { shell } => render::print(&completions(shell)).map(|()| Status::Success),
    }
}

pub fn write(path: &Path, content: &[u8]) -> Result<(), Error> {
    std::fs::write(path, content).map_err(|source| Error::Io { action: "write", path: path.into(), source })
}
