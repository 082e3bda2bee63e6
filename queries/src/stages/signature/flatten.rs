//! From one parameter's type to leaves with semantics.

use rspirv::spirv::{BuiltIn, Decoration};
use serde::{Deserialize, Serialize};

use super::Leaf;
use crate::analysis::flow::LeafPath;
use crate::analysis::model::{BitFieldPacker, Entity, Field, Scalar, Scope, Shape, Type};
use crate::base::diagnostic::Anchor;
use crate::syntax::parse::{Modifiers, Variable};

/// Indices kept per leaf. No signature has room for this many rows.
const MOST_INDICES: usize = 64;

/// A leaf, with what only messages and Vulkan need.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Varying {
    pub leaf: Leaf,
    /// Its semantic, or its name if it has none.
    pub at: Anchor,
    pub is_matrix: bool,
    /// Whether it is an array or inside one, even of one element.
    pub is_array: bool,
    pub path: LeafPath,
    pub placing: Placing,
    /// Its place among all the entry's varyings, across signatures.
    pub order: u32,
}

/// What a varying's declaration says that only Vulkan reads.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Placing {
    /// The semantic with its index, as written.
    pub spelled: String,
    pub location: Option<u32>,
    /// From `vk::ext_decorate`. DXC numbers the other variables as if this one were not there.
    pub decorated_location: Option<u32>,
    /// From `vk::ext_decorate` too.
    pub component: Option<u32>,
    /// `vk::index`, for dual-source blending.
    pub index: Option<u32>,
    pub built_in: Option<String>,
    /// Decorated `PerPrimitiveEXT` through `vk::ext_decorate`.
    pub is_per_primitive: bool,
}

/// A semantic's name and its index, which is 0 if none is written.
pub(crate) fn split_semantic(semantic: &str) -> (&str, u32) {
    let name = semantic.trim_end_matches(|c: char| c.is_ascii_digit());
    (name, semantic[name.len()..].parse().unwrap_or(0))
}

/// Fails with the declaration whose type or attributes are not understood. The paths lack the parameter's index.
pub(super) fn flatten<'a>(
    scope: &Scope<'a>,
    variable: &Variable,
    ty: &Type,
    context: Entity,
) -> Result<Vec<Varying>, Anchor> {
    let mut walk = Walk { scope, varyings: Vec::new(), path: Vec::new() };
    walk.variable(variable, ty, context, Modifiers::empty(), false)?;
    Ok(walk.varyings)
}

struct Walk<'s, 'a> {
    scope: &'s Scope<'a>,
    varyings: Vec<Varying>,
    path: LeafPath,
}

