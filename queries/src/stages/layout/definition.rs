//! A buffer's types, free of the source that they came from.

use serde::{Deserialize, Serialize};

use super::written::{packed_offset, register_offset};
use super::{BufferKind, Rule};
use crate::analysis::model::{Field, RecordType, Scalar, Scope, Shape, Type};
use crate::base::options::{Options, Switches, Version};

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
    Dxbc { is_model_5_1: bool },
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
    Array(Box<DataType>, u32),
    Struct {
        name: String,
        fields: Vec<DataField>,
    },
    /// An array of textures or the like. It takes no room, but Direct3D starts a row for it as for any array.
    Resources,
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

impl Compiler {
    pub fn of(options: &Options) -> Self {
        match options.vulkan {
            Some(_) => Self::Spirv,
            None if options.has(Switches::DXBC) => {
                Self::Dxbc { is_model_5_1: options.profile.written_model() >= Version(5, 1) }
            }
            None => Self::Dxil {
                has_16_bit_types: options.has(Switches::NATIVE_16_BIT),
                prefers_row_major: options.has(Switches::ROW_MAJOR),
            },
        }
    }
}

impl Definition {
    /// DXC 1.8 may never finish a shader that uses a buffer with an array of empty structs.
    pub(super) fn hangs_compiler(&self) -> bool {
        let has_empty_items = match &self.body {
            Body::Variables(fields) | Body::Globals(fields) => fields.iter().any(|field| field.ty.has_empty_items()),
            Body::Value(ty) => ty.has_empty_items(),
        };
        has_empty_items && matches!(self.compiler, Compiler::Dxil { .. })
    }
}

impl DataType {
    pub fn holds_data(&self) -> bool {
        match self {
            Self::Numeric { .. } => true,
            Self::Array(element, _) => element.holds_data(),
            Self::Struct { fields, .. } => fields.iter().any(|field| field.ty.holds_data()),
            Self::Resources => false,
        }
    }

    /// Whether its last number is of minimum precision.
    pub fn ends_narrow(&self) -> bool {
        match self {
            Self::Numeric { scalar, .. } => scalar.is_min_precision(),
            Self::Array(element, _) => element.ends_narrow(),
            Self::Struct { fields, .. } => {
                fields.iter().rfind(|field| field.ty.holds_data()).is_some_and(|field| field.ty.ends_narrow())
            }
            Self::Resources => false,
        }
    }

    fn has_empty_items(&self) -> bool {
        match self {
            Self::Array(element, _) => !element.holds_data() || element.has_empty_items(),
            Self::Struct { fields, .. } => fields.iter().any(|field| field.ty.has_empty_items()),
            Self::Numeric { .. } | Self::Resources => false,
        }
    }
}

/// None if a type or an offset is not understood. A resource that cannot move another member is left out.
pub(super) fn fields(scope: &Scope, fields: &[Field], are_globals: bool) -> Option<Vec<DataField>> {
    let mut all = Vec::new();
    for each in fields {
        if each.ty.without_arrays().0.object().is_none() {
            all.push(field(scope, each, are_globals)?);
        } else if matches!(each.ty, Type::Array(..)) && scope.options.vulkan.is_none() {
            all.push(DataField {
                name: each.variable.name.to_string(),
                ty: DataType::Resources,
                offset: None,
                bits: None,
            });
        }
    }
    Some(all)
}

fn field(scope: &Scope, field: &Field, is_global: bool) -> Option<DataField> {
    let Field { variable, ty, context } = field;
    let context = *context;
    let is_vulkan = scope.options.vulkan.is_some();
    let ty = if is_vulkan && ty.is_enum() { as_int(ty) } else { ty.clone() };
    let offset = match variable.attribute("vk::offset") {
        Some(attribute) if is_vulkan => Some(scope.count(attribute.arguments.first()?, context)?),
        _ if is_global => register_offset(variable, context, scope),
        _ => packed_offset(variable),
    };
    let bits = match field.bit_width() {
        Some(width) => Some((scope.count(width, context)?, variable.ty.path.name().to_string())),
        None => None,
    };
    Some(DataField { name: variable.name.to_string(), ty: data_type(scope, &ty)?, offset, bits })
}

pub(super) fn data_type(scope: &Scope, ty: &Type) -> Option<DataType> {
    Some(match ty {
        &Type::Numeric(scalar, shape, detail) => {
            let is_row_major = matches!(shape, Shape::Matrix { .. }) && scope.is_row_major(detail);
            DataType::Numeric { scalar, shape, is_row_major }
        }
        Type::Array(element, length) => DataType::Array(data_type(scope, element)?.into(), (*length)?),
        Type::Record(record) => structure(scope, record)?,
        Type::Unknown | Type::Void | Type::Object(_) => return None,
    })
}

/// Each base is one field.
fn structure(scope: &Scope, record: &RecordType) -> Option<DataType> {
    let mut all = Vec::new();
    for base in &record.bases {
        let name = base.definition.name.to_string();
        // Direct3D leaves an empty base out.
        if scope.options.vulkan.is_some() || !base.fields.is_empty() {
            all.push(DataField { name, ty: structure(scope, base)?, offset: None, bits: None });
        }
    }
    all.extend(fields(scope, &record.fields[record.inherited_fields()..], false)?);
    Some(DataType::Struct { name: record.definition.name.to_string(), fields: all })
}

/// An enum, or an array of one, as SPIR-V stores it: as `int`, whatever its underlying type.
fn as_int(ty: &Type) -> Type {
    match ty {
        Type::Array(element, length) => Type::Array(as_int(element).into(), *length),
        _ => ty.with_scalar(Scalar::Int),
    }
}
