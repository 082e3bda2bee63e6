//! Finds each shader's compiler, and analyzes the shader with that compiler's macros.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use indexmap::IndexMap;
use kiln_queries::base::digest::Digest;
use serde::{Deserialize, Serialize};

use super::ShaderBuild;
use crate::base::Context;
use crate::base::error::{Error, Result};
use crate::base::records::{Kind, Record};
use crate::project::{Coverage, Project, Shader};
use crate::toolchain::{Backend, Compiler, Compilers, Modelling, ProbeFailure};
use crate::world::{AnalyzedShader, explore};

/// The identity of the compiler that last built a shader.
#[derive(PartialEq, Serialize, Deserialize)]
pub(super) struct LastCompiler(pub Digest);

impl Record for LastCompiler {
    const KIND: Kind = Kind::LastCompiler;
    /// The shader's output name.
    type Key = str;
}

/// `coverages` has one for each shader. `recorded_compiler` tells which compiler made a shader's present outputs, if the
/// cache does not know.
pub(crate) fn prepare<'a>(
    project: &'a Project,
    coverages: Vec<Coverage>,
    compilers: &mut Compilers,
    recorded_compiler: impl Fn(&Shader) -> Option<Digest>,
    context: &Context,
) -> Result<Vec<ShaderBuild<'a>>> {
    let found = project.shaders.iter().zip(&coverages);
    let found = found.map(|(shader, coverage)| compiler_for(shader, coverage, compilers, &recorded_compiler, context));
    let found: Vec<Arc<Compiler>> = found.collect::<Result<_>>()?;
    let (mut shaders, probe_failures): (Vec<_>, Vec<_>) =
        with_macros(project, coverages, &found, context).into_iter().unzip();
    explore(&mut shaders, context)?;
    refuse_added_macros(&shaders, &found, context)?;
    let mut builds = Vec::new();
    for ((analyzed, compiler), failure) in shaders.into_iter().zip(found).zip(probe_failures) {
        builds.push(ShaderBuild::new(analyzed, compiler, failure, context.sources())?);
    }
    Ok(builds)
}

/// Each shader with the macros that its compiler predefines, or else with assumed ones and the reason.
fn with_macros<'a>(
    project: &'a Project,
    coverages: Vec<Coverage>,
    compilers: &[Arc<Compiler>],
    context: &Context,
) -> Vec<(AnalyzedShader<'a>, Option<ProbeFailure>)> {
    // Shaders with the same compiler and flags take turns, so that all but the first find the answer in the cache.
    let mut by_probe: IndexMap<_, Vec<(usize, Coverage)>> = IndexMap::new();
    for (index, coverage) in coverages.into_iter().enumerate() {
        let (shader, compiler) = (&project.shaders[index], &compilers[index]);
        by_probe
            .entry((compiler.identity, compiler.backend.probe_flags(&shader.line)))
            .or_default()
            .push((index, coverage));
    }
    let ask = |(index, coverage): (usize, Coverage)| {
        let (shader, compiler) = (&project.shaders[index], &compilers[index]);
        let (predefined, failure) = match compiler.predefined(&shader.line, context.cache()) {
            Ok(predefined) => (Some(predefined), None),
            Err(failure) => (None, Some(failure)),
        };
        (index, (AnalyzedShader::new(shader, coverage, compiler.backend, predefined), failure))
    };
    let answers = context.threads.map(by_probe.into_values(), |shaders| Vec::from_iter(shaders.into_iter().map(ask)));
    BTreeMap::from_iter(answers.into_iter().flatten()).into_values().collect()
}

/// Fails if a wrapper script defines a macro that a shader mentions. A slice has no macros left for it to act on.
fn refuse_added_macros(shaders: &[AnalyzedShader], compilers: &[Arc<Compiler>], context: &Context) -> Result<()> {
    // A wrapper may go by the flags, so each set of them is asked about.
    let mut questions: IndexMap<_, (&Compiler, BTreeSet<&str>)> = IndexMap::new();
    for (analyzed, compiler) in shaders.iter().zip(compilers) {
        let (shader, backend) = (analyzed.shader, compiler.backend);
        let is_sliced = matches!(backend.modelling(&shader.line.options), Modelling::Sliced(_));
        if compiler.is_wrapper() && is_sliced && !shader.is_left_out() {
            let flags = backend.probe_flags(&shader.line).unwrap_or_else(|| shader.flags());
            let (_, paths) = questions.entry((compiler.identity, flags)).or_insert((compiler, BTreeSet::new()));
            paths.extend(analyzed.groups.probes().into_iter().map(|(path, _)| path));
        }
    }
    let answers = context.threads.map(questions, |((_, flags), (compiler, paths))| {
        let sources: Vec<_> =
            paths.into_iter().filter_map(|path| context.sources().read(path).file().cloned()).collect();
        compiler.refuse_added_macros(sources.iter().map(|source| source.text.as_str()), flags, context.cache())
    });
    answers.into_iter().try_for_each(|answer| Ok(answer?))
}

/// Fails if the compiler would refuse every permutation for its flags.
pub(crate) fn check_flags(shader: &Shader, backend: &dyn Backend) -> Result<()> {
    if !shader.is_left_out()
        && let Err(reason) = backend.check_flags(&shader.flags())
    {
        return Err(Error::Flags {
            shader: shader.name.clone(),
            target: shader.target.clone(),
            reason: reason.to_string(),
        });
    }
    Ok(())
}

fn compiler_for(
    shader: &Shader,
    coverage: &Coverage,
    compilers: &mut Compilers,
    recorded_compiler: impl Fn(&Shader) -> Option<Digest>,
    context: &Context,
) -> Result<Arc<Compiler>> {
    let choice = compilers.choose(&shader.compiler, &shader.line.options);
    check_flags(shader, choice.backend)?;
    let name = shader.output_name("");
    let last = LastCompiler::load(context.cache(), &name);
    // Nothing is compiled for a shader that is left out, and the last identity still finds its binaries in the cache.
    let absent = || {
        let identity = last.as_ref().map(|last| last.0).or_else(|| recorded_compiler(shader));
        Compiler::absent(choice.backend, identity.unwrap_or_default())
    };
    if coverage.is_empty() && !coverage.prefers_whole && shader.is_left_out() {
        return Ok(absent());
    }
    match compilers.find(&choice, context.cache()) {
        Ok(compiler) => {
            let present = LastCompiler(compiler.identity);
            if last.as_ref() != Some(&present) {
                present.save(context.cache(), &name);
            }
            Ok(compiler)
        }
        Err(_) if shader.is_left_out() => Ok(absent()),
        Err(error) => Err(error.into()),
    }
}
