//! A predicted interface, corrected by what the compiler made of it.

use std::sync::Arc;

use super::Interface;
use crate::formats::container::Container;
use crate::formats::spirv::interface::{StageVariable, VulkanInterface};
use crate::stages::entry::{Entry, Packing};
use crate::stages::signature::{ComponentType, Element, Interpolation, Signature};

impl Interface {
    /// With the signatures and thread counts that a container has. A library's container has none.
    pub fn settled_by_container(&self, container: &Container) -> Interface {
        let mut interface = self.clone();
        if let (Some(state), Some(entry)) = (container.pipeline_state(), interface.entries.first_mut()) {
            for (predicted, built) in entry.signatures.iter_mut().zip(state.signatures) {
                *predicted = Some(settled_signature(predicted.as_deref(), built));
            }
            if container.is_dxbc() {
                entry.packing = Packing::Dxbc;
            }
            entry.metadata.numthreads = state.numthreads.or(entry.metadata.numthreads);
        }
        interface.module.validator = container.validator_version().unwrap_or(interface.module.validator);
        // Another root signature than the predicted one has no source to point at.
        if let (Some(built), Some(predicted)) = (container.part("RTS0"), &interface.root_signature)
            && predicted.compiled.bytes().as_deref() != Some(built)
        {
            interface.root_signature = None;
        }
        interface
    }

    /// With the inputs and outputs that a SPIR-V module has, if it has one entry point.
    pub fn settled_by_module(&self, module: &VulkanInterface) -> Interface {
        let mut interface = self.clone();
        if let [entry] = interface.entries.as_mut_slice() {
            entry.signatures = [(); 3].map(|()| Some(Arc::default()));
            entry.stage_variables = Some([0, 1].map(|side| {
                let built = [&module.inputs, &module.outputs][side];
                built.iter().map(|variable| (named(variable), place_of(variable, entry, side))).collect()
            }));
        }
        interface
    }
}

/// Each element keeps what only the source tells: its place, and whether it is a `bool` or has a minimum precision.
fn settled_signature(predicted: Option<&Signature>, mut elements: Vec<Element>) -> Arc<Signature> {
    let predicted = predicted.map_or(&[][..], |signature| &signature.elements);
    for element in &mut elements {
        let is_same = |other: &&Element| {
            other.semantic.eq_ignore_ascii_case(&element.semantic)
                && other.stream == element.stream
                && element.indices.first().is_none_or(|index| other.indices.contains(index))
        };
        let Some(declared) = predicted.iter().find(is_same) else {
            element.leaf = u32::MAX;
            continue;
        };
        element.leaf = declared.leaf;
        // FXC's signatures do not hold it.
        if element.interpolation == Interpolation::Undefined {
            element.interpolation = declared.interpolation;
        }
        element.min_precision = declared.min_precision;
        if (declared.component, element.component) == (ComponentType::Bool, ComponentType::Uint32) {
            element.component = ComponentType::Bool;
        }
    }
    Signature { elements, findings: Vec::new() }.into()
}

/// A module may have lost its names, and linking tells variables apart by them.
fn named(variable: &StageVariable) -> StageVariable {
    match variable.location {
        Some(location) if variable.semantic.is_empty() => {
            StageVariable { semantic: format!("location {location}"), ..variable.clone() }
        }
        _ => variable.clone(),
    }
}

fn place_of(variable: &StageVariable, entry: &Entry, side: usize) -> crate::base::diagnostic::Anchor {
    let mut predicted = entry.stage_variables.iter().flat_map(|sides| &sides[side]);
    predicted.find(|(other, _)| other.semantic == variable.semantic).map_or(entry.at, |(_, at)| *at)
}
