//! A session: threads, the salsa database and the cache, kept from one run to the next.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use kiln_storage::Cache;

use crate::build::{self, Toolchains};
use crate::disk::Disk;
use crate::error::{Error, Result};
use crate::fan_out::Workers;
use crate::gather::Gatherer;
use crate::store::Store;
use crate::summary::Summary;
use crate::{Project, RemoteSettings, lowering, pipeline, world};

/// How a [`Session`] runs. Start from `default()` and change what you need.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Settings {
    /// 0, the default, takes one thread per processor.
    pub threads: usize,
    /// By default `.kiln/` beside the manifest.
    pub cache_folder: Option<PathBuf>,
    /// Overrides `KILN_DXC`, the manifest and `PATH`, which are otherwise tried in that order.
    pub compiler: Option<PathBuf>,
    /// A program that calls [`serve_compiler_worker`](crate::serve_compiler_worker). With one, DXC's library is
    /// loaded once per thread; without, the `dxc` executable is started for each compile.
    pub worker: Option<PathBuf>,
    /// For one compile. Ten minutes by default.
    pub timeout: Duration,
    /// The value of `MAKEFLAGS`. If it names a jobserver, each compile beyond the first takes a token from it.
    pub make_flags: Option<String>,
    /// A shared cache and remote compiles.
    pub remote: RemoteSettings,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            threads: 0,
            cache_folder: None,
            compiler: None,
            worker: None,
            timeout: Duration::from_secs(600),
            make_flags: None,
            remote: RemoteSettings::default(),
        }
    }
}

/// How far a run has come.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Progress {
    /// What is being counted.
    pub phase: Phase,
    /// Jobs finished.
    pub done: u64,
    /// Jobs known so far. It grows during analysis.
    pub total: u64,
}

/// A part of a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Phase {
    /// Preprocessing and the stages.
    Analyzing,
    /// Running the compiler.
    Compiling,
}

/// Checks and builds a project, again and again, redoing only what changed.
pub struct Session {
    pub(crate) store: Arc<Store>,
    pub(crate) workers: Workers,
    pub(crate) toolchains: Toolchains,
    pub(crate) cache_folder: PathBuf,
    pub(crate) progress: Box<dyn Fn(Progress) + Send + Sync>,
    problems: Vec<String>,
}

impl Session {
    /// Opens the cache. One that cannot be used costs a warning, and the session then keeps its results in memory.
    pub fn open(project: &Project, settings: Settings) -> Result<Self> {
        let cache_folder =
            settings.cache_folder.clone().unwrap_or_else(|| project.folder.join(crate::store::DEFAULT_FOLDER));
        let mut problems = Vec::new();
        let cache = Cache::open(&cache_folder).unwrap_or_else(|error| {
            problems.push(error.to_string());
            Cache::in_memory()
        });
        let store = Store::new(Disk::new(&project.folder)?, cache);
        let workers = Workers::new(settings.threads, store.clone())?;
        let toolchains = Toolchains::new(settings, workers.cancelled.clone());
        Ok(Self { store, workers, toolchains, cache_folder, progress: Box::new(|_| ()), problems })
    }

    /// Calls `report` as a run proceeds, from any thread.
    pub fn on_progress(&mut self, report: impl Fn(Progress) + Send + Sync + 'static) {
        self.progress = Box::new(report);
    }

    /// Runs every stage but the compiler, for every permutation.
    pub fn check(&mut self, project: &Project) -> Result<Summary> {
        self.run(project, |session, gatherer| {
            lowering::run(project, None, &mut session.workers, gatherer)?;
            let jobs = project.sweeps.iter().map(|sweep| (sweep, sweep.assumed_job()));
            let swept = world::explore(jobs.collect(), &mut session.workers, &session.store, &*session.progress)?;
            swept.iter().for_each(|swept| gatherer.add(swept, &swept.groups.findings));
            let stages = swept.iter().map(|swept| pipeline::Stage { swept, linkage: &swept.groups.linkage });
            pipeline::check(&project.pipelines, &stages.collect::<Vec<_>>(), &mut session.workers, gatherer)
        })
    }

    /// Checks, compiles each distinct slice that the cache lacks, and writes the outputs that changed.
    pub fn build(&mut self, project: &Project) -> Result<Summary> {
        self.run(project, |session, gatherer| build::build(session, project, gatherer))
    }

    /// Compiles each slice and its original source, or a `sample` of that many, and compares them. It writes no
    /// outputs. The result is the summary's [`verification`](Summary::verification).
    pub fn verify(&mut self, project: &Project, sample: Option<usize>) -> Result<Summary> {
        self.run(project, |session, gatherer| build::verify::verify(session, project, sample, gatherer))
    }

    /// What the last build compiled and why, the costliest first. None if there has been no build.
    #[doc(hidden)]
    pub fn why(&self, project: &Project) -> Option<Vec<build::why::Cause>> {
        build::why::last_build(project, &self.store)
    }

    pub(crate) fn run(
        &mut self,
        project: &Project,
        work: impl FnOnce(&mut Self, &mut Gatherer) -> Result<()>,
    ) -> Result<Summary> {
        if crate::disk::canonical_folder(&project.folder)? != self.store.disk.root() {
            return Err(Error::Usage("this session was opened for a project in another folder".into()));
        }
        let _span = tracing::info_span!("run").entered();
        tracing::info_span!("refresh").in_scope(|| self.workers.refresh());
        let mut gatherer = Gatherer::new(project);
        let outcome = work(self, &mut gatherer);
        let executed = self.store.executions.take().into_iter().map(|(work, count)| (work.name(), count)).collect();
        tracing::info_span!("flush cache").in_scope(|| self.store.cache.flush());
        self.problems.extend(self.store.cache.take_problems());
        outcome?;
        gatherer.summary.dependencies.add_sources(project, &self.store.disk);
        gatherer.summary.notes.append(&mut self.problems);
        gatherer.summary.notes.sort();
        Ok(Summary { executed, ..gatherer.finish() })
    }
}
