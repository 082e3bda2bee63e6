//! Parts of values: fields, swizzles and elements.

use super::names::Meaning;
use super::problems::numbers;
use super::{Access, Operand, Typer};
use crate::analysis::model::lookup::{Found, Wanted};
use crate::analysis::model::swizzle::BadSwizzle;
use crate::analysis::model::{Constant, MissKind, Node, Object, ObjectKind, RecordType, Scalar, Shape, Swizzle, Type};
use crate::base::diagnostic::{Finding, Lint};
use crate::base::options::RegisterClass;
use crate::base::symbol::{Symbol, sym};
use crate::syntax::builtins::{TextureShape, table};
use crate::syntax::parse::{Expression, Modifiers, Path};

impl Typer<'_, '_> {
    pub(super) fn member(&mut self, base: Operand, member: &Path) -> Operand {
        let (name, at) = (member.name(), member.at);
        if let Some((scalar, shape)) = self.ty(base).numeric() {
            return self.swizzle(base, scalar, shape, name, at);
        }
        let base = self.content(base);
        match self.ty(base).clone() {
            Type::Record(record) => self.record_member(base, &record, member),
            Type::Object(object) => self.object_member(base, &object, name, at),
            Type::Array(..) if name.as_str() == "Length" => self.unknown(Node::Unknown, at),
            ty @ (Type::Array(..) | Type::Void) => {
                let help = if matches!(ty, Type::Void) {
                    "this gives no value"
                } else {
                    "choose an element first, with `[ ]`"
                };
                self.mismatch(at, format!("`{ty}` has no members, but `{name}` is asked for"), help);
                self.unknown(Node::Part(base.id), at)
            }
            _ => self.unknown(Node::Part(base.id), at),
        }
    }

    /// The struct in a `ConstantBuffer`. Any other operand stays as it is.
    pub(super) fn content(&mut self, base: Operand) -> Operand {
        match self.ty(base).object().filter(|object| object.kind.is_struct_buffer()) {
            Some(buffer) => {
                let access = if self.setting.has_writable_uniforms { Access::Unsure } else { Access::Uniform };
                self.place(Node::Content(base.id), buffer.element.clone(), self.token(base), access, true)
            }
            None => base,
        }
    }

    fn swizzle(&mut self, base: Operand, scalar: Scalar, shape: Shape, name: Symbol, at: u32) -> Operand {
        let fault = match Swizzle::parse(name.as_str(), shape) {
            Ok(swizzle) => {
                let access = if swizzle.has_repeats() { Access::RepeatedComponent } else { base.access };
                let ty = Type::vector_of(scalar, swizzle.components().len() as u32);
                return self.place(Node::Swizzle(base.id, swizzle), ty, at, access, base.varies);
            }
            Err(fault) => fault,
        };
        let is_matrix = matches!(shape, Shape::Matrix { .. });
        // FXC takes a vector for a matrix of one row, and the other way round.
        let other_shape = if is_matrix { Shape::Vector(4) } else { Shape::Matrix { rows: 4, columns: 4 } };
        if !self.setting.is_fxc || Swizzle::parse(name.as_str(), other_shape).is_err() {
            let ty = self.ty(base);
            let message = match fault {
                BadSwizzle::NoSwizzle => format!("`{name}` is not a member or a swizzle of `{ty}`"),
                BadSwizzle::MixedStyles if is_matrix => format!("`{name}` mixes the styles `_m00` and `_11`"),
                BadSwizzle::MixedStyles => format!("`{name}` mixes the letters `xyzw` and `rgba`"),
                BadSwizzle::TooLong => format!("`{name}` picks more than 4 components"),
                BadSwizzle::OutOfRange => format!("`{name}` picks a component that `{ty}` does not have"),
            };
            let help = match shape {
                Shape::Matrix { rows, columns } => {
                    format!("its components go from `_m00` to `_m{}{}`", rows - 1, columns - 1)
                }
                _ => {
                    let count = shape.components().min(4) as usize;
                    format!("it has `{}`, or in other letters `{}`", &"xyzw"[..count], &"rgba"[..count])
                }
            };
            self.report(at, Finding::new(Lint::InvalidSwizzle, message).about(name).help(help));
        }
        self.unknown(Node::Part(base.id), at)
    }

