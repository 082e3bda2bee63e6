//! A project in a temporary folder, and ways to time it.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use tempfile::TempDir;

pub struct Bench {
    folder: TempDir,
}

pub struct Workload<'a> {
    bench: &'a Bench,
    pub root: PathBuf,
}

/// Cargo runs a benchmark in its package's folder; paths are taken from the workspace's.
pub fn from_workspace(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(path)
}

pub fn run(command: &mut Command) {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
}

pub fn timed(work: impl FnOnce()) -> f64 {
    let start = Instant::now();
    work();
    start.elapsed().as_secs_f64()
}

pub fn median(runs: usize, measure: impl FnMut(usize) -> f64) -> f64 {
    let mut values: Vec<f64> = (0..runs).map(measure).collect();
    values.sort_by(f64::total_cmp);
    values[runs / 2]
}

/// One of a process's sizes in bytes, where the system tells it.
pub fn memory(process: &str, field: &str) -> Option<u64> {
    let status = fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    let kilobytes = status.lines().find_map(|line| line.strip_prefix(field))?;
    Some(kilobytes.trim_end_matches("kB").trim().parse::<u64>().ok()? * 1024)
}

/// In seconds, for the processes that this one has waited for.
fn processor_time_of_children() -> Option<f64> {
    let status = fs::read_to_string("/proc/self/stat").ok()?;
    let user_and_system = status.rsplit_once(") ")?.1.split(' ').skip(13).take(2);
    user_and_system.map(|ticks| Some(ticks.parse::<f64>().ok()? / 100.0)).sum()
}

pub fn threads() -> usize {
    thread::available_parallelism().map_or(1, usize::from)
}

impl Bench {
    pub fn new() -> Self {
        let bench = Self { folder: TempDir::new().unwrap() };
        for name in ["dxc", "fxc"] {
            fs::copy(env::current_exe().unwrap(), bench.tool(name)).unwrap();
        }
        let library =
            from_workspace(&env::var("KILN_TEST_DXCOMPILER").unwrap_or("target/tools/dxc/libdxcompiler.so".into()));
        let copied = fs::copy(&library, bench.folder.path().join(library.file_name().unwrap()));
        assert!(copied.is_ok(), "cannot read {}; run .ci/install-tools", library.display());
        bench
    }

    fn tool(&self, name: &str) -> PathBuf {
        self.folder.path().join(format!("{name}{}", env::consts::EXE_SUFFIX))
    }

    pub fn workload(&self, generate: impl FnOnce(&Workload)) -> Workload<'_> {
        let project = Workload { bench: self, root: TempDir::new_in(&self.folder).unwrap().keep() };
        generate(&project);
        project
    }
}

impl Workload<'_> {
    /// The stand-in for a compiler's executable.
    pub fn tool(&self, name: &str) -> PathBuf {
        self.bench.tool(name)
    }

    pub fn write(&self, file: &str, content: impl AsRef<[u8]>) {
        let path = self.root.join(file);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    fn kiln(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_kiln"));
        command.current_dir(&self.root).env("KILN_DXC", self.tool("dxc")).args(arguments.split(' '));
        command
    }

    pub fn clean(&self) {
        for folder in [".kiln", "build"].map(|name| self.root.join(name)).iter().filter(|folder| folder.exists()) {
            fs::remove_dir_all(folder).unwrap();
        }
    }

    /// Seconds for a whole process, with `prepare` run untimed before each.
    pub fn median(&self, arguments: &str, runs: usize, prepare: impl Fn(usize)) -> f64 {
        median(runs, |number| {
            prepare(number);
            timed(|| run(&mut self.kiln(arguments)))
        })
    }

    pub fn cold(&self, arguments: &str, runs: usize) -> f64 {
        self.median(arguments, runs, |_| self.clean())
    }

    /// The mean processor time of a run, in seconds. Where the system does not tell that, it is the elapsed time.
    pub fn processor_time(&self, arguments: &str, is_cold: bool) -> f64 {
        let (mut runs, mut elapsed, before) = (0.0, 0.0, processor_time_of_children());
        // The system counts in hundredths of a second, so short runs are repeated.
        while runs < 3.0 || elapsed < 2.0 {
            if is_cold {
                self.clean();
            }
            elapsed += timed(|| run(&mut self.kiln(arguments)));
            runs += 1.0;
        }
        processor_time_of_children().zip(before).map_or(elapsed, |(after, before)| after - before) / runs
    }

    /// Seconds, and the peak resident size in bytes where the system tells it.
    pub fn cold_with_memory(&self, arguments: &str) -> (f64, Option<u64>) {
        self.clean();
        let mut peak = None;
        let seconds = timed(|| {
            let mut child = self.kiln(arguments).stdout(Stdio::null()).spawn().unwrap();
            while child.try_wait().unwrap().is_none() {
                peak = peak.max(memory(&child.id().to_string(), "VmHWM:"));
                thread::sleep(Duration::from_millis(10));
            }
            assert!(child.wait().unwrap().success());
        });
        (seconds, peak)
    }

    pub fn cache_bytes(&self) -> u64 {
        fs::read_dir(self.root.join(".kiln")).unwrap().map(|entry| entry.unwrap().metadata().unwrap().len()).sum()
    }

    pub fn replace(&self, file: &str, old: &str, new: &str) {
        let text = fs::read_to_string(self.root.join(file)).unwrap();
        assert!(text.contains(old));
        fs::write(self.root.join(file), text.replace(old, new)).unwrap();
    }

    /// Seconds for a run after `text` has been put into a file. Each time, its `@` is another number.
    pub fn after_inserting(&self, arguments: &str, file: &str, before: &str, text: &str) -> f64 {
        self.median(arguments, 7, |run| self.replace(file, before, &(text.replace('@', &run.to_string()) + before)))
    }

    /// Of a cold run. It is the median of three.
    pub fn serial_share(&self, command: &str) -> f64 {
        median(3, |_| {
            self.cold(&format!("{command} --trace trace.json"), 1);
            crate::trace::serial_share(&fs::read(self.root.join("trace.json")).unwrap())
        })
    }

    /// The JSON of a command in which no permutation fails.
    pub fn summary(&self, command: &str, compiler: &Path) -> serde_json::Value {
        let output = self.kiln(command).args(["--json", "--compiler"]).arg(compiler).output().unwrap();
        let summary: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
        assert_eq!(summary["failed"], 0, "{}", summary["diagnostics"]);
        summary
    }
}
