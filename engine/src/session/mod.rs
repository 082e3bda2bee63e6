//! A session: threads, the salsa database, the cache and the compilers, kept from one run to the next.
//!
//! It is the only driver. The layers below it each do one part of a run, and know nothing of the order of the parts.

mod build;
mod cache;
mod cancel;
mod compile_each;
mod compiled;
mod request;
mod settings;

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

pub(crate) use cache::SharedCache;
pub use cancel::Canceller;
pub(crate) use compile_each::CompileEach;
pub use compiled::{Binary, Compiled};
pub(crate) use request::Observer;
pub use settings::Settings;

use crate::base::Context;
use crate::base::diagnostic::Diagnostic;
use crate::base::disk::canonical_folder;
use crate::base::error::{RequestError, Result};
use crate::base::memory::Listener;
use crate::base::progress::Progress;
use crate::base::sources::Sources;
use crate::base::store::Store;
use crate::base::threads::Threads;
use crate::build::pipelines::{self, Evidence, Stage};
use crate::build::recall::{Recalled, recall};
use crate::build::why::{self, Cause};
use crate::build::{Scheduler, ShaderBuild, Sharing, check_flags, modules, prepare, verify};
use crate::project::manifest::{CachePlace, LoadSettings};
use crate::project::{Coverage, Project};
use crate::publish::shader::recorded_compiler;
use crate::publish::{OutputFolder, check_size};
use crate::summary::{Collector, Summary};
use crate::toolchain::remote::RemoteSettings;
use crate::toolchain::{Compilers, Limits};
use crate::world::{AnalyzedShader, explore};

/// Checks and builds a project, again and again, redoing only what changed.
pub struct Session {
    pub(crate) context: Context,
    compilers: Compilers,
    remote: RemoteSettings,
    fail_fast: bool,
    keep_stale: bool,
    deny_warnings: bool,
    checks_dead_code: bool,
    canceller: Canceller,
    /// The files in memory call this for as long as it is kept.
    _overtakes: Arc<Listener>,
    on_known_errors: Option<ErrorListener>,
    /// Warnings about the cache that no summary has had yet.
    problems: Vec<String>,
}

type ErrorListener = Box<dyn Fn(&[Diagnostic]) + Send + Sync>;

impl Session {
    /// Opens the cache. One that cannot be used costs a warning, and the session then keeps its results in memory.
    pub fn open(project: &Project, settings: Settings) -> Result<Self> {
        Self::with_cache(&project.folder, SharedCache::open(&project.folder, &settings), settings)
    }

    pub(crate) fn with_cache(project_folder: &Path, shared: SharedCache, settings: Settings) -> Result<Self> {
        let SharedCache { folder: cache_folder, cache, turns, problems, .. } = shared;
        let store = Store::new(Sources::new(project_folder, settings.memory_files.clone())?, cache);
        let threads = Threads::new(settings.threads, Arc::clone(&store))?;
        let limits = Limits {
            worker: settings.worker,
            timeout: settings.timeout,
            cancelled: threads.cancelled.clone(),
            uses_jobserver: settings.make_flags.is_some(),
        };
        let canceller = Canceller::new(threads.cancelled.clone());
        let overtaken = canceller.clone();
        let overtakes: Arc<Listener> = Arc::new(move || overtaken.cancel_if_running());
        settings.memory_files.listen(&overtakes);
        Ok(Self {
            context: Context { store, threads, turns, cache_folder, on_progress: Box::new(|_| ()) },
            compilers: Compilers::new(settings.compiler, limits),
            remote: settings.remote,
            fail_fast: settings.fail_fast,
            keep_stale: settings.keep_stale,
            deny_warnings: settings.deny_warnings,
            checks_dead_code: settings.dead_code,
            canceller,
            _overtakes: overtakes,
            on_known_errors: None,
            problems,
        })
    }

