//! Kiln as a step of Make, Ninja and CMake.

#[cfg(unix)]
use std::{fs, path::Path, time::Duration, time::SystemTime};

use crate::support::{KILN, Scratch, dxc_library, manifest, program, workspace};

#[cfg(unix)]
const FOLDER: &str = "my shaders #1 $x";

/// Moves every file into the past, so that the next edit is newer however coarse the clock is.
#[cfg(unix)]
fn age(project: &Scratch) {
    let past = SystemTime::now() - Duration::from_secs(100);
    for entry in walkdir::WalkDir::new(project.root.join(FOLDER)) {
        fs::File::open(entry.unwrap().path()).unwrap().set_modified(past).unwrap();
    }
}

#[cfg(unix)]
fn reruns_only_when_needed(tool: &Path, file: &str, rules: &str) {
    let Some(project) = Scratch::with_dxc(&[(file, rules)]) else { return };
    let path = |name: &str| format!("{FOLDER}/{name}");
    project.write(&path("kiln.toml"), manifest("ps_6_0", "include = ['first', 'second']"));
    project.write(&path("a.hlsl"), "#include <b c.h>\nfloat4 main() : SV_Target { return B; }\n");
    project.write(&path("first/unrelated.h"), "");
    project.write(&path("second/b c.h"), "#define B 1\n");
    project.write("run.sh", format!("exec '{KILN}' build '{FOLDER}' --depfile out/d.d --stamp 'out/a stamp'\n"));
    let builds = |compiled: u32| {
        let output = project.run(tool, "").succeeds().stdout;
        assert!(output.contains(&format!("{compiled} compiled")), "{output}");
        age(&project);
        let output = project.run(tool, "").succeeds().stdout;
        assert!(!output.contains("compiled"), "{output}");
    };
    // The tools compare with the time that the last run ended, which may be this very tick of the clock.
    let after_stamp = |name: &str| {
        let later = SystemTime::now();
        fs::File::open(project.root.join(path(name))).unwrap().set_modified(later).unwrap();
    };
    builds(1);
    project.edit(&path("second/b c.h"), "1", "2");
    after_stamp("second/b c.h");
    builds(1);
    project.write(&path("first/b c.h"), "#define B 3\n");
    after_stamp("first");
    builds(1);
    fs::remove_file(project.root.join(path("first/b c.h"))).unwrap();
    builds(0);
    project.edit(&path("kiln.toml"), "ps_6_0", "ps_6_1");
    after_stamp("kiln.toml");
    builds(1);
    project.write(&path("second/b c.h"), "#error broken\n");
    after_stamp("second/b c.h");
    for _ in 0..2 {
        assert_ne!(project.run(tool, "").code, Some(0));
    }
}

#[cfg(unix)]
#[test]
fn make_reruns_only_when_needed() {
    let Some(make) = program("make") else { return };
    reruns_only_when_needed(&make, "Makefile", "out/a\\ stamp:\n\tsh run.sh\n-include out/d.d\n");
}

#[cfg(unix)]
#[test]
fn ninja_reruns_only_when_needed() {
    let Some(ninja) = program("ninja") else { return };
    let rules = "rule kiln\n  command = sh run.sh\n  depfile = out/d.d\n  deps = gcc\nbuild out/a$ stamp: kiln\n";
    reruns_only_when_needed(&ninja, "build.ninja", rules);
}

/// The tool runs in `work`, and the shaders are beside that. `rules` gets the spelling of the generated header.
#[cfg(unix)]
fn one_run_follows_a_generated_header(tool: &Path, file: &str, rules: fn(&str, &str) -> String) {
    for (folder, is_absolute) in [("work/made", false), ("made", false), ("work/made", true)] {
        let Some(project) = Scratch::with_dxc(&[]) else { return };
        project.write("shaders/kiln.toml", manifest("ps_6_0", &format!("include = ['../{folder}']")));
        project.write("shaders/a.hlsl", "#include <b.h>\nfloat main() : SV_Target { return B; }\n");
        project.write("work/b.in", "#define B 1\n");
        project.write(&format!("{folder}/unrelated.h"), "");
        let header = match folder.strip_prefix("work/") {
            _ if is_absolute => project.root.canonicalize().unwrap().join(folder).display().to_string(),
            Some(inside) => inside.to_owned(),
            None => format!("../{folder}"),
        };
        let build = format!("'{KILN}' build ../shaders --out-dir out --stamp out/stamp --depfile out/d");
        project.write(&format!("work/{file}"), rules(&format!("{header}/b.h"), &build));
        let run = || project.run(tool, "-C work").succeeds().stdout;
        assert!(run().contains("1 compiled"));
        // The first run has made the cache beside the manifest, which counts as a change.
        run();
        project.write("work/b.in", "#define B 2\n");
        let input = fs::File::open(project.root.join("work/b.in")).unwrap();
        input.set_modified(SystemTime::now()).unwrap();
        assert!(run().contains("1 compiled"), "{header}");
    }
}