    pub(super) fn field(&mut self, base: Operand, record: &RecordType, index: usize, at: u32) -> Operand {
        let field = &record.fields[index];
        let access = match field.ty.without_arrays().0 {
            Type::Object(_) => Access::Unsure,
            _ if field.variable.has(Modifiers::CONST) => Access::Const,
            _ => base.access,
        };
        self.place(Node::Field(base.id, index as u32), field.ty.clone(), at, access, base.varies)
    }

    fn record_member(&mut self, base: Operand, record: &RecordType, member: &Path) -> Operand {
        let (name, at) = (member.name(), member.at);
        if let (Some(index), 1) = (record.field_index(name), member.segments.len()) {
            return self.field(base, record, index, at);
        }
        let found = self.lookup_in_record(record, member);
        let field = found.entities().find_map(|entity| record.fields.iter().position(|field| field.context == entity));
        match field {
            Some(index) => self.field(base, record, index, at),
            None if found.members.is_empty() => self.unknown(Node::Part(base.id), at),
            None => match self.meaning_of(found, member) {
                Meaning::Functions(_)
                    if self.tokens().get(at as usize + 1) != Some(&sym::LESS) && !self.setting.is_fxc =>
                {
                    let help = "call it, with its arguments in parentheses";
                    self.mismatch(at, format!("`{name}` is a method, but is used as a value"), help);
                    self.unknown(Node::Part(base.id), at)
                }
                meaning => self.named_value(meaning, name, at),
            },
        }
    }

    /// What `x.name` or `x.Base::name` finds. A member that is surely missing is reported.
    pub(super) fn lookup_in_record(&mut self, record: &RecordType, member: &Path) -> Found {
        let mut owner = record.entity;
        if let [.., qualifier, _] = member.segments.as_slice() {
            let base = self.resolver.lookup_member(qualifier.name, Wanted::Type, owner).entities().next();
            match base.map(|base| self.resolver.type_of(base)) {
                Some(Type::Record(base)) => owner = base.entity,
                _ => return Found::unsure(),
            }
        }
        let mut found = self.resolver.lookup_member(member.name(), Wanted::Anything, owner);
        found.is_partial |= record.is_generic;
        if found.members.is_empty() && found.is_complete() && member.name().is_identifier() {
            self.report_missing_member(owner, member.name(), member.at);
        }
        found
    }

    fn object_member(&mut self, base: Operand, object: &Object, name: Symbol, at: u32) -> Operand {
        // `texture.mips[level]` and `texture.sample[index]` are textures again.
        if matches!(name.as_str(), "mips" | "sample") && TextureShape::of(object.name).is_some() {
            let ty = Type::Array(self.ty(base).clone().into(), None);
            return self.place(Node::Part(base.id), ty, at, Access::Unsure, true);
        }
        // DXC's objects have a handle named `h`, and a patch has a length.
        let may_exist = matches!(name.as_str(), "h" | "Length") || !table::method(name).is_empty();
        if !may_exist && !matches!(object.kind, ObjectKind::Other | ObjectKind::SampledTexture) {
            self.miss(name, MissKind::Member(object.name), at, |_| Vec::new());
        }
        self.unknown(Node::Part(base.id), at)
    }

