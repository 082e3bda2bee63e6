//! The shared cache and remote compiles, on a real server.

mod cache;
mod execution;
mod proxy;
mod secrets;
mod server;

use serde_json::Value;
use server::Server;

use crate::support::{Scratch, buildbox, manifest, nonzero};

const SHADER: &str = "RWBuffer<float> result;\n[numthreads(1, 1, 1)] void main() { result[0] = N; }\n";

/// A project of four compiles, at a path of its own.
fn checkout() -> Scratch {
    Scratch::with_dxc(&[("a.hlsl", SHADER), ("kiln.toml", &manifest("cs_6_0", "axes = { N = [1, 2, 3, 4] }"))]).unwrap()
}

fn server() -> Option<Server> {
    crate::support::dxc_library()?;
    Some(Server::start(&buildbox()?, None))
}

fn counts(summary: &Value) -> String {
    let remote = |name| &summary["remote"][name];
    nonzero([
        ("local", &summary["compiled"]),
        ("remote", remote("compiled")),
        ("downloaded", remote("downloaded")),
        ("published", remote("published")),
    ])
}

fn warnings(summary: &Value) -> Vec<&str> {
    let notes = summary["notes"].as_array().unwrap().iter().map(|note| note.as_str().unwrap());
    notes.filter(|note| note.contains("remote")).collect()
}

/// Builds, and checks that the outputs are those of a build with no remote. `warning` is a part of the only one.
#[track_caller]
fn build(project: &Scratch, flags: &str, warning: Option<&str>) -> String {
    let summary = project.summary(&format!("build {flags}"));
    match (warnings(&summary).as_slice(), warning) {
        ([], None) => {}
        ([told], Some(expected)) if told.contains(expected) => {}
        (told, _) => panic!("expected {warning:?}, got {told:?}"),
    }
    project.summary("build --remote-cache= --remote-executor= --cache-dir plain-cache --out-dir plain");
    for name in ["a.kiln", "a.json", "a.h"] {
        assert!(project.read(&format!("build/{name}")) == project.read(&format!("plain/{name}")), "{name} differs");
    }
    counts(&summary)
}
