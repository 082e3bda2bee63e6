//! The layouts of a module's buffers.

use rspirv::spirv::{Decoration, Op};

use super::bit_fields::{BitsRead, bits_read};
use super::module::{Module, Target};
use super::types::{ScalarType, Type};
use crate::base::limits::NESTING;
use crate::formats::layout::{Content, Dimension, ExtractedBits, Format, Member, ReflectedBuffer, end_of, unqualified};
use crate::syntax::builtins::{Scalar, Shape};

/// A module states no sizes, so each member ends with its last number. None if the module is damaged.
pub(in crate::formats) fn buffers(bytes: &[u8]) -> Option<Vec<ReflectedBuffer>> {
    let words = super::words(bytes)?;
    let module = Module::read(&words)?;
    let bits_read = bits_read(&words, &module);
    let mut buffers = Vec::new();
    for (name, block) in blocks(&module) {
        let reader = Reader { module: &module, bits_read: &bits_read, extracted_bits: Vec::new() };
        buffers.extend(reader.buffer(name, block));
    }
    Some(buffers)
}

/// The names of a module's buffers, with those that it does not describe in full. None unless it is a whole module.
pub fn buffer_names(bytes: &[u8]) -> Option<Vec<String>> {
    let words = super::words(bytes)?;
    Some(blocks(&Module::read(&words)?).map(|(name, _)| name).collect())
}

/// The name and the type of each variable that holds a struct with offsets.
fn blocks<'a>(module: &Module<'a>) -> impl Iterator<Item = (String, Type<'a>)> {
    module.variables.iter().filter_map(|variable| {
        let held = module.pointee(variable).filter(|held| module.has((held.id, Some(0)), Decoration::Offset))?;
        Some((module.name((variable.id, None))?, held)).filter(|_| held.op == Op::TypeStruct)
    })
}

struct Reader<'a> {
    module: &'a Module<'a>,
    bits_read: &'a BitsRead,
    extracted_bits: Vec<ExtractedBits>,
}

impl Reader<'_> {
    /// None if an offset or a stride is missing, or a type is not one that a buffer holds.
    fn buffer(mut self, name: String, block: Type) -> Option<ReflectedBuffer> {
        let module = self.module;
        let (size, members) = match *block.operands {
            [array] if module.type_of(array).length.is_none() && module.type_of(array).element.is_some() => {
                let stride = module.value((array, None), Decoration::ArrayStride)?;
                let element = self.value(module.type_of(array).element?, (block.id, Some(0)), 0, 0)?;
                (Some(stride), vec![element])
            }
            _ => (None, self.members(block, 0, 0)?),
        };
        let extracted_bits = self.extracted_bits;
        Some(ReflectedBuffer {
            name,
            format: Format::Spirv,
            is_structured: size.is_some(),
            size,
            members,
            extracted_bits,
        })
    }

    fn members(&mut self, holder: Type, start: u32, depth: usize) -> Option<Vec<Member>> {
        let mut members = Vec::new();
        for (index, &member_type) in (0..).zip(holder.operands) {
            let target = (holder.id, Some(index));
            let offset = start.checked_add(self.module.value(target, Decoration::Offset)?)?;
            for &(shift, width) in self.bits_read.get(&target).into_iter().flatten() {
                self.module.charge(0)?;
                self.extracted_bits.push(ExtractedBits { offset, shift, width });
            }
            let value = self.value(member_type, target, offset, depth + 1)?;
            let name = self.module.name(target)?;
            // A base struct has no name of its own.
            let name = if name.is_empty() { value.content.type_name() } else { name };
            members.push(Member { name, ..value });
        }
        Some(members)
    }

    /// A member of the type `id`. `target` has the decorations of the matrices in it.
    fn value(&mut self, id: u32, target: Target, offset: u32, depth: usize) -> Option<Member> {
        if depth > NESTING {
            return None;
        }
        self.module.charge(0)?;
        let ty = self.module.type_of(id);
        if let Some(element) = ty.element {
            let dimension =
                Dimension { count: ty.length?, stride: self.module.value((id, None), Decoration::ArrayStride)? };
            let mut member = self.value(element, target, offset, depth + 1)?;
            member.size = dimension.extent(member.size)?;
            member.dimensions.insert(0, dimension);
            return Some(member);
        }
        let value = match ty.op {
            Op::TypeStruct => {
                let members = self.members(ty, offset, depth)?;
                let size = end_of(&members).saturating_sub(offset);
                let name = unqualified(&self.module.name((id, None))?);
                Member::unnamed(Content::Struct { name, size, members }, size)
            }
            Op::TypeMatrix => self.matrix(ty, target)?,
            Op::TypePointer | Op::TypeForwardPointer => vector(Scalar::Uint64, Shape::Scalar)?,
            Op::TypeVector => vector(scalar(ty.scalar)?, Shape::Vector(ty.components))?,
            _ => vector(scalar(ty.scalar)?, Shape::Scalar)?,
        };
        Some(Member { offset, ..value })
    }

    /// SPIR-V's columns are HLSL's rows, so its orders are the other way round too.
    fn matrix(&self, ty: Type, target: Target) -> Option<Member> {
        let scalar = scalar(ty.scalar)?;
        let rows = *ty.operands.get(1)?;
        let is_row_major = !self.module.has(target, Decoration::RowMajor);
        let (count, length) = if is_row_major { (rows, ty.components) } else { (ty.components, rows) };
        let vectors = Dimension { count, stride: self.module.value(target, Decoration::MatrixStride)? };
        let size = vectors.extent(scalar.size().checked_mul(length)?)?;
        Some(Member::unnamed(Content::Matrix { scalar, is_row_major, vectors, length }, size))
    }
}

fn vector(scalar: Scalar, shape: Shape) -> Option<Member> {
    Some(Member::unnamed(Content::Vector { scalar, shape }, scalar.size().checked_mul(shape.components())?))
}

fn scalar(ty: ScalarType) -> Option<Scalar> {
    Some(match ty {
        ScalarType::Signed(16) => Scalar::Int16,
        ScalarType::Signed(32) => Scalar::Int,
        ScalarType::Signed(64) => Scalar::Int64,
        ScalarType::Unsigned(16) => Scalar::Uint16,
        ScalarType::Unsigned(32) => Scalar::Uint,
        ScalarType::Unsigned(64) => Scalar::Uint64,
        ScalarType::Float(16) => Scalar::Float16,
        ScalarType::Float(32) => Scalar::Float,
        ScalarType::Float(64) => Scalar::Double,
        _ => return None,
    })
}