    pub(super) fn index(&mut self, [base, index]: &[Expression; 2], at: u32) -> Operand {
        let (base, index) = (self.expression(base), self.expression(index));
        let whole = self.ty(base);
        let (ty, mut access) = (whole.element(), base.access);
        let (width, length) = match whole {
            Type::Unknown => (None, None),
            Type::Array(_, length) => (Some(1), *length),
            Type::Numeric(_, Shape::Vector(length) | Shape::Matrix { rows: length, .. }, _) => (Some(1), Some(*length)),
            Type::Numeric(..) if self.setting.is_fxc => (None, None),
            Type::Record(_) => return self.operator(sym::OPEN_BRACKET, base, &[index], at),
            Type::Object(object) if matches!(object.kind, ObjectKind::Other | ObjectKind::SampledTexture) => {
                access = Access::Unsure;
                (None, None)
            }
            Type::Object(object) if let Some(width) = index_width(object) => {
                let is_writable = object.kind.register_class() == Some(RegisterClass::Uav);
                access = match object.kind {
                    ObjectKind::InputPatch | ObjectKind::OutputPatch if self.setting.is_fxc => Access::Unsure,
                    _ if is_writable => Access::Writable,
                    _ => Access::ReadOnlyResource,
                };
                (Some(width), None)
            }
            _ => {
                let help = if whole.object().is_some() {
                    "use one of its methods"
                } else {
                    "only arrays, vectors, matrices and most resources have elements"
                };
                self.mismatch(at, format!("`{whole}` cannot be indexed"), help);
                return self.unknown(Node::Index([base.id, index.id]), at);
            }
        };
        if let Some(width) = width {
            self.check_index(base, index, width);
        }
        // DXC's `[]` of a vector or a matrix gives a reference, even into a temporary.
        if matches!(access, Access::Temporary | Access::RepeatedComponent) {
            access = Access::Unsure;
        }
        let element = self.place(Node::Index([base.id, index.id]), ty, at, access, base.varies || index.varies);
        Operand { is_out_of_bounds: length.is_some_and(|length| self.is_past_end(base, index, length)), ..element }
    }

    /// `width` is how many numbers the index must have.
    fn check_index(&mut self, base: Operand, index: Operand, width: u32) {
        let fits = match self.ty(index) {
            Type::Numeric(_, shape, _) if self.setting.is_fxc => shape.components() == 1 || shape.components() >= width,
            Type::Numeric(_, shape, _) => shape.components() == width,
            Type::Record(record) => record.converts_itself || self.setting.is_fxc,
            other => matches!(other, Type::Unknown),
        };
        if !fits {
            let message =
                format!("an index into `{}` has {}, but this is `{}`", self.ty(base), numbers(width), self.ty(index));
            let help = format!("give it a `{}`", Type::vector_of(Scalar::Uint, width));
            self.mismatch(self.token(index), message, &help);
        }
    }

    fn is_past_end(&self, base: Operand, index: Operand, length: u32) -> bool {
        // FXC looks at the bounds only in code that runs, and DXC may take a field of one element to be open-ended.
        let is_open = length == 0 || (length == 1 && matches!(self.body.node(base.id), Node::Field(..)));
        let is_checked = !self.setting.is_fxc && self.setting.language != Some(2016) && !is_open;
        is_checked
            && self.reachability.is_sure()
            && !matches!(self.body.node(index.id), Node::Swizzle(..) | Node::Index(_))
            && matches!(self.fold(index), Some(Constant::Integer(value, _)) if !(0..i64::from(length)).contains(&value))
    }

    /// For an operand that is used as a whole.
    #[inline]
    pub(super) fn check_bounds(&mut self, operand: Operand) {
        if operand.is_out_of_bounds
            && let Node::Index([base, index]) = *self.body.node(operand.id)
            && let Some(Constant::Integer(value, _)) = self.resolver.fold(&self.body, index)
        {
            let finding = Finding::new(Lint::OutOfBounds, format!("`{}` has no element {value}", self.body.ty(base)));
            self.report(self.body.token(index), finding.help("its indices count from 0"));
        }
    }
}

/// How many numbers choose an element of the object. None if it has no `[]`.
fn index_width(object: &Object) -> Option<u32> {
    use ObjectKind::*;
    match object.kind {
        Texture | RwTexture => {
            TextureShape::of(object.name).filter(|shape| !shape.is_cube).map(TextureShape::coordinates)
        }
        TypedBuffer | RwTypedBuffer | StructuredBuffer | RwStructuredBuffer | InputPatch | OutputPatch => Some(1),
        _ => None,
    }
}
