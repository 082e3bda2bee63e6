//! From one parameter's type to leaves with semantics.

use serde::{Deserialize, Serialize};

use super::Leaf;
use crate::diagnostic::Anchor;
use crate::parse::{Modifiers, Variable};
use crate::semantic::{Context, Scope, Shape, Type};
use crate::vulkan::Placing;

/// Indices kept per leaf. No signature has room for this many rows.
const MOST_INDICES: usize = 64;

/// A leaf, with what only messages and Vulkan need.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Varying {
    pub leaf: Leaf,
    /// Its semantic, or its name if it has none.
    pub at: Anchor,
    pub is_matrix: bool,
    pub placing: Placing,
    /// Its place among all the entry's varyings, across signatures.
    pub order: u32,
}

/// Fails with the declaration whose type is not understood.
pub(super) fn flatten<'a>(
    scope: &Scope<'a>,
    variable: &'a Variable,
    ty: &Type<'a>,
    context: &Context<'a>,
) -> Result<Vec<Varying>, Anchor> {
    let mut walk = Walk { scope, varyings: Vec::new() };
    walk.variable(variable, ty, context, Modifiers::empty(), false)?;
    Ok(walk.varyings)
}

struct Walk<'s, 'a> {
    scope: &'s Scope<'a>,
    varyings: Vec<Varying>,
}

impl<'a> Walk<'_, 'a> {
    /// Adds a variable's leaves, and returns how many rows they take. Below a semantic, indices count from 0.
    fn variable(
        &mut self,
        variable: &'a Variable,
        ty: &Type<'a>,
        context: &Context<'a>,
        inherited: Modifiers,
        under_semantic: bool,
    ) -> Result<u32, Anchor> {
        let own = variable.ty.modifiers & Modifiers::INTERPOLATION;
        let mut modifiers = if own.is_empty() { inherited } else { own };
        if modifiers.is_empty() && variable.has(Modifiers::NORMALIZED) {
            modifiers = Modifiers::NO_INTERPOLATION;
        }
        let semantic = variable.semantic().filter(|_| !under_semantic);
        let is_named = under_semantic || semantic.is_some();
        let (first, at) = (self.varyings.len(), self.scope.anchor(context, variable.at));
        let (element, count) = ty.without_arrays();
        let rows = self.element(element, at, modifiers, is_named)?;
        let count = count.ok_or(at)?;
        for (ordinal, varying) in (0u32..).zip(&mut self.varyings[first..]) {
            varying.leaf.rows = varying.leaf.rows.saturating_mul(count);
            if is_named {
                let indices = &varying.leaf.indices;
                let entries = (0..count).flat_map(|entry| {
                    indices.iter().map(move |index| index.saturating_add(entry.saturating_mul(rows)))
                });
                varying.leaf.indices = entries.take(MOST_INDICES).collect();
            }
            if let Some((semantic, token)) = semantic {
                let name = semantic.as_str().trim_end_matches(|c: char| c.is_ascii_digit());
                let start = semantic.as_str()[name.len()..].parse().unwrap_or(0u32);
                varying.leaf.semantic = name.into();
                varying.leaf.indices.iter_mut().for_each(|index| *index = index.saturating_add(start));
                varying.at = self.scope.anchor(context, token);
                // For Vulkan, DXC counts on by variables and not by rows.
                varying.placing.spelled = match start.saturating_add(ordinal) {
                    0 => semantic.to_string(),
                    index => format!("{name}{index}"),
                };
            }
        }
        if self.scope.options.vulkan.is_some() {
            self.place(variable, context, first);
        }
        Ok(rows.saturating_mul(count))
    }

    /// Applies a variable's `vk::` attributes to its leaves. A struct's location is that of its first leaf.
    fn place(&mut self, variable: &'a Variable, context: &Context<'a>, first: usize) {
        let argument = |name| variable.attribute(name)?.arguments.first();
        let number = |name| self.scope.count(argument(name)?, context);
        let mut location = number("vk::location");
        for Varying { leaf, placing, .. } in &mut self.varyings[first..] {
            placing.location = placing.location.or(location);
            location = location.map(|location| location.saturating_add(leaf.rows));
            placing.index = placing.index.or(number("vk::index"));
            placing.built_in = placing.built_in.take().or_else(|| self.scope.string(argument("vk::builtin")?));
        }
    }

    fn element(
        &mut self,
        ty: &Type<'a>,
        at: Anchor,
        modifiers: Modifiers,
        under_semantic: bool,
    ) -> Result<u32, Anchor> {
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
                    placing: Placing::default(),
                    order: 0,
                });
                Ok(rows)
            }
            Type::Record(record) => record.fields.iter().try_fold(0u32, |offset, field| {
                let first = self.varyings.len();
                let rows = self.variable(field.variable, &field.ty, &field.context, modifiers, under_semantic)?;
                for varying in self.varyings[first..].iter_mut().filter(|_| under_semantic) {
                    varying.leaf.indices.iter_mut().for_each(|index| *index = index.saturating_add(offset));
                }
                Ok(offset.saturating_add(rows))
            }),
            Type::Void | Type::Object(_) => Ok(0),
            Type::Unknown | Type::Array(..) => Err(at),
        }
    }
}
