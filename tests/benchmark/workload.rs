//! A generated project, and ways to time it.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use tempfile::TempDir;

pub struct Bench {
    folder: TempDir,
    generator: PathBuf,
    dxc: PathBuf,
}

pub struct Workload<'a> {
    bench: &'a Bench,
    pub root: PathBuf,
}

/// Cargo runs a benchmark in its package's folder; paths are taken from the workspace's.
pub fn from_workspace(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(path)
}

fn run(command: &mut Command) {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
}

fn timed(work: impl FnOnce()) -> f64 {
    let start = Instant::now();
    work();
    start.elapsed().as_secs_f64()
}

/// In seconds, for the processes that this one has waited for.
fn processor_time_of_children() -> Option<f64> {
    let status = fs::read_to_string("/proc/self/stat").ok()?;
    let user_and_system = status.rsplit_once(") ")?.1.split(' ').skip(13).take(2);
    user_and_system.map(|ticks| Some(ticks.parse::<f64>().ok()? / 100.0)).sum()
}

impl Bench {
    pub fn new(generator: &str) -> Self {
        let folder = TempDir::new().unwrap();
        let library =
            from_workspace(&env::var("KILN_TEST_DXCOMPILER").unwrap_or("target/tools/dxc/libdxcompiler.so".into()));
        let dxc = folder.path().join(format!("dxc{}", env::consts::EXE_SUFFIX));
        fs::copy(env::current_exe().unwrap(), &dxc).unwrap();
        fs::copy(&library, dxc.with_file_name(library.file_name().unwrap())).unwrap();
        Self { folder, generator: from_workspace(generator), dxc }
    }

    pub fn workload(&self, kind: &str, argument: &str) -> Workload<'_> {
        let root = TempDir::new_in(&self.folder).unwrap().keep();
        run(Command::new("python3")
            .current_dir(from_workspace(""))
            .arg(&self.generator)
            .arg(kind)
            .arg(&root)
            .arg(argument));
        Workload { bench: self, root }
    }
}

impl Workload<'_> {
    pub fn threads(&self) -> usize {
        thread::available_parallelism().map_or(1, usize::from)
    }

    fn kiln(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_kiln"));
        command.current_dir(&self.root).env("KILN_DXC", &self.bench.dxc).args(arguments.split(' '));
        command
    }

    fn clean(&self) {
        for folder in [".kiln", "build"].map(|name| self.root.join(name)).iter().filter(|folder| folder.exists()) {
            fs::remove_dir_all(folder).unwrap();
        }
    }

    /// Seconds for a whole process, with `prepare` run untimed before each.
    pub fn median(&self, arguments: &str, runs: usize, prepare: impl Fn(usize)) -> f64 {
        let mut times: Vec<f64> = (0..runs).map(prepare).map(|()| timed(|| run(&mut self.kiln(arguments)))).collect();
        times.sort_by(f64::total_cmp);
        times[runs / 2]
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
                let status = fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap_or_default();
                let kilobytes = status
                    .lines()
                    .find_map(|line| line.strip_prefix("VmHWM:")?.trim_end_matches("kB").trim().parse::<u64>().ok());
                peak = peak.max(kilobytes.map(|size| size * 1024));
                thread::sleep(Duration::from_millis(10));
            }
            assert!(child.wait().unwrap().success());
        });
        (seconds, peak)
    }

    pub fn cache_bytes(&self) -> u64 {
        fs::read_dir(self.root.join(".kiln")).unwrap().map(|entry| entry.unwrap().metadata().unwrap().len()).sum()
    }

    fn replace(&self, file: &str, old: &str, new: &str) {
        let text = fs::read_to_string(self.root.join(file)).unwrap();
        assert!(text.contains(old));
        fs::write(self.root.join(file), text.replace(old, new)).unwrap();
    }

    pub fn insert(&self, file: &str, before: &str, text: &str) {
        self.replace(file, before, &format!("{text}{before}"));
    }

    pub fn add_unread_axes(&self, count: usize) {
        self.replace(
            "kiln.toml",
            "axes = { ",
            &format!("axes = {{ {}", (0..count).map(|axis| format!("UNREAD_{axis} = [0, 1], ")).collect::<String>()),
        );
    }

    /// Each shader's arguments without its axes, and its axes, which all have the values 0 and 1.
    fn shaders(&self) -> Vec<(Vec<String>, Vec<String>)> {
        let manifest: toml::Table = fs::read_to_string(self.root.join("kiln.toml")).unwrap().parse().unwrap();
        let shader = |shader: &toml::Value| {
            let text = |value: &toml::Value| value.as_str().unwrap().to_owned();
            let mut words =
                vec![text(&shader["file"]), "-T".into(), text(&shader["profile"]), "-E".into(), text(&shader["entry"])];
            words.extend(shader["args"].as_array().unwrap().iter().map(text));
            words.extend(shader["defines"].as_table().unwrap().iter().map(|(name, value)| format!("-D{name}={value}")));
            (words, shader["axes"].as_table().unwrap().keys().cloned().collect())
        };
        manifest["shader"].as_array().unwrap().iter().map(shader).collect()
    }

    pub fn permutations(&self) -> usize {
        self.shaders().iter().map(|(_, axes)| 1 << axes.len()).sum()
    }

    /// Seconds for one process per permutation, scaled up from a seeded random sample. `output` ends in the flag
    /// that names the output, if that is not `-Fo`.
    pub fn baseline(&self, sample: usize, output: &[&str]) -> f64 {
        let shaders = self.shaders();
        let mut jobs: Vec<(usize, usize)> = shaders
            .iter()
            .enumerate()
            .flat_map(|(shader, (_, axes))| (0..1 << axes.len()).map(move |bits| (shader, bits)))
            .collect();
        let total = jobs.len();
        fastrand::Rng::with_seed(1).shuffle(&mut jobs);
        jobs.truncate(sample);
        let next = AtomicUsize::new(0);
        let work = |thread: usize| {
            while let Some(&(shader, bits)) = jobs.get(next.fetch_add(1, Ordering::Relaxed)) {
                let (words, axes) = &shaders[shader];
                let defines = axes.iter().enumerate().map(|(bit, axis)| format!("-D{axis}={}", bits >> bit & 1));
                let output = if output.is_empty() { &["-Fo"] } else { output };
                run(Command::new(&self.bench.dxc)
                    .current_dir(&self.root)
                    .args(words)
                    .args(defines)
                    .args(output)
                    .arg(format!("baseline{thread}")));
            }
        };
        let seconds = timed(|| {
            thread::scope(|scope| (0..self.threads()).for_each(|thread| drop(scope.spawn(move || work(thread)))))
        });
        seconds * total as f64 / jobs.len() as f64
    }
}
