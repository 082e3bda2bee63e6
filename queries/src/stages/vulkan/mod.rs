//! An HLSL entry as DXC maps it to Vulkan.

mod binding;
mod blocks;
mod causes;
mod descriptors;
mod locations;
mod modes;
mod numbering;
mod requirements;

pub use binding::{Binding, clashes};
pub use blocks::LiveBlock;
pub use causes::likely_cause;
pub use locations::locate;
pub use modes::entry_point;
pub use requirements::{Need, Requirement, capability_named, render_for_compiler};
use serde::{Deserialize, Serialize};

use crate::analysis::flow::{ResourceOrigin, Usage};
use crate::analysis::model::{Global, Scalar, Scope};
use crate::base::diagnostic::{Finding, Lint};
pub use crate::formats::spirv::interface;
use crate::formats::spirv::interface::{SpecializationConstant, VulkanInterface};

/// The part of the interface that depends on function bodies.
#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Resources {
    /// Without entry points, inputs, outputs and blocks.
    pub interface: VulkanInterface,
    pub blocks: Vec<LiveBlock>,
    /// For each descriptor, what the checks between stages need.
    pub bindings: Vec<Binding>,
    /// None if the code could not be followed.
    pub requirements: Option<Vec<Requirement>>,
    pub findings: Vec<Finding>,
}

pub fn resources(scope: &Scope, usage: &Usage) -> Resources {
    let Some(options) = &scope.options.vulkan else { return Resources::default() };
    let mut resources = Resources {
        requirements: requirements::live(scope, usage),
        findings: crate::stages::bindings::not_understood(scope, usage),
        ..Resources::default()
    };
    resources.findings.extend(crate::stages::bindings::check_registers(scope));
    resources.findings.extend(unknown_arguments(scope));
    (resources.interface.descriptors, resources.bindings) =
        descriptors::descriptors(scope, usage, options, &mut resources.findings).into_iter().unzip();
    resources.findings.extend(clashes(&resources.bindings, scope.options));
    resources.blocks = blocks::live(scope, usage, options);
    resources.interface.specialization_constants =
        scope.globals.iter().filter_map(|global| specialization_constant(scope, global)).collect();
    let mut seen = std::collections::BTreeSet::new();
    for Requirement { need, chain, at, .. } in resources.requirements.iter().flatten() {
        if !seen.insert(need) {
            continue;
        }
        if let Some(finding) = need.refusal(options) {
            resources.findings.push(finding.label(*at, format!("reached through {}", chain.join(" -> "))));
        }
        match need {
            Need::Extension(name) => resources.interface.extensions.push(name.clone()),
            Need::Capability(number) => resources.interface.capabilities.push(*number),
        }
    }
    resources
}

/// A finding for each attribute that gives a global or a buffer a number which Kiln cannot work out.
fn unknown_arguments(scope: &Scope) -> Vec<Finding> {
    const NUMBERED: [&str; 3] = ["vk::binding", "vk::counter_binding", "vk::constant_id"];
    let buffers = (0..scope.buffers.len()).map(ResourceOrigin::Buffer);
    let variables = (0..scope.globals.len()).map(ResourceOrigin::Variable);
    let mut findings = Vec::new();
    for declarator in buffers.chain(variables).filter_map(|origin| origin.declarator(scope)) {
        for attribute in &declarator.attributes {
            let is_unknown = |argument| scope.count(argument, declarator.context).is_none();
            if NUMBERED.iter().any(|name| attribute.is(name)) && attribute.arguments.iter().any(is_unknown) {
                let message = format!("the arguments of `vk::{}` could not be worked out", attribute.name);
                let finding =
                    Finding::new(Lint::NotUnderstood, message).at(scope.anchor(declarator.context, attribute.at));
                findings.push(
                    finding.help("the numbers reported here may be wrong; `kiln build` reads them from the module"),
                );
            }
        }
    }
    findings
}

fn specialization_constant<'a>(
    scope: &Scope<'a>,
    &Global { variable, context, .. }: &Global<'a>,
) -> Option<SpecializationConstant> {
    let id = scope.count(variable.attribute("vk::constant_id")?.arguments.first()?, context)?;
    let ty = scope.variable_type(variable, context);
    let default =
        variable.initializer.as_ref().and_then(|value| scope.constant(value, context)?.convert(&ty)?.as_float());
    let scalar = if ty.scalar()? == Scalar::Bool { "bool" } else { ty.scalar()?.stored_name() };
    Some(SpecializationConstant { name: variable.name.to_string(), id, scalar: scalar.into(), default })
}
