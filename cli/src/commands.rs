//! What each command does with the engine.

use std::path::Path;
use std::time::{Duration, Instant};

use kiln_engine::commands::{self, Answer, Part, Rule, Shader};
use kiln_engine::{Error, Project, Selection, Session, Settings, Summary, Watch};

use crate::arguments::{Arguments, Command, Compression, Extract, Format, Location, Reflect, Run, Single};
use crate::{Status, progress, render, shadermake, text, trace};

type Outcome = Result<Status, Error>;

pub fn run(arguments: Arguments) -> Outcome {
    render::set_format(arguments.message_format);
    match arguments.command {
        Command::Check(run) => sweep(&run, "checked", Session::check),
        Command::Build(run) => sweep(&run, "built", Session::build),
        Command::Verify(request) => {
            sweep(&request.run, "verified", |session, project| session.verify(project, request.sample))
        }
        Command::Cache(request) => crate::cache::run(&request),
        Command::Watch(request) => watch(&request.run, request.check),
        Command::Why(request) => why(&request),
        Command::Completions { shell } => {
            render::print(&crate::arguments::completions(shell)).map(|()| Status::Success)
        }
        Command::Extract(request) => extract(&request),
        Command::Report(request) => crate::report::run(&request),
        Command::Reflect(request) => reflect(&request),
        Command::Inspect(request) => {
            let format = if request.json { Format::Json } else { request.format };
            render::print(&formatted(&commands::inspect(&request.file)?, format)).map(|()| Status::Success)
        }
        Command::Lower(request) => {
            let Answer { value, diagnostics, .. } = commands::lower(&request.file, &request.abi)?;
            render::diagnostics(&diagnostics);
            value.map_or(Ok(Status::ShaderAtFault), |binary| write(&request.output, &binary).map(|()| Status::Success))
        }
        Command::Shadermake(flags) => Ok(shadermake::build(&flags)),
        Command::Import(flags) => shadermake::import(&flags),
        Command::Init { folder } => shadermake::init(&folder),
        Command::Slice(single) => answer(shader(&single)?.slice()?, String::clone),
        Command::Preprocess(single) => answer(shader(&single)?.preprocess()?, String::clone),
    }
}

pub fn load(location: &Location) -> Result<Project, Error> {
    let mut project = Project::load(&location.folder)?;
    if let Some(folder) = &location.out_dir {
        project.set_output_folder(folder);
    }
    Ok(project)
}

fn selection(run: &Run) -> Selection {
    let mut selection = Selection::default();
    selection.shaders = run.shader.clone();
    selection.targets = run.target.clone();
    selection.condition = run.condition.clone();
    selection.used = run.used.clone();
    selection
}

fn settings(run: &Run) -> Result<Settings, Error> {
    let mut settings = Settings::default();
    settings.threads = run.jobs.map_or(0, usize::from);
    settings.cache_folder = run.location.cache_dir.clone();
    settings.compiler = run.compiler.clone();
    settings.make_flags = ["CARGO_MAKEFLAGS", "MAKEFLAGS"].iter().find_map(|name| std::env::var(name).ok());
    settings.worker = std::env::current_exe().ok();
    settings.timeout = Duration::from_secs(run.timeout.into());
    settings.remote = run.remote.settings()?;
    Ok(settings)
}

fn sweep(run: &Run, verb: &str, work: impl FnOnce(&mut Session, &Project) -> Result<Summary, Error>) -> Outcome {
    let _trace = trace::start(run)?;
    let start = Instant::now();
    let rule = Rule::begin(run.depfile.clone(), run.stamp.clone())?;
    let mut project = load(&run.location)?;
    project.select(&selection(run))?;
    let mut session = Session::open(&project, settings(run)?)?;
    let bar = progress::attach(&mut session);
    let summary = work(&mut session, &project);
    bar.finish_and_clear();
    let mut summary = summary?;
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

fn watch(run: &Run, only_checks: bool) -> Outcome {
    if run.depfile.is_some() || run.stamp.is_some() {
        return Err(Error::Usage("`--depfile` and `--stamp` are for `kiln build` and `kiln check`".into()));
    }
    let trace = trace::start(run)?;
    let mut watch = Watch::open(&run.location.folder, settings(run)?)?;
    watch.select(selection(run));
    if let Some(folder) = &run.location.out_dir {
        watch.set_output_folder(folder);
    }
    let (verb, work): (_, fn(&mut Session, &Project) -> _) =
        if only_checks { ("checked", Session::check) } else { ("built", Session::build) };
    loop {
        let round = watch.next_round(|session, project| {
            let bar = progress::attach(session);
            let summary = work(session, project);
            bar.finish_and_clear();
            summary
        });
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

fn why(request: &crate::arguments::Why) -> Outcome {
    let (project, mut settings) = (load(&request.location)?, Settings::default());
    settings.cache_folder = request.location.cache_dir.clone();
    let causes = Session::open(&project, settings)?.why(&project);
    let text = match causes.ok_or_else(|| Error::Usage("the cache knows of no build; run `kiln build` first".into()))? {
        causes if request.json => format!("{:#}\n", serde_json::json!(causes)),
        causes if causes.is_empty() => "the last build had nothing to do\n".into(),
        causes => causes.iter().map(|cause| format!("{cause}\n")).collect(),
    };
    render::print(&text).map(|()| Status::Success)
}

fn extract(request: &Extract) -> Outcome {
    let defines: Vec<_> =
        request.defines.iter().map(|define| define.split_once('=').unwrap_or((define, "1"))).collect();
    let binary = load(&request.location)?.extract(request.shader.as_deref(), request.target.as_deref(), &defines)?;
    write(&request.output, &binary).map(|()| Status::Success)
}

pub fn write(path: &Path, content: &[u8]) -> Result<(), Error> {
    std::fs::write(path, content).map_err(|source| Error::Io { action: "write", path: path.into(), source })
}

fn formatted(report: &serde_json::Value, format: Format) -> String {
    if format == Format::Json { format!("{report:#}\n") } else { text::report(report) }
}

fn reflect(request: &Reflect) -> Outcome {
    let sources = if request.compress_srci == Compression::Zlib { Part::CompressedSources } else { Part::Sources };
    let parts = [
        ("ISG1", Part::Inputs),
        ("OSG1", Part::Outputs),
        ("PSG1", Part::PatchConstants),
        ("RTS0", Part::RootSignature),
        ("SRCI", sources),
    ];
    let parse = |text: &str| {
        let (name, file) = text.split_once('=')?;
        parts.iter().find(|part| part.0.eq_ignore_ascii_case(name)).map(|&(name, part)| (name, part, file.to_owned()))
    };
    let names = parts.map(|part| part.0).join(", ");
    let wanted = request.emit.iter().map(|text| {
        parse(text).ok_or_else(|| Error::Usage(format!("write `--emit PART=FILE`, where PART is one of {names}")))
    });
    let wanted = wanted.collect::<Result<Vec<_>, _>>()?;
    let mut shader = shader(&request.single)?;
    let status = answer(shader.reflect()?, |report| formatted(report, request.format))?;
    for (name, part, file) in wanted.into_iter().filter(|_| status == Status::Success) {
        write(
            file.as_ref(),
            &shader.part(part)?.ok_or_else(|| Error::Usage(format!("this shader has no {name} part")))?,
        )?;
    }
    Ok(status)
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
