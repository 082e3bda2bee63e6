//! Incremental equals clean: after each random edit, a live session and a new process on its old cache must give the
//! outputs and diagnostics of a build from nothing. So must requests for single permutations, and texts in memory.
//!
//! `KILN_TEST_SEED` and `KILN_TEST_EDITS` choose another or a longer run.

mod outputs;
mod requests;
mod state;

use std::fs::{self, File};
use std::process::{Child, Command, Stdio};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use fastrand::Rng;
use kiln_engine::{MemoryFiles, OnDemand, Project, Session, Settings};
use serde_json::{Value, json};
use state::{KNOBS, MANIFEST_FILES, State};

use crate::support::{KILN, Ran, Scratch, dxc_executable, dxc_library, env_number};

struct Trial {
    project: Scratch,
    live: Session,
    /// It shares the live session's cache and texts in memory.
    on_demand: OnDemand,
    memory: MemoryFiles,
    random: Rng,
    compiler: Option<u8>,
    /// How long the last build from nothing took.
    cold_time: Duration,
}

impl Trial {
    fn start(seed: u64) -> Self {
        let project = Scratch::new(&[("kiln.toml", &crate::support::manifest("ps_6_0", "")), ("a.hlsl", "")]);
        let mut settings = Settings::default();
        settings.compiler = Some(project.root.join("tools/dxc"));
        settings.cache_folder = Some(project.root.join("live/cache"));
        settings.worker = Some(KILN.into());
        let memory = settings.memory_files.clone();
        let on_demand = OnDemand::open(&project.root, settings.clone()).unwrap();
        let live = Session::open(&Project::load(&project.root).unwrap(), settings).unwrap();
        Self {
            project,
            live,
            on_demand,
            memory,
            random: Rng::with_seed(seed),
            compiler: None,
            cold_time: Duration::ZERO,
        }
    }

    /// Most edits keep a file's size, and half of them its modification time as well.
    fn save(&mut self, state: &State) {
        for (name, text) in state.files() {
            let path = self.project.root.join(name);
            let modified = path.metadata().and_then(|about| about.modified()).ok().filter(|_| self.random.bool());
            match text {
                _ if fs::read_to_string(&path).ok() == text => {}
                None => fs::remove_file(path).unwrap(),
                Some(text) => {
                    self.project.write(name, text);
                    modified.into_iter().for_each(|time| File::open(&path).unwrap().set_modified(time).unwrap());
                }
            }
        }
        self.install_compiler(state.get("compiler"));
    }

    /// The library, or at the same path one of two scripts of the same size that give other bytes.
    fn install_compiler(&mut self, number: u8) {
        if self.compiler.replace(number) == Some(number) {
            return;
        }
        let library = self.project.root.join("tools/libdxcompiler.so");
        let program = self.project.root.join("tools/dxc");
        let _ = fs::remove_dir_all(self.project.root.join("tools"));
        if number == 0 {
            fs::create_dir(self.project.root.join("tools")).unwrap();
            std::os::unix::fs::symlink(dxc_library().unwrap(), library).unwrap();
            std::os::unix::fs::symlink(dxc_executable().unwrap(), program).unwrap();
        } else {
            self.project.wrap_dxc("tools/dxc", if number == 1 { "set -- \"$@\" -Od" } else { "set -- \"$@\" -Vd" });
        }
    }

    fn run_live(&mut self) -> Value {
        let mut project = Project::load(&self.project.root).unwrap();
        project.set_output_folder(self.project.root.join("live/out"));
        json!(self.live.build(&project).unwrap())
    }

    fn command(&self, arguments: &str, folder: &str) -> Command {
        let mut command = self.project.command(KILN);
        command.args(arguments.split(' ')).arg(&self.project.root).arg("--json").env("KILN_DXC", "tools/dxc");
        command.arg(format!("--cache-dir={folder}/cache")).arg(format!("--out-dir={folder}/out"));
        command
    }

    /// Whatever a build is asked for, and whether or not it fails, what it leaves must fit together.
    fn run(&self, arguments: &str, folder: &str) -> Ran {
        let ran = Ran::of(&mut self.command(arguments, folder));
        assert!(matches!(ran.code, Some(0 | 1)), "{arguments}: {}", ran.stderr);
        if arguments.starts_with("build") {
            outputs::assert_they_fit_together(&self.project, &format!("{folder}/out"), arguments);
        }
        ran
    }

    fn start_build(&self) -> Child {
        self.command("build", "old").stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap()
    }

    fn remove(&self, folder: &str) {
        let _ = fs::remove_dir_all(self.project.root.join(folder));
    }

