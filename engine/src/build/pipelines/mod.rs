//! Checks between the stages of a `[[pipeline]]`.
//!
//! They work on pairs of distinct interfaces, each with the set of permutations that has it, and never on pairs of
//! permutations. Each pair of stages is a task of its own, whose result is stored until one of the two changes.

mod pair;
mod resources;

use kiln_queries::base::diagnostic::{Finding, Location};
use kiln_queries::base::digest::Digest;
use kiln_queries::stages::linkage::{Link, Side};
use pair::Pair;
use serde::{Deserialize, Serialize};

use crate::base::Context;
use crate::base::diagnostic::Occurrence;
use crate::base::error::Result;
use crate::base::records::{Kind, Record};
use crate::base::threads::Analyzer;
use crate::project::space::{DetachedSet, Set};
use crate::project::{Project, Shader};
use crate::summary::Collector;
use crate::world::{AnalyzedShader, LinkageColumns};

#[derive(Clone, Copy)]
pub(crate) struct Stage<'a> {
    pub analyzed: &'a AnalyzedShader<'a>,
    pub linkage: &'a LinkageColumns,
}

/// Two stages of a pipeline, or one stage twice.
struct Task<'a> {
    pipeline: &'a str,
    earlier: Stage<'a>,
    later: Stage<'a>,
    /// 1 if the later one follows straight after the earlier.
    distance: usize,
}

/// What is wrong between two stages.
#[derive(Serialize, Deserialize)]
struct Checked {
    /// A digest of all that the problems were worked out from.
    inputs: Digest,
    problems: Vec<Problem>,
}

impl Record for Checked {
    const KIND: Kind = Kind::StagePair;
    /// The pipeline's name, and the two shaders' output names.
    type Key = [String; 3];
}

#[derive(Serialize, Deserialize)]
struct Problem {
    finding: Finding<Location>,
    /// The pairs of permutations that have it, how many those are, and how many pairs there are.
    condition: String,
    count: u64,
    total: u64,
    /// A permutation of the later stage that has it.
    example: u64,
    /// The permutations of [`Task::blamed`] that have it.
    blamed: DetachedSet,
}

/// `stages` has one for each of the project's shaders.
pub(crate) fn check(project: &Project, stages: &[Stage], context: &Context, collector: &mut Collector) -> Result<()> {
    let _span = tracing::info_span!("pipelines").entered();
    let mut tasks = Vec::new();
    for pipeline in &project.pipelines {
        for (position, &earlier) in pipeline.stages.iter().enumerate() {
            for (distance, &later) in pipeline.stages[position..].iter().enumerate() {
                tasks.push(Task { pipeline: &pipeline.name, earlier: stages[earlier], later: stages[later], distance });
            }
        }
    }
    let results = context.threads.analyze(&tasks, |analyzer, task| task.run(analyzer, context))?;
    for (task, problems) in tasks.iter().zip(results) {
        let later = task.later.analyzed.shader;
        for Problem { finding, condition, count, total, example, blamed } in problems? {
            let reproduce = collector.command(&["kiln", "reflect", "--format", "text"], task.later.analyzed, example);
            let (shader, target) = (task.pipeline.into(), later.target.clone());
            let occurrence = Occurrence { shader, target, condition, count, total, reproduce };
            collector.add_finding(&finding, occurrence, task.blamed(), &blamed);
        }
    }
    Ok(())
}

impl Task<'_> {
    /// The stage whose permutations fail.
    fn blamed(&self) -> &Shader {
        let later = self.later.analyzed.shader;
        if later.is_left_out() { self.earlier.analyzed.shader } else { later }
    }

    fn run(&self, analyzer: &Analyzer, context: &Context) -> Result<Vec<Problem>> {
        let stages = [self.earlier, self.later];
        let [earlier_name, later_name] = stages.map(|stage| stage.analyzed.shader.output_name(""));
        let key = [self.pipeline.into(), earlier_name, later_name];
        let states =
            stages.map(|Stage { analyzed, linkage }| (analyzed.groups.inputs, &analyzed.shader.selection, linkage));
        let inputs = Digest::of(&(states, self.distance));
        if let Some(checked) = Checked::load(context.cache(), &key).filter(|checked| checked.inputs == inputs) {
            return Ok(checked.problems);
        }
        let mut pair = Pair::new(self.pipeline, self.earlier.analyzed, self.later.analyzed, analyzer)?;
        if self.distance == 0 {
            resources::between_permutations(&mut pair, self.earlier);
        } else {
            resources::between_stages(&mut pair, stages);
        }
        if self.distance == 1 {
            varyings(&mut pair, self.earlier, self.later);
        }
        let checked = Checked { inputs, problems: pair.problems(self.blamed(), context.disk()) };
        checked.save(context.cache(), &key);
        Ok(checked.problems)
    }
}

fn varyings(pair: &mut Pair, producer: Stage, consumer: Stage) {
    let consumers = pair.distinct(Side::Consumer, &consumer.linkage.ports);
    for (producer, producing) in pair.distinct(Side::Producer, &producer.linkage.ports) {
        for &(consumer, consuming) in &consumers {
            let (Some(producer), Some(consumer)) = (producer, consumer) else { continue };
            let both = pair.sets.and(producing, consuming);
            if both == Set::NONE {
                continue;
            }
            let link = Link { producer: producer.clone(), consumer: consumer.clone() };
            for mismatch in pair.analyzer.database.mismatches(link).iter() {
                pair.note(mismatch.cause.clone(), mismatch.finding.clone(), both);
            }
        }
    }
}
