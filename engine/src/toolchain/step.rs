//! Runs a step's program on one binary, in a folder that holds only what the step declares.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::Arc;
use std::time::Instant;

use kiln_queries::base::digest::Digest;

use super::action::is_relative;
use super::jobserver::Jobserver;
use super::tool::{Ending, Printed, Tool, ToolFailure, shown_words};
use super::{Action, CompileResult, Deadline, FinishedAction, Limits, process, without_quoted_source};
use crate::base::disk::read_bytes;

const INPUT: &str = "{input}";
const OUTPUT: &str = "{output}";

/// All that a step's program is given, but for the binary.
pub(crate) struct StepCall {
    /// As the manifest has them. Only Kiln's own two file names are ever put into them.
    pub arguments: Vec<String>,
    /// By their paths from the project's folder. One at an absolute path is read where it stands.
    pub files: Vec<(String, Arc<[u8]>)>,
    /// Many programs tell a format by a file's extension.
    pub input_extension: String,
    pub output_extension: String,
}

impl StepCall {
    fn input_name(&self) -> String {
        format!("kiln-input.{}", self.input_extension)
    }

    fn output_name(&self) -> String {
        format!("kiln-output.{}", self.output_extension)
    }

    fn has_field(&self, field: &str) -> bool {
        self.arguments.iter().any(|word| word.contains(field))
    }

    pub fn filled_arguments(&self) -> Vec<String> {
        let fill = |word: &String| word.replace(INPUT, &self.input_name()).replace(OUTPUT, &self.output_name());
        self.arguments.iter().map(fill).collect()
    }

    /// The files that [`Self::write_to`] leaves where they stand.
    pub fn absolute_files(&self) -> impl Iterator<Item = &str> {
        self.files.iter().map(|(path, _)| path.as_str()).filter(|path| !is_relative(Path::new(path)))
    }

    /// Lays the files out below `folder`, and returns the folder in which to run the program.
    pub fn write_to(&self, folder: &Path, input: &Arc<[u8]>) -> io::Result<PathBuf> {
        let inputs = self.files.iter().cloned().chain([(self.input_name(), input.clone())]).collect();
        let working_folder = Action { inputs, ..Action::default() }.write_to(folder)?;
        // One script may start another.
        #[cfg(unix)]
        for (path, _) in self.files.iter().filter(|(path, _)| is_relative(Path::new(path))) {
            std::fs::set_permissions(working_folder.join(path), std::os::unix::fs::PermissionsExt::from_mode(0o755))?;
        }
        Ok(working_folder)
    }
}

/// A step's program, with the limits under which it runs.
pub(crate) struct StepRunner {
    pub tool: Tool,
    deadline: Deadline,
    jobserver: Option<Arc<Jobserver>>,
}

impl StepRunner {
    pub fn new(tool: Tool, limits: &Limits) -> Self {
        Self { tool, deadline: limits.deadline(), jobserver: limits.jobserver() }
    }

    /// The result has the step's output as its binary, and the program's standard error as its messages.
    pub fn run(&self, key: Digest, call: &StepCall, input: &Arc<[u8]>) -> Result<FinishedAction, ToolFailure> {
        let _token = self.jobserver.as_ref().map(Jobserver::acquire);
        let _span = tracing::info_span!("step", name = call.output_extension).entered();
        let start = Instant::now();
        let scratch = process::scratch_folder()?;
        let folder = call.write_to(&scratch.path().join("step"), input)?;
        let stdin =
            if call.has_field(INPUT) { Stdio::null() } else { File::open(folder.join(call.input_name()))?.into() };
        let ran = self.tool.run(&call.filled_arguments(), &folder, stdin, scratch.path(), &self.deadline);
        let without_folder = |words: &[u8]| process::without_folder(&String::from_utf8_lossy(words), &folder);
        let fail = |ending, Printed { stdout, stderr }| {
            let [stdout, stderr] = [stdout, stderr].map(|words| without_folder(&words).into());
            ToolFailure { ending, printed: Printed { stdout, stderr } }
        };
        let mut printed = ran.map_err(|failure| fail(failure.ending, failure.printed))?;
        if !self.tool.is_unchanged() {
            return Err(fail(Ending::InputChanged(self.tool.path.display().to_string()), printed));
        }
        let output = match call.has_field(OUTPUT) {
            true => read_bytes(&folder.join(call.output_name())).unwrap_or_default(),
            false => std::mem::take(&mut printed.stdout),
        };
        if output.is_empty() {
            return Err(fail(Ending::NoOutput, printed));
        }
        // A shared cache gets messages in this form, and a downloaded result must equal a local one.
        let messages = without_quoted_source(&shown_words(without_folder(&printed.stderr).as_bytes()));
        let result = CompileResult { binary: Some(output), messages, pdb: None };
        Ok(FinishedAction { key, result, milliseconds: start.elapsed().as_millis() as u32 })
    }
}
