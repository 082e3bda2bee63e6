//! What each command does with the engine.

use std::time::{Duration, Instant};

use kiln_engine::{Answer, Error, Project, Session, Settings, Shader, Summary};

use crate::arguments::{Arguments, Command, Extract, Location, Run, Single};
use crate::{Status, progress, render};

type Outcome = Result<Status, Error>;

pub fn run(arguments: Arguments) -> Outcome {
    match arguments.command {
        Command::Check(run) => sweep(&run, "checked", Session::check),
        Command::Build(run) => sweep(&run, "built", Session::build),
        Command::Extract(request) => extract(&request),
        Command::Reflect(single) => answer(shader(&single)?.reflect()?, |report| format!("{report:#}\n")),
        Command::Slice(single) => answer(shader(&single)?.slice()?, String::clone),
        Command::Preprocess(single) => answer(shader(&single)?.preprocess()?, String::clone),
    }
}

fn load(location: &Location) -> Result<Project, Error> {
    let mut project = Project::load(&location.folder)?;
    if let Some(folder) = &location.out_dir {
        project.set_output_folder(folder);
    }
    Ok(project)
}

fn settings(run: &Run) -> Settings {
    let mut settings = Settings::default();
    settings.threads = run.jobs.map_or(0, usize::from);
    settings.cache_folder = run.location.cache_dir.clone();
    settings.compiler = run.compiler.clone();
    settings.worker = std::env::current_exe().ok();
    settings.timeout = Duration::from_secs(run.timeout.into());
    settings
}

fn sweep(run: &Run, verb: &str, work: fn(&mut Session, &Project) -> Result<Summary, Error>) -> Outcome {
    let start = Instant::now();
    let project = load(&run.location)?;
    let mut session = Session::open(&project, settings(run))?;
    let bar = progress::attach(&mut session);
    let summary = work(&mut session, &project);
    bar.finish_and_clear();
    let summary = summary?;
    render::diagnostics(&summary.diagnostics);
    render::notes(&summary.notes);
    if run.json {
        render::print(&format!("{:#}\n", serde_json::json!(summary)))?;
    } else {
        render::print(&format!("{verb} {summary} in {:.2} s\n", start.elapsed().as_secs_f64()))?;
    }
    Ok(Status::of_shaders(summary.failed > 0))
}

fn extract(request: &Extract) -> Outcome {
    let defines: Vec<_> =
        request.defines.iter().map(|define| define.split_once('=').unwrap_or((define, "1"))).collect();
    let binary = load(&request.location)?.extract(request.shader.as_deref(), request.target.as_deref(), &defines)?;
    std::fs::write(&request.output, binary).map_err(|source| Error::Io {
        action: "write",
        path: request.output.clone(),
        source,
    })?;
    Ok(Status::Success)
}

/// The file stands first, or last as on DXC's own command line.
fn shader(single: &Single) -> Result<Shader, Error> {
    match single.words.as_slice() {
        [file, flags @ ..] if !file.starts_with('-') => Shader::new(file, flags),
        [flags @ .., file] if !file.starts_with('-') => Shader::new(file, flags),
        _ => Err(Error::Usage("name the source file before the flags".into())),
    }
}

fn answer<T>(answer: Answer<T>, show: impl Fn(&T) -> String) -> Outcome {
    render::diagnostics(&answer.diagnostics);
    if let Some(value) = &answer.value {
        render::print(&show(value))?;
    }
    Ok(Status::of_shaders(answer.has_errors()))
}
