//! A build settles the errors that it can foresee before it compiles the rest.

use std::sync::{Arc, Mutex};

use kiln_engine::Phase;

use super::{open, settings};
use crate::support::Scratch;

/// Twenty sound shaders, and `z`, whose text and further manifest are given.
fn project(z: &str, rest: &str) -> Option<Scratch> {
    let sound = "[[shader]]\nfile = 'a.hlsl'\nprofile = 'ps_6_0'\naxes = { N = [0, 1, 2, 3, 4], M = [0, 1, 2, 3] }\n";
    let manifest = format!("{sound}[[shader]]\nfile = 'z.hlsl'\nprofile = 'ps_6_0'\n{rest}");
    let a = "float4 main() : SV_Target { return float4(N, M, N * 2 + M * 3, N * 4 + M * 5); }";
    Scratch::with_dxc(&[("kiln.toml", &manifest), ("a.hlsl", a), ("z.hlsl", z)])
}

const MISTAKE: &str = "float4 main() : SV_Target { return oops + K; }";
const MISMATCH: &str = "float4 main(float4 v : OTHER) : SV_Target { return v; }\n\
                        void vertex(out float4 v : COLOR, out float4 p : SV_Position) { v = 0; p = 1; }";
const PIPELINE: &str = "name = 'p'\n[[shader]]\nname = 'v'\nfile = 'z.hlsl'\nentry = 'vertex'\nprofile = 'vs_6_0'\n\
                        [[pipeline]]\nstages = ['v', 'p']";

#[test]
fn fail_fast_compiles_only_what_confirms_a_known_error() {
    let cases = [
        (MISTAKE, "axes = { K = [1, 2, 3] }", 2, "oops"),
        (MISMATCH, PIPELINE, 2, "OTHER"),
        ("#error no", "", 0, "no"),
    ];
    for (z, rest, compiles, word) in cases {
        let Some(project) = project(z, rest) else { return };
        for compiles in [compiles, 0] {
            let ran = project.kiln("build --fail-fast -j 1 --json").exits(1).says(word);
            assert_eq!(ran.json()["compiled"], compiles, "{z}");
        }
    }
}

#[test]
fn a_known_error_is_reported_before_the_sound_shaders_are_compiled_and_shown_once() {
    for (z, rest, word) in [(MISTAKE, "axes = { K = [1, 2, 3] }", "oops"), (MISMATCH, PIPELINE, "OTHER")] {
        let Some(project) = project(z, rest) else { return };
        let (loaded, mut session) = open(&project, settings(&project));
        let (compiles, early) = (Arc::new(Mutex::new(0)), Arc::new(Mutex::new(None)));
        let (counted, seen, reported) = (compiles.clone(), compiles.clone(), early.clone());
        session.on_progress(move |progress| *counted.lock().unwrap() += u32::from(progress.phase == Phase::Compiling));
        session
            .on_known_errors(move |errors| *reported.lock().unwrap() = Some((*seen.lock().unwrap(), errors.to_vec())));
        let summary = session.build(&loaded).unwrap();
        assert_eq!(early.lock().unwrap().take(), Some((2, summary.diagnostics)));

        let ran = project.kiln("build --cache-dir other --message-format msvc").exits(1);
        assert_eq!(ran.stderr.lines().filter(|line| line.contains(word)).count(), 1, "{}", ran.stderr);
    }
}

#[test]
#[cfg(unix)]
fn a_prediction_that_the_compiler_overrules_stops_nothing() {
    let Some(project) = project(MISTAKE, "defines = { K = 1 }") else { return };
    // This stands for a compiler with a built-in name that Kiln does not know of.
    project.wrap_dxc("newer/dxc", "[ -f slice.hlsl ] && sed s/oops/1/ slice.hlsl >next && mv next slice.hlsl");
    project.kiln("check").exits(1);
    let ran = project.kiln("build --fail-fast --compiler newer/dxc --json").succeeds();
    assert!(ran.json()["compiled"] == 21 && !ran.stderr.contains("oops"), "{}", ran.stderr);
}
