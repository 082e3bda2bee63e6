//! Texts in memory count as the same files on the disk would.

use kiln_engine::{Error, Which};

use super::{bytecode, open, settings};
use crate::support::{Scratch, manifest, utf16};

const MAIN: &str = "#include \"Made\\Material.hlsli\"\n#include <found.hlsli>\nfloat4 main() : SV_Target { return COLOR + BASE + FOUND; }";

#[test]
fn they_give_the_bytes_that_the_disk_would() {
    for rest in ["", "args = ['-Zi', '-Qembed_debug']"] {
        let manifest = format!("include = ['made up']\n{}", manifest("ps_6_0", rest));
        let files = [("kiln.toml", manifest.as_str()), ("a.hlsl", "hidden"), ("base.hlsli", "#define BASE 2")];
        let Some(project) = Scratch::with_dxc(&files) else { return };
        let material = utf16("#include \"../base.hlsli\"\r\n#define COLOR 1\r\n", u16::to_le_bytes);
        let texts = [
            ("a.hlsl", MAIN.as_bytes()),
            ("made/material.hlsli", &material),
            ("made up/found.hlsli", b"#define FOUND 4"),
        ];
        let settings = settings(&project);
        let memory = settings.memory_files.clone();
        let (loaded, mut session) = open(&project, settings);
        memory.set(project.root.join(texts[0].0), texts[0].1);
        texts[1..].iter().for_each(|(name, text)| memory.set(name, text));
        let in_memory = session.compile(&loaded, &Which::default()).unwrap();
        assert!(in_memory.summary.notes.iter().all(|note| !note.contains("made up")));
        assert!(in_memory.summary.dependencies.files().all(|file| file.exists()));

        memory.remove(project.root.join("a.hlsl"));
        assert!(session.compile(&loaded, &Which::default()).unwrap().binary.is_none());
        texts.iter().for_each(|(name, text)| project.write(name, text));
        project.summary("build --cache-dir other");
        assert!(bytecode(&in_memory) == project.extract(""), "{rest}");
    }
}

#[test]
fn a_new_text_overtakes_the_run_under_way_and_the_same_text_does_not() {
    let project = Scratch::new(&[("kiln.toml", &manifest("ps_6_0", ""))]);
    let settings = settings(&project);
    let memory = settings.memory_files.clone();
    let (loaded, mut session) = open(&project, settings);
    memory.set("a.hlsl", "#error old");
    session.on_progress(move |_| memory.set("a.hlsl", "#error new"));
    assert!(matches!(session.check(&loaded), Err(Error::Cancelled)));
    assert!(session.check(&loaded).unwrap().diagnostics[0].message.contains("new"));
}
