//! Times `kiln lsp` from a client's side, in the pixel shader of Community Shaders' `Lighting.hlsl`.

use std::thread;
use std::time::Duration;

use fastrand::Rng;
use serde_json::{Value, json};

use crate::client::Client;
use crate::table::{faster, size};
use crate::workload::{Workload, memory, timed};

const FILE: &str = "Lighting.hlsl";
const SAMPLES: usize = 41;
const EDITS: usize = 1000;
/// By now the check that an edit starts is under way.
const HEAD_START: Duration = Duration::from_millis(50);
/// A user's pause after a check has ended.
const PAUSE: Duration = Duration::from_millis(100);

struct Typist {
    client: Client,
    source: String,
    /// The start of each line of the entry point that follows a whole statement and is not grey.
    places: Vec<usize>,
    rng: Rng,
    edits: usize,
}

pub fn run(project: &Workload) {
    let cold = ("cold `check`", project.cold("check", 7));
    let mut typist = Typist::open(project);
    let report = |case: &str, mut seconds: Vec<f64>| {
        seconds.sort_by(f64::total_cmp);
        faster("editor", &format!("{case}, median"), seconds[seconds.len() / 2], cold);
        faster("editor", &format!("{case}, 90th percentile"), seconds[seconds.len() * 9 / 10], cold);
    };
    let (shown, checked) = (0..SAMPLES).map(|_| typist.time_mistake()).unzip();
    report("a typed mistake shows", shown);
    report("its whole check ends", checked);
    for method in ["hover", "definition", "completion"] {
        report(&format!("{method} during a check"), (0..SAMPLES).map(|_| typist.time_question(method)).collect());
    }
    for edit in 0..EDITS {
        let cursor = typist.type_mistake();
        typist.client.ask("completion", typist.client.place_at(FILE, cursor), Value::Null).unwrap();
        if edit % 5 == 0 {
            typist.client.wait_for_check();
        }
    }
    typist.client.wait_for_check();
    size("editor", "peak memory, after 1,000 more edits", memory(&typist.client.process.id().to_string(), "VmHWM:"));
}

impl Typist {
    fn open(project: &Workload) -> Self {
        let mut client =
            Client::start(std::process::Command::new(env!("CARGO_BIN_EXE_kiln")), &project.root, Value::Null);
        client.open(FILE);
        client.wait_for_check();
        let source = client.text(FILE);
        let grey = client.diagnostics[FILE].iter().filter(|it| it["tags"] == json!([1]));
        let grey: Vec<_> =
            grey.map(|it| ["start", "end"].map(|end| it["range"][end]["line"].as_u64().unwrap())).collect();
        let (mut places, mut offset, entry) = (Vec::new(), 0, source.find("PS_OUTPUT main").unwrap());
        for (number, line) in (0..).zip(source.split_inclusive('\n')) {
            offset += line.len();
            let is_grey = grey.iter().any(|[start, end]| (*start..=*end).contains(&number));
            let is_statement = line.trim_end().ends_with(';') && line.contains(" = ") && !line.contains("//");
            if offset > entry && is_statement && !is_grey && !source[offset..].trim_start().starts_with("else") {
                places.push(offset);
            }
        }
        Self { client, source, places, rng: Rng::with_seed(1), edits: 0 }
    }

    /// Each is a new one, in another place. Returns the byte after its `input.`.
    fn type_mistake(&mut self) -> usize {
        self.edits += 1;
        let (before, after) = self.source.split_at(self.places[self.rng.usize(..self.places.len())]);
        let typed = format!("{before}float typed = input.");
        self.client.set_text(FILE, format!("{typed}mistake{};\n{after}", self.edits));
        typed.len()
    }

    fn mistake(&self) -> Option<&str> {
        let mut messages = self.client.diagnostics[FILE].iter().map(|it| it["message"].as_str().unwrap());
        messages.find(|message| message.starts_with(&format!("`mistake{}`", self.edits)))
    }

    /// The seconds until it is first published, and until its condition is.
    fn time_mistake(&mut self) -> (f64, f64) {
        thread::sleep(PAUSE);
        let shown = timed(|| {
            self.type_mistake();
            while self.mistake().is_none() {
                self.client.receive();
            }
        });
        (shown, shown + timed(|| self.client.wait_for_check()))
    }

    /// About a random word of the entry point. One that the check does not outlast is not counted.
    fn time_question(&mut self, method: &str) -> f64 {
        loop {
            thread::sleep(PAUSE);
            self.type_mistake();
            let (text, near) = (self.client.text(FILE), self.places[self.rng.usize(..self.places.len())]);
            let is_start =
                |&at: &usize| text.as_bytes()[at].is_ascii_alphabetic() && b" \t(.".contains(&text.as_bytes()[at - 1]);
            let place = self.client.place_at(FILE, (near - self.rng.usize(..80)..).find(is_start).unwrap());
            thread::sleep(HEAD_START);
            let seconds = timed(|| drop(self.client.ask(method, place, Value::Null).unwrap()));
            let was_checking = self.mistake().is_none_or(|message| message.contains("still being checked"));
            self.client.wait_for_check();
            // A question that is slower than the check must count.
            if was_checking || seconds > HEAD_START.as_secs_f64() / 5.0 {
                return seconds;
            }
        }
    }
}
