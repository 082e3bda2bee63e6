//! Compiles slices and their original sources, and compares what comes out.
//!
//! It also compiles a second member of each group, since a build gives the whole group one binary.

use indexmap::IndexMap;
use kiln_queries::formats::container::comparison::{BufferShapes, Comparison, Likeness, UnusedVariables, compare};
use kiln_queries::stages::trim;

use super::shader::Plan;
use super::{Bytes, ReadBack, Scheduler, ShaderBuild, Task};
use crate::base::error::Result;
use crate::summary::{Collector, Difference, Verification};
use crate::world::{Findings, GroupId};

/// One group to verify.
#[derive(Clone, Copy)]
struct Case<'a> {
    task: Task<'a>,
    second_member: Option<Task<'a>>,
}

impl Case<'_> {
    fn has_something_to_compare(&self) -> bool {
        !self.task.is_original || self.second_member.is_some()
    }
}

/// What came of one group.
struct Judgement {
    verdict: Verdict,
    has_second_member: bool,
}

enum Verdict {
    Compared(Comparison),
    /// What the compiler said of the original, or how it failed on it.
    OriginalFails(Findings),
    /// The group's binary is not what the original of its second member gives.
    WronglyGrouped {
        member: String,
        parts: Vec<String>,
        errors: Findings,
    },
    Skipped,
}

/// The groups of one shader that differ in the same way.
#[derive(Default)]
struct Unlike {
    groups: Vec<GroupId>,
    member: Option<String>,
}

pub(crate) fn verify(
    builds: &[ShaderBuild],
    sample: Option<usize>,
    mut scheduler: Scheduler,
    collector: &mut Collector,
) -> Result<()> {
    let cases = choose_cases(builds, sample);
    let plans: Vec<Plan> =
        cases.iter().map(|cases| cases.iter().map(|case| case.map(|case| case.task)).collect()).collect();
    let chosen = cases.iter().flatten().flatten();
    let needed = chosen.flat_map(|case| [Some(case.task), Some(case.task.original()), case.second_member]);
    scheduler.run(needed.flatten().collect())?;

    let (mut verification, mut differences) = (Verification::default(), Vec::new());
    let results = ShaderBuild::results_of_each(&Vec::from_iter(builds), &plans, &scheduler)?;
    for ((build, cases), results) in builds.iter().zip(&cases).zip(results) {
        let judgements = scheduler.context.threads.map(cases, |case| case.as_ref().map(|case| judge(case, &scheduler)));
        let mut findings: Vec<Findings> = results.into_iter().map(|result| result.findings).collect();
        let mut unlike: IndexMap<Comparison, Unlike> = IndexMap::new();
        for (group, judgement) in build.analyzed.groups.ids().zip(judgements) {
            let Some(Judgement { verdict, has_second_member }) = judgement else { continue };
            *verification.counter(&verdict) += 1;
            verification.second_members += u64::from(has_second_member);
            match verdict {
                Verdict::Compared(comparison) if comparison.likeness != Likeness::Identical => {
                    unlike.entry(comparison).or_default().groups.push(group);
                }
                Verdict::WronglyGrouped { member, mut parts, errors } => {
                    parts.insert(0, "grouping".into());
                    let unlike = unlike.entry(Comparison { likeness: Likeness::Mismatch, parts }).or_default();
                    unlike.groups.push(group);
                    unlike.member.get_or_insert(member);
                    findings[group.index()].extend(errors);
                }
                Verdict::OriginalFails(errors) => findings[group.index()].extend(errors),
                _ => {}
            }
        }
        let chosen: Vec<GroupId> = cases.iter().flatten().map(|case| case.task.group).collect();
        let sampled = sample.map(|_| chosen.as_slice());
        collector.add_sampled_shader(&build.analyzed, &findings.into_iter().collect(), sampled);
        for (Comparison { likeness, parts }, Unlike { groups, member }) in unlike {
            let occurrence = collector.occurrence_in(&build.analyzed, &groups, sampled, &["kiln", "slice"]);
            differences.push((likeness, Difference { kind: kind_name(likeness), parts, member, occurrence }));
        }
    }
    differences.sort_by_key(|(likeness, _)| std::cmp::Reverse(*likeness));
    verification.differences = differences.into_iter().map(|(_, difference)| difference).collect();
    collector.summary.verification = Some(verification);
    scheduler.finish(&[], &mut collector.summary);
    Ok(())
}

