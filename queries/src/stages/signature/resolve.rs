//! From declared leaves to placed elements.

use super::conflicts::{Claims, missing_factors};
use super::declared::Declared;
use super::interpreted::Interpreted;
use super::leaf_rules;
use super::point::{Point, Storage};
use super::requests::PackRequests;
use crate::formats::signature::{Element, Io, Signature, SystemValue};

/// Interprets, checks and packs one signature as DXC does for DXIL.
///
/// A leaf with an error is still listed if its semantic has a meaning there, but has no location. Libraries, ray
/// tracing shaders and nodes have no signatures, so theirs are empty whatever they declare.
pub fn resolve(declared: &Declared) -> Signature {
    let mut signature = Signature::default();
    if Point::of(declared.stage, Io::Input, false, false).is_none() {
        return signature;
    }
    let mut claims = Claims::default();
    let mut requests = PackRequests::default();
    for (at, leaf) in declared.leaves.iter().enumerate() {
        let item = match Interpreted::new(declared, at, leaf) {
            Ok(item) => item,
            Err(finding) => {
                signature.findings.push(finding);
                continue;
            }
        };
        let problem = leaf_rules::check(declared, &item).or_else(|| claims.add(&item));
        match (problem, item.storage) {
            (Some(finding), Storage::Unlisted) => signature.findings.push(finding),
            (Some(finding), _) => {
                signature.findings.push(finding);
                signature.elements.push(item.element());
            }
            (None, Storage::Unlisted) => requests.add_unlisted(&item),
            (None, Storage::Listed) => signature.elements.push(item.element()),
            (None, Storage::Packed(class)) => {
                let first = signature.elements.len();
                push_packed(&item, &mut signature.elements);
                for (id, element) in signature.elements.iter().enumerate().skip(first) {
                    requests.add(id, element, class, leaf.scalar);
                }
            }
        }
    }
    signature.findings.extend(missing_factors(declared));
    requests.apply(declared, &mut signature);
    signature
}

/// Render targets cannot be indexed, so an array of them falls apart, and DXC lists the pieces backwards.
fn push_packed(item: &Interpreted, elements: &mut Vec<Element>) {
    let whole = item.element();
    if item.is(SystemValue::Target) && whole.indices.len() > 1 {
        let piece = |&index| Element { indices: vec![index], rows: 1, semantic: whole.semantic.clone(), ..whole };
        elements.extend(whole.indices.iter().rev().map(piece));
    } else {
        elements.push(whole);
    }
}
