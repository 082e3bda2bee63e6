//! What `kiln build` does, in order.

use super::Session;
use crate::base::error::Result;
use crate::build::known_errors::{self, Standing};
use crate::build::pipelines::{self, Evidence, Stage};
use crate::build::why::{Explainer, project_key};
use crate::build::{Plan, Scheduler, ShaderBuild, modules, prepare_steps};
use crate::project::Project;
use crate::publish::shader::{Published, Publisher, is_record};
use crate::publish::target::TargetFiles;
use crate::publish::{self, OutputFolder, UNSIGNED_DXIL};
use crate::summary::Collector;

impl Session {
    pub(super) fn build_and_publish(
        &mut self,
        project: &Project,
        mut folder: OutputFolder,
        collector: &mut Collector,
    ) -> Result<()> {
        let sharing = self.open_remote(project)?;
        publish::adopt_unlisted_outputs(project, &mut folder, self.context.cache());
        let lowered = modules::lower_all(project, &self.context, collector)?;
        let mut outputs = publish::modules::outputs(project, &lowered, &folder)?;

        let publisher = Publisher { project, folder: &folder, keeps_stale: self.keep_stale };
        let mut coverages = project.coverages();
        let partial = project.shaders.iter().zip(&mut coverages).filter(|(_, coverage)| !coverage.is_whole());
        self.context.threads.map(partial, |(shader, coverage)| publisher.extend_coverage(shader, coverage));
        let mut builds = self.prepare(project, coverages)?;
        let context = &self.context;
        prepare_steps(&mut builds, &self.compilers.limits, context)?;
        let runners = builds.iter().flat_map(|build| build.steps.iter().flat_map(|step| &step.runner));
        collector.summary.dependencies.add_files(runners.map(|runner| &runner.tool.path));
        collector.summary.dependencies.add_files(builds.iter().flat_map(|build| build.compiler.files()));
        let mut scheduler = Scheduler::new(context, sharing);
        scheduler.stop.is_wanted = self.fail_fast;
        let (mut published, outdated) = self.build_shaders(&builds, &publisher, &mut scheduler)?;
        scheduler.explainer.finish(project_key(project), &project.generators, context.cache());

        for (build, published) in builds.iter().zip(&mut published) {
            collector.add_shader(&build.analyzed, &published.findings);
            outputs.extend(std::mem::take(&mut published.outputs))?;
        }
        collector.summary.notes.extend(notes(&builds, &published));
        TargetFiles { project, folder: &folder, context, outputs: &mut outputs }.add_all(&published)?;
        // An empty manifest is more likely half saved than meant, so it removes nothing.
        let is_empty = project.shaders.is_empty() && project.modules.is_empty();
        let changes = if is_empty { Default::default() } else { folder.publish(&outputs, context)? };
        collector.summary.changed = Some(changes.files.into_iter().filter(|name| !is_record(name)).collect());
        collector.summary.notes.extend(changes.notes);
        scheduler.finish(&outdated, &mut collector.summary);

        let stages = builds.iter().zip(&published);
        let stages = stages.map(|(build, published)| Stage { analyzed: &build.analyzed, linkage: &published.linkage });
        pipelines::check(project, &Vec::from_iter(stages), Evidence::Built, context, collector)
    }

    /// Returns the outputs of each shader, and the shaders whose compiles went through the scheduler.
    fn build_shaders<'a>(
        &self,
        builds: &'a [ShaderBuild<'a>],
        publisher: &Publisher,
        scheduler: &mut Scheduler,
    ) -> Result<(Vec<Published>, Vec<&'a ShaderBuild<'a>>)> {
        let context = scheduler.context;
        let up_to_date = context.threads.map(builds, |build| {
            if publisher.skips(build.shader()) {
                return publisher.without_outputs(build, scheduler).map(Some);
            }
            Ok(if scheduler.may_have_more_to_share(build) { None } else { publisher.current(build, scheduler) })
        });
        let up_to_date: Vec<Option<Published>> = up_to_date.into_iter().collect::<Result<_>>()?;
        let outdated = builds.iter().zip(&up_to_date).filter(|(_, published)| published.is_none());
        let outdated: Vec<&ShaderBuild> = outdated.map(|(build, _)| build).collect();
        for build in &outdated {
            publisher.check(build)?;
        }

        scheduler.explainer = Explainer::new(&outdated, context.cache());
        let plans = scheduler.plan(&outdated);
        self.settle_known_errors(publisher.project, builds, &up_to_date, &plans, scheduler)?;
        scheduler.complete(&plans)?;
        let mut results = ShaderBuild::results_of_each(&outdated, &plans, scheduler)?;
        scheduler.run_steps(&outdated, &mut results)?;
        let made = context.threads.map(outdated.iter().zip(results), |(build, groups)| {
            scheduler.explainer.finish_shader(build, &groups, context.cache());
            publisher.make(build, groups, scheduler)
        });
        let mut made = made.into_iter().collect::<Result<Vec<_>>>()?.into_iter();
        Ok((up_to_date.into_iter().filter_map(|published| published.or_else(|| made.next())).collect(), outdated))
    }

    /// Puts the compiles first that are likely to fail, if anybody gains by that. `plans` has one for each shader that
    /// is not `up_to_date`.
    fn settle_known_errors(
        &self,
        project: &Project,
        builds: &[ShaderBuild],
        up_to_date: &[Option<Published>],
        plans: &[Plan],
        scheduler: &mut Scheduler,
    ) -> Result<()> {
        if !self.fail_fast && self.on_known_errors.is_none() || !scheduler.has_compiles_left(plans) {
            return Ok(());
        }
        let mut planned = plans.iter().map(Standing::Planned);
        let standings = up_to_date.iter().filter_map(|published| match published {
            Some(Published { findings, linkage, .. }) => Some(Standing::Built { findings, linkage }),
            None => planned.next(),
        });
        let mut collector = self.collector(project);
        known_errors::collect(project, builds, &Vec::from_iter(standings), scheduler, &mut collector)?;
        let errors = collector.finish().diagnostics;
        if !errors.is_empty() {
            scheduler.stop.note_failure();
            if let Some(report) = self.on_known_errors.as_ref().filter(|_| scheduler.has_compiles_left(plans)) {
                report(&errors);
            }
        }
        Ok(())
    }
}

/// What the user should know of the outputs, whether or not this build changed them.
fn notes(builds: &[ShaderBuild], published: &[Published]) -> Vec<String> {
    let mut notes = Vec::new();
    if published.iter().any(|published| published.has_unsigned_dxil) {
        notes.push(UNSIGNED_DXIL.into());
    }
    for analyzed in builds.iter().map(|build| &build.analyzed) {
        if !analyzed.shader.extras.structs.is_empty() && !analyzed.has_known_layouts() {
            let (shader, compiler) = (&analyzed.shader.name, analyzed.backend.name());
            notes.push(format!("`{shader}` gets no host structs, since Kiln does not know {compiler}'s layouts"));
        }
    }
    notes
}
