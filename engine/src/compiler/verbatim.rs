//! Running a compiler that Kiln does not model, on the caller's command line and the user's own files.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use super::request::{DEBUG_FOLDER, OUTPUT_FILE};
use super::{Fault, Limit, Outcome, executable, process};

/// Where the compiler is to write.
#[derive(Default)]
pub(crate) struct Places {
    pub output: String,
    pub debug_folder: String,
}

/// An error is the text to show. Without knowing the compiler's messages, a refusal cannot be told from a fault.
pub(crate) fn compile(
    program: &Path,
    arguments: impl FnOnce(&Places) -> Vec<String>,
    timeout: Duration,
) -> Result<Outcome, String> {
    let could_not_start = |error| Fault::of_program(program, &error).to_string();
    let scratch = tempfile::Builder::new().prefix("kiln-").tempdir().map_err(could_not_start)?;
    let (output, debug_folder) = (scratch.path().join(OUTPUT_FILE), scratch.path().join(DEBUG_FOLDER));
    fs::create_dir(&debug_folder).map_err(could_not_start)?;
    let places = Places { output: output.display().to_string(), debug_folder: debug_folder.display().to_string() };
    let mut command = Command::new(program);
    command.args(arguments(&places));
    let (status, printed) = process::run(command, scratch.path(), &Limit::new(timeout)).map_err(could_not_start)?;
    match status {
        None => Err(Fault::TimedOut { after: timeout, printed }.to_string()),
        Some(status) if !status.success() => Err(format!("{printed}\nthe compiler ended with {status}")),
        Some(_) => {
            let debug =
                executable::read_debug(&debug_folder).map_err(|error| format!("cannot read the PDB: {error}"))?;
            Outcome::accepted(fs::read(output).unwrap_or_default(), printed, debug).map_err(|fault| fault.to_string())
        }
    }
}
