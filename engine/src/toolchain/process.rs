//! Running a process to its end in a scratch folder, and telling from a compiler's status whether it got that far.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::path::{MAIN_SEPARATOR, Path};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use super::guard::Guard;
use super::{Deadline, Fault};

/// A temporary folder for one run of a program.
pub(crate) fn scratch_folder() -> io::Result<tempfile::TempDir> {
    tempfile::Builder::new().prefix("kiln-").tempdir()
}

/// The name of the folder that a program ran in differs for each run, and must not reach a stored message.
pub(super) fn without_folder(printed: &str, folder: &Path) -> String {
    printed.replace(&format!("{}{MAIN_SEPARATOR}", folder.display()), "")
}

/// The status and what was printed, if the compiler ran to its end, whatever it made of the shader.
pub(super) fn run_to_end(command: Command, scratch: &Path, deadline: &Deadline) -> Result<(ExitStatus, String), Fault> {
    let program = command.get_program().to_owned();
    let (status, printed) =
        run(command, scratch, deadline).map_err(|error| Fault::of_program(program.as_ref(), &error))?;
    let Some(status) = status else { return Err(Fault::TimedOut { after: deadline.timeout, printed }) };
    fault(status, &printed).map_or(Ok((status, printed)), Err)
}

fn fault(status: ExitStatus, printed: &str) -> Option<Fault> {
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
fn run(mut command: Command, scratch: &Path, deadline: &Deadline) -> io::Result<(Option<ExitStatus>, String)> {
    // Unlike a pipe, a file needs no thread to drain it, and no grandchild can keep us waiting by holding it open.
    let mut log: File = tempfile::tempfile_in(scratch)?;
    command.stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log.try_clone()?);
    let status = run_until(command, scratch, deadline, || false)?;
    let mut printed = Vec::new();
    log.rewind()?;
    log.read_to_end(&mut printed)?;
    Ok((status, String::from_utf8_lossy(&printed).replace("\r\n", "\n")))
}

/// Gives no status if the process was stopped, at the deadline or because `must_stop` said so.
pub(super) fn run_until(
    mut command: Command,
    scratch: &Path,
    deadline: &Deadline,
    must_stop: impl Fn() -> bool,
) -> io::Result<Option<ExitStatus>> {
    let (mut child, _guard) = Guard::spawn(&mut command, scratch)?;
    let status = wait(&mut child, deadline, must_stop);
    if !matches!(status, Ok(Some(_))) {
        child.kill()?;
        child.wait()?;
    }
    status
}

/// Polls, since a wait with a time limit takes a signal handler, and that would be the whole process's.
fn wait(child: &mut Child, deadline: &Deadline, must_stop: impl Fn() -> bool) -> io::Result<Option<ExitStatus>> {
    let start = Instant::now();
    let status = deadline.wait(|longest_pause| {
        // Sleeping for a small part of the time so far adds about 1% to a compile of any length.
        let pause = (start.elapsed() / 64).max(Duration::from_micros(200));
        std::thread::sleep(pause.min(longest_pause));
        match child.try_wait() {
            Ok(None) if !must_stop() => None,
            ending => Some(ending),
        }
    });
    status.unwrap_or(Ok(None))
}
