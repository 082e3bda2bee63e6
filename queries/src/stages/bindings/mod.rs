//! The resources that a slice uses, with the registers that it asks for.

mod fixed;
mod registers;
mod survivors;

use std::cmp::Reverse;

pub use fixed::fixed_bindings;
pub(crate) use registers::check as check_registers;
use registers::{MemberRegisters, Requested};
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};
pub use survivors::survivors;

pub use crate::analysis::flow::{CounterUse, Doubt};
use crate::analysis::flow::{ResourceOrigin, TracedResource, Usage};
use crate::analysis::model::{Global, ObjectKind, Scope};
use crate::base::diagnostic::{Anchor, Finding, Lint};
use crate::base::options::{Options, RegisterClass, Switches};
use crate::formats::container::BoundResource;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Bindings {
    /// In the order in which DXC gives out implicit registers.
    pub resources: Vec<Resource>,
    pub findings: Vec<Finding>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Resource {
    pub name: String,
    pub kind: ObjectKind,
    pub class: RegisterClass,
    pub space: Option<u32>,
    /// As the source asks.
    pub register: Option<u32>,
    /// As the bytecode has it.
    pub assigned: Option<u32>,
    /// None when unbounded.
    pub count: Option<u32>,
    /// None when it surely survives at this register. An unused one is listed only if it reserves its register.
    pub doubt: Option<Doubt>,
    pub increment: Option<CounterUse>,
    pub decrement: Option<CounterUse>,
    pub at: Anchor,
}

impl Resource {
    /// The space that the source asks for. A register without a space is in space 0, whatever the default space is.
    pub(crate) fn stated_space(&self) -> Option<u32> {
        if self.register.is_some() { self.space.or(Some(0)) } else { self.space }
    }

    /// One that the bytecode has, and that no declaration was found for.
    fn unknown(found: &BoundResource) -> Self {
        Self {
            name: found
                .name
                .clone()
                .unwrap_or_else(|| format!("({}{})", found.class.letter(), found.register.unwrap_or_default())),
            kind: ObjectKind::Other,
            class: found.class,
            space: None,
            register: None,
            assigned: None,
            count: None,
            doubt: None,
            increment: None,
            decrement: None,
            at: Anchor::default(),
        }
    }
}

pub fn bindings(scope: &Scope, usage: &Usage) -> Bindings {
    let reserves = scope.options.has(Switches::RESERVE_REGISTERS);
    let mut resources = candidates(scope, usage);
    resources.retain(|resource| resource.doubt != Some(Doubt::Unused) || reserves);
    if scope.options.has(Switches::DXBC) {
        // FXC has another optimizer, and other rules for registers.
        for resource in resources.iter_mut().filter(|resource| resource.doubt != Some(Doubt::Unused)) {
            resource.doubt = Some(Doubt::Unplaced);
        }
        return Bindings { resources, findings: Vec::new() };
    }
    doubt_movable(&mut resources, scope.options);
    let mut findings = not_understood(scope, usage);
    findings.extend(check_registers(scope));
    if scope.options.has(Switches::FOREIGN_BINDINGS)
        && let Some(first) = resources.iter().find(|resource| resource.register.is_none())
    {
        let finding = Finding::new(Lint::NotUnderstood, "a flag gives out registers in a way that Kiln does not model");
        findings.push(finding.at(first.at).help(NO_IMPLICIT_REGISTERS));
    }
    Bindings { resources, findings }
}

/// Marks each implicit register that would be another if a doubtful resource were optimized away.
fn doubt_movable(resources: &mut [Resource], options: &Options) {
    if options.is_library() && options.auto_binding_space.is_none() {
        return;
    }
    let default_space = options.auto_binding_space.unwrap_or(0);
    let range_of = |resource: &Resource| (resource.class, resource.stated_space().unwrap_or(default_space));
    let may_vanish = |resource: &Resource| matches!(resource.doubt, Some(Doubt::MayFold | Doubt::NotFollowed));
    // A doubtful explicit register may free a gap for any implicit one. An implicit one moves only those after it.
    let explicit = resources.iter().filter(|resource| resource.register.is_some() && may_vanish(resource));
    let mut unsettled: FxHashSet<_> = explicit.map(range_of).collect();
    for resource in resources.iter_mut().filter(|resource| resource.register.is_none()) {
        if may_vanish(resource) {
            unsettled.insert(range_of(resource));
        } else if resource.doubt.is_none() && unsettled.contains(&range_of(resource)) {
            resource.doubt = Some(Doubt::MayMove);
        }
    }
}

const NO_IMPLICIT_REGISTERS: &str = "implicit bindings are not known; `kiln build` reads them from the bytecode";

fn candidates(scope: &Scope, usage: &Usage) -> Vec<Resource> {
    let member_registers = MemberRegisters::of(scope, usage);
    let mut listed: Vec<_> =
        usage.resources.iter().filter_map(|found| describe(scope, usage, found, member_registers)).collect();
    listed.sort_by_key(|(order, _)| *order);
    listed.into_iter().map(|(_, resource)| resource).collect()
}

/// A finding for the code that could not be followed, and for each global that may hold resources unseen.
pub(crate) fn not_understood(scope: &Scope, usage: &Usage) -> Vec<Finding> {
    if let Some((at, reason)) = usage.lost_at {
        let help = "every resource of the slice is listed, and none is sure to be used; \
                    the compiler will report any mistake here";
        return vec![Finding::new(Lint::NotUnderstood, reason).at(at).help(help)];
    }
    let unknown = |&index: &usize| {
        let Global { variable, context, .. } = scope.globals[index];
        Finding::new(Lint::NotUnderstood, format!("the type or size of `{}` was not understood", variable.name))
            .at(scope.anchor(context, variable.at))
            .help(NO_IMPLICIT_REGISTERS)
    };
    usage.unknown_globals.iter().map(unknown).collect()
}

/// The order in which DXC gives out implicit registers.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum AllocationOrder {
    Globals,
    Declared {
        declaration: usize,
        token: u32,
    },
    StructMember {
        first_use: u32,
        offset: u32,
    },
    /// Inside a cbuffer: first the parts of its arrays and structs, then its plain resources, each from the last.
    BufferMember {
        buffer: usize,
        is_plain: bool,
        token: Reverse<u32>,
        first_use: u32,
    },
    TextureBuffer {
        declaration: usize,
        token: u32,
    },
}

