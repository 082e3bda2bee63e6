//! Compiling with one `dxc` process per action.

use std::path::Path;
use std::process::Command;

use super::flags;
use crate::toolchain::{Action, CompileResult, Deadline, Fault, process};

pub(super) fn compile(executable: &Path, action: &Action, deadline: &Deadline) -> Result<CompileResult, Fault> {
    action.main_text()?;
    let snapshot = action.snapshot()?;
    let mut command = Command::new(executable);
    command.args(flags::with_own_outputs(action)).arg(action.input_name()).current_dir(&snapshot.working_folder);
    let (status, printed) = process::run_to_end(command, snapshot.root.path(), deadline)?;
    if !status.success() {
        return CompileResult::refused(printed, status);
    }
    match snapshot.read_pdb() {
        Ok(pdb) => CompileResult::accepted(snapshot.read_binary(), printed, pdb),
        Err(_) => Err(Fault::NoOutput { printed }),
    }
}
