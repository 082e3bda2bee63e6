//! The resources behind global variables.

use serde::{Deserialize, Serialize};

use super::sources::{INPUT, OTHER_RESOURCE, Sources};
use super::value::{Taint, Value};
use super::{Flow, ResourceOrigin};
use crate::analysis::model::{ObjectKind, Type};
use crate::base::diagnostic::Anchor;
use crate::base::options::{RegisterClass, Switches};
use crate::syntax::parse::Modifiers;

/// Resources in one struct, counting each array entry, past which the analysis gives up.
const MOST_MEMBERS: usize = 4096;

#[derive(Clone)]
pub struct TracedResource {
    pub origin: ResourceOrigin,
    /// What follows the global's name, such as `.maps.0`.
    pub member: String,
    /// Registers of this class that earlier members of the same global take.
    pub offset: u32,
    pub kind: ObjectKind,
    /// None when unbounded.
    pub count: Option<u32>,
    /// None when the resource surely survives.
    pub doubt: Option<Doubt>,
    pub increment: Option<CounterUse>,
    pub decrement: Option<CounterUse>,
    /// When it was first used, in steps.
    pub first_use: Option<u32>,
    pub is_array: bool,
    /// When its counter was first moved, in steps.
    first_count: Option<u32>,
    /// When it was first named and then passed on, and not used on the spot.
    first_alias: Option<u32>,
    /// When it was last named, if no use has followed yet.
    named: Option<u32>,
    /// Empty if it has no bit of its own in this run.
    pub(super) bit: Sources,
}

impl TracedResource {
    /// What the values that come from it carry.
    fn source(&self) -> Sources {
        if self.bit == 0 { OTHER_RESOURCE } else { self.bit }
    }

