//! From a buffer's types to offsets, sizes and strides.

use super::definition::{Body, Compiler, DataField, DataType};
use super::rule::round_up;
use super::{BufferKind, Content, Definition, Dimension, Footprint, Layout, Member, Rule, Scalar, Shape};
use crate::analysis::model::BitFieldPacker;
use crate::formats::layout::{end_of, make_absolute};

pub fn lay_out(definition: &Definition) -> Layout {
    let has_registers =
        matches!(&definition.body, Body::Globals(fields) if fields.iter().any(|it| it.offset.is_some()));
    let is_lenient = has_registers && definition.compiler == Compiler::Dxbc { is_model_5_1: true };
    let placer = Placer { rule: definition.rule, compiler: definition.compiler, is_lenient };
    let kind = definition.kind;
    let (mut members, stride) = match &definition.body {
        Body::Variables(fields) | Body::Globals(fields) => {
            (placer.variables(fields, matches!(definition.body, Body::Globals(_))), None)
        }
        Body::Value(ty) => {
            let (member, footprint) = placer.value(ty);
            let members = match member {
                Member { content: Content::Struct { members, .. }, dimensions, .. } if dimensions.is_empty() => members,
                whole => vec![whole],
            };
            (members, (kind == BufferKind::Structured).then(|| placer.rule.array(footprint, 1).stride))
        }
    };
    make_absolute(&mut members, 0);
    let element_name = match &definition.body {
        Body::Value(DataType::Struct { name, .. }) => Some(name.clone()),
        _ => None,
    };
    Layout { kind, size: stride.unwrap_or_else(|| end_of(&members)), element_name, members }
}

/// What two bit fields must have in common to share an integer.
#[derive(Clone, Copy, PartialEq)]
enum Sharing {
    /// Direct3D's rule.
    Size,
    /// SPIR-V's, for the members and offsets of a struct.
    StoredType,
    /// SPIR-V's, for the room that the struct takes in another. DXC tells even a typedef from the type that it names.
    WrittenType,
}

struct Placer {
    rule: Rule,
    compiler: Compiler,
    /// In shader model 5.1, FXC has laxer rules for `$Globals` once a variable has a register. It mixes precisions in a
    /// row, and places the other variables after the last register that is written, not the highest.
    is_lenient: bool,
}

/// Members without offsets yet.
struct Unplaced<'a> {
    members: Vec<Member>,
    /// One for each member that has storage of its own.
    slots: Vec<Slot<'a>>,
}

struct Slot<'a> {
    field: &'a DataField,
    footprint: Footprint,
}

impl Unplaced<'_> {
    /// `offsets` has one for each slot. The members that `compiler` does not list are left out.
    fn at(self, offsets: Vec<u32>, compiler: Compiler) -> Vec<Member> {
        let mut places = self.slots.iter().zip(offsets);
        let mut place = None;
        let mut members = Vec::new();
        for member in self.members {
            if member.has_own_storage() {
                place = places.next();
            }
            let Some((slot, offset)) = place else { continue };
            if slot.field.ty != DataType::Resources
                && (!matches!(compiler, Compiler::Dxbc { .. }) || member.holds_data())
            {
                members.push(Member { offset, ..member });
            }
        }
        members
    }
}

impl Placer {
    /// A member without a name, at offset 0.
    fn value(&self, ty: &DataType) -> (Member, Footprint) {
        let (content, footprint) = match ty {
            &DataType::Numeric { scalar, shape, is_row_major } => self.numeric(scalar, shape, is_row_major),
            DataType::Struct { name, fields } => {
                let (members, footprint) = self.structure(fields);
                // For FXC, an empty struct at the end moves the next member but adds nothing to the size.
                let size = if self.is_dxbc() && self.rule == Rule::Dx { end_of(&members) } else { footprint.size };
                return (Member::unnamed(Content::Struct { name: name.clone(), size, members }, size), footprint);
            }
            DataType::Resources => {
                let nothing = Content::Struct { name: String::new(), size: 0, members: Vec::new() };
                (nothing, self.rule.structure([]).0)
            }
            DataType::Array(element, count) => {
                let (mut member, inner) = self.value(element);
                let footprint = self.rule.array(inner, *count);
                member.dimensions.insert(0, Dimension { count: *count, stride: footprint.stride });
                let unstated = inner.size.saturating_sub(member.size);
                return (Member { size: footprint.size.saturating_sub(unstated), ..member }, footprint);
            }
        };
        (Member::unnamed(content, footprint.size), footprint)
    }

