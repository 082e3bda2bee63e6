//! A sweep with its compiler: what each group orders, and what it comes to.

use std::sync::Arc;

use kiln_queries::diagnostic::{Finding, Levels, Lint, Location};
use kiln_queries::digest::Digest;

use super::factory::Factory;
use super::order::Order;
use super::product::Product;
use super::toolchain::Toolchain;
use crate::error::Result;
use crate::fan_out::Workers;
use crate::output::table::Status;
use crate::world::{self, Findings, Swept};
use crate::{Project, Session};

pub(super) struct Target<'a> {
    pub swept: Swept<'a>,
    pub toolchain: Arc<Toolchain>,
    /// The compiler and the flags that a slice gets.
    pub compiler_key: Digest,
    pub levels: &'a Levels,
}

/// What one group came to.
pub(super) struct GroupResult<'a> {
    pub status: Status,
    pub product: Option<&'a Product>,
    pub findings: Findings,
}

/// Analyzes each sweep with its own compiler's macros.
pub(super) fn targets<'a>(session: &mut Session, project: &'a Project) -> Result<Vec<Target<'a>>> {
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

impl<'a> Target<'a> {
    pub fn new(swept: Swept<'a>, toolchain: Arc<Toolchain>, levels: &'a Levels) -> Self {
        Self { compiler_key: Digest::of(&(toolchain.identity, swept.sweep.flags())), swept, toolchain, levels }
    }

    pub fn selects(&self, group: usize) -> bool {
        self.swept.sweep.selects(self.swept.groups.cubes[group])
    }

    /// For each group, what to compile; nothing if it is already known to fail.
    pub fn plan(&'a self) -> Vec<Option<Order<'a>>> {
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

    pub fn outcomes<'f>(
        &self,
        plan: &[Option<Order>],
        factory: &'f Factory,
        workers: &mut Workers,
    ) -> Result<Vec<GroupResult<'f>>> {
        let groups: Vec<_> = plan.iter().enumerate().collect();
        workers.map(&groups, |worker, &(group, order)| {
            let mut findings = self.swept.groups.findings.get(group).clone();
            let first = order.and_then(|order| factory.products.get(&order.key));
            let second = order.and_then(|order| factory.products.get(&factory.fallback(&order)?.key));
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
            GroupResult { status: binary.map_or(otherwise, Status::Built), product, findings }
        })
    }
}

fn slice_rejected(slice: &Product) -> Finding<Location> {
    let anchored = slice.anchored.iter().filter(|finding| finding.is_error()).map(|finding| &finding.message);
    let reason =
        anchored.chain(slice.placed.iter().filter(|finding| finding.is_error()).map(|finding| &finding.message)).next();
    Finding::new(Lint::SliceRejected, "the compiler refused the slice but accepts the original source, which was used")
        .help(format!("on the slice it said: {}", reason.map_or("", String::as_str)))
        .help("the output is right, but this shader is rebuilt more often than it need be")
}
