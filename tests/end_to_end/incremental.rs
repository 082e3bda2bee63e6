//! What a new process redoes, counted.

use crate::support::{Scratch, manifest, work};

const HEADER: &str = "
float4 unused(float4 v) { return v * 2; }
#if A
Texture2D<float4> map;
float4 feature(float4 v) { return v + map[uint2(1, 2)]; }
#endif
";

const MAIN: &str = r#"
#include "header.hlsli"
#if C
#include "extra.hlsli"
#endif
float4 main(float4 v : COLOR) : SV_Target {
#if A
    v = feature(v);
#endif
#if B
    v = sin(v);
#endif
    return v;
}
"#;

fn project() -> Scratch {
    let manifest = manifest(
        "ps_6_0",
        "include = [\"include\"]\naxes = { A = [0, 1], B = [0, 1], C = [0, 1], UNREAD = [1, 2, 3] }",
    );
    Scratch::new(&[
        ("kiln.toml", &manifest),
        ("a.hlsl", MAIN),
        ("include/header.hlsli", HEADER),
        ("include/extra.hlsli", "// nothing\n"),
    ])
}

fn built() -> Option<Scratch> {
    let mut project = project();
    project.compiler = Some(crate::support::dxc_library()?);
    let summary = project.summary("build");
    assert_eq!(
        (&summary["permutations"], &summary["slices"], &summary["compiled"]),
        (&24.into(), &4.into(), &4.into())
    );
    Some(project)
}

#[test]
fn each_distinct_piece_of_work_is_done_once() {
    let project = project();
    assert_eq!(
        work(&project.summary("check")),
        "attributes=1 bindings=2 buffers=1 metadata=1 parameters=1 preprocess=8 signature=2 \
         typed_declarations=6 types=2 validation=1"
    );
    assert_eq!(work(&project.summary("check")), "");
}

#[test]
fn a_second_build_does_nothing_and_touches_nothing() {
    let Some(project) = built() else { return };
    let modified = || project.root.join("build/a.kiln").metadata().unwrap().modified().unwrap();
    let before = modified();
    assert_eq!(work(&project.summary("build")), "");
    assert_eq!(work(&project.summary("check")), "");
    project.edit("a.hlsl", "return v;", "return v; // done");
    project.summary("build");
    assert_eq!(modified(), before);
}

#[test]
fn comments_and_dead_code_cost_no_work() {
    let Some(project) = built() else { return };
    project.edit("include/header.hlsli", "#if A", "// a comment\n#if A");
    assert_eq!(work(&project.summary("build")), "");
    project.edit("include/header.hlsli", "v * 2", "v * 3");
    assert_eq!(work(&project.summary("build")), "");
}

#[test]
fn a_body_edit_compiles_its_slices_packs_nothing_and_is_free_to_undo() {
    let Some(project) = built() else { return };
    let before = project.read("build/a.kiln");
    project.edit("include/header.hlsli", "v + map", "v - map");
    assert_eq!(work(&project.summary("build")), "compiled=2 bindings=2 preprocess=4 typed_declarations=4");
    project.edit("include/header.hlsli", "v - map", "v + map");
    assert_eq!(work(&project.summary("build")), "preprocess=4");
    assert_eq!(project.read("build/a.kiln"), before);
}

#[test]
fn only_the_groups_that_read_a_file_are_preprocessed_again() {
    let project = project();
    project.summary("check");
    project.write("include/extra.hlsli", "#define SOMETHING\n");
    assert_eq!(work(&project.summary("check")), "preprocess=4");
}

#[test]
fn a_new_file_earlier_on_the_search_path_is_noticed() {
    let project = project();
    project.summary("check");
    project.write("extra.hlsli", "#error shadowed\n");
    project.kiln("check").exits(1).says("when C=1: 12 of 24 permutations");
}

#[test]
fn a_moved_checkout_keeps_its_hits() {
    let Some(mut project) = built() else { return };
    let moved = project.root.with_file_name("elsewhere");
    std::fs::rename(&project.root, &moved).unwrap();
    project.root = moved;
    assert_eq!(work(&project.summary("build")), "");
}

#[test]
fn flags_are_part_of_the_key() {
    let Some(project) = built() else { return };
    project.edit("kiln.toml", "include =", "args = [\"-Od\"]\ninclude =");
    assert_eq!(project.summary("build")["compiled"], 4);
}

#[test]
fn a_deleted_or_damaged_output_is_written_again_without_compiling() {
    let Some(project) = built() else { return };
    let archive = project.read("build/a.kiln");
    project.write("build/a.kiln", archive.iter().map(|byte| byte ^ 1).collect::<Vec<_>>());
    std::fs::remove_file(project.root.join("build/a.json")).unwrap();
    assert_eq!(work(&project.summary("build")), "");
    assert_eq!(project.read("build/a.kiln"), archive);
    assert!(project.text("build/a.json").contains("\"map\""));
}
