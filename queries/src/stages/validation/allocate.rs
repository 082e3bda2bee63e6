//! Gives out implicit registers as DXC does.

use serde::{Deserialize, Serialize};

use super::Subject;
use crate::stages::bindings::{Doubt, Resource};

/// Where a resource ended up.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Slot {
    /// None in a library that leaves it to the linker, and when Kiln cannot tell.
    pub space: Option<u32>,
    /// None there too, and when nothing was free.
    pub register: Option<u32>,
}

impl Slot {
    /// The first and last register.
    pub fn range(self, resource: &Resource) -> Option<(u32, u32)> {
        let first = self.register?;
        Some((first, resource.count.map_or(u32::MAX, |count| first.saturating_add(count.saturating_sub(1)))))
    }
}

pub(super) fn allocate(subject: &Subject) -> Vec<Slot> {
    let resources = &subject.bindings.resources;
    let explicit = |resource: &Resource| match (resource.doubt, resource.register) {
        (Some(Doubt::Unplaced), None) => Slot { space: None, register: None },
        _ => Slot {
            space: resource.stated_space().or(subject.default_space),
            register: resource.assigned.or(resource.register),
        },
    };
    let mut slots: Vec<Slot> = resources.iter().map(explicit).collect();
    for (index, resource) in resources.iter().enumerate() {
        let is_left_out = matches!(resource.doubt, Some(Doubt::Unused | Doubt::Unplaced));
        if slots[index].register.is_some() || is_left_out || subject.default_space.is_none() {
            continue;
        }
        let neighbours = resources
            .iter()
            .zip(&slots)
            .filter(|(other, slot)| other.class == resource.class && slot.space == slots[index].space);
        let mut taken: Vec<(u32, u32)> = neighbours.filter_map(|(other, slot)| slot.range(other)).collect();
        taken.sort_unstable();
        slots[index].register = first_gap(&taken, resource.count);
    }
    slots
}

/// An unbounded resource goes after everything else.
fn first_gap(taken: &[(u32, u32)], count: Option<u32>) -> Option<u32> {
    let mut start = 0u32;
    for &(first, last) in taken {
        if count.is_some_and(|count| first.saturating_sub(start) >= count) {
            break;
        }
        start = start.max(last.checked_add(1)?);
    }
    start.checked_add(count.unwrap_or(1).saturating_sub(1)).map(|_| start)
}
