//! DXC. Its library runs in worker processes; without one, its executable runs once for each action.

mod executable;
mod ffi;
pub(super) mod find;
mod flags;
mod library_call;
mod pool;
mod protocol;
#[cfg(test)]
mod tests;
mod worker;

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use kiln_queries::base::options::{CommandLine, Options};
use kiln_queries::syntax::preprocess::Dialect;
use kiln_queries::syntax::preprocess::predefined::Predefined;
use kiln_queries::syntax::slice::warnings;
use pool::Pool;
pub(super) use worker::serve_if_worker;

use super::backend::{Runner, has_stem};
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
            executable: installation.executable.clone(),
            pool: library.map(|(worker, library)| Pool::new(worker.into(), library.into())),
            library_failed: AtomicBool::new(false),
        })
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

    fn installation_note(&self, message: &str) -> Option<&'static str> {
        // DXC says this on every compile when it lacks its validator.
        let is_unsigned = message.contains("DXIL will not be signed");
        is_unsigned.then_some("this DXC does not sign DXIL; put libdxil (dxil.dll) beside it before you ship")
    }
}

struct DxcRunner {
    executable: Option<PathBuf>,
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
                    let result = pool.compile(worker, action, deadline)?;
                    // A few flags, such as `-extractrootsignature`, are known only to the executable.
                    if self.executable.is_none() || !result.messages.starts_with("Unknown argument") {
                        return Ok(result);
                    }
                }
                Err(fault) if self.executable.is_none() => return Err(fault),
                Err(_) => self.library_failed.store(true, Ordering::Relaxed),
            }
        }
        match &self.executable {
            Some(path) => executable::compile(path, action, deadline),
            None => Err(Fault::could_not_start("a compiler library needs a worker program; name a `dxc` executable")),
        }
    }
}
