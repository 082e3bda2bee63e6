//! Compiling with one `dxc` process per job.

use std::path::Path;
use std::process::Command;
use std::{fs, io};

use super::request::{DEBUG_FOLDER, OUTPUT_FILE};
use super::{Fault, Limit, Outcome, Request, process};

pub(super) fn compile(executable: &Path, request: &Request, limit: &Limit) -> Result<Outcome, Fault> {
    request.main_text()?;
    let snapshot = request.snapshot()?;
    let folder = &snapshot.working_folder;
    let mut command = Command::new(executable);
    command.args(request.flags()).arg(request.input_name()).current_dir(folder);
    fs::create_dir_all(folder.join(DEBUG_FOLDER)).map_err(|error| Fault::of_program(executable, &error))?;
    let (status, printed) = process::run_to_end(command, snapshot.root.path(), limit)?;
    if !status.success() {
        return Outcome::refused(printed, status);
    }
    match (fs::read(folder.join(OUTPUT_FILE)), read_debug(&folder.join(DEBUG_FOLDER))) {
        (Ok(binary), Ok(debug)) => Outcome::accepted(binary, printed, debug),
        _ => Err(Fault::NoOutput { printed }),
    }
}

pub(super) fn read_debug(folder: &Path) -> io::Result<Option<(String, Vec<u8>)>> {
    let Some(entry) = fs::read_dir(folder)?.next().transpose()? else { return Ok(None) };
    Ok(Some((entry.file_name().to_string_lossy().into_owned(), fs::read(entry.path())?)))
}
