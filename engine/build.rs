//! Derives the analysis version from the source, so that no release can serve another's stored answers.

use std::error::Error;

fn main() -> Result<(), Box<dyn Error>> {
    let mut hasher = blake3::Hasher::new();
    // A release may change only its dependencies.
    hasher.update(env!("CARGO_PKG_VERSION").as_bytes());
    for folder in ["../queries/src", "src"] {
        println!("cargo::rerun-if-changed={folder}");
        for entry in walkdir::WalkDir::new(folder).sort_by_file_name() {
            let entry = entry?;
            if entry.file_type().is_file() {
                hasher.update(&std::fs::read(entry.path())?);
            }
        }
    }
    println!("cargo::rustc-env=KILN_ANALYSIS_VERSION={}", &hasher.finalize().to_hex()[..16]);
    Ok(())
}
