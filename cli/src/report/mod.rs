//! `kiln report`: the engine's JSON as a table or as a page.

mod grid;
mod page;
mod sections;
mod terminal;
mod words;

use std::path::PathBuf;

use kiln_engine::{Error, Selection, Session, Settings};

use crate::arguments::Location;
use crate::{Status, commands, progress, render};

#[derive(clap::Args)]
pub struct Request {
    #[command(flatten)]
    location: Location,
    /// Only this shader; may be repeated
    #[arg(long, value_name = "NAME")]
    shader: Vec<String>,
    /// Only this target; may be repeated
    #[arg(long, value_name = "NAME")]
    target: Vec<String>,
    /// Only the permutations for which this holds, as after `#if`
    #[arg(long = "where", value_name = "EXPR")]
    condition: Option<String>,
    /// Threads to use [default: one per processor]
    #[arg(short, long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    jobs: Option<u16>,
    /// Print the whole report as one JSON object
    #[arg(long)]
    json: bool,
    /// Also write the whole report as one self-contained page
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
}

pub fn run(request: &Request) -> Result<Status, Error> {
    let mut project = commands::load(&request.location)?;
    let mut selection = Selection::default();
    selection.shaders = request.shader.clone();
    selection.targets = request.target.clone();
    selection.condition = request.condition.clone();
    project.select(&selection)?;
    let mut settings = Settings::default();
    settings.threads = request.jobs.map_or(0, usize::from);
    settings.cache_folder = request.location.cache_dir.clone();
    let mut session = Session::open(&project, settings)?;
    let bar = progress::attach(&mut session);
    let report = session.report(&project);
    bar.finish_and_clear();
    let report = report?;
    render::notes(&words::list(&report["notes"]).iter().map(words::plain).collect::<Vec<_>>());
    if let Some(path) = &request.html {
        commands::write(path, page::page(&report).as_bytes())?;
    }
    render::print(&if request.json { format!("{report:#}\n") } else { terminal::text(&report) })?;
    Ok(Status::of_shaders(report["failed"] != 0))
}
