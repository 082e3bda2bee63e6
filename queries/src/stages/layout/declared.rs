//! The buffers that a program declares, whether or not its code uses them.

use serde::{Deserialize, Serialize};

use super::definition::{self, Body, Compiler};
use super::resources::visit_resources;
use super::{Definition, Rule};
use crate::analysis::flow::ResourceOrigin;
use crate::analysis::semantic::{Field, Global, ObjectKind, Scope, Type};
use crate::base::diagnostic::Anchor;
use crate::base::digest::Keyed;
use crate::base::options::{Options, Switches, VulkanLayout};
use crate::syntax::parse::Modifiers;

#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Declared {
    pub buffers: Vec<DeclaredBuffer>,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct DeclaredBuffer {
    /// Such as `material.weights` for one in a struct. It has no indices of arrays.
    pub name: String,
    pub at: Anchor,
    /// None if a type is not understood.
    pub definition: Option<Keyed<Definition>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum BufferKind {
    Constant,
    Texture,
    Structured,
    PushConstant,
    ShaderRecord,
}

pub fn declared(scope: &Scope) -> Declared {
    let mut declared = Declared::default();
    let origins = [ResourceOrigin::Globals].into_iter().chain((0..scope.buffers.len()).map(ResourceOrigin::Buffer));
    for origin in origins {
        let Some(declarator) = origin.declarator(scope) else { continue };
        let (kind, body) = match origin {
            ResourceOrigin::Buffer(index) => {
                let is_texture = scope.buffers[index].0.is_texture_buffer;
                let fields = variables(scope, |global| global.buffer == Some(index));
                (if is_texture { BufferKind::Texture } else { BufferKind::Constant }, fields.map(Body::Variables))
            }
            _ => {
                (BufferKind::Constant, variables(scope, |global| scope.is_in_globals_buffer(global)).map(Body::Globals))
            }
        };
        let kind = unbound_kind(origin, scope).unwrap_or(kind);
        declared.add_buffer(declarator.name, declarator.anchor(scope), kind, body, scope.options);
    }
    for (index, Global { variable, context, is_static, .. }) in scope.globals.iter().enumerate() {
        if *is_static || variable.has(Modifiers::GROUPSHARED) {
            continue;
        }
        let (ty, at) = (scope.base_type(variable, context), scope.anchor(context, variable.at));
        let ty = ty.without_arrays().0;
        match unbound_kind(ResourceOrigin::Variable(index), scope) {
            Some(kind) => {
                let value = definition::data_type(scope, ty.object().map_or(ty, |object| &object.element));
                declared.add_buffer(variable.name.as_str(), at, kind, value.map(Body::Value), scope.options);
            }
            None => declared.add_buffers_in(ty, variable.name.as_str(), at, scope),
        }
    }
    declared
}

fn variables<'a>(scope: &Scope<'a>, belongs: impl Fn(&Global<'a>) -> bool) -> Option<Vec<definition::DataField>> {
    let field = |Global { variable, context, .. }: &Global<'a>| Field {
        variable,
        ty: scope.variable_type(variable, context),
        context: context.clone(),
    };
    let is_data = |global: &&Global<'a>| !global.variable.has(Modifiers::STATIC | Modifiers::GROUPSHARED);
    let members = scope.globals.iter().filter(is_data).filter(|global| belongs(global));
    definition::fields(scope, &members.map(field).collect::<Vec<_>>())
}

/// The kind of a Vulkan buffer that has no descriptor.
pub(super) fn unbound_kind(origin: ResourceOrigin, scope: &Scope) -> Option<BufferKind> {
    scope.options.vulkan.as_ref()?;
    BufferKind::from_attributes(&origin.declarator(scope)?.attributes)
}

impl BufferKind {
    /// None unless a `vk::` attribute takes the buffer out of the descriptor sets.
    pub(crate) fn from_attributes(attributes: &[&crate::syntax::parse::Attribute]) -> Option<Self> {
        attributes.iter().filter(|attribute| attribute.is_vulkan).find_map(|attribute| match attribute.name.as_str() {
            "push_constant" => Some(Self::PushConstant),
            "shader_record_nv" | "shader_record_ext" => Some(Self::ShaderRecord),
            _ => None,
        })
    }

    fn of_object(kind: ObjectKind) -> Option<Self> {
        match kind {
            ObjectKind::ConstantBuffer => Some(Self::Constant),
            ObjectKind::TextureBuffer => Some(Self::Texture),
            _ => kind.has_layout().then_some(Self::Structured),
        }
    }

    fn rule(self, options: &Options) -> Rule {
        let [constant, texture, other] = match options.vulkan.as_ref().map(|vulkan| vulkan.layout) {
            None | Some(VulkanLayout::Dx) => [Rule::Dx, Rule::Dx, Rule::Scalar],
            Some(VulkanLayout::Relaxed) => [Rule::Relaxed140, Rule::Relaxed430, Rule::Relaxed430],
            Some(VulkanLayout::Gl) => [Rule::Std140, Rule::Std430, Rule::Std430],
            Some(VulkanLayout::Scalar) => [Rule::Scalar; 3],
        };
        match self {
            Self::Constant => constant,
            Self::Texture => texture,
            Self::Structured | Self::PushConstant | Self::ShaderRecord => other,
        }
    }
}

impl Declared {
    fn add_buffer(&mut self, name: &str, at: Anchor, kind: BufferKind, body: Option<Body>, options: &Options) {
        let compiler = match options.vulkan {
            Some(_) => Compiler::Spirv,
            None if options.has(Switches::DXBC) => Compiler::Dxbc,
            None => Compiler::Dxil {
                has_16_bit_types: options.has(Switches::NATIVE_16_BIT),
                prefers_row_major: options.has(Switches::ROW_MAJOR),
            },
        };
        let definition = body.map(|body| Keyed::new(Definition { kind, rule: kind.rule(options), compiler, body }));
        self.buffers.push(DeclaredBuffer { name: name.into(), at, definition });
    }

    fn add_buffers_in<'a>(&mut self, ty: &Type<'a>, name: &str, at: Anchor, scope: &Scope<'a>) {
        visit_resources(ty, name, &mut |name, object| {
            if let Some(kind) = BufferKind::of_object(object.kind) {
                self.add_buffer(
                    name,
                    at,
                    kind,
                    definition::data_type(scope, &object.element).map(Body::Value),
                    scope.options,
                );
            }
        });
    }
}
