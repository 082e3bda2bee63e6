//! A compiler's faults and a step's failures as findings, with files to reproduce them.

use std::io;
use std::path::{Path, PathBuf};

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
    match write_reproducer(action.digest, &backend.command(action), |folder| action.write_to(folder), context) {
        Ok(reproducers) => finding.help(format!("its input and command line are under `{}`", reproducers.display())),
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
    let finding = finding.help("a step runs in a folder of its own, which holds only its input and its `inputs`");
    match write_reproducer(key, &words, |folder| step.call.write_to(folder, input), context) {
        Ok(_) => finding.help(format!("a copy of that folder is under `{REPRODUCERS}` in the cache folder")),
        Err(_) => finding,
    }
}

/// Returns the folder of all the reproducers. `write_inputs` fills this one's, and returns its working folder.
fn write_reproducer(
    key: Digest,
    command: &[String],
    write_inputs: impl FnOnce(&Path) -> io::Result<PathBuf>,
    context: &Context,
) -> io::Result<PathBuf> {
    let reproducers = context.cache_folder.join(REPRODUCERS);
    let working_folder = write_inputs(&reproducers.join(format!("{key:?}")))?;
    std::fs::write(working_folder.join("command.txt"), command_line(command.iter().map(String::as_str)) + "\n")?;
    Ok(reproducers)
}

/// What each permutation fails with when the compiler did not tell its macros.
pub(super) fn of_probe(failure: &ProbeFailure, backend: &dyn Backend, context: &Context) -> Finding<Location> {
    match failure {
        ProbeFailure::Refused(errors) => Finding::new(Lint::CompilerError, errors),
        ProbeFailure::Fault(fault, action) => of_compile(fault, action, backend, context),
    }
}
