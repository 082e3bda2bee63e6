//! A buffer's types, free of the source that they came from.

use serde::{Deserialize, Serialize};

use super::{BufferKind, Rule};
use crate::analysis::semantic::{Field, RecordType, Scalar, Scope, Shape, Type};
use crate::syntax::parse::{Annotation, Register};

/// The narrowest input of this stage.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Definition {
    pub(super) kind: BufferKind,
    pub(super) rule: Rule,
    pub(super) compiler: Compiler,
    pub(super) body: Body,
}

/// Who places the members. Under the same [`Rule`], they differ over matrices, bit fields and minimum precision.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) enum Compiler {
    Dxil { has_16_bit_types: bool, prefers_row_major: bool },
    Dxbc,
    Spirv,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(super) enum Body {
    /// The variables of a `cbuffer` or a `tbuffer`.
    Variables(Vec<DataField>),
    /// The variables of `$Globals`.
    Globals(Vec<DataField>),
    /// The argument of a template such as `StructuredBuffer`, or the type of a push constant.
    Value(DataType),
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(super) enum DataType {
    Numeric {
        scalar: Scalar,
        shape: Shape,
        is_row_major: bool,
    },
    /// An unbounded array has the length 0.
    Array(Box<DataType>, u32),
    Struct {
        name: String,
        fields: Vec<DataField>,
    },
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct DataField {
    pub name: String,
    pub ty: DataType,
    /// From `packoffset`, `register(c2)` or `vk::offset`.
    pub offset: Option<u32>,
    /// For a bit field, its width and the name that its type was written with.
    pub bits: Option<(u32, String)>,
}

/// None if a type or an offset is not understood. Resources take no room, and are left out.
pub(super) fn fields<'a>(scope: &Scope<'a>, fields: &[Field<'a>]) -> Option<Vec<DataField>> {
    let holds_data = |field: &&Field<'a>| field.ty.without_arrays().0.object().is_none();
    fields.iter().filter(holds_data).map(|each| field(scope, each)).collect()
}

fn field<'a>(scope: &Scope<'a>, field: &Field<'a>) -> Option<DataField> {
    let Field { variable, ty, context } = field;
    let is_vulkan = scope.options.vulkan.is_some();
    let ty = if is_vulkan && scope.is_enum(&variable.ty, context) { as_int(ty) } else { ty.clone() };
    let offset = match variable.attribute("vk::offset") {
        Some(attribute) if is_vulkan => Some(scope.count(attribute.arguments.first()?, context)?),
        _ => variable.annotations.iter().find_map(annotated_offset),
    };
    let bits = match field.bit_width() {
        Some(width) => Some((scope.count(width, context)?, variable.ty.path.name().to_string())),
        None => None,
    };
    Some(DataField { name: variable.name.to_string(), ty: data_type(scope, &ty)?, offset, bits })
}

pub(super) fn data_type<'a>(scope: &Scope<'a>, ty: &Type<'a>) -> Option<DataType> {
    Some(match ty {
        &Type::Numeric(scalar, shape, order) => {
            let is_row_major = matches!(shape, Shape::Matrix { .. }) && scope.is_row_major(order);
            DataType::Numeric { scalar, shape, is_row_major }
        }
        Type::Array(element, length) => DataType::Array(data_type(scope, element)?.into(), length.unwrap_or(0)),
        Type::Record(record) => structure(scope, record)?,
        Type::Unknown | Type::Void | Type::Object(_) => return None,
    })
}

/// Each base is one field.
fn structure<'a>(scope: &Scope<'a>, record: &RecordType<'a>) -> Option<DataType> {
    let mut all = Vec::new();
    for base in &record.bases {
        let name = base.definition.name.to_string();
        all.push(DataField { name, ty: structure(scope, base)?, offset: None, bits: None });
    }
    all.extend(fields(scope, &record.fields[record.inherited_fields()..])?);
    Some(DataType::Struct { name: record.definition.name.to_string(), fields: all })
}

fn annotated_offset(annotation: &Annotation) -> Option<u32> {
    match annotation {
        Annotation::PackOffset(bytes) => Some(*bytes),
        Annotation::Register(Register { slot: Some(('c', row)), .. }) => Some(row.saturating_mul(16)),
        _ => None,
    }
}

/// An enum, or an array of one, as SPIR-V stores it: as `int`, whatever its underlying type.
fn as_int<'a>(ty: &Type<'a>) -> Type<'a> {
    match ty {
        Type::Array(element, length) => Type::Array(as_int(element).into(), *length),
        _ => ty.with_scalar(Scalar::Int),
    }
}
