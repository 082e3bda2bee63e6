//! A scratch project, and the outside programs that some tests need.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use std::{env, fs};

use kiln_engine::Archive;
use serde_json::{Value, json};
use tempfile::TempDir;

pub const KILN: &str = env!("CARGO_BIN_EXE_kiln");

/// Under Wine, the path that Cargo gives lacks a drive.
pub fn workspace() -> &'static Path {
    static WORKSPACE: LazyLock<PathBuf> = LazyLock::new(|| std::path::absolute(env!("CARGO_MANIFEST_DIR")).unwrap());
    WORKSPACE.parent().unwrap()
}

/// The path, if it is a file. Otherwise the test is to be skipped.
pub fn present(path: Option<PathBuf>, name: &str) -> Option<PathBuf> {
    let path = path.filter(|path| path.is_file());
    if path.is_none() {
        assert!(env::var_os("KILN_REQUIRE_TOOLS").is_none_or(|value| value != "1"), "{name} is required");
        // The test harness hides `eprintln!` in a test that passes.
        std::io::Write::write_all(&mut std::io::stderr(), format!("skipped: this test needs {name}\n").as_bytes())
            .unwrap();
    }
    path
}

pub fn installed_dxc_library() -> Option<PathBuf> {
    let library = if cfg!(windows) { "windows/dxcompiler.dll" } else { "dxc/libdxcompiler.so" };
    present(Some(workspace().join("target/tools").join(library)), "DXC (run .ci/install-tools)")
}

#[cfg(windows)]
pub fn fxc_library() -> Option<PathBuf> {
    present(Some(workspace().join("target/tools/windows/d3dcompiler_47.dll")), "FXC (run .ci/install-tools)")
}

pub fn dxc_library() -> Option<PathBuf> {
    match env::var_os("KILN_TEST_DXCOMPILER") {
        Some(path) => present(Some(path.into()), "the DXC that KILN_TEST_DXCOMPILER names"),
        None => installed_dxc_library(),
    }
}

#[cfg(unix)]
pub fn slangc() -> Option<PathBuf> {
    present(Some(workspace().join("target/tools/slang/slangc")), "slangc (run .ci/install-tools)")
}

pub fn has_zstd_header() -> bool {
    present(Some("/usr/include/zstd.h".into()), "zstd.h (run .ci/install-tools)").is_some()
}

/// A Vulkan driver that runs on the CPU.
#[cfg(target_os = "linux")]
pub fn lavapipe() -> Option<PathBuf> {
    present(Some(workspace().join("target/tools/lavapipe/lib/libvulkan_lvp.so")), "lavapipe (run .ci/install-tools)")
}

/// A real Remote Execution server.
#[cfg(all(feature = "remote", target_os = "linux"))]
pub fn buildbox() -> Option<PathBuf> {
    program("bwrap")?;
    present(Some(workspace().join("target/tools/buildbox/buildbox-casd")), "buildbox-casd (run .ci/install-tools)")
}

/// The stand-in executable, with no library beside it.
pub fn dxc_executable() -> Option<PathBuf> {
    dxc_library()?;
    let path = Path::new(KILN).with_file_name("examples").join(format!("dxc{}", env::consts::EXE_SUFFIX));
    present(std::path::absolute(path).ok(), "the stand-in dxc (run `cargo build --examples`)")
}

pub struct Scratch {
    _keep: TempDir,
    pub root: PathBuf,
    pub compiler: Option<PathBuf>,
}

pub struct Ran {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Scratch {
    /// The folder's name has a space and an accent, so that every test covers both.
    pub fn new(files: &[(&str, &str)]) -> Self {
        let keep = TempDir::new().unwrap();
        let scratch = Self { root: keep.path().join("my projé"), _keep: keep, compiler: None };
        fs::create_dir(&scratch.root).unwrap();
        files.iter().for_each(|(name, text)| scratch.write(name, text));
        scratch
    }

    /// None, and the test is skipped, if DXC is not installed.
    pub fn with_dxc(files: &[(&str, &str)]) -> Option<Self> {
        Some(Self { compiler: Some(dxc_library()?), ..Self::new(files) })
    }

