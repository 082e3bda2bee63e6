//! `kiln report`: the engine's JSON as a table or as a page.

mod grid;
mod page;
mod sections;
mod terminal;
mod words;

use std::path::PathBuf;

use kiln_engine::{Error, Session};

use crate::arguments::Scope;
use crate::{Status, commands, progress, render};

#[derive(clap::Args)]
pub struct Request {
    #[command(flatten)]
    scope: Scope,
    /// Print the whole report as one JSON object
    #[arg(long)]
    json: bool,
    /// Also write the whole report as one self-contained page
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
}

pub fn run(request: &Request) -> Result<Status, Error> {
    let mut project = commands::project::load(&request.scope.location)?;
    project.select(&request.scope.selection())?;
    let mut session = Session::open(&project, request.scope.settings())?;
    let report = progress::during(&mut session, |session| session.report(&project))?;
    render::notes(&words::list(&report["notes"]).iter().map(words::plain).collect::<Vec<_>>());
    if let Some(path) = &request.html {
        commands::write(path, page::page(&report).as_bytes())?;
    }
    render::print(&if request.json { format!("{report:#}\n") } else { terminal::text(&report) })?;
    Ok(Status::of_shaders(report["failed"] != 0))
}