    fn numeric(&self, scalar: Scalar, shape: Shape, is_row_major: bool) -> (Content, Footprint) {
        let rule = self.rule;
        let (vector, footprint) = (Content::Vector { scalar, shape }, rule.vector(scalar.size(), shape.components()));
        let Shape::Matrix { rows, columns } = shape else { return (vector, footprint) };
        let (count, length) = if is_row_major { (rows, columns) } else { (columns, rows) };
        // In a constant buffer, DXIL counts four bytes for each 16-bit number of a matrix's last vector.
        let padding = if rule == Rule::Dx && self.is_dxil() { length * 4u32.saturating_sub(scalar.size()) } else { 0 };
        // Only Direct3D's rule spreads a single row or column out.
        if count == 1 || (length == 1 && rule != Rule::Dx) {
            return (vector, footprint.with_size(footprint.size + padding));
        }
        let mut footprint = rule.array(rule.vector(scalar.size(), length), count);
        // For SPIR-V, DXC aligns a matrix of wide vectors to their stride, yet counts 16 bytes for each but the last.
        if rule == Rule::Dx && self.compiler == Compiler::Spirv {
            (footprint.alignment, footprint.size) = (footprint.stride, 16 * (count - 1) + length * scalar.size());
        }
        let vectors = Dimension { count, stride: footprint.stride };
        (Content::Matrix { scalar, is_row_major, vectors, length }, footprint.with_size(footprint.size + padding))
    }

    fn is_dxbc(&self) -> bool {
        matches!(self.compiler, Compiler::Dxbc { .. })
    }

    fn is_dxil(&self) -> bool {
        matches!(self.compiler, Compiler::Dxil { .. })
    }

    fn structure(&self, fields: &[DataField]) -> (Vec<Member>, Footprint) {
        let place = |slots: &[Slot]| {
            let previous = std::iter::once(None).chain(slots.iter().map(|slot| Some(&slot.field.ty)));
            let pairs = slots.iter().zip(previous);
            self.rule.structure(pairs.map(|(slot, previous)| (self.in_struct(slot, previous), slot.field.offset)))
        };
        let unplaced = self.unplaced(fields);
        let (mut footprint, offsets) = place(&unplaced.slots);
        if self.compiler == Compiler::Spirv && fields.iter().any(|field| field.bits.is_some()) {
            let values = fields.iter().zip(&unplaced.members).map(|(field, member)| (field, member.clone()));
            let mut own_footprints = unplaced.slots.iter().filter(|slot| slot.field.bits.is_none());
            let values = values.filter_map(|(field, member)| match member.content {
                Content::Bits { scalar, .. } => Some((field, member, self.rule.vector(scalar.size(), 1))),
                _ => Some((field, member, own_footprints.next()?.footprint)),
            });
            footprint = place(&share_integers(values, Sharing::WrittenType).slots).0;
        }
        (unplaced.at(offsets, self.compiler), footprint)
    }

    /// How a field is placed that follows one of the type `previous`.
    fn in_struct(&self, slot: &Slot, previous: Option<&DataType>) -> Footprint {
        if self.changes_precision(previous, &slot.field.ty) {
            return self.rule.array(slot.footprint, 1);
        }
        // DXIL decides whether a matrix starts a row by the default order, whatever the matrix's own is.
        let (Rule::Dx, Compiler::Dxil { prefers_row_major, .. }) = (self.rule, self.compiler) else {
            return slot.footprint;
        };
        let DataType::Numeric { scalar, shape: Shape::Matrix { rows, columns }, .. } = slot.field.ty else {
            return slot.footprint;
        };
        let vector = self.rule.vector(scalar.size(), rows * columns);
        let starts_row = if prefers_row_major { rows > 1 } else { columns > 1 };
        let placed_as = if starts_row { self.rule.array(vector, 1) } else { vector };
        placed_as.with_size(slot.footprint.size)
    }

    /// FXC keeps numbers of minimum precision out of the rows of other numbers.
    fn changes_precision(&self, previous: Option<&DataType>, ty: &DataType) -> bool {
        let separates = self.rule == Rule::Dx && self.is_dxbc() && !self.is_lenient;
        separates && previous.is_some_and(|previous| previous.ends_narrow() != ty.ends_narrow())
    }

