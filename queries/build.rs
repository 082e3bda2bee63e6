//! Digests this crate's source, so that no release can serve another's stored results.

use std::error::Error;

fn main() -> Result<(), Box<dyn Error>> {
    let mut hasher = blake3::Hasher::new();
    // A release may change only its dependencies.
    hasher.update(env!("CARGO_PKG_VERSION").as_bytes());
    println!("cargo::rerun-if-changed=src");
    for entry in walkdir::WalkDir::new("src").sort_by_file_name() {
        let entry = entry?;
        if entry.file_type().is_file() {
            hasher.update(&std::fs::read(entry.path())?);
        }
    }
    println!("cargo::rustc-env=KILN_SOURCE_DIGEST={}", &hasher.finalize().to_hex()[..16]);
    Ok(())
}
