//! The offsets and the lengths that a variable's declaration gives, apart from its type.

use crate::analysis::model::{Entity, Scope};
use crate::base::options::{Profile, Stage, Switches};
use crate::syntax::parse::{Annotation, Register, Variable};

const ROW_BYTES: u32 = 16;

/// From `packoffset`.
pub(super) fn packed_offset(variable: &Variable) -> Option<u32> {
    variable.annotations.iter().find_map(|annotation| match annotation {
        Annotation::PackOffset(bytes) => Some(*bytes),
        _ => None,
    })
}

/// From `register(c2)`, which places only the variables of `$Globals`. The compilers differ in which of several counts.
pub(super) fn register_offset<'a>(variable: &'a Variable, context: Entity, scope: &Scope<'a>) -> Option<u32> {
    let mut registers = variable.annotations.iter().filter_map(|annotation| match annotation {
        Annotation::Register(register) => Some(register),
        _ => None,
    });
    let is_constant = |register: &&Register| matches!(register.slot, Some(('c', _)));
    let row = if scope.options.has(Switches::DXBC) {
        let ranked = registers.filter(is_constant).filter_map(|each| Some((fit(each, scope.options.profile)?, each)));
        let (_, register) = ranked.max_by_key(|(fit, _)| *fit)?;
        let subscript = register.offset.as_ref().and_then(|subscript| scope.count(subscript, context));
        register.slot?.1.saturating_add(subscript.unwrap_or(0))
    } else if scope.options.vulkan.is_some() {
        registers.find(is_constant)?.slot?.1
    } else {
        // For DXIL the last one counts, whatever its profile and its letter.
        registers.next_back()?.slot?.1
    };
    Some(row.saturating_mul(ROW_BYTES))
}

/// How closely a register names the shader's profile, from the least to the most.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fit {
    AnyStage,
    Stage,
    Profile,
}

/// None if FXC passes over the register.
fn fit(register: &Register, profile: Profile) -> Option<Fit> {
    let Some(written) = register.profile.or(register.misspelled) else { return Some(Fit::AnyStage) };
    if Profile::parse(written.as_str()) == Some(profile) {
        return Some(Fit::Profile);
    }
    (Some(Stage::from_prefix(written.as_str())?) == profile.stage()).then_some(Fit::Stage)
}
