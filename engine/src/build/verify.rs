//! Compiles slices and their original sources, and compares what comes out.

use std::fmt;

use indexmap::IndexMap;
use kiln_queries::container::comparison::{Comparison, Likeness, compare};
use kiln_queries::digest::Digest;
use serde::Serialize;

use super::compile::Compiles;
use super::factory::Factory;
use super::order::Order;
use super::sharing::Sharing;
use super::{Target, targets};
use crate::diagnostic::grouped;
use crate::error::Result;
use crate::gather::Gatherer;
use crate::world::Findings;
use crate::{Occurrence, Project, Session};

/// How the slices compared with their originals. It counts one for each set of permutations with the same macros.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Verification {
    /// The same bytes.
    pub identical: u64,
    /// The same code and interface; only parts that describe them differ, or the numbering of a SPIR-V module.
    pub same_code: u64,
    /// The same signatures, bindings and root signature, with other code.
    pub same_interface: u64,
    /// Another interface: a fault of Kiln's, which `slice = false` avoids.
    pub mismatched: u64,
    /// The slice compiles and the original does not. The errors are among the summary's diagnostics.
    pub hidden_errors: u64,
    /// Not compared, since a build uses the original or fails.
    pub skipped: u64,
    /// Every comparison that was not identical, the gravest first.
    pub differences: Vec<Difference>,
}

/// Permutations of one shader whose slices differ from their originals in the same way.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Difference {
    /// `same_code`, `same_interface` or `mismatched`, as in [`Verification`].
    pub kind: &'static str,
    /// The container parts, or the lists of a SPIR-V module's interface, that differ.
    pub parts: Vec<String>,
    /// Which permutations.
    #[serde(flatten)]
    pub occurrence: Occurrence,
}

impl fmt::Display for Verification {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for Difference { kind, parts, occurrence } in &self.differences {
            writeln!(f, "{} ({}) {occurrence}", kind.replace('_', " "), parts.join(", "))?;
        }
        let rows = [
            (self.identical, "identical"),
            (self.same_code, "same code"),
            (self.same_interface, "same interface"),
            (self.mismatched, "mismatched"),
            (self.hidden_errors, "with errors in dead code"),
            (self.skipped, "skipped"),
        ];
        rows.into_iter().try_for_each(|(count, what)| writeln!(f, "{:>9} {what}", grouped(count)))
    }
}

enum Verdict {
    Compared(Comparison),
    /// What the compiler said of the original, or how it failed on it.
    OriginalFails(Findings),
    Skipped,
}

pub(crate) fn verify(
    session: &mut Session,
    project: &Project,
    sample: Option<usize>,
    gatherer: &mut Gatherer,
) -> Result<()> {
    let sharing = Sharing::open(session, project)?;
    let targets = targets(session, project)?;
    let Session { store, workers, cache_folder, progress, .. } = session;
    let mut factory = Factory::new(store, Compiles::new(store, cache_folder), sharing, &[], &**progress);

    let mut plans: Vec<Vec<Option<Order>>> = targets.iter().map(Target::plan).collect();
    keep_sample(&mut plans, sample);
    let orders = || plans.iter().flatten().flatten();
    factory.fill(orders().flat_map(|order| [*order, order.original()]).collect(), workers)?;

    let (mut verification, mut differences) = (Verification::default(), Vec::new());
    for (target, plan) in targets.iter().zip(&plans) {
        let verdicts = workers.each(plan, |order| order.as_ref().map(|order| judge(order, &factory)));
        let mut findings: Vec<Findings> =
            target.outcomes(plan, &factory, workers)?.into_iter().map(|outcome| outcome.findings).collect();
        let mut unlike: IndexMap<Comparison, Vec<usize>> = IndexMap::new();
        for (group, verdict) in verdicts.into_iter().enumerate() {
            let Some(verdict) = verdict else { continue };
            *verification.counter(&verdict) += 1;
            match verdict {
                Verdict::Compared(comparison) if comparison.likeness != Likeness::Identical => {
                    unlike.entry(comparison).or_default().push(group);
                }
                Verdict::OriginalFails(errors) => findings[group].extend(errors),
                _ => {}
            }
        }
        gatherer.add(&target.swept, &findings.into_iter().collect());
        for (comparison, groups) in unlike {
            differences.push((comparison, gatherer.occurrence_in(&target.swept, &groups, &["kiln", "slice"])));
        }
    }
    differences.sort_by_key(|(comparison, _)| std::cmp::Reverse(comparison.likeness));
    verification.differences = differences.into_iter().map(Difference::new).collect();
    gatherer.summary.verification = Some(verification);
    factory.close(&[], &mut gatherer.summary);
    Ok(())
}

/// Keeps the selected orders, or `sample` of the sliced ones. The same source gives the same sample.
fn keep_sample(plans: &mut [Vec<Option<Order>>], sample: Option<usize>) {
    let is_wanted = |order: &Order| order.is_selected && !(sample.is_some() && order.is_original);
    plans.iter_mut().flatten().for_each(|order| *order = order.filter(is_wanted));
    let Some(sample) = sample else { return };
    let mut orders: Vec<&mut Option<Order>> = plans.iter_mut().flatten().filter(|order| order.is_some()).collect();
    orders.sort_by_cached_key(|order| -> Option<Digest> { order.map(|order| order.original().key) });
    orders.into_iter().skip(sample).for_each(|order| *order = None);
}

fn judge(order: &Order, factory: &Factory) -> Verdict {
    let product = |order: &Order| factory.products.get(&order.key);
    let bytes = |order: &Order| factory.compiles.blob(product(order)?.binary()?);
    let Some(slice) = bytes(order).filter(|_| !order.is_original) else { return Verdict::Skipped };
    if let Some(original) = bytes(&order.original()) {
        return Verdict::Compared(compare(&slice, &original));
    }
    let errors = product(&order.original()).into_iter().flat_map(|product| &product.placed);
    let help = "the slice compiles, so `kiln build` does not see this; DXC on the whole file does";
    Verdict::OriginalFails(
        errors.filter(|finding| finding.is_error()).map(|finding| finding.clone().help(help)).collect(),
    )
}

impl Verification {
    fn counter(&mut self, verdict: &Verdict) -> &mut u64 {
        match verdict {
            Verdict::Compared(comparison) => match comparison.likeness {
                Likeness::Identical => &mut self.identical,
                Likeness::SameCode => &mut self.same_code,
                Likeness::SameInterface => &mut self.same_interface,
                Likeness::Mismatch => &mut self.mismatched,
            },
            Verdict::OriginalFails(_) => &mut self.hidden_errors,
            Verdict::Skipped => &mut self.skipped,
        }
    }
}

impl Difference {
    fn new((Comparison { likeness, parts }, occurrence): (Comparison, Occurrence)) -> Self {
        let kind = match likeness {
            Likeness::Identical | Likeness::SameCode => "same_code",
            Likeness::SameInterface => "same_interface",
            Likeness::Mismatch => "mismatched",
        };
        Self { kind, parts, occurrence }
    }
}
