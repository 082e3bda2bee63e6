//! Gets a product for each order: from the cache, a remote, or the compiler.

use std::sync::atomic::{AtomicU64, Ordering};

use kiln_queries::base::digest::Digest;
use kiln_storage::Table;
use rustc_hash::FxHashMap;

use super::Target;
use super::compile::Compiles;
use super::order::Order;
use super::product::Product;
use super::request;
use super::salvage::Salvage;
use super::sharing::Sharing;
use super::why::{Explainer, fingerprints};
use crate::error::{Error, Result};
use crate::fan_out::{Worker, Workers};
use crate::store::Store;
use crate::{Phase, Progress, Summary};

pub(super) struct Factory<'a> {
    pub store: &'a Store,
    pub compiles: Compiles<'a>,
    pub explainer: Explainer,
    pub products: FxHashMap<Digest, Product>,
    sharing: Option<Sharing>,
    salvage: Salvage,
    pub progress: &'a (dyn Fn(Progress) + Sync),
}

impl<'a> Factory<'a> {
    pub fn new(
        store: &'a Store,
        compiles: Compiles<'a>,
        sharing: Option<Sharing>,
        targets: &[&Target],
        progress: &'a (dyn Fn(Progress) + Sync),
    ) -> Self {
        Self {
            store,
            compiles,
            explainer: Explainer::new(targets, store),
            products: FxHashMap::default(),
            sharing,
            salvage: Salvage::default(),
            progress,
        }
    }

    /// Lets the orders that are not selected be filled from earlier outputs.
    pub fn salvage_from(&mut self, salvage: Salvage) {
        self.salvage = salvage;
    }

    /// Ends the run that made the products of these targets.
    pub fn close(self, targets: &[&Target], summary: &mut Summary) {
        summary.compiled = self.compiles.count();
        summary.notes.extend(self.compiles.notes);
        if let Some(sharing) = self.sharing {
            let is_complete = self.products.values().all(|product| product.compiled.is_some());
            sharing.finish(if is_complete { targets } else { &[] }, self.store, summary);
        }
    }

