//! Workers over a mock library and the real one, and executables that misbehave.

use std::fs;
use std::io::{self, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use kiln_queries::base::options::CommandLine;
use tempfile::{TempDir, tempdir};

use super::super::{Dxc, find, flags, library};
use super::{action, words};
use crate::toolchain::backend::Runner;
use crate::toolchain::worker::{self, Reply, WorkerJob, protocol};
use crate::toolchain::{Backend, CompileResult, Compiler, Deadline, Fault, Limits, ProbeFailure, parse_messages};

const PATIENT: Duration = Duration::from_secs(120);
const PIXEL: &str = "float4 main() : SV_Target { return 1; }\n";

/// Not a test: the script from `worker_program` runs it to turn the test binary into a worker.
#[test]
fn worker_entry() {
    if let Some(library) = std::env::var_os("KILN_TEST_WORKER_LIBRARY") {
        worker::serve(library::load, library.into());
    }
}

/// Another process writes the script: one forked from here while we held it open would make it "busy".
fn script(path: PathBuf, body: &str) -> PathBuf {
    let mut write = Command::new("sh");
    write.args(["-c", "printf '#!/bin/sh\\n%s\\n' \"$1\" >\"$2\" && chmod +x \"$2\"", "sh", body]).arg(&path);
    assert!(write.status().unwrap().success());
    path
}

fn worker_program(folder: &Path) -> PathBuf {
    let tests = std::env::current_exe().unwrap();
    let body =
        format!("KILN_TEST_WORKER_LIBRARY=\"$2\" exec '{}' --nocapture processes::worker_entry", tests.display());
    script(folder.join("worker"), &body)
}

/// It does not check that the output is bytecode, so a mock may answer with any bytes.
fn runner(folder: &TempDir, path: &Path) -> Box<dyn Runner> {
    Dxc.start(&find::at(path).unwrap(), Some(&worker_program(folder.path())))
}

fn skip<T>(missing: &str) -> Option<T> {
    assert!(std::env::var_os("KILN_REQUIRE_TOOLS").is_none_or(|value| value != "1"), "{missing} is required");
    eprintln!("skipped: this test needs {missing}");
    None
}

fn mock_library(folder: &TempDir, layout: &str) -> Option<PathBuf> {
    let (source, library) = (folder.path().join("mock.cpp"), folder.path().join("mock.so"));
    fs::write(&source, include_str!("mock.cpp")).unwrap();
    let built = Command::new("c++").args(["-shared", "-fPIC", layout, "-o"]).arg(&library).arg(source).status();
    let Ok(status) = built else { return skip("a C++ compiler") };
    assert!(status.success());
    Some(library)
}

fn real_compiler(folder: &TempDir) -> Option<Compiler> {
    let installed = Path::new(env!("CARGO_MANIFEST_DIR")).join("../target/tools/dxc/libdxcompiler.so");
    let library = std::env::var_os("KILN_TEST_DXCOMPILER").map_or(installed, PathBuf::from);
    if !library.is_file() {
        return skip("DXC (run .ci/install-tools)");
    }
    let limits = Limits { worker: Some(worker_program(folder.path())), timeout: PATIENT, ..Limits::default() };
    let installation = find::at(&library).unwrap();
    let stamp = installation.stamp();
    Some(Compiler::new(&Dxc, installation, Default::default(), stamp, &limits))
}

fn compile_within(runner: &dyn Runner, source: &str, timeout: Duration) -> Result<CompileResult, Fault> {
    runner.run(&action(&[("a.hlsl", source)], "-T ps_6_0"), &Deadline::new(timeout))
}

fn compile(runner: &dyn Runner, source: &str) -> Result<CompileResult, Fault> {
    compile_within(runner, source, PATIENT)
}

fn contains(bytes: &[u8], text: &str) -> bool {
    bytes.windows(text.len()).any(|window| window == text.as_bytes())
}

#[test]
fn both_vtable_layouts_work_and_a_fault_takes_one_job() {
    for layout in ["-DNEW_LAYOUT", "-DOLD_LAYOUT"] {
        let folder = tempdir().unwrap();
        let Some(library) = mock_library(&folder, layout) else { return };
        let runner = runner(&folder, &library);
        let large = "line\n".repeat(100_000);
        assert_eq!(compile(&*runner, &large).unwrap().binary.unwrap(), large.as_bytes());

        let first_worker = compile(&*runner, "pid").unwrap();
        let refusal = CompileResult { binary: None, messages: "error: no".into(), pdb: None };
        assert_eq!(compile(&*runner, "refuse").unwrap(), refusal);
        assert_eq!(compile(&*runner, "pid").unwrap(), first_worker);

        for source in ["crash", "mute"] {
            let fault = compile(&*runner, source).unwrap_err();
            assert!(matches!(&fault, Fault::Crashed { printed, .. } if printed.contains("noise on stderr")), "{fault}");
        }
        assert!(matches!(compile(&*runner, "empty"), Err(Fault::NoOutput { .. })));
        assert_ne!(compile(&*runner, "pid").unwrap(), first_worker);
    }
}

#[test]
fn a_hung_worker_is_replaced() {
    let folder = tempdir().unwrap();
    let Some(library) = mock_library(&folder, "-DNEW_LAYOUT") else { return };
    let runner = runner(&folder, &library);
    assert!(matches!(compile_within(&*runner, "hang", Duration::from_millis(50)), Err(Fault::TimedOut { .. })));
    assert!(compile(&*runner, "fine").is_ok());
}

#[test]
fn a_busy_worker_ends_with_its_input() {
    let folder = tempdir().unwrap();
    let Some(library) = mock_library(&folder, "-DNEW_LAYOUT") else { return };
    let mut command = Command::new(worker_program(folder.path()));
    command.arg(protocol::WORKER_FLAG).arg(library).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut worker = command.spawn().unwrap();
    let mut output = BufReader::new(worker.stdout.take().unwrap());
    assert!(matches!(protocol::receive(&mut output, &mut Vec::new()), Ok(Reply::Ready)));
    let job = WorkerJob { name: "a.hlsl".into(), source: "hang".into(), ..WorkerJob::default() };
    protocol::send(worker.stdin.as_mut().unwrap(), &job).unwrap();
    // The mock prints once it is compiling; `wait` then closes the pipe, as the parent's death would.
    io::Read::read_exact(&mut output, &mut [0]).unwrap();
    assert!(worker.wait().unwrap().success());
}

#[test]
fn the_executable_stands_in_for_a_library_that_will_not_load() {
    let folder = tempdir().unwrap();
    let library = folder.path().join(libloading::library_filename("dxcompiler"));
    fs::write(&library, "not a library").unwrap();
    assert!(matches!(compile(&*runner(&folder, &library), PIXEL), Err(Fault::CouldNotStart { .. })));
    let executable = script(folder.path().join("dxc"), "cp a.hlsl kiln-output.bin");
    assert_eq!(compile(&*runner(&folder, &executable), PIXEL).unwrap().binary.unwrap(), PIXEL.as_bytes());
}

#[test]
fn only_an_explained_failure_of_the_executable_is_an_answer() {
    let folder = tempdir().unwrap();
    let run = |body: &str, timeout| {
        compile_within(&*runner(&folder, &script(folder.path().join("dxc"), body)), PIXEL, timeout)
    };
    assert_eq!(run("echo 'a.hlsl:1:1: error: no' >&2; exit 5", PATIENT).unwrap().binary, None);
    for body in [
        "exit 1",
        "echo 'warning: only this'; exit 1",
        "echo 'error: dying'; kill -9 $$",
        "echo 'Segmentation fault'; exit 139",
        "echo 'dxc failed : Out of Memory.'; exit 1",
    ] {
        assert!(matches!(run(body, PATIENT), Err(Fault::Crashed { .. })), "{body}");
    }
    assert!(matches!(run("echo 'no library'; exit 127", PATIENT), Err(Fault::CouldNotStart { .. })));
    assert!(matches!(run("echo hello", PATIENT), Err(Fault::NoOutput { printed }) if printed == "hello\n"));
    assert!(matches!(run("exec sleep 600", Duration::from_millis(50)), Err(Fault::TimedOut { .. })));
}

#[test]
fn dxc_sees_only_the_snapshot_and_its_relative_names() {
    let folder = tempdir().unwrap();
    let Some(compiler) = real_compiler(&folder) else { return };
    let with_header = |text, flags| action(&[("src/a.hlsl", "#include <b.h>\n"), ("../shared/b.h", text)], flags);

    let refusal = compiler.run_at_once(&with_header("\nint x = y;", "-T ps_6_0 -I ../shared")).unwrap();
    let message = &parse_messages(&refusal.messages)[0];
    assert_eq!((message.file.as_deref().unwrap().trim_start_matches("./"), message.line), ("../shared/b.h", 2));

    for flags in ["-T ps_6_0 -I ../shared -Zi", "-T ps_6_0 -I ../shared -Zi -spirv"] {
        let compile = || compiler.run_at_once(&with_header(PIXEL, flags)).unwrap().binary.unwrap();
        assert_eq!(compile(), compile(), "{flags}");
    }
    let outside = action(&[("a.hlsl", "#include \"Cargo.toml\"")], "-T ps_6_0");
    assert!(compiler.run_at_once(&outside).unwrap().messages.contains("file not found"));
}

#[test]
fn dxc_takes_awkward_file_names() {
    let folder = tempdir().unwrap();
    let Some(compiler) = real_compiler(&folder) else { return };
    for name in ["-dash.hlsl", "two words.hlsl", "éclairage.hlsl"] {
        assert!(
            compiler.run_at_once(&action(&[(name, PIXEL)], "-T ps_6_0 -nologo")).unwrap().binary.is_some(),
            "{name}"
        );
    }
}

#[test]
fn debug_information_is_embedded_or_returned() {
    let folder = tempdir().unwrap();
    let Some(compiler) = real_compiler(&folder) else { return };
    let compile = |flags| compiler.run_at_once(&action(&[("a.hlsl", PIXEL)], flags)).unwrap();
    assert!(contains(&compile("-T ps_5_0 -Zi").binary.unwrap(), "ILDB"));
    let CompileResult { binary: Some(binary), pdb: Some((name, pdb)), .. } = compile("-T ps_6_0 -Zi -Fd mine.pdb")
    else {
        panic!("no PDB");
    };
    assert!(!contains(&binary, "ILDB") && contains(&binary, &name) && pdb.starts_with(b"Microsoft"));
    assert_eq!(compile("-T ps_6_0 -Fd mine.pdb").binary, None);
}

#[test]
fn dxc_tells_its_predefined_macros() {
    let folder = tempdir().unwrap();
    let Some(compiler) = real_compiler(&folder) else { return };
    let names = ["__HLSL_VERSION", "__SHADER_TARGET_MINOR", "__spirv__", "EMPTY", "LIST"];
    let ask = |text| {
        let mut line = CommandLine::parse(&words("-T ps_6_0")).unwrap();
        line.compiler_flags = vec![words(text)];
        compiler.probe(&names, &flags::for_probe(&line))
    };
    let answers = ask("-T cs_6_5 -HV 2018 -no-warnings -WX -Wno-#pragma-messages -DEMPTY= -DLIST=a,\"b\"").unwrap();
    assert_eq!(answers, [Some("2018"), Some("5"), None, Some(""), Some("a,\"b\"")].map(|text| text.map(String::from)));
    assert!(ask("-T lib_6_3 -spirv").unwrap()[2].is_some());
    assert!(ask("-T rootsig_1_1 -E ROOT").is_ok());
    assert!(
        matches!(ask("-T ps_6_0 -no-such-flag"), Err(ProbeFailure::Refused(text)) if text.contains("no-such-flag"))
    );
}
