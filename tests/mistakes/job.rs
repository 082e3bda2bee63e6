//! One compile of a real project, and what DXC and Kiln say of it.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use serde_json::{Value, json};
use tempfile::TempDir;

#[derive(clap::Args)]
pub struct Tools {
    /// The executable to measure
    #[arg(long)]
    kiln: PathBuf,
    /// The executable that judges
    #[arg(long)]
    dxc: PathBuf,
}

pub struct Job {
    pub file: String,
    profile: String,
    entry: Option<String>,
    /// `-D` and `-I`, with their values.
    preprocessor_flags: Vec<String>,
    other_flags: Vec<String>,
}

/// A job whose source is one preprocessed text, in a folder with its manifest.
pub struct Project<'a> {
    job: &'a Job,
    folder: PathBuf,
}

impl Job {
    pub fn parse(line: &str) -> Self {
        let case: Value = serde_json::from_str(line).unwrap();
        let mut job = Self {
            file: case["file"].as_str().unwrap().into(),
            profile: String::new(),
            entry: None,
            preprocessor_flags: Vec::new(),
            other_flags: Vec::new(),
        };
        let mut words = case["args"].as_array().unwrap().iter().map(|word| word.as_str().unwrap().to_owned());
        while let Some(word) = words.next() {
            match word.as_str() {
                "-T" => job.profile = words.next().unwrap(),
                "-E" => job.entry = words.next(),
                "-D" | "-I" => job.preprocessor_flags.extend([word, words.next().unwrap()]),
                _ => job.other_flags.push(word),
            }
        }
        job
    }

    fn flags(&self) -> Vec<&str> {
        let entry = self.entry.iter().flat_map(|entry| ["-E", entry]);
        ["-T", &self.profile].into_iter().chain(entry).chain(self.other_flags.iter().map(String::as_str)).collect()
    }

    pub fn preprocessed(&self, tools: &Tools, root: &Path) -> Option<String> {
        let mut command = Command::new(&tools.kiln);
        command.current_dir(root).args(["preprocess", &self.file]).args(self.flags()).args(&self.preprocessor_flags);
        String::from_utf8(command.output().unwrap().stdout).ok()
    }

    pub fn with_text(&self, text: &str, parent: &TempDir, name: &str) -> Project<'_> {
        let folder = parent.path().join(name);
        let mut shader = json!({ "file": "a.hlsl", "profile": self.profile, "args": self.other_flags });
        if let Some(entry) = &self.entry {
            shader["entry"] = json!(entry);
        }
        fs::create_dir(&folder).unwrap();
        fs::write(folder.join("a.hlsl"), text).unwrap();
        fs::write(folder.join("kiln.toml"), toml::to_string(&json!({ "shader": [shader] })).unwrap()).unwrap();
        Project { job: self, folder }
    }
}

impl Project<'_> {
    fn run(&self, program: &Path, words: &[&str]) -> Output {
        Command::new(program).current_dir(&self.folder).args(words).output().unwrap()
    }

    /// DXC's first error, with its line of source. None if DXC accepts the shader, or crashes without a word.
    pub fn refusal(&self, tools: &Tools) -> Option<String> {
        let output = self.run(&tools.dxc, &[&["a.hlsl", "-Fo", "a.bin"], &self.job.flags()[..]].concat());
        let messages = String::from_utf8_lossy(&output.stderr);
        let error: Vec<&str> = messages.lines().skip_while(|line| !line.contains("error:")).take(2).collect();
        (!output.status.success() && !error.is_empty()).then(|| error.join("\n"))
    }

    pub fn slice(&self, tools: &Tools) -> String {
        String::from_utf8(self.run(&tools.kiln, &[&["slice", "a.hlsl"], &self.job.flags()[..]].concat()).stdout)
            .unwrap()
    }

    pub fn has_errors(&self, tools: &Tools, in_dead_code: bool) -> bool {
        let output = self.run(&tools.kiln, if in_dead_code { &["check", "--dead-code"] } else { &["check"] });
        assert!(matches!(output.status.code(), Some(0 | 1)), "{}", String::from_utf8_lossy(&output.stderr));
        !output.status.success()
    }
}
