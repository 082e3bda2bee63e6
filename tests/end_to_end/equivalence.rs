//! Incremental equals clean: after each random edit, a live session and a new process on its old cache must give the
//! outputs and diagnostics of a build from nothing.
//!
//! `KILN_TEST_SEED` and `KILN_TEST_EDITS` choose another or a longer run.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::sync::Mutex;

use fastrand::Rng;
use kiln_engine::{Project, Session, Settings};
use serde_json::{Value, json};

use crate::support::{KILN, Ran, Scratch, dxc_executable, dxc_library, env_number};

/// What can be edited, and how many values each has. The first values make a project without errors.
const KNOBS: [(&str, u8); 26] = [
    ("body", 4),
    ("feature", 3),
    ("dead", 3),
    ("blank lines", 3),
    ("comment", 3),
    ("line number", 3),
    ("uncalled", 4),
    ("calls dead", 2),
    ("other branch", 3),
    ("macro", 3),
    ("condition", 3),
    ("header", 3),
    ("shadow on path", 3),
    ("shadow beside", 3),
    ("includes extra", 2),
    ("optional", 3),
    ("mistake", 5),
    ("axes", 5),
    ("define", 3),
    ("flags", 5),
    ("slice", 2),
    ("loose", 2),
    ("vertex shader", 2),
    ("targets", 2),
    ("lints", 3),
    ("compiler", 3),
];

