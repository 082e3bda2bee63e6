//! The steps of `kiln build`, in order.

use std::collections::BTreeMap;

use super::Session;
use crate::base::error::Result;
use crate::build::pipelines::{self, Stage};
use crate::build::why::project_key;
use crate::build::{GroupResult, Scheduler, ShaderBuild, modules};
use crate::project::Project;
use crate::publish::output_list::{OutputList, remove_leftovers};
use crate::publish::shader::{Published, check_outputs};
use crate::publish::{self, Salvage, TargetFiles};
use crate::summary::Collector;

impl Session {
    pub(super) fn build_and_publish(&mut self, project: &Project, collector: &mut Collector) -> Result<()> {
        let sharing = self.open_remote(project)?;
        let mut output_list = OutputList::read(project, self.context.cache());
        let lowered = modules::lower_all(project, &self.context, collector)?;
        let mut outputs = publish::modules::write_all(project, &lowered, &output_list)?;

        let builds = self.prepare(project)?;
        let (context, cache) = (&self.context, self.context.cache());
        collector.summary.dependencies.add_files(builds.iter().flat_map(|build| build.compiler.files()));
        let mut up_to_date = context.threads.map(&builds, |build| {
            if let Some(left_out) = Published::left_out(build, project, &output_list) {
                return Some(left_out);
            }
            let has_more_to_share = sharing.as_ref().is_some_and(|sharing| sharing.may_lack_compiles_of(build, cache));
            if has_more_to_share { None } else { Published::current(build, project, self.keep_stale, cache) }
        });
        Published::forget_those_without_pdbs(&mut up_to_date);
        let outdated: Vec<&ShaderBuild> = builds
            .iter()
            .zip(&up_to_date)
            .filter(|(_, published)| published.is_none())
            .map(|(build, _)| build)
            .collect();
        for build in &outdated {
            check_outputs(build, project, &mut output_list)?;
        }

        let salvage = Salvage::new(project, &outdated);
        let mut scheduler = Scheduler::new(context, sharing);
        scheduler.earlier = Some(&salvage);
        scheduler.stops_at_failure = self.fail_fast;
        let plans = scheduler.build(&outdated)?;
        let results = ShaderBuild::results_of_each(&outdated, &plans, &scheduler)?;
        let published = self.publish(project, &builds, up_to_date, results, &scheduler, &mut output_list)?;

        let mut linkages = Vec::new();
        for (build, published) in builds.iter().zip(published) {
            collector.add_shader(&build.analyzed, &published.findings);
            linkages.push(published.linkage);
            outputs.extend(published.outputs);
        }
        scheduler.explainer.finish(project_key(project), cache);
        publish::headers::write_all(project, &output_list, &mut outputs)?;
        let mut files = TargetFiles { project, output_list: &output_list, cache, outputs: &mut outputs };
        collector.summary.notes.extend(publish::structs::write_all(&mut files, &builds, &scheduler)?);
        publish::pack::write_all(&mut files, &context.threads)?;
        remove_leftovers(project, &output_list, &outputs, cache);
        collector.summary.changed = Some(output_list.into_changed());
        scheduler.finish(&outdated, &mut collector.summary);

        let stages: Vec<Stage> =
            builds.iter().zip(&linkages).map(|(build, linkage)| Stage { analyzed: &build.analyzed, linkage }).collect();
        pipelines::check(project, &stages, context, collector)
    }

    /// Writes the outputs of each shader that is not `up_to_date`. `results` has a list for each of those.
    fn publish(
        &self,
        project: &Project,
        builds: &[ShaderBuild],
        mut up_to_date: Vec<Option<Published>>,
        results: Vec<Vec<GroupResult>>,
        scheduler: &Scheduler,
        output_list: &mut OutputList,
    ) -> Result<Vec<Published>> {
        let (cache, keeps_stale) = (self.context.cache(), self.keep_stale);
        let write = |index: usize, groups: Vec<GroupResult>, output_list: &OutputList| {
            scheduler.explainer.finish_shader(&builds[index], &groups, cache);
            Published::write(&builds[index], groups, &scheduler.results, project, output_list, keeps_stale, cache)
        };
        let outdated = (0..builds.len()).filter(|&index| up_to_date[index].is_none());
        let (mut with_pdbs, others): (BTreeMap<_, _>, BTreeMap<_, _>) =
            outdated.zip(results).partition(|(_, groups)| groups.iter().any(GroupResult::has_pdb));
        for (index, written) in
            self.context.threads.map(others, |(index, groups)| (index, write(index, groups, output_list)))
        {
            up_to_date[index] = Some(written?);
        }
        // Shaders with the same bytecode share a PDB. The last of them writes it, so these take turns from the end.
        for (index, published) in up_to_date.iter_mut().enumerate().rev() {
            if let Some(groups) = with_pdbs.remove(&index) {
                *published = Some(write(index, groups, output_list)?);
            }
            if let Some(published) = published {
                output_list.add_pdbs(&published.outputs);
            }
        }
        Ok(up_to_date.into_iter().flatten().collect())
    }
}