#[cfg(unix)]
#[test]
fn one_run_of_ninja_follows_a_generated_header() {
    let Some(ninja) = program("ninja") else { return };
    one_run_follows_a_generated_header(&ninja, "build.ninja", |header, build| {
        let header = header.replace(' ', "$ ");
        format!(
            "rule copy\n  command = cp $in $out\nrule kiln\n  command = {build}\n  depfile = out/d\n  deps = gcc\n\
             build {header}: copy b.in\nbuild out/stamp: kiln || {header}\n"
        )
    });
}

#[cfg(unix)]
#[test]
fn one_run_of_make_follows_a_generated_header() {
    let Some(make) = program("make") else { return };
    one_run_follows_a_generated_header(&make, "Makefile", |header, build| {
        let header = header.replace(' ', "\\ ");
        format!("out/stamp: | {header}\n\t{build}\n{header}: b.in\n\tcp b.in '$@'\n-include out/d\n")
    });
}

#[cfg(unix)]
#[test]
fn make_can_show_ask_and_touch_without_a_build() {
    let Some(make) = program("make") else { return };
    let Some(project) = Scratch::with_shader("float main() : SV_Target { return 1; }", "ps_6_0", "") else { return };
    project.write("s.cfg", "a.hlsl -T ps");
    let rules = format!(
        "out/stamp: a.hlsl\n\t+'{KILN}' build --stamp $@ --depfile out/d --trace trace.json\n\
         others:\n\t+'{KILN}' shadermake -p DXIL -c s.cfg -o blobs -B --compiler \"$$KILN_DXC\"\n\
         \t+'{KILN}' init new\n\t+'{KILN}' cache clear\n\t+'{KILN}' slice a.hlsl -T ps_6_0\n"
    );
    project.write("Makefile", rules);
    let before = project.tree("");
    assert!(project.run(&make, "-n out/stamp others").succeeds().stdout.contains("SV_Target"));
    project.run(&make, "--no-print-directory -j2 --dry-run").succeeds();
    assert_eq!(project.run(&make, "-q").exits(1).stderr, "");
    assert!(project.tree("") == before);

    project.run(&make, "-t").succeeds();
    project.run(&make, "-q").succeeds();
    assert_eq!(project.tree("").len(), before.len() + 1);

    let built = project.run(&make, "-B --no-print-directory -Otarget -I include X=n").succeeds();
    assert!(built.stdout.contains("1 compiled"));
    let before = project.tree("");
    project.run(&make, "-B -n out/stamp others").succeeds();
    assert!(project.tree("") == before);
}

#[test]
fn a_path_that_no_depfile_can_name_makes_the_rule_always_run() {
    let source = "#include \"a=b.h\"\nvoid main() {}\n";
    let project = Scratch::new(&[("kiln.toml", &manifest("ps_6_0", "")), ("a.hlsl", source), ("a=b.h", "")]);
    project.kiln("check --depfile d.d").succeeds().says("will always run");
    assert!(project.text("d.d").starts_with("build/a.kiln:") && project.text("d.d").contains("kiln-always-runs:"));
    project.kiln("check --stamp a.hlsl").exits(2).says("not an empty file");
}

#[test]
#[cfg_attr(windows, ignore = "needs cmake, ninja and cc")]
fn the_cmake_example_builds_and_loads_a_shader() {
    the_cmake_example_works_with("Ninja", "ninja");
}

#[cfg(unix)]
#[test]
fn the_cmake_example_works_with_makefiles() {
    the_cmake_example_works_with("Unix Makefiles", "make");
}

fn the_cmake_example_works_with(generator: &str, tool: &str) {
    let (Some(cmake), Some(_), Some(_)) = (program("cmake"), program(tool), program("cc")) else { return };
    let Some(project) = Scratch::with_dxc(&[]) else { return };
    project.copy_from(&workspace().join("examples/cmake"));
    project.run(&cmake, &format!("-G '{generator}' -B 'out dir' '-DKILN={KILN}'")).succeeds();
    let build = || project.run(&cmake, "--build 'out dir'").succeeds().stdout;
    assert!(build().contains("4 compiled"));
    assert!(!build().contains("Building"));
    let loaded = project.run(project.root.join("out dir/load"), "'out dir/shaders/tint.kiln'").succeeds();
    assert!(loaded.stdout.contains("DXBC"));
    assert!(project.text("out dir/shaders/kiln.d").contains("dxcompiler"));
    project.edit("shaders/tint.hlsli", "0.5", "0.25");
    let output = build();
    assert!(output.contains("2 compiled") && !output.contains("Building C"), "{output}");
}

