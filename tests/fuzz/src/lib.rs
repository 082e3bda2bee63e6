//! A shader project in memory, for the targets that read HLSL.

use std::collections::HashMap;
use std::sync::Arc;

use kiln_queries::base::digest::{Digest, Keyed};
use kiln_queries::base::limits::STACK_BYTES;
use kiln_queries::base::options::CommandLine;
use kiln_queries::database::{Database, Executions, Host, Work};
use kiln_queries::syntax::lex::Source;
use kiln_queries::syntax::preprocess::predefined::Predefined;
use kiln_queries::syntax::preprocess::{Axis, Dialect, Job, Lookup};

const MAIN_FILE: &str = "main.hlsl";

pub struct Project {
    files: HashMap<String, Arc<Source>>,
    executions: Executions,
}

impl Project {
    /// `text` is the main file; a line `--- path` starts another.
    pub fn new(text: &str) -> Arc<Self> {
        let file = |section: &str| {
            let (path, text) = section.split_once('\n').unwrap_or((section, ""));
            (path.to_owned(), Source::new(path, text.into()).into())
        };
        let files = format!("{MAIN_FILE}\n{text}").split("\n--- ").map(file).collect();
        Self { files, executions: Executions::default() }.into()
    }

    pub fn database(self: &Arc<Self>) -> Database {
        Database::new(self.clone())
    }
}

impl Host for Project {
    fn read(&self, path: &str) -> Lookup<Arc<Source>> {
        self.files.get(path).cloned().map_or(Lookup::Missing, Lookup::Found)
    }

    fn load(&self, _: Work, _: Digest) -> Option<Vec<u8>> {
        None
    }

    fn save(&self, _: Work, _: Digest, _: Vec<u8>) {}

    fn executions(&self) -> &Executions {
        &self.executions
    }
}

/// The main file with DXC's flags. None if Kiln refuses them.
pub fn job(flags: &str, axes: Vec<Axis>) -> Option<Keyed<Job>> {
    let line = CommandLine::parse(&flags.split_whitespace().map(String::from).collect::<Vec<_>>()).ok()?;
    Some(Keyed::new(Job {
        file: MAIN_FILE.into(),
        include_folders: line.include_folders,
        mounts: Default::default(),
        defines: line.defines,
        axes,
        predefined: Predefined::assumed(&line.options),
        dialect: Dialect::Dxc,
        options: Keyed::new(line.options),
    }))
}

/// Runs `work` with the stack that the engine gives the front end.
pub fn on_worker_stack(work: impl FnOnce() + Send) {
    std::thread::scope(|scope| {
        let started = std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work);
        assert!(started.is_ok(), "cannot start a thread");
    });
}
