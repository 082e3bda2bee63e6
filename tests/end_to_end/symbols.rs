//! Every binary that names a PDB has that PDB, whatever has happened since it was compiled.

use std::fs;

use crate::support::{Scratch, contains};

const SOURCE: &str = "// a remark\nfloat4 main() : SV_Target { return 1; }";

/// Two shaders with the same code, and so with one PDB.
fn project(symbols: &str) -> Option<Scratch> {
    let manifest = format!("symbols = {symbols}\n[[shader]]\nfile = '*.hlsl'\nprofile = 'ps_6_0'\n");
    Scratch::with_dxc(&[("kiln.toml", &manifest), ("a.hlsl", SOURCE), ("b.hlsl", SOURCE)])
}

fn remove(project: &Scratch, folder: &str) {
    fs::remove_dir_all(project.root.join(folder)).unwrap();
}

fn pdbs_in(project: &Scratch, folder: &str) -> Vec<String> {
    project.tree(folder).into_keys().filter(|name| name.ends_with(".pdb")).collect()
}

/// Both shaders have a binary, and `folder` has just the PDBs whose names those binaries hold.
#[track_caller]
fn assert_each_has_its_pdb(project: &Scratch, folder: &str) {
    let mut named = Vec::new();
    for shader in ["a", "b"] {
        let name = project.reflection(shader)["pdb"].as_str().unwrap().to_owned();
        assert!(contains(project.archive(shader).binaries().next().unwrap(), &name));
        project.kiln(&format!("inspect {folder}/{name}")).succeeds();
        named.push(name);
    }
    named.sort();
    named.dedup();
    assert_eq!(pdbs_in(project, folder), named);
}

#[test]
fn binaries_that_are_kept_keep_their_pdbs() {
    for (symbols, folder) in [("true", "build/PDB"), ("'pdbs'", "pdbs")] {
        let Some(project) = project(symbols) else { return };
        project.summary("build");
        for (shader, edited) in [("b", "a remark"), ("b", "return 1"), ("a", "return 1")] {
            remove(&project, ".kiln");
            project.edit(&format!("{shader}.hlsl"), edited, &format!("{edited}0"));
            assert_eq!(project.summary(&format!("build --shader {shader}"))["compiled"], 1);
            assert_each_has_its_pdb(&project, folder);
        }
        project.write("a.hlsl", "#error typing");
        project.write("b.hlsl", SOURCE);
        for _ in 0..2 {
            project.kiln("build --keep-stale").exits(1);
            assert_each_has_its_pdb(&project, folder);
            remove(&project, ".kiln");
        }
        remove(&project, folder);
        project.kiln("build --keep-stale").exits(1);
        assert_eq!(project.archive("a").binaries().len(), 0);
    }
}

#[test]
fn a_folder_for_symbols_outlives_a_clean_and_serves_several_output_folders() {
    let Some(project) = project("'pdbs'") else { return };
    let return_all = |value: &str| {
        for name in ["a.hlsl", "b.hlsl"] {
            project.write(name, SOURCE.replace('1', value));
        }
    };
    project.summary("build");
    for value in ["2", "1"] {
        remove(&project, "build");
        remove(&project, ".kiln");
        return_all(value);
        project.summary("build");
        assert_each_has_its_pdb(&project, "pdbs");
    }
    for value in ["1", "3"] {
        return_all(value);
        project.summary("build --out-dir other");
    }
    assert_eq!(pdbs_in(&project, "pdbs").len(), 2);
    project.edit("kiln.toml", "'pdbs'", "true");
    project.summary("build");
    assert_each_has_its_pdb(&project, "build/PDB");
    assert_eq!(pdbs_in(&project, "pdbs").len(), 1);
}

#[test]
fn the_folder_of_a_config_that_is_left_out_is_not_needed() {
    let Some(project) = project("false") else { return };
    let configs = "[[config]]\nname = 'plain'\n[[config]]\nname = 'profile'\nsymbols = 'a.hlsl/unreachable'\n";
    project.write("kiln.toml", project.text("kiln.toml") + configs);
    project.summary("build --config plain");
    project.kiln("build").exits(2).says("unreachable");
}

#[test]
#[cfg(unix)]
fn a_pdb_that_is_cut_short_or_missing_fails_its_compile_and_is_not_cached() {
    let (Some(dxc), Some(project)) = (crate::support::dxc_executable(), project("true")) else { return };
    let script = format!("#!/bin/sh\n'{}' \"$@\" || exit\n[ ! -e a.hlsl ] || $TROUBLE kiln-debug/*\n", dxc.display());
    project.script("dxc", &script);
    let build = |trouble: &str| {
        let mut command = project.command(crate::support::KILN);
        crate::support::Ran::of(command.args(["build", "--compiler", "./dxc"]).env("TROUBLE", trouble))
    };
    for trouble in ["truncate -s 1000", "truncate -s 0", "rm"] {
        build(trouble).exits(1).says("its PDB is missing or cut short");
    }
    build("true").succeeds();
    assert_each_has_its_pdb(&project, "build/PDB");
}

#[test]
#[cfg(unix)]
fn a_root_signature_is_not_asked_for_a_pdb() {
    let rest = "entry = 'LAYOUT'\nargs = ['-Zi', '-Fd', 'debug/']";
    let Some(project) = Scratch::with_shader("#define LAYOUT \"CBV(b0)\"", "rootsig_1_1", rest) else { return };
    let Some(_) = crate::support::dxc_executable() else { return };
    // Microsoft's program fails in this case.
    project.wrap_dxc("dxc", "case \"$*\" in *rootsig*-Fd*) exit 1;; esac");
    project.summary("build --compiler ./dxc");
    assert!(contains(&project.extract(""), "RTS0"));
}

#[test]
fn every_build_that_leaves_unsigned_dxil_says_so() {
    let Some(project) = Scratch::with_shader(SOURCE, "ps_6_0", "args = ['-Vd']") else { return };
    project.kiln("build").succeeds().says("not signed");
    assert_eq!(project.extract("")[4..20], [0; 16]);
    project.kiln("build").succeeds().says("not signed");
    remove(&project, "build");
    project.kiln("build").succeeds().says("not signed");
    project.edit("kiln.toml", "'-Vd'", "'-spirv'");
    assert_eq!(project.kiln("build").succeeds().stderr, "");
}

#[test]
fn the_full_path_of_a_file_puts_a_full_path_into_each_binary() {
    let Some(project) = project("true") else { return };
    project.edit("b.hlsl", "return 1", "return 2");
    let folder = format!("{}/", project.root.join("full").display());
    project.write("kiln.toml", format!("args = ['-Fd', '{folder}any.pdb']\n{}", project.text("kiln.toml")));
    project.summary("build");
    assert_each_has_its_pdb(&project, "full");
    // DXC itself is the judge of the part that holds the path, and of the signature.
    let path = format!("{folder}{}", project.reflection("b")["pdb"].as_str().unwrap());
    if cfg!(unix) {
        let expected = project.reference(&format!("-T ps_6_0 -Zi -Fd '{path}' b.hlsl"));
        assert!(project.extract("--shader b") == expected);
    }
    assert!(contains(&project.extract("--shader b"), &path));

    project.edit("kiln.toml", "symbols = true", "symbols = 'elsewhere'");
    project.summary("build");
    assert!(!contains(&project.extract("--shader b"), &folder));
}
