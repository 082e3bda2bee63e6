//! The resources that a slice uses, with the registers that it asks for.

mod survivors;

use serde::{Deserialize, Serialize};
pub use survivors::survivors;

use crate::diagnostic::{Anchor, Finding, Lint};
use crate::flow::{self, Declarator, Found, Listing, Origin, Usage};
pub use crate::flow::{CounterUse, Doubt};
use crate::options::{RegisterClass, Stage, Switches};
use crate::parse::Register;
use crate::semantic::{ObjectKind, Scope};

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
    /// None when it surely survives optimization. An unused one is listed only if it reserves its register.
    pub doubt: Option<Doubt>,
    pub increment: Option<CounterUse>,
    pub decrement: Option<CounterUse>,
    pub at: Anchor,
}

impl Resource {
    /// One that the bytecode has, and that no declaration was found for.
    fn unknown(found: &crate::container::BoundResource) -> Self {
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

pub fn bindings(scope: &Scope) -> Bindings {
    let reserves = scope.options.has(Switches::RESERVE_REGISTERS);
    let usage = flow::trace(scope, if reserves { Listing::All } else { Listing::Named });
    let mut resources = candidates(scope, &usage);
    resources.retain(|resource| resource.doubt != Some(Doubt::Unused) || reserves);
    Bindings { resources, findings: lost(&usage) }
}

fn candidates(scope: &Scope, usage: &Usage) -> Vec<Resource> {
    let mut listed: Vec<_> = usage.resources.iter().filter_map(|found| describe(scope, found)).collect();
    listed.sort_by_key(|(turn, _)| *turn);
    listed.into_iter().map(|(_, resource)| resource).collect()
}

pub(crate) fn lost(usage: &Usage) -> Vec<Finding> {
    let help =
        "every resource of the slice is listed, and none is sure to be used; the compiler will report any mistake here";
    usage.lost_at.iter().map(|(at, reason)| Finding::new(Lint::NotUnderstood, *reason).at(*at).help(help)).collect()
}

/// The order in which DXC gives out implicit registers.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Turn {
    Globals,
    Declared { declaration: u32, token: u32 },
    StructMember { first_use: u32, offset: u32 },
    TextureBuffer { declaration: u32, token: u32 },
}

fn describe(scope: &Scope, found: &Found) -> Option<(Turn, Resource)> {
    let (class, declarator) = (found.kind.register_class()?, found.origin.declarator(scope)?);
    let (declaration, token) = (declarator.context.declaration, declarator.token);
    let turn = match found.origin {
        Origin::Globals => Turn::Globals,
        _ if found.kind == ObjectKind::TextureBuffer => Turn::TextureBuffer { declaration, token },
        _ if found.member.is_empty() => Turn::Declared { declaration, token },
        _ => Turn::StructMember { first_use: found.first_use.unwrap_or(u32::MAX), offset: found.offset },
    };
    let (register, space) = requested_register(scope, &declarator, class);
    let resource = Resource {
        name: format!("{}{}", declarator.name, found.member),
        kind: found.kind,
        class,
        space,
        register: register.map(|register| register.saturating_add(found.offset)),
        assigned: None,
        count: found.count,
        doubt: found.doubt,
        increment: found.increment,
        decrement: found.decrement,
        at: declarator.anchor(scope),
    };
    Some((turn, resource))
}

/// The register and space that `register(...)` annotations give a resource of this class.
fn requested_register<'a>(
    scope: &Scope<'a>,
    declarator: &Declarator<'_, 'a>,
    class: RegisterClass,
) -> (Option<u32>, Option<u32>) {
    let stage = scope.options.profile.stage();
    let applies = |register: &&Register| {
        register.slot.is_none_or(|(letter, _)| letter == class.letter())
            && register.profile.is_none_or(|profile| {
                Stage::from_prefix(profile.as_str().split('_').next().unwrap_or_default()) == stage
            })
    };
    let Some(register) = declarator
        .registers()
        .filter(applies)
        .max_by_key(|register| (register.slot.is_some(), register.profile.is_some()))
    else {
        return (None, None);
    };
    let offset = register.offset.as_ref().and_then(|offset| scope.count(offset, declarator.context)).unwrap_or(0);
    (register.slot.map(|(_, number)| number.saturating_add(offset)), register.space)
}
