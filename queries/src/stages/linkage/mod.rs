//! Checks that each input of a stage is produced by the stage before it.

use serde::{Deserialize, Serialize};

use crate::base::diagnostic::{Anchor, Finding, Lint};
use crate::base::options::Stage;
use crate::formats::spirv::interface::StageVariable;
use crate::stages::entry::{Entry, Packing};
use crate::stages::signature::{ComponentType, Element, Io, SystemValue, split_semantic};

/// Rows of one Vulkan variable that are compared. No device has this many locations.
const MOST_ROWS: u32 = 64;

const PRIMITIVE_ID: &str = "SV_PRIMITIVEID0";

/// The narrowest input of this stage: two stages that follow one another.
#[derive(Debug, Serialize)]
pub struct Link {
    pub producer: Ports,
    pub consumer: Ports,
}

/// What an entry takes and gives, one port per row.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Ports {
    stage: Stage,
    is_vulkan: bool,
    packing: Packing,
    at: Anchor,
    inputs: Vec<Port>,
    outputs: Vec<Port>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
struct Port {
    /// The semantic in upper case, with its index.
    name: String,
    is_patch_constant: bool,
    /// For Vulkan, whether it is passed once for each patch or primitive.
    is_per_primitive: bool,
    /// The register or location, and the first column.
    place: (u32, u32),
    columns: u32,
    component: String,
    /// The hardware supplies it if no stage does.
    is_optional: bool,
    at: Anchor,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Side {
    Producer,
    Consumer,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Mismatch {
    /// The same for every pair of signatures with this mistake, whatever registers it leads to.
    pub cause: String,
    pub finding: Finding<(Side, Anchor)>,
}

impl Ports {
    /// None if a signature is unknown or has errors of its own.
    pub fn of(entry: &Entry) -> Option<Self> {
        let mut ports = Self {
            stage: entry.stage,
            is_vulkan: entry.stage_variables.is_some(),
            packing: entry.packing,
            at: entry.at,
            inputs: Vec::new(),
            outputs: Vec::new(),
        };
        for (io, signature) in Io::ALL.into_iter().zip(&entry.signatures) {
            let signature = signature.as_ref().filter(|signature| !signature.findings.iter().any(Finding::is_error))?;
            let side = if io.is_read_by(entry.stage) { &mut ports.inputs } else { &mut ports.outputs };
            let is_patch_constant = io == Io::PatchConstant && entry.stage != Stage::Mesh;
            for element in signature.elements.iter().filter(|element| element.stream == 0) {
                let at = entry.varyings[io as usize].get(element.leaf as usize).map_or(entry.at, |varying| varying.at);
                side.extend(element_ports(element, is_patch_constant, at));
            }
        }
        if let Some([inputs, outputs]) = &entry.stage_variables {
            [ports.inputs, ports.outputs] = [inputs, outputs].map(|variables| {
                variables.iter().flat_map(variable_ports).chain(variables.iter().find_map(primitive_id_port)).collect()
            });
        }
        Some(ports)
    }
}

fn element_ports(element: &Element, is_patch_constant: bool, at: Anchor) -> impl Iterator<Item = Port> {
    use SystemValue::*;
    let is_optional = matches!(
        element.system_value,
        Some(PrimitiveId | IsFrontFace | RenderTargetArrayIndex | ViewportArrayIndex | ShadingRate)
    );
    let component = if element.component == ComponentType::Bool { ComponentType::Uint32 } else { element.component };
    (0..).zip(&element.indices).filter_map(move |(row, index)| {
        Some(Port {
            name: format!("{}{index}", element.semantic.to_ascii_uppercase()),
            is_patch_constant,
            is_per_primitive: false,
            place: element.start.map(|(first, column)| (first + row, column))?,
            columns: element.columns,
            component: component.name().into(),
            is_optional,
            at,
        })
    })
}

fn variable_ports((variable, at): &(StageVariable, Anchor)) -> impl Iterator<Item = Port> {
    let (name, first) = split_semantic(&variable.semantic);
    let name = format!("{}{first}", name.to_ascii_uppercase());
    (0..variable.rows.min(MOST_ROWS)).filter_map(move |row| {
        Some(Port {
            name: if row == 0 { name.clone() } else { format!("{name}[{row}]") },
            is_patch_constant: false,
            is_per_primitive: variable.per_patch,
            place: (variable.location?.saturating_add(row), 0),
            columns: variable.columns,
            component: variable.scalar.clone(),
            is_optional: false,
            at: *at,
        })
    })
}

/// The one built-in that a stage may have to pass on.
fn primitive_id_port((variable, at): &(StageVariable, Anchor)) -> Option<Port> {
    (variable.built_in.as_deref() == Some("PrimitiveId")).then(|| Port {
        name: PRIMITIVE_ID.into(),
        is_patch_constant: false,
        is_per_primitive: false,
        place: (u32::MAX, 0),
        columns: 1,
        component: String::new(),
        is_optional: true,
        at: *at,
    })
}

/// One missing or retyped varying displaces all that follow it, so displacements are reported only on their own.
pub fn check(link: &Link) -> Vec<Mismatch> {
    let Link { producer, consumer } = link;
    let mut mismatches: Vec<Mismatch> = Vec::new();
    for mismatch in consumer.inputs.iter().filter_map(|input| link.missing_or_retyped(input)) {
        if mismatches.iter().all(|earlier| earlier.finding.labels[0].0 != mismatch.finding.labels[0].0) {
            mismatches.push(mismatch);
        }
    }
    // Direct3D links a mesh shader's outputs by name alone.
    let goes_by_place = producer.stage != Stage::Mesh || producer.is_vulkan;
    let knows_places = ![producer.packing, consumer.packing].contains(&Packing::UnknownDxbc);
    if mismatches.is_empty() && goes_by_place && knows_places {
        mismatches.extend(consumer.inputs.iter().find_map(|input| link.displaced(input)));
    }
    mismatches
}

/// Vulkan wants both sides to say that a value is per primitive. DXC says so only for the mesh shader.
fn other_rate(input: &Port, output: &Port) -> Mismatch {
    let rate = |port: &Port| if port.is_per_primitive { "primitive" } else { "vertex" };
    let message = format!("`{}` is written per {} and read per {}", input.name, rate(output), rate(input));
    let help = if output.is_per_primitive {
        // DXC 1.9 ignores the capability on a parameter, and 1.8 refuses it on a field.
        "mark the input `[[vk::ext_decorate(5271)]]`, and its entry point \
         `[[vk::ext_extension(\"SPV_EXT_mesh_shader\"), vk::ext_capability(5283)]]`"
    } else {
        "move it to the mesh shader's `primitives`, or take `vk::ext_decorate` off the input"
    };
    let finding = Finding::new(Lint::PerPrimitiveMismatch, message)
        .label((Side::Consumer, input.at), "read here")
        .label((Side::Producer, output.at), "written here");
    Mismatch { cause: format!("rate {}", input.name), finding: finding.help(help) }
}

fn namesake<'a>(ports: &'a [Port], port: &Port) -> Option<&'a Port> {
    ports.iter().find(|other| (&other.name, other.is_patch_constant) == (&port.name, port.is_patch_constant))
}