    /// [`Self::with_dxc`] for one shader, `a.hlsl`. `rest` is the rest of its manifest.
    pub fn with_shader(source: &str, profile: &str, rest: &str) -> Option<Self> {
        Self::with_dxc(&[("a.hlsl", source), ("kiln.toml", &manifest(profile, rest))])
    }

    pub fn copy_from(&self, folder: &Path) {
        files_in(folder).iter().for_each(|(name, bytes)| self.write(name, bytes));
    }

    /// Each file below one of the project's folders, by its path from there.
    pub fn tree(&self, folder: &str) -> BTreeMap<String, Vec<u8>> {
        files_in(&self.root.join(folder))
    }

    /// Writes a shell script that runs `first`, and then the stand-in `dxc`.
    #[cfg(unix)]
    pub fn wrap_dxc(&self, name: &str, first: &str) {
        let quoted = |path: Option<PathBuf>| shlex::try_quote(path.unwrap().to_str().unwrap()).unwrap().into_owned();
        let (library, program) = (quoted(dxc_library()), quoted(dxc_executable()));
        self.script(name, &format!("#!/bin/sh\n{first}\nKILN_TEST_DXCOMPILER={library} exec {program} \"$@\"\n"));
    }

    #[cfg(unix)]
    pub fn script(&self, name: &str, text: &str) {
        fs::create_dir_all(self.root.join(name).parent().unwrap()).unwrap();
        // Another process writes it: one forked from here while we held it open would make it "busy".
        let write = "printf %s \"$1\" >\"$2\" && chmod +x \"$2\"";
        Ran::of(self.command("sh").args(["-c", write, "sh", text, name])).succeeds();
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.root.join(name).parent().unwrap()).unwrap();
        fs::write(self.root.join(name), content).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.root.join(name)).unwrap()
    }

    pub fn text(&self, name: &str) -> String {
        String::from_utf8(self.read(name)).unwrap()
    }

    pub fn edit(&self, name: &str, old: &str, new: &str) {
        assert!(self.text(name).contains(old), "`{old}` is not in {name}");
        self.write(name, self.text(name).replace(old, new));
    }

    pub fn command(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        command.current_dir(&self.root).env("NO_COLOR", "1").env_remove("KILN_DXC");
        // A developer's own remote must not see the tests.
        let is_remote = |name: &String| name.starts_with("KILN_REMOTE_") || name.starts_with("KILN_TLS_");
        for name in env::vars_os().filter_map(|(name, _)| name.into_string().ok()).filter(is_remote) {
            command.env_remove(name);
        }
        if let Some(compiler) = &self.compiler {
            command.env("KILN_DXC", compiler).envs(dxc_library().map(|library| ("KILN_TEST_DXCOMPILER", library)));
        }
        command
    }

    /// Runs a program. `arguments` is split as a shell would.
    pub fn run(&self, program: impl AsRef<Path>, arguments: &str) -> Ran {
        Ran::of(self.command(program).args(shlex::split(arguments).unwrap()))
    }

    pub fn kiln(&self, arguments: &str) -> Ran {
        self.run(KILN, arguments)
    }

    /// The summary of a command that must succeed.
    #[track_caller]
    pub fn summary(&self, command: &str) -> Value {
        self.kiln(&format!("{command} --json")).succeeds().json()
    }

    #[track_caller]
    pub fn extract(&self, arguments: &str) -> Vec<u8> {
        self.kiln(&format!("extract {arguments} -o extracted.bin")).succeeds();
        self.read("extracted.bin")
    }

    /// `name` is a shader's, after its target and config if it has any.
    #[track_caller]
    pub fn archive(&self, name: &str) -> Archive {
        Archive::open(self.root.join(format!("build/{name}.kiln"))).unwrap()
    }

    /// The reflection of each binary of that archive.
    #[track_caller]
    pub fn binaries(&self, name: &str) -> Value {
        serde_json::from_slice::<Value>(&self.read(&format!("build/{name}.json"))).unwrap()["binaries"].take()
    }

    /// The reflection of its first binary.
    #[track_caller]
    pub fn reflection(&self, name: &str) -> Value {
        self.binaries(name)[0].take()
    }

    /// What DXC itself makes of these arguments.
    #[track_caller]
    pub fn reference(&self, arguments: &str) -> Vec<u8> {
        self.run(dxc_executable().unwrap(), &format!("{arguments} -Fo reference.bin")).succeeds();
        self.read("reference.bin")
    }
}

