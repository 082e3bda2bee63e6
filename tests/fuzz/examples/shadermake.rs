//! A line of ShaderMake's flags, then a config. What `kiln import` writes of it is then loaded as a manifest.

#![no_main]

#[allow(dead_code, reason = "nothing is built")]
#[path = "../../../cli/src/arguments/shadermake.rs"]
mod flags;

use std::hint::black_box;

use kiln_engine::Project;
use kiln_engine::commands::shadermake;

libfuzzer_sys::fuzz_target!(|input: &str| {
    let (flags, text) = input.split_once('\n').unwrap_or(("", input));
    let Ok(folder) = tempfile::tempdir() else { return };
    let config = folder.path().join("shaders.cfg");
    assert!(std::fs::write(&config, text).is_ok());
    // The config's own flag stands alone at the end, so that no input can name another file.
    let words = flags.split(' ').filter(|word| *word != "--").map(String::from);
    let words: Vec<String> = words.chain(["--verbose".into(), format!("--config={}", config.display())]).collect();
    if let Ok(Some(line)) = flags::CommandLine::parse(&words)
        && let Ok(options) = line.for_import()
        && let Ok((manifest, _)) = shadermake::import(&options)
    {
        black_box(Project::load(manifest).is_ok());
    }
});
