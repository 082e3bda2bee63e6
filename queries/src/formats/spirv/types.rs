//! Types, each summarized from those declared before it, so that no nesting or cycle needs recursion.

use rspirv::spirv::{Decoration, Op};

use super::module::{Module, Target};

const POINTER_BYTES: u32 = 8;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum ScalarType {
    None,
    Bool,
    Signed(u32),
    Unsigned(u32),
    Float(u32),
}

/// `id`, `op` and `operands` are those of what is left when every array is taken away.
#[derive(Clone, Copy)]
pub(super) struct Type<'a> {
    pub id: u32,
    pub op: Op,
    /// Without the result id.
    pub operands: &'a [u32],
    /// An array's element type.
    pub element: Option<u32>,
    /// An array's own length, if it is fixed.
    pub length: Option<u32>,
    /// The product of the array lengths; None if one is not fixed.
    pub count: Option<u32>,
    pub scalar: ScalarType,
    pub components: u32,
    pub locations: u32,
    /// A matrix's depends on the member that holds it: see [`member_size`].
    size: u32,
}

impl ScalarType {
    pub fn name(self) -> String {
        match self {
            Self::None => "struct".into(),
            Self::Bool => "bool".into(),
            Self::Signed(bits) => format!("int{bits}"),
            Self::Unsigned(bits) => format!("uint{bits}"),
            Self::Float(bits) => format!("float{bits}"),
        }
    }

    /// None for what JSON has no number for.
    pub fn value(self, bits: u64) -> Option<f64> {
        let value = match self {
            Self::Bool | Self::Unsigned(_) => bits as f64,
            Self::Signed(64) => bits.cast_signed() as f64,
            // Narrower ones are sign-extended to a word.
            Self::Signed(_) => f64::from(bits as i32),
            Self::Float(16) => half(bits as u16)?,
            Self::Float(32) => f64::from(f32::from_bits(bits as u32)),
            Self::Float(64) => f64::from_bits(bits),
            Self::Float(_) | Self::None => return None,
        };
        value.is_finite().then_some(value)
    }
}

fn half(bits: u16) -> Option<f64> {
    let fraction = f64::from(bits & 0x3ff);
    let magnitude = match i32::from(bits >> 10 & 0x1f) {
        0x1f => return None,
        0 => fraction * 2f64.powi(-24),
        exponent => (1024.0 + fraction) * 2f64.powi(exponent - 25),
    };
    Some(if bits >> 15 == 1 { -magnitude } else { magnitude })
}

impl<'a> Type<'a> {
    pub fn is_declared_by(op: Op) -> bool {
        (Op::TypeBool as u32..=Op::TypePointer as u32).contains(&(op as u32))
            || matches!(op, Op::TypeForwardPointer | Op::TypeAccelerationStructureKHR | Op::TypeTensorARM)
    }

    pub fn opaque(id: u32) -> Self {
        let (op, scalar) = (Op::TypeOpaque, ScalarType::None);
        Self {
            id,
            op,
            operands: &[],
            element: None,
            length: None,
            count: Some(1),
            scalar,
            components: 1,
            locations: 1,
            size: 0,
        }
    }

    pub fn new(op: Op, words: &'a [u32], module: &Module<'a>) -> Option<Self> {
        let (&id, operands) = words.split_first()?;
        let word = |index: usize| operands.get(index).copied();
        let plain = Self { op, operands, ..Self::opaque(id) };
        Some(match op {
            Op::TypeBool => Self { scalar: ScalarType::Bool, size: 4, ..plain },
            Op::TypeInt if word(1)? == 0 => {
                Self { scalar: ScalarType::Unsigned(word(0)?), size: word(0)? / 8, ..plain }
            }
            Op::TypeInt => Self { scalar: ScalarType::Signed(word(0)?), size: word(0)? / 8, ..plain },
            Op::TypeFloat => Self { scalar: ScalarType::Float(word(0)?), size: word(0)? / 8, ..plain },
            Op::TypePointer | Op::TypeForwardPointer => Self { size: POINTER_BYTES, ..plain },
            Op::TypeVector => {
                let (component, components) = (module.type_of(word(0)?), word(1)?);
                let size = component.size.checked_mul(components)?;
                Self { scalar: component.scalar, components, locations: size.div_ceil(16), size, ..plain }
            }
            Op::TypeMatrix => {
                let column = module.type_of(word(0)?);
                let locations = column.locations.checked_mul(word(1)?)?;
                Self { scalar: column.scalar, components: column.components, locations, ..plain }
            }
            Op::TypeArray | Op::TypeRuntimeArray => {
                let element = module.type_of(word(0)?);
                let length = word(1).and_then(|constant| module.number(constant));
                let stride = module.value((id, None), Decoration::ArrayStride).unwrap_or(element.size);
                Self {
                    element: word(0),
                    length,
                    count: element.count.zip(length).map(|(inner, outer)| inner.saturating_mul(outer)),
                    locations: element.locations.saturating_mul(length.unwrap_or(1)),
                    size: stride.saturating_mul(length.unwrap_or(0)),
                    ..element
                }
            }
            Op::TypeStruct => {
                let mut whole = Self { locations: 0, ..plain };
                let mut last_offset = 0;
                for (target, member) in plain.members(module) {
                    let offset = module.value(target, Decoration::Offset).unwrap_or(0);
                    // Under Direct3D's layout, a later member may stand in the padding of an array before it.
                    if offset >= last_offset {
                        (last_offset, whole.size) =
                            (offset, offset.saturating_add(member_size(target, member, module)?));
                    }
                    whole.locations = whole.locations.saturating_add(member.locations);
                }
                whole
            }
            _ => plain,
        })
    }

    pub fn members(self, module: &Module<'a>) -> impl Iterator<Item = (Target, Type<'a>)> {
        let types = if self.op == Op::TypeStruct { self.operands } else { &[] };
        types.iter().zip(0..).map(move |(member, index)| ((self.id, Some(index)), module.type_of(*member)))
    }

    /// The size of one element, where this is an array of structs.
    pub fn struct_size(self, module: &Module) -> u32 {
        module.type_of(self.id).size
    }
}

fn member_size(target: Target, member: Type, module: &Module) -> Option<u32> {
    if member.op != Op::TypeMatrix || member.element.is_some() {
        return Some(member.size);
    }
    let vectors = if module.has(target, Decoration::RowMajor) { member.components } else { *member.operands.get(1)? };
    module.value(target, Decoration::MatrixStride).unwrap_or(0).checked_mul(vectors)
}
