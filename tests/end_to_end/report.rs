//! `kiln report`: its figures, and the page.

use serde_json::{Value, json};

use crate::support::{Scratch, manifest};

const AXES: &str = "axes = { MODE = [0, 1, 2], UNREAD = [0, 1], DEAD = [0, 1], FOLDED = [0, 1] }";
const SOURCE: &str = "float unused() { return DEAD; }
float main() : SV_Target {
    float x = FOLDED;
#if MODE == 2
    return 2;
#else
    return 1;
#endif
}
";

fn project(rest: &str, source: &str) -> Scratch {
    Scratch::new(&[("kiln.toml", &manifest("ps_6_0", rest)), ("a.hlsl", source)])
}

fn each(list: &Value, pointer: &str) -> Value {
    list.as_array().unwrap().iter().map(|item| item.pointer(pointer).unwrap().clone()).collect()
}

#[test]
fn axes_have_costs_and_idle_ones_are_named() {
    let project = project(AXES, SOURCE);
    let report = project.summary("report");
    let shader = &report["shaders"][0];
    assert_eq!(json!([shader["permutations"], shader["slices"], shader["binaries"]]), json!([24, 4, null]));
    assert_eq!(each(&shader["axes"], "/slices/saves"), json!([[2, 2], [0, 0], [0, 0], [2, 2]]));
    assert_eq!(each(&shader["axes"], "/slices/changes_nothing"), json!([false, true, true, false]));
    assert_eq!(each(&shader["axes"][0]["values"]["items"], "/slices/same_as"), json!([null, "0", null]));
    assert!(project.kiln("report").succeeds().stdout.contains("1 is the same as 0"));
    assert_eq!(project.summary("report"), report);
}

#[test]
fn an_axis_that_only_swaps_slices_or_is_tied_to_another_is_not_idle() {
    let source = "float main() : SV_Target {\n#if A != B\nreturn 1;\n#endif\nreturn 0; }";
    for (rule, saves) in [("1", [0, 0]), ("A || B", [0, 1]), ("A == 1 || B == 0", [0, 1])] {
        let report =
            project(&format!("where = \"{rule}\"\naxes = {{ A = [0, 1], B = [0, 1] }}"), source).summary("report");
        assert_eq!(report["shaders"][0]["axes"][0]["slices"], json!({ "saves": saves, "changes_nothing": false }));
    }
}

#[test]
fn binaries_come_from_a_current_build_with_no_compiler() {
    let Some(mut project) = Scratch::with_dxc(&[("kiln.toml", &manifest("ps_6_0", AXES)), ("a.hlsl", SOURCE)]) else {
        return;
    };
    project.summary("build");
    project.compiler = None;
    let shader = &project.summary("report")["shaders"][0];
    assert_eq!(json!([shader["binaries"], shader["slowest"]["total"]]), json!([2, 4]));
    assert_eq!(shader["axes"][3]["binaries"], json!({ "saves": [0, 0], "changes_nothing": true }));
    project.edit("a.hlsl", "return 2", "return 3");
    assert_eq!(project.summary("report")["shaders"][0]["binaries"], Value::Null);
    assert_eq!(project.summary("report --where MODE==0")["shaders"][0]["binaries"], 1);
}

#[test]
fn bindings_are_held_against_the_root_signature() {
    let source = "Buffer<float> a : register(t0); Buffer<float> b : register(t1);
[RootSignature(\"DescriptorTable(SRV(t0))\")] float main() : SV_Target {\n#if B\nreturn b[0];\n#else\nreturn a[0];\n#endif\n}";
    let report = project("axes = { B = [0, 1] }", source).kiln("report --json").exits(1).json();
    let bindings = &report["shaders"][0]["bindings"]["items"];
    assert_eq!(each(bindings, "/root/status"), json!(["bound", "unbound"]));
    assert_eq!(each(bindings, "/condition"), json!(["B=0", "B=1"]));
    assert_eq!(each(&report["diagnostics"]["items"], "/occurrences/0/condition"), json!(["B=1"]));
}

#[test]
fn requirements_have_chains_and_conditions() {
    let source = "[[vk::ext_extension(\"SPV_KHR_shader_clock\")]] float f() { return 1; }
float main() : SV_Target { if (ON) return f(); return 0; }";
    let project = project("args = [\"-spirv\"]\naxes = { ON = [0, 1] }", source);
    let report = project.summary("report --html page.html");
    assert_eq!(each(&report["shaders"][0]["requirements"]["items"], "/condition"), json!(["ON=1"]));
    assert!(project.text("page.html").contains("main → f"));
}

#[test]
fn long_lists_are_cut_and_the_page_says_so() {
    let axes: String = (0..20).map(|axis| format!("A{axis} = [0, 1]\n")).collect();
    let inputs: String = (0..6).map(|axis| format!("#if A{axis}\n, float v{axis} : V{axis}\n#endif\n")).collect();
    let source = format!("float main(float x : X\n{inputs}) : SV_Target {{ return x; }}");
    let project = project(&format!("[shader.axes]\n{axes}"), &source);
    assert_eq!(project.summary("report --html page.html")["permutations"], 1 << 20);
    let page = project.text("page.html");
    assert!(page.contains("12 of 64 shown") && page.len() < 60_000, "{} bytes", page.len());
}

#[cfg(unix)]
#[test]
fn markup_in_names_stays_text() {
    let manifest = r#"[[shader]]
name = "a"
file = "<script>'\".hlsl"
profile = "ps_6_0"
axes = { A = ['"</style><script>*/"', "1"] }
"#;
    let source = "#error <script>\nfloat main() : SV_Target { A; return 0; }";
    let project = Scratch::new(&[("kiln.toml", manifest), ("<script>'\".hlsl", source)]);
    project.kiln("report --html page.html").exits(1);
    let page = project.text("page.html");
    assert!(!page.contains("<script") && page.matches("</style>").count() == 1);
    assert!(page.contains("&lt;script&gt;'&quot;.hlsl"));
    assert!(page.contains("&quot;&lt;/style&gt;&lt;script&gt;*/&quot;"));
}
