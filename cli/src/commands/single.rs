//! The commands that take one file, and no manifest or cache.

use kiln_engine::Error;
use kiln_engine::commands::{self, Answer, Part, SingleJob};

use super::{Outcome, write};
use crate::arguments::{Compression, Format, Inspect, Lower, Reflect, Single};
use crate::{Status, render, text};

pub fn slice(request: &Single) -> Outcome {
    answer(shader(request)?.slice()?, String::clone)
}

pub fn preprocess(request: &Single) -> Outcome {
    answer(shader(request)?.preprocess()?, String::clone)
}

pub fn inspect(request: &Inspect) -> Outcome {
    let format = if request.json { Format::Json } else { request.format };
    render::print(&formatted(&commands::inspect(&request.file)?, format)).map(|()| Status::Success)
}

pub fn lower(request: &Lower) -> Outcome {
    let Answer { value, diagnostics, .. } = commands::lower(&request.file, &request.abi)?;
    render::diagnostics(&diagnostics);
    value.map_or(Ok(Status::ShaderAtFault), |binary| write(&request.output, &binary).map(|()| Status::Success))
}

fn formatted(report: &serde_json::Value, format: Format) -> String {
    if format == Format::Json { format!("{report:#}\n") } else { text::report(report) }
}

pub fn reflect(request: &Reflect) -> Outcome {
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
    if status == Status::Success {
        for (name, part, file) in wanted {
            let data = shader.part(part)?.ok_or_else(|| Error::Usage(format!("this shader has no {name} part")))?;
            write(file.as_ref(), &data)?;
        }
    }
    Ok(status)
}

/// The file stands first, or last as on DXC's own command line.
fn shader(single: &Single) -> Result<SingleJob, Error> {
    match single.words.as_slice() {
        [file, flags @ ..] if !file.starts_with('-') => SingleJob::new(file, flags, single.compiler.as_deref()),
        [flags @ .., file] if !file.starts_with('-') => SingleJob::new(file, flags, single.compiler.as_deref()),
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
