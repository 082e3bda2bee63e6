//! An HLSL entry as DXC maps it to Vulkan.

mod blocks;
mod descriptors;
pub mod interface;
pub mod layout;
mod locations;
mod modes;
mod numbering;
mod requirements;

use blocks::Measurer;
use interface::{DescriptorType, PushConstant, SpecializationConstant, VulkanInterface};
pub use locations::{Located, Placing, locate};
pub use modes::{entry_point, mode_of_attribute};
pub use requirements::{Need, Requirement, capability_named, render_for_compiler};
use serde::{Deserialize, Serialize};

use crate::diagnostic::{Anchor, Finding, Lint};
use crate::flow::{Doubt, Origin, Usage};
use crate::options::VulkanOptions;
use crate::parse::{Attribute, Variable};
use crate::semantic::{Field, Global, ObjectKind, Scalar, Scope, Type};

/// The part of the interface that depends on function bodies.
#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Resources {
    /// Without entry points, inputs and outputs.
    pub interface: VulkanInterface,
    /// None if the code could not be followed.
    pub requirements: Option<Vec<Requirement>>,
    pub findings: Vec<Finding>,
}

pub fn resources(scope: &Scope) -> Resources {
    let Some(options) = &scope.options.vulkan else { return Resources::default() };
    let usage = crate::flow::trace(scope, true);
    let mut resources = Resources {
        requirements: requirements::live(scope, &usage),
        findings: crate::bindings::lost(&usage),
        ..Resources::default()
    };
    resources.interface.descriptors = descriptors::descriptors(scope, &usage, options, &mut resources.findings);
    resources.blocks(scope, &usage, options);
    resources.interface.specialization_constants =
        scope.globals.iter().filter_map(|global| specialization_constant(scope, global)).collect();
    let mut seen = std::collections::BTreeSet::new();
    for Requirement { need, chain, at, .. } in
        resources.requirements.iter().flatten().filter(|requirement| seen.insert(&requirement.need))
    {
        resources.findings.extend(
            need.refusal(options).map(|finding| finding.label(*at, format!("reached through {}", chain.join(" -> ")))),
        );
        match need {
            Need::Extension(name) => resources.interface.extensions.push(name.clone()),
            Need::Capability(number) => resources.interface.capabilities.push(*number),
        }
    }
    resources
}

/// The storage class of a block that has no descriptor.
fn unbound_class(attributes: &[Attribute]) -> Option<&'static str> {
    attributes.iter().filter(|attribute| attribute.is_vulkan).find_map(|attribute| match attribute.name.as_str() {
        "push_constant" => Some("PushConstant"),
        "shader_record_nv" | "shader_record_ext" => Some("ShaderRecordBufferKHR"),
        _ => None,
    })
}

/// Whether an attribute takes a global out of `$Globals`.
pub(crate) fn stands_apart(variable: &Variable) -> bool {
    let apart = ["vk::constant_id", "vk::ext_storage_class", "vk::ext_builtin_input", "vk::ext_builtin_output"];
    unbound_class(&variable.ty.attributes).is_some() || apart.iter().any(|name| variable.attribute(name).is_some())
}

fn is_in_globals<'a>(scope: &Scope<'a>, global: &Global<'a>) -> bool {
    scope.is_in_globals_buffer(global) && !stands_apart(global.variable)
}

fn specialization_constant<'a>(
    scope: &Scope<'a>,
    Global { variable, context, .. }: &Global<'a>,
) -> Option<SpecializationConstant> {
    let id = scope.count(variable.attribute("vk::constant_id")?.arguments.first()?, context)?;
    let ty = scope.variable_type(variable, context);
    let default =
        variable.initializer.as_ref().and_then(|value| scope.constant(value, context)?.convert(&ty)?.as_float());
    let scalar = if ty.scalar()? == Scalar::Bool { "bool" } else { ty.scalar()?.stored_name() };
    Some(SpecializationConstant { name: variable.name.to_string(), id, scalar: scalar.into(), default })
}

impl Resources {
    fn blocks<'a>(&mut self, scope: &Scope<'a>, usage: &Usage, options: &VulkanOptions) {
        let fields = |belongs: &dyn Fn(&Global<'a>) -> bool| -> Vec<Field<'a>> {
            let members = scope
                .globals
                .iter()
                .filter(|global| belongs(global) && !global.variable.has(crate::parse::Modifiers::STATIC));
            members
                .map(|Global { variable, context, .. }| Field {
                    variable,
                    ty: scope.variable_type(variable, context),
                    context: context.clone(),
                })
                .collect()
        };
        let live = usage.resources.iter().filter(|found| found.doubt != Some(Doubt::Unused) && found.member.is_empty());
        for found in live.filter(|found| matches!(found.kind, ObjectKind::ConstantBuffer | ObjectKind::TextureBuffer)) {
            let (name, attributes, at): (String, &[Attribute], Option<Anchor>) = match found.origin {
                Origin::Globals => ("$Globals".into(), &[], None),
                Origin::Buffer(index) => {
                    let (buffer, context) = &scope.buffers[index];
                    (buffer.name.to_string(), &buffer.attributes, Some(scope.anchor(context, buffer.at)))
                }
                Origin::Variable(index) => {
                    let Global { variable, context, .. } = &scope.globals[index];
                    (variable.name.to_string(), &variable.ty.attributes, Some(scope.anchor(context, variable.at)))
                }
            };
            let [constant, texture, other] = blocks::rules(options.layout);
            let (rule, class) = match unbound_class(attributes) {
                Some(class) => (other, class),
                None if found.kind == ObjectKind::TextureBuffer => {
                    (texture, descriptors::storage_class(DescriptorType::StorageBuffer, options))
                }
                None => (constant, "Uniform"),
            };
            let measurer = Measurer { scope, rule };
            let members = match found.origin {
                Origin::Globals => measurer.members(&fields(&|global| is_in_globals(scope, global))),
                Origin::Buffer(index) => measurer.members(&fields(&|global| global.buffer == Some(index))),
                Origin::Variable(index) => {
                    let ty = scope.variable_type(scope.globals[index].variable, &scope.globals[index].context);
                    let ty = ty.without_arrays().0;
                    if let Type::Record(record) = ty.object().map_or(ty, |object| &object.element) {
                        measurer.record(record)
                    } else {
                        None
                    }
                }
            };
            let Some(block) = members.map(|members| measurer.block(&name, class, members)) else {
                let mut finding =
                    Finding::new(Lint::NotUnderstood, format!("the type of a member of `{name}` was not understood"));
                finding.labels.extend(at.map(|at| (at, String::new())));
                self.findings
                    .push(finding.help("its offsets are not reported; `kiln build` reads them from the module"));
                continue;
            };
            if class == "PushConstant" {
                let offset = block.offsets.iter().copied().min().unwrap_or(0);
                self.interface.push_constants.push(PushConstant { name, offset, size: block.size - offset });
            }
            self.interface.blocks.push(block);
        }
    }
}
