//! Checks between the stages of a `[[pipeline]]`, between permutations and targets, and of the project's axes.
//!
//! They work on pairs of distinct interfaces, each with the set of permutations that has it, and never on pairs of
//! permutations. Each pair of stages is an inspection of its own, whose result is stored until one of the two changes.

mod axes;
mod layouts;
mod pair;
mod registers;
mod resources;
mod varyings;

use std::collections::BTreeSet;

use kiln_queries::base::diagnostic::{Finding, Lint, Location};
use kiln_queries::base::digest::Digest;
use kiln_queries::base::options;
use kiln_queries::stages::linkage::Side;
use layouts::Across;
use pair::Pair;
use serde::{Deserialize, Serialize};

use crate::base::Context;
use crate::base::diagnostic::Occurrence;
use crate::base::error::Result;
use crate::base::memo::Memo;
use crate::base::records::Kind;
use crate::base::threads::Analyzer;
use crate::project::space::DetachedSet;
use crate::project::{Project, Shader};
use crate::summary::{Collector, check_command};
use crate::world::{AnalyzedShader, LinkageColumns};

const SIDES: [Side; 2] = [Side::Producer, Side::Consumer];

#[derive(Clone, Copy)]
pub(crate) struct Stage<'a> {
    pub analyzed: &'a AnalyzedShader<'a>,
    pub linkage: &'a LinkageColumns,
}

/// Two stages of a pipeline, one shader for two targets, or one shader twice.
#[derive(Clone, Copy)]
struct Inspection<'a> {
    /// The pipeline's name, or the shader's.
    name: &'a str,
    earlier: Stage<'a>,
    later: Stage<'a>,
    /// The indices of the two shaders in the project.
    shaders: [usize; 2],
    check: Check,
}

#[derive(Clone, Copy, Serialize)]
enum Check {
    /// The distance is 1 if the later stage follows straight after the earlier, and 0 if they are the same shader.
    Linkage {
        distance: usize,
    },
    Layouts(Across),
}

/// Where the stages' linkage comes from. An inspection remembers its last result for each.
#[derive(Clone, Copy, Serialize)]
pub(crate) enum Evidence {
    Predicted,
    /// Some groups have been compiled, and a build is under way.
    PartlyBuilt,
    Built,
}

/// What is wrong between two stages.
impl Memo for Vec<Problem> {
    const KIND: Kind = Kind::StagePair;
    /// A digest of the inspection's name, its check, its evidence, and the two shaders' output names.
    type Key = Digest;
}

#[derive(Serialize, Deserialize)]
struct Problem {
    finding: Finding<Location>,
    /// The pairs of permutations that have it, how many those are, and how many pairs there are.
    condition: String,
    count: u64,
    total: u64,
    /// The first of those pairs.
    example: [u64; 2],
    /// The permutations of [`Inspection::blamed`] that have it.
    blamed: DetachedSet,
}

/// A problem that is an error, and the inspection that found it.
pub(crate) struct Mismatch<'a> {
    inspection: Inspection<'a>,
    problem: Problem,
}

impl Mismatch<'_> {
    /// For each of the two stages, the index of its shader and a permutation that shows the mismatch.
    pub fn examples(&self) -> [(usize, u64); 2] {
        [0, 1].map(|side| (self.inspection.shaders[side], self.problem.example[side]))
    }

    /// Whether both have the same finding for the same first pair of permutations.
    pub fn is_same_as(&self, other: &Mismatch) -> bool {
        self.examples() == other.examples() && self.problem.finding == other.problem.finding
    }

    pub fn report(self, collector: &mut Collector) {
        self.inspection.report(self.problem, collector);
    }
}

/// `stages` has one for each of the project's shaders.
pub(crate) fn check(
    project: &Project,
    stages: &[Stage],
    evidence: Evidence,
    context: &Context,
    collector: &mut Collector,
) -> Result<()> {
    let _span = tracing::info_span!("pipelines").entered();
    axes::check(stages, collector);
    for (inspection, problem) in run_all(&inspections(project, stages), evidence, context)? {
        inspection.report(problem, collector);
    }
    Ok(())
}

/// The errors within the project's pipelines.
pub(crate) fn mismatches<'a>(
    project: &'a Project,
    stages: &[Stage<'a>],
    evidence: Evidence,
    context: &Context,
) -> Result<Vec<Mismatch<'a>>> {
    let mut inspections = inspections(project, stages);
    inspections.retain(|inspection| {
        matches!(inspection.check, Check::Linkage { .. }) && inspection.later.analyzed.shader.is_linked
    });
    let problems = run_all(&inspections, evidence, context)?.into_iter();
    let errors = problems.filter(|(inspection, problem)| inspection.blamed().levels.is_error(&problem.finding));
    Ok(errors.map(|(inspection, problem)| Mismatch { inspection, problem }).collect())
}

