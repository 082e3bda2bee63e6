//! `kiln cache`, and what earlier releases stored.

use crate::support::{Scratch, manifest, workspace};

fn shader(factor: usize) -> String {
    format!("RWBuffer<float> result;\n[numthreads(1, 1, 1)] void main() {{ result[0] = N * {factor}.5; }}\n")
}

fn project() -> Option<Scratch> {
    let manifest = manifest("cs_6_0", "axes = { N = [1, 2, 4, 8, 16, 32, 64, 128] }");
    Scratch::with_dxc(&[("a.hlsl", &shader(0)), ("kiln.toml", &manifest)])
}

#[test]
fn stats_count_and_clear_empties() {
    let Some(project) = project() else { return };
    assert_eq!(project.summary("cache stats")["bytes"], 0);
    assert!(!project.root.join(".kiln").exists());
    project.summary("build");
    let stats = project.summary("cache stats");
    assert_eq!([&stats["compiles"], &stats["binaries"]], [8, 8]);
    assert_eq!(stats["bytes"], project.read(".kiln/cache.db").len());
    assert!(project.kiln("cache stats").succeeds().stdout.contains("compiles: 8"));

    let manifest = project.read("kiln.toml");
    project.write("kiln.toml", "not = TOML");
    let stats = project.summary("cache clear");
    assert_eq!([&stats["compiles"], &stats["binaries"], &stats["analyses"]], [0, 0, 0]);
    project.write("kiln.toml", manifest);
    project.extract("-D N=2");
    assert_eq!(project.summary("build")["compiled"], 8);
}

#[test]
fn gc_keeps_to_the_cap_and_spares_what_was_used_last() {
    let Some(project) = project() else { return };
    let build = |factor| {
        project.write("a.hlsl", shader(factor));
        project.summary("build")["compiled"].as_u64().unwrap()
    };
    assert_eq!([1, 2, 3, 4, 5, 6, 1].map(build), [8, 8, 8, 8, 8, 8, 0]);
    let before = project.summary("cache stats");
    assert_eq!(project.summary("cache gc"), before);

    let cap = before["binary_bytes"].as_u64().unwrap();
    project.summary(&format!("cache gc --max-size {cap}"));
    assert!(project.read(".kiln/cache.db").len() as u64 <= cap);
    assert_eq!([1, 6, 2].map(build), [0, 0, 8]);
    project.kiln("cache gc --max-size lots").exits(2);
}

/// Each release that changes a format adds a folder to `tests/fixtures`. None is ever edited or removed.
fn fixtures() -> impl Iterator<Item = Scratch> {
    ["0.1.0"].into_iter().map(|release| {
        let project = Scratch::new(&[]);
        project.copy_from(&workspace().join("tests/fixtures").join(release));
        project
    })
}

#[test]
fn released_archives_and_caches_open_whole() {
    for project in fixtures() {
        for mode in ["FAST", "EXACT"] {
            let binary = project.extract(&format!("--out-dir archives -D MODE={mode} -D FOG=1"));
            assert_eq!(binary, project.read(&format!("{mode}.dxil")));
        }
        project.kiln("extract --out-dir archives -D MODE=FAST -o x").exits(2).says("excludes");
        project.kiln("extract --out-dir archives -D MODE=BROKEN -D FOG=1 -o x").exits(1).says("failed");
        let stats = project.summary("cache stats --cache-dir cache");
        assert_eq!(
            ([&stats["compiles"], &stats["binaries"]], &stats["notes"]),
            ([&4.into(), &3.into()], &serde_json::json!([]))
        );
    }
}

#[test]
#[cfg_attr(windows, ignore = "the fixtures hold what DXC for Linux made")]
fn an_upgrade_keeps_the_compiles_and_redoes_the_analysis() {
    // The caches hold the answers of the DXC that `.ci/install-tools` installs.
    let Some(library) = crate::support::installed_dxc_library() else { return };
    for (index, mut project) in fixtures().enumerate() {
        project.compiler = Some(library.clone());
        let summary = project.kiln("build --json --cache-dir cache").exits(1).json();
        assert_eq!(summary["compiled"], 0);
        // The newest fixture may come from this very source; the oldest does not.
        assert!(
            index > 0 || ["preprocess", "signature", "validation"].iter().all(|stage| summary["executed"][stage] != 0)
        );
        assert_eq!(project.extract("-D MODE=EXACT -D FOG=1"), project.read("EXACT.dxil"));
    }
}

