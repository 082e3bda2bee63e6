//! The buffers that a program declares, whether or not its code uses them.

use serde::{Deserialize, Serialize};

use super::definition::{self, Body, Compiler};
use super::reading::{Named, Reading, first_item};
use super::resources::visit_resources;
use super::{Bindless, BufferKind, Definition, Rule};
use crate::analysis::flow::ResourceOrigin;
use crate::analysis::model::{Field, Global, ObjectKind, Scope, Type};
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
    pub form: Form,
    /// None if a type is not understood.
    pub definition: Option<Keyed<Definition>>,
    pub(super) reading: Reading,
    /// For a stand-in, the name that users see and the place of its struct.
    pub shown: Option<(String, Anchor)>,
}

/// What is known of a buffer even if its types are not understood.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Form {
    pub kind: BufferKind,
    /// Whether it holds a value of one type, as a `ConstantBuffer<T>` does, and not variables.
    pub has_element: bool,
}

pub fn declared(scope: &Scope) -> Declared {
    let mut buffers = Vec::new();
    let origins = [ResourceOrigin::Globals].into_iter().chain((0..scope.buffers.len()).map(ResourceOrigin::Buffer));
    buffers.extend(origins.filter_map(|origin| block(origin, scope)));
    for (index, global) in scope.globals.iter().enumerate() {
        if !global.is_static && !global.variable.has(Modifiers::GROUPSHARED) {
            add_buffers_in(global, unbound_kind(ResourceOrigin::Variable(index), scope), scope, &mut buffers);
        }
    }
    Declared { buffers }
}

/// A `cbuffer`, a `tbuffer` or `$Globals`.
fn block<'a>(origin: ResourceOrigin, scope: &Scope<'a>) -> Option<DeclaredBuffer> {
    let declarator = origin.declarator(scope)?;
    let belongs = |global: &&Global<'a>| match origin {
        ResourceOrigin::Buffer(index) => {
            global.buffer == Some(index) && !global.variable.has(Modifiers::STATIC | Modifiers::GROUPSHARED)
        }
        _ => scope.is_in_globals_buffer(global) || is_in_globals_without_data(global, scope),
    };
    // The variables of `$Globals` may be in any namespace, so they are read from the outermost.
    let namespaces =
        if origin == ResourceOrigin::Globals { Vec::new() } else { scope.namespace_path(declarator.context) };
    let depth = namespaces.len();
    let mut fields = Vec::new();
    let mut variables: Vec<Named> = Vec::new();
    for &Global { variable, context, .. } in scope.globals.iter().filter(belongs) {
        let ty = scope.type_of(context).clone();
        let mut path: Vec<String> = scope.namespace_path(context).into_iter().skip(depth).collect();
        path.push(variable.name.to_string());
        variables.push((path.join("::"), ty.clone()));
        fields.push(Field { variable: variable.clone(), ty, context });
    }
    let fields = definition::fields(scope, &fields, origin == ResourceOrigin::Globals);
    let (kind, body) = match origin {
        ResourceOrigin::Buffer(index) if scope.buffers[index].0.is_texture_buffer => {
            (BufferKind::Texture, fields.map(Body::Variables))
        }
        ResourceOrigin::Buffer(_) => (BufferKind::Constant, fields.map(Body::Variables)),
        _ => (BufferKind::Constant, fields.map(Body::Globals)),
    };
    let form = Form { kind: unbound_kind(origin, scope).unwrap_or(kind), has_element: false };
    let reading = Reading::of_variables(&variables, namespaces, scope);
    Some(DeclaredBuffer::new(declarator.name, declarator.anchor(scope), form, body, reading, scope.options))
}

/// Whether a global has a place in `$Globals`, though it is no reason to have that buffer. For Direct3D an empty struct
/// has one, and for FXC so has an array of resources.
fn is_in_globals_without_data<'a>(global: &Global<'a>, scope: &Scope<'a>) -> bool {
    let &Global { variable, context, buffer, is_static } = global;
    if buffer.is_some() || is_static || variable.has(Modifiers::GROUPSHARED) || scope.options.vulkan.is_some() {
        return false;
    }
    let ty = scope.type_of(context);
    let is_resource_array = matches!(ty, Type::Array(..)) && ty.without_arrays().0.is_resource();
    !ty.contains(&|_| true) || (is_resource_array && scope.options.has(Switches::DXBC))
}

/// Adds the buffers that one variable is or holds. `unbound` is its kind if it has no descriptor.
fn add_buffers_in<'a>(
    global: &Global<'a>,
    unbound: Option<BufferKind>,
    scope: &Scope<'a>,
    buffers: &mut Vec<DeclaredBuffer>,
) {
    let &Global { variable, context, .. } = global;
    let ty = scope.base_type(variable, context);
    let at = scope.anchor(context, variable.at);
    let name = variable.name.as_str();
    let expression = format!("{name}{}", "[0]".repeat(variable.dimensions.len()));
    if let Some(kind) = unbound {
        let item = ty.without_arrays().0;
        let element = item.object().map_or(item, |object| &object.element);
        let body = definition::data_type(scope, element).map(Body::Value);
        let reading = Reading::of_variables(
            &[(first_item(&expression, &ty), element.clone())],
            scope.namespace_path(context),
            scope,
        );
        buffers.push(DeclaredBuffer::new(name, at, Form { kind, has_element: true }, body, reading, scope.options));
        return;
    }
    if let Some(bindless) = Bindless::of_stand_in(variable.name, &ty, scope.slice) {
        return buffers.extend(stand_in(&bindless, global, &ty, scope));
    }
    visit_resources(&ty, name, &expression, &mut |name, expression, object| {
        let Some(kind) = BufferKind::of_object(object.kind) else { return };
        let body = definition::data_type(scope, &object.element).map(Body::Value);
        let reading = Reading::of_object(expression, object, context, scope);
        buffers.push(DeclaredBuffer::new(name, at, Form { kind, has_element: true }, body, reading, scope.options));
    });
}

fn stand_in(bindless: &Bindless, global: &Global, ty: &Type, scope: &Scope) -> Option<DeclaredBuffer> {
    let (object, name) = (ty.object()?, global.variable.name.as_str());
    let Type::Record(record) = &object.element else { return None };
    let form = Form { kind: BufferKind::of_object(object.kind)?, has_element: true };
    let body = definition::data_type(scope, &object.element).map(Body::Value);
    let mut reading = Reading::of_object(name, object, global.context, scope);
    reading.stand_in = Some(bindless.stand_in_text());
    let mut options = scope.options.clone();
    if let Some(vulkan) = options.vulkan.as_mut().filter(|_| bindless.is_load()) {
        vulkan.layout = VulkanLayout::Scalar;
        reading.needs_scalar_layout = true;
    }
    let buffer =
        DeclaredBuffer::new(name, scope.anchor(global.context, global.variable.at), form, body, reading, &options);
    let at = scope.anchor(record.entity, record.definition.tokens.start as u32);
    Some(DeclaredBuffer { shown: Some((bindless.name(), at)), ..buffer })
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

impl DeclaredBuffer {
    fn new(name: &str, at: Anchor, form: Form, body: Option<Body>, reading: Reading, options: &Options) -> Self {
        let kind = form.kind;
        let compiler = Compiler::of(options);
        let definition = body.map(|body| Definition { kind, rule: kind.rule(options), compiler, body });
        let can_be_probed = !definition.as_ref().is_some_and(Definition::hangs_compiler);
        let reading = if can_be_probed { reading } else { Reading::default() };
        Self { name: name.into(), at, form, definition: definition.map(Keyed::new), reading, shown: None }
    }
}
