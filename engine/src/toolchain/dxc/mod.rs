//! DXC. Its library runs in worker processes; without one, its executable runs once for each action.

mod ffi;
pub(super) mod find;
mod flags;
mod library;
mod library_call;
mod sample;
#[cfg(test)]
mod tests;

use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};

use kiln_queries::base::options::{CommandLine, Options};
use kiln_queries::syntax::preprocess::Dialect;
use kiln_queries::syntax::preprocess::predefined::Predefined;
use kiln_queries::syntax::slice::warnings;

use super::backend::{Runner, has_stem};
use super::program::Program;
use super::worker::{Loader, Pool, WorkerJob};
use super::wrapper::Addition;
use super::{Action, Backend, CompileResult, Deadline, Fault, Installation, Modelling};
use crate::base::error::CompilerError;

#[derive(Debug)]
pub(super) struct Dxc;

impl Backend for Dxc {
    fn name(&self) -> &'static str {
        "DXC"
    }

    fn is_named_by(&self, path: &Path) -> bool {
        has_stem(path, &["dxc"])
    }

    fn can_compile(&self, _: &Options) -> bool {
        true
    }

    fn modelling(&self, _: &Options) -> Modelling {
        Modelling::Sliced(Dialect::Dxc)
    }

    fn symbol_flags(&self, words: &[String], is_wanted: bool) -> Vec<&'static str> {
        flags::for_symbols(words, is_wanted)
    }

    fn assumed_macros(&self, options: &Options) -> Predefined {
        Predefined::assumed(options)
    }

    fn probe_flags(&self, line: &CommandLine) -> Option<Vec<String>> {
        Some(flags::for_probe(line))
    }

    fn slice_flags(&self, options: &Options) -> Vec<String> {
        warnings::exemptions(options)
    }

    fn find(&self, path: Option<&Path>) -> Result<Installation, CompilerError> {
        match path {
            Some(path) => find::at(path),
            None => find::at(&which::which("dxc").map_err(|_| CompilerError::NotOnPath)?),
        }
    }

    fn start(&self, installation: &Installation, worker: Option<&Path>) -> Box<dyn Runner> {
        let library = worker.zip(installation.library.as_deref());
        Box::new(DxcRunner {
            executable: Program::new(installation, arguments, str::to_owned),
            pool: library.map(|(worker, library)| Pool::new(worker.into(), library.into(), self.name())),
            library_failed: AtomicBool::new(false),
        })
    }

    fn loader(&self) -> Option<Loader> {
        Some(library::load)
    }

    fn command(&self, action: &Action) -> Vec<String> {
        [vec!["dxc".into()], action.arguments.clone(), vec![action.input_name()]].concat()
    }

    fn reproducing_program(&self) -> &'static [&'static str] {
        &["dxc"]
    }

    fn is_bytecode(&self, action: &Action, binary: &[u8]) -> bool {
        action.asks_for(binary)
    }

    fn sample_action(&self) -> Option<Action> {
        Some(sample::action())
    }

    fn additions(&self, sample: &CompileResult) -> Vec<Addition> {
        sample::additions(sample)
    }

    /// DXC says this on every compile when it lacks its validator. A build says it once, from the binaries.
    fn is_about_installation(&self, message: &str) -> bool {
        message.contains("DXIL will not be signed")
    }
}

fn arguments(action: &Action, _: &Path) -> Vec<String> {
    [flags::with_own_outputs(action), vec![action.input_name()]].concat()
}

struct DxcRunner {
    executable: Program,
    pool: Option<Pool>,
    library_failed: AtomicBool,
}

impl Runner for DxcRunner {
    fn run(&self, action: &Action, deadline: &Deadline) -> Result<CompileResult, Fault> {
        if let Some(pool) = &self.pool
            && !self.library_failed.load(Ordering::Relaxed)
        {
            match pool.take() {
                Ok(worker) => {
                    let snapshot = flags::needs_snapshot(action).then(|| action.snapshot()).transpose()?;
                    let job = WorkerJob {
                        folder: snapshot.as_ref().map(|snapshot| snapshot.working_folder.clone().into()),
                        name: action.input_name(),
                        source: action.main_text()?.to_owned(),
                        flags: flags::with_own_outputs(action),
                        includes: Vec::new(),
                    };
                    let result = pool.compile(worker, &job, deadline)?;
                    // A few flags, such as `-extractrootsignature`, are known only to the executable.
                    if !self.executable.exists() || !result.messages.starts_with("Unknown argument") {
                        return Ok(result);
                    }
                }
                Err(fault) if !self.executable.exists() => return Err(fault),
                Err(_) => self.library_failed.store(true, Ordering::Relaxed),
            }
        }
        self.executable.run(action, deadline)
    }
}