    /// Calls `report` as a run proceeds, from any thread.
    pub fn on_progress(&mut self, report: impl Fn(Progress) + Send + Sync + 'static) {
        self.context.on_progress = Box::new(report);
    }

    /// Has a build settle the errors that are predicted before it starts its other compiles, and call `report` with
    /// those that hold. The summary has them again. There is no call if nothing is left to compile after them.
    pub fn on_known_errors(&mut self, report: impl Fn(&[Diagnostic]) + Send + Sync + 'static) {
        self.on_known_errors = Some(Box::new(report));
    }

    /// A way to cancel this session's runs from another thread.
    pub fn canceller(&self) -> Canceller {
        self.canceller.clone()
    }

    /// Runs every stage but the compiler, for each selected permutation. It refuses whatever project a build would.
    pub fn check(&mut self, project: &Project) -> Result<Summary> {
        self.check_and_keep(project, |_, _| ())
    }

    /// The same, and then hands the shaders with their groups to `keep`.
    pub(crate) fn check_and_keep(
        &mut self,
        project: &Project,
        keep: impl FnOnce(Vec<AnalyzedShader>, &Context),
    ) -> Result<Summary> {
        self.run(project, |session, collector| {
            let context = &session.context;
            modules::lower_all(project, context, collector)?;
            let mut shaders = Vec::new();
            for (shader, coverage) in project.shaders.iter().zip(project.coverages()) {
                let choice = session.compilers.choose(&shader.compiler, &shader.line.options);
                check_flags(shader, choice.backend)?;
                for input in &shader.line.input_files {
                    context.sources().read_input(&input.path)?;
                }
                let analyzed = AnalyzedShader::new(shader, coverage, choice.backend, None);
                shaders.push(AnalyzedShader { checks_dead_code: session.checks_dead_code, ..analyzed });
            }
            explore(&mut shaders, context)?;
            let mut stages = Vec::new();
            for analyzed in &shaders {
                check_size(analyzed.shader, analyzed.groups.regions())?;
                collector.add_shader(analyzed, &analyzed.groups.findings);
                stages.push(Stage { analyzed, linkage: &analyzed.groups.columns.linkage });
            }
            pipelines::check(project, &stages, Evidence::Predicted, context, collector)?;
            keep(shaders, context);
            Ok(())
        })
    }

    /// Checks, compiles each distinct slice that the cache lacks, and writes the outputs that changed. It first waits
    /// for any other build into the same output folder.
    pub fn build(&mut self, project: &Project) -> Result<Summary> {
        // The sources are read only once the folder is held, so of two builds the later publishes the later source.
        let folder = OutputFolder::open(project, &self.context).inspect_err(|_| self.canceller.reset())?;
        self.run(project, |session, collector| session.build_and_publish(project, folder, collector))
    }

    /// Compiles each slice and its original source, or a `sample` of that many, and compares them. It writes no
    /// outputs. The result is the summary's [`verification`](Summary::verification).
    pub fn verify(&mut self, project: &Project, sample: Option<usize>) -> Result<Summary> {
        self.run(project, |session, collector| {
            let sharing = session.open_remote(project)?;
            let builds = session.prepare(project, project.coverages())?;
            verify::verify(&builds, sample, Scheduler::new(&session.context, sharing), collector)
        })
    }

    /// What the last build compiled and why, the costliest first. None if there has been no build.
    #[doc(hidden)]
    pub fn why(&self, project: &Project) -> Option<Vec<Cause>> {
        why::last_build(project, self.context.cache())
    }

