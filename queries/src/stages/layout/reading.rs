//! Code that uses a buffer, so that the compiler keeps the buffer and describes it.
//!
//! Kiln's model of the types only chooses what to read. If it is wrong, the compiler refuses the code.

use serde::{Deserialize, Serialize};

use crate::analysis::model::{Entity, Object, ObjectKind, RecordType, Scalar, Scope, Shape, Type};
use crate::base::symbol::Symbol;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Reading {
    /// The namespaces around the buffer, outermost first.
    pub(super) namespaces: Vec<String>,
    /// These add to a `float` named `kiln_sum`. There are none if the buffer holds no number.
    pub(super) statements: String,
    /// A type of structured buffer that is to be declared as a `RWStructuredBuffer`, which has the same layout.
    pub(super) replaced_type: Option<String>,
    /// The declaration of the buffer, if the shader's own source lacks it.
    pub(super) stand_in: Option<String>,
    /// Whether the buffer has Vulkan's scalar layout, whatever the shader's flags say.
    pub(super) needs_scalar_layout: bool,
}

/// An expression that names some data, and the type of that.
pub(super) type Named = (String, Type);

impl Reading {
    /// For a buffer whose data are these variables.
    pub(super) fn of_variables(variables: &[Named], namespaces: Vec<String>, scope: &Scope) -> Self {
        let mut reading = Self { namespaces, ..Self::default() };
        let numbers = variables.iter().filter_map(|(name, ty)| plainest_number(name, ty));
        if let Some((_, number)) = numbers.min_by_key(|(oddness, _)| *oddness) {
            reading.add(&number);
            for (name, ty) in variables {
                reading.add_bit_fields(name, ty, scope);
            }
        }
        reading
    }

    /// For an object such as a `StructuredBuffer`, which `expression` names.
    pub(super) fn of_object(expression: &str, object: &Object, context: Entity, scope: &Scope) -> Self {
        if matches!(object.kind, ObjectKind::ConstantBuffer | ObjectKind::TextureBuffer) {
            return Self::of_variables(
                &[(expression.to_owned(), object.element.clone())],
                scope.namespace_path(context),
                scope,
            );
        }
        let mut reading = Self { namespaces: scope.namespace_path(context), ..Self::default() };
        reading.add_bit_fields(&format!("{expression}[0]"), &object.element, scope);
        // A buffer that appends or consumes cannot be indexed, and DXC 1.8 does not describe a rasterizer-ordered one.
        let is_indexed_queue = object.kind == ObjectKind::QueueBuffer && !reading.statements.is_empty();
        if is_indexed_queue || object.name.as_str() == "RasterizerOrderedStructuredBuffer" {
            reading.replaced_type = Some(object.name.to_string());
        }
        reading.statements +=
            &format!("uint kiln_count, kiln_stride;\n{expression}.GetDimensions(kiln_count, kiln_stride);\n");
        reading.add("kiln_count");
        reading
    }

    fn add(&mut self, number: &str) {
        self.statements += &format!("kiln_sum += (float){number};\n");
    }

    /// A SPIR-V module shows where a bit field is only by reading it.
    fn add_bit_fields(&mut self, expression: &str, ty: &Type, scope: &Scope) {
        if scope.options.vulkan.is_none() {
            return;
        }
        let Type::Record(record) = ty.without_arrays().0 else { return };
        let item = first_item(expression, ty);
        for (index, field) in record.fields.iter().enumerate() {
            let name = field.variable.name;
            let is_hidden = record.field_index(name) != Some(index);
            let qualifier = if is_hidden { format!("{}::", declaring_struct(record, index)) } else { String::new() };
            let member = format!("{item}.{qualifier}{name}");
            if field.is_bit_field() {
                self.add(&member);
            } else {
                self.add_bit_fields(&member, &field.ty, scope);
            }
        }
    }
}

/// The name of the struct that declares the field with this index. It is `record` or one of its bases.
fn declaring_struct(record: &RecordType, mut index: usize) -> Symbol {
    for base in &record.bases {
        match index.checked_sub(base.fields.len()) {
            Some(rest) => index = rest,
            None => return declaring_struct(base, index),
        }
    }
    record.definition.name
}

/// The expression with an index for each of the type's arrays.
pub(super) fn first_item(expression: &str, mut ty: &Type) -> String {
    let mut item = expression.to_owned();
    while let Type::Array(element, _) = ty {
        item += "[0]";
        ty = element;
    }
    item
}

/// How likely a compiler is to refuse a cast of something to `float`, from the least to the most.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Oddness {
    Scalar,
    /// DXC 1.8 crashes on a `double1` in the second half of a `tbuffer`'s row.
    Vector,
    Matrix,
    /// A `vk::BufferPointer` passes for a 64-bit integer.
    MaybePointer,
    Unknown,
}

/// An expression for a number in the value that `expression` names. None if it holds none.
fn plainest_number(expression: &str, ty: &Type) -> Option<(Oddness, String)> {
    let item = first_item(expression, ty);
    match ty.without_arrays().0 {
        Type::Numeric(Scalar::Uint64, Shape::Scalar, _) => Some((Oddness::MaybePointer, format!("(uint64_t){item}"))),
        Type::Numeric(_, Shape::Scalar, _) => Some((Oddness::Scalar, item)),
        Type::Numeric(_, Shape::Vector(_), _) => Some((Oddness::Vector, format!("{item}.x"))),
        Type::Numeric(_, Shape::Matrix { .. }, _) => Some((Oddness::Matrix, format!("{item}._m00"))),
        Type::Record(record) => {
            let fields = record.fields.iter();
            let numbers =
                fields.filter_map(|field| plainest_number(&format!("{item}.{}", field.variable.name), &field.ty));
            numbers.min_by_key(|(oddness, _)| *oddness)
        }
        // HLSL casts a struct or an array to its first number.
        Type::Unknown => Some((Oddness::Unknown, item)),
        Type::Void | Type::Object(_) | Type::Array(..) => None,
    }
}
