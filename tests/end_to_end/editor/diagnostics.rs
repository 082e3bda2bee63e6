//! Problems and grey code, as the user types.

use serde_json::{Value, json};

use super::{LIT, Session, manifest};
use crate::support::Scratch;

const NONE: [&str; 0] = [];

#[test]
fn a_mistake_in_unsaved_text_has_its_condition() {
    let mut session = Session::new(0);
    assert_eq!(session.problems(), NONE);
    session.client.edit("lit.hlsl", "    s.cover =", "#if SNOW\n    /* 🙂 */ s.puddle = 1;\n#endif\n    s.cover =");
    let expected = "lit.hlsl:16:16 missing-member: `puddle` is not a member of `Surface` when SNOW=1 and WET=0";
    assert_eq!(session.problems(), [expected]);
    let related = &session.client.diagnostics["lit.hlsl"][0]["relatedInformation"][0];
    assert_eq!(session.client.name_of(&related["location"]["uri"]), "surface.hlsli");
    // Closing a file drops its unsaved text.
    session.client.close("lit.hlsl");
    assert_eq!(session.problems(), NONE);
    assert_eq!(session.project.tree("").len(), 3, "the editor writes nothing");
}

#[test]
fn a_header_is_checked_in_its_includers_and_so_is_code_that_nothing_calls() {
    let mut session = Session::new(0);
    session.client.open("surface.hlsli");
    session.client.edit("surface.hlsli", "namespace Light", "float4 Unused() { return flakes; }\nnamespace Light");
    assert_eq!(session.problems(), ["surface.hlsli:32:26 undeclared-name: `flakes` is not declared when SNOW=0"]);
}

#[test]
fn a_large_project_shows_a_mistake_before_its_check_has_ended() {
    let mut session = Session::new(11);
    assert_eq!(session.problems(), NONE);
    session.client.edit("lit.hlsl", "    s.cover =", "    s.puddle = 1;\n    s.cover =");
    while session.client.diagnostics["lit.hlsl"].is_empty() {
        session.client.receive();
    }
    let early = "`puddle` is not a member of `Surface`\nin a permutation of lit with WET=0; the others are still being";
    let message = &session.client.diagnostics["lit.hlsl"][0]["message"];
    assert!(message.as_str().unwrap().starts_with(early), "{message}");
    assert_eq!(session.problems(), ["lit.hlsl:15:7 missing-member: `puddle` is not a member of `Surface` when WET=0"]);
}

#[test]
fn a_change_on_the_disk_is_noticed() {
    let mut session = Session::new(0);
    assert_eq!(session.problems(), NONE);
    session.project.edit("surface.hlsli", "float time;", "float seconds;");
    while session.client.diagnostics["lit.hlsl"].is_empty() {
        session.client.receive();
    }
    assert!(session.problems().contains(&"lit.hlsl:15:22 undeclared-name: `time` is not declared".into()));
}

#[test]
fn mistakes_in_the_manifest_and_in_a_list_show_there() {
    let mut session = Session::new(0);
    session.project.write("rows.txt", "FOG\n");
    session.client.open("kiln.toml");
    session.client.wait_for_check();
    session.client.edit("kiln.toml", "profile", "profil");
    assert_eq!(session.problems(), ["kiln.toml:3:1 configuration: unknown key `profil`"]);
    assert_eq!(session.locations("definition", "lit.hlsl", "s.$puddle"), ["surface.hlsli:6:11"]);

    session.client.set_text("kiln.toml", manifest("") + "permutations = \"rows.txt\"\n");
    session.client.set_text("rows.txt", "FOG\nMIST=(1\n".into());
    assert_eq!(session.problems(), ["rows.txt:2:6 configuration: this bracket or quote is never closed"]);
}

#[test]
fn only_code_that_no_permutation_takes_is_grey() {
    let mut session = Session::new(0);
    assert_eq!(session.grey("lit.hlsl"), NONE);
    // The two conditionals are written alike, and only the first is taken.
    let more = "#ifndef ONCE\n#define ONCE\n#endif\n#ifndef ONCE\nsecond\n#if WET\ninner\n#endif\n#endif\n\
                #if SNOW\n#elif SNOW\nnever\n#endif\n";
    session.client.set_text("lit.hlsl", format!("{LIT}{more}"));
    assert_eq!(session.grey("lit.hlsl"), ["second", "never"]);
    // What follows a missing file is not known to be left out.
    session.client.edit("lit.hlsl", "surface.hlsli", "missing.hlsli");
    assert_eq!(session.grey("lit.hlsl"), NONE);
}

#[test]
fn a_pinned_permutation_shows_its_branches_and_its_slice() {
    let mut session = Session::new(0);
    let place = session.client.place("lit.hlsl", "float $wetness");
    assert_eq!(session.client.command("kiln.permutations", json!([place])), Ok(json!(["lit SNOW=0 WET=1"])));
    let refusal = session.client.command("kiln.pin", json!([place, "lit WETT=0"])).unwrap_err();
    assert!(refusal.contains("did you mean `WET`"), "{refusal}");

    session.client.command("kiln.pin", json!([place, "lit SNOW=1 WET=0"])).unwrap();
    session.client.open("surface.hlsli");
    assert_eq!(session.grey("lit.hlsl").len(), 2);
    assert_eq!(session.grey("surface.hlsli"), ["float puddle;", "float3 cover;", "#define BOUNCES (LAYERS + 1)"]);
    let slice = session.project.kiln("slice lit.hlsl -T ps_6_0 -D SNOW=1 -D WET=0").succeeds().stdout;
    assert_eq!(session.client.command("kiln.openSlice", json!([place])), Ok(slice.into()));

    session.client.command("kiln.pin", json!([place, null])).unwrap();
    assert_eq!(session.grey("surface.hlsli"), NONE);
}

#[test]
fn columns_are_in_the_encoding_that_the_client_offers() {
    let source = "\u{feff}/* é🙂 */ float4 main() : SV_Target { return wrong; }\r\n";
    for (offered, column) in [(Value::Null, 47), (json!(["utf-8"]), 52), (json!(["ebcdic", "utf-32", "utf-16"]), 46)] {
        let project = Scratch::new(&[("kiln.toml", &crate::support::manifest("ps_6_0", "")), ("a.hlsl", source)]);
        let mut session =
            Session::of(project, json!({ "capabilities": { "general": { "positionEncodings": offered } } }));
        session.client.open("a.hlsl");
        assert_eq!(session.problems(), [format!("a.hlsl:1:{column} undeclared-name: `wrong` is not declared")]);
    }
}
