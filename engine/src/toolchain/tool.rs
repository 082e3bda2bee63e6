//! A program that a manifest names for a generator or a step. It is started directly, and never through a shell.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};
use std::time::{Duration, SystemTime};

use kiln_queries::base::digest::Digest;
use kiln_queries::base::limits::FILE_BYTES;
use kiln_storage::Cache;

use super::identity::file_digest;
use super::installation::is_bare_name;
use super::{Deadline, process, stamp_of, wrapper};

/// How much of a program's words a message shows. Errors tend to come last, so it is their end that is kept.
const MOST_SHOWN_BYTES: usize = 8 << 10;

pub(crate) struct Tool {
    /// It is absolute.
    pub path: PathBuf,
    /// A digest of the file's name and content. The name counts, since one program may act by the name that it is given.
    pub identity: Digest,
    /// The file's [stamp](stamp_of) from just before it was hashed.
    pub stamp: Digest,
}

/// Why a program cannot be used.
pub(crate) struct NoTool {
    pub message: String,
    pub help: String,
}

/// What a program printed.
#[derive(Default)]
pub(crate) struct Printed {
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
}

/// A run that gave no result. The cause may lie outside its inputs, so it is never cached.
pub(crate) struct ToolFailure {
    pub ending: Ending,
    pub printed: Printed,
}

/// Each text goes on from the name of the generator or the step.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Ending {
    #[error("failed ({0})")]
    Failed(ExitStatus),
    #[error("was stopped after {0:?}")]
    TimedOut(Duration),
    #[error("printed more than the limit of {} MiB", FILE_BYTES >> 20)]
    PrintedTooMuch,
    #[error("could not be run: {0}")]
    CouldNotRun(io::Error),
    #[error("reported success, but gave no output")]
    NoOutput,
    #[error("read `{0}`, which changed during the build")]
    InputChanged(String),
}

impl From<Ending> for ToolFailure {
    fn from(ending: Ending) -> Self {
        Self { ending, printed: Printed::default() }
    }
}

impl From<io::Error> for ToolFailure {
    fn from(error: io::Error) -> Self {
        Ending::CouldNotRun(error).into()
    }
}

impl Tool {
    /// A bare name is looked for on `PATH`, and a path starts from `folder`.
    pub fn find(name: &str, folder: &Path, cache: &Cache) -> Result<Self, NoTool> {
        let not_found = || {
            let help = match (is_bare_name(name.as_ref()), folder.join(name).is_file()) {
                (true, true) => format!("write `./{name}` for the file beside the manifest"),
                (true, false) => "install it and put it on PATH, or give its path".into(),
                (false, true) => "make the file executable, or name its interpreter first".into(),
                (false, false) => "a program's path starts from the folder of the file that names it".into(),
            };
            NoTool { message: format!("there is no program `{name}`"), help }
        };
        let path = which::which_in(name, std::env::var_os("PATH"), folder).map_err(|_| not_found())?;
        Self::open(&path, cache).map_err(|error| NoTool {
            message: format!("cannot read the program `{}`: {error}", path.display()),
            help: "Kiln tells programs apart by their content".into(),
        })
    }

    fn open(path: &Path, cache: &Cache) -> io::Result<Self> {
        let (path, stamp) = (std::path::absolute(path)?, stamp_of(path));
        let content = file_digest(&path, cache, SystemTime::now())?;
        let identity = Digest::of(&(path.file_name().map(|name| name.to_string_lossy()), content));
        Ok(Self { path, identity, stamp })
    }

    pub fn is_unchanged(&self) -> bool {
        stamp_of(&self.path) == self.stamp
    }

    /// Runs it to a successful end. `scratch` is a temporary folder, which is removed if Kiln dies.
    pub fn run(
        &self,
        arguments: &[String],
        folder: &Path,
        stdin: Stdio,
        scratch: &Path,
        deadline: &Deadline,
    ) -> Result<Printed, ToolFailure> {
        let streams = [tempfile::tempfile_in(scratch)?, tempfile::tempfile_in(scratch)?];
        let mut command = Command::new(&self.path);
        command.args(arguments).current_dir(folder);
        command.stdin(stdin).stdout(streams[0].try_clone()?).stderr(streams[1].try_clone()?);
        let is_too_long = |stream: &File| stream.metadata().is_ok_and(|about| about.len() > FILE_BYTES);
        let has_printed_too_much = || streams.iter().any(is_too_long);
        let status = process::run_until(command, scratch, deadline, has_printed_too_much)?;
        let printed = Printed { stdout: content_of(&streams[0])?, stderr: content_of(&streams[1])? };
        let ending = match status {
            _ if has_printed_too_much() => Ending::PrintedTooMuch,
            Some(status) if status.success() => return Ok(printed),
            Some(status) => Ending::Failed(status),
            None => Ending::TimedOut(deadline.timeout),
        };
        Err(ToolFailure { ending, printed })
    }
}

/// Whether the program's first argument may be a script. One on `PATH` may be a script itself that stands in for an
/// interpreter, as version managers make them. `place` is where a program that has a path is.
pub(crate) fn may_be_interpreter(name: &str, place: &Path) -> bool {
    is_bare_name(name.as_ref()) || !wrapper::is_script(place)
}

fn content_of(mut stream: &File) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    stream.rewind()?;
    stream.take(FILE_BYTES).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// What a program printed, as a message shows it.
pub(crate) fn shown_words(printed: &[u8]) -> String {
    let left_out = printed.len().saturating_sub(MOST_SHOWN_BYTES);
    let text = String::from_utf8_lossy(&printed[left_out..]);
    let text = text.replace(|c: char| c.is_control() && !matches!(c, '\n' | '\t'), "");
    format!("{}{}", if left_out > 0 { "..." } else { "" }, text.trim())
}

impl ToolFailure {
    /// How it ended, and then its words. Those on its standard output count only if it has no others.
    pub fn describe(&self, subject: &str) -> String {
        let Printed { stdout, stderr } = &self.printed;
        let words = shown_words(if stderr.trim_ascii().is_empty() { stdout } else { stderr });
        format!("{subject} {}\n{words}", self.ending).trim_end().into()
    }
}
