//! A build that hands back its results and writes no archives.

use super::Session;
use crate::base::error::Result;
use crate::build::why::Explainer;
use crate::build::{Bytes, Scheduler, ShaderBuild};
use crate::project::Project;
use crate::summary::Summary;
use crate::toolchain::CompileResult;

pub(crate) struct CompileEach<'a> {
    /// What `kiln why` finds this run by.
    pub name: &'a str,
    /// Whether everything is compiled again, whatever is stored.
    pub is_forced: bool,
    pub stops_at_failure: bool,
}

impl Session {
    /// Each shader must have one permutation. Returns the result of each, unless it failed.
    pub(crate) fn compile_each(
        &mut self,
        project: &Project,
        options: &CompileEach,
    ) -> Result<(Summary, Vec<Option<CompileResult<Bytes>>>)> {
        let mut results = Vec::new();
        let summary = self.run(project, |session, collector| {
            let sharing = session.open_remote(project)?;
            let builds = session.prepare(project, project.coverages())?;
            let builds: Vec<&ShaderBuild> = builds.iter().collect();
            let (mut scheduler, cache) = (Scheduler::new(&session.context, sharing), session.context.cache());
            scheduler.is_forced = options.is_forced;
            scheduler.stop.is_wanted = options.stops_at_failure;
            scheduler.explainer = Explainer::new(&builds, cache);
            let plans = scheduler.plan(&builds);
            scheduler.complete(&plans)?;
            for (build, groups) in builds.iter().zip(ShaderBuild::results_of_each(&builds, &plans, &scheduler)?) {
                scheduler.explainer.finish_shader(build, &groups, cache);
                let built = groups.first().filter(|group| group.binary().is_some());
                results.push(built.and_then(|group| scheduler.results.with_bytes(group.read_back?.result()?)));
                collector.add_shader(&build.analyzed, &groups.into_iter().map(|group| group.findings).collect());
            }
            scheduler.explainer.finish(vec![options.name.into()], &[], cache);
            scheduler.finish(&builds, &mut collector.summary);
            Ok(())
        })?;
        Ok((summary, results))
    }
}
