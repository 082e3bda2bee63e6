//! Sorts an entry's parameters into its three signatures.

use serde::{Deserialize, Serialize};

use super::flatten::{Varying, flatten};
use super::point::legacy_fxc_system_value;
use super::{Domain, Io, Leaf, SystemValue, legacy_system_value};
use crate::analysis::entry_points::{all_attributes, entry_functions, stage_of, text_attribute};
use crate::analysis::flow::RETURN_VALUE;
use crate::analysis::model::{Bound, Detail, Entity, ObjectKind, Scalar, Scope, Type};
use crate::base::diagnostic::{Anchor, Finding, Lint};
use crate::base::options::{Options, Stage, Switches};
use crate::syntax::parse::{Function, Modifiers, Variable};

#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct EntryParameters {
    /// In the order of [`Io`]. None where a type was not understood.
    pub signatures: [Option<Vec<Varying>>; 3],
    pub domain: Option<Domain>,
    pub geometry: Geometry,
    /// The index of a mesh shader's `payload` parameter.
    pub payload_parameter: Option<u32>,
    pub findings: Vec<Finding>,
}

/// What the parameters say of the entry, beyond its signatures.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Geometry {
    pub input_primitive: Option<Primitive>,
    pub input_control_points: Option<u32>,
    pub streams: Vec<Topology>,
    pub vertices: Option<u32>,
    pub primitives: Option<u32>,
    /// Of a mesh shader or a ray tracing shader. For a callable shader, that of its parameter.
    pub payload_bytes: Option<u32>,
    /// Of a hit shader.
    pub attribute_bytes: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Primitive {
    Point,
    Line,
    Triangle,
    LineAdjacent,
    TriangleAdjacent,
    Patch,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Topology {
    Point,
    Line,
    Triangle,
}

/// One for each entry that [`crate::stages::attributes::collect`] lists, in the same order.
pub fn parameters(scope: &Scope) -> Vec<EntryParameters> {
    let entries = entry_functions(scope).into_iter().filter_map(|entry| Some((stage_of(scope, entry.0)?, entry)));
    entries
        .map(|(stage, entry)| {
            let found = EntryParameters { signatures: [const { Some(Vec::new()) }; 3], ..EntryParameters::default() };
            let mut sorter = Sorter { scope, stage, found, parameter: RETURN_VALUE };
            // Libraries, ray tracing shaders and nodes have no signatures.
            if stage <= Stage::Compute || matches!(stage, Stage::Mesh | Stage::Amplification) {
                sorter.entry(&entry);
            } else if matches!(stage, Stage::AnyHit | Stage::ClosestHit | Stage::Miss | Stage::Callable) {
                sorter.ray_entry(&entry);
            }
            sorter.found
        })
        .collect()
}

/// Under `-Gec`, gives a Direct3D 9 semantic the name of its system value.
fn rename_legacy(leaf: &mut Leaf, stage: Stage, io: Io, options: &Options) {
    if !options.has(Switches::BACKWARDS_COMPATIBLE) {
        return;
    }
    let value = if options.has(Switches::DXBC) {
        legacy_fxc_system_value(leaf, stage, io)
    } else {
        legacy_system_value(&leaf.semantic, stage, io)
    };
    let Some(value) = value else { return };
    leaf.semantic = value.name().into();
    // `VFACE` is declared as a `float`, which FXC works out from the system value.
    if value == SystemValue::IsFrontFace {
        leaf.scalar = Scalar::Uint;
    }
}

struct Sorter<'s, 'a> {
    scope: &'s Scope<'a>,
    stage: Stage,
    found: EntryParameters,
    /// The index of the parameter that is being sorted.
    parameter: u32,
}

impl<'a> Sorter<'_, 'a> {
    fn entry(&mut self, &(function, context): &Bound<'a, Function>) {
        self.add(Io::Output, &function.result, &self.scope.variable_type(&function.result, context), context, |_| {});
        if self.stage == Stage::Mesh {
            self.found.geometry.payload_bytes = Some(0);
        }
        for (index, parameter) in (0..).zip(&function.parameters) {
            self.parameter = index;
            self.parameter(parameter, context);
        }
        self.found.domain =
            match text_attribute(self.scope, function, "domain").map(|name| name.to_ascii_lowercase()).as_deref() {
                Some("isoline") => Some(Domain::Isoline),
                Some("tri") => Some(Domain::Triangle),
                Some("quad") => Some(Domain::Quad),
                _ => None,
            };
        match self.stage {
            Stage::Hull => self.patch_function(function, self.scope.anchor(context, function.at)),
            Stage::Vertex => self.clip_planes(function),
            _ => {}
        }
    }

    fn ray_entry(&mut self, &(function, context): &Bound<'a, Function>) {
        let size = |index: usize| {
            let (size, _) = self.scope.variable_type(function.parameters.get(index)?, context).natural_layout()?;
            Some(size)
        };
        self.found.geometry = Geometry { payload_bytes: size(0), attribute_bytes: size(1), ..Geometry::default() };
    }

    /// DXC looks through the typedef of a parameter that is passed by value, and so loses a matrix's orientation.
    fn parameter_type(&self, parameter: &'a Variable, context: Entity) -> Type {
        match self.scope.variable_type(parameter, context) {
            Type::Numeric(scalar, shape, Detail::Ordered { .. })
                if !parameter.has(Modifiers::OUT) && self.scope.is_oriented_typedef(&parameter.ty, context) =>
            {
                Type::numbers(scalar, shape)
            }
            ty => ty,
        }
    }

    fn parameter(&mut self, parameter: &'a Variable, context: Entity) {
        let ty = self.parameter_type(parameter, context);
        let length = if let Type::Array(_, length) = ty { length } else { None };
        let geometry = &mut self.found.geometry;
        match ty.object().map(|object| (object.kind, object.count)) {
            Some((ObjectKind::InputPatch | ObjectKind::OutputPatch, count)) => {
                geometry.input_control_points = count;
                geometry.input_primitive = if self.stage == Stage::Geometry { Some(Primitive::Patch) } else { None };
                self.add(Io::Input, parameter, &ty.element(), context, |_| {});
                if count.is_none() {
                    self.size_not_understood(parameter, context);
                }
            }
            Some((kind, _)) if kind.is_stream() => {
                let stream = geometry.streams.len() as u32;
                geometry.streams.push(match kind {
                    ObjectKind::PointStream => Topology::Point,
                    ObjectKind::LineStream => Topology::Line,
                    _ => Topology::Triangle,
                });
                self.add(Io::Output, parameter, &ty.element(), context, |leaf| leaf.stream = stream);
            }
            // FXC makes a constant of it.
            _ if parameter.has(Modifiers::UNIFORM) && self.scope.options.has(Switches::DXBC) => {}
            _ if parameter.has(Modifiers::PRIMITIVE) => {
                geometry.input_primitive = Some(match parameter.ty.modifiers & Modifiers::PRIMITIVE {
                    Modifiers::POINT => Primitive::Point,
                    Modifiers::LINE => Primitive::Line,
                    Modifiers::TRIANGLE => Primitive::Triangle,
                    Modifiers::LINE_ADJACENT => Primitive::LineAdjacent,
                    _ => Primitive::TriangleAdjacent,
                });
                self.add(Io::Input, parameter, &ty.element(), context, |_| {});
            }
            _ if parameter.has(Modifiers::VERTICES) => {
                geometry.vertices = length;
                self.add(Io::Output, parameter, &ty.element(), context, |_| {});
            }
            _ if parameter.has(Modifiers::PRIMITIVES) => {
                geometry.primitives = length;
                self.add(Io::PatchConstant, parameter, &ty.element(), context, |_| {});
            }
            _ if parameter.has(Modifiers::INDICES) => {
                geometry.primitives = length.or(geometry.primitives);
                if length.is_none() {
                    self.size_not_understood(parameter, context);
                }
            }
            _ if parameter.has(Modifiers::PAYLOAD) => {
                geometry.payload_bytes = ty.natural_layout().map(|(size, _)| size);
                self.found.payload_parameter = Some(self.parameter);
                if geometry.payload_bytes.is_none() {
                    self.size_not_understood(parameter, context);
                }
            }
            _ => {
                let loose = matches!(self.stage, Stage::Hull | Stage::Geometry);
                if parameter.is_input() {
                    let io = if self.stage == Stage::Domain { Io::PatchConstant } else { Io::Input };
                    self.add(io, parameter, &ty, context, |leaf| leaf.loose = loose);
                }
                if parameter.has(Modifiers::OUT) {
                    self.add(Io::Output, parameter, &ty, context, |_| {});
                }
            }
        }
    }

    fn size_not_understood(&mut self, parameter: &Variable, context: Entity) {
        let finding = Finding::new(Lint::NotUnderstood, format!("the size of `{}` was not worked out", parameter.name));
        let at = self.scope.anchor(context, parameter.at);
        self.found.findings.push(finding.at(at).help("it is left out of the reflection, and its limits go unchecked"));
    }

    fn add(&mut self, io: Io, variable: &'a Variable, ty: &Type, context: Entity, adjust: impl Fn(&mut Leaf)) {
        let count = self.found.signatures.iter().flatten().map(Vec::len).sum::<usize>() as u32;
        let Some(signature) = &mut self.found.signatures[io as usize] else { return };
        match flatten(self.scope, variable, ty, context) {
            Ok(mut varyings) => {
                for (place, Varying { leaf, order, path, .. }) in (count..).zip(&mut varyings) {
                    *order = place;
                    path.insert(0, self.parameter);
                    adjust(leaf);
                    rename_legacy(leaf, self.stage, io, self.scope.options);
                }
                signature.extend(varyings);
            }
            Err(at) => {
                let finding = Finding::new(
                    Lint::NotUnderstood,
                    "the type or an attribute of this stage input or output was not understood",
                );
                self.found.findings.push(
                    finding.at(at).help("its signature goes unchecked; the compiler will report any mistake here"),
                );
                self.found.signatures[io as usize] = None;
            }
        }
    }

    fn patch_function(&mut self, entry: &'a Function, at: Anchor) {
        let name = text_attribute(self.scope, entry, "patchconstantfunc");
        let Some((function, context)) = name.as_ref().and_then(|name| self.patch_function_named(name)) else {
            self.found.signatures[Io::PatchConstant as usize] = None;
            if let Some(name) = name
                && self.scope.opaque.is_empty()
            {
                let finding = Finding::new(
                    Lint::InvalidAttribute,
                    format!("the patch constant function `{name}` is not defined"),
                );
                self.found
                    .findings
                    .push(finding.at(at).help("`patchconstantfunc` must name a function of this shader"));
            }
            return;
        };
        self.add(
            Io::PatchConstant,
            &function.result,
            &self.scope.variable_type(&function.result, context),
            context,
            |_| {},
        );
        for parameter in &function.parameters {
            let ty = self.parameter_type(parameter, context);
            if parameter.has(Modifiers::OUT) {
                self.add(Io::PatchConstant, parameter, &ty, context, |_| {});
            } else if let Some(patch) = ty.object() {
                self.match_patch(
                    if patch.kind == ObjectKind::InputPatch { Io::Input } else { Io::Output },
                    parameter,
                    &ty,
                    context,
                );
            } else {
                self.add(Io::Input, parameter, &ty, context, |leaf| {
                    (leaf.loose, leaf.in_patch_function) = (true, true)
                });
            }
        }
    }

    /// Of several overloads, DXC takes the last that has tessellation factors among its outputs.
    fn patch_function_named(&self, name: &str) -> Option<Bound<'a, Function>> {
        let any = self.scope.function_named(name)?;
        let has_factors = |&&(function, context): &&Bound<'a, Function>| {
            let outputs =
                function.parameters.iter().filter(|parameter| !parameter.is_input()).chain([&function.result]);
            let mut varyings = outputs
                .flat_map(|output| flatten(self.scope, output, &self.scope.variable_type(output, context), context))
                .flatten();
            varyings.any(|varying| varying.leaf.semantic.eq_ignore_ascii_case("SV_TessFactor"))
        };
        let mut overloads =
            self.scope.functions.iter().filter(|(function, _)| function.name == any.0.name && function.body.is_some());
        Some(*overloads.rfind(has_factors).unwrap_or(any))
    }

    /// The patch function may read only what the hull shader itself takes or gives.
    fn match_patch(&mut self, io: Io, parameter: &'a Variable, ty: &Type, context: Entity) {
        let Some(own) =
            self.found.signatures[io as usize].as_ref().filter(|own| own.iter().any(|varying| !varying.leaf.loose))
        else {
            return;
        };
        for Varying { leaf, at, .. } in flatten(self.scope, parameter, &ty.element(), context).unwrap_or_default() {
            let is_same = |other: &Varying| {
                other.leaf.semantic.eq_ignore_ascii_case(&leaf.semantic)
                    && other.leaf.indices.first() == leaf.indices.first()
            };
            if !own.iter().any(is_same) && self.scope.options.vulkan.is_none() {
                let finding = Finding::new(
                    Lint::InvalidSemantic,
                    format!("the hull shader's own patch has no `{}`", leaf.semantic),
                );
                self.found.findings.push(finding.at(at).help("give both functions the same patch type"));
            }
        }
    }

    fn clip_planes(&mut self, function: &'a Function) {
        let Some((attribute, context)) =
            all_attributes(self.scope, function).find(|(attribute, _)| attribute.is("clipplanes"))
        else {
            return;
        };
        let plane = |index| Varying {
            leaf: Leaf {
                semantic: "SV_ClipDistance".into(),
                indices: vec![index],
                scalar: Scalar::Float,
                rows: 1,
                columns: 1,
                modifiers: Modifiers::empty(),
                stream: 0,
                loose: false,
                in_patch_function: false,
            },
            at: self.scope.anchor(context, attribute.at),
            is_matrix: false,
            is_array: false,
            path: Vec::new(),
            placing: Default::default(),
            order: u32::MAX,
        };
        if let Some(outputs) = &mut self.found.signatures[Io::Output as usize] {
            outputs.extend((0..attribute.arguments.len() as u32).map(plane));
        }
    }
}
