//! From analyzed groups to archives.
//!
//! Each distinct slice is compiled once. If the compiler refuses a slice, it gets the original source: either its
//! errors are the ones to show, or its output is used with a warning.

mod artifacts;
mod compile;
mod messages;
mod order;
mod product;
mod publish;
pub(crate) mod recall;
mod request;
mod sharing;
mod tokens;
mod toolchain;
pub(crate) mod verify;
pub(crate) mod why;

use std::sync::Arc;

pub(crate) use artifacts::{Artifact, artifacts};
pub(crate) use compile::Compiles;
use kiln_queries::diagnostic::{Finding, Levels, Lint};
use kiln_queries::digest::Digest;
use order::Order;
use product::{Factory, Product};
use publish::Built;
use sharing::Sharing;
use toolchain::Toolchain;
pub(crate) use toolchain::Toolchains;

use crate::error::Result;
use crate::fan_out::Workers;
use crate::gather::Gatherer;
use crate::output::header;
use crate::output::leftovers::{self, Outputs};
use crate::output::table::Status;
use crate::world::{self, Findings, Swept};
use crate::{Project, Session, lowering, pipeline};

/// A sweep with its compiler.
struct Target<'a> {
    swept: Swept<'a>,
    toolchain: Arc<Toolchain>,
    /// The compiler and the flags that a slice gets.
    compiler_key: Digest,
    levels: &'a Levels,
}

/// What one group came to.
struct Outcome<'a> {
    status: Status,
    product: Option<&'a Product>,
    findings: Findings,
}

/// Analyzes each sweep with its own compiler's macros.
fn targets<'a>(session: &mut Session, project: &'a Project) -> Result<Vec<Target<'a>>> {
    let Session { store, workers, toolchains, progress, .. } = session;
    let toolchains = toolchains.for_project(project, store)?;
    let jobs = project
        .sweeps
        .iter()
        .zip(&toolchains)
        .map(|(sweep, toolchain)| (sweep, sweep.job(toolchain.predefined(sweep, store))));
    let swept = world::explore(jobs.collect(), workers, store, &**progress)?;
    let targets =
        swept.into_iter().zip(toolchains).map(|(swept, toolchain)| Target::new(swept, toolchain, &project.levels));
    Ok(targets.collect())
}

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

    let mut factory = Factory::new(store, Compiles::new(store, cache_folder), &outdated, &**progress);
    factory.sharing = sharing;
    let plans = factory.fill_for(&outdated, workers)?;

    let (mut plans, mut survivors) = (plans.iter(), Vec::new());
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
        survivors.push(built.bindings);
        outputs.extend(built.outputs);
    }
    factory.explainer.finish(project, store);
    header::write_all(project, &mut outputs)?;
    leftovers::remove(project, &outputs, store);
    factory.close(&outdated, &mut gatherer.summary);
    let stages =
        targets.iter().zip(&survivors).map(|(target, bindings)| pipeline::Stage { swept: &target.swept, bindings });
    pipeline::check(&project.pipelines, &stages.collect::<Vec<_>>(), workers, gatherer)
}

/// The order for the original source, if the compiler refused the slice.
fn fallback<'a>(order: &Order<'a>, factory: &Factory) -> Option<Order<'a>> {
    (!order.is_original && factory.products.get(&order.key)?.was_refused()).then(|| order.original())
}

impl<'a> Target<'a> {
    fn new(swept: Swept<'a>, toolchain: Arc<Toolchain>, levels: &'a Levels) -> Self {
        Self { compiler_key: Digest::of(&(toolchain.identity, swept.sweep.flags())), swept, toolchain, levels }
    }

    fn selects(&self, group: usize) -> bool {
        self.swept.sweep.selects(self.swept.groups.cubes[group])
    }

    /// For each group, what to compile; nothing if it is already known to fail.
    fn plan(&'a self) -> Vec<Option<Order<'a>>> {
        let groups = &self.swept.groups;
        let order = |group| {
            let is_original = !self.swept.sweep.slices
                || groups.traces.get(group).needs_original
                || groups.slices.get(group).is_none();
            (!groups
                .findings
                .get(group)
                .iter()
                .any(|finding| self.levels.is_error(finding) && !finding.lint.is_prediction()))
            .then(|| Order::new(self, group, is_original))
        };
        (0..groups.len()).map(order).collect()
    }

    fn outcomes<'f>(
        &self,
        plan: &[Option<Order>],
        factory: &'f Factory,
        workers: &mut Workers,
    ) -> Result<Vec<Outcome<'f>>> {
        let groups: Vec<_> = plan.iter().enumerate().collect();
        workers.map(&groups, |worker, &(group, order)| {
            let mut findings = self.swept.groups.findings.get(group).clone();
            let first = order.and_then(|order| factory.products.get(&order.key));
            let second = order.and_then(|order| factory.products.get(&fallback(&order, factory)?.key));
            let product = second.or(first);
            if let Some(product) = product {
                findings.retain(|finding| product.bindings.is_none() || !finding.lint.is_prediction());
                // The validator's errors have no place, and say less than the sure findings that foretold them.
                let is_foretold = product.was_refused() && findings.iter().any(|finding| self.levels.is_error(finding));
                findings.extend(
                    product.placed.iter().filter(|finding| !(is_foretold && finding.labels.is_empty())).cloned(),
                );
                let permutation = || worker.permutation(&self.swept.job, self.swept.groups.cubes[group].index);
                findings.extend(product.anchored.iter().map(|finding| permutation().place(finding)));
            }
            if let (Some(refused), Some(_)) = (first, second.and_then(Product::binary)) {
                findings.push(slice_rejected(refused));
            }
            let binary = product
                .and_then(Product::binary)
                .filter(|_| !findings.iter().any(|finding| self.levels.is_error(finding)));
            let otherwise = if self.selects(group) { Status::Failed } else { Status::NotBuilt };
            Outcome { status: binary.map_or(otherwise, Status::Built), product, findings }
        })
    }
}

fn slice_rejected(slice: &Product) -> Finding<kiln_queries::diagnostic::Location> {
    let anchored = slice.anchored.iter().filter(|finding| finding.is_error()).map(|finding| &finding.message);
    let reason =
        anchored.chain(slice.placed.iter().filter(|finding| finding.is_error()).map(|finding| &finding.message)).next();
    Finding::new(Lint::SliceRejected, "the compiler refused the slice but accepts the original source, which was used")
        .help(format!("on the slice it said: {}", reason.map_or("", String::as_str)))
        .help("the output is right, but this shader is rebuilt more often than it need be")
}