    /// Checks with what the cache knows of the last build, and shows `inspect` each shader that is not left out.
    pub(crate) fn check_with_last_build(
        &mut self,
        project: &Project,
        mut inspect: impl FnMut(&Recalled, &Context) -> Result<()>,
    ) -> Result<Summary> {
        self.run(project, |session, collector| {
            let context = &session.context;
            modules::lower_all(project, context, collector)?;
            let all = recall(project, context)?;
            for recalled in all.iter().filter(|recalled| !recalled.analyzed.shader.is_left_out()) {
                collector.add_shader(&recalled.analyzed, recalled.findings());
                inspect(recalled, context)?;
            }
            let stages: Vec<Stage> = all
                .iter()
                .map(|recalled| Stage { analyzed: &recalled.analyzed, linkage: recalled.linkage() })
                .collect();
            pipelines::check(project, &stages, Evidence::Built, context, collector)
        })
    }

    /// None unless the user has named an address.
    fn open_remote(&self, project: &Project) -> Result<Option<Sharing>> {
        self.remote.over(&project.remote)?.map(|plan| Sharing::open(plan, &self.compilers.limits)).transpose()
    }

    fn prepare<'a>(&mut self, project: &'a Project, coverages: Vec<Coverage>) -> Result<Vec<ShaderBuild<'a>>> {
        prepare(project, coverages, &mut self.compilers, |shader| recorded_compiler(shader, project), &self.context)
    }

    /// What every run does before and after its own `work`.
    fn run(
        &mut self,
        project: &Project,
        work: impl FnOnce(&mut Self, &mut Collector) -> Result<()>,
    ) -> Result<Summary> {
        let _running = self.canceller.begin_run();
        if canonical_folder(&project.folder)? != self.context.sources().root() {
            return Err(RequestError::OtherFolder.into());
        }
        let _span = tracing::info_span!("run").entered();
        for shader in &project.shaders {
            shader.generate_sources(self.context.sources());
        }
        self.refresh();
        let mut collector = self.collector(project);
        collector.summary.notes.extend(missing_include_folders(project, self.context.sources()));
        collector.summary.notes.extend(project.notes.iter().cloned());
        let result = work(self, &mut collector);
        tracing::info_span!("flush cache").in_scope(|| self.context.cache().flush());
        if let Err(error) = result {
            self.context.store.executions.take();
            return Err(error);
        }
        collector.summary.dependencies.add_sources(project, self.context.sources());
        Ok(self.summarize(collector))
    }

    /// From now on the session sees the sources and the compilers as they are now.
    pub(crate) fn refresh(&mut self) {
        tracing::info_span!("refresh").in_scope(|| self.context.threads.refresh());
        self.compilers.begin_run();
    }

    /// Makes generators use this session's cache and time-out, and stop when it is cancelled.
    pub(crate) fn load_settings(&self) -> LoadSettings {
        LoadSettings {
            cache: CachePlace::Open(self.context.store.cache.clone()),
            deadline: self.compilers.limits.deadline(),
            ..LoadSettings::default()
        }
    }

    fn collector<'a>(&self, project: &'a Project) -> Collector<'a> {
        Collector::new(project, self.context.store.clone(), self.deny_warnings)
    }

    fn summarize(&mut self, mut collector: Collector) -> Summary {
        let store = &self.context.store;
        let executed = store.executions.take().into_iter().map(|(work, count)| (work.name(), count)).collect();
        collector.summary.notes.extend(self.problems.drain(..).chain(store.cache.take_problems()));
        collector.summary.notes.sort();
        Summary { executed, ..collector.finish() }
    }
}

/// Warnings about a manifest's include folders and mounts. ShaderMake's users pass folders that come and go, and get none.
fn missing_include_folders(project: &Project, sources: &Sources) -> Vec<String> {
    if project.manifest.is_none() {
        return Vec::new();
    }
    let mut folders = BTreeSet::new();
    for shader in &project.shaders {
        folders.extend(shader.line.include_folders.iter().map(|folder| ("include", folder)));
        folders.extend(shader.mounts.all().iter().map(|mount| ("mounted", &mount.folder)));
    }
    let missing = folders.into_iter().filter(|(_, folder)| !sources.has_folder(folder));
    missing.map(|(kind, folder)| format!("the {kind} folder `{}` does not exist", project.shown(folder))).collect()
}
