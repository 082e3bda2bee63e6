//! The functions that a call needs.
//!
//! If an overload is dropped that the compiler would have chosen, it silently takes another. So Kiln's own choice is not
//! enough: an overload goes only if the call cannot reach it, or if types that the source states rule it out.

use crate::analysis::model::{Body, Call, ExpressionId, Node, Parameter, Scalar, Shape, Type};
use crate::base::options::Switches;
use crate::base::symbol::sym;
use crate::stages::trim::parts::{PartId, Parts};

/// How deep into an argument its type is followed. This is a guess at what real code needs.
const DEPTH: usize = 12;

pub(super) struct Site<'s> {
    pub call: &'s Call,
    pub body: &'s Body,
    /// The token of the callee's name.
    pub at: u32,
    pub caller: PartId,
    /// Whether the caller is a template.
    pub is_generic: bool,
}

/// None if only the callee's name can tell.
pub(super) fn callees(site: &Site, parts: &Parts) -> Option<Vec<PartId>> {
    let namesakes = parts.named(site.call.name).filter(|namesakes| namesakes.others.is_empty())?;
    let chosen =
        site.call.functions.iter().map(|&function| parts.of(function).filter(|id| namesakes.functions.contains(id)));
    let chosen: Vec<PartId> = chosen.collect::<Option<_>>()?;
    let &first = chosen.first()?;
    let mut callees = namesakes.functions.to_vec();
    // A default argument may stand on a prototype, and a definition may stand outside its struct or namespace.
    let is_apart = |&id: &PartId| {
        parts.scope.function(parts[id].entity()).is_none_or(|it| it.body.is_none() || !it.owner.is_empty())
    };
    if callees.len() > chosen.len() && !callees.iter().any(is_apart) {
        // The typed call also has the defaults of its overload, each at the token of the call.
        let arguments = site.body.list(site.call.arguments).iter().filter(|&&it| site.body.token(it) != site.at);
        let arguments: Vec<ExpressionId> = arguments.copied().collect();
        let only = Some(first).filter(|_| chosen.len() == 1);
        callees.retain(|&other| {
            chosen.contains(&other)
                || (is_in_reach(other, first, site, parts)
                    && takes(other, arguments.len(), parts)
                    && !only.is_some_and(|only| is_ruled_out(other, only, &arguments, site, parts)))
        });
    }
    Some(callees)
}

/// Whether a value of one type passes as the other with no conversion. A `ConstantBuffer<T>` passes as its `T`.
pub(super) fn is_same_type(a: &Type, b: &Type) -> bool {
    fn content(ty: &Type) -> &Type {
        ty.object().filter(|object| object.kind.is_struct_buffer()).map_or(ty, |buffer| &buffer.element)
    }
    content(a).same_as(content(b)) == Some(true)
}

/// Whether two functions stand in the same struct and namespace.
fn are_side_by_side(a: PartId, b: PartId, parts: &Parts) -> bool {
    let namespace = |id: PartId| parts.scope.namespace_path(parts[id].entity());
    parts[a].owner == parts[b].owner && namespace(a) == namespace(b)
}

/// Whether lookup may find `other` where Kiln found `chosen`.
fn is_in_reach(other: PartId, chosen: PartId, site: &Site, parts: &Parts) -> bool {
    let scope = parts.scope;
    let owner = parts[other].owner;
    // A struct template may have specializations, and which of them an object has depends on its arguments.
    let is_template = |owner: PartId| {
        scope.is_generic(parts[owner].entity())
            || scope.record(parts[owner].entity()).is_none_or(|it| it.template.is_some())
    };
    if parts.has_indirect_names || parts[chosen].owner.is_some_and(is_template) {
        return true;
    }
    match parts.tokens_around(site.caller).get((site.at as usize).wrapping_sub(1)) {
        Some(&sym::DOT) => owner == parts[chosen].owner,
        Some(&sym::SCOPE) => are_side_by_side(other, chosen, parts),
        _ => owner.is_none() || owner == parts[chosen].owner || owner == parts[site.caller].owner,
    }
}

fn takes(function: PartId, count: usize, parts: &Parts) -> bool {
    parts.scope.function(parts[function].entity()).is_none_or(|function| {
        let left_out = function.parameters.get(count..);
        left_out.is_some_and(|left_out| left_out.iter().all(|parameter| !parameter.initializer_tokens.is_empty()))
    })
}

