//! Building a part of a project.

use crate::support::{Scratch, work};

const MANIFEST: &str = r#"
[[shader]]
file = "a.hlsl"
profile = "ps_6_0"
axes = { A = [0, 1], B = [0, 1] }
[[shader]]
file = "b.hlsl"
profile = "ps_6_0"
"#;
const FILES: [(&str, &str); 3] = [
    ("kiln.toml", MANIFEST),
    ("a.hlsl", "float4 main() : SV_Target { return float4(A, B, 5, 0); }"),
    ("b.hlsl", "float4 main() : SV_Target { return 7; }"),
];

#[test]
fn counts_and_errors_cover_only_the_selection() {
    let project = Scratch::new(&FILES);
    project.edit("a.hlsl", "float4 main", "#if A\n#error no\n#endif\nfloat4 main");
    assert_eq!(project.summary("check --where A==0")["permutations"], 3);
    assert_eq!(project.summary("check --shader b")["slices"], 1);
    project.kiln("check --where B==0").exits(1).says("1 of 2 permutations");
    project.kiln("check --where C==0").exits(2).says("no axis, value or define `C`");
    project.kiln("check --target c").exits(2).says("no target `c`");
}

#[test]
fn a_list_of_used_permutations_is_read_and_its_mistakes_are_placed() {
    let project = Scratch::new(&FILES);
    project.write("used.txt", "# level 1\na A=1 # any B\n\na default A=0 B=0\n");
    assert_eq!(project.summary("check --used used.txt")["permutations"], 3);
    project.write("used.txt", "b\na A=7\n");
    project.kiln("check --used used.txt").exits(2).says("used.txt:2:5").says("no value `7`");
}

#[test]
fn a_partial_build_keeps_what_is_current_and_nothing_stale() {
    let Some(project) = Scratch::with_dxc(&FILES) else { return };
    assert_eq!(project.summary("build --shader a --where A==0")["compiled"], 2);
    assert_eq!(work(&project.summary("build --shader a --where A==0")), "");
    assert!(!project.root.join("build/b.kiln").exists());
    assert_eq!(project.summary("build")["compiled"], 3);
    let whole = project.read("build/a.kiln");
    project.edit("a.hlsl", "5", "6");
    assert_eq!(project.summary("build --shader b")["compiled"], 0);
    project.kiln("extract --shader a -D A=0 -D B=0 -o x").exits(2).says("left this permutation out");
    project.edit("a.hlsl", "6", "5");
    assert_eq!(work(&project.summary("build --shader b")), "", "`a` has no binary left to look after");
    assert_eq!(project.summary("build")["compiled"], 0);
    assert_eq!(project.read("build/a.kiln"), whole);
}

#[test]
fn an_unselected_target_needs_no_compiler() {
    let Some(mut project) = Scratch::with_dxc(&FILES) else { return };
    let library = project.compiler.take().unwrap();
    let target = |name, compiler: &str| format!("[[target]]\nname = '{name}'\ncompiler = '{compiler}'\n");
    let here = library.to_str().unwrap();
    project.write("kiln.toml", [MANIFEST, &target("one", here), &target("two", here)].concat());
    project.summary("build");
    let before = project.read("build/two/b.kiln");
    project.write("kiln.toml", [MANIFEST, &target("one", here), &target("two", "gone/dxc")].concat());
    project.summary("build --target one");
    assert_eq!(project.read("build/two/b.kiln"), before);
    std::fs::remove_dir_all(project.root.join(".kiln")).unwrap();
    project.summary("build --target one");
    assert_eq!(project.read("build/two/b.kiln"), before);
    project.kiln("build").exits(2);
}

#[test]
fn a_list_may_end_its_lines_in_any_way() {
    let project = Scratch::new(&FILES);
    for end in ["\n", "\r\n", "\r"] {
        project.write("used.txt", ["# level 1", "a A=1", "b", ""].join(end));
        assert_eq!(project.summary("check --used used.txt")["permutations"], 3);
        project.write("used.txt", ["b", "a A=7"].join(end));
        project.kiln("check --used used.txt").exits(2).says("used.txt:2:5");
    }
}

#[test]
fn without_the_cache_a_partial_build_still_keeps_what_is_current_and_nothing_stale() {
    for options in ["loose = true", "loose = true\nargs = ['-Zi', '-Fd', 'pdb/']"] {
        let Some(project) = Scratch::with_dxc(&FILES) else { return };
        project.write("kiln.toml", format!("{options}\n{MANIFEST}"));
        project.write("used.txt", "a A=0 B=1");
        project.summary("build");
        let whole = project.tree("build");
        let compiled_without_cache = |flags: &str| {
            std::fs::remove_dir_all(project.root.join(".kiln")).unwrap();
            project.summary(&format!("build {flags}"))["compiled"].clone()
        };
        for (flags, compiled) in [("--shader b", 1), ("--where A==0", 3), ("--used used.txt", 1)] {
            assert_eq!(compiled_without_cache(flags), compiled);
            assert!(project.tree("build") == whole, "{flags}");
        }
        project.edit("b.hlsl", "7", "8");
        compiled_without_cache("--used used.txt");
        project.kiln("extract --shader b -o x").exits(2).says("left this permutation out");
        assert!(project.tree("build/b.loose").is_empty());
        assert_eq!(project.read("build/a.kiln"), whole["a.kiln"]);

        project.edit("kiln.toml", "axes", "args = ['-Od']\naxes");
        compiled_without_cache("--shader b");
        project.kiln("extract --shader a -D A=0 -D B=0 -o x").exits(2).says("left this permutation out");
    }
}
