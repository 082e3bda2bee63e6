//! One compile per process over a real `libdxcompiler`: the one that `KILN_TEST_DXCOMPILER` names, or else the one
//! beside this program. Takes DXC's flags, and writes the outputs of `-Fo`, `-Fd` and `-P` (with `-Fi`).
//! With `-dumpbin` it prints a container's listing.

#[allow(dead_code, reason = "the engine uses the rest")]
#[path = "../../engine/src/toolchain/dxc/ffi.rs"]
mod ffi;
#[path = "../../engine/src/toolchain/dxc/library_call.rs"]
mod library_call;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{env, fs};

use ffi::{Dxc, Input, Operation};
use kiln_queries::base::options::table::{self, Argument};
use library_call::{LibraryCall, last_value};

/// What the system's loader exits with when a real `dxc` lacks its library.
const NO_LIBRARY: u8 = 127;

/// `arguments` leaves out the program's name.
pub fn run(arguments: impl IntoIterator<Item = impl Into<OsString>>) -> ExitCode {
    let words = arguments.into_iter().map(|word| word.into().to_string_lossy().into_owned()).collect();
    let (result, failure) = match library().and_then(|path| Dxc::load(&path)) {
        Ok(dxc) => (compile(&dxc, words), ExitCode::FAILURE),
        Err(reason) => (Err(reason), ExitCode::from(NO_LIBRARY)),
    };
    match result {
        Ok(status) => status,
        Err(reason) => {
            eprintln!("dxc failed : {reason}");
            failure
        }
    }
}

fn library() -> Result<PathBuf, String> {
    if let Some(path) = env::var_os("KILN_TEST_DXCOMPILER") {
        return Ok(path.into());
    }
    let program = env::current_exe().map_err(|error| error.to_string())?;
    Ok(program.with_file_name(libloading::library_filename("dxcompiler")))
}

fn compile(dxc: &Dxc, words: Vec<String>) -> Result<ExitCode, String> {
    let mut arguments = table::split(&words);
    let name = take_input(&mut arguments).ok_or("the input file is missing")?;
    let source = fs::read(name).map_err(|error| format!("cannot read {name}: {error}"))?;
    if arguments.iter().any(|argument| argument.name() == Some("dumpbin")) {
        let input = Input { name, source: &source, arguments: &[], reads_files: false };
        let listing = dxc.run(&input, &Operation::Disassemble)?.object;
        print!("{}", String::from_utf8_lossy(&listing).trim_end_matches('\0'));
        return Ok(ExitCode::SUCCESS);
    }
    let preprocessed = arguments
        .iter()
        .any(|argument| argument.name() == Some("P"))
        .then(|| last_value(&arguments, "Fi").map_or_else(|| Path::new(name).with_extension("i"), PathBuf::from));
    arguments.retain(|argument| argument.name() != Some("P") && argument.value_of("Fi").is_none());

    let call = match LibraryCall::new(&arguments) {
        Ok(call) => call,
        Err(message) => {
            eprint!("{message}");
            return Ok(ExitCode::FAILURE);
        }
    };
    let operation = match preprocessed {
        Some(_) => Operation::Preprocess,
        None => Operation::Compile { entry: &call.entry, profile: &call.profile, wants_debug: call.wants_debug },
    };
    let output =
        dxc.run(&Input { name, source: &source, arguments: &call.arguments, reads_files: true }, &operation)?;
    eprint!("{}{}", call.warning, output.messages);
    if output.status < 0 {
        return Ok(ExitCode::FAILURE);
    }

    if let Some(path) = preprocessed {
        write(&path, output.object.strip_suffix(b"\0").unwrap_or(&output.object))?;
    } else if let Some(path) = last_value(&arguments, "Fo") {
        write(Path::new(path), &output.object)?;
    }
    if let Some((path, (pdb_name, pdb))) = last_value(&arguments, "Fd").zip(output.debug) {
        let is_folder = path.ends_with(std::path::is_separator);
        write(&if is_folder { Path::new(path).join(pdb_name) } else { path.into() }, &pdb)?;
    }
    Ok(ExitCode::SUCCESS)
}

/// The input is the last word that names a file and is no flag's value. An absolute path looks like an unknown flag.
fn take_input<'a>(arguments: &mut Vec<Argument<'a>>) -> Option<&'a str> {
    let file = |argument: &Argument<'a>| match *argument {
        Argument::Bare(word) | Argument::Unknown(word) if Path::new(word).is_file() => Some(word),
        _ => None,
    };
    let index = arguments.iter().rposition(|argument| file(argument).is_some())?;
    file(&arguments.remove(index))
}

fn write(path: &Path, bytes: &[u8]) -> Result<(), String> {
    fs::write(path, bytes).map_err(|error| format!("cannot write {}: {error}", path.display()))
}
