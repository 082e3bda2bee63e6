//! A line of ShaderMake's flags, then a config. What `kiln import` writes of it is then loaded as a manifest.

#![no_main]

use std::hint::black_box;

use kiln_engine::Project;
use kiln_engine::commands::ShaderMake;

libfuzzer_sys::fuzz_target!(|input: &str| {
    let (flags, text) = input.split_once('\n').unwrap_or(("", input));
    let Ok(folder) = tempfile::tempdir() else { return };
    let config = folder.path().join("shaders.cfg");
    assert!(std::fs::write(&config, text).is_ok());
    // The config's own flag stands alone at the end, so that no input can name another file.
    let words = flags.split(' ').filter(|word| *word != "--").map(String::from);
    let words: Vec<String> = words.chain(["--verbose".into(), format!("--config={}", config.display())]).collect();
    if let Ok(Some(shadermake)) = ShaderMake::parse(&words)
        && let Ok((manifest, _)) = shadermake.import()
    {
        black_box(Project::load(manifest).is_ok());
    }
});
