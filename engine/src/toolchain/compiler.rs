//! One installed compiler, ready to run actions.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant};

use kiln_queries::base::digest::{Digest, Keyed};
use kiln_queries::formats::container::{Container, is_cut_pdb};

use super::backend::Runner;
use super::jobserver::{Jobserver, Token};
use super::{Action, Backend, CompileResult, Deadline, Fault, FinishedAction, Installation, stamp_of};

/// Compiles for many threads at once. It runs as many processes as it has callers, and starts none until asked.
pub(crate) struct Compiler {
    pub backend: &'static dyn Backend,
    /// A digest of the content of its files.
    pub identity: Digest,
    /// None if it is not installed.
    installed: Option<Installed>,
}

struct Installed {
    installation: Installation,
    /// The stamp of its files from just before they were hashed.
    stamp: Vec<u8>,
    runner: Box<dyn Runner>,
    deadline: Deadline,
    jobserver: Option<Arc<Jobserver>>,
}

/// How every compiler and step of a session runs.
#[derive(Default)]
pub(crate) struct Limits {
    /// A program that calls [`serve_compiler_worker`](crate::serve_compiler_worker). Without one, no compiler's
    /// library can be used.
    pub worker: Option<PathBuf>,
    /// For one compile or step.
    pub timeout: Duration,
    /// While this is set, compiles are stopped and end in a fault.
    pub cancelled: Arc<AtomicBool>,
    pub uses_jobserver: bool,
}

impl Limits {
    pub fn deadline(&self) -> Deadline {
        Deadline { timeout: self.timeout, cancelled: self.cancelled.clone() }
    }

    pub(super) fn jobserver(&self) -> Option<Arc<Jobserver>> {
        if self.uses_jobserver { Jobserver::of_this_process() } else { None }
    }
}

impl Compiler {
    pub(super) fn new(
        backend: &'static dyn Backend,
        installation: Installation,
        identity: Digest,
        stamp: Vec<u8>,
        limits: &Limits,
    ) -> Self {
        let installed = Installed {
            runner: backend.start(&installation, limits.worker.as_deref()),
            installation,
            stamp,
            deadline: limits.deadline(),
            jobserver: limits.jobserver(),
        };
        Self { backend, identity, installed: Some(installed) }
    }

    /// One that compiles nothing. Its identity still finds in the cache what it once compiled.
    pub fn absent(backend: &'static dyn Backend, identity: Digest) -> Arc<Self> {
        Arc::new(Self { backend, identity, installed: None })
    }

    fn installed(&self) -> Result<&Installed, Fault> {
        self.installed.as_ref().ok_or_else(|| Fault::could_not_start("it is not installed"))
    }

    pub(super) fn installation(&self) -> Option<&Installation> {
        self.installed.as_ref().map(|installed| &installed.installation)
    }

    pub fn files(&self) -> &[PathBuf] {
        self.installation().map_or(&[], |installation| &installation.files)
    }

    /// The paths that lead to it, each with its [stamp](stamp_of). None of those is right if it has been replaced.
    pub fn stamps(&self) -> Vec<(&Path, Digest)> {
        let named = self.installation().into_iter().flat_map(|it| it.executable.iter().chain(&it.library));
        let stamps: Vec<_> = named.chain(self.files()).map(|path| (path.as_path(), stamp_of(path))).collect();
        if self.is_unchanged() {
            stamps
        } else {
            stamps.into_iter().map(|(path, _)| (path, Digest::default())).collect()
        }
    }

    /// Whether none of its files has been written since they were hashed.
    pub(super) fn is_unchanged(&self) -> bool {
        self.installed.as_ref().is_none_or(|installed| installed.installation.stamp() == installed.stamp)
    }

    /// Gives an action its key, which covers its files, its flags and this compiler. It is the same in every release.
    pub fn seal(&self, action: Action) -> Keyed<Action> {
        let Action { files, main, arguments, inputs, links } = &action;
        let mut key = Digest::of(&(files, main, arguments, self.identity));
        if !inputs.is_empty() || !links.is_empty() {
            key = Digest::of(&(key, inputs, links));
        }
        Keyed::with_digest(key, action)
    }

    pub fn run(&self, action: &Keyed<Action>) -> Result<FinishedAction, Fault> {
        let _token = self.token();
        let _span = tracing::info_span!("compile", file = action.main, flags = action.arguments.join(" ")).entered();
        let start = Instant::now();
        let result = self.run_at_once(action)?;
        Ok(FinishedAction { key: action.digest, result, milliseconds: start.elapsed().as_millis() as u32 })
    }

    /// A compiler may report success though it could not write all its output, as on a full disk.
    pub fn flaw_in(&self, action: &Action, result: &CompileResult<impl AsRef<[u8]>>) -> Option<Fault> {
        let binary = result.binary.as_ref()?.as_ref();
        if !self.backend.is_bytecode(action, binary) {
            return Some(Fault::NoBytecode { printed: result.messages.clone() });
        }
        let names_pdb = || Container::parse(binary).is_ok_and(|container| container.debug_name().is_some());
        let lacks_pdb = match &result.pdb {
            Some((_, pdb)) => is_cut_pdb(pdb.as_ref()),
            None => action.asks_for_pdb() && names_pdb(),
        };
        lacks_pdb.then(|| Fault::NoPdb { printed: result.messages.clone() })
    }

    /// Waits until the jobserver, if there is one, allows another process.
    pub(super) fn token(&self) -> Option<Token<'_>> {
        Some(self.installed.as_ref()?.jobserver.as_ref()?.acquire())
    }

    /// Runs an action without a token, and without a span in the trace.
    pub(super) fn run_at_once(&self, action: &Action) -> Result<CompileResult, Fault> {
        let installed = self.installed()?;
        let result = installed.runner.run(action, &installed.deadline)?;
        if let Some(fault) = self.flaw_in(action, &result) {
            return Err(fault);
        }
        // The result may be another compiler's, and would be stored under this one's key.
        if self.is_unchanged() { Ok(result) } else { Err(Fault::Replaced) }
    }
}
