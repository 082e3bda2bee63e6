//! Definitions, references and symbols.

use serde_json::{Value, json};

use super::{LIT, Session};

#[test]
fn a_definition_is_every_declaration_that_some_permutation_sees() {
    for mut session in Session::both() {
        for (marked, expected) in [
            ("s.$cover =", &["surface.hlsli:9:10", "surface.hlsli:11:12"][..]),
            ("$BOUNCES", &["surface.hlsli:25:9", "surface.hlsli:27:9"]),
            ("Light::$Dim(s", &["surface.hlsli:34:12"]),
            ("Light::$Dim(time", &["surface.hlsli:35:11"]),
            ("$Light::", &["surface.hlsli:32:11"]),
            ("($Surface)0", &["surface.hlsli:3:8"]),
            ("SCALED($time", &["surface.hlsli:21:11"]),
            ("= wetness$;", &["lit.hlsl:12:11"]),
            ("linearSampler, $uv", &["lit.hlsl:8:20"]),
            ("\"sur$face.hlsli", &["surface.hlsli:1:1"]),
            ("colours.$Sample", &[]),
        ] {
            assert_eq!(session.locations("definition", "lit.hlsl", marked), expected, "{marked}");
        }
    }
}

#[test]
fn a_definition_follows_the_type_and_the_scope_of_each_permutation() {
    let more = "struct A { int x; };\nstruct B { int x; };\nstatic int y;\n\
                #if SNOW\ntypedef A Either;\n#else\n#define Either B\n#endif\n\
                int F(Either e) {\n#if WET\nint y = 1;\n#endif\nreturn e.x + y;\n}\n#if 0\nint G(B b) { return b.x; }\n#endif\n";
    for mut session in Session::both() {
        session.client.edit("lit.hlsl", LIT, &format!("{more}{LIT}"));
        assert_eq!(session.locations("definition", "lit.hlsl", "e.$x"), ["lit.hlsl:1:16", "lit.hlsl:2:16"]);
        assert_eq!(session.locations("definition", "lit.hlsl", "+ $y"), ["lit.hlsl:3:12", "lit.hlsl:11:5"]);
        assert_eq!(session.locations("definition", "lit.hlsl", "b.$x"), ["lit.hlsl:2:16"]);
    }
}

#[test]
fn a_definition_is_found_in_text_that_does_not_parse() {
    let mut session = Session::new(0);
    session.client.edit("lit.hlsl", "    s.cover =", "    if (max(s.albedo.x, \n    s.cover =");
    assert_eq!(session.locations("definition", "lit.hlsl", "max(s.$albedo"), ["surface.hlsli:4:12"]);
}

#[test]
fn references_cover_all_branches_and_files_and_no_namesakes() {
    let more = "#define COVER(it) it.cover\nstruct Other { float cover; };\n\
                float F(Other o, Surface s, float cover) { return o.cover + cover + COVER(s).x; }\n\
                #if 0\nfloat G(Surface s) { return s.cover; }\n#endif\n";
    for mut session in Session::both() {
        session.client.edit("lit.hlsl", LIT, &format!("{LIT}{more}"));
        let in_lit = ["lit.hlsl:15:7", "lit.hlsl:16:49", "lit.hlsl:18:22", "lit.hlsl:22:31"];
        let expected = [&in_lit[..], &["surface.hlsli:9:10", "surface.hlsli:11:12"]].concat();
        assert_eq!(session.locations("references", "lit.hlsl", "s.$cover ="), expected);
        assert_eq!(session.locations("references", "lit.hlsl", "+ $cover +"), ["lit.hlsl:20:35", "lit.hlsl:20:61"]);
        let wet = ["lit.hlsl:2:5", "lit.hlsl:11:5", "surface.hlsli:5:5"];
        assert_eq!(session.locations("references", "lit.hlsl", "#if $WET"), wet);

        let without = json!({ "context": { "includeDeclaration": false } });
        let uses = session.client.ask("references", session.client.place("lit.hlsl", "s.$cover ="), without).unwrap();
        assert_eq!(uses.as_array().unwrap().len(), in_lit.len());
    }
}

#[test]
fn symbols_come_from_all_branches() {
    let mut session = Session::new(0);
    let names = |symbols: Value| {
        let name =
            |it: &Value| format!("{}.{}", it["containerName"].as_str().unwrap_or(""), it["name"].as_str().unwrap());
        Vec::from_iter(symbols.as_array().unwrap().iter().map(name)).join(" ")
    };
    let expected = ".Surface Surface.albedo Surface.puddle Surface.cover Surface.cover .Frame .tint .flakes .time \
                    .BOUNCES .BOUNCES .LAYERS .SCALED .Light Light.Dim Light.Dim";
    assert_eq!(names(session.ask("documentSymbol", "surface.hlsli", "$")), expected);
    let found = session.client.request("workspace/symbol", json!({ "query": "PLE" })).unwrap();
    assert_eq!(names(found), "Surface.puddle .ripples .linearSampler");
}