/// Whether the types of the arguments show that `other` loses to `chosen`.
fn is_ruled_out(other: PartId, chosen: PartId, arguments: &[ExpressionId], site: &Site, parts: &Parts) -> bool {
    let (scope, body) = (parts.scope, site.body);
    let parameters = |id: PartId| scope.signature(parts[id].entity()).map(|signature| &signature.parameters);
    let Some((of_other, of_chosen)) = parameters(other).zip(parameters(chosen)) else { return false };
    let mut places = arguments.iter().zip(of_other.iter().zip(of_chosen));
    let fits = |argument: ExpressionId, parameter: &Parameter| is_same_type(body.ty(argument), &parameter.ty);

    // A struct converts by itself at most to a type with as many numbers.
    let refuses_struct = places.clone().any(|(&argument, (other, chosen))| {
        let has_struct = [other, chosen].iter().any(|it| matches!(it.ty, Type::Record(_)));
        let counts = other.ty.scalar_count().zip(chosen.ty.scalar_count());
        has_struct && fits(argument, chosen) && counts.is_some_and(|(a, b)| a != b && a > 1 && b > 1)
    });
    if refuses_struct && !parts.has_struct_conversions {
        return true;
    }
    let is_template =
        |id: PartId| scope.function(parts[id].entity()).is_none_or(|function| function.template.is_some());
    let is_exact = !site.is_generic
        && !is_template(chosen)
        && places
            .clone()
            .all(|(&argument, (_, chosen))| has_stated_type(argument, DEPTH, body, parts) && fits(argument, chosen));
    // FXC takes the innermost function that fits, however well.
    is_exact
        && are_side_by_side(other, chosen, parts)
        && !is_template(other)
        && places.any(|(_, (other, chosen))| surely_differ(&other.ty, &chosen.ty))
}

/// Whether an expression has a type that the source states, so that no rule of promotion or conversion is involved.
/// `depth` is how many levels of it may still be looked at.
fn has_stated_type(expression: ExpressionId, depth: usize, body: &Body, parts: &Parts) -> bool {
    let Some(depth) = depth.checked_sub(1) else { return false };
    let is_stated = |inner: ExpressionId| has_stated_type(inner, depth, body, parts);
    let ty = body.ty(expression);
    match body.node(expression) {
        Node::Local(_) | Node::This | Node::Variable(_) | Node::Cast(_) | Node::Construct(_) => true,
        Node::Field(base, _) | Node::Swizzle(base, _) | Node::Content(base) => is_stated(*base),
        Node::Index([base, _]) => matches!(body.ty(*base), Type::Array(..)) && is_stated(*base),
        // To FXC a literal has no fixed type, even with a suffix.
        Node::Constant(_) => ty.scalar() == Some(Scalar::Float) && !parts.scope.options.has(Switches::DXBC),
        Node::Binary(sym::PLUS | sym::MINUS | sym::STAR | sym::SLASH, sides) => {
            ty.scalar() == Some(Scalar::Float) && sides.iter().all(|&side| body.ty(side) == ty && is_stated(side))
        }
        Node::Call(call) if !call.may_be_intrinsic && call.object.is_none() => {
            let [function] = call.functions[..] else { return false };
            let is_plain = parts.scope.function(function).is_some_and(|it| it.template.is_none());
            let parameters = parts.scope.signature(function).map_or(&[][..], |signature| &signature.parameters);
            let mut places = body.list(call.arguments).iter().zip(parameters);
            let is_alone = parts.named(call.name).is_some_and(|it| it.functions.len() == 1 && it.others.is_empty());
            is_plain && (is_alone || places.all(|(&it, own)| is_same_type(body.ty(it), &own.ty) && is_stated(it)))
        }
        _ => false,
    }
}

/// The compilers do not agree on whether `v.x` is a scalar or a vector of one.
fn surely_differ(a: &Type, b: &Type) -> bool {
    match (a.numeric(), b.numeric()) {
        (Some((a, left)), Some((b, right))) => a != b || Shape::components(left) != Shape::components(right),
        _ => a.same_as(b) == Some(false),
    }
}
