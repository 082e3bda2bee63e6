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
mod salvage;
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
use salvage::Salvage;
use sharing::Sharing;
use target::{GroupResult, Target, targets};
pub(crate) use toolchain::Toolchains;

use crate::error::Result;
use crate::gather::Gatherer;
use crate::output::leftovers::{self, Ledger, Outputs};
use crate::output::{header, table};
use crate::{Project, Session, lowering, pipeline};

pub(crate) fn build(session: &mut Session, project: &Project, gatherer: &mut Gatherer) -> Result<()> {
    let (sharing, mut outputs) = (Sharing::open(session, project)?, Outputs::new());
    let mut ledger = Ledger::read(project, &session.store);
    lowering::run(project, Some((&ledger, &mut outputs)), &mut session.workers, gatherer)?;
    let targets = targets(session, project)?;
    gatherer.summary.dependencies.add_files(targets.iter().flat_map(|target| target.toolchain.files()));
    let Session { store, workers, cache_folder, progress, .. } = session;
    let is_owed = |target: &Target| sharing.as_ref().is_some_and(|sharing| sharing.is_owed(target, store));
    let current = workers.each(&targets, |target| {
        Built::skipped(target, project, &ledger)
            .or_else(|| Built::current(target, project, store).filter(|_| !is_owed(target)))
    });
    let outdated: Vec<&Target> =
        targets.iter().zip(&current).filter(|(_, built)| built.is_none()).map(|(target, _)| target).collect();

    // A table that will not fit and a name that is taken are refused before the compiles, not after.
    for target in &outdated {
        table::lengths(target.swept.sweep, target.swept.groups.cubes.iter().copied())?;
        if let Some(record) = target.check_names(project, &ledger)? {
            ledger.add_record(record);
        }
    }

    let mut factory = Factory::new(store, Compiles::new(store, cache_folder), sharing, &outdated, &**progress);
    factory.salvage_from(Salvage::new(project, &outdated));
    let plans = factory.fill_for(&outdated, workers)?;

    let (mut plans, mut linkages) = (plans.iter(), Vec::new());
    for (target, built) in targets.iter().zip(current) {
        let built = match built {
            Some(built) => built,
            None => {
                let plan = plans.next().map_or(&[][..], Vec::as_slice);
                let outcomes = target.outcomes(plan, &factory, workers)?;
                let products = outcomes.iter().filter_map(|outcome| outcome.product);
                factory.explainer.close(target, products.flat_map(|product| &product.declarations), store);
                Built::publish(target, plan, outcomes, project, &ledger, &factory)?
            }
        };
        gatherer.add(&target.swept, &built.findings);
        linkages.push(built.linkage);
        ledger.add_pdbs(&built.outputs);
        outputs.extend(built.outputs);
    }
    factory.explainer.finish(project, store);
    header::write_all(project, &ledger, &mut outputs)?;
    leftovers::remove(project, &ledger, &outputs, store);
    factory.close(&outdated, &mut gatherer.summary);
    let stages =
        targets.iter().zip(&linkages).map(|(target, linkage)| pipeline::Stage { swept: &target.swept, linkage });
    pipeline::check(&project.pipelines, &stages.collect::<Vec<_>>(), workers, gatherer)
}