    /// Things that happen between two builds, and must not show in the second.
    fn disturb(&mut self, earlier: &State, state: &State) {
        match self.random.u8(..12) {
            0 => {
                for folder in ["live/out", "old/out"] {
                    let Some((name, bytes)) = self.random.choice(self.project.tree(folder)) else { continue };
                    let name = format!("{folder}/{name}");
                    match self.random.bool() {
                        true => fs::remove_file(self.project.root.join(name)).unwrap(),
                        // A changed file is no longer Kiln's to remove, so the damage must be mended first.
                        false => self.project.write(&name, [&bytes[..bytes.len() - 1], b"?"].concat()),
                    }
                }
                self.run_live();
                self.run("build", "old");
            }
            1 => {
                self.save(state);
                self.run("check", "old");
            }
            2 => {
                let folder = self.random.choice(["old/cache", "old/out"]).unwrap();
                self.remove(folder);
            }
            3..=5 => {
                for version in [earlier, state] {
                    self.save(version);
                    if self.random.bool() {
                        self.remove("old/cache");
                    }
                    let selection = self.random.choice(["", " --where A==0", " --shader p"]).unwrap();
                    let keep_stale = self.random.choice(["", " --keep-stale"]).unwrap();
                    self.run(&format!("build{selection}{keep_stale}"), "old");
                }
            }
            6 | 7 => {
                self.save(earlier);
                let mut build = self.start_build();
                std::thread::sleep(self.cold_time.mul_f64(self.random.f64().powi(2)));
                build.kill().unwrap();
                build.wait().unwrap();
            }
            8 => {
                self.save(earlier);
                let mut first = self.start_build();
                std::thread::sleep(self.cold_time.mul_f64(self.random.f64() / 4.0));
                self.save(state);
                let mut second = self.start_build();
                first.wait().unwrap();
                assert!(matches!(second.wait().unwrap().code(), Some(0 | 1)));
            }
            9 => {
                // The files go back to an earlier state while the live session is at work.
                self.save(state);
                let (root, files) = (self.project.root.clone(), Mutex::new(Some(earlier.files())));
                let countdown = Mutex::new(self.random.i32(0..4));
                self.live.on_progress(move |_| {
                    let mut countdown = countdown.lock().unwrap();
                    *countdown -= 1;
                    for (name, text) in files.lock().unwrap().take_if(|_| *countdown < 0).into_iter().flatten() {
                        let _ = text
                            .map_or_else(|| fs::remove_file(root.join(name)), |text| fs::write(root.join(name), text));
                    }
                });
                self.run_live();
                self.live.on_progress(|_| ());
            }
            _ => {}
        }
    }

    /// Runs the live session and the requests. At times the sources are then in memory, over those of an earlier state.
    fn run_live_and_ask(&mut self, earlier: &State, state: &State, context: &str) -> Value {
        let mut hidden = Vec::new();
        for ((name, text), (_, earlier)) in state.files().into_iter().zip(earlier.files()).skip(MANIFEST_FILES) {
            if let Some(text) = text.filter(|_| self.random.u8(..4) == 0) {
                self.memory.set(name, &text);
                match earlier {
                    Some(earlier) => self.project.write(name, earlier),
                    None => fs::remove_file(self.project.root.join(name)).unwrap(),
                }
                hidden.push((name, text));
            }
        }
        let asks_first = self.random.bool();
        let built_first = (!asks_first).then(|| self.run_live());
        self.ask(context);
        let summary = built_first.unwrap_or_else(|| self.run_live());
        for (name, text) in hidden {
            self.project.write(name, text);
            self.memory.remove(name);
        }
        summary
    }

    fn compare(&mut self, earlier: &State, state: &State, context: &str) -> Value {
        self.remove("clean");
        let start = Instant::now();
        let clean = self.run("build -j 1", "clean").json();
        self.cold_time = start.elapsed();
        for (folder, summary) in
            [("live", self.run_live_and_ask(earlier, state, context)), ("old", self.run("build", "old").json())]
        {
            for field in ["permutations", "slices", "failed", "diagnostics"] {
                assert_eq!(summary[field], clean[field], "{folder} `{field}` {context}");
            }
            let (ours, expected) = (self.project.tree(&format!("{folder}/out")), self.project.tree("clean/out"));
            let unequal: Vec<_> =
                ours.keys().chain(expected.keys()).filter(|name| ours.get(*name) != expected.get(*name)).collect();
            assert!(unequal.is_empty(), "{folder} {unequal:?} {context}");
        }
        clean
    }
}

#[test]
fn incremental_builds_equal_clean_ones_after_random_edits() {
    if dxc_executable().is_none() {
        return;
    }
    let (seed, edits) = (env_number("KILN_TEST_SEED", 1), env_number("KILN_TEST_EDITS", 90));
    let (mut trial, mut history) = (Trial::start(seed), vec![State::default()]);
    trial.save(&history[0]);
    assert_eq!(
        crate::support::lints(&trial.compare(&history[0], &history[0], "at the start")),
        ["warning unused-axis"]
    );
    let mut knobs = Vec::new();
    for edit in 0..edits {
        let earlier = trial.random.choice(&history).unwrap().clone();
        let mut state = history.last().unwrap().clone();
        if edit % 8 == 7 {
            state = earlier.clone();
        } else {
            // Each knob has its turn before any has another.
            if knobs.is_empty() {
                knobs = KNOBS.to_vec();
            }
            let (knob, count) = knobs.swap_remove(trial.random.usize(..knobs.len()));
            state.0.insert(knob, (state.get(knob) + trial.random.u8(1..count)) % count);
        }
        trial.disturb(&earlier, &state);
        trial.save(&state);
        let clean = trial.compare(
            &earlier,
            &state,
            &format!("after edit {edit} of seed {seed}: {:?} to {state:?}", history.last()),
        );
        // A project in which nothing builds would hide the edits that follow, so such an edit is taken back.
        if clean["failed"] != clean["permutations"] {
            history.push(state);
        }
    }
}
