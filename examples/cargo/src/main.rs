//! Finds one permutation in an archive that `build.rs` made.

use kiln_reader::{Archive, ArchiveError};

fn main() -> Result<(), ArchiveError> {
    let archive = Archive::from_bytes(include_bytes!(concat!(env!("OUT_DIR"), "/pbr_vs.kiln")).to_vec())?;
    let binary = archive.find(&[
        ("PASS", "PASS_FORWARD"),
        ("VERTEX_COLOR", "0"),
        ("NORMAL_MAP", "1"),
        ("INSTANCED", "0"),
        ("SKINNED", "1"),
        ("BONES_PER_VERTEX", "4"),
    ])?;
    println!("{} bytes, one of {} distinct binaries", binary.len(), archive.binaries().len());
    Ok(())
}
