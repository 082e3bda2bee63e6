//! `kiln.toml`.

use crate::support::{Scratch, manifest};

fn project(rest: &str) -> Scratch {
    Scratch::new(&[("kiln.toml", &manifest("ps_6_0", rest)), ("a.hlsl", "void main() {}")])
}

#[test]
fn mistakes_get_a_line_and_a_hint() {
    for (rest, message) in [
        ("axis = { A = [0, 1] }", "did you mean `axes`?"),
        ("axes = { LIGHTS = [0, 1] }\nwhere = \"LIHGTS\"", "did you mean `LIGHTS`?"),
        ("axes = { A = [0, 1] }\nwhere = \"A +\"", "expected a value"),
        ("axes = { A = [] }", "has no values"),
        ("axes = { A = [1, \"1\"] }", "has a value twice"),
        ("defines = { A = [1] }", "lists of values go under `axes`"),
        ("name = \"../escape\"", "cannot be a name"),
        ("args = [\"-Fo\", \"x\"]", "Kiln writes the outputs itself"),
        ("targets = [\"vulkan\"]", "there is no target `vulkan`"),
        ("include = [\"C:\\Shaders\"]", "forward slashes"),
    ] {
        project(rest).kiln("check").exits(2).says(message).says(&format!("kiln.toml:{}:", 3 + rest.lines().count()));
    }
}

#[test]
fn where_compares_numbers_words_and_definedness() {
    let axes =
        "defines = { LIMIT = 4 }\naxes = { N = [1, 4, 8], MODE = [\"FAST\", \"EXACT\"], U = [\"undefined\", 0] }";
    for (constraint, count) in
        [("N <= LIMIT", 8), ("MODE == FAST", 6), ("MODE != EXACT && N == 8", 2), ("defined(U) || N == 1", 8), ("0", 0)]
    {
        assert_eq!(
            project(&format!("{axes}\nwhere = \"{constraint}\"")).summary("check")["permutations"],
            count,
            "{constraint}"
        );
    }
}

#[test]
fn axes_that_nothing_reads_cost_nothing() {
    let axes: Vec<String> = (0..40).map(|axis| format!("A{axis} = [0, 1]")).collect();
    let summary = project(&format!("axes = {{ {} }}\nwhere = \"A3 || A7\"", axes.join(", "))).summary("check");
    assert_eq!((&summary["permutations"], &summary["executed"]["preprocess"]), (&(3u64 << 38).into(), &1.into()));
}

#[test]
fn shaders_that_share_a_file_need_no_names() {
    let two = manifest("ps_6_0", "entry = \"P\"") + &manifest("vs_6_0", "entry = \"V\"");
    let project = Scratch::new(&[("kiln.toml", &two), ("a.hlsl", "void P() {}")]);
    project.kiln("check").exits(1).says("the entry point `V` is not defined").says("in a_V");
}

#[test]
fn an_equals_sign_that_dxc_refuses_is_refused_with_the_right_spelling() {
    let text = manifest("lib_6_3", "args = ['-exports=a']");
    let project = Scratch::new(&[("kiln.toml", &text), ("a.hlsl", "export void a() {}")]);
    project.kiln("check").exits(2).says("write `-exports` and `a` as separate words");
    project.edit("kiln.toml", "-exports=a", "-exports', 'a");
    project.kiln("check").succeeds();
}
