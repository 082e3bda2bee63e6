//! What only Windows does: its DXC, its file sharing, its paths and its processes.

use std::fs::{self, File};
use std::os::windows::fs::OpenOptionsExt;
use std::process::Stdio;
use std::time::Duration;

use kiln_engine::{Project, Session, Settings};

use crate::support::{KILN, Scratch, manifest, wait_until};

const SHADER: &str = "float4 main() : SV_Target { return 1; }\n";
const SHARE_READ: u32 = 1;

#[test]
fn dxil_is_signed() {
    let Some(project) = Scratch::with_dxc(&[("kiln.toml", &manifest("ps_6_0", "")), ("a.hlsl", SHADER)]) else {
        return;
    };
    assert_eq!(project.kiln("build").succeeds().stderr, "");
    assert_ne!(project.extract("")[4..20], [0; 16]);
}

#[test]
fn an_output_is_replaced_once_its_reader_lets_go() {
    let Some(project) = Scratch::with_dxc(&[("kiln.toml", &manifest("ps_6_0", "")), ("a.hlsl", SHADER)]) else {
        return;
    };
    project.summary("build");
    let before = project.read("build/a.kiln");
    let held = File::options().read(true).share_mode(SHARE_READ).open(project.root.join("build/a.kiln")).unwrap();
    project.edit("a.hlsl", "1", "2");
    project.kiln("build").exits(2).says("another program may be holding it open");
    assert_eq!(project.read("build/a.kiln"), before);

    let mut build = project.command(KILN).arg("build").stdout(Stdio::null()).spawn().unwrap();
    let is_partial = |entry: fs::DirEntry| entry.file_name().to_string_lossy().starts_with(".kiln-partial-");
    wait_until("it tries", || fs::read_dir(project.root.join("build")).unwrap().flatten().any(is_partial));
    std::thread::sleep(Duration::from_millis(100));
    drop(held);
    assert!(build.wait().unwrap().success());
    assert_ne!(project.read("build/a.kiln"), before);
}

#[test]
fn sources_outputs_and_the_cache_may_have_long_paths() {
    let Some(project) = Scratch::with_dxc(&[]) else { return };
    let deep = ["a folder with a long name, é"; 12].join("/");
    project.write(&format!("{deep}/kiln.toml"), manifest("ps_6_0", ""));
    project.write(&format!("{deep}/a.hlsl"), "#include \"../b.hlsli\"\n");
    project.write(&format!("{deep}/../b.hlsli"), SHADER);
    for compiled in [1, 0] {
        assert_eq!(project.summary(&format!("build '{deep}' --stamp s --depfile d"))["compiled"], compiled);
    }
    assert!(project.read(&format!("{deep}/build/a.kiln")).starts_with(b"KILN"));
    assert!(project.text("d").contains("b.hlsli") && !project.text("d").contains('?'));
}

#[test]
fn a_compiler_ends_with_a_killed_kiln() {
    let mut project = Scratch::new(&[("kiln.toml", &manifest("ps_6_0", "")), ("a.hlsl", SHADER)]);
    project.write("dxc.cmd", "@call :hang >\"%~dp0held\"\r\n:hang\r\n@goto hang\r\n");
    project.compiler = Some(project.root.join("dxc.cmd"));
    let mut build = project.command(KILN).arg("build").spawn().unwrap();
    let held = project.root.join("held");
    let is_free = || File::options().read(true).share_mode(0).open(&held).is_ok();
    wait_until("the compiler runs", || held.exists());
    assert!(!is_free());
    build.kill().unwrap();
    build.wait().unwrap();
    wait_until("the compiler has ended", is_free);
}

#[test]
fn a_device_cannot_name_an_output() {
    for name in ["aux", "shaders/CON.ps", "com1", "what?"] {
        let project =
            Scratch::new(&[("kiln.toml", &manifest("ps_6_0", &format!("name = '{name}'"))), ("a.hlsl", SHADER)]);
        project.kiln("check").exits(2).says("cannot be a name on Windows");
    }
}

#[test]
fn another_compiler_on_the_path_rebuilds_nothing() {
    let Some(project) = Scratch::with_dxc(&[("kiln.toml", &manifest("ps_6_0", "")), ("a.hlsl", SHADER)]) else {
        return;
    };
    project.summary("build");
    project.write("sdk/dxcompiler.dll", "another");
    project.write("sdk/dxil.dll", "another");
    let mut build = project.command(KILN);
    build.args(["build", "--json"]).env("PATH", project.root.join("sdk"));
    assert_eq!(crate::support::Ran::of(&mut build).succeeds().json()["compiled"], 0);
}

#[test]
fn clearing_leaves_no_source_in_a_database_that_another_process_has_mapped() {
    let source = format!("{SHADER}{}", "// a secret\n".repeat(20_000));
    let project = Scratch::new(&[("kiln.toml", &manifest("ps_6_0", "")), ("a.hlsl", &source)]);
    project.summary("check");
    let loaded = Project::load(&project.root).unwrap();
    let mut session = Session::open(&loaded, Settings::default()).unwrap();
    session.check(&loaded).unwrap();
    let has_source = |name| project.read(name).windows(8).any(|window| window == b"a secret");
    assert!(has_source(".kiln/cache.db"));
    project.kiln("cache clear").succeeds();
    assert!(!has_source(".kiln/cache.db") && !has_source(".kiln/cache.db-wal"));
}
