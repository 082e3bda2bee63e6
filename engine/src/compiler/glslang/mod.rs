//! Compiling for Vulkan with one `glslang` process per job.

mod flags;
mod messages;

use std::fs;
use std::path::Path;
use std::process::Command;
use std::sync::Arc;

pub(crate) use flags::translate;

use super::request::OUTPUT_FILE;
use super::{Fault, Limit, Outcome, Request, once, parse_messages, process};

/// The name alone decides, so that `kiln check` knows without the program.
pub(crate) fn is_named_by(path: &Path) -> bool {
    path.file_stem()
        .is_some_and(|stem| ["glslang", "glslangValidator"].iter().any(|name| stem.eq_ignore_ascii_case(name)))
}

pub(super) fn compile(program: &Path, request: &Request, limit: &Limit) -> Result<Outcome, Fault> {
    request.main_text()?;
    let flags = translate(&request.arguments).map_err(Fault::could_not_start)?;
    // glslang does not implement `#pragma once`.
    let guarded = |index, text: &Arc<str>| {
        once::as_guard(text, &format!("KILN_ONCE_FILE_{index}")).map_or_else(|| text.clone(), Arc::from)
    };
    let files = request.files.iter().enumerate().map(|(index, (name, text))| (name.clone(), guarded(index, text)));
    let snapshot = Request { files: files.collect(), ..request.clone() }.snapshot()?;
    let mut command = Command::new(program);
    command.args(flags).args(["-o", OUTPUT_FILE]).arg(request.input_name()).current_dir(&snapshot.working_folder);
    let (status, printed) = process::run_to_end(command, snapshot.root.path(), limit)?;
    let messages = messages::as_dxc_prints(&printed);
    // It exits with 0 after some errors, such as the optimizer's.
    if !status.success() || parse_messages(&messages).iter().any(|message| message.is_error) {
        return Outcome::refused(messages, status).map_err(|_| Fault::Crashed { how: status.to_string(), printed });
    }
    Outcome::accepted(fs::read(snapshot.working_folder.join(OUTPUT_FILE)).unwrap_or_default(), messages, None)
}
