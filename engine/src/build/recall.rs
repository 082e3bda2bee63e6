//! What earlier builds left in the cache for the present source. No compiler is looked for or run.

use std::sync::Arc;

use kiln_queries::base::digest::Digest;
use kiln_storage::Table;

use super::compile::Compiles;
use super::factory::Factory;
use super::order::Order;
use super::product::Product;
use super::toolchain::Toolchain;
use super::{GroupResult, Target};
use crate::error::Result;
use crate::fan_out::Workers;
use crate::output::table::Status;
use crate::project::Sweep;
use crate::store::Store;
use crate::world::{self, Column, Findings, LinkageColumns, Swept};
use crate::{Project, Session};

pub(crate) struct Recalled<'a> {
    pub swept: Swept<'a>,
    /// None unless the cache has the compiler's answer for every selected group that needs one.
    pub build: Option<PastBuild>,
}

/// Each column has a row for each group.
pub(crate) struct PastBuild {
    pub binaries: Column<Option<Digest>>,
    pub findings: Column<Findings>,
    pub linkage: LinkageColumns,
    /// Each compile's time in milliseconds, and the selected groups that it served.
    pub compiles: Vec<(u32, Vec<usize>)>,
}

/// Analyzes each sweep with the macros of the compiler that last built it, so that its slices are that build's.
pub(crate) fn recall<'a>(session: &mut Session, project: &'a Project) -> Result<Vec<Recalled<'a>>> {
    let Session { store, workers, cache_folder, progress, .. } = session;
    let toolchains: Vec<_> = project.sweeps.iter().map(|sweep| last_toolchain(sweep, store)).collect();
    let jobs = project.sweeps.iter().zip(&toolchains).map(|(sweep, toolchain)| {
        let last_job = toolchain.as_ref().and_then(|last| last.job(sweep, store).ok());
        (sweep, last_job.unwrap_or_else(|| sweep.assumed_job()))
    });
    let swept = world::explore(jobs.collect(), workers, store, &**progress)?;
    let compiles = Compiles::new(store, cache_folder);
    let mut factory = Factory::new(store, compiles, None, &[], &**progress);
    let recall = |(swept, toolchain): (Swept<'a>, Option<Arc<Toolchain>>)| {
        let Some(toolchain) = toolchain else { return Ok(Recalled { swept, build: None }) };
        let target = Target::new(swept, toolchain, None, &project.levels, &store.disk)?;
        let build = past_build(&target, &mut factory, workers)?;
        Ok(Recalled { swept: target.swept, build })
    };
    swept.into_iter().zip(toolchains).map(recall).collect()
}

fn last_toolchain(sweep: &Sweep, store: &Store) -> Option<Arc<Toolchain>> {
    let identity = store.recall(Table::Trace, "last compiler", Digest::of(&sweep.output_name("")))?;
    Some(Toolchain::absent(sweep, identity))
}

fn past_build(target: &Target, factory: &mut Factory, workers: &mut Workers) -> Result<Option<PastBuild>> {
    let plan = target.plan();
    let mut served: indexmap::IndexMap<Digest, Vec<usize>> = Default::default();
    for order in plan.iter().flatten().filter(|order| order.is_selected) {
        if !load(order, factory) {
            return Ok(None);
        }
        let last = factory.fallback(order).unwrap_or(*order);
        if !load(&last, factory) {
            return Ok(None);
        }
        served.entry(last.key).or_default().push(order.group);
    }
    let time = |key| Some(factory.products.get(&key)?.compiled.as_ref()?.milliseconds);
    let compiles = served.into_iter().filter_map(|(key, groups)| Some((time(key)?, groups))).collect();
    let outcomes = target.outcomes(&plan, factory, workers)?;
    let binary = |outcome: &GroupResult| if let Status::Built(binary) = outcome.status { Some(binary) } else { None };
    Ok(Some(PastBuild {
        compiles,
        binaries: outcomes.iter().map(binary).collect(),
        linkage: target.linkage(&outcomes),
        findings: outcomes.into_iter().map(|outcome| outcome.findings).collect(),
    }))
}

/// Whether the cache has the order's product. Its bytecode is not read.
fn load(order: &Order, factory: &mut Factory) -> bool {
    if !factory.products.contains_key(&order.key) {
        let stored: Option<Product> = factory.store.recall(Table::Stage, "product", order.key);
        factory.products.extend(stored.map(|product| (order.key, Product { reflection: String::new(), ..product })));
    }
    factory.products.contains_key(&order.key)
}
