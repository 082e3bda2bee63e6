//! Checks on the resources that survive optimization.
//!
//! Before a compiler has run, survival is a prediction. A finding is an error only if it rests on nothing doubtful;
//! otherwise it is a warning that says why. On resources read back from bytecode, nothing is doubtful.

mod allocate;
mod root;

use std::sync::Arc;

pub use allocate::Slot;
use serde::{Deserialize, Serialize};

use crate::base::diagnostic::{Finding, Lint, Severity};
use crate::base::digest::Keyed;
use crate::base::options::{Options, Stage, describe_range};
use crate::stages::bindings::{Bindings, Doubt, Resource};
use crate::stages::root_signature::Attached;

/// How many later resources are reported as overlapping one resource.
const MOST_OVERLAPS: usize = 16;

/// The narrowest input of this stage.
#[derive(Debug, Serialize)]
pub struct Subject {
    pub bindings: Arc<Bindings>,
    /// The space of resources that name none. None where nothing is assigned.
    default_space: Option<u32>,
    /// Not in a library, whose entries may each bind a register differently, and not for Vulkan.
    checks_registers: bool,
    #[serde(serialize_with = "digest_only")]
    root_signature: Option<Keyed<Attached>>,
    stage: Option<Stage>,
}

fn digest_only<S: serde::Serializer>(attached: &Option<Keyed<Attached>>, serializer: S) -> Result<S::Ok, S::Error> {
    attached.as_ref().map(|attached| attached.digest).serialize(serializer)
}

#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Validated {
    /// One for each resource.
    pub slots: Vec<Slot>,
    pub findings: Vec<Finding>,
}

impl Subject {
    pub fn new(bindings: Arc<Bindings>, root_signature: Option<Keyed<Attached>>, options: &Options) -> Self {
        let default_space = if options.vulkan.is_some() {
            None
        } else if options.is_library() {
            options.auto_binding_space
        } else {
            Some(options.auto_binding_space.unwrap_or(0))
        };
        Self {
            bindings,
            root_signature,
            stage: options.profile.stage(),
            default_space,
            checks_registers: !options.is_library() && options.vulkan.is_none(),
        }
    }
}

pub fn validate(subject: &Subject) -> Validated {
    let slots = allocate::allocate(subject);
    let mut checker = Checker { subject, resources: &subject.bindings.resources, slots: &slots, findings: Vec::new() };
    if subject.checks_registers {
        checker.counters();
        checker.overlaps();
    }
    checker.unallocated();
    if let Some((attached, stage)) = subject.root_signature.as_ref().zip(subject.stage)
        && let Some(signature) = &attached.compiled.signature
    {
        checker.against_root_signature(attached, signature, stage);
    }
    Validated { findings: checker.findings, slots }
}

struct Checker<'a> {
    subject: &'a Subject,
    resources: &'a [Resource],
    slots: &'a [Slot],
    findings: Vec<Finding>,
}

impl Checker<'_> {
    /// Those that may survive, and whose registers are known.
    fn live(&self) -> impl Iterator<Item = usize> + use<'_> {
        (0..self.resources.len())
            .filter(|&index| !matches!(self.resources[index].doubt, Some(Doubt::Unused | Doubt::Unplaced)))
    }

    fn are_neighbours(&self, a: usize, b: usize) -> bool {
        self.resources[a].class == self.resources[b].class && self.slots[a].space == self.slots[b].space
    }

    /// Why it is not sure that a resource survives at this register, if it is not.
    fn doubt(&self, index: usize) -> Option<String> {
        let resource = &self.resources[index];
        let own = |index: usize| {
            let Resource { name, doubt, .. } = &self.resources[index];
            Some(match (*doubt)? {
                Doubt::NotFollowed => format!("Kiln could not follow all the code that may use `{name}`"),
                Doubt::MayMove => return None,
                Doubt::Unplaced => format!("Kiln could not work out the registers of `{name}`"),
                Doubt::MayFold | Doubt::Unused => format!("the optimizer may remove every use of `{name}`"),
            })
        };
        own(index).or_else(|| match resource.assigned.or(resource.register) {
            Some(_) => None,
            None => {
                let reason = self.live().filter(|&other| self.are_neighbours(index, other)).find_map(own)?;
                Some(format!("{reason}, which would move `{}`", resource.name))
            }
        })
    }

    fn report(&mut self, finding: Finding, doubt: Option<String>) {
        self.findings.push(match doubt {
            None => finding,
            Some(reason) => finding
                .with_severity(Severity::Warning)
                .help(format!("this is not sure: {reason}; `kiln build` decides from the bytecode")),
        });
    }

    /// Such as `t3 to t5, space 1`.
    fn registers(&self, index: usize) -> String {
        let (resource, slot) = (&self.resources[index], self.slots[index]);
        describe_range(resource.class.letter(), slot.range(resource).unwrap_or_default(), slot.space.unwrap_or(0))
    }

    fn counters(&mut self) {
        for resource in self.resources {
            let Some((up, down)) = resource.increment.zip(resource.decrement) else { continue };
            let finding = Finding::new(
                Lint::CounterDirection,
                format!("the counter of `{}` is both incremented and decremented", resource.name),
            )
            .label(down.at, "decremented here")
            .label(up.at, "incremented here")
            .help("one shader may move a counter in only one direction");
            self.report(
                finding,
                (!up.is_sure || !down.is_sure).then(|| "the optimizer may remove one of the calls".into()),
            );
        }
    }

    fn overlaps(&mut self) {
        let mut ranges: Vec<_> =
            self.live().filter_map(|index| Some((self.slots[index].range(&self.resources[index])?, index))).collect();
        ranges.sort_unstable_by_key(|&(range, index)| {
            (self.resources[index].class, self.slots[index].space, range.0, index)
        });
        for (position, &((_, last), a)) in ranges.iter().enumerate() {
            let later = ranges[position + 1..]
                .iter()
                .take_while(|&&((first, _), b)| first <= last && self.are_neighbours(a, b));
            for b in later.map(|&(_, b)| b).take(MOST_OVERLAPS).collect::<Vec<_>>() {
                let (earlier, later) = (&self.resources[a.min(b)], &self.resources[a.max(b)]);
                let finding = Finding::new(
                    Lint::OverlappingBindings,
                    format!("`{}` and `{}` share a register", earlier.name, later.name),
                )
                .label(later.at, format!("takes {}", self.registers(a.max(b))))
                .label(earlier.at, format!("takes {}", self.registers(a.min(b))))
                .help(if last == u32::MAX {
                    "give the unbounded array a space of its own"
                } else {
                    "move one of them to a free register"
                });
                self.report(finding, self.doubt(a).or_else(|| self.doubt(b)));
            }
        }
    }

    fn unallocated(&mut self) {
        let unplaced: Vec<_> = self
            .live()
            .filter(|&index| self.slots[index].register.is_none() && self.subject.default_space.is_some())
            .collect();
        for index in unplaced {
            let resource = &self.resources[index];
            let mut finding = Finding::new(
                Lint::NoFreeRegister,
                format!("no `{}` register is free for `{}`", resource.class.letter(), resource.name),
            )
            .at(resource.at);
            let is_in_the_way = |&other: &usize| {
                self.are_neighbours(index, other)
                    && self.resources[other].count.is_none()
                    && self.slots[other].register.is_some()
            };
            if let Some(other) = self.live().find(is_in_the_way) {
                finding = finding.label(self.resources[other].at, format!("takes {}", self.registers(other)));
            }
            self.report(
                finding.help("give each unbounded array a space of its own, as in `register(t0, space1)`"),
                self.doubt(index),
            );
        }
    }
}
