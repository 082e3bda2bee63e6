//! A build that hands back its binaries and writes no archives.

use std::sync::Arc;

use kiln_queries::digest::Digest;

use super::compile::{Compiled, Compiles};
use super::product::{Factory, Order};
use super::{Target, fallback};
use crate::compiler::Outcome;
use crate::error::Result;
use crate::output::table::Status;
use crate::summary::Gatherer;
use crate::{Project, Session, world};

/// What the compiler made of one permutation.
pub(crate) struct Artifact {
    pub binary: Arc<[u8]>,
    /// The PDB's name and content.
    pub debug: Option<(String, Arc<[u8]>)>,
}

impl Artifact {
    pub fn of(outcome: &Outcome) -> Option<Self> {
        let debug = outcome.debug.as_ref().map(|(name, bytes)| (name.clone(), bytes.as_slice().into()));
        Some(Self { binary: outcome.binary.as_deref()?.into(), debug })
    }
}

impl Compiles<'_> {
    pub fn artifact(&self, compiled: &Compiled) -> Option<Artifact> {
        let debug = compiled.debug.as_ref().and_then(|(name, digest)| Some((name.clone(), self.blob(*digest)?)));
        Some(Artifact { binary: self.blob(compiled.binary?)?, debug })
    }
}

/// For each sweep, which must have one permutation, its artifact unless it failed.
pub(crate) fn artifacts(
    session: &mut Session,
    project: &Project,
    is_forced: bool,
    gatherer: &mut Gatherer,
) -> Result<Vec<Option<Artifact>>> {
    let Session { store, workers, toolchains, cache_folder, progress, .. } = session;
    let toolchains = toolchains.for_project(project, store)?;
    let jobs =
        project.sweeps.iter().zip(&toolchains).map(|(sweep, it)| (sweep, sweep.job(it.predefined(sweep, store))));
    let swept = world::explore(jobs.collect(), workers, store, &**progress)?;
    let targets = swept.into_iter().zip(toolchains).map(|(swept, toolchain)| Target {
        compiler_key: Digest::of(&(toolchain.identity, swept.sweep.flags())),
        levels: &project.levels,
        swept,
        toolchain,
    });
    let targets: Vec<Target> = targets.collect();
    let compiles = Compiles::new(store, cache_folder).forced(is_forced);
    let mut factory = Factory { store, compiles, products: Default::default(), progress: &**progress };
    let plans: Vec<Vec<Option<Order>>> = targets.iter().map(Target::plan).collect();
    let orders = || plans.iter().flatten().flatten();
    factory.fill(orders().copied().collect(), workers)?;
    factory.fill(orders().filter_map(|order| fallback(order, &factory)).collect(), workers)?;

    let mut artifacts = Vec::new();
    for (target, plan) in targets.iter().zip(&plans) {
        let outcomes = target.outcomes(plan, &factory, workers)?;
        let built = outcomes.first().filter(|outcome| matches!(outcome.status, Status::Built(_)));
        artifacts.push(built.and_then(|outcome| factory.compiles.artifact(outcome.product?.compiled.as_ref()?)));
        gatherer.add(&target.swept, &outcomes.into_iter().map(|outcome| outcome.findings).collect());
    }
    gatherer.summary.compiled = factory.compiles.count();
    gatherer.summary.notes.extend(factory.compiles.notes);
    Ok(artifacts)
}
