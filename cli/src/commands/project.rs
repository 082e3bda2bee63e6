//! The commands that work on a `kiln.toml`.

use std::path::Path;
use std::time::{Duration, Instant};

use kiln_engine::commands::{CacheFolder, Rule, shadermake};
use kiln_engine::{Error, Project, Selection, Session, Settings, Summary, Watch, Which};

use super::{Outcome, write};
use crate::arguments::{self, Extract, Location, Run, Scope, Why};
use crate::{Status, progress, render, trace};

/// `NAME=VALUE` or `NAME`, which means 1.
fn split_define(define: &str) -> (&str, &str) {
    define.split_once('=').unwrap_or((define, "1"))
}

fn load(location: &Location, defines: &[(String, String)]) -> Result<Project, Error> {
    let mut project = Project::load_with(&location.folder, defines)?;
    if let Some(folder) = &location.out_dir {
        project.set_output_folder(folder);
    }
    Ok(project)
}

/// Adds what this process offers a build: itself as the compiler's worker, and its jobserver.
pub fn process_settings(mut settings: Settings) -> Settings {
    settings.make_flags = ["CARGO_MAKEFLAGS", "MAKEFLAGS"].iter().find_map(|name| std::env::var(name).ok());
    settings.worker = std::env::current_exe().ok();
    settings
}

impl Scope {
    pub fn load(&self) -> Result<Project, Error> {
        load(&self.location, &self.defines())
    }

    fn defines(&self) -> Vec<(String, String)> {
        self.defines
            .iter()
            .map(|define| split_define(define))
            .map(|(name, value)| (name.into(), value.into()))
            .collect()
    }

    pub fn selection(&self) -> Selection {
        let mut selection = Selection::default();
        selection.shaders = self.shader.clone();
        selection.targets = self.target.clone();
        selection.configs = self.config.clone();
        selection.condition = self.condition.clone();
        selection
    }

    pub fn settings(&self) -> Settings {
        let mut settings = Settings::default();
        settings.threads = self.jobs.map_or(0, usize::from);
        settings.cache_folder = self.location.cache_dir.clone();
        settings
    }
}

impl Run {
    fn selection(&self) -> Selection {
        let mut selection = self.scope.selection();
        selection.used = self.used.clone();
        selection
    }

    fn settings(&self) -> Result<Settings, Error> {
        let mut settings = process_settings(self.scope.settings());
        settings.compiler = self.compiler.clone();
        settings.fail_fast = self.fail_fast;
        settings.keep_stale = self.keep_stale;
        settings.deny_warnings = self.deny_warnings;
        settings.timeout = Duration::from_secs(self.timeout.into());
        settings.remote = self.remote.settings()?;
        Ok(settings)
    }
}

/// Runs `check`, `build` or `verify` once.
pub fn run_once(run: &Run, verb: &str, work: impl FnOnce(&mut Session, &Project) -> Result<Summary, Error>) -> Outcome {
    let _trace = trace::start(run)?;
    let start = Instant::now();
    let rule = Rule::begin(run.depfile.clone(), run.stamp.clone())?;
    let mut project = run.scope.load()?;
    project.select(&run.selection())?;
    let mut session = Session::open(&project, run.settings()?)?;
    let mut summary = progress::during(&mut session, |session| work(session, &project))?;
    rule.finish(&project, &mut summary)?;
    render::diagnostics(&summary.diagnostics);
    render::notes(&summary.notes);
    if run.json {
        render::print(&format!("{:#}\n", serde_json::json!(summary)))?;
    } else {
        let table = summary.verification.as_ref().map(ToString::to_string).unwrap_or_default();
        render::print(&format!("{table}{verb} {summary} in {:.2} s\n", start.elapsed().as_secs_f64()))?;
    }
    Ok(Status::of_shaders(!summary.is_success()))
}

pub fn watch(arguments::Watch { check: only_checks, poll, run }: &arguments::Watch) -> Outcome {
    if run.depfile.is_some() || run.stamp.is_some() {
        return Err(Error::Usage("`--depfile` and `--stamp` are for `kiln build` and `kiln check`".into()));
    }
    let trace = trace::start(run)?;
    let mut watch = Watch::open(&run.scope.location.folder, run.settings()?)?;
    if *poll {
        watch.poll_every(Duration::from_millis(500));
    }
    watch.set_defines(run.scope.defines());
    watch.select(run.selection());
    if let Some(folder) = &run.scope.location.out_dir {
        watch.set_output_folder(folder);
    }
    let (verb, work): (_, fn(&mut Session, &Project) -> _) =
        if *only_checks { ("checked", Session::check) } else { ("built", Session::build) };
    loop {
        let round = watch.next_round(|session, project| progress::during(session, |session| work(session, project)));
        // A watch ends by a signal, which drops nothing.
        trace.iter().for_each(|trace| trace.flush());
        let line = match &round.result {
            Ok(summary) => {
                render::diagnostics(&summary.diagnostics);
                render::notes(&summary.notes);
                let seconds = round.elapsed.as_secs_f64();
                if run.json {
                    serde_json::json!(summary).to_string()
                } else {
                    format!("{verb} {summary} in {seconds:.2} s")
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
    let causes = match load(location, &[]) {
        Ok(project) => {
            let mut settings = Settings::default();
            settings.cache_folder = location.cache_dir.clone();
            Session::open(&project, settings)?.why(&project).or_else(|| shadermake::why(cache.path()))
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
    which.defines = &defines;
    let binary = load(&request.location, &[])?.extract_permutation(&which)?;
    write(&request.output, &binary).map(|()| Status::Success)
}

pub fn announce(manifest: &Path) -> Outcome {
    render::print(&format!("wrote {}\n", manifest.display())).map(|()| Status::Success)
}
