//! Which compiler a sweep gets, and what that compiler predefines.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use kiln_queries::base::digest::{Digest, Keyed};
use kiln_queries::syntax::preprocess::Job;
use kiln_queries::syntax::preprocess::predefined::{NAMES, Predefined};
use kiln_storage::Table;

use super::tokens::Tokens;
use crate::compiler::{self, Compiler, Fault, Installation, ProbeFailure, glslang};
use crate::error::{Error, Result};
use crate::output::record::Record;
use crate::project::{Project, Sweep};
use crate::session::Settings;
use crate::store::Store;

pub(crate) struct Toolchain {
    pub compiler: Compiler,
    /// The content of the compiler's files.
    pub identity: Digest,
    /// None if the compiler is absent.
    pub installation: Option<Installation>,
    /// Of its files, from just before they were hashed.
    stamp: Vec<u8>,
    pub tokens: Option<Arc<Tokens>>,
}

/// Keeps compilers, with their worker processes, from one run to the next.
pub(crate) struct Toolchains {
    pub settings: Settings,
    cancelled: Arc<AtomicBool>,
    known: Vec<Arc<Toolchain>>,
    tokens: Option<Arc<Tokens>>,
}

impl Toolchains {
    pub fn new(settings: Settings, cancelled: Arc<AtomicBool>) -> Self {
        let tokens = settings.make_flags.as_deref().and_then(Tokens::connect);
        Self { settings, cancelled, known: Vec::new(), tokens }
    }

    /// One for each sweep. Every run looks again, since a compiler may have been replaced.
    pub fn for_project(&mut self, project: &Project, store: &Store) -> Result<Vec<Arc<Toolchain>>> {
        let mut by_path = indexmap::IndexMap::new();
        let mut toolchains = Vec::new();
        for sweep in &project.sweeps {
            let path = self.path_for(project, sweep);
            if path.as_deref().is_some_and(glslang::is_named_by) && !sweep.is_left_out() {
                check_glslang_flags(sweep)?;
            }
            let key = Digest::of(&sweep.output_name(""));
            let last: Option<Digest> = store.recall(Table::Trace, "last compiler", key);
            let found = by_path.get(&path).cloned().map_or_else(|| self.find(path.as_deref(), store), Ok);
            toolchains.push(match found {
                Ok(toolchain) => {
                    if last != Some(toolchain.identity) {
                        store.remember(Table::Trace, "last compiler", key, &toolchain.identity);
                    }
                    by_path.insert(path, Arc::clone(&toolchain));
                    toolchain
                }
                // Nothing is compiled for it, and the last identity still finds its binaries in the cache.
                Err(_) if sweep.is_left_out() => {
                    let archive = sweep.output_name(crate::Archive::EXTENSION);
                    let recorded = || Some(Record::read(&project.output_folder, &archive)?.compiler);
                    Toolchain::absent(sweep, last.or_else(recorded).unwrap_or_default())
                }
                Err(error) => return Err(error),
            });
        }
        self.known = by_path.into_values().collect();
        Ok(toolchains)
    }

    fn path_for(&self, project: &Project, sweep: &Sweep) -> Option<PathBuf> {
        let from_environment = || std::env::var_os("KILN_DXC").filter(|path| !path.is_empty()).map(PathBuf::from);
        let from_manifest = || {
            let name = sweep.compiler.as_ref()?;
            let beside_manifest = Path::new(".").join(project.shown(name));
            // A folder may hold DXC, but one named `glslang` is that project's source.
            let is_there = if sweep.names_glslang() { beside_manifest.is_file() } else { beside_manifest.exists() };
            Some(if is_there || name.contains(['/', '\\']) { beside_manifest } else { name.into() })
        };
        let applies = |path: &PathBuf| {
            if glslang::is_named_by(path) { sweep.line.options.vulkan.is_some() } else { !sweep.names_glslang() }
        };
        self.settings.compiler.clone().into_iter().chain(from_environment()).find(applies).or_else(from_manifest)
    }

    fn find(&self, path: Option<&Path>, store: &Store) -> Result<Arc<Toolchain>> {
        let installation = path.map_or_else(Installation::on_path, Installation::at)?;
        let stamp = installation.stamp();
        let identity = Digest(installation.identity(&store.cache)?);
        let running = self
            .known
            .iter()
            .find(|known| known.identity == identity && known.files() == installation.files() && known.stamp == stamp)
            .cloned();
        let settings = compiler::Settings { worker: self.settings.worker.clone(), timeout: self.settings.timeout };
        Ok(running.unwrap_or_else(|| {
            Toolchain {
                compiler: Compiler::new(installation.clone(), settings).cancelled_by(self.cancelled.clone()),
                identity,
                installation: Some(installation),
                stamp,
                tokens: self.tokens.clone(),
            }
            .into()
        }))
    }
}

/// Says once, before any work, what would otherwise fail every compile.
fn check_glslang_flags(sweep: &Sweep) -> Result<()> {
    let target = sweep.target.as_ref().map(|name| format!(" for target `{name}`")).unwrap_or_default();
    let refusal = |reason| Error::Usage(format!("cannot build `{}`{target}: {reason}", sweep.name));
    glslang::translate(&sweep.flags()).map(drop).map_err(refusal)
}

impl Toolchain {
    /// One that compiles nothing, and finds what the compiler with this identity left in the cache.
    pub fn absent(sweep: &Sweep, identity: Digest) -> Arc<Self> {
        Self {
            compiler: Compiler::absent(sweep.names_glslang()),
            identity,
            installation: None,
            stamp: Vec::new(),
            tokens: None,
        }
        .into()
    }

    /// If not, what it has just answered may be another compiler's answer.
    pub fn is_unchanged(&self) -> bool {
        self.installation.as_ref().is_none_or(|installation| installation.stamp() == self.stamp)
    }

    pub fn files(&self) -> &[PathBuf] {
        self.installation.as_ref().map_or(&[], Installation::files)
    }

    /// The sweep's job with this compiler's macros. DXC is asked for them once for each set of flags.
    pub fn job(&self, sweep: &Sweep, store: &Store) -> std::result::Result<Keyed<Job>, ProbeFailure> {
        if self.compiler.is_glslang {
            return Ok(sweep.glslang_job());
        }
        let flags = probe_flags(sweep);
        let key = Digest::of(&(self.identity, &flags));
        if let Some(answer) = store.recall(Table::Trace, "predefined", key) {
            return Ok(sweep.dxc_job(Predefined(answer)));
        }
        let answer = self.compiler.predefined(&NAMES, &flags)?;
        if !self.is_unchanged() {
            return Err(ProbeFailure::Fault(Fault::Replaced));
        }
        store.remember(Table::Trace, "predefined", key, &answer);
        Ok(sweep.dxc_job(Predefined(answer)))
    }
}

/// All but the entry point, so that shaders share one answer.
pub(super) fn probe_flags(sweep: &Sweep) -> Vec<String> {
    let names_entry = |flag: &&Vec<String>| flag.first().is_some_and(|name| name == "-E");
    sweep.line.compiler_flags.iter().filter(|flag| !names_entry(flag)).flatten().cloned().collect()
}
