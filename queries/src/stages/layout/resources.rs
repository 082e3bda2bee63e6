//! The resources that a program declares, and what reflection says of their types.

use rustc_hash::FxHashMap;

use super::declared::unbound_kind;
use super::reading::first_item;
use crate::analysis::flow::ResourceOrigin;
use crate::analysis::model::{Global, Object, ObjectKind, Scope, Type};
use crate::syntax::parse::Modifiers;

/// By name. A name that stands for two different types, as it may in two namespaces, has None.
#[derive(Default)]
pub struct ResourceTypes(FxHashMap<String, Option<ResourceType>>);

/// What a resource's type says besides its kind.
#[derive(Clone, Debug, PartialEq)]
pub struct ResourceType {
    /// Such as `2d_array`, `cube` or `buffer`.
    pub dimension: Option<String>,
    pub element: Option<String>,
    /// For a sampler, whether it compares.
    pub is_comparison: Option<bool>,
}

impl ResourceTypes {
    pub fn of(scope: &Scope) -> Self {
        let mut types = Self::default();
        for (index, Global { variable, context, is_static, .. }) in scope.globals.iter().enumerate() {
            let is_memory = *is_static || variable.has(Modifiers::GROUPSHARED);
            if is_memory || unbound_kind(ResourceOrigin::Variable(index), scope).is_some() {
                continue;
            }
            let name = variable.name.as_str();
            visit_resources(&scope.base_type(variable, *context), name, name, &mut |name, _, object| {
                let ty = ResourceType::of(object);
                let known = types.0.entry(name.into()).or_insert_with(|| Some(ty.clone()));
                if *known != Some(ty) {
                    *known = None;
                }
            });
        }
        types
    }

    /// `name` is as a compiler gives it.
    pub fn get(&self, name: &str) -> Option<&ResourceType> {
        self.0.get(&*without_indices(name))?.as_ref()
    }
}

/// Visits each resource in a variable of this type, with its name and an expression for it. One in a struct has a name
/// such as `materials.weights`, and an expression such as `materials[0].weights`.
pub(super) fn visit_resources(ty: &Type, name: &str, expression: &str, visit: &mut dyn FnMut(&str, &str, &Object)) {
    let item = first_item(expression, ty);
    match ty.without_arrays().0 {
        element @ Type::Object(object) if element.is_resource() => visit(name, &item, object),
        Type::Record(record) => {
            for field in record.fields.iter().filter(|field| field.ty.contains(&Type::is_resource)) {
                let member = field.variable.name;
                visit_resources(&field.ty, &format!("{name}.{member}"), &format!("{item}.{member}"), visit);
            }
        }
        _ => {}
    }
}

impl ResourceType {
    fn of(object: &Object) -> Self {
        use ObjectKind::*;
        let spelled = object.name.as_str();
        let dimension = match object.kind {
            Texture | RwTexture | FeedbackTexture | SampledTexture => spelled
                .split_once("Texture")
                .map(|(_, shape)| shape.replace("MS", "_ms").replace("Array", "_array").to_lowercase()),
            SubpassInput => Some(if spelled.ends_with("MS") { "2d_ms" } else { "2d" }.into()),
            TypedBuffer | RwTypedBuffer | StructuredBuffer | RwStructuredBuffer | QueueBuffer | RawBuffer
            | RwRawBuffer => Some("buffer".into()),
            _ => None,
        };
        let element = match (object.kind, &object.element) {
            (Sampler | RawBuffer | RwRawBuffer | AccelerationStructure | FeedbackTexture, _) => None,
            (_, Type::Numeric(scalar, shape, _)) => Some(scalar.spelled(*shape)),
            (_, Type::Record(record)) => Some(record.definition.name.to_string()),
            _ => None,
        };
        let is_comparison = (object.kind == Sampler).then(|| spelled == "SamplerComparisonState");
        Self { dimension, element, is_comparison }
    }
}

/// The name that a resource was declared with, without its namespace. DXIL writes an index as `maps.0`, and the others
/// as `maps[0]`.
pub fn without_indices(name: &str) -> std::borrow::Cow<'_, str> {
    // The name of a bindless struct's buffer is Kiln's own, and its namespace is part of it.
    if name.ends_with('>') {
        return name.into();
    }
    let name = name.rsplit("::").next().unwrap_or(name);
    if !name.contains(['.', '[']) {
        return name.into();
    }
    let is_name = |part: &&str| !part.bytes().all(|byte| byte.is_ascii_digit());
    name.split(['.', '[', ']']).filter(is_name).collect::<Vec<_>>().join(".").into()
}