#[derive(Clone, Debug, Default)]
struct State(BTreeMap<&'static str, u8>);

impl State {
    fn get(&self, knob: &str) -> u8 {
        self.0.get(knob).copied().unwrap_or(0)
    }

    fn pick(&self, knob: &str, texts: &[&'static str]) -> &'static str {
        texts.get(usize::from(self.get(knob))).unwrap_or(&texts[0])
    }

    /// Each file's text, or None where there is to be no file.
    fn files(&self) -> [(&'static str, Option<String>); 7] {
        let header = |value: u8| {
            let (dead, feature) = (self.get("dead"), self.get("feature"));
            let uncalled = [
                "",
                "float spare() { return SCALE; }\n",
                "float tint(float v) { return v; }\n",
                "float spare() { return __COUNTER__; }\n",
            ];
            // The header draws a warning from the compiler where `feature` is a function.
            format!(
                "{}#pragma once\n#define SCALE {}\nTexture2D<float4> map : register(t0);\n{}\
                 float dead() {{ return {dead}; }}\nfloat4 tint(float4 v) {{ return v + {value} + __COUNTER__; }}\n\
                 #if {}\nfloat4 feature(float4 v) {{ float2 cut = v; return {} * map[uint2({feature}, cut.x)]; }}\n\
                 #else\n#define feature(v) (v + {}{})\n#endif\n",
                self.pick("comment", &["", "// moved\n", "/* moved\n twice */\n"]),
                self.get("macro") + 2,
                self.pick("uncalled", &uncalled),
                self.pick("condition", &["A", "B", "A && B"]),
                self.pick("line number", &["v", "v * __LINE__", "v * absent"]),
                self.get("other branch"),
                self.pick("calls dead", &["", " + dead()"]),
            )
        };
        let present = |knob| Some(self.get(knob)).filter(|&value| value > 0);
        [
            ("kiln.toml", Some(self.manifest())),
            ("a.hlsl", Some(self.shader())),
            ("second/common.h", Some(self.get("header")).filter(|&value| value < 2).map(header)),
            ("first/common.h", present("shadow on path").map(|value| header(value + 4))),
            ("common.h", present("shadow beside").map(|value| header(value + 6))),
            ("second/extra.h", Some("#include \"common.h\"\n#undef SCALE\n#define SCALE 9\n".into())),
            ("first/optional.h", present("optional").map(|value| format!("#define BIAS {value}\n"))),
        ]
    }

    fn shader(&self) -> String {
        let mistakes = ["", "v += missing;", "v += map[uint2(1, 1)] + twin[uint2(1, 1)];", "\n#error not this one\n"];
        format!(
            "{}#include \"common.h\"\n{}#if __has_include(<optional.h>)\n#include <optional.h>\n#else\n#define BIAS 0\n#endif\n\
             Texture2D<float4> twin : register(t0);\n\
             void vertex(out float4 v : {}, out float4 p : SV_Position) {{ v = SCALE; p = 1; }}\n\
             float4 main(float4 v : COLOR) : SV_Target {{\n#if A\n{}\n#else\nfloat2 warned = v; v += warned.x;\n#endif\n\
             return feature(tint(v)) * SCALE + BIAS + LEVEL + {};\n}}\n",
            "\n".repeat(self.get("blank lines").into()),
            self.pick("includes extra", &["", "#include \"extra.h\"\n"]),
            if self.get("mistake") == 4 { "OTHER" } else { "COLOR" },
            self.pick("mistake", &mistakes),
            self.get("body"),
        )
    }

    fn manifest(&self) -> String {
        let axes = [
            "axes = { A = [0, 1], B = [0, 1] }",
            "axes = { B = [1, 0], A = [1, 0] }",
            "axes = { A = [0, 1], B = [0, 1] }\nwhere = \"A != B\"",
            "axes = { A = [0, 1], UNREAD = [1, 2, 3] }",
            "axes = { A = [1], B = [\"undefined\", 1] }",
        ];
        let vertex = "[[shader]]\nname = \"v\"\nfile = \"a.hlsl\"\nentry = \"vertex\"\nprofile = \"vs_6_0\"\n\
                      [[pipeline]]\nstages = [\"v\", \"p\"]";
        let targets = "[[target]]\nname = \"d3d\"\n[[target]]\nname = \"vk\"\nargs = [\"-spirv\"]";
        format!(
            "include = [\"first\", \"second\"]\ndefines = {{ LEVEL = {} }}\nargs = [{}]\nslice = {}\nloose = {}\n\
             [[shader]]\nname = \"p\"\nfile = \"a.hlsl\"\nprofile = \"ps_6_0\"\n{}\n{}\n{}\n[lints]\n{}\n",
            self.get("define"),
            self.pick("flags", &["", "'-Od'", "'-WX'", "'-Zi', '-Qembed_debug'", "'-HV', '2018'"]),
            self.get("slice") != 1,
            self.get("loose") == 1,
            self.pick("axes", &axes),
            self.pick("vertex shader", &[vertex, ""]),
            self.pick("targets", &["", targets]),
            self.pick("lints", &["compiler-warning = 'allow'", "compiler-warning = 'deny'", ""]),
        )
    }
}

struct Trial {
    project: Scratch,
    live: Session,
    random: Rng,
    compiler: Option<u8>,
}

impl Trial {
    fn start(seed: u64) -> Self {
        let project = Scratch::new(&[("kiln.toml", "")]);
        let mut settings = Settings::default();
        settings.compiler = Some(project.root.join("tools/dxc"));
        settings.cache_folder = Some(project.root.join("live/cache"));
        settings.worker = Some(KILN.into());
        let live = Session::open(&Project::load(&project.root).unwrap(), settings).unwrap();
        Self { project, live, random: Rng::with_seed(seed), compiler: None }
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

    /// The library, or at the same path a program of the same size that gives other bytes.
    fn install_compiler(&mut self, number: u8) {
        if self.compiler.replace(number) == Some(number) {
            return;
        }
        let library = self.project.root.join("tools/libdxcompiler.so");
        let _ = fs::remove_file(&library);
        self.project.wrap_dxc("tools/dxc", if number == 1 { "set -- \"$@\" -Od" } else { "set -- \"$@\" -Vd" });
        if number == 0 {
            std::os::unix::fs::symlink(dxc_library().unwrap(), library).unwrap();
        }
    }

    fn run_live(&mut self) -> Value {
        let mut project = Project::load(&self.project.root).unwrap();
        project.set_output_folder(self.project.root.join("live/out"));
        json!(self.live.build(&project).unwrap())
    }

    fn run(&self, arguments: &str, folder: &str) -> Ran {
        let mut command = self.project.command(KILN);
        command.args(arguments.split(' ')).arg(&self.project.root).arg("--json").env("KILN_DXC", "tools/dxc");
        Ran::of(command.arg(format!("--cache-dir={folder}/cache")).arg(format!("--out-dir={folder}/out")))
    }

    /// Things that happen between two builds, and must not show in the second.
    fn disturb(&mut self, earlier: &State, state: &State) {
        match self.random.u8(..10) {
            0 | 1 => {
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
            2 => {
                self.save(state);
                self.run("check", "old");
            }
            3 => {
                self.save(state);
                self.run("build --where A==0", "old");
            }
            4 => {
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

    fn compare(&mut self, context: &str) -> Value {
        let _ = fs::remove_dir_all(self.project.root.join("clean"));
        let clean = self.run("build -j 1", "clean").json();
        for (folder, summary) in [("live", self.run_live()), ("old", self.run("build", "old").json())] {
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
    assert_eq!(crate::support::lints(&trial.compare("at the start")), ["warning unused-axis"]);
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
        let clean = trial.compare(&format!("after edit {edit} of seed {seed}: {:?} to {state:?}", history.last()));
        // A project in which nothing builds would hide the edits that follow, so such an edit is taken back.
        if clean["failed"] != clean["permutations"] {
            history.push(state);
        }
    }
}