/// For each group of each shader, its case, or None if it is left out. Takes all selected groups, or `sample` of those
/// with something to compare. The same source gives the same sample.
fn choose_cases<'a>(builds: &'a [ShaderBuild<'a>], sample: Option<usize>) -> Vec<Vec<Option<Case<'a>>>> {
    let mut selected: Vec<(usize, Task)> = Vec::new();
    for (shader, build) in builds.iter().enumerate() {
        selected.extend(build.plan().into_iter().flatten().filter(|task| task.is_selected).map(|task| (shader, task)));
    }
    if sample.is_some() {
        selected.sort_by_cached_key(|(_, task)| task.original().key);
    }
    let chosen = selected
        .into_iter()
        .map(|(shader, task)| (shader, Case { task, second_member: task.second_member() }))
        .filter(|(_, case)| sample.is_none() || case.has_something_to_compare())
        .take(sample.unwrap_or(usize::MAX));
    let mut cases: Vec<_> = builds.iter().map(|build| vec![None; build.analyzed.groups.len()]).collect();
    for (shader, case) in chosen {
        cases[shader][case.task.group.index()] = Some(case);
    }
    cases
}

/// A second member changes the verdict only if it shows a fault, so the other counts speak of slices alone.
fn judge(Case { task, second_member }: &Case, scheduler: &Scheduler) -> Judgement {
    let verdict = judge_slice(task, scheduler);
    let is_settled = match &verdict {
        Verdict::Compared(comparison) => comparison.likeness == Likeness::Mismatch,
        Verdict::OriginalFails(_) => true,
        Verdict::WronglyGrouped { .. } | Verdict::Skipped => false,
    };
    let built = binary(&scheduler.fallback(task).unwrap_or(*task), scheduler);
    match (built, second_member) {
        (Some(built), Some(member)) if !is_settled => {
            Judgement { verdict: judge_member(&built, member, scheduler).unwrap_or(verdict), has_second_member: true }
        }
        _ => Judgement { verdict, has_second_member: false },
    }
}

fn judge_slice(task: &Task, scheduler: &Scheduler) -> Verdict {
    if task.is_original {
        return Verdict::Skipped;
    }
    let Some(slice) = binary(task, scheduler) else { return Verdict::Skipped };
    if let Some(original) = binary(&task.original(), scheduler) {
        return Verdict::Compared(compare_for(task, &slice, &original));
    }
    let help = "the slice compiles, so `kiln build` does not see this; DXC on the whole file does";
    Verdict::OriginalFails(errors(&task.original(), scheduler, help))
}

/// None if the group's binary is right for this member too.
fn judge_member(built: &[u8], member: &Task, scheduler: &Scheduler) -> Option<Verdict> {
    let macros = member.build.shader().space.defines(member.index).map(|(name, value)| format!("{name}={value}"));
    let name = macros.collect::<Vec<_>>().join(" ");
    let name = if name.is_empty() { "no axis defined".into() } else { name };
    let Some(original) = binary(member, scheduler) else {
        let help = format!("this is for {name}, which `kiln build` gives the binary of another permutation");
        let errors = errors(member, scheduler, &help);
        // A compiler that crashed has said nothing about the grouping.
        if !scheduler.read_back(member).is_some_and(ReadBack::was_refused) {
            return Some(Verdict::OriginalFails(errors));
        }
        return Some(Verdict::WronglyGrouped { member: name, parts: vec!["does not compile".into()], errors });
    };
    let Comparison { likeness, parts } = compare_for(member, built, &original);
    (likeness == Likeness::Mismatch).then(|| Verdict::WronglyGrouped { member: name, parts, errors: Vec::new() })
}

fn binary(task: &Task, scheduler: &Scheduler) -> Option<Bytes> {
    scheduler.results.blob(scheduler.read_back(task)?.binary()?)
}

fn errors(task: &Task, scheduler: &Scheduler, help: &str) -> Findings {
    let findings = scheduler.read_back(task).into_iter().flat_map(|read_back| &read_back.placed);
    findings.filter(|finding| finding.is_error()).map(|finding| finding.clone().help(help)).collect()
}

fn compare_for(task: &Task, built: &[u8], original: &[u8]) -> Comparison {
    let shader = task.build.shader();
    let preserves = shader.flags().iter().any(|flag| flag.trim_start_matches(['-', '/']) == "fspv-preserve-interface");
    let unused = if preserves { UnusedVariables::Count } else { UnusedVariables::Ignore };
    let shapes = if trim::pads_buffers(&shader.line.options) { BufferShapes::Ignore } else { BufferShapes::Count };
    compare(built, original, unused, shapes)
}

impl Verification {
    fn counter(&mut self, verdict: &Verdict) -> &mut u64 {
        match verdict {
            Verdict::Compared(comparison) => match comparison.likeness {
                Likeness::Identical => &mut self.identical,
                Likeness::SameCode => &mut self.same_code,
                Likeness::SameInterface => &mut self.same_interface,
                Likeness::Mismatch => &mut self.mismatched,
            },
            Verdict::WronglyGrouped { .. } => &mut self.mismatched,
            Verdict::OriginalFails(_) => &mut self.hidden_errors,
            Verdict::Skipped => &mut self.skipped,
        }
    }
}

fn kind_name(likeness: Likeness) -> &'static str {
    match likeness {
        Likeness::Identical | Likeness::SameCode => "same_code",
        Likeness::SameInterface => "same_interface",
        Likeness::Mismatch => "mismatched",
    }
}
