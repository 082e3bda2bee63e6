//! Running DXC or glslang: finding it, telling one build from another, and keeping its crashes away from ours.
//!
//! A [`Request`] holds all that the compiler may read, so an [`Outcome`] is a function of the request and the
//! compiler's identity, and may be cached. A [`Fault`] may be the machine's doing, and must not be.

mod command_line;
mod executable;
mod ffi;
pub(crate) mod glslang;
mod guard;
mod identity;
mod installation;
mod limit;
mod messages;
pub(crate) mod once;
mod outcome;
mod pool;
mod predefined;
mod process;
mod protocol;
mod request;
#[cfg(test)]
mod tests;
pub(crate) mod verbatim;
mod worker;

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

pub(crate) use guard::serve_if_guard;
pub use installation::CompilerError;
pub(crate) use installation::Installation;
pub(crate) use messages::{Message, parse_messages};
pub(crate) use outcome::{Fault, Outcome};
pub(crate) use predefined::ProbeFailure;
pub(crate) use request::{Link, Request};
pub(crate) use worker::serve_if_worker;

use limit::Limit;
use pool::Pool;

/// Compiles for many threads at once. It runs as many processes as it has callers, and starts none until asked.
pub(crate) struct Compiler {
    executable: Option<PathBuf>,
    pub is_glslang: bool,
    pool: Option<Pool>,
    library_failed: AtomicBool,
    limit: Limit,
}

#[derive(Clone, Debug)]
pub(crate) struct Settings {
    /// A program that calls [`serve_if_worker`]. Without one, only the `dxc` executable can be used.
    pub worker: Option<PathBuf>,
    /// For one compile.
    pub timeout: Duration,
}

impl Compiler {
    pub(crate) fn new(installation: Installation, settings: Settings) -> Compiler {
        Compiler {
            executable: installation.executable,
            is_glslang: installation.is_glslang,
            pool: settings.worker.zip(installation.library).map(|(program, library)| Pool::new(program, library)),
            library_failed: AtomicBool::new(false),
            limit: Limit::new(settings.timeout),
        }
    }

    /// Stands for one that is not installed. Every compile is a fault.
    pub(crate) fn absent(is_glslang: bool) -> Compiler {
        Compiler {
            executable: None,
            is_glslang,
            pool: None,
            library_failed: AtomicBool::new(false),
            limit: Limit::default(),
        }
    }

    /// While `flag` is set, compiles are stopped and end in a fault.
    pub(crate) fn cancelled_by(mut self, flag: Arc<AtomicBool>) -> Compiler {
        self.limit.cancelled = flag;
        self
    }

    pub(crate) fn is_cancelled(&self) -> bool {
        self.limit.cancelled.load(Ordering::Relaxed)
    }

    /// The command line that does the same compile, in the folder that the request was written to.
    pub(crate) fn command(&self, request: &Request) -> Vec<String> {
        let (program, flags) = match self.is_glslang {
            true => ("glslang", glslang::translate(&request.arguments).unwrap_or_default()),
            false => ("dxc", request.arguments.clone()),
        };
        [program.into()].into_iter().chain(flags).chain([request.input_name()]).collect()
    }

    pub(crate) fn compile(&self, request: &Request) -> Result<Outcome, Fault> {
        let outcome = self.run(request)?;
        match &outcome.binary {
            Some(binary) if !request.is_answered_by(binary) => Err(Fault::NoBytecode { printed: outcome.messages }),
            _ => Ok(outcome),
        }
    }

    fn run(&self, request: &Request) -> Result<Outcome, Fault> {
        if let Some(pool) = &self.pool
            && !self.library_failed.load(Ordering::Relaxed)
        {
            match pool.take() {
                Ok(worker) => {
                    let outcome = pool.compile(worker, request, &self.limit)?;
                    // A few flags, such as `-extractrootsignature`, are known only to the executable.
                    if self.executable.is_none() || !outcome.messages.starts_with("Unknown argument") {
                        return Ok(outcome);
                    }
                }
                Err(fault) if self.executable.is_none() => return Err(fault),
                Err(_) => self.library_failed.store(true, Ordering::Relaxed),
            }
        }
        match &self.executable {
            Some(path) if self.is_glslang => glslang::compile(path, request, &self.limit),
            Some(path) => executable::compile(path, request, &self.limit),
            None => Err(Fault::could_not_start("a compiler library needs a worker program; name a `dxc` executable")),
        }
    }
}
