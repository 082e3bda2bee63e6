//! Which edits a trimmed slice is spared, and what its binary gets back.

use serde_json::Value;

use crate::support::{Scratch, lints, manifest};

const STRIPPED: &str = "args = ['-Qstrip_reflect']";

const BUFFERS: &str = "\
struct Fog { float density; float3 color; float height; float spare; };
struct Light { float3 position; float range; float4 color; };
cbuffer Frame : register(b0) {
    float4 unread;
    float time;
    float2 gap;
    float scale;
    Fog fog;
    Light lights[4];
    float4 tail;
};
float main(uint i : I) : SV_Target { return time * scale + fog.height + lights[i].range; }
";

const METHODS: &str = "\
float helper(float x) { return x * 5; }
struct Other { float get() { return 1; } };
struct Surface {
    float a;
    float get() { return a * 2; }
    float get(float b) { return a * b; }
    float uncalled() { Other other; return helper(a) + other.get(); }
};
float blend(float x) { return x + 3; }
float blend(int x) { return x + 4; }
float blend(float x, float y) { return x * y; }
float main(float x : X) : SV_Target {
    Surface s;
    s.a = x;
    if (x > 0.5) x = 1.0f;
    return s.get() + blend(x);
}
";

const ROOT_SIGNATURE: &str = "\
#define ROOT \"CBV(b0), DescriptorTable(SRV(t0))\"
Texture2D image : register(t0);
cbuffer Frame : register(b0) { float4 tint; };
ATTRIBUTE
float4 main(uint2 at : AT) : SV_Target { return image[at] * tint * N; }
";

/// Makes an edit, and returns how many compiles the next build takes.
fn compiles_after(project: &Scratch, old: &str, new: &str) -> Value {
    project.edit("a.hlsl", old, new);
    project.summary("build")["compiled"].clone()
}

fn member_names(reflection: &Value) -> Vec<&str> {
    reflection["buffers"][0]["members"].as_array().unwrap().iter().map(|it| it["name"].as_str().unwrap()).collect()
}

#[test]
fn without_reflection_only_the_members_that_are_read_count() {
    let Some(project) = Scratch::with_shader(BUFFERS, "ps_6_6", STRIPPED) else { return };
    project.summary("build");
    for (old, new, compiles) in [
        ("float4 tail;", "float4 tail; float added;", 0),
        ("float4 unread;", "uint2 renamed; float2 split;", 0),
        ("float spare;", "float spare; float2 more;", 0),
        ("float4 color;", "float2 color; float2 cone;", 0),
        ("float2 gap;", "float gap;", 1),
        ("float2 cone;", "float2 cone; float longer;", 1),
    ] {
        assert_eq!(compiles_after(&project, old, new), compiles, "{new}");
        assert_eq!(project.summary("verify")["verification"]["mismatched"], 0, "{new}");
    }
    let names = ["renamed", "split", "time", "gap", "scale", "fog", "lights", "tail", "added"];
    assert_eq!(member_names(&project.reflection("a")), names);
}

#[test]
fn a_binary_that_describes_its_buffers_has_all_their_members() {
    for flags in ["", "-spirv", "-Qstrip_reflect -Qkeep_reflect_in_dxil", "-Qstrip_reflect -Od"] {
        let args = format!("args = {:?}", Vec::from_iter(flags.split_whitespace()));
        let Some(project) = Scratch::with_shader(BUFFERS, "ps_6_0", &args) else { return };
        project.summary("build");
        assert_eq!(compiles_after(&project, "float4 tail;", "float4 tail; float added;"), 1, "{flags}");
        assert_eq!(project.extract(""), project.reference(&format!("a.hlsl -T ps_6_0 {flags}")), "{flags}");
    }
}

