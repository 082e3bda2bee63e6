//! Whether a binary does what the original source's binary does. A difference is a mismatch unless shown harmless.

use std::collections::BTreeSet;

use super::program::{self, CanonicalForm};
use super::renumbering::canonical_code;
use super::runtime_data::RuntimeData;
use super::{Bytes, Container};
use crate::formats::spirv;

/// From the closest to the farthest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Likeness {
    Identical,
    /// Only parts that describe the shader differ, or the numbering of a SPIR-V module.
    SameCode,
    /// The same interface, and the same live operations on the same values. Their order, or dead code, differs.
    SameInterface,
    Mismatch,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Comparison {
    pub likeness: Likeness,
    /// The names of what differs. For a mismatch, only of what makes it one.
    pub parts: Vec<String>,
}

/// Whether it matters that a SPIR-V module has a static or groupshared variable which its code does not use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnusedVariables {
    Ignore,
    /// For `-fspv-preserve-interface`, which asks for them.
    Count,
}

/// Whether the type and the size that DXIL states for a constant buffer matter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BufferShapes {
    /// For a binary without reflection, whose buffers may have been padded.
    Ignore,
    Count,
}

/// Reflection, hashes and debug information. Nothing that runs the shader reads them.
const DESCRIBING_PARTS: [&str; 8] = ["STAT", "HASH", "ILDB", "ILDN", "PDBI", "SRCI", "SDBG", "SPDB"];

type Differences = Vec<(String, Likeness)>;

/// The order matters: `built` may lack a SPIR-V capability or extension that `original` has, and may not add one.
pub fn compare(built: &[u8], original: &[u8], unused: UnusedVariables, shapes: BufferShapes) -> Comparison {
    if built == original {
        return Comparison { likeness: Likeness::Identical, parts: Vec::new() };
    }
    let differences = if spirv::is_module(built) {
        of_modules(built, original, unused)
    } else {
        of_containers(built, original, shapes)
    };
    let mut differences = differences.unwrap_or_else(|| vec![("unreadable".into(), Likeness::Mismatch)]);
    let likeness = differences.iter().map(|(_, likeness)| *likeness).max().unwrap_or(Likeness::SameCode);
    if likeness == Likeness::Mismatch {
        differences.retain(|(_, likeness)| *likeness == Likeness::Mismatch);
    }
    Comparison { likeness, parts: differences.into_iter().map(|(name, _)| name).collect() }
}

fn of_containers(built: &[u8], original: &[u8], shapes: BufferShapes) -> Option<Differences> {
    let (built, original) = (Container::parse(built).ok()?, Container::parse(original).ok()?);
    let names: BTreeSet<String> = built.parts().chain(original.parts()).map(|(name, _)| name).collect();
    let mut differences = Vec::new();
    for name in names {
        let likeness = match (name.as_str(), built.part(&name), original.part(&name)) {
            (_, built, original) if built == original => continue,
            (name, ..) if DESCRIBING_PARTS.contains(&name) => Likeness::SameCode,
            ("DXIL", Some(built), Some(original)) => of_dxil(built, original, shapes)?,
            ("RDEF", ..) if built.definitions().is_some_and(|it| Some(it) == original.definitions()) => {
                Likeness::SameCode
            }
            ("RDAT", Some(built), Some(original)) => {
                differences.extend(of_runtime_data(built, original)?);
                Likeness::SameInterface
            }
            _ => Likeness::Mismatch,
        };
        differences.push((name, likeness));
    }
    if built.resources().ok()? != original.resources().ok()? {
        differences.push(("bindings".into(), Likeness::Mismatch));
    }
    Some(differences)
}

fn of_dxil(built: &[u8], original: &[u8], shapes: BufferShapes) -> Option<Likeness> {
    use program::dxil::{form, simplified_form};
    Some(match of_programs(&form(built, shapes)?, &form(original, shapes)?) {
        Likeness::Mismatch => of_programs(&simplified_form(built, shapes)?, &simplified_form(original, shapes)?),
        likeness => likeness,
    })
}

fn of_programs(built: &CanonicalForm, original: &CanonicalForm) -> Likeness {
    if built == original { Likeness::SameInterface } else { Likeness::Mismatch }
}

fn of_runtime_data(built: &[u8], original: &[u8]) -> Option<Differences> {
    let (built, original) = (RuntimeData::read(Bytes(built))?, RuntimeData::read(Bytes(original))?);
    Some(mismatches(&[
        ("resources", built.resources == original.resources),
        ("exports", built.functions == original.functions),
        ("subobjects", built.subobjects == original.subobjects),
    ]))
}

fn of_modules(built: &[u8], original: &[u8], unused: UnusedVariables) -> Option<Differences> {
    let likeness = of_programs(&program::spirv::form(built, unused)?, &program::spirv::form(original, unused)?);
    let is_renumbered = || canonical_code(built).is_some_and(|code| Some(code) == canonical_code(original));
    let code = if likeness != Likeness::Mismatch && is_renumbered() {
        ("ids".into(), Likeness::SameCode)
    } else {
        ("instructions".into(), likeness)
    };
    let (built, original) = (spirv::reflect(built)?, spirv::reflect(original)?);
    let mut differences = mismatches(&[
        ("entry_points", same_items(&built.entry_points, &original.entry_points)),
        ("descriptors", same_items(&built.descriptors, &original.descriptors)),
        ("blocks", same_items(&built.blocks, &original.blocks)),
        ("push_constants", same_items(&built.push_constants, &original.push_constants)),
        ("specialization_constants", same_items(&built.specialization_constants, &original.specialization_constants)),
        ("inputs", same_items(&built.inputs, &original.inputs)),
        ("outputs", same_items(&built.outputs, &original.outputs)),
    ]);
    differences.extend(of_requirements("extensions", &built.extensions, &original.extensions));
    differences.extend(of_requirements("capabilities", &built.capabilities, &original.capabilities));
    differences.push(code);
    Some(differences)
}

/// The compiler declares what the code needs. If the live code is the same, what `built` lacks was for dead code.
fn of_requirements<T: PartialEq>(name: &str, built: &[T], original: &[T]) -> Option<(String, Likeness)> {
    if !is_subset(built, original) {
        Some((name.into(), Likeness::Mismatch))
    } else if !is_subset(original, built) {
        Some((name.into(), Likeness::SameInterface))
    } else {
        None
    }
}

/// Takes the name of each list, and whether it is the same in both binaries.
fn mismatches(lists: &[(&str, bool)]) -> Differences {
    lists.iter().filter(|(_, is_same)| !is_same).map(|(name, _)| (name.to_string(), Likeness::Mismatch)).collect()
}

/// In any order.
fn same_items<T: PartialEq>(left: &[T], right: &[T]) -> bool {
    left.len() == right.len() && is_subset(left, right) && is_subset(right, left)
}

fn is_subset<T: PartialEq>(part: &[T], whole: &[T]) -> bool {
    part.iter().all(|item| whole.contains(item))
}
