//! `kiln report`.

use kiln_engine::Session;

use super::{Outcome, write};
use crate::arguments::Report;
use crate::report::{page, terminal};
use crate::text::{list, plain};
use crate::{Status, progress, render};

pub fn run(request: &Report) -> Outcome {
    let mut settings = request.scope.settings();
    let mut project = request.scope.load(&settings)?;
    project.select(&request.scope.selection())?;
    // The builds may have been given a larger limit than this command would know of.
    settings.cache_limit = Some(0);
    let mut session = Session::open(&project, settings)?;
    let report = progress::during(&mut session, |session| session.report(&project)).0?;
    render::notes(&list(&report["notes"]).iter().map(plain).collect::<Vec<_>>());
    if let Some(path) = &request.html {
        write(path, page::page(&report).as_bytes())?;
    }
    render::print(&if request.json { format!("{report:#}\n") } else { terminal::text(&report) })?;
    Ok(Status::of_shaders(report["failed"] != 0))
}
