//! The real FXC, under Wine, behind a program named `fxc`. `.ci/install-tools` brings what this needs.

use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::{env, fs};

use crate::workload::{from_workspace, run};

/// Built from `fxc.c`. A stand-in for `fxc` that has this beside it hands its arguments on.
const PROGRAM: &str = "windows-fxc.exe";

/// Returns the path of `fxc`.
pub fn install(folder: &Path) -> PathBuf {
    const LIBRARY: &str = "d3dcompiler_47.dll";
    fs::create_dir_all(folder).unwrap();
    fs::copy(from_workspace("target/tools/windows").join(LIBRARY), folder.join(LIBRARY)).unwrap();
    let mut gcc = Command::new("x86_64-w64-mingw32-gcc");
    gcc.args(["-Wall", "-Wextra", "-Werror"]).arg(from_workspace("tests/benchmark/fxc.c"));
    run(gcc.args(["-ld3dcompiler_47", "-o"]).arg(folder.join(PROGRAM)));
    fs::copy(env::current_exe().unwrap(), folder.join("fxc")).unwrap();
    // Wine would otherwise stop its services between two compiles, on the processors that are being timed. This fails
    // if a server is running already.
    wine("wineserver").arg("--persistent=10").status().unwrap();
    folder.join("fxc")
}

/// None if this program is not the one that [`install`] made.
pub fn compile(words: &[String]) -> Option<ExitCode> {
    let program = Some(env::current_exe().unwrap().with_file_name(PROGRAM)).filter(|program| program.exists())?;
    let status = wine("wine64").arg(program).args(words).status().unwrap();
    Some(if status.success() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn wine(program: &str) -> Command {
    let mut command = Command::new(Path::new("/usr/lib/wine").join(program));
    command.env("WINEPREFIX", fs::canonicalize(from_workspace("target/tools/wine")).unwrap());
    command.envs([("WINEDEBUG", "-all"), ("WINEDLLOVERRIDES", "d3dcompiler_47=n")]);
    command
}
