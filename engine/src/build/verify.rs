//! Compiles slices and their original sources, and compares what comes out.
//!
//! It also compiles a second member of each group, since a build gives the whole group one binary.

use std::fmt;
use std::sync::Arc;

use indexmap::IndexMap;
use kiln_queries::base::digest::Digest;
use kiln_queries::formats::container::comparison::{Comparison, Likeness, UnusedVariables, compare};
use serde::Serialize;

use super::compile::Compiles;
use super::factory::Factory;
use super::order::Order;
use super::product::Product;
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
    /// The same interface, and the same live operations on the same values. Their order, or dead code, differs.
    pub same_interface: u64,
    /// Any other difference, from the original or from a second permutation with the same binary: a fault of Kiln's.
    pub mismatched: u64,
    /// The slice compiles and the original does not. The errors are among the summary's diagnostics.
    pub hidden_errors: u64,
    /// No slice was compared, since a build uses the original or fails.
    pub skipped: u64,
    /// How many of all these were also compared with the original of a second permutation that gets the same binary.
    pub second_members: u64,
    /// Every comparison that was not identical, the gravest first.
    pub differences: Vec<Difference>,
}

/// Permutations of one shader whose slices differ from their originals in the same way.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Difference {
    /// `same_code`, `same_interface` or `mismatched`, as in [`Verification`].
    pub kind: &'static str,
    /// The container parts, or the lists of a SPIR-V module's interface, that differ. The first is `grouping` if the
    /// binary is wrong for a second permutation that gets it.
    pub parts: Vec<String>,
    /// For wrong grouping, the axes of one permutation that gets a wrong binary.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub member: Option<String>,
    /// Which permutations.
    #[serde(flatten)]
    pub occurrence: Occurrence,
}

impl fmt::Display for Verification {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for Difference { kind, parts, member, occurrence } in &self.differences {
            writeln!(f, "{} ({}) {occurrence}", kind.replace('_', " "), parts.join(", "))?;
            if let Some(member) = member {
                writeln!(f, "  the binary of another permutation is wrong for {member}")?;
            }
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

/// What came of one group.
struct Judgement {
    verdict: Verdict,
    has_second_member: bool,
}

enum Verdict {
    Compared(Comparison),
    /// What the compiler said of the original, or how it failed on it.
    OriginalFails(Findings),
    /// The group's binary is not what the original of its second member gives.
    WronglyGrouped {
        member: String,
        parts: Vec<String>,
        errors: Findings,
    },
    Skipped,
}

/// The groups of one shader that differ in the same way.
#[derive(Default)]
struct Unlike {
    groups: Vec<usize>,
    member: Option<String>,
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
    let needed = orders().flat_map(|order| [Some(*order), Some(order.original()), order.second_member()]);
    factory.fill(needed.flatten().collect(), workers)?;

