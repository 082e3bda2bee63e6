//! A manifest's `where` expression, over axes of numbers, words and undefined values.

#![no_main]

use std::hint::black_box;

const SHADER: &str = r#"
[[shader]]
file = "a.hlsl"
profile = "ps_6_0"
defines = { K = 3, W = "high" }
axes = { A = [0, 1], B = [-1, 0, 64], C = ["undefined", 1], Q = ["low", "high", "K"] }
"#;

libfuzzer_sys::fuzz_target!(|expression: &str| {
    let Ok(folder) = tempfile::tempdir() else { return };
    let manifest = format!("{SHADER}where = {}\n", serde_json::Value::from(expression));
    assert!(std::fs::write(folder.path().join("kiln.toml"), manifest).is_ok());
    black_box(kiln_engine::Project::load(folder.path()).is_ok());
});
