//! Completion and signature help, in code that does not parse yet.

use serde_json::Value;

use super::{LIT, Session};

impl Session {
    /// Types this before the last two statements. Its `$` is the cursor.
    fn type_in(&mut self, typed: &str, method: &str) -> Value {
        let rest = self.project.text("lit.hlsl").replace(LIT, "");
        let line = format!("/**/ {typed}\n    s.cover =");
        self.client.set_text("lit.hlsl", LIT.replace("    s.cover =", &line.replace('$', "")) + &rest);
        self.ask(method, "lit.hlsl", &line)
    }

    /// Each name, with its restriction in brackets.
    fn completions(&mut self, typed: &str) -> Vec<String> {
        let show = |item: &Value| {
            let restriction = item["labelDetails"]["description"].as_str().map(|it| format!(" [{it}]"));
            format!("{}{}", item["label"].as_str().unwrap(), restriction.unwrap_or_default())
        };
        self.type_in(typed, "completion")["items"].as_array().unwrap().iter().map(show).collect()
    }

    /// Each label, with the active parameter in angle brackets.
    fn signatures(&mut self, typed: &str) -> Vec<String> {
        let help = self.type_in(typed, "signatureHelp");
        let show = |signature: &Value| {
            let mut label = signature["label"].as_str().unwrap().to_owned();
            let active = &signature["parameters"][help["activeParameter"].as_u64().unwrap() as usize]["label"];
            for (end, mark) in [(&active[1], '>'), (&active[0], '<')].into_iter().filter(|(end, _)| end.is_u64()) {
                label.insert(end.as_u64().unwrap() as usize, mark);
            }
            label
        };
        help["signatures"].as_array().into_iter().flatten().map(show).collect()
    }
}

#[test]
fn members_are_offered_wherever_the_statement_breaks_off() {
    for mut session in Session::both() {
        for typed in [
            "s.$",
            "float x = max(1, s.$",
            "if (time > 1 && s.$",
            "float3 all[] = { 1, s.$",
            "time > 1 ? s.$",
            "SCALED(s.$",
            "Surface many[2]; for (int i = 0; i < many[i].$",
            "for (Surface each; ; ) if (time) each.$",
            "do { switch (1) { case 1: ((Surface)s).$",
            "s.albedo = ; s.$",
            "\n#if SNOW || !SNOW\ns.$",
        ] {
            let expected = if typed.contains("#if") { "puddle" } else { "puddle [only when WET=1]" };
            let found = session.completions(typed);
            assert!(
                found.len() == 3 && found[..2] == ["albedo", "cover"] && found[2].starts_with(expected),
                "{typed}: {found:?}"
            );
        }
    }
}

#[test]
fn a_member_is_offered_only_where_a_permutation_can_have_it() {
    for mut session in Session::both() {
        for (condition, expected) in [("WET", &["albedo", "cover", "puddle"][..]), ("!WET", &["albedo", "cover"])] {
            let typed = format!("\n#if {condition}\ns.$\n#endif");
            session.type_in(&typed, "hover");
            assert_eq!(session.completions(&typed), expected);
        }
    }
}

#[test]
fn swizzles_methods_and_the_members_of_namespaces_are_offered() {
    let mut session = Session::new(0);
    assert_eq!(session.completions("uv.$"), ["g", "r", "rg", "x", "xy", "y"]);
    assert_eq!(session.completions("colours.SampleL$"), ["SampleCmpLevel", "SampleCmpLevelZero", "SampleLevel"]);
    assert_eq!(session.completions("Light::$"), ["Dim"]);
    for typed in ["// s.$", "/* s.$ */", "float x = 1.$", "float x :$"] {
        assert_eq!(session.completions(typed), [""; 0], "{typed}");
    }
}

#[test]
fn a_bare_name_may_be_a_local_a_global_a_macro_or_an_intrinsic() {
    for mut session in Session::both() {
        let found = session.completions("float x = $");
        for expected in [
            "uv",
            "s",
            "wetness [only when WET=1]",
            "ripples [only when WET=1]",
            "flakes [only when SNOW=1]",
            "time",
            "Surface",
            "Light",
            "BOUNCES",
            "SNOW",
            "saturate",
            "float3",
        ] {
            assert!(found.contains(&expected.into()), "{expected} is not in {found:?}");
        }
        for hidden in ["albedo", "Dim", "amount"] {
            assert!(!found.contains(&hidden.into()), "{hidden}");
        }
        assert_eq!(session.completions("\n#if BOUN$\n#endif"), ["BOUNCES"]);
    }
}

#[test]
fn signature_help_shows_the_overloads_and_the_argument() {
    let mut session = Session::new(0);
    let overloads = ["float Dim(float value)", "float3 Dim(float3 colour, <float amount>)"];
    let mut found = session.signatures("Light::Dim(float3(1, 2, 3), $");
    found.sort();
    assert_eq!(found, overloads);
    assert_eq!(session.signatures("lerp(0, float2(1, $"), ["T lerp(T, <T>, T)"]);
    assert_eq!(session.signatures("SCALED(1, $"), ["#define SCALED(value, <factor>) ((value) * (factor))"]);
    let load = "float4 Load(<int3 location>, [int2 offset], [out uint])";
    assert_eq!(session.signatures("colours.Load($"), [load]);
    assert_eq!(session.signatures("if ($"), [""; 0]);
}