    let (mut verification, mut differences) = (Verification::default(), Vec::new());
    for (target, plan) in targets.iter().zip(&plans) {
        let judgements = workers.each(plan, |order| order.as_ref().map(|order| judge(order, &factory)));
        let mut findings: Vec<Findings> =
            target.outcomes(plan, &factory, workers)?.into_iter().map(|outcome| outcome.findings).collect();
        let mut unlike: IndexMap<Comparison, Unlike> = IndexMap::new();
        for (group, judgement) in judgements.into_iter().enumerate() {
            let Some(Judgement { verdict, has_second_member }) = judgement else { continue };
            *verification.counter(&verdict) += 1;
            verification.second_members += u64::from(has_second_member);
            match verdict {
                Verdict::Compared(comparison) if comparison.likeness != Likeness::Identical => {
                    unlike.entry(comparison).or_default().groups.push(group);
                }
                Verdict::WronglyGrouped { member, mut parts, errors } => {
                    parts.insert(0, "grouping".into());
                    let unlike = unlike.entry(Comparison { likeness: Likeness::Mismatch, parts }).or_default();
                    unlike.groups.push(group);
                    unlike.member.get_or_insert(member);
                    findings[group].extend(errors);
                }
                Verdict::OriginalFails(errors) => findings[group].extend(errors),
                _ => {}
            }
        }
        gatherer.add(&target.swept, &findings.into_iter().collect());
        for (Comparison { likeness, parts }, Unlike { groups, member }) in unlike {
            let occurrence = gatherer.occurrence_in(&target.swept, &groups, &["kiln", "slice"]);
            differences.push((likeness, Difference { kind: kind_name(likeness), parts, member, occurrence }));
        }
    }
    differences.sort_by_key(|(likeness, _)| std::cmp::Reverse(*likeness));
    verification.differences = differences.into_iter().map(|(_, difference)| difference).collect();
    gatherer.summary.verification = Some(verification);
    factory.close(&[], &mut gatherer.summary);
    Ok(())
}

/// Keeps the selected orders, or `sample` of those with something to compare. The same source gives the same sample.
fn keep_sample(plans: &mut [Vec<Option<Order>>], sample: Option<usize>) {
    let is_comparable = |order: &Order| !order.is_original || order.second_member().is_some();
    let is_wanted = |order: &Order| order.is_selected && (sample.is_none() || is_comparable(order));
    plans.iter_mut().flatten().for_each(|order| *order = order.filter(is_wanted));
    let Some(sample) = sample else { return };
    let mut orders: Vec<&mut Option<Order>> = plans.iter_mut().flatten().filter(|order| order.is_some()).collect();
    orders.sort_by_cached_key(|order| -> Option<Digest> { order.map(|order| order.original().key) });
    orders.into_iter().skip(sample).for_each(|order| *order = None);
}

/// A second member changes the verdict only if it shows a fault, so the other counts speak of slices alone.
fn judge(order: &Order, factory: &Factory) -> Judgement {
    let verdict = judge_slice(order, factory);
    let is_settled = match &verdict {
        Verdict::Compared(comparison) => comparison.likeness == Likeness::Mismatch,
        Verdict::OriginalFails(_) => true,
        Verdict::WronglyGrouped { .. } | Verdict::Skipped => false,
    };
    let built = binary(&factory.fallback(order).unwrap_or(*order), factory);
    match (built, order.second_member()) {
        (Some(built), Some(member)) if !is_settled => {
            Judgement { verdict: judge_member(&built, &member, factory).unwrap_or(verdict), has_second_member: true }
        }
        _ => Judgement { verdict, has_second_member: false },
    }
}

fn judge_slice(order: &Order, factory: &Factory) -> Verdict {
    if order.is_original {
        return Verdict::Skipped;
    }
    let Some(slice) = binary(order, factory) else { return Verdict::Skipped };
    if let Some(original) = binary(&order.original(), factory) {
        return Verdict::Compared(compare(&slice, &original, unused_variables(order)));
    }
    let help = "the slice compiles, so `kiln build` does not see this; DXC on the whole file does";
    Verdict::OriginalFails(errors(&order.original(), factory, help))
}

/// None if the group's binary is right for this member too.
fn judge_member(built: &[u8], member: &Order, factory: &Factory) -> Option<Verdict> {
    let macros = member.target.swept.sweep.space.defines(member.index).map(|(name, value)| format!("{name}={value}"));
    let name = macros.collect::<Vec<_>>().join(" ");
    let name = if name.is_empty() { "no axis defined".into() } else { name };
    let Some(original) = binary(member, factory) else {
        let help = format!("this is for {name}, which `kiln build` gives the binary of another permutation");
        let errors = errors(member, factory, &help);
        // A compiler that crashed has said nothing about the grouping.
        if !factory.products.get(&member.key).is_some_and(Product::was_refused) {
            return Some(Verdict::OriginalFails(errors));
        }
        return Some(Verdict::WronglyGrouped { member: name, parts: vec!["does not compile".into()], errors });
    };
    let Comparison { likeness, parts } = compare(built, &original, unused_variables(member));
    (likeness == Likeness::Mismatch).then(|| Verdict::WronglyGrouped { member: name, parts, errors: Vec::new() })
}

fn binary(order: &Order, factory: &Factory) -> Option<Arc<[u8]>> {
    factory.compiles.blob(factory.products.get(&order.key)?.binary()?)
}

fn errors(order: &Order, factory: &Factory, help: &str) -> Findings {
    let findings = factory.products.get(&order.key).into_iter().flat_map(|product| &product.placed);
    findings.filter(|finding| finding.is_error()).map(|finding| finding.clone().help(help)).collect()
}

fn unused_variables(order: &Order) -> UnusedVariables {
    let flags = order.target.swept.sweep.flags();
    if flags.iter().any(|flag| flag.trim_start_matches(['-', '/']) == "fspv-preserve-interface") {
        UnusedVariables::Count
    } else {
        UnusedVariables::Ignore
    }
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
            Verdict::WronglyGrouped { .. } => &mut self.mismatched,
            Verdict::OriginalFails(_) => &mut self.hidden_errors,
            Verdict::Skipped => &mut self.skipped,
        }
    }
}

fn kind_name(likeness: Likeness) -> &'static str {
    match likeness {
        Likeness::Identical | Likeness::SameCode => "same_code",
        Likeness::SameInterface => "same_interface",
        Likeness::Mismatch => "mismatched",
    }
}
