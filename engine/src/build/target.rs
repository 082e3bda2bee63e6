//! A sweep with its compiler: what each group orders, and what it comes to.

use std::sync::Arc;

use kiln_queries::base::diagnostic::{Basis, Finding, Levels, Lint, Location};
use kiln_queries::base::digest::Digest;

use super::factory::Factory;
use super::order::Order;
use super::product::Product;
use super::toolchain::Toolchain;
use super::verdict;
use crate::compiler::ProbeFailure;
use crate::disk::Disk;
use crate::error::Result;
use crate::fan_out::Workers;
use crate::output::table::Status;
use crate::world::{self, Findings, Linkage, LinkageColumns, Swept};
use crate::{Project, Session};

pub(super) struct Target<'a> {
    pub swept: Swept<'a>,
    pub toolchain: Arc<Toolchain>,
    /// The compiler and the flags that a slice gets.
    pub compiler_key: Digest,
    pub levels: &'a Levels,
    /// The files that its flags name.
    pub input_files: Vec<(String, Arc<[u8]>)>,
    /// If the compiler did not tell its macros, the groups rest on assumed ones, and nothing is compiled.
    pub probe_failure: Option<ProbeFailure>,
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
    let (mut jobs, mut probe_failures) = (Vec::new(), Vec::new());
    for (sweep, toolchain) in project.sweeps.iter().zip(&toolchains) {
        let (job, failure) = match toolchain.job(sweep, store) {
            Ok(job) => (job, None),
            Err(failure) => (sweep.assumed_job(), Some(failure)),
        };
        jobs.push((sweep, job));
        probe_failures.push(failure);
    }
    let swept = world::explore(jobs, workers, store, &**progress)?;
    let parts = swept.into_iter().zip(toolchains).zip(probe_failures);
    parts
        .map(|((swept, toolchain), failure)| Target::new(swept, toolchain, failure, &project.levels, &store.disk))
        .collect()
}

impl<'a> Target<'a> {
    pub fn new(
        swept: Swept<'a>,
        toolchain: Arc<Toolchain>,
        probe_failure: Option<ProbeFailure>,
        levels: &'a Levels,
        disk: &Disk,
    ) -> Result<Self> {
        let named = &swept.sweep.line.input_files;
        let input_files: Vec<_> =
            named.iter().map(|input| Ok((input.path.clone(), disk.read_input(&input.path)?))).collect::<Result<_>>()?;
        let input_flags: Vec<&String> = named.iter().map(|input| &input.flag).collect();
        let compiler_key =
            Digest::of(&(toolchain.identity, swept.sweep.flags(), input_flags, &input_files, probe_failure.is_some()));
        Ok(Self { compiler_key, swept, toolchain, levels, input_files, probe_failure })
    }

    pub fn selects(&self, group: usize) -> bool {
        self.swept.sweep.selects(self.swept.groups.cubes[group])
    }

    /// For each group, what to compile; nothing if it fails whatever the compiler would say.
    pub fn plan(&'a self) -> Vec<Option<Order<'a>>> {
        let groups = &self.swept.groups;
        let order = |group| {
            let trace = groups.traces.get(group);
            let is_original = !self.swept.sweep.slices || trace.needs_original || groups.slices.get(group).is_none();
            let is_denied = |finding: &Finding<Location>| {
                matches!(finding.lint.basis(), Basis::Fact | Basis::Doubt) && self.levels.is_error(finding)
            };
            let can_succeed = trace.has_all_inputs && !groups.findings.get(group).iter().any(is_denied);
            (can_succeed || self.probe_failure.is_some()).then(|| Order::new(self, group, is_original))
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
            let predicted = self.swept.groups.findings.get(group);
            let first = order.and_then(|order| factory.products.get(&order.key));
            let second = order.and_then(|order| factory.products.get(&factory.fallback(&order)?.key));
            let product = second.or(first);
            let permutation = || worker.permutation(&self.swept.job, self.swept.groups.cubes[group].index);
            let mut findings = match product {
                Some(product) if self.probe_failure.is_some() => product.placed.clone(),
                Some(product) => {
                    verdict::findings(predicted, product, &self.swept.sweep.line.options, self.levels, permutation)
                }
                None => predicted.clone(),
            };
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

impl Target<'_> {
    /// For a stage of a pipeline, what each group's bytecode has. A group without any has what was predicted.
    pub fn linkage(&self, outcomes: &[GroupResult]) -> LinkageColumns {
        let mut columns = LinkageColumns::default();
        for (group, outcome) in outcomes.iter().enumerate() {
            columns.push(match outcome.product {
                Some(product) if self.swept.sweep.is_linked && product.binary().is_some() => product.linkage.clone(),
                _ => Linkage { bindings: None, ..self.swept.groups.linkage.get(group) },
            });
        }
        columns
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
