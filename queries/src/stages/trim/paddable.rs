//! Finds the constant buffers whose layouts are plain enough to be kept by padding.

use rustc_hash::{FxHashMap, FxHashSet};

use super::parts::{Kind, PartId, Parts};
use crate::analysis::model::{Detail, Entity, ObjectKind, Scalar, Shape, Type};
use crate::base::symbol::Symbol;
use crate::stages::layout::{Footprint, Rule};
use crate::syntax::parse::{Annotation, Item, Modifiers, innermost};

pub(super) const ROW: u32 = 16;
pub(super) const WORD: u32 = 4;
/// Direct3D's limit for a constant buffer. The compiler is left to refuse a larger one.
const MOST_BYTES: u32 = 4096 * ROW;

/// The constant buffers and structs that may lose members.
///
/// They hold only numbers of 32 bits, which all compilers place alike.
#[derive(Default)]
pub(super) struct Paddable {
    /// Each is a `cbuffer`, or the declaration of a `ConstantBuffer<T>`.
    pub buffers: Vec<PartId>,
    /// The buffers, and every struct in them.
    parts: FxHashSet<PartId>,
    /// By the part of a struct or a `cbuffer`. None if it holds anything else.
    layouts: FxHashMap<PartId, Option<WholeLayout>>,
}

pub(super) struct WholeLayout {
    pub footprint: Footprint,
    /// For each statement that declares members, the offset of the first.
    pub offsets: Vec<(PartId, u32)>,
    /// Whether each member has a `packoffset`, and so needs no padding before it.
    pub states_offsets: bool,
}

impl Paddable {
    pub fn find(parts: &Parts) -> Self {
        let scope = parts.scope;
        let mut counts: FxHashMap<Symbol, usize> = FxHashMap::default();
        let outside_buffers = scope.globals.iter().filter(|global| global.buffer.is_none()).map(|it| it.variable.name);
        for name in scope.buffers.iter().map(|(buffer, _)| buffer.name).chain(outside_buffers) {
            *counts.entry(name).or_default() += 1;
        }
        let mut paddable = Self::default();
        for id in (0..parts.declarations.len()).map(|index| parts.top(index)) {
            // A binary tells its buffers apart by their names.
            if let Some(content) = content_of(id, parts).filter(|_| counts.get(&parts.name(id)) == Some(&1))
                && paddable.whole(content, parts).is_some()
            {
                paddable.buffers.push(id);
                paddable.parts.insert(id);
                paddable.add_structs_in(content, parts);
            }
        }
        paddable
    }

    pub fn contains(&self, id: PartId) -> bool {
        self.parts.contains(&id)
    }

    /// Of a struct or a `cbuffer` that may lose members.
    pub fn layout(&self, owner: PartId) -> Option<&WholeLayout> {
        self.layouts.get(&owner)?.as_ref()
    }

    fn add_structs_in(&mut self, owner: PartId, parts: &Parts) {
        self.parts.insert(owner);
        for inner in fields(owner, parts).filter_map(|field| struct_in(field, parts)) {
            if !self.parts.contains(&inner) {
                self.add_structs_in(inner, parts);
            }
        }
    }

    /// The footprint of a struct or a `cbuffer` with all of its members.
    fn whole(&mut self, owner: PartId, parts: &Parts) -> Option<Footprint> {
        if !self.layouts.contains_key(&owner) {
            let layout = self.lay_out(owner, parts);
            self.layouts.insert(owner, layout);
        }
        Some(self.layout(owner)?.footprint)
    }

