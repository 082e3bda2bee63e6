//! A guard is this program again, leading a process group that the compiler joins. When its stdin ends, we are gone,
//! and it kills the group.

use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::OnceLock;
use std::{env, fs, io};

use super::one_spawn_at_a_time;

const FLAG: &str = "--compiler-guard";

/// Set once this program is known to serve as a guard.
static PROGRAM: OnceLock<PathBuf> = OnceLock::new();

/// Dropping it kills the group.
pub(crate) struct Guard(Child);

/// Returns at once, unless this process was started as a guard.
pub(crate) fn serve_if_guard() {
    let mut arguments = env::args_os().skip(1);
    if arguments.next().is_some_and(|flag| flag == FLAG) {
        // However the wait ends, nobody is left to tell of a failure.
        let _ = io::copy(&mut io::stdin(), &mut io::sink());
        let _ = arguments.next().map(fs::remove_dir_all);
        kill_group(std::process::id());
        std::process::exit(0);
    }
    if let Ok(program) = env::current_exe() {
        PROGRAM.get_or_init(|| program);
    }
}

impl Guard {
    /// Starts `command` under a new guard, if there can be one. The guard also removes `scratch` if we die.
    pub fn spawn(command: &mut Command, scratch: &Path) -> io::Result<(Child, Option<Self>)> {
        let guard = Self::over(command, scratch);
        Ok((one_spawn_at_a_time(|| command.spawn())?, guard))
    }

    fn over(command: &mut Command, scratch: &Path) -> Option<Self> {
        let mut guard = Command::new(PROGRAM.get()?);
        guard.arg(FLAG).arg(scratch).stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        join_group(&mut guard, 0);
        let guard = one_spawn_at_a_time(|| guard.spawn()).ok()?;
        join_group(command, guard.id());
        Some(Self(guard))
    }
}

impl Drop for Guard {
    fn drop(&mut self) {
        // The guard has not been waited for, so its number is still the group's.
        kill_group(self.0.id());
        let _ = self.0.wait();
    }
}

/// With 0, the process leads a new group.
fn join_group(command: &mut Command, leader: u32) {
    std::os::unix::process::CommandExt::process_group(command, leader.cast_signed());
}

fn kill_group(leader: u32) {
    use rustix::process::{Pid, Signal, kill_process_group};
    // It fails only if the group is gone.
    let _ = Pid::from_raw(leader.cast_signed()).map(|leader| kill_process_group(leader, Signal::KILL));
}
