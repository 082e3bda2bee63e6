//! A target's steps with their programs found and their files read, so that each run has a key.

use std::collections::BTreeMap;
use std::sync::Arc;

use kiln_queries::base::digest::Digest;
use rustc_hash::{FxHashMap, FxHashSet};

use super::ShaderBuild;
use crate::base::Context;
use crate::base::diagnostic::Diagnostic;
use crate::base::error::{Error, Result};
use crate::project::Step;
use crate::toolchain::tool::{NoTool, Tool};
use crate::toolchain::{Limits, StepCall, StepRunner};

pub(crate) struct ReadyStep {
    pub name: String,
    /// As [`Step::source`].
    pub source: Option<usize>,
    pub call: StepCall,
    /// A digest of the call.
    pub settings: Digest,
    /// The digest of each of the call's files, by its path.
    pub file_digests: BTreeMap<String, Digest>,
    /// None if the step cannot run here, which is no error as long as its target is left out.
    pub runner: Option<StepRunner>,
}

impl ReadyStep {
    /// The identity of its program.
    pub fn program(&self) -> Option<Digest> {
        self.runner.as_ref().map(|runner| runner.tool.identity)
    }

    /// The key of its run on the binary with this digest. It is the same in every release and in every checkout.
    pub(super) fn key(&self, input: Digest) -> Option<Digest> {
        Some(Digest::of(&("step", self.program()?, self.settings, input)))
    }
}

/// Gives each shader its steps. Those of one target are made ready once.
pub(crate) fn prepare_steps(builds: &mut [ShaderBuild], limits: &Limits, context: &Context) -> Result<()> {
    let shaders = builds.iter().map(|build| build.shader()).filter(|shader| !shader.steps.is_empty());
    let needed: FxHashSet<&str> = shaders.filter(|it| !it.is_left_out()).map(|it| it.target_folder()).collect();
    let mut known: FxHashMap<(&str, &str), Arc<[ReadyStep]>> = FxHashMap::default();
    for build in builds.iter_mut().filter(|build| !build.shader().steps.is_empty()) {
        let shader = build.shader();
        let (target, extension) = (shader.target_folder(), build.compiler.backend.extension(&shader.line.options));
        if let Some(steps) = known.get(&(target, extension)) {
            build.steps = steps.clone();
            continue;
        }
        let ready = |step: &Step| {
            let input_extension = step.source.map_or(extension, |index| &shader.steps[index].name);
            make_ready(step, input_extension, needed.contains(target), limits, context)
        };
        build.steps = shader.steps.iter().map(ready).collect::<Result<_>>()?;
        known.insert((target, extension), build.steps.clone());
    }
    Ok(())
}

fn make_ready(
    step: &Step,
    input_extension: &str,
    is_needed: bool,
    limits: &Limits,
    context: &Context,
) -> Result<ReadyStep> {
    let refuse = |message: String, help: String| {
        Error::Configuration(Diagnostic::configuration(message, Some(step.location.clone()), vec![help]).into())
    };
    let mut files = Vec::new();
    for path in &step.files {
        match context.sources().read_input(path) {
            Ok(content) => files.push((path.clone(), content)),
            Err(error) if is_needed => {
                return Err(refuse(error.to_string(), format!("it is among the `inputs` of the step `{}`", step.name)));
            }
            Err(_) => {}
        }
    }
    let runner = match Tool::find(&step.program, context.sources().root(), context.cache()) {
        Ok(tool) => Some(StepRunner::new(tool, limits)),
        Err(NoTool { message, help }) if is_needed => return Err(refuse(message, help)),
        Err(_) => None,
    };
    let (input_extension, output_extension) = (input_extension.into(), step.name.clone());
    let call = StepCall { arguments: step.arguments.clone(), files, input_extension, output_extension };
    let file_digests = call.files.iter().map(|(path, content)| (path.clone(), Digest::of_bytes(content))).collect();
    let settings = Digest::of(&(&call.arguments, &file_digests, &call.input_extension, &call.output_extension));
    Ok(ReadyStep { name: step.name.clone(), source: step.source, call, settings, file_digests, runner })
}
