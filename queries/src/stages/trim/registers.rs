//! Tells whether FXC has any register left to choose.

use super::liveness::Liveness;
use crate::analysis::model::{Global, Scope, Type};
use crate::base::options::{RegisterClass, Switches};
use crate::syntax::parse::{Annotation, Modifiers};

/// Whether the source gives each live resource its register. A uniform outside any `cbuffer` has none, and neither has
/// the texture behind a sampler of Direct3D 9.
pub(super) fn are_all_stated(liveness: &Liveness) -> bool {
    let (parts, scope) = (liveness.parts, liveness.parts.scope);
    let is_live = |entity| parts.of(entity).is_none_or(|id| liveness.is_live(id));
    let mut buffers = scope.buffers.iter().filter(|(_, context)| is_live(*context));
    let mut globals = scope.globals.iter().filter(|global| is_live(global.context));
    scope.opaque.is_empty()
        && !scope.options.has(Switches::BACKWARDS_COMPATIBLE)
        && !entry_takes_uniforms(scope)
        && globals.all(|global| needs_no_choice(global, scope))
        && buffers.all(|(buffer, _)| {
            let class = if buffer.is_texture_buffer { RegisterClass::Srv } else { RegisterClass::Cbv };
            states_register(&buffer.annotations, class)
        })
}

fn needs_no_choice(global: &Global, scope: &Scope) -> bool {
    if global.is_static || global.variable.has(Modifiers::GROUPSHARED) {
        return true;
    }
    let ty = scope.type_of(global.context);
    match ty.without_arrays().0.object().and_then(|object| object.kind.register_class()) {
        Some(class) => states_register(&global.variable.annotations, class),
        None => global.buffer.is_some() && ty.scalar_count().is_some(),
    }
}

fn states_register(annotations: &[Annotation], class: RegisterClass) -> bool {
    let [Annotation::Register(register)] = annotations else { return false };
    let is_for_every_stage = register.profile.is_none() && register.misspelled.is_none();
    is_for_every_stage && register.slot.is_some_and(|(letter, _)| letter == class.letter())
}

/// Also true if that is not known. The function for a hull shader's patch constants may take them too.
fn entry_takes_uniforms(scope: &Scope) -> bool {
    let Some(&(_, entry)) = scope.entry_function() else { return true };
    let mut parameters = scope.functions.iter().flat_map(|(function, _)| &function.parameters);
    let takes_resource = |ty: &Type| !ty.is_known() || ty.contains(&Type::is_resource);
    parameters.any(|parameter| parameter.has(Modifiers::UNIFORM))
        || scope.signature(entry).is_none_or(|signature| signature.parameters.iter().any(|it| takes_resource(&it.ty)))
}
