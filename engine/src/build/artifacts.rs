//! A build that hands back its binaries and writes no archives.

use std::sync::Arc;

use super::compile::{Compiled, Compiles};
use super::factory::Factory;
use super::sharing::Sharing;
use super::{Target, targets};
use crate::compiler::Outcome;
use crate::error::Result;
use crate::gather::Gatherer;
use crate::output::table::Status;
use crate::{Project, Session};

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
    let sharing = Sharing::open(session, project)?;
    let targets = targets(session, project)?;
    let Session { store, workers, cache_folder, progress, .. } = session;
    let all: Vec<&Target> = targets.iter().collect();
    let mut factory =
        Factory::new(store, Compiles::new(store, cache_folder).forced(is_forced), sharing, &all, &**progress);
    let plans = factory.fill_for(&all, workers)?;
    let mut artifacts = Vec::new();
    for (target, plan) in targets.iter().zip(&plans) {
        let outcomes = target.outcomes(plan, &factory, workers)?;
        let built = outcomes.first().filter(|outcome| matches!(outcome.status, Status::Built(_)));
        artifacts.push(built.and_then(|outcome| factory.compiles.artifact(outcome.product?.compiled.as_ref()?)));
        gatherer.add(&target.swept, &outcomes.into_iter().map(|outcome| outcome.findings).collect());
    }
    factory.close(&all, &mut gatherer.summary);
    Ok(artifacts)
}