fn files_in(folder: &Path) -> BTreeMap<String, Vec<u8>> {
    let files = walkdir::WalkDir::new(folder).into_iter().flatten().filter(|entry| entry.file_type().is_file());
    let name = |path: &Path| path.strip_prefix(folder).unwrap().to_str().unwrap().replace('\\', "/");
    files.map(|entry| (name(entry.path()), fs::read(entry.path()).unwrap())).collect()
}

impl Ran {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        Self { code: output.status.code(), stdout: text(&output.stdout), stderr: text(&output.stderr) }
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{}", self.stderr);
        self
    }

    #[track_caller]
    pub fn succeeds(self) -> Self {
        self.exits(0)
    }

    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(self.stderr.contains(text), "expected `{text}` in:\n{}", self.stderr);
        self
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap()
    }
}

/// Runs `kiln reflect` on one source.
pub fn reflect(source: &str, flags: &str) -> Ran {
    Scratch::new(&[("a.hlsl", source)]).kiln(&format!("reflect a.hlsl {flags}"))
}

/// The counts that are not zero, such as `compiled=2 preprocess=4`.
pub fn nonzero<'a>(counts: impl IntoIterator<Item = (&'a str, &'a Value)>) -> String {
    let counts = counts.into_iter().filter(|(_, count)| **count != 0);
    counts.map(|(name, count)| format!("{name}={count}")).collect::<Vec<_>>().join(" ")
}

/// The compiles and the stages that a run really did.
pub fn work(summary: &Value) -> String {
    let stages = summary["executed"].as_object().unwrap().iter().map(|(name, count)| (name.as_str(), count));
    nonzero([("compiled", &summary["compiled"])].into_iter().chain(stages))
}

/// These fields of each item, sorted.
pub fn rows(items: &Value, fields: &[&str]) -> Vec<String> {
    let row = |item: &Value| json!(fields.iter().map(|&field| &item[field]).collect::<Vec<_>>()).to_string();
    let mut rows: Vec<String> = items.as_array().unwrap().iter().map(row).collect();
    rows.sort();
    rows
}

/// The severity and name of each diagnostic, such as `warning unused-axis`.
pub fn lints(summary: &Value) -> Vec<String> {
    let describe = |each: &Value| format!("{} {}", each["severity"].as_str().unwrap(), each["name"].as_str().unwrap());
    summary["diagnostics"].as_array().unwrap().iter().map(describe).collect()
}

/// A manifest for `a.hlsl`, named `a`.
pub fn manifest(profile: &str, rest: &str) -> String {
    format!("[[shader]]\nfile = \"a.hlsl\"\nprofile = \"{profile}\"\n{rest}\n")
}

/// A program on `PATH`.
pub fn program(name: &str) -> Option<PathBuf> {
    let name = format!("{name}{}", env::consts::EXE_SUFFIX);
    present(
        env::split_paths(&env::var_os("PATH").unwrap_or_default())
            .map(|folder| folder.join(&name))
            .find(|path| path.is_file()),
        &name,
    )
}

pub fn contains(bytes: &[u8], text: &str) -> bool {
    bytes.windows(text.len()).any(|window| window == text.as_bytes())
}

/// The text with a byte order mark.
pub fn utf16(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(bytes).collect()
}

/// A variable that chooses another or a longer run of a random test.
pub fn env_number(name: &str, default: u64) -> u64 {
    env::var(name).map_or(default, |text| text.parse().unwrap())
}

#[cfg(any(target_os = "linux", windows))]
#[track_caller]
pub fn wait_until(what: &str, holds: impl Fn() -> bool) {
    use std::time::{Duration, Instant};

    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < Duration::from_secs(60), "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(5));
    }
}
