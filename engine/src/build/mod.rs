//! From analyzed groups to archives.
//!
//! Each distinct slice is compiled once. If the compiler refuses a slice, it gets the original source: either its
//! errors are the ones to show, or its output is used with a warning.

mod artifacts;
mod compile;
mod factory;
mod messages;
mod order;
mod product;
mod publish;
pub(crate) mod recall;
mod request;
mod sharing;
mod target;
mod tokens;
mod toolchain;
mod verdict;
pub(crate) mod verify;
pub(crate) mod why;

pub(crate) use artifacts::{Artifact, artifacts};
pub(crate) use compile::Compiles;
use factory::Factory;
use publish::Built;
use sharing::Sharing;
use target::{GroupResult, Target, targets};
pub(crate) use toolchain::Toolchains;

use crate::error::Result;
use crate::gather::Gatherer;
use crate::output::leftovers::{self, Outputs};
use crate::output::{header, table};
use crate::{Project, Session, lowering, pipeline};

pub(crate) fn build(session: &mut Session, project: &Project, gatherer: &mut Gatherer) -> Result<()> {
    let (sharing, mut outputs) = (Sharing::open(session, project)?, Outputs::new());
    lowering::run(project, Some(&mut outputs), &mut session.workers, gatherer)?;
    let targets = targets(session, project)?;
    gatherer.summary.dependencies.add_files(targets.iter().flat_map(|target| target.toolchain.files()));
    let Session { store, workers, cache_folder, progress, .. } = session;
    let is_owed = |target: &Target| sharing.as_ref().is_some_and(|sharing| sharing.is_owed(target, store));
    let current = workers.each(&targets, |target| {
        Built::skipped(target, project).or_else(|| Built::current(target, project, store).filter(|_| !is_owed(target)))
    });
    let outdated: Vec<&Target> =
        targets.iter().zip(&current).filter(|(_, built)| built.is_none()).map(|(target, _)| target).collect();

    // A table that will not fit is refused before the compiles, not after.
    for Target { swept, .. } in &outdated {
        table::lengths(swept.sweep, swept.groups.cubes.iter().copied())?;
    }

    let mut factory = Factory::new(store, Compiles::new(store, cache_folder), sharing, &outdated, &**progress);
    let plans = factory.fill_for(&outdated, workers)?;

    let (mut plans, mut linkages) = (plans.iter(), Vec::new());
    for (target, built) in targets.iter().zip(current) {
        let built = match built {
            Some(built) => built,
            None => {
                let outcomes = target.outcomes(plans.next().map_or(&[], Vec::as_slice), &factory, workers)?;
                let products = outcomes.iter().filter_map(|outcome| outcome.product);
                factory.explainer.close(target, products.flat_map(|product| &product.declarations), store);
                Built::publish(target, outcomes, project, &factory)?
            }
        };
        gatherer.add(&target.swept, &built.findings);
        linkages.push(built.linkage);
        outputs.extend(built.outputs);
    }
    factory.explainer.finish(project, store);
    header::write_all(project, &mut outputs)?;
    leftovers::remove(project, &outputs, store);
    factory.close(&outdated, &mut gatherer.summary);
    let stages =
        targets.iter().zip(&linkages).map(|(target, linkage)| pipeline::Stage { swept: &target.swept, linkage });
    pipeline::check(&project.pipelines, &stages.collect::<Vec<_>>(), workers, gatherer)
}
