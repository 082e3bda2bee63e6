//! glslang, for Vulkan. One process runs for each action, with DXC's flags translated.

mod find;
mod flags;
mod messages;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use kiln_queries::base::options::Options;
use kiln_queries::syntax::preprocess::predefined::Predefined;

use super::backend::{Runner, has_stem};
use super::snapshot::OUTPUT_FILE;
use super::{Action, Backend, CompileResult, Deadline, Fault, Installation, Modelling, once, parse_messages, process};
use crate::base::error::CompilerError;

#[derive(Debug)]
pub(super) struct Glslang;

impl Backend for Glslang {
    fn name(&self) -> &'static str {
        "glslang"
    }

    fn is_named_by(&self, path: &Path) -> bool {
        has_stem(path, &["glslang", "glslangValidator"])
    }

    fn can_compile(&self, options: &Options) -> bool {
        options.vulkan.is_some()
    }

    /// It has another preprocessor, and numbers the bindings of dead code.
    fn modelling(&self, _: &Options) -> Modelling {
        Modelling::Checked
    }

    fn check_flags(&self, flags: &[String]) -> Result<(), String> {
        flags::translate(flags).map(drop)
    }

    fn assumed_macros(&self, options: &Options) -> Predefined {
        Predefined::assumed_of_glslang(options)
    }

    fn find(&self, path: Option<&Path>) -> Result<Installation, CompilerError> {
        let path = path.unwrap_or(Path::new("glslang"));
        find::at(path).ok_or_else(|| CompilerError::NoGlslang { path: path.to_owned() })
    }

    fn start(&self, installation: &Installation, _: Option<&Path>) -> Box<dyn Runner> {
        Box::new(GlslangRunner { program: installation.executable.clone().unwrap_or_default() })
    }

    fn command(&self, action: &Action) -> Vec<String> {
        let flags = flags::translate(&action.arguments).unwrap_or_default();
        [vec!["glslang".into()], flags, vec![action.input_name()]].concat()
    }

    /// The shader's flags are DXC's, which glslang does not take.
    fn reproducing_program(&self) -> &'static [&'static str] {
        &["kiln", "slice"]
    }

    fn is_bytecode(&self, action: &Action, binary: &[u8]) -> bool {
        action.asks_for(binary)
    }
}

struct GlslangRunner {
    program: PathBuf,
}

impl Runner for GlslangRunner {
    fn run(&self, action: &Action, deadline: &Deadline) -> Result<CompileResult, Fault> {
        action.main_text()?;
        let flags = flags::translate(&action.arguments).map_err(Fault::could_not_start)?;
        let snapshot = with_include_guards(action).snapshot()?;
        let mut command = Command::new(&self.program);
        command.args(flags).args(["-o", OUTPUT_FILE]).arg(action.input_name()).current_dir(&snapshot.working_folder);
        let (status, printed) = process::run_to_end(command, snapshot.root.path(), deadline)?;
        let messages = messages::as_dxc_prints(&printed);
        // It exits with 0 after some errors, such as the optimizer's.
        if !status.success() || parse_messages(&messages).iter().any(|message| message.is_error) {
            let crashed = |_| Fault::Crashed { how: status.to_string(), printed };
            return CompileResult::refused(messages, status).map_err(crashed);
        }
        CompileResult::accepted(snapshot.read_binary(), messages, None)
    }
}

/// glslang does not implement `#pragma once`.
fn with_include_guards(action: &Action) -> Action {
    let mut guarded = action.clone();
    for (index, (_, text)) in guarded.files.iter_mut().enumerate() {
        if let Some(with_guard) = once::as_guard(text, &format!("KILN_ONCE_FILE_{index}")) {
            *text = Arc::from(with_guard);
        }
    }
    guarded
}
