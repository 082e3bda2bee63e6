//! A compiler's faults and a step's failures as findings, with files to reproduce them.

use kiln_queries::base::diagnostic::{Finding, Lint, Location, Topic};
use kiln_queries::base::digest::{Digest, Keyed};

use super::{Bytes, ReadyStep};
use crate::base::Context;
use crate::base::store::REPRODUCERS;
use crate::base::text::command_line;
use crate::toolchain::tool::ToolFailure;
use crate::toolchain::{Action, Backend, Fault, ProbeFailure};

pub(super) fn of_compile(
    fault: &Fault,
    action: &Keyed<Action>,
    backend: &dyn Backend,
    context: &Context,
) -> Finding<Location> {
    if context.threads.is_cancelled() {
        return Finding::new(Lint::CompilerFault, "cancelled");
    }
    let topic = if matches!(fault, Fault::Crashed { .. }) { Topic::Crash } else { Topic::Unstated };
    let finding = Finding { topic, ..Finding::new(Lint::CompilerFault, fault.to_string()) };
    if matches!(fault, Fault::Replaced | Fault::InputChanged { .. }) {
        return finding.help("build again");
    }
    let reproducers = context.cache_folder.join(REPRODUCERS);
    let command = command_line(backend.command(action).iter().map(String::as_str));
    let written = action
        .write_to(&reproducers.join(format!("{:?}", action.digest)))
        .and_then(|folder| std::fs::write(folder.join("command.txt"), command + "\n"));
    match written {
        Ok(()) => finding.help(format!("its input and command line are under `{}`", reproducers.display())),
        Err(_) => finding,
    }
}

pub(super) fn of_step(
    failure: &ToolFailure,
    key: Digest,
    step: &ReadyStep,
    input: &Bytes,
    context: &Context,
) -> Finding<Location> {
    let finding = Finding::new(Lint::StepFailed, failure.describe(&format!("the step `{}`", step.name)));
    if context.threads.is_cancelled() {
        return finding;
    }
    let program = step.runner.iter().map(|runner| runner.tool.path.to_string_lossy().into_owned());
    let words: Vec<String> = program.chain(step.call.filled_arguments()).collect();
    let written = step.call.write_to(&context.cache_folder.join(REPRODUCERS).join(format!("{key:?}")), input).and_then(
        |folder| std::fs::write(folder.join("command.txt"), command_line(words.iter().map(String::as_str)) + "\n"),
    );
    let finding = finding.help("a step runs in a folder of its own, which holds only its input and its `inputs`");
    match written {
        Ok(()) => finding.help(format!("a copy of that folder is under `{REPRODUCERS}` in the cache folder")),
        Err(_) => finding,
    }
}

/// What each permutation fails with when the compiler did not tell its macros.
pub(super) fn of_probe(failure: &ProbeFailure, backend: &dyn Backend, context: &Context) -> Finding<Location> {
    match failure {
        ProbeFailure::Refused(errors) => Finding::new(Lint::CompilerError, errors),
        ProbeFailure::Fault(fault, action) => of_compile(fault, action, backend, context),
    }
}