impl<'a> Walk<'_, 'a> {
    /// Adds a variable's leaves, and returns how many rows they take. Below a semantic, indices count from 0.
    fn variable(
        &mut self,
        variable: &Variable,
        ty: &Type,
        context: Entity,
        inherited: Modifiers,
        under_semantic: bool,
    ) -> Result<u32, Anchor> {
        let own = variable.ty.modifiers & Modifiers::INTERPOLATION;
        let mut modifiers = if own.is_empty() { inherited } else { own };
        if modifiers.is_empty() && variable.has(Modifiers::NORMALIZED) {
            modifiers = Modifiers::NO_INTERPOLATION;
        }
        let semantic = if under_semantic { None } else { variable.semantic() };
        let is_named = under_semantic || semantic.is_some();
        let (first, at) = (self.varyings.len(), self.scope.anchor(context, variable.at));
        let (element, count) = ty.without_arrays();
        let rows = self.element(element, at, modifiers, is_named)?;
        let count = count.ok_or(at)?;
        for (ordinal, varying) in (0u32..).zip(&mut self.varyings[first..]) {
            varying.leaf.rows = varying.leaf.rows.saturating_mul(count);
            varying.is_array |= matches!(ty, Type::Array(..));
            if is_named {
                let indices = &varying.leaf.indices;
                let entries = (0..count).flat_map(|entry| {
                    indices.iter().map(move |index| index.saturating_add(entry.saturating_mul(rows)))
                });
                varying.leaf.indices = entries.take(MOST_INDICES).collect();
            }
            if let Some((semantic, token)) = semantic {
                let (name, start) = split_semantic(semantic.as_str());
                varying.leaf.semantic = name.into();
                for index in &mut varying.leaf.indices {
                    *index = index.saturating_add(start);
                }
                varying.at = self.scope.anchor(context, token);
                // For Vulkan, DXC advances the index by one per variable, and not by one per row.
                varying.placing.spelled = match start.saturating_add(ordinal) {
                    0 => semantic.to_string(),
                    index => format!("{name}{index}"),
                };
            }
        }
        if self.scope.options.vulkan.is_some() {
            self.place(variable, matches!(element, Type::Record(_)), context, first).ok_or(at)?;
            // SPIR-V stores every enum as an `int`.
            if element.is_enum() {
                for varying in &mut self.varyings[first..] {
                    varying.leaf.scalar = Scalar::Int;
                }
            }
        }
        Ok(rows.saturating_mul(count))
    }

    /// Applies a variable's `vk::` attributes to its leaves. A struct's location is that of its first leaf.
    /// None if an argument cannot be worked out.
    fn place(&mut self, variable: &Variable, is_struct: bool, context: Entity, first: usize) -> Option<()> {
        let mut stated = Placing::default();
        for attribute in variable.attributes() {
            let number = |index: usize| self.scope.count(attribute.arguments.get(index)?, context);
            if attribute.is("vk::location") {
                stated.location = Some(number(0)?);
            } else if attribute.is("vk::index") {
                stated.index = Some(number(0)?);
            } else if attribute.is("vk::builtin") {
                stated.built_in = Some(self.scope.string(attribute.arguments.first()?)?);
            } else if attribute.is("vk::ext_decorate") && !is_struct {
                match Decoration::from_u32(number(0)?) {
                    Some(Decoration::Location) => stated.decorated_location = Some(number(1)?),
                    Some(Decoration::Component) => stated.component = Some(number(1)?),
                    Some(Decoration::PerPrimitiveEXT) => stated.is_per_primitive = true,
                    Some(Decoration::Index) => stated.index = Some(number(1)?),
                    Some(Decoration::BuiltIn) => {
                        stated.built_in = Some(format!("{:?}", BuiltIn::from_u32(number(1)?)?))
                    }
                    _ => {}
                }
            }
        }
        for Varying { leaf, placing, .. } in &mut self.varyings[first..] {
            placing.location = placing.location.or(stated.location);
            stated.location = stated.location.map(|location| location.saturating_add(leaf.rows));
            placing.decorated_location = placing.decorated_location.or(stated.decorated_location);
            placing.component = placing.component.or(stated.component);
            placing.index = placing.index.or(stated.index);
            placing.is_per_primitive |= stated.is_per_primitive;
            placing.built_in = placing.built_in.take().or_else(|| stated.built_in.clone());
        }
        Some(())
    }

    fn fields(&mut self, fields: &[Field], modifiers: Modifiers, under_semantic: bool) -> Result<u32, Anchor> {
        let mut offset = 0u32;
        let mut packer = BitFieldPacker::default();
        for (index, field) in (0..).zip(fields) {
            match (field.bit_width(), field.ty.scalar()) {
                // In DXIL, bit fields of one size share an element. In SPIR-V, each is a variable of its own.
                (Some(width), Some(scalar)) if self.scope.options.vulkan.is_none() => {
                    let at = self.scope.anchor(field.context, field.variable.at);
                    let width = self.scope.count(width, field.context).ok_or(at)?;
                    if packer.joins(scalar.size(), scalar.size(), width) {
                        continue;
                    }
                }
                _ => packer.close(),
            }
            let first = self.varyings.len();
            self.path.push(index);
            let rows = self.variable(&field.variable, &field.ty, field.context, modifiers, under_semantic)?;
            self.path.pop();
            if under_semantic {
                for varying in &mut self.varyings[first..] {
                    for index in &mut varying.leaf.indices {
                        *index = index.saturating_add(offset);
                    }
                }
            }
            offset = offset.saturating_add(rows);
        }
        Ok(offset)
    }

    fn element(&mut self, ty: &Type, at: Anchor, modifiers: Modifiers, under_semantic: bool) -> Result<u32, Anchor> {
        match ty {
            Type::Numeric(scalar, shape, order) => {
                let is_vulkan = self.scope.options.vulkan.is_some();
                let (rows, columns) = match *shape {
                    Shape::Matrix { rows, columns } if is_vulkan || self.scope.is_row_major(*order) => (rows, columns),
                    Shape::Matrix { rows, columns } => (columns, rows),
                    shape => (1, shape.components()),
                };
                // A location holds 16 bytes.
                let rows = if is_vulkan && scalar.size() == 8 && columns > 2 { rows * 2 } else { rows };
                let leaf = Leaf {
                    semantic: String::new(),
                    indices: (0..rows).collect(),
                    scalar: *scalar,
                    rows,
                    columns,
                    modifiers,
                    stream: 0,
                    loose: false,
                    in_patch_function: false,
                };
                self.varyings.push(Varying {
                    leaf,
                    at,
                    is_matrix: matches!(shape, Shape::Matrix { .. }),
                    is_array: false,
                    path: self.path.clone(),
                    placing: Placing::default(),
                    order: 0,
                });
                Ok(rows)
            }
            Type::Record(record) => self.fields(&record.fields, modifiers, under_semantic),
            Type::Void | Type::Object(_) => Ok(0),
            Type::Unknown | Type::Array(..) => Err(at),
        }
    }
}
