//! What `register(...)` annotations ask for, and which of them DXC refuses.

use rustc_hash::FxHashSet;

use crate::analysis::flow::{Declarator, Doubt, ResourceOrigin, TracedResource, Usage};
use crate::analysis::model::{Global, ObjectKind, Scope};
use crate::base::diagnostic::{Finding, Lint};
use crate::base::options::RegisterClass;
use crate::syntax::parse::Register;

/// The register and space that the source gives a resource in DXIL.
#[derive(Default)]
pub(super) struct Requested {
    pub register: Option<u32>,
    pub space: Option<u32>,
}

/// What DXC does with the annotations on the members of a cbuffer.
///
/// It files them under the cbuffer's number, removes the unused cbuffers, and then looks them up by the new numbers.
/// `$Globals` always has the first number, so they are found only if that is used.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum MemberRegisters {
    Honoured,
    Ignored,
    /// A member may get its own register, none, or that of another cbuffer's member.
    Unknown,
}

impl MemberRegisters {
    pub fn of<'a>(scope: &Scope<'a>, usage: &Usage) -> Self {
        // To DXC, a struct of nothing but resources is a member of `$Globals` too.
        let is_in_a_buffer = |global: &Global<'a>| {
            let ty = scope.type_of(global.context);
            global.buffer.is_some() || (!global.is_static && ty.without_arrays().0.object().is_none())
        };
        let mut annotated: FxHashSet<Option<usize>> = FxHashSet::default();
        for (index, global) in scope.globals.iter().enumerate() {
            let has_register = ResourceOrigin::Variable(index)
                .declarator(scope)
                .is_some_and(|declarator| declarator.registers().any(|register| register.is_for_resource()));
            if has_register && is_in_a_buffer(global) {
                annotated.insert(global.buffer);
            }
        }
        if annotated.is_empty() {
            return Self::Ignored;
        }
        // None stands for `$Globals`.
        let mut used: FxHashSet<Option<usize>> = FxHashSet::default();
        for found in usage.resources.iter().filter(|found| found.doubt != Some(Doubt::Unused)) {
            match found.origin {
                ResourceOrigin::Globals => used.insert(None),
                ResourceOrigin::Buffer(index) => used.insert(Some(index)),
                ResourceOrigin::Variable(index) => {
                    let global = &scope.globals[index];
                    is_in_a_buffer(global) && used.insert(global.buffer)
                }
            };
        }
        let is_buffer_object = |global: &Global<'a>| {
            let ty = scope.type_of(global.context);
            let kind = ty.without_arrays().0.object().map(|object| object.kind);
            matches!(kind, Some(ObjectKind::ConstantBuffer | ObjectKind::TextureBuffer))
        };
        if used.len() == scope.buffers.len() + 1 && !scope.globals.iter().any(is_buffer_object) {
            Self::Honoured
        } else if !used.contains(&None) && scope.buffers.len() == 1 && !annotated.contains(&None) {
            Self::Ignored
        } else {
            Self::Unknown
        }
    }
}

/// DXC reads neither the profile in `register(ps, t0)` nor the subscript in `register(t0[2])`.
pub(super) fn requested(
    scope: &Scope,
    found: &TracedResource,
    declarator: &Declarator,
    class: RegisterClass,
    member_registers: MemberRegisters,
) -> Requested {
    let mut requested = Requested::default();
    let is_in_buffer = found.origin.enclosing_buffer(scope).is_some();
    if is_in_buffer && member_registers != MemberRegisters::Honoured {
        return requested;
    }
    for annotation in declarator.registers() {
        if found.member.is_empty() && !is_in_buffer {
            // The last annotation wins, whatever its letter. One that has only a space keeps the earlier number.
            requested.register = annotation.slot.map(|(_, number)| number).or(requested.register);
            requested.space = annotation.space;
        } else if let Some((letter, first)) = annotation.slot
            && letter == class.letter()
            && !annotation.is_upper_case
        {
            // A struct has one annotation for each class, and its members count on from there.
            requested.register = Some(first.saturating_add(found.offset));
        }
    }
    requested
}

/// A finding for each annotation of the slice that DXC refuses, on either target.
pub(crate) fn check(scope: &Scope) -> Vec<Finding> {
    let buffers = (0..scope.buffers.len()).map(ResourceOrigin::Buffer);
    let variables = (0..scope.globals.len()).map(ResourceOrigin::Variable);
    let mut findings = Vec::new();
    for origin in buffers.chain(variables) {
        let Some(declarator) = origin.declarator(scope) else { continue };
        let mut earlier: Vec<&Register> = Vec::new();
        for register in declarator.registers().take(MOST_ANNOTATIONS) {
            let problem = misspelling(register)
                .or_else(|| wrong_letter(register, declarator.name, allowed_letters(scope, origin)?))
                .or_else(|| conflict(register, declarator.name, &earlier));
            findings.extend(problem.map(|finding| finding.at(scope.anchor(declarator.context, register.at))));
            earlier.push(register);
        }
    }
    findings
}

/// Annotations of one declaration that are checked. Each is compared with all before it.
const MOST_ANNOTATIONS: usize = 64;

fn misspelling(register: &Register) -> Option<Finding> {
    let word = register.misspelled?;
    let finding = Finding::new(Lint::InvalidRegister, format!("`{word}` is not a register or a space"));
    Some(finding.help("write numbers, as in `register(t3, space1)`; a macro next to `##` is not expanded first"))
}

/// None where Kiln does not know which letters DXC takes.
fn allowed_letters(scope: &Scope, origin: ResourceOrigin) -> Option<&'static [char]> {
    let global = match origin {
        ResourceOrigin::Globals => return None,
        ResourceOrigin::Buffer(index) if scope.buffers[index].0.is_texture_buffer => return Some(&['t']),
        ResourceOrigin::Buffer(_) => return Some(&['b']),
        ResourceOrigin::Variable(index) => &scope.globals[index],
    };
    use ObjectKind::*;
    match scope.type_of(global.context).without_arrays().0.object()?.kind {
        // Direct3D 9 had one kind of register for textures and samplers.
        Texture => Some(&['t', 's']),
        Sampler => Some(&['s', 't']),
        ConstantBuffer => Some(&['b']),
        TextureBuffer | TypedBuffer | StructuredBuffer | RawBuffer => Some(&['t']),
        RwTexture | RwTypedBuffer | RwStructuredBuffer | QueueBuffer | RwRawBuffer => Some(&['u']),
        _ => None,
    }
}

fn wrong_letter(register: &Register, name: &str, allowed: &[char]) -> Option<Finding> {
    let (letter, number) = register.slot?;
    if allowed.contains(&letter) {
        return None;
    }
    let finding = Finding::new(Lint::InvalidRegister, format!("`{name}` cannot be in a `{letter}` register"));
    Some(finding.help(format!("write `{}{number}`", allowed.first()?)))
}

fn conflict(register: &Register, name: &str, earlier: &[&Register]) -> Option<Finding> {
    let (letter, number) = register.slot?;
    let disagrees = |other: &&Register| {
        let profiles_meet = register.profile.is_none() || other.profile.is_none() || register.profile == other.profile;
        let is_elsewhere = other.slot.is_some_and(|slot| slot.0 == letter && slot.1 != number);
        profiles_meet && is_elsewhere && other.is_upper_case == register.is_upper_case
    };
    if !earlier.iter().any(disagrees) {
        return None;
    }
    Some(Finding::new(Lint::InvalidRegister, format!("`{name}` is given two `{letter}` registers")).help("keep one"))
}
