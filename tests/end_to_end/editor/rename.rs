//! A rename changes a name everywhere and no code, or is refused with the reason.

use std::collections::BTreeMap;

use serde_json::Value;

use super::{LIT, SURFACE, Session};
use crate::support::{Scratch, workspace};

impl Session {
    /// Adds `more` to the end of the shader first.
    fn rename(&mut self, more: &str, marked: &str, new_name: &str) -> Result<BTreeMap<String, String>, String> {
        self.client.set_text("lit.hlsl", format!("{LIT}{more}"));
        self.client.rename(self.client.place("lit.hlsl", marked), new_name)
    }
}

#[test]
fn a_member_is_renamed_in_all_branches_and_its_namesakes_stay() {
    let more = "struct Other { float cover; };\nfloat F(Other o, float cover) { return o.cover + cover; }\n";
    let changed = Session::new(0).rename(more, "s.$cover =", "frost").unwrap();
    assert_eq!(changed["lit.hlsl"], LIT.replace("cover", "frost") + more);
    assert_eq!(changed["surface.hlsli"], SURFACE.replace("cover", "frost"));
}

#[test]
fn each_kind_of_name_is_renamed_whole() {
    let mut session = Session::new(0);
    for more in [
        "struct $old { int m(); static int n; };\nint old::m() { old o; return sizeof(old) + old::n; }\nConstantBuffer<old> c;",
        "struct S { int $old(int); int g() { return old(1); } };\nint S::old(int a) { return a; }\nint F(S s) { return s.old(2); }",
        "int $old(int a);\nint F() { return old(1); }\nint old(int b) { return b; }",
        "namespace $old { int f() { return 1; } }\nnamespace old { int g(); }\nusing namespace old;\nint F() { return old::f(); }",
        "static const int $old = 2;\nfloat a[old];\nvector<float, old> v;\nint F(int i = old) { return SCALED(old, 2); }",
        "enum E { $old, B = old + 1 };\nint F(E e) { switch (e) { case E::old: return old; } return 0; }",
        "typedef float3 $old;\nold F(old a) { return (old)old(1, 2, 3); }",
        "template<typename $old> old F(old a) { old b = a; return b; }",
        "int F() {\n#if SNOW\nint $old = 1;\n#else\nfloat old = 2;\n#endif\nreturn old; }",
        "#define $old 1\n#if 0\nold\n#undef old\n#elif defined(old)\nstatic int a = old;\n#endif",
        "#define TWICE($old) (old + old)\nstatic int a = TWICE(1);",
    ] {
        let text = more.replace('$', "");
        let changed = session.rename(&text, more, "fresh").unwrap_or_else(|reason| panic!("{more}: {reason}"));
        assert_eq!(changed["lit.hlsl"], format!("{LIT}{}", text.replace("old", "fresh")));
    }
    let changed = session.rename("", "Light::$Dim(time", "Halve").unwrap();
    assert_eq!(changed["surface.hlsli"], SURFACE.replace("Dim(float value", "Halve(float value"));
}

