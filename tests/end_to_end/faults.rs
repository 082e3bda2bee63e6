//! Whatever stops a build, the next one is right and keeps what was finished.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::process::CommandExt;
use std::process::{Child, Stdio};
use std::time::Instant;

use crate::support::{KILN, Ran, Scratch, dxc_executable, manifest, program, wait_until};

const SHADER: &str = "RWBuffer<float> result;\n[numthreads(1, 1, 1)] void main() { result[0] = N * 0.5; }\n";
const COMPILES: u64 = 6;

fn project() -> Option<Scratch> {
    dxc_executable()?;
    let manifest = manifest("cs_6_0", "loose = true\naxes = { N = [101, 102, 103, 104, 105, 106] }");
    Scratch::with_dxc(&[("a.hlsl", SHADER), ("kiln.toml", &manifest)])
}

/// Its compiler runs `trouble` first for the permutation `N = 104`, as long as the file `troubled` exists.
fn troubled_project(trouble: &str) -> Option<Scratch> {
    let mut project = project()?;
    let root = shlex::try_quote(project.root.to_str().unwrap()).unwrap();
    project.wrap_dxc(
        "dxc",
        &format!("root={root}\nif [ -e \"$root/troubled\" ] && grep -qs 104 slice.hlsl; then {trouble}; fi"),
    );
    project.write("troubled", "");
    project.compiler = Some(project.root.join("dxc"));
    Some(project)
}

fn clean_outputs(project: &Scratch) -> BTreeMap<String, Vec<u8>> {
    let _ = fs::remove_dir_all(project.root.join("clean"));
    project.summary("build --cache-dir clean/cache --out-dir clean/out");
    project.tree("clean/out")
}

/// Ends the trouble, builds, and returns how many compiles that took.
#[track_caller]
fn recover(project: &Scratch) -> u64 {
    let _ = fs::remove_file(project.root.join("troubled"));
    let compiled = project.summary("build")["compiled"].as_u64().unwrap();
    assert!(project.tree("build") == clean_outputs(project));
    compiled
}

/// In a group of its own, as a shell starts a command, and with Ctrl-C not ignored.
fn start(project: &Scratch, arguments: &[&str]) -> Child {
    let mut command = project.command("env");
    command.args(["--default-signal=INT", KILN]).args(arguments).env("TMPDIR", project.root.join("temporary"));
    fs::create_dir_all(project.root.join("temporary")).unwrap();
    command.process_group(0).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap()
}

/// Every process that a build starts inherits its environment.
#[track_caller]
fn assert_no_process_is_left(project: &Scratch) {
    let mark = format!("TMPDIR={}", project.root.join("temporary").display());
    let is_ours = |process: fs::DirEntry| {
        fs::read(process.path().join("environ"))
            .is_ok_and(|all| all.split(|&byte| byte == 0).any(|one| one == mark.as_bytes()))
    };
    wait_until("all processes ended", || !fs::read_dir("/proc").unwrap().flatten().any(is_ours));
}

#[test]
fn a_hundred_kills_at_random_moments_leave_nothing_wrong() {
    let Some(project) = project() else { return };
    let versions = ["0.5", "1.5"].map(|factor| {
        let text = SHADER.replace("0.5", factor);
        project.write("a.hlsl", &text);
        (text, clean_outputs(&project))
    });
    let (mut random, mut kills, mut partial) = (fastrand::Rng::with_seed(9), 0, 0);
    let began = Instant::now();
    project.summary("build");
    let mut longest = began.elapsed();
    for (text, expected) in versions.iter().cycle() {
        project.write("a.hlsl", text);
        // With no cache the kill may hit its creation; with an emptied one, a log that is being folded in.
        match random.u8(..4) {
            0 => {}
            1 => drop(project.kiln("cache clear").succeeds()),
            _ => fs::remove_dir_all(project.root.join(".kiln")).unwrap(),
        }
        let mut build = start(&project, &["build"]);
        std::thread::sleep(longest.mul_f64(random.f64()));
        build.kill().unwrap();
        if build.wait().unwrap().success() {
            longest = longest.mul_f64(0.99);
            continue;
        }
        let summary = project.summary("build");
        assert!(project.tree("build") == *expected, "after kill {kills}");
        assert!(!summary["notes"].to_string().contains("cache"), "{summary}");
        partial += u32::from((1..COMPILES).contains(&summary["compiled"].as_u64().unwrap()));
        kills += 1;
        if kills == 100 {
            break;
        }
    }
    assert!(partial > 0, "no kill fell between two compiles");
    assert_no_process_is_left(&project);
}

