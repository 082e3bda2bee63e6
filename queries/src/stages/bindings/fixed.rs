//! Tells from the declarations alone that no check of registers can depend on which resources are live.

use super::{Resource, candidates, check_registers};
use crate::analysis::flow::list_resources;
use crate::analysis::model::Scope;

/// Whether each resource states its register, and no two share one.
pub fn has_fixed_registers(scope: &Scope) -> bool {
    let usage = list_resources(scope);
    // The registers of the members of a struct or a cbuffer depend on what else is used.
    let are_plain =
        usage.resources.iter().all(|found| found.member.is_empty() && found.origin.enclosing_buffer(scope).is_none());
    let is_understood =
        usage.lost_at.is_none() && usage.unknown_globals.is_empty() && check_registers(scope).is_empty();
    let range = |resource: &Resource| {
        let (first, count) = (u64::from(resource.register?), resource.count.unwrap_or(u32::MAX).max(1));
        Some(((resource.class, resource.stated_space()), first, first + u64::from(count)))
    };
    let Some(mut ranges) = candidates(scope, &usage).iter().map(range).collect::<Option<Vec<_>>>() else {
        return false;
    };
    ranges.sort_unstable();
    let are_apart = ranges.is_sorted_by(|(space, _, end), (next_space, next, _)| space != next_space || end <= next);
    are_plain && is_understood && are_apart
}
