//! A leaf whose semantic has been given its meaning.

use std::borrow::Cow;

use super::declared::{Declared, Leaf};
use super::pack::TARGETS;
use super::point::{Point, Storage, legacy_system_value};
use crate::analysis::model::Scalar;
use crate::base::diagnostic::{Finding, Lint, closest};
use crate::base::options::Stage;
use crate::formats::signature::{ComponentType, Element, Interpolation, Io, SystemValue, is_reserved};

#[derive(Clone, Copy)]
pub(super) struct Interpreted<'a> {
    /// The leaf's index in its signature.
    pub at: usize,
    pub leaf: &'a Leaf,
    pub point: Point,
    pub system_value: Option<SystemValue>,
    pub storage: Storage,
}

impl<'a> Interpreted<'a> {
    pub fn new(declared: &Declared, at: usize, leaf: &'a Leaf) -> Result<Self, Finding<usize>> {
        if leaf.semantic.is_empty() {
            let message = format!("this {} has no semantic", describe(declared));
            return Err(Finding::new(Lint::MissingSemantic, message).at(at).help("write `: NAME` after it"));
        }
        let point = Point::of(declared.stage, declared.io, leaf.loose, leaf.in_patch_function);
        let Some((point, meaning)) = point.and_then(|point| Some((point, point.interpret(&leaf.semantic)?))) else {
            return Err(not_allowed(declared, point, leaf).at(at));
        };
        Ok(Self { at, leaf, point, system_value: meaning.system_value, storage: meaning.storage })
    }

    pub fn name(&self) -> &'a str {
        self.system_value.map_or(self.leaf.semantic.as_str(), |value| value.name())
    }

    pub fn first_index(&self) -> u32 {
        self.leaf.indices.first().copied().unwrap_or(0)
    }

    /// The semantic index of each row. Under an array of structs there are more rows than declared indices, and only
    /// render targets get further indices for them.
    pub fn indices(&self) -> Cow<'a, [u32]> {
        if self.is(SystemValue::Target) && self.leaf.indices.len() < self.leaf.rows as usize {
            // One index past the last target is enough to report the error, however long the array is.
            let rows = 0..self.leaf.rows.min(TARGETS + 1);
            return rows.map(|row| self.first_index().saturating_add(row)).collect();
        }
        Cow::Borrowed(&self.leaf.indices)
    }

    pub fn is(&self, value: SystemValue) -> bool {
        self.system_value == Some(value)
    }

    pub fn interpolation(&self) -> Interpolation {
        if self.point == Point::MeshPrimitiveOut {
            return Interpolation::Constant;
        }
        if !self.point.is_interpolated() {
            return Interpolation::Undefined;
        }
        let default = if self.leaf.scalar.is_float() { Interpolation::Linear } else { Interpolation::Constant };
        let mode = Interpolation::written(self.leaf.modifiers).unwrap_or(default);
        if self.is(SystemValue::Position) { mode.without_perspective() } else { mode }
    }

    /// The leaf as one element, not yet placed.
    pub fn element(&self) -> Element {
        let scalar = self.leaf.scalar;
        let widened = scalar == Scalar::Bool && self.is(SystemValue::IsFrontFace);
        Element {
            leaf: self.at as u32,
            semantic: self.name().into(),
            indices: self.indices().into_owned(),
            system_value: self.system_value,
            component: if widened { ComponentType::Uint32 } else { ComponentType::of(scalar) },
            min_precision: scalar.is_min_precision(),
            interpolation: self.interpolation(),
            rows: self.leaf.rows,
            columns: self.leaf.columns,
            start: None,
            stream: self.leaf.stream,
        }
    }

    /// A finding at this leaf, whose message is the semantic followed by `predicate`.
    pub fn finding(&self, lint: Lint, predicate: &str) -> Finding<usize> {
        Finding::new(lint, format!("`{}` {predicate}", spell(self.name(), self.first_index())))
            .about(self.name())
            .at(self.at)
    }
}

/// A semantic with its index. An index of 0 is left out.
pub(super) fn spell(name: &str, index: u32) -> String {
    if index == 0 { name.into() } else { format!("{name}{index}") }
}

/// What one value of the signature is called, such as "pixel shader input".
pub(super) fn describe(declared: &Declared) -> String {
    let role = match (declared.stage, declared.io) {
        (Stage::Mesh, Io::Output) => "vertex output",
        (Stage::Mesh, Io::PatchConstant) => "primitive output",
        (_, Io::Input) => "input",
        (_, Io::Output) => "output",
        (_, Io::PatchConstant) => "patch constant",
    };
    format!("{} shader {role}", declared.stage)
}

fn not_allowed(declared: &Declared, point: Option<Point>, leaf: &Leaf) -> Finding<usize> {
    let semantic = &leaf.semantic;
    if is_reserved(semantic) && SystemValue::from_name(semantic).is_none() {
        let help = match closest(semantic, SystemValue::ALL.iter().map(|value| value.name())) {
            Some(name) => format!("did you mean `{name}`?"),
            None => "names that start with `SV_` are reserved; choose another".into(),
        };
        return Finding::new(Lint::InvalidSemantic, format!("`{semantic}` is not a system value")).help(help);
    }
    let message = format!("`{semantic}` is not allowed on this {}", describe(declared));
    Finding::new(Lint::InvalidSemantic, message).help(suggest(declared, point, leaf))
}

fn suggest(declared: &Declared, point: Option<Point>, leaf: &Leaf) -> String {
    let Some(point) = point else {
        return "remove it: this stage has no such signature".into();
    };
    if let Some(value) = legacy_system_value(&leaf.semantic, declared.stage, declared.io) {
        return format!("this is a Direct3D 9 semantic; write `{}`", value.name());
    }
    let other_side = Point::of(declared.stage, declared.io, !leaf.loose, leaf.in_patch_function);
    if other_side.is_some_and(|other| other.interpret(&leaf.semantic).is_some()) {
        let advice = if leaf.loose {
            "it belongs to each vertex: move it into the patch or primitive array"
        } else {
            "it does not belong to a vertex: make it a parameter of its own"
        };
        return advice.into();
    }
    let allowed = SystemValue::ALL.iter().filter(|value| {
        point.interpret(value.name()).is_some_and(|meaning| meaning.system_value.is_some())
            && value.lowest_model() <= declared.model
    });
    let names = allowed.map(|value| format!("`{}`", value.name())).collect::<Vec<_>>().join(", ");
    let own = if point.takes_ordinary() { "a name of your own or " } else { "" };
    format!("use {own}one of {names}")
}
