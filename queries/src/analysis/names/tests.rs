//! Which declarations are walked again. `tests/end_to_end/names.rs` has DXC judge the misses themselves.

use super::{CleanDeclarations, misses};
use crate::analysis::semantic::fixture::with_scope;

const SOURCE: &str = "
    struct Light { float3 color; };
    Light sun() { return (Light)0; }
    float3 shade() { return sun().color; }
    float unrelated() { return 1; }
    float4 main() : SV_Target { return shade().xyzz * unrelated(); }";

/// After [`SOURCE`], how many declarations of an edited copy are newly found clean, and the names that it misses.
fn after_edit(old: &str, new: &str) -> (usize, Vec<&'static str>) {
    let clean = CleanDeclarations::default();
    assert!(with_scope("", SOURCE, |scope| misses(scope, &clean)).is_empty());
    assert_eq!(clean.len(), 5);
    let missed = with_scope("", &SOURCE.replace(old, new), |scope| misses(scope, &clean));
    (clean.len() - 5, missed.iter().map(|miss| miss.name.as_str()).collect())
}

#[test]
fn an_edited_body_is_the_only_one_walked_again() {
    assert_eq!(after_edit("return 1", "return 2"), (1, vec![]));
}

#[test]
fn a_declaration_is_walked_again_when_a_type_that_it_never_names_changes() {
    assert_eq!(after_edit("float3 color;", "float3 color, more;"), (3, vec![]));
    assert_eq!(after_edit("float3 color;", "float3 tint;"), (2, vec!["color"]));
}

#[test]
fn a_struct_that_is_defined_late_still_counts() {
    let source = |field| {
        format!("struct S; S make(); struct S {{ float {field}; }}; float main() : SV_Target {{ return make().a; }}")
    };
    let clean = CleanDeclarations::default();
    let counts = ["a", "b"].map(|field| with_scope("", &source(field), |scope| misses(scope, &clean).len()));
    assert_eq!(counts, [0, 1]);
}
