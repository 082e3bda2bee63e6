//! When a declaration that nothing live names must stay in a slice.
//!
//! The rule is to keep it. Each function here lists what is known to have no effect while unreferenced, so a kind,
//! attribute or initializer that is on no list stays.

use crate::base::symbol::{Class, Symbol, sym};
use crate::syntax::builtins::table::is_pure_intrinsic;
use crate::syntax::builtins::{ObjectKind, Scalar};
use crate::syntax::parse::{Annotation, Attribute, Function, Item, Modifiers, Variable, is_assignment};

bitflags::bitflags! {
    /// The compiles in which a declaration stays. With no flag set, it is inert in all of them.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Retention: u16 {
        /// All, and it can change how other declarations are read: `#pragma`, `using`, and what was not understood.
        const DIRECTIVE = 1 << 0;
        /// All: `$Globals` members, initializers that may have effects, attributes that are on no list.
        const ALWAYS = 1 << 1;
        /// Those that number or reserve bindings before dead code is removed.
        const RESOURCE = 1 << 2;
        /// Libraries, where it may be an export or an entry point.
        const EXPORTED = 1 << 3;
        /// Libraries, where it may be a subobject or be seen by the linker.
        const LIBRARY = 1 << 4;
        /// Libraries that export every function.
        const LINKABLE = 1 << 5;
        /// It is a cbuffer that gives a register to a resource inside it. DXC files that register under the cbuffer's
        /// number, which each dead cbuffer shifts. So all that has the flag `RESOURCE` stays.
        const COUNTS_BUFFERS = 1 << 6;
        /// Those without optimization, where an unused built-in input stays in a SPIR-V module's interface.
        const UNOPTIMIZED = 1 << 7;
        /// No further compile. It marks the resources that may have a layout.
        const BUFFER = 1 << 8;
    }
}

impl Retention {
    /// Whether a library may export this function for the way that it is declared.
    pub fn is_exported(function: &Function) -> bool {
        of_function(function).contains(Self::EXPORTED)
    }
}

/// Attributes that say how a function is compiled where it is called.
const CALLEE_ATTRIBUTES: [&str; 9] =
    ["branch", "call", "fastopt", "flatten", "forcecase", "loop", "noinline", "unroll", "allow_uav_condition"];

/// Attributes of entry points. Outside a library they count only on the function that `-E` names. Inside one, several
/// of them make a function an entry point without `[shader]`.
#[rustfmt::skip]
const ENTRY_ATTRIBUTES: [&str; 27] = [
    "clipplanes", "domain", "earlydepthstencil", "GroupSharedLimit", "instance", "maxtessfactor", "maxvertexcount",
    "NodeDispatchGrid", "NodeID", "NodeIsProgramEntry", "NodeLaunch", "NodeLocalRootArgumentsTableIndex",
    "NodeMaxDispatchGrid", "NodeMaxInputRecordsPerGraphEntryRecord", "NodeMaxRecursionDepth", "NodeShareInputOf",
    "numthreads", "outputcontrolpoints", "outputtopology", "partitioning", "patchconstantfunc", "RootSignature",
    "shader", "WaveOpsIncludeHelperLanes", "wavesensitive", "WaveSize", "experimental",
];

/// `vk::` attributes that give a static nothing to do while no code uses it. Requirements come from live code alone.
const VULKAN_STATIC_ATTRIBUTES: [&str; 3] = ["ext_builtin_input", "ext_capability", "ext_extension"];

/// `vk::` attributes that describe a function, a type or a resource, and act only through a use of it.
#[rustfmt::skip]
const VULKAN_DESCRIPTIVE_ATTRIBUTES: [&str; 26] = [
    "binding", "builtin", "combinedImageSampler", "counter_binding", "depth_unchanged", "early_and_late_tests",
    "ext_decorate", "ext_decorate_id", "ext_decorate_string", "ext_instruction", "ext_literal", "ext_reference",
    "ext_storage_class", "ext_type_def", "image_format", "index", "input_attachment_index", "location", "offset",
    "post_depth_coverage", "push_constant", "shader_record_ext", "shader_record_nv", "spvexecutionmode",
    "stencil_ref_unchanged_back", "stencil_ref_unchanged_front",
];