#[test]
fn an_archive_of_the_second_format_opens() {
    let folder = workspace().join("tests/fixtures/archive-2");
    let archive = kiln_engine::Archive::open(folder.join("fog.kiln")).unwrap();
    let binary = |name: &str| std::fs::read(folder.join(name)).unwrap();
    assert!(archive.find(&[("FOG", "1"), ("Q", "2")]).unwrap() == binary("2.dxil"));
    assert!(archive.find(&[("LIGHTS", "4"), ("Q", "2")]).unwrap() == binary("0.dxil"));
    assert_eq!(archive.find(&[("FOG", "1"), ("LIGHTS", "4"), ("Q", "1")]), Err(kiln_engine::ArchiveError::Excluded));
}

#[test]
fn a_pack_of_the_first_format_opens() {
    let folder = workspace().join("tests/fixtures/pack-1");
    let pack = kiln_engine::Pack::open(folder.join("shaders.kilnpack")).unwrap();
    assert!(pack.find("fog", &[("STEPS", "7")]).unwrap() == std::fs::read(folder.join("7.dxil")).unwrap());
}

/// Built with `--keep-stale` after the permutation `STEPS=2` was broken.
fn project_with_stored_outputs() -> Scratch {
    let project = Scratch::new(&[]);
    project.copy_from(&workspace().join("tests/fixtures/outputs-1"));
    project
}

#[test]
fn a_stored_archive_tells_its_stale_binaries() {
    let project = project_with_stored_outputs();
    let archive = kiln_engine::Archive::open(project.root.join("outputs/fog.kiln")).unwrap();
    let is_stale = |steps| archive.is_stale(archive.index_of(&[("STEPS", steps)]).unwrap());
    assert_eq!(["1", "2"].map(is_stale), [false, true]);
    assert!(archive.find(&[("STEPS", "2")]).unwrap() == project.read("outputs/fog.loose/STEPS-2.dxil"));
}

#[test]
#[cfg_attr(windows, ignore = "the fixtures hold what DXC for Linux made")]
fn a_stored_output_record_gives_back_its_compiles_and_the_json_its_reflection() {
    let Some(library) = crate::support::installed_dxc_library() else { return };
    let mut project = project_with_stored_outputs();
    project.compiler = Some(library);
    let reports =
        || serde_json::from_slice::<serde_json::Value>(&project.read("outputs/fog.json")).unwrap()["binaries"].take();
    let before = reports();
    assert_eq!([&before[0]["stale"], &before[1]["stale"]], [&serde_json::Value::Null, &true.into()]);
    // There is no cache, so only the record can tell that the binary that is left out is not stale.
    project.kiln("build --keep-stale --where STEPS==2 --out-dir outputs").exits(1);
    let after = reports();
    assert_eq!((&after[0]["stale"], &after[1]), (&before[0]["stale"], &before[1]));
}

#[test]
#[cfg_attr(windows, ignore = "the fixtures hold what DXC for Linux made")]
fn a_stored_list_tells_whose_files_are_whose_and_a_record_of_version_2_gives_back_its_compiles() {
    let Some(library) = crate::support::installed_dxc_library() else { return };
    let mut project = Scratch::new(&[]);
    project.copy_from(&workspace().join("tests/fixtures/outputs-2"));
    project.compiler = Some(library);
    let left_out = project.extract("--shader fog -D STEPS=1 --out-dir outputs");
    // The outputs also hold a shader that the manifest has lost, which only the list can tell.
    assert!(project.root.join("outputs/retired.kiln").exists());
    assert_eq!(project.summary("build --where STEPS==2 --out-dir outputs")["compiled"], 1);
    assert!(project.extract("-D STEPS=1 --out-dir outputs") == left_out);
    assert!(project.tree("outputs").keys().all(|name| !name.contains("retired")));
}
