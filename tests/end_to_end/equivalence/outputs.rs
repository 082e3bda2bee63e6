//! What must hold of an output folder after any build that ran to its end.

use kiln_engine::Archive;
use serde_json::Value;

use crate::support::{Scratch, contains};

/// Each binary has its PDB, the host structs have its layout, and a step's archive has what the step makes of it.
#[track_caller]
pub fn assert_they_fit_together(project: &Scratch, folder: &str, context: &str) {
    let files = project.tree(folder);
    for (name, bytes) in &files {
        let Some(shader) = name.strip_suffix(".last.kiln") else { continue };
        let [outputs, bytecode] =
            [bytes, &files[&format!("{shader}.kiln")]].map(|it| Archive::from_bytes(it.clone()).unwrap());
        assert_eq!(outputs.binaries().len(), bytecode.binaries().len(), "{name} after `{context}`");
        // The other kinds of step give a checksum.
        let fits = |(output, binary): (&[u8], &[u8])| output.starts_with(binary) || !output.starts_with(b"DXBC");
        assert!(outputs.binaries().zip(bytecode.binaries()).all(fits), "{name} after `{context}`");
    }
    for (name, text) in files.iter().filter(|(name, _)| name.ends_with(".json")) {
        let json: Value = serde_json::from_slice(text).unwrap();
        let target = name.rsplit_once('/').map_or(String::new(), |(target, _)| format!("{target}/"));
        for binary in json["binaries"].as_array().unwrap() {
            if let Some(pdb) = binary["pdb"].as_str() {
                let is_there =
                    files.contains_key(&format!("PDB/{pdb}")) || project.root.join("symbols").join(pdb).exists();
                assert!(is_there, "{name} lacks {pdb} after `{context}`");
            }
            let Some(structs) = files.get(&format!("{target}buffers.kiln.rs")) else { continue };
            for buffer in binary["buffers"].as_array().unwrap() {
                let last = buffer["members"].as_array().unwrap().last().unwrap();
                let constant = format!("OFFSET_{}: usize = {};", last["name"].as_str().unwrap(), last["offset"]);
                assert!(contains(structs, &constant), "no struct fits {name} after `{context}`");
            }
        }
    }
}
