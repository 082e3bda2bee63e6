//! Which functions of a slice are entry points, and the attributes that they carry.

use super::model::{Bound, Entity, Scope};
use crate::base::options::{Profile, Stage};
use crate::syntax::parse::{Attribute, Function};

/// The function that `-E` names; in a library, each one with a `[shader]` attribute.
pub(crate) fn entry_functions<'a>(scope: &Scope<'a>) -> Vec<Bound<'a, Function>> {
    match scope.options.profile {
        Profile::RootSignature(_) => Vec::new(),
        Profile::Shader(Stage::Library, _) => {
            let is_entry = |function: &'a Function| {
                function.body.is_some() && all_attributes(scope, function).any(|(attribute, _)| attribute.is("shader"))
            };
            scope.functions.iter().filter(|(function, _)| is_entry(function)).cloned().collect()
        }
        Profile::Shader(..) => scope.entry_function().cloned().into_iter().collect(),
    }
}

/// A definition inherits the attributes of its prototypes. The last comes first, since of two alike DXC takes that one.
pub(crate) fn all_attributes<'a>(
    scope: &Scope<'a>,
    definition: &'a Function,
) -> impl Iterator<Item = (&'a Attribute, Entity)> {
    let declares = move |other: &Function| {
        std::ptr::eq(other, definition)
            || other.body.is_none()
                && other.name == definition.name
                && other.parameters.len() == definition.parameters.len()
    };
    let declarations = scope.functions.iter().rev().filter(move |(other, _)| declares(other));
    declarations.flat_map(|(function, context)| {
        function.result.ty.attributes.iter().rev().map(move |attribute| (attribute, *context))
    })
}

/// The string argument of an entry's attribute.
pub(crate) fn text_attribute<'a>(scope: &Scope<'a>, function: &'a Function, name: &str) -> Option<String> {
    scope.string(all_attributes(scope, function).find(|(attribute, _)| attribute.is(name))?.0.arguments.first()?)
}

/// None for a library function whose `[shader]` names no stage.
pub(crate) fn stage_of<'a>(scope: &Scope<'a>, function: &'a Function) -> Option<Stage> {
    match scope.options.profile.stage()? {
        Stage::Library => {
            Stage::from_name(&text_attribute(scope, function, "shader")?).filter(|stage| *stage != Stage::Library)
        }
        stage => Some(stage),
    }
}
