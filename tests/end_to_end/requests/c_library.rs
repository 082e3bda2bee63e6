//! The C library, from C++: the program in `tests/c/`, and the example.

use std::path::{Path, PathBuf};

use crate::support::{KILN, Ran, Scratch, workspace};

/// The shader that the program's threads ask for, in as many versions as it edits it through. One is broken.
const VERSIONS: [&str; 5] = ["A + 2 * B", "A * 7", "A + oops", "B - 9", "A + 2 * B /* again */"];

const MANIFEST: &str = "pack = 'zstd'\n[[target]]\nname = 'dx'\n[[target]]\nname = 'vk'\nargs = ['-spirv']\n\
                        [[shader]]\nfile = 'edited.hlsl'\nprofile = 'ps_6_0'\naxes = { A = [0, 1], B = [0, 1, 2] }\ntargets = ['dx']\n\
                        [[shader]]\nfile = 'described.hlsl'\nprofile = 'ps_6_0'\n";

/// The program, built with AddressSanitizer on Linux. A Windows build has no C++ compiler, so `.ci/run` makes it first.
fn test_program(project: &Scratch) -> Option<PathBuf> {
    let libraries = std::path::absolute(Path::new(KILN).with_file_name("deps")).unwrap();
    if cfg!(windows) {
        let built = libraries.join("c-library-test.exe");
        return (cfg!(target_env = "gnu"))
            .then(|| crate::support::present(Some(built), "the C++ test (see .ci/run)"))?;
    }
    let sources =
        ["main", "arguments", "reflection", "threads"].map(|name| workspace().join(format!("tests/c/{name}.cpp")));
    let mut compile = project.command(crate::support::program("c++")?);
    compile.args("-std=c++17 -g -fsanitize=address -Wall -Wextra -pedantic -Werror -pthread -o test".split(' '));
    compile.args(sources).arg("-I").arg(workspace().join("capi/include")).arg("-L").arg(&libraries).arg("-lshaderkiln");
    Ran::of(compile.arg(format!("-Wl,-rpath,{}", libraries.display()))).succeeds();
    Some(project.root.join("test"))
}

#[test]
fn threads_that_ask_during_edits_get_the_bytes_of_a_cold_build() {
    let edited = "#include \"value.hlsli\"\nfloat4 main() : SV_Target { return VALUE; }";
    let described = std::fs::read_to_string(workspace().join("tests/c/described.hlsl")).unwrap();
    let worker = std::path::absolute(KILN).unwrap();
    let step = format!("['-spirv']\n[[target.step]]\nname = 'txt'\ncommand = [{worker:?}, 'inspect', '{{input}}']");
    let files = [
        ("kiln.toml", &*MANIFEST.replace("['-spirv']", &step)),
        ("edited.hlsl", edited),
        ("described.hlsl", &described),
    ];
    let Some(project) = Scratch::with_dxc(&files) else { return };
    let Some(program) = test_program(&project) else { return };
    for (version, value) in VERSIONS.iter().enumerate().rev() {
        for name in ["value.hlsli".into(), format!("expected/{version}.hlsli")] {
            project.write(&name, format!("#define VALUE ({value})\n"));
        }
        project.kiln(&format!("build --cache-dir cold/{version}"));
        let archive = project.archive("dx/edited");
        for key in crate::loading::permutations(archive.axes()) {
            project
                .write(&format!("expected/{version}-{}-{}.bin", key[0], key[1]), archive.get(&key).unwrap_or_default());
        }
    }
    let ran = Ran::of(project.command(program).arg(worker).arg(VERSIONS.len().to_string())).succeeds();
    assert!(ran.stdout.contains("all checks hold"), "{}", ran.stdout);
}

#[test]
fn the_header_is_c99_and_goes_with_a_generated_one() {
    let Some(project) = Scratch::with_shader("void main() {}", "ps_6_0", "") else { return };
    let Some(compiler) = cfg!(unix).then(|| crate::support::program("cc")).flatten() else { return };
    project.summary("build");
    project.write("shaderkiln.h", std::fs::read(workspace().join("capi/include/shaderkiln.h")).unwrap());
    project.write("main.c", "#include \"shaderkiln.h\"\n#include \"build/a.h\"\n");
    project.run(compiler, "-std=c99 -Wall -Wextra -pedantic -Werror -fsyntax-only main.c").succeeds();
}

#[test]
#[cfg(target_os = "linux")]
fn the_example_shows_an_edit_without_a_restart_and_ships_what_it_used() {
    use std::io::{BufRead, BufReader};
    use std::process::Stdio;

    let (Some(cmake), Some(driver)) = (crate::support::program("cmake"), crate::support::lavapipe()) else { return };
    let has_vulkan =
        crate::support::present(Some("/usr/include/vulkan/vulkan.h".into()), "vulkan.h (run .ci/install-tools)");
    let (Some(_), Some(project)) = (has_vulkan, Scratch::with_dxc(&[])) else { return };
    project.copy_from(&workspace().join("examples/on-demand"));
    let built = format!("BUILT={}", Path::new(KILN).parent().unwrap().display());
    let install = workspace().join("cmake/install.cmake");
    Ran::of(project.command(&cmake).args(["-D", "PREFIX=prefix", "-D", &built, "-P"]).arg(install)).succeeds();
    let prefix = format!("-DCMAKE_PREFIX_PATH={}", project.root.join("prefix").display());
    let flags = ["-DCMAKE_CXX_FLAGS=-Wall -Wextra -Werror", "-DCMAKE_EXE_LINKER_FLAGS=-s"];
    Ran::of(project.command(&cmake).args(["-B", "out", &prefix]).args(flags)).succeeds();
    project.run(&cmake, "--build out").succeeds();

    let start = |arguments: &[&str]| {
        let mut command = project.command(project.root.join("out/on_demand"));
        command.env("VK_ICD_FILENAMES", driver.with_file_name("../share/vulkan/icd.d/lvp_icd.x86_64.json"));
        let mut child = command.args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (output, (sender, lines)) = (BufReader::new(child.stdout.take().unwrap()), std::sync::mpsc::channel());
        std::thread::spawn(move || output.lines().map_while(Result::ok).try_for_each(|line| sender.send(line)));
        (child, move || lines.recv_timeout(std::time::Duration::from_secs(60)).unwrap())
    };
    let (mut game, next_line) = start(&["shaders", "used.txt"]);
    assert_eq!(next_line(), "results: 1 4 9 16");
    project.edit("shaders/series.hlsl", "thread + 1", "thread + 2");
    assert_eq!(next_line(), "results: 4 9 16 25");
    project.edit("shaders/series.hlsl", "thread + 2", "thread + oops");
    assert!(next_line().contains("series.hlsl(5,26): error"));
    assert_eq!(next_line(), "keeping the last good shader");
    project.edit("shaders/series.hlsl", "oops", "3");
    assert_eq!(next_line(), "results: 9 16 25 36");
    assert!(game.wait().unwrap().success());

    assert_eq!(project.summary("build shaders --used used.txt")["permutations"], 1);
    std::fs::remove_file(project.root.join("shaders/series.hlsl")).unwrap();
    let (mut shipped, next_line) = start(&["shaders/build/shaders.kilnpack"]);
    assert_eq!(next_line(), "results: 9 16 25 36");
    assert!(shipped.wait().unwrap().success());
}
