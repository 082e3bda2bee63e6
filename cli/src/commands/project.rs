//! The commands that work on a `kiln.toml`.

use std::path::Path;
use std::time::{Duration, Instant};

use kiln_engine::commands::{CacheFolder, Rule, shadermake};
use kiln_engine::{Error, Project, Session, Settings, Summary, Watch, Which};

use super::{Outcome, write};
use crate::arguments::settings::split_define;
use crate::arguments::{self, Extract, Run, Why};
use crate::{Status, progress, render, trace};

pub fn check(request: &arguments::Check) -> Outcome {
    run_once(&request.run, check_settings(&request.run, request.dead_code)?, "checked", Session::check)
}

fn check_settings(run: &Run, dead_code: bool) -> Result<Settings, Error> {
    let mut settings = run.settings()?;
    settings.dead_code = dead_code;
    Ok(settings)
}

/// Runs `check`, `build` or `verify` once.
pub fn run_once(
    run: &Run,
    settings: Settings,
    verb: &str,
    work: impl FnOnce(&mut Session, &Project) -> Result<Summary, Error>,
) -> Outcome {
    let _trace = trace::start(run)?;
    let start = Instant::now();
    let rule = Rule::begin(run.depfile.clone(), run.stamp.clone())?;
    let mut project = run.scope.load(&settings)?;
    project.select(&run.selection())?;
    let mut session = Session::open(&project, settings)?;
    let (summary, shown) = progress::during(&mut session, |session| work(session, &project));
    let mut summary = summary?;
    rule.finish(&project, &mut summary)?;
    render::other_diagnostics(&summary.diagnostics, &shown);
    render::notes(&summary.notes);
    if run.json {
        render::print(&format!("{:#}\n", serde_json::json!(summary)))?;
    } else {
        let table = summary.verification.as_ref().map(ToString::to_string).unwrap_or_default();
        render::print(&format!("{table}{verb} {summary} in {:.2} s\n", start.elapsed().as_secs_f64()))?;
    }
    Ok(Status::of_shaders(!summary.is_success()))
}

pub fn watch(arguments::Watch { check: only_checks, dead_code, poll, run }: &arguments::Watch) -> Outcome {
    if run.depfile.is_some() || run.stamp.is_some() {
        return Err(Error::Usage("`--depfile` and `--stamp` are for `kiln build` and `kiln check`".into()));
    }
    let trace = trace::start(run)?;
    let mut watch = Watch::open(&run.scope.location.folder, check_settings(run, *dead_code)?)?;
    if *poll {
        watch.poll_every(Duration::from_millis(500));
    }
    watch.set_defines(run.scope.defines());
    if *only_checks {
        watch.select(run.selection());
    } else {
        watch.select(run.scope.selection());
        watch.put_needed_first(run.used.clone());
    }
    if let Some(folder) = &run.scope.location.out_dir {
        watch.set_output_folder(folder);
    }
    let (verb, work): (_, fn(&mut Session, &Project) -> _) =
        if *only_checks { ("checked", Session::check) } else { ("built", Session::build) };
    loop {
        let mut shown = Vec::new();
        let round = watch.next_round(|session, project| {
            let result;
            (result, shown) = progress::during(session, |session| work(session, project));
            result
        });
        // A watch ends by a signal, which drops nothing.
        trace.iter().for_each(|trace| trace.flush());
        let line = match &round.result {
            Ok(summary) => {
                render::other_diagnostics(&summary.diagnostics, &shown);
                render::notes(&summary.notes);
                let seconds = round.elapsed.as_secs_f64();
                if run.json {
                    let mut object = serde_json::json!(summary);
                    object["partial"] = round.is_partial.into();
                    object.to_string()
                } else {
                    let rest = if round.is_partial { "; the rest follow" } else { "" };
                    format!("{verb} {summary} in {seconds:.2} s{rest}")
                }
            }
            Err(error) => {
                render::error(error);
                if run.json {
                    serde_json::json!({ "error": error.to_string() }).to_string()
                } else {
                    "waiting for a change".into()
                }
            }
        };
        if !render::print_to_reader(&(line + "\n"))? {
            return Ok(Status::Success);
        }
    }
}

pub fn why(request: &Why) -> Outcome {
    let location = &request.location;
    let cache = CacheFolder::new(&location.folder, location.cache_dir.as_deref())?;
    let causes = match location.load(&[], &location.settings()) {
        Ok(project) => {
            Session::open(&project, location.settings())?.why(&project).or_else(|| shadermake::why(cache.path()))
        }
        Err(error @ Error::Configuration(_)) => return Err(error),
        // `kiln shadermake` has no manifest.
        Err(error) => Some(shadermake::why(cache.path()).ok_or(error)?),
    };
    let text = match causes.ok_or_else(|| Error::Usage("the cache knows of no build; run `kiln build` first".into()))? {
        causes if request.json => format!("{:#}\n", serde_json::json!(causes)),
        causes if causes.is_empty() => "the last build had nothing to do\n".into(),
        causes => causes.iter().map(|cause| format!("{cause}\n")).collect(),
    };
    render::print(&text).map(|()| Status::Success)
}

pub fn extract(request: &Extract) -> Outcome {
    let defines: Vec<_> = request.defines.iter().map(|define| split_define(define)).collect();
    let mut which = Which::default();
    which.shader = request.shader.as_deref();
    which.target = request.target.as_deref();
    which.config = request.config.as_deref();
    which.row = request.row.as_deref();
    which.step = request.step.as_deref();
    which.defines = &defines;
    let binary = request.location.load(&[], &request.location.settings())?.extract_permutation(&which)?;
    write(&request.output, &binary).map(|()| Status::Success)
}

pub fn announce(manifest: &Path) -> Outcome {
    render::print(&format!("wrote {}\n", manifest.display())).map(|()| Status::Success)
}
