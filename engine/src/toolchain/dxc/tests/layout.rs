//! Installations, snapshots and flags: what needs no process.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX, EXE_SUFFIX};
use std::fs;
use std::path::{Path, PathBuf};

use kiln_queries::base::options::table::split;
use kiln_storage::Cache;
use tempfile::tempdir;

use super::super::ffi::VALIDATOR;
use super::super::library_call::LibraryCall;
use super::super::{find, flags};
use super::{action, words};
use crate::base::disk::real_path;
use crate::base::error::CompilerError;

fn write(path: PathBuf, text: &str) -> PathBuf {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(&path, text).unwrap();
    real_path(path).unwrap()
}

fn install(root: &Path) -> [PathBuf; 3] {
    [
        write(root.join(format!("bin/dxc{EXE_SUFFIX}")), "driver"),
        write(root.join(format!("lib/{DLL_PREFIX}dxcompiler{DLL_SUFFIX}")), "library"),
        write(root.join("lib").join(VALIDATOR), "validator"),
    ]
}

#[test]
fn a_compiler_is_found_by_folder_executable_or_library() {
    let root = tempdir().unwrap();
    let files = install(root.path());
    for path in [root.path(), &root.path().join("bin"), &files[0]] {
        assert_eq!(find::around(path, &[]).unwrap().files, files);
    }
    assert_eq!(find::around(&files[1], &[]).unwrap().files, &files[1..]);
    for name in ["libdxcompiler_x86_64.so", "libdxcompiler.so.3.7", "DXCOMPILER.DLL"] {
        assert_eq!(find::at(&write(root.path().join(name), "")).unwrap().executable, None);
    }
    assert!(matches!(find::at(&root.path().join("absent")), Err(CompilerError::NotFound { .. })));
}

#[cfg(unix)]
#[test]
fn a_link_leads_to_the_library_beside_its_target() {
    let root = tempdir().unwrap();
    let files = install(&root.path().join("sdk"));
    std::os::unix::fs::symlink(&files[0], root.path().join("dxc")).unwrap();
    assert_eq!(find::around(&root.path().join("dxc"), &[]).unwrap().files, files);
}

#[test]
fn only_the_libraries_that_the_system_would_take_from_the_loader_path_count() {
    let root = tempdir().unwrap();
    let [_, library, validator] = install(&root.path().join("sdk"));
    let lone = write(root.path().join("lone/bin/dxc"), "");
    let other = install(&root.path().join("other"));
    let loader_path = [root.path().join("sdk/lib"), root.path().join("other/lib")];
    let installation = find::around(&lone, &loader_path).unwrap();
    assert_eq!(installation.files, [lone, library, validator]);
    assert_eq!(installation.library, None);
    assert_eq!(find::around(&other[0], &loader_path).unwrap().files, other);
}

#[test]
fn identity_follows_contents_and_not_paths() {
    let (first, second, cache) = (tempdir().unwrap(), tempdir().unwrap(), Cache::in_memory());
    let identity = |root: &Path| find::at(root).unwrap().identity(&cache).unwrap();
    install(first.path());
    for index in 0..3 {
        let files = install(second.path());
        assert_eq!(identity(first.path()), identity(second.path()));
        fs::write(&files[index], "changed").unwrap();
        assert_ne!(identity(first.path()), identity(second.path()));
    }
}

#[test]
fn a_snapshot_stays_inside_its_folder() {
    let root = tempdir().unwrap();
    let (folder, outside) = (root.path().join("snapshot"), root.path().join("outside.h"));
    let files = [("a.hlsl", "1"), ("../../b.h", "2"), ("x/../../c.h", "3"), ("../_/a.hlsl", "4")];
    let all = [&files[..], &[(outside.to_str().unwrap(), "5")]].concat();
    let working = action(&all, "-I ../../../include").write_to(&folder).unwrap();
    for (name, text) in files {
        assert_eq!(fs::read_to_string(working.join(name)).unwrap(), text);
    }
    assert_eq!(fs::read_dir(root.path()).unwrap().count(), 1);

    let working = action(&[("a.hlsl", "#include \"../../../tried.h\"")], "").write_to(&folder).unwrap();
    assert_eq!(working.ancestors().nth(3), Some(folder.as_path()));
}

#[test]
fn output_flags_are_replaced() {
    let flags = flags::with_own_outputs(&action(&[("a", "")], "-Zi /Fdmine.pdb -Fe log -Fo out -I /Fonts -DA=1"));
    assert_eq!(flags, words("-Zi -Fd kiln-debug/ -I /Fonts -D A=1 -Fo kiln-output.bin"));
}

#[test]
fn old_profiles_are_raised() {
    for (profile, raised, reserves) in
        [("ps_5_0", "ps_6_0", true), ("cs_5_1", "cs_6_0", false), ("rootsig_1_1", "rootsig_1_1", false)]
    {
        let call = LibraryCall::new(&split(&words(&format!("-T {profile}")))).unwrap();
        assert_eq!(call.profile, raised);
        assert_eq!(call.arguments.iter().any(|word| word == "-flegacy-resource-reservation"), reserves);
    }
}