impl Link {
    /// Vulkan links by number, so names may differ; but an output that another input names is meant for that one.
    fn source(&self, input: &Port) -> Option<&Port> {
        let is_unclaimed = |output: &&Port| {
            self.consumer.is_vulkan && output.place == input.place && namesake(&self.consumer.inputs, output).is_none()
        };
        namesake(&self.producer.outputs, input).or_else(|| self.producer.outputs.iter().find(is_unclaimed))
    }

    fn missing_or_retyped(&self, input: &Port) -> Option<Mismatch> {
        let (from, to, name) = (self.producer.stage, self.consumer.stage, &input.name);
        let Some(output) = self.source(input) else {
            let finding = Finding::new(
                Lint::StageMismatch,
                format!("the {to} shader reads `{name}`, which the {from} shader does not write"),
            )
            .label((Side::Consumer, input.at), "read here")
            .label((Side::Producer, self.producer.at), format!("has no `{name}` among its outputs"));
            let help = match from {
                Stage::Geometry | Stage::Mesh if name == PRIMITIVE_ID => {
                    format!("after a {from} shader, the hardware does not supply it; add it to that shader's outputs")
                }
                _ if input.is_optional => return None,
                _ => "declare it under the same condition in both stages".into(),
            };
            return Some(Mismatch { cause: format!("missing {name}"), finding: finding.help(help) });
        };
        if from == Stage::Mesh && output.is_per_primitive != input.is_per_primitive {
            return Some(other_rate(input, output));
        }
        let is_narrower = output.component == input.component && input.columns < output.columns;
        // With DXBC, a stage may read the first columns of an output.
        if is_narrower && self.consumer.packing != Packing::Dxil {
            return None;
        }
        let lint = if is_narrower { Lint::NarrowerInput } else { Lint::StageMismatch };
        let describe = |port: &Port| format!("{} x {}", port.columns, port.component);
        ((output.columns, &output.component) != (input.columns, &input.component)).then(|| Mismatch {
            cause: format!("{} {name}", lint.name()),
            finding: Finding::new(lint, format!("`{name}` has different types in the {from} and {to} shaders"))
                .label((Side::Consumer, input.at), format!("read as {}", describe(input)))
                .label((Side::Producer, output.at), format!("written as {}", describe(output)))
                .help("give both the same type"),
        })
    }

    fn displaced(&self, input: &Port) -> Option<Mismatch> {
        let output = self.source(input).filter(|output| output.place != input.place)?;
        let describe = |&Port { place: (row, column), columns, .. }: &Port| {
            if self.consumer.is_vulkan {
                return format!("location {row}");
            }
            let swizzle = "xyzw".get(column as usize..(column + columns) as usize).unwrap_or_default();
            format!("register {row}.{swizzle}")
        };
        let (from, to) = (self.producer.stage, self.consumer.stage);
        let finding = Finding::new(
            Lint::StageMismatch,
            format!("`{}` is in different places in the {from} and {to} shaders", input.name),
        )
        .label((Side::Consumer, input.at), format!("read from {}", describe(input)))
        .label((Side::Producer, output.at), format!("written to {}", describe(output)));
        let mut earlier = self.producer.outputs.iter().take_while(|other| !std::ptr::eq(*other, output));
        let extra = earlier.find(|other| {
            other.is_patch_constant == output.is_patch_constant && namesake(&self.consumer.inputs, other).is_none()
        });
        Some(match extra {
            Some(extra) => Mismatch {
                cause: format!("extra {}", extra.name),
                finding: finding
                    .label((Side::Producer, extra.at), format!("comes first, and the {to} shader lacks it"))
                    .help("declare it in both stages, or move it to the end"),
            },
            None => Mismatch {
                cause: format!("order {}", input.name),
                finding: finding
                    .help("declare the varyings in the same order, with the same interpolation, in both stages"),
            },
        })
    }
}