#[test]
fn permutations_with_one_binary_keep_their_own_layouts() {
    let source = BUFFERS.replace("float4 tail;", "#if LONG\nfloat4 tail;\n#endif");
    let rest = format!("{STRIPPED}\naxes = {{ LONG = [0, 1] }}");
    let Some(project) = Scratch::with_shader(&source, "ps_6_0", &rest) else { return };
    assert_eq!(project.summary("build")["compiled"], 1);
    let lengths = || Vec::from_iter(project.binaries("a").as_array().unwrap().iter().map(|it| member_names(it).len()));
    assert_eq!(lengths(), [6, 7]);
    // Without the cache, the permutation that is left out keeps its binary and its reflection from the archive.
    std::fs::remove_dir_all(project.root.join(".kiln")).unwrap();
    project.summary("build --where LONG==0");
    assert_eq!(lengths(), [6, 7]);
    // It may not keep them once a member has changed, though its trimmed slice is the same.
    std::fs::remove_dir_all(project.root.join(".kiln")).unwrap();
    project.edit("a.hlsl", "float4 tail;", "float4 tail; float added;");
    project.edit("a.hlsl", "time * scale", "time * scale * (LONG + 2)");
    project.summary("build --where LONG==0");
    assert_eq!(lengths(), [6]);
}

#[test]
fn a_struct_keeps_its_fields_where_the_code_may_depend_on_them_all() {
    let slice = |statement: &str| {
        let source = format!(
            "struct S {{ float first; float read; float last; }};\ncbuffer B {{ S s; }};\nRWStructuredBuffer<S> list;\n\
             template <typename T> float head(T t) {{ return (float)t; }}\nS same(S t) {{ return t; }}\n\
             float main(uint i : I) : SV_Target {{ float x = s.read; {statement} return x; }}"
        );
        Scratch::new(&[("a.hlsl", &source)]).kiln("slice a.hlsl -T ps_6_0 -Qstrip_reflect").succeeds().stdout
    };
    for statement in ["", "S t = s; x += t.read;", "x += same(s).read;", "S t = (S)0; t = s; x += t.read;"] {
        assert!(!slice(statement).contains("last"), "{statement}");
    }
    for statement in [
        "x += (float)s;",
        "x += ((float3)s).z;",
        "x += sizeof(S);",
        "x += sizeof(s);",
        "float a[3] = { s }; x += a[2];",
        "S t = { 1, 2, 3 }; x += t.read;",
        "x += ((S)float3(1, 2, 3)).read;",
        "list[0] = s;",
        "x += head(s);",
        "S two[2]; two[i] = s; x += two[0].read;",
        "typedef S T; x += sizeof(T);",
    ] {
        assert!(slice(statement).contains("last"), "{statement}");
    }
}

#[test]
fn methods_and_overloads_that_nothing_calls_and_spelling_do_not_count() {
    for args in ["", "args = ['-spirv']"] {
        let Some(project) = Scratch::with_shader(METHODS, "ps_6_0", args) else { return };
        project.summary("build");
        for (old, new, compiles) in [
            ("helper(a) +", "helper(a) *", 0),
            ("x * 5", "x * 6", 0),
            ("return 1;", "return 2;", 0),
            ("a * b", "a / b", 0),
            ("x + 4", "x + 5", 0),
            ("x * y", "x / y", 0),
            ("    float a;", "    float a; float added() { return 7; };", 0),
            ("if (x > 0.5) x = 1.0f;", "if (x > .50) { x = (1.F); }", 0),
            ("1.F", "1.5F", 1),
            ("a * 2", "a * 3", 1),
            ("x + 3", "x + 2", 1),
        ] {
            assert_eq!(compiles_after(&project, old, new), compiles, "{new}");
        }
        assert_eq!(project.summary("verify")["verification"]["identical"], 1);
    }
}

#[test]
fn an_overload_stays_unless_stated_types_rule_it_out() {
    let slice = |call: &str| {
        let project = Scratch::new(&[("a.hlsl", &METHODS.replace("blend(x);", call))]);
        project.kiln("slice a.hlsl -T ps_6_0").succeeds().stdout
    };
    assert!(!slice("blend((float)x);").contains("blend(int x)"));
    assert!(!slice("blend(blend(x) * 2.0f);").contains("blend(int x)"));
    assert!(slice("blend(x * 2);").contains("blend(int x)"));
    assert!(!slice("blend(x * 2);").contains("float y"));
}

#[test]
fn a_mistake_that_a_check_finds_in_an_uncalled_method_fails_the_build() {
    let Some(project) = Scratch::with_shader(&METHODS.replace("helper(a)", "helpr(a)"), "ps_6_0", "") else { return };
    for command in ["check", "build"] {
        project.kiln(command).exits(1).says("a.hlsl:7:");
    }
}

