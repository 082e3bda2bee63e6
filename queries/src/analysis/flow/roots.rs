//! The functions that can be called from outside the shader, where the analysis starts.

use crate::analysis::entry_points::{all_attributes, entry_functions, text_attribute};
use crate::analysis::model::{Bound, Scope};
use crate::syntax::parse::{Function, Modifiers};

/// The entry points, their patch constant functions, and what a library exports.
pub(super) fn roots<'a>(scope: &Scope<'a>) -> Vec<Bound<'a, Function>> {
    let exports = &scope.options.exports;
    // An export may be a mangled name, such as `\01?name@@YAXXZ`.
    let words = || exports.iter().flat_map(|export| export.split(|c: char| !c.is_alphanumeric() && c != '_'));
    let is_listed = |function: &Function| exports.is_empty() || words().any(|word| word == function.name.as_str());
    let mut roots = entry_functions(scope);
    if scope.options.is_library() {
        roots.extend(scope.functions.iter().filter(|(function, _)| is_implicit_entry(scope, function)).cloned());
    }
    roots.retain(|(function, _)| is_listed(function) || !scope.options.is_library());
    let patch_functions = roots.iter().filter_map(|(entry, _)| text_attribute(scope, entry, "patchconstantfunc"));
    let patch_functions: Vec<_> = patch_functions.filter_map(|name| scope.function_named(&name).cloned()).collect();
    roots.extend(patch_functions);
    if scope.options.is_library() {
        let exported = |function: &Function| {
            let linked = scope.options.links_every_function()
                && !function.result.has(Modifiers::STATIC)
                && function.template.is_none();
            let is_marked = scope
                .functions
                .iter()
                .any(|(other, _)| other.name == function.name && other.result.has(Modifiers::EXPORT));
            function.body.is_some() && (linked || is_marked)
        };
        roots.extend(scope.functions.iter().filter(|(function, _)| is_listed(function) && exported(function)).cloned());
    }
    roots
}

/// In a library, an attribute that belongs to one stage makes a function an entry point even without `[shader]`.
fn is_implicit_entry<'a>(scope: &Scope<'a>, function: &'a Function) -> bool {
    const OF_ONE_STAGE: [&str; 6] =
        ["earlydepthstencil", "maxvertexcount", "instance", "domain", "patchconstantfunc", "clipplanes"];
    let has = |name: &str| all_attributes(scope, function).any(|(attribute, _)| attribute.is(name));
    function.body.is_some() && OF_ONE_STAGE.into_iter().any(|name| function.attribute(name).is_some()) && !has("shader")
}
