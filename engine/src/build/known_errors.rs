//! Finds out, before the bulk of the compiles, which errors a build will have.
//!
//! The compiler has the last word, so a predicted error is not shown as it is. One group that has it is compiled
//! first, as its *witness*. If the compiler agrees, the error is known for all the groups with the same prediction.

use indexmap::IndexMap;
use kiln_queries::base::diagnostic::{Finding, Location};

use super::pipelines::{self, Evidence, Mismatch, Stage};
use super::verdict::share_a_line;
use super::{GroupResult, Plan, Scheduler, ShaderBuild, Task};
use crate::base::error::Result;
use crate::project::Project;
use crate::summary::Collector;
use crate::world::{Column, Findings, GroupId, LinkageColumns};

/// How far one shader's build has come.
#[derive(Clone, Copy)]
pub(crate) enum Standing<'a> {
    /// Its outputs are up to date, and the last build gave it these columns.
    Built {
        findings: &'a Column<Findings>,
        linkage: &'a LinkageColumns,
    },
    Planned(&'a Plan<'a>),
}

/// The selected groups of one shader that wait for a compile, by the errors that are predicted for them. The first
/// group of each is the witness.
type Suspects<'a> = IndexMap<Vec<&'a Finding<Location>>, Vec<GroupId>>;

/// Compiles the witnesses, and gives `collector` the errors that are known then. `standings` has one for each shader.
pub(crate) fn collect(
    project: &Project,
    builds: &[ShaderBuild],
    standings: &[Standing],
    scheduler: &mut Scheduler,
    collector: &mut Collector,
) -> Result<()> {
    let task_of = |(shader, permutation): (usize, u64)| match standings[shader] {
        Standing::Planned(plan) => plan[builds[shader].analyzed.group_of(permutation)?.index()],
        Standing::Built { .. } => None,
    };
    let predicted = builds.iter().map(|build| &build.analyzed.groups.columns.linkage);
    let predicted = mismatches(project, builds, predicted, Evidence::Predicted, scheduler)?;
    let mut first: Vec<Task> = predicted.iter().flat_map(Mismatch::examples).filter_map(task_of).collect();
    let mut all_suspects = Vec::new();
    for (build, standing) in builds.iter().zip(standings) {
        let Standing::Planned(plan) = standing else {
            all_suspects.push(Suspects::default());
            continue;
        };
        let suspects = suspects(build, plan, scheduler);
        first.extend(suspects.values().filter_map(|groups| plan[groups[0].index()]));
        first.extend(plan.iter().flatten().filter(|task| task.is_selected && scheduler.fallback(task).is_some()));
        all_suspects.push(suspects);
    }
    scheduler.settle(&first)?;

    let mut linkages = Vec::new();
    for ((build, standing), suspects) in builds.iter().zip(standings).zip(&all_suspects) {
        let errors = match *standing {
            Standing::Built { findings, linkage } => {
                linkages.extend((!predicted.is_empty()).then(|| linkage.clone()));
                if findings.distinct().flatten().any(|finding| build.shader().levels.is_error(finding)) {
                    build.analyzed.groups.ids().map(|group| errors_in(&findings[group], build)).collect()
                } else {
                    Vec::new()
                }
            }
            Standing::Planned(plan) if predicted.is_empty() && !may_have_errors(plan, scheduler) => Vec::new(),
            Standing::Planned(plan) => {
                let results = ShaderBuild::results_of_each(&[build], std::slice::from_ref(plan), scheduler)?;
                let results = results.into_iter().next().unwrap_or_default();
                linkages.extend((!predicted.is_empty()).then(|| build.linkage(&results)));
                known_errors(build, plan, &results, suspects)
            }
        };
        collector.add_shader(&build.analyzed, &errors.into_iter().collect());
    }
    if !predicted.is_empty() {
        let built = mismatches(project, builds, linkages.iter(), Evidence::PartlyBuilt, scheduler)?;
        // A stage that is left out is never compiled, so its prediction is all that the build will have.
        let is_compiled = |task: Task| !task.is_selected || scheduler.read_back(&task).is_some();
        for mismatch in predicted {
            if mismatch.examples().into_iter().filter_map(task_of).all(is_compiled)
                && built.iter().any(|found| found.is_same_as(&mismatch))
            {
                mismatch.report(collector);
            }
        }
    }
    Ok(())
}

fn mismatches<'a>(
    project: &'a Project,
    builds: &'a [ShaderBuild],
    linkages: impl Iterator<Item = &'a LinkageColumns>,
    evidence: Evidence,
    scheduler: &Scheduler,
) -> Result<Vec<Mismatch<'a>>> {
    if project.pipelines.is_empty() {
        return Ok(Vec::new());
    }
    let stages = builds.iter().zip(linkages).map(|(build, linkage)| Stage { analyzed: &build.analyzed, linkage });
    pipelines::mismatches(project, &Vec::from_iter(stages), evidence, scheduler.context)
}

fn suspects<'a>(build: &'a ShaderBuild, plan: &Plan, scheduler: &Scheduler) -> Suspects<'a> {
    let mut suspects = Suspects::new();
    for (findings, mut groups) in build.analyzed.groups.findings.by_value() {
        let errors: Vec<_> = findings.iter().filter(|finding| build.shader().levels.is_error(finding)).collect();
        if errors.is_empty() {
            continue;
        }
        groups.retain(|group| {
            plan[group.index()].is_some_and(|task| task.is_selected && scheduler.read_back(&task).is_none())
        });
        if !groups.is_empty() {
            suspects.entry(errors).or_default().extend(groups);
        }
    }
    suspects
}

/// It spares a cold build of a sound shader the look at each group.
fn may_have_errors(plan: &Plan, scheduler: &Scheduler) -> bool {
    plan.iter().any(|task| task.is_none_or(|task| scheduler.read_back(&task).is_some()))
}

fn errors_in(findings: &Findings, build: &ShaderBuild) -> Findings {
    findings.iter().filter(|finding| build.shader().levels.is_error(finding)).cloned().collect()
}

/// For each group, the errors that need no further compile.
fn known_errors(build: &ShaderBuild, plan: &Plan, results: &[GroupResult], suspects: &Suspects) -> Vec<Findings> {
    let settled = |(task, result): (&Option<Task>, &GroupResult)| match (task, result.read_back) {
        (Some(_), None) => Findings::new(),
        _ => errors_in(&result.findings, build),
    };
    let mut errors: Vec<Findings> = plan.iter().zip(results).map(settled).collect();
    for (predicted, groups) in suspects.iter().filter(|(_, groups)| groups.len() > 1) {
        // The witness may have other errors too, and nothing tells yet who shares those.
        let mut confirmed = errors[groups[0].index()].clone();
        confirmed.retain(|error| predicted.iter().any(|&it| it == error || share_a_line(it, error)));
        for group in groups {
            errors[group.index()].clone_from(&confirmed);
        }
    }
    errors
}
