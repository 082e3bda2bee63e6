//! Which manifest a file belongs to, and what a stranger's manifest may do.

use serde_json::{Value, json};

use super::{LIT, SURFACE, Session, manifest};
use crate::support::Scratch;

#[test]
fn a_file_without_a_manifest_is_served_alone() {
    let source = format!("{LIT}float Broken() {{ return missing; }}\n");
    let mut session = Session::of(Scratch::new(&[("lit.hlsl", &source), ("surface.hlsli", SURFACE)]), Value::Null);
    session.client.open("lit.hlsl");
    assert_eq!(session.problems(), ["lit.hlsl:18:25 undeclared-name: `missing` is not declared"]);
    assert_eq!(session.locations("definition", "lit.hlsl", "s.$albedo"), ["surface.hlsli:4:12"]);
    assert_eq!(session.grey("lit.hlsl"), [""; 0]);
    assert!(session.client.shown[0]["message"].as_str().unwrap().contains("kiln init"));

    session.project.write("kiln.toml", manifest(""));
    session
        .client
        .notify("textDocument/didSave", json!({ "textDocument": { "uri": session.client.uri("kiln.toml") } }));
    assert_eq!(session.client.command("kiln.waitForCheck", json!([])), Ok(json!({ "permutations": 4 })));
}

#[test]
fn the_manifest_is_found_above_a_file_and_serves_what_it_includes_from_outside() {
    let manifest = format!("include = [\"../common\"]\n{}", manifest("").replace("lit.hlsl", "src/lit.hlsl"));
    let files = [
        ("game/kiln.toml", &*manifest),
        ("game/src/lit.hlsl", LIT),
        ("game/src/new.hlsli", "Surface Make() { return (Surface)WET; }"),
        ("common/surface.hlsli", SURFACE),
    ];
    let mut session = Session::of(Scratch::new(&files), Value::Null);
    session.client.open("game/src/lit.hlsl");
    session.client.wait_for_check();
    session.client.open("common/surface.hlsli");
    session.client.open("game/src/new.hlsli");
    let unread = "game/src/new.hlsli:1:1 unread-file: no shader of kiln.toml reads this file, so it is not checked";
    assert_eq!(session.problems(), [unread]);
    let found = session.locations("references", "common/surface.hlsli", "float $puddle");
    assert_eq!(found, ["common/surface.hlsli:6:11", "game/src/lit.hlsl:13:7"]);
}

#[test]
fn the_status_at_the_end_tells_whether_there_was_a_shutdown() {
    for (shuts_down, status) in [(true, 0), (false, 1)] {
        let mut session = Session::new(0);
        if shuts_down {
            assert_eq!(session.client.request("shutdown", Value::Null), Ok(Value::Null));
        }
        session.client.notify("exit", Value::Null);
        assert_eq!(session.client.process.wait().unwrap().code(), Some(status));
    }
}

#[cfg(unix)]
fn with_generator() -> Scratch {
    let files = [
        ("kiln.toml", "[[generator]]\ncommand = [\"./list\", \"ran\"]\n"),
        ("lit.hlsl", LIT),
        ("surface.hlsli", SURFACE),
    ];
    let project = Scratch::new(&files);
    project.script("list", &format!("#!/bin/sh\ntouch \"$1\"\ncat <<END\n{}END\n", manifest("")));
    project
}

#[cfg(unix)]
#[test]
fn a_generator_runs_only_once_the_folder_is_trusted() {
    let mut session = Session::of(with_generator(), Value::Null);
    session.client.open("lit.hlsl");
    let withheld =
        "kiln.toml:2:11 withheld-generator: the generator `./list ran` has not been run, so its shaders are missing";
    assert_eq!(session.problems()[0], withheld);
    assert!(!session.project.root.join("ran").exists());
    assert_eq!(session.locations("definition", "lit.hlsl", "s.$albedo"), ["surface.hlsli:4:12"]);
    assert!(session.client.rename(session.client.place("lit.hlsl", "s.$albedo"), "base").is_err());

    let choice = session.client.questions[0].params["actions"][1].clone();
    session.client.reply(choice);
    assert_eq!(session.problems(), [""; 0]);
    assert!(session.project.root.join("ran").exists());
}

#[cfg(unix)]
#[test]
fn typing_runs_no_generator() {
    let project = with_generator();
    let trusted = json!({ "initializationOptions": { "trustedFolders": [project.root] } });
    let mut session = Session::of(project, trusted);
    session.client.open("kiln.toml");
    assert_eq!(session.problems(), [""; 0]);
    // It has no `inputs`, so each reading of the manifest runs it. An edit of code is none.
    session.client.open("lit.hlsl");
    session.client.wait_for_check();
    std::fs::remove_file(session.project.root.join("ran")).unwrap();
    session.client.edit("lit.hlsl", "0.5", "0.25");
    session.client.wait_for_check();
    assert!(!session.project.root.join("ran").exists());

    session.client.edit("kiln.toml", "\"ran\"", "\"half\"");
    assert!(session.problems()[0].contains("withheld-generator"));
    assert!(!session.project.root.join("half").exists());
    assert!(session.client.questions.is_empty());
}