#[test]
fn a_rename_that_is_not_safe_is_refused_with_the_reason() {
    let mut session = Session::new(0);
    session.project.write("unused.hlsli", "static float late = time;");
    for (more, marked, new_name, reason) in [
        ("#if 0\nfloat F() { return time; }\n#endif", "($time", "t", "no permutation takes, at lit.hlsl:19"),
        ("#if 0\n#include \"unused.hlsli\"\n#endif", "($time", "t", "no permutation takes, at unused.hlsli:1"),
        ("#define NOW time\nfloat F() { return NOW; }", "($time", "t", "the macro `NOW` puts `time` into the code"),
        ("#define NOW time", "($time", "t", "the macro `NOW` has `time` in its body"),
        ("#define CAT(a, b) a##b\nfloat F() { return CAT(ti, me); }", "($time", "t", "puts `time` into the code"),
        ("#define DROP(a)\nvoid F() { DROP(time) }", "($time", "t", "a macro drops, pastes or replaces `time`"),
        (
            "static float time2;\n#define BOTH(a) a + a##2\nfloat F() { return BOTH(time); }",
            "($time",
            "t",
            "would change",
        ),
        ("#define CAT(a, b) a##b\nstatic int n = CAT(BOUN, CES);", "$BOUNCES", "HOPS", "would change"),
        (
            "template<typename T> float F(T t) { return t.cover; }",
            "s.$cover",
            "frost",
            "cannot tell what `cover` means",
        ),
        ("#define LOCAL v\nint F(int v) { return LOCAL; }", "int $v)", "w", "the macro `LOCAL` puts `v`"),
        ("void P() {}\n[patchconstantfunc(\"P\")] void H() {}", "void $P", "Q", "the string at lit.hlsl:19"),
        ("float abs(float a, float b) { return a; }", "float $abs", "Pick", "overloads a part of the language"),
        ("struct N { int operator()() { return 1; } };", "int $operator", "Call", "a part of the language"),
        ("#include \"missing.hlsli\"", "($time", "t", "cannot be preprocessed"),
        ("", "$main", "Main", "the manifest uses `main`"),
        ("", "#if $WET", "DAMP", "the manifest uses `WET`"),
        ("", "float $wetness", "uv", "`uv` is already in use"),
        ("", "float $wetness", "LAYERS", "`LAYERS` is already in use"),
        ("", "($time", "uv", "`uv` is already in use"),
        ("", "s.$cover", "puddle", "`puddle` is already in use"),
        ("", "($time", "lerp", "`lerp` is a part of the language"),
        ("", "($time", "2x", "`2x` is no name"),
        ("", "colours.$Sample", "Take", "a part of the language"),
    ] {
        let refusal = session.rename(more, marked, new_name).expect_err(more);
        assert!(refusal.contains(reason), "{more} {marked}: {refusal}");
    }
}

#[test]
fn what_a_library_exports_keeps_its_name() {
    let text = "#define ENTRY [shader(\"raygeneration\")]\nENTRY void Rays() {}\n[numthreads(1, 1, 1)] void Kernel() {}\n\
        float Helper() { return 1; }\nexport float Shared() { return Helper(); }\n";
    let manifest = "[[shader]]\nfile = \"a.hlsl\"\nprofile = \"lib_6_3\"\n";
    let mut session = Session::of(Scratch::new(&[("kiln.toml", manifest), ("a.hlsl", text)]), Value::Null);
    session.client.open("a.hlsl");
    let mut rename = |marked| session.client.rename(session.client.place("a.hlsl", marked), "Fresh");
    for marked in ["$Rays", "$Kernel", "$Shared"] {
        assert!(rename(marked).expect_err(marked).contains("the library `a` exports"));
    }
    assert_eq!(rename("float $Helper").unwrap()["a.hlsl"], text.replace("Helper", "Fresh"));
}

/// The compiler is the judge. Its bytes have no names once the reflection is stripped.
#[test]
fn renames_in_the_example_leave_its_bytecode_the_same() {
    let Some(project) = Scratch::with_dxc(&[]) else { return };
    project.copy_from(&workspace().join("examples/pbr"));
    // These axes only multiply the permutations.
    project.edit("kiln.toml", "[1, 3, 5]", "[3]");
    project.edit("kiln.toml", "include = ", "args = [\"-Qstrip_reflect\"]\ninclude = ");
    let bytecode = |project: &Scratch| {
        project.kiln("build --shader pbr_ps --where 'SHADOWS && FOG && CLEAR_COAT && IMAGE_LIGHTING && !SHOW_NORMALS && VERTEX_COLOR && ALPHA_MODE == ALPHA_MASK'").succeeds();
        Vec::from_iter(project.archive("pbr_ps").binaries().map(<[u8]>::to_vec))
    };
    let before = bytecode(&project);
    assert!(before.len() > 4);
    let mut session = Session::of(project, Value::Null);
    for (file, marked, new_name, files) in [
        ("include/surface.hlsli", "float3 $meshNormal", "plainNormal", 2),
        ("include/surface.hlsli", "float4 $SampleBaseColor", "ReadBaseColor", 2),
        ("pbr.hlsl", "#if $HAS_TANGENTS", "USES_TANGENTS", 5),
        ("pbr.hlsl", "float3 $color", "shaded", 1),
    ] {
        let changed = session.client.rename(session.client.place(file, marked), new_name).unwrap();
        assert_eq!(changed.len(), files, "{marked}");
        for (name, text) in changed {
            session.project.write(&name, &text);
            session.client.set_text(&name, text);
        }
    }
    assert!(bytecode(&session.project) == before);
}
