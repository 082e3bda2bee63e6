//! The bindings of a slice whose registers do not depend on which resources are live.

use super::{Bindings, Resource, candidates, check_registers};
use crate::analysis::flow::list_resources;
use crate::analysis::model::Scope;

/// Every declared resource, as if it were live. None unless each states its register, and no two share one.
pub fn fixed_bindings(scope: &Scope) -> Option<Bindings> {
    let usage = list_resources(scope);
    // The registers of the members of a struct or a cbuffer depend on what else is used.
    let are_plain =
        usage.resources.iter().all(|found| found.member.is_empty() && found.origin.enclosing_buffer(scope).is_none());
    let is_understood =
        usage.lost_at.is_none() && usage.unknown_globals.is_empty() && check_registers(scope).is_empty();
    let mut resources = candidates(scope, &usage);
    resources.iter_mut().for_each(|resource| resource.doubt = None);
    (are_plain && is_understood && have_own_registers(&resources))
        .then_some(Bindings { resources, findings: Vec::new() })
}

fn have_own_registers(resources: &[Resource]) -> bool {
    let range = |resource: &Resource| {
        let (first, count) = (u64::from(resource.register?), resource.count.unwrap_or(u32::MAX).max(1));
        Some(((resource.class, resource.stated_space()), first, first + u64::from(count)))
    };
    resources.iter().map(range).collect::<Option<Vec<_>>>().is_some_and(|mut ranges| {
        ranges.sort_unstable();
        ranges.is_sorted_by(|(space, _, end), (next_space, next, _)| space != next_space || end <= next)
    })
}
