//! How two binaries of one shader differ: in nothing that runs, in their code, or in what a program binds to.

use std::collections::BTreeSet;

use super::Container;
use super::renumbering::canonical_code;
use crate::spirv;

/// From the closest to the farthest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Likeness {
    Identical,
    /// Only parts that describe the shader differ, or the numbering of a SPIR-V module.
    SameCode,
    SameInterface,
    Mismatch,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Comparison {
    pub likeness: Likeness,
    /// The names of what differs.
    pub parts: Vec<String>,
}

/// Signatures, the root signature and the features required.
const INTERFACE_PARTS: [&str; 5] = ["ISG1", "OSG1", "PSG1", "RTS0", "SFI0"];
const CODE_PART: &str = "DXIL";

pub fn compare(left: &[u8], right: &[u8]) -> Comparison {
    if left == right {
        return Comparison { likeness: Likeness::Identical, parts: Vec::new() };
    }
    let differences = if spirv::is_module(left) { of_modules(left, right) } else { of_containers(left, right) };
    let differences = differences.unwrap_or_else(|| vec![("unreadable".into(), Likeness::Mismatch)]);
    let likeness = differences.iter().map(|(_, likeness)| *likeness).max().unwrap_or(Likeness::SameCode);
    Comparison { likeness, parts: differences.into_iter().map(|(name, _)| name).collect() }
}

fn of_containers(left: &[u8], right: &[u8]) -> Option<Vec<(String, Likeness)>> {
    let (left, right) = (Container::parse(left).ok()?, Container::parse(right).ok()?);
    let names: BTreeSet<String> = left.parts().chain(right.parts()).map(|(name, _)| name).collect();
    let weigh = |name: String| {
        let likeness = match name.as_str() {
            name if INTERFACE_PARTS.contains(&name) => Likeness::Mismatch,
            // These also hold facts about the code, such as which inputs each output depends on.
            CODE_PART | "PSV0" | "RDAT" => Likeness::SameInterface,
            _ => Likeness::SameCode,
        };
        (name, likeness)
    };
    let mut differences: Vec<_> =
        names.into_iter().filter(|name| left.part(name) != right.part(name)).map(weigh).collect();
    if left.resources().ok()? != right.resources().ok()? {
        differences.push(("bindings".into(), Likeness::Mismatch));
    }
    Some(differences)
}

fn of_modules(left: &[u8], right: &[u8]) -> Option<Vec<(String, Likeness)>> {
    let code = match canonical_code(left).is_some_and(|code| Some(code) == canonical_code(right)) {
        true => ("ids".into(), Likeness::SameCode),
        false => ("instructions".into(), Likeness::SameInterface),
    };
    let (left, right) = (spirv::reflect(left)?, spirv::reflect(right)?);
    macro_rules! unequal {
        ($($field:ident)*) => {
            [$((stringify!($field), !same_items(&left.$field, &right.$field))),*]
        };
    }
    let fields = unequal!(entry_points descriptors blocks push_constants specialization_constants inputs outputs extensions capabilities);
    let interface =
        fields.into_iter().filter(|(_, differs)| *differs).map(|(name, _)| (name.into(), Likeness::Mismatch));
    Some(interface.chain([code]).collect())
}

/// In any order.
fn same_items<T: PartialEq>(left: &[T], right: &[T]) -> bool {
    left.len() == right.len()
        && left.iter().all(|item| right.contains(item))
        && right.iter().all(|item| left.contains(item))
}