fn describe(
    scope: &Scope,
    usage: &Usage,
    found: &TracedResource,
    member_registers: MemberRegisters,
) -> Option<(AllocationOrder, Resource)> {
    let (class, declarator) = (found.kind.register_class()?, found.origin.declarator(scope)?);
    let (declaration, token) = (scope.slice.position(declarator.context)?, declarator.token);
    let first_use = found.first_use.unwrap_or(u32::MAX);
    let order = match (found.origin, found.origin.enclosing_buffer(scope)) {
        (ResourceOrigin::Globals, _) => AllocationOrder::Globals,
        _ if found.kind == ObjectKind::TextureBuffer => AllocationOrder::TextureBuffer { declaration, token },
        (_, Some(buffer)) => AllocationOrder::BufferMember {
            buffer,
            is_plain: found.member.is_empty(),
            token: Reverse(token),
            first_use,
        },
        _ if found.member.is_empty() => AllocationOrder::Declared { declaration, token },
        _ => AllocationOrder::StructMember { first_use, offset: found.offset },
    };
    let Requested { register, space } = registers::requested(scope, found, &declarator, class, member_registers);
    let has_unknown_type =
        matches!(found.origin, ResourceOrigin::Variable(index) if usage.unknown_globals.contains(&index));
    let knows_implicit_registers = usage.unknown_globals.is_empty() && !scope.options.has(Switches::FOREIGN_BINDINGS);
    let may_be_misfiled =
        member_registers == MemberRegisters::Unknown && found.origin.enclosing_buffer(scope).is_some();
    let is_unplaced = has_unknown_type || may_be_misfiled || (register.is_none() && !knows_implicit_registers);
    let resource = Resource {
        name: format!("{}{}", declarator.name, found.member),
        kind: found.kind,
        class,
        space,
        register,
        assigned: None,
        count: found.count,
        doubt: if is_unplaced && found.doubt != Some(Doubt::Unused) { Some(Doubt::Unplaced) } else { found.doubt },
        increment: found.increment,
        decrement: found.decrement,
        at: declarator.anchor(scope),
    };
    Some((order, resource))
}