    /// When DXC's SPIR-V back end makes its counter: to move it, or to pass it along with the buffer.
    pub fn counter_needed(&self) -> Option<u32> {
        [self.first_count, self.first_alias, self.named].into_iter().flatten().min()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Doubt {
    /// Its uses depend on something that the optimizer may work out.
    MayFold,
    /// Code near it could not be followed.
    NotFollowed,
    /// Nothing that it gives is used.
    Unused,
    /// Its size or its register depends on something that Kiln cannot work out.
    Unplaced,
    /// It survives, but its implicit register depends on whether another resource does.
    MayMove,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct CounterUse {
    pub at: Anchor,
    pub is_sure: bool,
}

/// Which way a counter moves.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Direction {
    Up,
    Down,
}

/// The walk through one global's members.
struct Members {
    global: usize,
    name: String,
    taken: [u32; 4],
    count: usize,
}

impl Flow<'_> {
    /// The value of a global that the shader cannot change, or whose changes are not followed.
    pub(super) fn uniform(&mut self, index: usize) -> Value {
        if let Some(known) = self.uniforms.get(&index) {
            return known.clone();
        }
        let global = &self.scope.globals[index];
        let mut ty = self.scope.type_of(global.context).clone();
        let is_memory = global.is_static || global.variable.has(Modifiers::GROUPSHARED);
        if !is_memory && ty.contains(&|part| matches!(part, Type::Unknown)) && !self.scope.stands_apart(global.variable)
        {
            let base = self.scope.base_type(global.variable, global.context);
            if base.contains(&|part| part.is_resource() || matches!(part, Type::Unknown)) {
                self.unknown_globals.push(index);
            }
            // Only the length is unknown, so the array can still be listed.
            if base.is_resource() {
                ty = Type::Array(base.into(), None);
            }
        }
        let mut value = if is_memory {
            let constant = self.scope.constant_of(global.context).cloned();
            Value { constant, ..Value::new(ty, Taint::default()) }
        } else {
            self.member(ty, &mut Members { global: index, name: String::new(), taken: [0; 4], count: 0 })
        };
        self.give_number(&mut value);
        self.uniforms.insert(index, value.clone());
        value
    }

    fn member(&mut self, ty: Type, walk: &mut Members) -> Value {
        let global = &self.scope.globals[walk.global];
        let (element, count) = ty.without_arrays();
        // Inside a struct, and for DXIL inside a cbuffer, DXC makes each entry of an array a resource of its own.
        let splits_arrays = !walk.name.is_empty() || (global.buffer.is_some() && self.scope.options.vulkan.is_none());
        let is_whole = matches!(ty, Type::Object(_)) || !splits_arrays;
        if let Some((object, class)) = element.object().and_then(|object| Some((object, object.kind.register_class()?)))
            && (is_whole || count.is_none())
        {
            let offset = walk.taken[class as usize];
            walk.taken[class as usize] = offset.saturating_add(count.unwrap_or(1));
            let resource = self.resource(ResourceOrigin::Variable(walk.global), object.kind, count);
            let found = &mut self.resources[resource as usize];
            (found.member, found.offset, found.is_array) = (walk.name.clone(), offset, matches!(ty, Type::Array(..)));
            let taint = Taint::of(found.source());
            return Value { resource: Some(resource), ..Value::new(ty, taint) };
        }
        let children: Vec<(String, Type)> = match &ty {
            _ if !ty.contains(&Type::is_resource) => return self.buffer_member(ty, walk.global),
            Type::Record(record) => {
                record.fields.iter().map(|field| (field.variable.name.to_string(), field.ty.clone())).collect()
            }
            Type::Array(element, Some(length)) => {
                (0..*length).take(MOST_MEMBERS).map(|index| (index.to_string(), (**element).clone())).collect()
            }
            _ => Vec::new(),
        };
        walk.count += children.len();
        if walk.count >= MOST_MEMBERS || children.is_empty() {
            self.lost_at.get_or_insert((
                self.scope.anchor(global.context, global.variable.at),
                "this holds too many resources to list",
            ));
            return Value::default();
        }
        let outer = walk.name.len();
        let parts = children.into_iter().map(|(name, ty)| {
            walk.name.replace_range(outer.., &format!(".{name}"));
            self.member(ty, walk)
        });
        let parts = parts.collect();
        Value::from_parts(ty, parts)
    }

    fn buffer_member(&mut self, ty: Type, index: usize) -> Value {
        let global = &self.scope.globals[index];
        let (origin, kind) = match global.buffer {
            Some(buffer) if self.scope.buffers[buffer].0.is_texture_buffer => {
                (ResourceOrigin::Buffer(buffer), ObjectKind::TextureBuffer)
            }
            Some(buffer) => (ResourceOrigin::Buffer(buffer), ObjectKind::ConstantBuffer),
            None if ty.without_arrays().0.object().is_some() => return Value::new(ty, Taint::default()),
            None if self.scope.stands_apart(global.variable) => {
                if !matches!(ty, Type::Record(_)) {
                    return Value::new(ty, Taint::of(INPUT));
                }
                (ResourceOrigin::Variable(index), ObjectKind::ConstantBuffer)
            }
            None => (ResourceOrigin::Globals, ObjectKind::ConstantBuffer),
        };
        let resource = match self.buffers.get(&origin) {
            Some(&known) => known,
            None => self.resource(origin, kind, Some(1)),
        };
        self.buffers.insert(origin, resource);
        let taint = Taint::of(self.resources[resource as usize].source());
        // A type that is not understood may be a resource of some new kind, and not part of the buffer at all.
        // Under FXC's rules the shader may overwrite it before reading.
        let is_writable = self.scope.options.has(Switches::BACKWARDS_COMPATIBLE);
        let taint = if is_writable || matches!(ty.without_arrays().0, Type::Unknown) { taint.doubted() } else { taint };
        Value::new(ty, taint)
    }

    fn resource(&mut self, origin: ResourceOrigin, kind: ObjectKind, count: Option<u32>) -> u32 {
        self.resources.push(TracedResource {
            origin,
            member: String::new(),
            offset: 0,
            kind,
            count,
            doubt: None,
            increment: None,
            decrement: None,
            first_use: None,
            is_array: false,
            first_count: None,
            first_alias: None,
            named: None,
            bit: self.bits.take(),
        });
        self.resources.len() as u32 - 1
    }

    pub(super) fn note_named(&mut self, handle: &Value) {
        if let Some(found) = handle.resource.and_then(|resource| self.resources.get_mut(resource as usize)) {
            found.first_alias = found.first_alias.or(found.named.replace(self.steps));
        }
    }

    pub(super) fn note_use(&mut self, handle: &Value) {
        if let Some(found) = handle.resource.and_then(|resource| self.resources.get_mut(resource as usize)) {
            found.first_use.get_or_insert(self.steps);
            found.named = None;
        }
    }

    pub(super) fn note_count(&mut self, handle: &Value, direction: Direction, at: u32) {
        let call = CounterUse { at: self.anchor(at), is_sure: !self.control.doubtful && handle.resource.is_some() };
        self.counts_unknown_buffer |= handle.resource.is_none();
        for (index, found) in (0..).zip(&mut self.resources) {
            let is_meant =
                handle.resource.map_or(handle.whole().may & found.source() != 0, |resource| resource == index);
            if is_meant && found.kind.register_class() == Some(RegisterClass::Uav) {
                let slot = if direction == Direction::Up { &mut found.increment } else { &mut found.decrement };
                *slot = slot.filter(|earlier| earlier.is_sure).or(Some(call));
                found.first_count.get_or_insert(self.steps);
            }
        }
    }
}