/// The compiles in which a declaration stays, taking all of its items together.
pub(super) fn of_declaration(items: &[Item], tokens: &[Symbol], head_length: usize) -> Retention {
    let mut retention = of_items(items, tokens);
    if tokens.iter().any(|token| token.class() == Class::Directive) {
        retention |= Retention::DIRECTIVE;
    }
    // The parser passes over attributes in a few places, so these two are read from the tokens.
    let head = &tokens[..head_length];
    let is_static =
        matches!(crate::syntax::parse::innermost(items), Some(Item::Variable(variable)) if is_static(variable));
    let is_inert = |name: Option<&str>| {
        name.is_some_and(|name| {
            VULKAN_STATIC_ATTRIBUTES.contains(&name) || (!is_static && VULKAN_DESCRIPTIVE_ATTRIBUTES.contains(&name))
        })
    };
    if !bracketed_attributes(head).all(is_inert) {
        retention |= Retention::ALWAYS;
    }
    if is_static && bracketed_attributes(head).next().is_some() {
        retention |= Retention::UNOPTIMIZED;
    }
    if head.windows(2).any(|pair| matches!(pair, [sym::STRUCT | sym::CLASS, sym::OPEN_BRACKET])) {
        retention |= Retention::LIBRARY;
    }
    if is_explicit_instantiation(head) {
        retention |= Retention::LIBRARY;
    }
    retention
}

/// Such a declaration puts a function, or every method of a struct, into a library, whatever the default linkage is.
fn is_explicit_instantiation(head: &[Symbol]) -> bool {
    let mut rest = head;
    while let [sym::NAMESPACE, ..] = rest {
        let Some(opening) = rest.iter().position(|&token| token == sym::OPEN_BRACE) else { return false };
        rest = &rest[opening + 1..];
    }
    matches!(rest, [sym::TEMPLATE, next, ..] if *next != sym::LESS)
}

fn of_items(items: &[Item], tokens: &[Symbol]) -> Retention {
    items.iter().map(|item| of_item(item, tokens)).collect()
}

fn of_item(item: &Item, tokens: &[Symbol]) -> Retention {
    match item {
        Item::Enum(_) | Item::Alias(_) => Retention::empty(),
        Item::Namespace(_, inner) => of_items(inner, tokens),
        Item::Variable(variable) => of_global(variable, tokens),
        Item::Function(function) => of_free_function(function),
        Item::Record(record) => of_members(record.items.as_deref().unwrap_or_default(), tokens),
        Item::Buffer(buffer) => {
            let of_member = |item: &Item| match item {
                Item::Variable(variable) if has_resource_register(variable) => Retention::COUNTS_BUFFERS,
                Item::Variable(variable) if !is_static(variable) => Retention::empty(),
                other => of_item(other, tokens),
            };
            Retention::RESOURCE | Retention::BUFFER | buffer.items.iter().map(of_member).collect()
        }
        _ => Retention::DIRECTIVE,
    }
}

/// A member that was not parsed cannot affect code outside its struct, unless it is a static.
fn of_members(items: &[Item], tokens: &[Symbol]) -> Retention {
    let of_member = |item: &Item| match item {
        Item::Variable(field) if is_static(field) => of_initializer(field, tokens),
        Item::Function(method) => of_function(method),
        Item::Record(inner) => of_members(inner.items.as_deref().unwrap_or_default(), tokens),
        Item::Opaque(opaque) if tokens[opaque.tokens.clone()].iter().any(|token| token.as_str() == "static") => {
            Retention::ALWAYS
        }
        _ => Retention::empty(),
    };
    items.iter().map(of_member).collect()
}

fn of_free_function(function: &Function) -> Retention {
    let mut retention = of_function(function);
    if !function.result.has(Modifiers::STATIC) {
        retention |= Retention::LINKABLE;
    }
    // An operator is called without its name.
    if !function.name.is_identifier() {
        retention |= Retention::DIRECTIVE;
    }
    retention
}

fn of_function(function: &Function) -> Retention {
    let of_attribute = |attribute: &Attribute| {
        let is_in = |names: &[&str]| names.iter().any(|name| attribute.is(name));
        if attribute.is_vulkan || is_in(&CALLEE_ATTRIBUTES) {
            Retention::empty()
        } else if is_in(&ENTRY_ATTRIBUTES) {
            Retention::EXPORTED
        } else {
            Retention::ALWAYS | Retention::EXPORTED
        }
    };
    let mut retention: Retention = function.result.ty.attributes.iter().map(of_attribute).collect();
    if function.result.has(Modifiers::EXPORT) {
        retention |= Retention::EXPORTED;
    }
    retention
}

