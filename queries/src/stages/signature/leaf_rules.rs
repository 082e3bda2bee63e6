//! The rules that each leaf must obey by itself.

use super::declared::Declared;
use super::interpreted::Interpreted;
use super::pack::TARGETS;
use super::point::{Point, Storage};
use crate::base::diagnostic::{Finding, Lint};
use crate::formats::signature::{ComponentType, Domain, Interpolation, SystemValue};
use crate::syntax::parse::Modifiers;

const LONGEST_SEMANTIC: usize = 64;

/// The first rule that `item` breaks. Later ones would mostly repeat it.
pub(super) fn check(declared: &Declared, item: &Interpreted) -> Option<Finding<usize>> {
    let general = check_model(declared, item).or_else(|| check_modifiers(item));
    if item.storage == Storage::Unlisted {
        // DXC converts these to whatever type is declared, and checks their index only in a compute shader.
        return if item.point == Point::ComputeIn { general.or_else(|| check_index(item)) } else { general };
    }
    general
        .or_else(|| check_name(item))
        .or_else(|| check_width(item))
        .or_else(|| check_factors(item, declared.domain?))
        .or_else(|| check_type(item))
        .or_else(|| check_index(item))
        .or_else(|| check_rows(item))
        .or_else(|| check_interpolation(item))
}

fn check_model(declared: &Declared, item: &Interpreted) -> Option<Finding<usize>> {
    let lowest = item.system_value?.lowest_model();
    (declared.model < lowest).then(|| {
        item.finding(Lint::ShaderModel, &format!("needs shader model {lowest}"))
            .help(format!("the profile is for {}; raise it", declared.model))
    })
}

fn check_modifiers(item: &Interpreted) -> Option<Finding<usize>> {
    let written = item.leaf.modifiers & Modifiers::INTERPOLATION;
    (written.contains(Modifiers::NO_INTERPOLATION) && written != Modifiers::NO_INTERPOLATION).then(|| {
        item.finding(Lint::InvalidInterpolation, "combines `nointerpolation` with another interpolation modifier")
            .help("keep one of them")
    })
}

fn check_name(item: &Interpreted) -> Option<Finding<usize>> {
    (item.name().len() > LONGEST_SEMANTIC).then(|| {
        item.finding(Lint::InvalidSemantic, "is too long")
            .help(format!("a semantic has at most {LONGEST_SEMANTIC} characters before its index"))
    })
}

fn check_width(item: &Interpreted) -> Option<Finding<usize>> {
    (item.leaf.scalar.size() > 4).then(|| {
        item.finding(Lint::InvalidSemantic, "has a 64-bit type, which cannot pass between stages")
            .help("use a 32-bit type, or pass the two halves in a `uint2`")
    })
}

fn check_factors(item: &Interpreted, domain: Domain) -> Option<Finding<usize>> {
    let count = item.system_value?.factor_count(domain)?;
    if count == 0 {
        return Some(item.finding(Lint::InvalidSemantic, "does not exist in the isoline domain").help("remove it"));
    }
    ((item.leaf.rows, item.leaf.columns) != (count, 1)).then(|| {
        item.finding(Lint::InvalidSemantic, "has the wrong size for the domain")
            .help(format!("declare it as `float[{count}]`"))
    })
}

fn check_type(item: &Interpreted) -> Option<Finding<usize>> {
    use ComponentType::{Bool, Float16, Float32, Int32, Uint16, Uint32};
    use SystemValue::*;

    const FLOATS: &[ComponentType] = &[Float16, Float32];
    let (components, columns, wanted): (&[ComponentType], _, _) = match item.system_value? {
        Target => return None,
        Position => (FLOATS, 4..=4, "`float4`"),
        Barycentrics => (FLOATS, 3..=3, "`float3`"),
        ClipDistance | CullDistance => (FLOATS, 1..=4, "`float` or a vector of it"),
        Depth | DepthLessEqual | DepthGreaterEqual | TessFactor | InsideTessFactor => (FLOATS, 1..=1, "`float`"),
        IsFrontFace => (&[Bool, Int32, Uint32], 1..=1, "`bool`"),
        CullPrimitive => (&[Bool], 1..=1, "`bool`"),
        Coverage => (&[Uint32], 1..=1, "`uint`"),
        _ => (&[Uint16, Uint32], 1..=1, "`uint`"),
    };
    let fits = components.contains(&ComponentType::of(item.leaf.scalar)) && columns.contains(&item.leaf.columns);
    (!fits).then(|| item.finding(Lint::InvalidSemantic, "has the wrong type").help(format!("declare it as {wanted}")))
}

fn check_index(item: &Interpreted) -> Option<Finding<usize>> {
    let first = item.first_index();
    let (reached, highest) = match item.system_value? {
        SystemValue::ClipDistance | SystemValue::CullDistance => return None,
        SystemValue::Target => (item.indices().iter().copied().max().unwrap_or(first), TARGETS - 1),
        SystemValue::Barycentrics => (first, 1),
        _ => (first, 0),
    };
    (reached > highest).then(|| {
        let help = if highest == 0 { "remove the index".into() } else { format!("use indices 0 to {highest}") };
        let message = format!("index {reached} is out of range for `{}`", item.name());
        Finding::new(Lint::SemanticIndexOutOfRange, message).at(item.at).help(help)
    })
}

fn check_rows(item: &Interpreted) -> Option<Finding<usize>> {
    use SystemValue::*;

    let takes_rows = matches!(item.system_value?, ClipDistance | CullDistance | TessFactor | InsideTessFactor | Target);
    (item.leaf.rows > 1 && !takes_rows)
        .then(|| item.finding(Lint::InvalidSemantic, "cannot be an array or a matrix").help("declare a single value"))
}

fn check_interpolation(item: &Interpreted) -> Option<Finding<usize>> {
    let mode = item.interpolation();
    let asks_for_linear = Interpolation::written(item.leaf.modifiers).is_some_and(Interpolation::is_linear);
    let must_vary = item.is(SystemValue::Position) || item.is(SystemValue::Barycentrics);
    let (problem, help) = if item.point == Point::MeshPrimitiveOut && asks_for_linear {
        ("belongs to a whole primitive and cannot be interpolated", "remove the interpolation modifier")
    } else if mode.is_linear() && !item.leaf.scalar.is_float() {
        ("is an integer or a bool and cannot be interpolated", "remove the interpolation modifier, or use a float")
    } else if must_vary && mode == Interpolation::Constant {
        ("must be interpolated", "remove `nointerpolation`")
    } else {
        return None;
    };
    Some(item.finding(Lint::InvalidInterpolation, problem).help(help))
}