/// Projects run ShaderMake in two ways: by a variable that its CMake file resets, and by the name of its target.
#[test]
#[cfg_attr(windows, ignore = "needs cmake, ninja and cc")]
fn one_line_of_cmake_puts_kiln_in_shadermakes_place() {
    let (Some(cmake), Some(_), Some(_)) = (program("cmake"), program("ninja"), program("cc")) else { return };
    let game = r#"
        cmake_minimum_required(VERSION 3.15)
        project(Game C)
        include("${SWAP}" OPTIONAL)
        add_subdirectory(tool)
        set(flags -p DXIL -c "${CMAKE_SOURCE_DIR}/s.cfg" -B --compiler "${DXC}")
        add_custom_target(by_path ALL COMMAND ${SHADERMAKE_PATH} ${flags} -o one DEPENDS ${SHADERMAKE_PATH} VERBATIM)
        add_custom_target(by_name ALL COMMAND ShaderMake ${flags} -o two DEPENDS ShaderMake by_path VERBATIM)"#;
    let tool = r#"
        cmake_minimum_required(VERSION 3.15)
        project(ShaderMake C)
        add_executable(ShaderMake main.c)
        set(SHADERMAKE_PATH no-such-program CACHE INTERNAL "")"#;
    let files = [
        ("CMakeLists.txt", game),
        ("tool/CMakeLists.txt", tool),
        ("tool/main.c", "int main(void) { return 1; }"),
        ("s.cfg", "a.hlsl -T ps -D A={0,1}"),
        ("a.hlsl", "float4 main() : SV_Target { return A; }"),
    ];
    for variable in ["CMAKE_PROJECT_INCLUDE", "SWAP"] {
        let (Some(project), Some(dxc)) = (Scratch::with_dxc(&files), dxc_library()) else { return };
        let swap = workspace().join("cmake/KilnShaderMake.cmake");
        let settings = format!("'-DKILN={KILN}' '-DDXC={}' '-D{variable}={}'", dxc.display(), swap.display());
        project.run(&cmake, &format!("-G Ninja -B 'out dir' {settings}")).succeeds();
        let build = || project.run(&cmake, "--build 'out dir'").succeeds().stdout;
        // Both use one cache, so the second finds the first's compiles.
        assert_eq!(build().matches("2 compiled").count(), 1);
        assert_eq!(Vec::from_iter(project.tree("out dir/one").into_keys()), ["a.dxil"]);
        assert_eq!(project.tree("out dir/one"), project.tree("out dir/two"));

        project.run(&cmake, "-B 'out dir'").succeeds();
        project.edit("a.hlsl", "return A", "return A + 2");
        assert_eq!(build().matches("2 compiled").count(), 1);
        assert_eq!(project.tree("out dir/one"), project.tree("out dir/two"));
        assert!(project.kiln("why 'out dir'").succeeds().stdout.contains("`main` in a.hlsl changed: 2 slices"));
    }
}

#[cfg(unix)]
mod jobserver {
    use std::io::{Read, Write};

    use super::*;
    use crate::support::{Ran, dxc_executable};

    const BUILD: &str = "build -j 6 --compiler ./tools/dxc --timeout 60";

    /// Its compiler logs the start and end of each slice's compile, and the first waits for a second.
    fn project() -> Option<Scratch> {
        let text = manifest("ps_6_0", "axes = { A = [1, 2, 3, 4, 5, 6] }");
        let project = Scratch::with_dxc(&[("kiln.toml", &text), ("a.hlsl", "float main() : SV_Target { return A; }")])?;
        let (log, dxc) = (project.root.join("log"), dxc_executable()?);
        let script = format!(
            "#!/bin/sh\nlog='{}'\n[ -e slice.hlsl ] || log=/dev/null\necho + >> \"$log\"\n\
             while [ $(grep -c + \"$log\") = 1 ]; do sleep 0.05; done\n\
             '{}' \"$@\"\nstatus=$?\necho - >> \"$log\"\nexit $status\n",
            log.display(),
            dxc.display()
        );
        project.script("tools/dxc", &script);
        Some(project)
    }

    fn most_at_once(project: &Scratch) -> Option<i32> {
        let step = |running: &mut i32, line| {
            *running += if line == "+" { 1 } else { -1 };
            Some(*running)
        };
        project.text("log").lines().scan(0, step).max()
    }

    #[test]
    fn makes_pipe_limits_the_compiles() {
        let (Some(make), Some(project)) = (program("make"), project()) else { return };
        project.write("Makefile", format!("all:\n\t+'{KILN}' {BUILD}\n"));
        let ran = project.run(make, "-j2").succeeds();
        assert!(!ran.stderr.contains("jobserver"), "{}", ran.stderr);
        assert_eq!(most_at_once(&project), Some(2));
    }

    #[test]
    fn a_fifo_limits_the_compiles_and_gets_its_token_back() {
        let (Some(mkfifo), Some(project)) = (program("mkfifo"), project()) else { return };
        project.run(mkfifo, "../fifo").succeeds();
        let mut fifo = fs::File::options().read(true).write(true).open(project.root.join("../fifo")).unwrap();
        fifo.write_all(b"+").unwrap();
        let mut command = project.command(KILN);
        command.env_remove("CARGO_MAKEFLAGS").env("MAKEFLAGS", "-j2 --jobserver-auth=fifo:../fifo");
        Ran::of(command.args(BUILD.split(' '))).succeeds();
        assert_eq!(most_at_once(&project), Some(2));
        fifo.write_all(b"!").unwrap();
        let mut left = [0; 8];
        let length = fifo.read(&mut left).unwrap();
        assert_eq!(&left[..length], b"+!");
    }
}