fn has_resource_register(variable: &Variable) -> bool {
    variable
        .annotations
        .iter()
        .any(|annotation| matches!(annotation, Annotation::Register(register) if register.is_for_resource()))
}

fn is_static(variable: &Variable) -> bool {
    variable.has(Modifiers::STATIC | Modifiers::GROUPSHARED)
}

fn of_global(variable: &Variable, tokens: &[Symbol]) -> Retention {
    let type_name = variable.ty.path.name().as_str();
    if variable.ty.attributes.iter().any(|attribute| !attribute.is_vulkan) {
        return Retention::ALWAYS;
    }
    if !is_static(variable) {
        return match ObjectKind::from_name(type_name).filter(|kind| kind.register_class().is_some()) {
            None => Retention::ALWAYS,
            Some(kind) if kind.has_layout() => Retention::RESOURCE | Retention::BUFFER,
            Some(_) => Retention::RESOURCE,
        };
    }
    // A static of any other type could be a subobject declared through a typedef, which a library keeps.
    let is_private_number = variable.has(Modifiers::STATIC) && is_numeric_type(type_name);
    of_initializer(variable, tokens) | if is_private_number { Retention::empty() } else { Retention::LIBRARY }
}

fn of_initializer(variable: &Variable, tokens: &[Symbol]) -> Retention {
    let initializer = tokens.get(variable.initializer_tokens.clone()).unwrap_or_default();
    let is_inert = (0..initializer.len()).all(|index| is_inert_token(initializer[index], &initializer[..index]));
    if is_inert { Retention::empty() } else { Retention::ALWAYS }
}

/// Whether a token of an initializer only computes a value. `before` are the tokens that lead up to it.
fn is_inert_token(token: Symbol, before: &[Symbol]) -> bool {
    match token {
        sym::OPEN_PAREN => match before {
            [] => true,
            [.., sym::OPEN_PAREN, cast, sym::CLOSE_PAREN] => is_numeric_type(cast.as_str()),
            [.., sym::DOT | sym::SCOPE, callee] if callee.is_identifier() => false,
            [.., callee] if callee.is_identifier() => is_inert_callee(*callee),
            // After `>` it may be a template's call.
            [.., operator] => {
                !matches!(*operator, sym::CLOSE_PAREN | sym::CLOSE_BRACKET | sym::GREATER | sym::SHIFT_RIGHT)
            }
        },
        sym::INCREMENT | sym::DECREMENT => false,
        // Vulkan gives a heap its binding at its first use, dead or not.
        _ if token.is_identifier() => !matches!(token.as_str(), "ResourceDescriptorHeap" | "SamplerDescriptorHeap"),
        _ => !is_assignment(token),
    }
}

/// A derivative has no effect on values, but sets an execution mode.
pub(super) fn is_inert_callee(callee: Symbol) -> bool {
    let name = callee.as_str();
    let is_derivative = name.starts_with("ddx") || name.starts_with("ddy") || name == "fwidth";
    is_numeric_type(name) || name == "sizeof" || (is_pure_intrinsic(callee) && !is_derivative)
}

fn is_numeric_type(name: &str) -> bool {
    Scalar::parse(name).is_some() || matches!(name, "vector" | "matrix")
}

/// Each attribute written in double brackets: its name if it is in `vk::`, and None otherwise.
fn bracketed_attributes(tokens: &[Symbol]) -> impl Iterator<Item = Option<&'static str>> {
    let (mut is_inside, mut parentheses) = (false, 0);
    (1..tokens.len()).filter_map(move |index| {
        let starts_attribute = match (tokens[index - 1], tokens[index]) {
            (sym::OPEN_BRACKET, sym::OPEN_BRACKET) => {
                (is_inside, parentheses) = (true, 0);
                true
            }
            (_, sym::OPEN_PAREN) => {
                parentheses += 1;
                false
            }
            (_, sym::CLOSE_PAREN) => {
                parentheses -= 1;
                false
            }
            (_, sym::CLOSE_BRACKET) if parentheses == 0 => {
                is_inside = false;
                false
            }
            (_, token) => is_inside && parentheses == 0 && token == sym::COMMA,
        };
        match tokens[index + 1..] {
            _ if !starts_attribute => None,
            [sym::VK, sym::SCOPE, name, ..] => Some(Some(name.as_str())),
            _ => Some(None),
        }
    })
}
