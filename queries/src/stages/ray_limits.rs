//! Holds the payloads and attributes of a library's ray tracing shaders to its `RaytracingShaderConfig`.

use crate::analysis::model::{Global, Scope};
use crate::base::diagnostic::{Anchor, Finding, Lint};
use crate::base::options::{Options, Stage, Switches, Version};
use crate::formats::ray_tracing::{Subobject, SubobjectKind};
use crate::stages::entry::Entry;
use crate::syntax::parse::ExpressionKind;

/// A subobject, and its declaration if that is known.
pub type Declared = (Subobject, Option<Anchor>);

/// None at all if one of them is not understood, since that one may be what lifts a limit.
pub fn subobjects(scope: &Scope) -> Vec<Declared> {
    const KINDS: [&str; 4] =
        ["RaytracingShaderConfig", "SubobjectToExportsAssociation", "TriangleHitGroup", "ProceduralPrimitiveHitGroup"];
    if !scope.options.is_library() || scope.options.vulkan.is_some() {
        return Vec::new();
    }
    let declared = scope.globals.iter().filter(|global| KINDS.contains(&global.variable.ty.path.name().as_str()));
    declared.map(|global| subobject(scope, global)).collect::<Option<_>>().unwrap_or_default()
}

fn subobject(scope: &Scope, &Global { variable, context, .. }: &Global) -> Option<Declared> {
    let ExpressionKind::List(items) = &variable.initializer.as_ref()?.kind else { return None };
    let kind = match (variable.ty.path.name().as_str(), &items[..]) {
        ("RaytracingShaderConfig", [payload, attributes]) => SubobjectKind::ShaderConfig {
            payload_bytes: scope.count(payload, context)?,
            attribute_bytes: scope.count(attributes, context)?,
        },
        ("SubobjectToExportsAssociation", [subobject, exports]) => {
            let exports = scope.string(exports)?;
            let exports = exports.split(';').map(str::trim).filter(|name| !name.is_empty());
            SubobjectKind::Association {
                subobject: scope.string(subobject)?,
                exports: exports.map(From::from).collect(),
            }
        }
        _ => SubobjectKind::HitGroup { shaders: items.iter().map(|item| scope.string(item)).collect::<Option<_>>()? },
    };
    let subobject = Subobject { name: variable.name.to_string(), kind };
    Some((subobject, Some(scope.anchor(context, variable.at))))
}

/// One finding for each limit that is passed, at the shader that passes it by the most.
pub fn check(entries: &[Entry], subobjects: &[Declared], options: &Options) -> Vec<Finding> {
    // From shader model 6.7 on, the payload's access qualifiers stand in place of the limit.
    let limits_payloads = options.profile.model() < Version(6, 7) || options.has(Switches::NO_PAYLOAD_QUALIFIERS);
    let mut findings = Vec::new();
    for (config, at) in subobjects {
        let SubobjectKind::ShaderConfig { payload_bytes, attribute_bytes } = config.kind else { continue };
        let is_ray_shader = |entry: &&Entry| matches!(entry.stage, Stage::AnyHit | Stage::ClosestHit | Stage::Miss);
        let shaders = entries.iter().filter(is_ray_shader).filter(|entry| governs(config, entry, subobjects));
        let shaders: Vec<&Entry> = shaders.collect();
        let mut compare = |what: &str, limit: u32, size: fn(&Entry) -> Option<u32>| {
            let sizes = shaders.iter().rev().filter_map(|&entry| Some((size(entry)?, entry)));
            let Some((size, entry)) = sizes.max_by_key(|(size, _)| *size).filter(|(size, _)| *size > limit) else {
                return;
            };
            let message = format!("the {what} of `{}` is larger than `{}` allows", entry.name, config.name);
            let mut finding =
                Finding::new(Lint::PayloadMismatch, message).label(entry.at, format!("takes {size} bytes"));
            finding.labels.extend(at.map(|at| (at, format!("allows {limit}"))));
            findings.push(finding.help(format!("raise the limit to {size}, under the conditions that the struct has")));
        };
        if limits_payloads {
            compare("payload", payload_bytes, |entry| entry.metadata.payload_bytes);
        }
        compare("attribute struct", attribute_bytes, |entry| entry.metadata.attribute_bytes);
    }
    findings
}

/// A shader has the config that an association gives it, by its own name or its hit group's, or else the default one.
fn governs(config: &Subobject, entry: &Entry, subobjects: &[Declared]) -> bool {
    let kind_of = |name: &str| subobjects.iter().find(|(other, _)| other.name == name).map(|(other, _)| &other.kind);
    let names_entry = |export: &String| match kind_of(export) {
        Some(SubobjectKind::HitGroup { shaders }) => shaders.contains(&entry.name),
        _ => *export == entry.name,
    };
    let mut has_other_config = false;
    let mut is_associated = false;
    let mut is_named_default = false;
    for (association, _) in subobjects {
        let SubobjectKind::Association { subobject, exports } = &association.kind else { continue };
        let is_for_entry = exports.iter().any(names_entry);
        if *subobject != config.name {
            has_other_config |= is_for_entry
                && kind_of(subobject).is_some_and(|kind| matches!(kind, SubobjectKind::ShaderConfig { .. }));
        } else if is_for_entry {
            return true;
        } else {
            is_associated = true;
            is_named_default |= exports.is_empty();
        }
    }
    !has_other_config && (is_named_default || !is_associated)
}