#[test]
fn a_signal_keeps_the_finished_compiles_and_ends_the_compiler_with_its_children() {
    // Ctrl-C goes to the whole group, and `kill` to one process.
    for signal in ["-s INT -- -", "-s TERM ", "-s KILL "] {
        let Some(project) = troubled_project("touch \"$root/waiting\"; sleep 1000") else { return };
        let mut build = start(&project, &["build", "-j", "2"]);
        let is_stuck =
            || project.root.join("waiting").exists() && project.summary("cache stats")["compiles"] == COMPILES - 1;
        wait_until("all but one compile finished", is_stuck);
        project.run("sh", &format!("-c 'kill {signal}{}'", build.id())).succeeds();
        assert!(!build.wait().unwrap().success());
        assert_no_process_is_left(&project);
        assert_eq!(project.tree("temporary").len(), 0);
        assert_eq!(recover(&project), 1);
    }
}

#[test]
fn a_compiler_that_crashes_hangs_or_writes_nothing_fails_one_job_and_leaves_a_reproducer() {
    for (trouble, message) in
        [("kill -SEGV $$", "crashed"), ("sleep 1000", "stopped after"), ("exit 0", "produced nothing")]
    {
        let Some(project) = troubled_project(trouble) else { return };
        let timeout = if message == "stopped after" { "3" } else { "600" };
        let output = start(&project, &["build", "--json", "--timeout", timeout]).wait_with_output().unwrap();
        let summary: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
        assert_eq!((output.status.code(), &summary["failed"]), (Some(1), &1.into()), "{summary}");
        assert!(summary["diagnostics"][0]["message"].as_str().unwrap().contains(message), "{summary}");
        assert_no_process_is_left(&project);
        project.extract("-D N=103");

        let reproducer = project.tree(".kiln/reproducers");
        let (name, command) = reproducer.iter().find(|(name, _)| name.ends_with("command.txt")).unwrap();
        let arguments = std::str::from_utf8(command).unwrap().strip_prefix("dxc ").unwrap();
        let mut again = project.command(dxc_executable().unwrap());
        again.current_dir(project.root.join(".kiln/reproducers").join(name).parent().unwrap());
        Ran::of(again.args(shlex::split(arguments).unwrap()).arg("-Fo").arg(project.root.join("again.bin"))).succeeds();

        assert_eq!(recover(&project), 1);
        assert_eq!(project.read("again.bin"), project.extract("-D N=104"));
    }
}

#[test]
fn a_source_saved_during_the_build_is_caught_by_the_next() {
    let Some(project) = troubled_project("sed -i s/0.5/1.5/ \"$root/a.hlsl\"") else { return };
    project.summary("build");
    assert_eq!(recover(&project), COMPILES);
}

#[test]
fn a_header_that_the_compiler_reads_in_place_cannot_poison_the_cache() {
    let Some(mut project) = project() else { return };
    let header = project.root.join("far.h").display().to_string();
    project.write("far.h", SHADER);
    project.write("a.hlsl", format!("#include \"{header}\"\n"));
    project.edit("kiln.toml", "loose", "slice = false\nloose");
    project.write("troubled", "");
    let root = project.root.display();
    project.wrap_dxc("dxc", &format!("[ -e '{root}/troubled' ] && [ -e a.hlsl ] && sed -i s/0.5/1.5/ '{header}'"));
    project.compiler = Some(project.root.join("dxc"));
    project.kiln("build").exits(1).says("far.h` changed during the build");
    project.write("far.h", SHADER);
    assert_eq!(recover(&project), COMPILES);
}

#[test]
fn a_compiler_replaced_during_the_build_is_not_taken_for_the_old_one() {
    let Some(project) = troubled_project("mv \"$root/dxc\" \"$root/old\"; mv \"$root/new\" \"$root/dxc\"") else {
        return;
    };
    project.wrap_dxc("new", "set -- -Od \"$@\"");
    project.kiln("build -j 1").exits(1).says("changed during the build");
    fs::rename(project.root.join("old"), project.root.join("dxc")).unwrap();
    assert!(recover(&project) > 0);
}

#[test]
fn four_processes_share_one_cache_and_one_output_folder() {
    let Some(project) = project() else { return };
    for factor in ["0.5", "1.5", "2.5"] {
        project.write("a.hlsl", SHADER.replace("0.5", factor));
        let builds = [(); 4].map(|()| start(&project, &["build", "--json"]));
        project.kiln("cache gc --max-size 1GB").succeeds();
        for output in builds.map(|build| build.wait_with_output().unwrap()) {
            assert!(output.status.success() && !String::from_utf8_lossy(&output.stdout).contains("cache"));
        }
        assert_eq!(recover(&project), 0);
    }
}