    fn lay_out(&mut self, owner: PartId, parts: &Parts) -> Option<WholeLayout> {
        let scope = parts.scope;
        let has_only_own_fields = scope.record(parts[owner].entity()).is_none_or(|record| {
            record.bases.is_empty() && record.template.is_none() && !scope.is_generic(parts[owner].entity())
        });
        if !has_only_own_fields || parts[owner].members.iter().any(|&member| parts[member].kind == Kind::Other) {
            return None;
        }
        let (mut footprints, mut starts) = (Vec::new(), Vec::new());
        let mut stated = Vec::new();
        for field in fields(owner, parts) {
            let entities = &parts[field].entities;
            // No padding can stand between the names of one statement.
            if entities.len() > 1 && struct_in(field, parts).is_some() {
                return None;
            }
            starts.push((field, footprints.len()));
            for &entity in entities {
                let variable = scope.variable(entity)?;
                if variable.initializer.is_some() || variable.attributes().next().is_some() {
                    return None;
                }
                stated.push(match variable.annotations[..] {
                    [] => false,
                    [Annotation::PackOffset(_)] if parts[owner].kind == Kind::Buffer => true,
                    _ => return None,
                });
                footprints
                    .push((footprint(scope.type_of(entity), parts, &mut |inner| self.whole(inner, parts))?, None));
            }
        }
        let (footprint, offsets) = Rule::Dx.structure(footprints);
        let offsets = starts.into_iter().map(|(field, index)| (field, offsets[index])).collect();
        let states_offsets = *stated.first()?;
        let is_plain = footprint.size <= MOST_BYTES && stated.iter().all(|&it| it == states_offsets);
        is_plain.then_some(WholeLayout { footprint, offsets, states_offsets })
    }
}

/// The part whose fields are the members of a constant buffer. None if `id` declares no such buffer.
pub(super) fn content_of(id: PartId, parts: &Parts) -> Option<PartId> {
    let scope = parts.scope;
    match (parts[id].kind, parts[id].entities.as_slice()) {
        (Kind::Buffer, _) => {
            let item = innermost(&parts.declarations[parts[id].declaration].items);
            matches!(item, Some(Item::Buffer(buffer)) if !buffer.is_texture_buffer).then_some(id)
        }
        (Kind::Variables, &[variable]) if !is_static(variable, parts) => {
            let buffer = scope.type_of(variable).object().filter(|it| it.kind == ObjectKind::ConstantBuffer)?;
            let Type::Record(record) = &buffer.element else { return None };
            parts.of_struct(record)
        }
        _ => None,
    }
}

fn is_static(variable: Entity, parts: &Parts) -> bool {
    parts.scope.variable(variable).is_none_or(|variable| variable.has(Modifiers::STATIC))
}

fn fields<'p>(owner: PartId, parts: &'p Parts) -> impl Iterator<Item = PartId> + 'p {
    parts[owner].members.iter().copied().filter(|&member| parts[member].kind == Kind::Fields)
}

/// The struct that these fields are, or are arrays of.
pub(super) fn struct_in(fields: PartId, parts: &Parts) -> Option<PartId> {
    let Type::Record(record) = parts.scope.type_of(parts[fields].entity()).without_arrays().0 else { return None };
    parts.of_struct(record)
}

/// None for a type that may not be padded around.
pub(super) fn footprint(
    ty: &Type,
    parts: &Parts,
    of_struct: &mut dyn FnMut(PartId) -> Option<Footprint>,
) -> Option<Footprint> {
    use Scalar::{Bool, Float, Int, Uint, WideHalf};
    match *ty {
        Type::Numeric(Bool | Int | Uint | Float | WideHalf, Shape::Scalar | Shape::Vector(1..=4), Detail::Plain) => {
            Some(Rule::Dx.vector(WORD, ty.components()?))
        }
        Type::Numeric(Int | Uint | Float, Shape::Matrix { rows: rows @ 2.., columns: columns @ 2.. }, detail) => {
            let (count, length) = if parts.scope.is_row_major(detail) { (rows, columns) } else { (columns, rows) };
            Some(Rule::Dx.array(Rule::Dx.vector(WORD, length), count))
        }
        Type::Array(ref element, Some(length @ 1..)) => {
            Some(Rule::Dx.array(footprint(element, parts, of_struct)?, length))
        }
        Type::Record(ref record) => of_struct(parts.of_struct(record)?),
        _ => None,
    }
}
