//! A project in memory, and a table form for tests.

// Clippy allows these only inside `#[test]` functions.
#![allow(clippy::unwrap_used)]

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use kiln_queries::base::digest::{Digest, Keyed};
use kiln_queries::base::limits;
use kiln_queries::base::options::CommandLine;
use kiln_queries::base::symbol::Symbol;
use kiln_queries::database::{Database, Executions, Host, Permutation, Work};
use kiln_queries::syntax::lex::{Source, lex};
use kiln_queries::syntax::preprocess::predefined::Predefined;
use kiln_queries::syntax::preprocess::{Axis, Dialect, Job, Lookup};

/// Makes a test of each `name: arguments => expected;`, which calls `check(arguments, expected)`.
macro_rules! cases {
    ($check:ident; $($name:ident: $($argument:expr),+ => $expected:expr;)*) => {$(
        #[test]
        fn $name() {
            $crate::support::on_big_stack(|| $check($($argument),+, $expected));
        }
    )*};
}

pub fn on_big_stack(test: impl FnOnce() + Send + 'static) {
    let thread = std::thread::Builder::new().stack_size(limits::STACK_BYTES).spawn(test).unwrap();
    thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
}

#[derive(Default)]
struct Memory {
    files: Mutex<HashMap<String, String>>,
    executions: Executions,
}

impl Host for Memory {
    fn read(&self, path: &str) -> Lookup<Arc<Source>> {
        let mut parts = Vec::new();
        for part in path.split('/') {
            if part != ".." || parts.pop().is_none() {
                parts.push(part);
            }
        }
        let resolved = parts.join("/");
        let text = self.files.lock().unwrap().get(&resolved).cloned();
        text.map_or(Lookup::Missing, |text| Lookup::Found(Source::new(&resolved, text).into()))
    }

    fn load(&self, _: Work, _: Digest) -> Option<Vec<u8>> {
        None
    }

    fn save(&self, _: Work, _: Digest, _: Vec<u8>) {}

    fn executions(&self) -> &Executions {
        &self.executions
    }
}

pub struct Project {
    pub database: Database,
    memory: Arc<Memory>,
    job: Keyed<Job>,
}

impl Project {
    /// `text` is `main.hlsl`; a line `--- path` starts another file. The profile is `ps_6_0` unless `flags` has one.
    pub fn new(text: &str, flags: &str) -> Self {
        Self::with_axes(text, flags, &[])
    }

    /// Each axis is undefined, 0 or 1. The first changes fastest.
    pub fn with_axes(text: &str, flags: &str, axes: &[&str]) -> Self {
        let memory = Arc::new(Memory::default());
        for file in format!("main.hlsl\n{text}").split("\n--- ") {
            let (path, text) = file.split_once('\n').unwrap_or((file, ""));
            memory.files.lock().unwrap().insert(path.into(), text.into());
        }
        let words: Vec<String> = format!("-T ps_6_0 {flags}").split_whitespace().map(String::from).collect();
        let line = CommandLine::parse(&words).unwrap();
        let axis = |name: &&str| Axis::new(name.to_string(), vec![None, Some("0".into()), Some("1".into())]);
        let job = Keyed::new(Job {
            file: "main.hlsl".into(),
            include_folders: line.include_folders,
            mounts: Default::default(),
            defines: line.defines,
            axes: axes.iter().map(axis).collect(),
            predefined: Predefined::assumed(&line.options),
            dialect: Dialect::Dxc,
            options: Keyed::new(line.options),
        });
        Self { database: Database::new(memory.clone()), memory, job }
    }

    pub fn write(&mut self, path: &str, text: &str) {
        self.memory.files.lock().unwrap().insert(path.into(), text.into());
        self.database.refresh();
    }

    pub fn permutation(&self, index: u64) -> Permutation<'_> {
        self.database.permutation(&self.job, index)
    }

    /// The tokens of each declaration, separated by blanks.
    pub fn declarations(&self, index: u64) -> Vec<String> {
        let declarations = self.permutation(index).unit().declarations();
        let words = |id| self.database.pool().declaration(id).tokens.iter().map(|token| token.as_str());
        declarations.map(|id| words(id).collect::<Vec<_>>().join(" ")).collect()
    }
}

pub fn tokens(text: &str) -> Vec<&'static str> {
    lex(Symbol::new(""), text).tokens.iter().map(|token| token.symbol.as_str()).collect()
}

pub fn expands(text: &str, expected: &str) {
    expands_with("", text, expected);
}

pub fn expands_with(flags: &str, text: &str, expected: &str) {
    let project = Project::new(text, flags);
    let (unit, output) = project.database.transcribe(&project.job);
    assert!(!unit.failed, "{:?}", unit.findings);
    assert_eq!(tokens(&output), tokens(expected));
}

/// `expected` is the start of `lint file:line: message`.
pub fn stops(text: impl AsRef<str>, expected: &str) {
    let project = Project::new(text.as_ref(), "");
    let unit = project.permutation(0).unit();
    assert!(unit.failed);
    let finding = unit.findings.last().unwrap();
    let at = &finding.labels[0].0;
    let shown = format!("{} {}:{}: {}", finding.lint.name(), at.file, at.line, finding.message);
    assert!(shown.starts_with(expected), "{shown}");
}