fn run_all<'a>(
    inspections: &[Inspection<'a>],
    evidence: Evidence,
    context: &Context,
) -> Result<Vec<(Inspection<'a>, Problem)>> {
    let results =
        context.threads.analyze(inspections, |analyzer, inspection| inspection.run(evidence, analyzer, context))?;
    let mut all = Vec::new();
    for (inspection, problems) in inspections.iter().zip(results) {
        all.extend(problems?.into_iter().map(|problem| (*inspection, problem)));
    }
    Ok(all)
}

fn inspections<'a>(project: &'a Project, stages: &[Stage<'a>]) -> Vec<Inspection<'a>> {
    let mut inspections = Vec::new();
    let mut add = |name, earlier: usize, later: usize, check| {
        let shaders = [earlier, later];
        let (earlier, later) = (stages[earlier], stages[later]);
        if [earlier, later].iter().all(|stage| stage.analyzed.shader.is_left_out()) {
            return;
        }
        if matches!(check, Check::Linkage { .. }) || layouts::may_differ([earlier.analyzed, later.analyzed]) {
            inspections.push(Inspection { name, earlier, later, shaders, check });
        }
    };
    for pipeline in &project.pipelines {
        for (position, &earlier) in pipeline.stages.iter().enumerate() {
            for (distance, &later) in pipeline.stages[position..].iter().enumerate() {
                add(&pipeline.name, earlier, later, Check::Linkage { distance });
                if distance > 0 {
                    add(&pipeline.name, earlier, later, Check::Layouts(Across::Stages));
                }
            }
        }
    }
    let mut first_targets = rustc_hash::FxHashMap::default();
    for (index, shader) in project.shaders.iter().enumerate().filter(|(_, shader)| !shader.is_left_out()) {
        add(&shader.name, index, index, Check::Layouts(Across::Permutations));
        if !shader.is_linked && stages[index].linkage.registers.distinct().len() > 1 {
            add(&shader.name, index, index, Check::Linkage { distance: 0 });
        }
        let first = *first_targets.entry(&shader.name).or_insert(index);
        if first != index {
            add(&shader.name, first, index, Check::Layouts(Across::Targets));
        }
    }
    inspections
}

impl Inspection<'_> {
    /// The stage whose permutations fail.
    fn blamed(&self) -> &Shader {
        let later = self.later.analyzed.shader;
        if later.is_left_out() { self.earlier.analyzed.shader } else { later }
    }

    fn run(&self, evidence: Evidence, analyzer: &Analyzer, context: &Context) -> Result<Vec<Problem>> {
        let stages = [self.earlier, self.later];
        let key =
            Digest::of(&(self.name, self.check, evidence, stages.map(|stage| stage.analyzed.shader.output_name(""))));
        let states =
            stages.map(|Stage { analyzed, linkage }| (analyzed.groups.tokens, &analyzed.shader.selection, linkage));
        // An edit that only moves lines leaves this the same.
        let inputs = Digest::of(&states);
        let is_unchanged = |path: &str, state| context.sources().state(path) == state;
        if let Some(problems) = Vec::recall(context.cache(), &key, inputs, is_unchanged) {
            return Ok(problems);
        }
        let mut pair = Pair::new(self.name, self.earlier.analyzed, self.later.analyzed, analyzer)?;
        match self.check {
            Check::Linkage { distance: 0 } => registers::between_permutations(&mut pair, self.earlier),
            Check::Linkage { distance } => {
                registers::between_stages(&mut pair, stages);
                resources::between_stages(&mut pair, stages);
                // The hull shader decides which primitives a geometry shader gets from the domain shader.
                let kinds = stages.map(|stage| stage.analyzed.shader.line.options.profile.stage());
                if distance == 1 || kinds == [Some(options::Stage::Hull), Some(options::Stage::Geometry)] {
                    varyings::check(&mut pair, self.earlier, self.later);
                }
            }
            Check::Layouts(across) => layouts::check(&mut pair, across, stages.map(|stage| stage.analyzed)),
        }
        let problems = pair.problems(self.blamed(), context.sources());
        // Any edit of a file that the problems show may move those lines.
        let shown: BTreeSet<&String> =
            problems.iter().flat_map(|problem| &problem.finding.labels).map(|(at, _)| &at.file).collect();
        let shown: Vec<_> = shown.into_iter().map(|path| (path.clone(), context.sources().state(path))).collect();
        problems.remember(context.cache(), &key, inputs, &shown);
        Ok(problems)
    }

    fn report(&self, problem: Problem, collector: &mut Collector) {
        let Problem { finding, condition, count, total, example, blamed } = problem;
        let later = self.later.analyzed.shader;
        // No one permutation shows a difference between several.
        let reproduce = match finding.lint {
            Lint::LayoutDiffers | Lint::UnstableRegister => check_command(later),
            _ => collector.command(&["kiln", "reflect", "--format", "text"], self.later.analyzed, example[1]),
        };
        let (shader, target) = (self.name.into(), later.target.clone());
        let occurrence = Occurrence { shader, target, condition, count, total, is_sampled: false, reproduce };
        collector.add_finding(&finding, occurrence, self.blamed(), &blamed);
    }
}
