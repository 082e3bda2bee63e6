//! Compiling with one `dxc` process per job.

use std::fs::{self, File};
use std::io::{self, Read, Seek};
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};

use wait_timeout::ChildExt;

use super::guard::Guard;
use super::request::{DEBUG_FOLDER, OUTPUT_FILE};
use super::{Fault, Limit, Outcome, Request, pool};

pub(super) fn compile(executable: &Path, request: &Request, limit: &Limit) -> Result<Outcome, Fault> {
    request.main_text()?;
    let snapshot = request.snapshot()?;
    let folder = &snapshot.working_folder;
    let mut command = Command::new(executable);
    command.args(request.flags()).arg(request.input_name()).current_dir(folder);
    let (status, printed) = fs::create_dir_all(folder.join(DEBUG_FOLDER))
        .and_then(|()| run(command, snapshot.root.path(), limit))
        .map_err(|error| Fault::could_not_start(format!("{}: {error}", executable.display())))?;

    let Some(status) = status else { return Err(Fault::TimedOut { after: limit.timeout, printed }) };
    if let Some(fault) = fault(status, &printed) {
        return Err(fault);
    }
    if !status.success() {
        return Outcome::refused(printed, status);
    }
    match (fs::read(folder.join(OUTPUT_FILE)), read_debug(&folder.join(DEBUG_FOLDER))) {
        (Ok(binary), Ok(debug)) => Outcome::accepted(binary, printed, debug),
        _ => Err(Fault::NoOutput { printed }),
    }
}

/// None if the compiler ran to its end, whatever it made of the shader.
pub(super) fn fault(status: ExitStatus, printed: &str) -> Option<Fault> {
    match status.code().map(i32::cast_unsigned) {
        // The loader or a wrapper script did not find something; the last is Windows' missing DLL.
        Some(126 | 127 | 0xC000_0135) => {
            Some(Fault::CouldNotStart { reason: status.to_string(), printed: printed.into() })
        }
        // A signal, one that a wrapper script passed on, or a Windows exception.
        None | Some(129..=159 | 0xC000_0000..) => {
            Some(Fault::Crashed { how: status.to_string(), printed: printed.into() })
        }
        Some(_) => None,
    }
}

/// Gives no status if the time ran out or the run was cancelled.
pub(super) fn run(mut command: Command, scratch: &Path, limit: &Limit) -> io::Result<(Option<ExitStatus>, String)> {
    // Unlike a pipe, a file needs no thread to drain it, and no grandchild can keep us waiting by holding it open.
    let mut log: File = tempfile::tempfile_in(scratch)?;
    command.stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log.try_clone()?);
    let _guard = Guard::over(&mut command, scratch);
    let mut child = pool::one_spawn_at_a_time(|| command.spawn())?;
    let status = limit.wait(|step| child.wait_timeout(step).transpose()).transpose();
    if !matches!(status, Ok(Some(_))) {
        child.kill()?;
        child.wait()?;
    }
    let mut printed = Vec::new();
    log.rewind()?;
    log.read_to_end(&mut printed)?;
    Ok((status?, String::from_utf8_lossy(&printed).replace("\r\n", "\n")))
}

pub(super) fn read_debug(folder: &Path) -> io::Result<Option<(String, Vec<u8>)>> {
    let Some(entry) = fs::read_dir(folder)?.next().transpose()? else { return Ok(None) };
    Ok(Some((entry.file_name().to_string_lossy().into_owned(), fs::read(entry.path())?)))
}