    /// Makes the products of each target's plan, then the originals of refused slices, and returns the plans.
    pub fn fill_for<'t>(
        &mut self,
        targets: &[&'t Target<'t>],
        workers: &mut Workers,
    ) -> Result<Vec<Vec<Option<Order<'t>>>>> {
        let plans: Vec<Vec<Option<Order>>> = targets.iter().map(|target| target.plan()).collect();
        let orders = || plans.iter().flatten().flatten();
        self.fill(orders().copied().collect(), workers)?;
        self.fill(orders().filter_map(|order| self.fallback(order)).collect(), workers)?;
        Ok(plans)
    }

    /// The order for the original source, if the compiler refused the slice.
    pub fn fallback<'t>(&self, order: &Order<'t>) -> Option<Order<'t>> {
        (!order.is_original && self.products.get(&order.key)?.was_refused()).then(|| order.original())
    }

    /// Afterwards `products` has each selected order's key, and the others that the cache knows.
    pub fn fill(&mut self, mut orders: Vec<Order>, workers: &mut Workers) -> Result<()> {
        let _span = tracing::info_span!("products").entered();
        orders.sort_by_key(|order| !order.is_selected);
        let mut seen = rustc_hash::FxHashSet::default();
        orders.retain(|order| !self.products.contains_key(&order.key) && seen.insert(order.key));
        let stored = workers.each(&orders, |order| self.stored(order.key));
        self.accept(&orders, stored);
        orders.retain(|order| {
            !self.products.contains_key(&order.key) && (order.is_selected || !self.was_missed(order.key))
        });
        // The longest go first, so that no thread is left with one of them at the end.
        orders.sort_by_key(|order| {
            std::cmp::Reverse(order.target.swept.groups.slices.get(order.group).map(|slice| slice.tokens))
        });
        let (done, total) = (AtomicU64::new(0), orders.len() as u64);
        let progress = self.progress;
        let report = |done| progress(Progress { phase: Phase::Compiling, done, total });
        for wave in orders.chunks(self.sharing.as_ref().map_or(usize::MAX, |sharing| sharing.wave)) {
            let obtained = AtomicU64::new(done.load(Ordering::Relaxed));
            self.ask_remote(wave, workers, |count| {
                report(obtained.fetch_add(count as u64, Ordering::Relaxed) + count as u64)
            })?;
            let made = workers.map(wave, |worker, order| {
                let product = self.make(worker, order);
                report((done.fetch_add(1, Ordering::Relaxed) + 1).max(obtained.load(Ordering::Relaxed)));
                product
            })?;
            // A compile that was stopped looks like a fault, and must reach no output.
            if workers.cancelled.load(Ordering::Relaxed) {
                return Err(Error::Cancelled);
            }
            self.accept(wave, made);
        }
        Ok(())
    }

    fn accept(&mut self, orders: &[Order], products: Vec<Option<Product>>) {
        if let Some(sharing) = &mut self.sharing {
            let answered = products.iter().flatten().filter(|product| product.compiled.is_some());
            sharing.offer(answered.map(|product| product.compile_key), &self.compiles, self.store);
        }
        self.products.extend(orders.iter().zip(products).filter_map(|(order, product)| Some((order.key, product?))));
    }

    fn ask_remote(&mut self, orders: &[Order], workers: &mut Workers, advance: impl Fn(usize)) -> Result<()> {
        let Self { sharing: Some(sharing), compiles, store, .. } = self else { return Ok(()) };
        let selected: Vec<_> =
            orders.iter().filter(|order| order.is_selected && order.target.probe_failure.is_none()).collect();
        let jobs = workers.map(&selected, |worker, order| {
            let (job, _) = order.request(worker, order.permutation(worker), store);
            compiles.cached(job.digest).is_none().then_some((job, &*order.target.toolchain))
        })?;
        sharing.obtain(jobs.into_iter().flatten().collect(), compiles, store, advance);
        Ok(())
    }

    fn stored(&self, key: Digest) -> Option<Product> {
        let product: Product = self.store.recall(Table::Stage, "product", key)?;
        self.store.cache.mark_used(Table::Compile, &product.compile_key.0);
        self.compiles.is_whole(product.compiled.as_ref()?).then_some(product)
    }

    /// Compiler output outlives products, which each release makes anew. Looking for it costs a slice, so look once,
    /// and again only when the earlier outputs offer other compiles than they did then.
    fn was_missed(&self, key: Digest) -> bool {
        self.store
            .recall::<Digest>(Table::Stage, "missed", key)
            .is_some_and(|tried| self.salvage.adds_nothing_to(tried))
    }

    fn make(&self, worker: &Worker, order: &Order) -> Option<Product> {
        if let Some(failure) = &order.target.probe_failure {
            let failed =
                || Product { placed: vec![self.compiles.report_probe(failure, order.target)], ..Product::default() };
            return order.is_selected.then(failed);
        }
        let permutation = order.permutation(worker);
        let (request, rendered) = order.request(worker, permutation, self.store);
        let mut key = request.digest;
        let is_bytecode = |compiled: &_| self.compiles.is_bytecode(compiled, &request);
        let cached = |key| self.compiles.cached(key).filter(is_bytecode);
        let explain = || self.explainer.note_compile(order, permutation, worker.database.pool());
        let compiled = if let Some(compiled) = self.compiles.adopted(key).filter(is_bytecode)
            && order.is_selected
        {
            explain();
            compiled
        } else if let Some(compiled) = cached(key) {
            compiled
        } else if let Some(strict) = request::strict_key(&request, order.target)
            && let Some(compiled) = cached(strict).filter(|compiled| compiled.binary.is_some())
        {
            key = strict;
            compiled
        } else if order.is_selected {
            explain();
            match self.compiles.run(&request, &order.target.toolchain) {
                Ok(compiled) => compiled,
                Err(fault) => return Some(Product { placed: vec![fault], ..Product::default() }),
            }
        } else if let Some(outcome) = self.salvage.outcome(key) {
            self.compiles.keep(key, outcome, 0)
        } else {
            self.store.remember(Table::Stage, "missed", order.key, &self.salvage.state);
            return None;
        };
        let bytecode = compiled.binary.and_then(|binary| self.compiles.blob(binary));
        let mut product = Product::new(compiled, key, rendered.as_ref(), &self.store.disk);
        product.declarations = fingerprints(permutation, worker.database.pool());
        if let Some((slice, bytecode)) = permutation.slice().zip(bytecode) {
            product.reflect(&worker.database, slice, &bytecode);
        }
        self.store.remember(Table::Stage, "product", order.key, &product);
        Some(product)
    }
}
