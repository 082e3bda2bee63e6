//! Descriptor sets and bindings. Unlike registers, they are given out before dead code goes, to all that is declared.

use std::collections::BTreeMap;
use std::ops::Range;

use crate::base::options::{RegisterClass, SetBinding, VulkanOptions};

/// Something that takes bindings.
#[derive(Default)]
pub(super) struct BindingRequest {
    /// From `vk::binding` or `vk::counter_binding`.
    pub binding: Option<u32>,
    pub set: Option<u32>,
    pub register: Option<(RegisterClass, u32)>,
    /// As `register(...)` has it, even where `vk::binding` gives another set.
    pub space: Option<u32>,
    /// Whose shift applies under `-fvk-auto-shift-bindings`.
    pub class: Option<RegisterClass>,
    pub is_combined: bool,
    pub count: u32,
    /// A set and binding that is used as given, and is not reserved against other requests.
    pub forced: Option<SetBinding>,
}

/// One answer for each request. Explicit bindings go first, then registers, then the rest in order.
pub(super) fn assign(requests: &[BindingRequest], options: &VulkanOptions, default_set: u32) -> Vec<SetBinding> {
    let shift = |class: RegisterClass, set: u32| {
        let applies = |&&(shifted, _, only_set): &&(RegisterClass, u32, Option<u32>)| {
            shifted == class && only_set.is_none_or(|only| only == set)
        };
        options.shifts.iter().rfind(applies).map_or(0, |&(_, amount, _)| amount)
    };
    let stated = |request: &BindingRequest| {
        let set = request.set.unwrap_or(default_set);
        let mapped = options.registers.iter().find(|mapping| {
            request.register == Some((mapping.class, mapping.register))
                && mapping.space == request.space.unwrap_or(default_set)
        });
        let shifted = |(class, number): (RegisterClass, u32)| {
            number.saturating_add(shift(if request.is_combined { RegisterClass::Srv } else { class }, set))
        };
        mapped
            .map(|mapping| mapping.target)
            .or(request.binding.or(request.register.map(shifted)).map(|binding| SetBinding { set, binding }))
    };
    let mut taken: BTreeMap<u32, Vec<Range<u32>>> = BTreeMap::new();
    for (request, place) in requests.iter().filter_map(|request| Some((request, stated(request)?))) {
        take(taken.entry(place.set).or_default(), place.binding, request.count);
    }
    let answer = |request: &BindingRequest| {
        request.forced.or_else(|| stated(request)).unwrap_or_else(|| {
            let set = request.set.unwrap_or(default_set);
            let start = match request.class {
                Some(class) if options.shift_implicit => shift(class, set),
                _ => 0,
            };
            let taken = taken.entry(set).or_default();
            let binding = lowest_free(taken, start, request.count);
            take(taken, binding, request.count);
            SetBinding { set, binding }
        })
    };
    requests.iter().map(answer).collect()
}

/// Adds a range to `taken`, and keeps that sorted by its starts.
pub(super) fn take(taken: &mut Vec<Range<u32>>, first: u32, count: u32) {
    taken.insert(taken.partition_point(|other| other.start < first), first..first.saturating_add(count));
}

/// `taken` is sorted by its starts.
pub(super) fn lowest_free(taken: &[Range<u32>], start: u32, count: u32) -> u32 {
    taken.iter().fold(
        start,
        |first, other| if other.start < first.saturating_add(count) { first.max(other.end) } else { first },
    )
}