/// Runs a shell script with these mounts. Permissions would not stop a test that runs as root.
fn with_mounts(project: &Scratch, mounts: &str, script: &str) -> Option<Ran> {
    let mut command = project.command(program("bwrap")?);
    command.args(["--dev-bind", "/", "/"]).args(mounts.split(' ').map(|word| match word.strip_prefix("./") {
        Some(name) => project.root.join(name).into_os_string(),
        None => word.into(),
    }));
    Some(Ran::of(command.args(["sh", "-c", script]).env("KILN", KILN)))
}

#[test]
fn a_read_only_cache_still_serves_what_it_has() {
    let Some(project) = project() else { return };
    project.summary("build");
    project.edit("kiln.toml", "106", "106, 107");
    let before = project.tree(".kiln");
    let Some(ran) = with_mounts(&project, "--ro-bind ./.kiln ./.kiln", "\"$KILN\" build --json") else { return };
    assert_eq!(ran.succeeds().says("cannot write the cache").json()["compiled"], 1);
    assert!(project.tree("build") == clean_outputs(&project) && project.tree(".kiln") == before);
}

#[test]
fn a_full_disk_costs_a_warning_for_the_cache_and_an_error_for_the_outputs() {
    let Some(project) = project() else { return };
    // From no room at all to room for a part of the new compiles.
    for room in [0, 36, 70, 110] {
        project.write("a.hlsl", SHADER);
        let old = clean_outputs(&project);
        let script = format!(
            "k() {{ \"$KILN\" build --cache-dir disk/cache \"$@\"; }}
             k --out-dir disk/out >/dev/null 2>&1 && sed -i s/0.5/1.5/ a.hlsl || exit 9
             head -c {room}K /dev/zero >disk/spare; cat /dev/zero >disk/ballast 2>/dev/null; rm disk/spare
             k >/dev/null || exit 8
             cp -r build during
             cat /dev/zero >>disk/ballast 2>/dev/null
             k --out-dir disk/out >/dev/null; [ $? = 2 ] || exit 7
             cp -r disk/out kept
             rm disk/ballast; sed -i s/1.5/0.5/ a.hlsl; k --json; sed -i s/0.5/1.5/ a.hlsl
             k --out-dir disk/out >/dev/null && cp -r disk/out after"
        );
        let Some(ran) = with_mounts(&project, "--size 4000000 --tmpfs ./disk", &script) else { return };
        let summary = ran.succeeds().says("cannot write the cache").says("No space left").json();
        assert_eq!(summary["compiled"], 0, "the compiles from before are kept");
        let new = clean_outputs(&project);
        assert!(project.tree("during") == new && project.tree("kept") == old && project.tree("after") == new);
        ["during", "kept", "after"].iter().for_each(|name| fs::remove_dir_all(project.root.join(name)).unwrap());
    }
}

#[test]
fn a_damaged_database_never_gives_a_wrong_output() {
    let Some(project) = project() else { return };
    let expected = clean_outputs(&project);
    let intact = project.read("clean/cache/cache.db");
    project.write(".kiln/cache.db", &intact[..intact.len() / 3]);
    project.kiln("build").succeeds().says("moved it to");
    assert_eq!(project.read(".kiln/cache.db.damaged"), intact[..intact.len() / 3]);

    let mut random = fastrand::Rng::with_seed(3);
    for round in 0..15 {
        let mut bytes = intact.clone();
        // The header holds the format's version, and a higher one is not damage.
        (0..1 << (round / 2)).for_each(|_| bytes[random.usize(100..intact.len())] = random.u8(..));
        [".kiln", "build"].iter().for_each(|name| fs::remove_dir_all(project.root.join(name)).unwrap());
        project.write(".kiln/cache.db", bytes);
        project.summary("build");
        assert!(project.tree("build") == expected, "round {round}");
    }
}

#[test]
fn a_newer_database_is_left_untouched_by_every_command() {
    let Some(project) = project() else { return };
    project.summary("build");
    let mut newer = project.read(".kiln/cache.db");
    const USER_VERSION: usize = 60;
    newer[USER_VERSION..][..4].copy_from_slice(&99u32.to_be_bytes());
    project.write(".kiln/cache.db", &newer);
    for (command, code) in
        [("build", 0), ("check", 0), ("cache stats", 2), ("cache gc --max-size 1", 2), ("cache clear", 2)]
    {
        project.kiln(command).exits(code).says("written by a newer Shaderkiln");
        assert!(project.read(".kiln/cache.db") == newer);
    }
}