    fn unplaced<'a>(&self, fields: &'a [DataField]) -> Unplaced<'a> {
        let values = fields.iter().map(|field| {
            let (member, footprint) = self.value(&field.ty);
            (field, Member { name: field.name.clone(), ..member }, footprint)
        });
        share_integers(values, if self.compiler == Compiler::Spirv { Sharing::StoredType } else { Sharing::Size })
    }

    fn variables(&self, fields: &[DataField], is_globals: bool) -> Vec<Member> {
        let unplaced = self.unplaced(fields);
        let slots = &unplaced.slots;
        // Variables with a fixed offset are placed in order of that, and the others after them.
        let mut order: Vec<usize> = (0..slots.len()).collect();
        if self.is_lenient {
            order.sort_by_key(|&index| slots[index].field.offset.is_none());
        } else if is_globals || self.compiler != Compiler::Spirv {
            order.sort_by_key(|&index| slots[index].field.offset.unwrap_or(u32::MAX));
        }
        let mut offsets = vec![0; slots.len()];
        let mut next = 0;
        let mut previous = None;
        let mut is_narrow_row = false;
        for index in order {
            let Slot { field, footprint } = slots[index];
            offsets[index] = match field.offset {
                Some(offset) => offset,
                None if self.is_dxil() && footprint.size == 0 => next,
                None => {
                    let starts_row = self.starts_dxil_row(&field.ty, &mut is_narrow_row)
                        || self.changes_precision(previous, &field.ty);
                    self.place_variable(&field.ty, footprint, if starts_row { round_up(next, 16) } else { next })
                }
            };
            let end = offsets[index].saturating_add(footprint.size);
            next = if self.is_lenient { end } else { end.max(next) };
            previous = Some(&field.ty);
        }
        unplaced.at(offsets, self.compiler)
    }

    /// Outside a struct, DXIL gives a matrix of one vector no alignment, and its padding must fit the row too.
    fn place_variable(&self, ty: &DataType, footprint: Footprint, next: u32) -> u32 {
        let is_matrix = matches!(ty, DataType::Numeric { shape: Shape::Matrix { .. }, .. });
        if !(self.is_dxil() && is_matrix && footprint.stride == 0) {
            return self.rule.place(footprint, next);
        }
        if next % 16 + footprint.size > 16 { round_up(next, 16) } else { next }
    }

    /// DXIL keeps variables of minimum precision out of the rows of other variables, but does not look into arrays and
    /// structs. `is_narrow_row` says which kind the present row holds.
    fn starts_dxil_row(&self, ty: &DataType, is_narrow_row: &mut bool) -> bool {
        if !matches!(self.compiler, Compiler::Dxil { has_16_bit_types: false, .. }) {
            return false;
        }
        match *ty {
            DataType::Numeric { scalar, shape, .. } => {
                // DXC goes by the bits of a matrix's element, and a `bool` has one.
                let is_bool_matrix = scalar == Scalar::Bool && matches!(shape, Shape::Matrix { .. });
                let is_narrow = scalar.is_min_precision() || is_bool_matrix;
                std::mem::replace(is_narrow_row, is_narrow) != is_narrow
            }
            DataType::Struct { .. } => {
                *is_narrow_row = false;
                false
            }
            DataType::Array(..) | DataType::Resources => false,
        }
    }
}

fn share_integers<'a>(
    values: impl Iterator<Item = (&'a DataField, Member, Footprint)>,
    sharing: Sharing,
) -> Unplaced<'a> {
    let mut unplaced = Unplaced { members: Vec::new(), slots: Vec::new() };
    let (mut packer, mut next_bit) = (BitFieldPacker::default(), 0u32);
    for (field, mut member, footprint) in values {
        if let (Some((width, written)), Some(scalar)) = (&field.bits, member.content.scalar()) {
            let key = match sharing {
                Sharing::Size => ("", ""),
                Sharing::StoredType => ("", scalar.stored_name()),
                Sharing::WrittenType => (written.as_str(), scalar.stored_name()),
            };
            let shift = if packer.joins((key, scalar.size()), scalar.size(), *width) { next_bit } else { 0 };
            next_bit = shift.saturating_add(*width);
            member.content = Content::Bits { scalar, shift, width: *width };
        } else {
            packer.close();
        }
        if member.has_own_storage() {
            unplaced.slots.push(Slot { field, footprint });
        }
        unplaced.members.push(member);
    }
    unplaced
}