#[test]
fn a_compilers_message_about_a_trimmed_slice_has_the_users_line() {
    let source =
        BUFFERS.replace("{ return time", "{\n    if (i > 1) time;\n    float2 v = lights[i].color;\n    return time");
    let Some(project) = Scratch::with_shader(&source, "ps_6_0", STRIPPED) else { return };
    project.kiln("build").succeeds().says("a.hlsl:13:16").says("a.hlsl:14:12");
    // The next build has the messages of the same compile, and places them anew.
    project.edit("a.hlsl", "float4 tail;", "float4 tail;\nfloat added;");
    let ran = project.kiln("build --json").succeeds().says("a.hlsl:15:12");
    assert_eq!(ran.json()["compiled"], 0);
}

#[test]
fn a_root_signature_is_attached_after_the_compile() {
    for (attribute, flags) in
        [("", "-rootsig-define ROOT"), ("[RootSignature(ROOT)]", "-force-rootsig-ver rootsig_1_0")]
    {
        let rest = format!("args = {:?}\naxes = {{ N = [2, 3] }}", Vec::from_iter(flags.split(' ')));
        let source = ROOT_SIGNATURE.replace("ATTRIBUTE", attribute);
        let Some(project) = Scratch::with_shader(&source, "ps_6_0", &rest) else { return };
        project.summary("build");
        project.edit("a.hlsl", "CBV(b0), ", "CBV(b0), CBV(b1), ");
        let summary = project.summary("build");
        assert_eq!([&summary["compiled"], &summary["executed"]["root_signature_probe"]], [0, 1]);
        // Where the validator is installed, this also compares the signature.
        let expected = project.reference(&format!("a.hlsl -T ps_6_0 -D N=3 {flags}"));
        assert_eq!(project.extract("-D N=3"), expected);
    }
}

#[test]
fn the_compiler_decides_on_a_root_signature_that_does_not_fit() {
    let source = ROOT_SIGNATURE.replace("ATTRIBUTE", "[RootSignature(ROOT)]").replace(" * N", "");
    for unfit in [
        "CBV(b1), DescriptorTable(SRV(t0))",
        "CBV(b0), SRV(t0)",
        "RootFlags(DENY_PIXEL_SHADER_ROOT_ACCESS), CBV(b0), DescriptorTable(SRV(t0))",
    ] {
        let Some(project) = Scratch::with_shader(&source, "ps_6_0", "") else { return };
        project.summary("build");
        project.edit("a.hlsl", "CBV(b0), DescriptorTable(SRV(t0))", unfit);
        let summary = project.kiln("build --json").exits(1).json();
        assert!(summary["compiled"] != 0 && summary["failed"] == 1, "{unfit}: {:?}", lints(&summary));
    }
    let Some(project) = Scratch::with_shader(&source, "ps_6_0", "args = ['-Qstrip_rootsignature']") else { return };
    project.summary("build");
    assert_eq!(project.extract(""), project.reference("a.hlsl -T ps_6_0 -Qstrip_rootsignature"));
}

#[test]
fn why_tells_of_moved_members() {
    let Some(project) = Scratch::with_shader(BUFFERS, "ps_6_0", STRIPPED) else { return };
    let why = |old: &str, new: &str| {
        compiles_after(&project, old, new);
        project.kiln("why").succeeds().stdout
    };
    project.summary("build");
    let moved = "an edit moved members of `Frame` that are read";
    assert_eq!(
        why("float density;", "float4 added; float density;"),
        format!("{moved}, and appending instead would have saved: 1 slice of a\n")
    );
    project.edit("a.hlsl", "time * scale", "time / scale");
    assert_eq!(why("float4 unread;", ""), format!("`main` in a.hlsl changed: 1 slice of a\n{moved}: 1 slice of a\n"));
    let resized = "the elements of an array in `Frame` changed their size: 1 slice of a\n";
    assert_eq!(why("float4 color;", "float4 color; float longer;"), resized);
    // With reflection, any new member takes a compile.
    project.write("kiln.toml", manifest("ps_6_0", ""));
    project.summary("build");
    assert!(why("float time;", "float4 first; float time;").contains(&format!("{moved}: 1 slice of a\n")));
}
