//! What an entry's code does with its inputs and outputs, which the checks between stages need.

use serde::{Deserialize, Serialize};

use super::Flow;
use super::sources::{INPUT, Sources};
use super::value::{Taint, Value};
use crate::analysis::model::{ObjectKind, Type};
use crate::syntax::parse::{Modifiers, Variable};

/// A scalar, vector or matrix of an entry's interface: the index of its parameter, and then of each field on the way
/// to it. Arrays add nothing.
pub type LeafPath = Vec<u32>;

/// Stands for the return value, in place of a parameter's index.
pub const RETURN_VALUE: u32 = u32::MAX;

/// It is empty for a library.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct InterfaceUse {
    /// Inputs that surely reach an output or an effect.
    pub read: Vec<LeafPath>,
    /// Inputs that surely do not.
    pub unread: Vec<LeafPath>,
    /// Outputs that nothing is ever stored in. A path may end at a struct, and then stands for all its leaves.
    pub unwritten: Vec<LeafPath>,
    /// The size of what `DispatchMesh` sends.
    pub payload_bytes: Option<u32>,
}

/// The state of the search for an [`InterfaceUse`].
#[derive(Default)]
pub(super) struct Interface {
    pub is_traced: bool,
    /// Those that have a bit of their own in this run.
    inputs: Vec<(LeafPath, Sources)>,
    /// The number of the entry's array or patch of vertices, and any one of those vertices.
    vertices: Option<(u32, Value)>,
    unwritten: Vec<LeafPath>,
    pub payload_bytes: Option<u32>,
}

impl Interface {
    /// One vertex of `array`, if that is the entry's own and has not been changed.
    pub fn vertex_of(&self, array: &Value) -> Option<&Value> {
        let (number, vertex) = self.vertices.as_ref()?;
        (array.number == *number && matches!(array.ty, Type::Array(..) | Type::Object(_))).then_some(vertex)
    }

    /// Whether these sources are all among the shader's inputs.
    pub fn has_only_inputs(&self, sources: Sources) -> bool {
        sources & !self.inputs.iter().fold(INPUT, |all, (_, bit)| all | bit) == 0
    }

    /// Notes the parts of an output that are still unset when the entry returns.
    pub fn note_output(&mut self, path: LeafPath, value: &Value) {
        match (&value.ty, &value.parts) {
            _ if !self.is_traced => {}
            (Type::Record(_), Some(parts)) => {
                for (index, part) in (0..).zip(&parts.values) {
                    self.note_output([&path[..], &[index]].concat(), part);
                }
            }
            _ if value.is_unset => self.unwritten.push(path),
            _ => {}
        }
    }

    pub fn finish(self, live: Taint) -> InterfaceUse {
        let mut found =
            InterfaceUse { unwritten: self.unwritten, payload_bytes: self.payload_bytes, ..InterfaceUse::default() };
        for (path, bit) in self.inputs {
            if live.some & bit != 0 {
                found.read.push(path);
            } else if live.may & bit == 0 {
                found.unread.push(path);
            }
        }
        found
    }
}

impl Flow<'_> {
    /// The value that an entry's parameter starts with.
    pub(super) fn entry_argument(&mut self, index: u32, parameter: &Variable, ty: Type) -> Value {
        if !parameter.is_input() {
            return Value::unset(ty);
        }
        if !self.interface.is_traced {
            return Value::new(ty, Taint::of(INPUT));
        }
        let kind = ty.object().map(|object| object.kind);
        if parameter.has(Modifiers::PRIMITIVE) || matches!(kind, Some(ObjectKind::InputPatch | ObjectKind::OutputPatch))
        {
            let vertex = self.input(vec![index], ty.element());
            let mut all = Value::new(ty, vertex.whole());
            self.give_number(&mut all);
            self.interface.vertices = Some((all.number, vertex));
            return all;
        }
        if parameter.has(Modifiers::PAYLOAD) {
            return self.traced_input(vec![index], ty);
        }
        self.input(vec![index], ty)
    }

    fn input(&mut self, path: LeafPath, ty: Type) -> Value {
        let mut value = match &ty {
            Type::Record(record) if !record.fields.is_empty() => {
                let fields = (0..).zip(&record.fields);
                let parts = fields.map(|(index, field)| self.input([&path[..], &[index]].concat(), field.ty.clone()));
                let parts = parts.collect();
                Value::from_parts(ty, parts)
            }
            _ if ty.without_arrays().0.scalar().is_some() => self.traced_input(path, ty),
            _ => Value::new(ty, Taint::of(INPUT)),
        };
        self.give_number(&mut value);
        value
    }

    fn traced_input(&mut self, path: LeafPath, ty: Type) -> Value {
        let bit = self.bits.take();
        if bit != 0 {
            self.interface.inputs.push((path, bit));
        }
        Value::new(ty, Taint::of(INPUT | bit))
    }
}
