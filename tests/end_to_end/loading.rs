//! Getting a permutation's binary at run time: from C and C++, from Rust, and from loose files.

use std::fs;

use kiln_engine::{ArchiveError, Axis};

use crate::support::{Scratch, dxc_executable, manifest, program, workspace};

const SOURCE: &str = "float4 main() : SV_Target { return A; }\n";
const STRICT: &str = "-Wall -Wextra -pedantic -Werror";
const PRELUDE: &str = r#"
#include <assert.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
static unsigned char bytes[1 << 25];
static size_t load(const char *path) {
    FILE *file = fopen(path, "rb");
    size_t size = fread(bytes, 1, sizeof bytes, file);
    fclose(file);
    return size;
}
"#;

/// Builds and runs it as C99 and as C++. False if there are no compilers.
pub fn run_c(project: &Scratch, source: &str) -> bool {
    run_c_with(project, source, "")
}

pub fn run_c_with(project: &Scratch, source: &str, flags: &str) -> bool {
    let (Some(c), Some(cpp)) = (program("cc"), program("c++")) else { return false };
    project.write("main.c", format!("{PRELUDE}{source}"));
    for (compiler, language) in [(cpp, "-x c++ -std=c++11"), (c, "-std=c99")] {
        project.run(compiler, &format!("{language} {STRICT} main.c -o main {flags}")).succeeds();
        project.run(project.root.join("main"), "").succeeds();
    }
    true
}

pub fn permutations(axes: &[Axis]) -> Vec<Vec<usize>> {
    axes.iter().fold(vec![Vec::new()], |keys, axis| {
        keys.iter().flat_map(|key| (0..axis.values.len()).map(move |value| [key, &[value][..]].concat())).collect()
    })
}

/// Compares C with Rust for every permutation, and Rust with DXC itself for one in `step`.
fn check_example(project: &Scratch, step: usize) {
    project.summary("build");
    for (shader, flags) in [("pbr_vs", "-T vs_6_0 -E VSMain"), ("pbr_ps", "-T ps_6_0 -E PSMain")] {
        let archive = project.archive(shader);
        let (mut keys, mut expected) = (String::new(), Vec::new());
        for (number, key) in permutations(archive.axes()).iter().enumerate() {
            let values =
                || archive.axes().iter().zip(key).map(|(axis, &value)| (&axis.name, axis.values[value].as_deref()));
            let names = values().map(|(axis, value)| format!("kiln_{shader}_{axis}_{},", value.unwrap_or("undefined")));
            keys += &format!("{{{}}},\n", names.collect::<String>());
            let defines: String = values().filter_map(|(axis, value)| Some(format!(" -D {axis}={}", value?))).collect();
            if defines.contains("PASS_DEPTH") && defines.contains("ALPHA_BLEND") {
                assert_eq!(archive.get(key), Err(ArchiveError::Excluded));
                expected.push(4);
                continue;
            }
            let binary = archive.get(key).unwrap();
            if number % step == 0 {
                assert!(binary == project.reference(&format!("pbr.hlsl -I include {flags}{defines}")), "{defines}");
            }
            expected.push(0);
            expected.extend(binary);
        }
        let source = format!(
            r#"#include "build/pbr_vs.h"
            #include "build/pbr_ps.h"
            static const kiln_{shader}_key keys[] = {{{keys}}};
            int main(void) {{
                size_t index, size = load("build/{shader}.kiln");
                FILE *out = fopen("loaded.bin", "wb");
                for (index = 0; index < sizeof keys / sizeof *keys; ++index) {{
                    KilnBinary binary = kiln_{shader}_find(bytes, size, keys[index]);
                    fputc(binary.status, out);
                    if (binary.data) fwrite(binary.data, 1, binary.size, out);
                }}
                return fclose(out);
            }}
            "#
        );
        assert!(!run_c(project, &source) || project.read("loaded.bin") == expected);
    }
}

pub fn example() -> Option<Scratch> {
    dxc_executable()?;
    let project = Scratch::with_dxc(&[])?;
    project.copy_from(&workspace().join("examples/pbr"));
    Some(project)
}

#[test]
#[cfg_attr(windows, ignore = "needs cc")]
fn c_and_rust_load_what_dxc_makes_of_each_permutation() {
    let Some(project) = example() else { return };
    project.edit("kiln.toml", "[0, 1]", "[1]");
    project.edit("kiln.toml", "[1, 3, 5]", "[3]");
    project.edit("kiln.toml", "\"SHADING_UNLIT\", \"SHADING_STANDARD\", ", "");
    check_example(&project, 1);
}

#[test]
#[ignore = "builds the whole example"]
fn c_and_rust_load_the_whole_example() {
    let Some(project) = example() else { return };
    check_example(&project, 97);
}

#[test]
#[cfg_attr(windows, ignore = "needs cc")]
fn headers_take_any_name_and_outlast_edits_to_code() {
    let axes = r#"axes = { A = [1, -1], errno = ["NULL"], class = ["a+b", "a-b"], key = [0], "é" = [0], "è" = [0], T = ['"<script>*/??/"', 'x\', "'\"'"] }"#;
    let names = ["a-b", "a_b", "1 <script>'*??", "plain"];
    let shader = |name| manifest("ps_6_0", &format!("name = \"{name}\"\n{}", if name == "plain" { "" } else { axes }));
    let top = "defines = { A = 1 }\n[[target]]\nname = 'dx'\n[[target]]\nname = 'other dx'\n";
    let text = format!("{top}{}", names.map(shader).concat());
    let Some(project) = Scratch::with_dxc(&[("kiln.toml", &text), ("a.hlsl", SOURCE)]) else { return };
    project.summary("build");
    let mut includes = String::new();
    for (number, path) in names.iter().flat_map(|name| ["dx", "other dx"].map(|to| format!("{to}/{name}"))).enumerate()
    {
        let header = project.text(&format!("build/{path}.h"));
        assert!(!header.contains("<script>") && !header.contains("??") && !header.contains('\\'));
        project.write(&format!("{number}.h"), header);
        includes += &format!("#include \"{number}.h\"\n").repeat(2);
    }
    let main = r#"int main(void) {
        kiln_dx_plain_key key = {0};
        size_t size = load("build/dx/plain.kiln");
        return kiln_dx_plain_find(bytes, size, key).status;
    }
    "#;
    run_c(&project, &(includes + main));

    let modified = || project.root.join("build/dx/a-b.h").metadata().unwrap().modified().unwrap();
    let before = modified();
    project.edit("a.hlsl", "return A", "return 7");
    assert_ne!(project.summary("build")["compiled"], 0);
    assert_eq!(modified(), before);
}

#[test]
#[cfg_attr(windows, ignore = "needs cc")]
fn the_lookup_refuses_other_axes_bad_keys_and_damage() {
    let text = manifest("ps_6_0", "axes = { A = [1, 2, 3] }");
    let Some(project) = Scratch::with_dxc(&[("kiln.toml", &text), ("a.hlsl", SOURCE)]) else { return };
    project.summary("build --where A!=1");
    project.edit("kiln.toml", "1, 2, 3", "3, 2, 1");
    project.summary("build --out-dir other");
    let source = r#"#include "build/a.h"
    int main(void) {
        kiln_a_key key = {kiln_a_A_3}, left_out = {kiln_a_A_1}, bad = {(kiln_a_A)3};
        size_t at, size = load("other/a.kiln");
        assert(kiln_a_find(bytes, size, key).status == KILN_MISMATCH);
        size = load("build/a.kiln");
        assert(kiln_a_find(bytes, size, key).status == KILN_OK);
        assert(kiln_a_find(bytes, size, left_out).status == KILN_NOT_BUILT);
        assert(kiln_a_find(bytes, size, bad).status == KILN_BAD_KEY);
        for (at = 0; at < size; ++at) {
            KilnBinary binary;
            assert(kiln_a_find(bytes, at, key).status == KILN_DAMAGED);
            bytes[at] ^= 0xFF;
            binary = kiln_a_find(bytes, size, key);
            assert(!binary.data || (const unsigned char *)binary.data + binary.size <= bytes + size);
            bytes[at] ^= 0xFF;
        }
        return 0;
    }
    "#;
    run_c(&project, source);
}

#[test]
fn loose_files_follow_the_manifest() {
    let text = manifest("ps_6_0", "loose = true\naxes = { A = [1, 2], B = ['../x', 'y', 'Y'] }");
    let Some(project) = Scratch::with_dxc(&[("kiln.toml", &text), ("a.hlsl", SOURCE)]) else { return };
    let folder = project.root.join("build/a.loose");
    let names = || -> std::collections::BTreeSet<String> {
        folder.read_dir().unwrap().map(|entry| entry.unwrap().file_name().to_string_lossy().to_lowercase()).collect()
    };
    project.summary("build");
    assert_eq!(names().len(), 6);
    assert_eq!(project.read("build/a.loose/A-2.B-___x.dxil"), project.extract("-D A=2 -D B=../x"));

    let modified = || folder.join("A-1.B-___x.dxil").metadata().unwrap().modified().unwrap();
    let before = modified();
    project.edit("kiln.toml", "[1, 2]", "[1]");
    project.summary("build");
    assert_eq!((names().len(), modified()), (3, before));
    fs::remove_dir_all(&folder).unwrap();
    project.summary("build");
    assert_eq!(names().len(), 3);
    project.edit("kiln.toml", "loose = true", "");
    project.summary("build");
    assert!(!folder.exists());
}

#[test]
fn too_many_loose_files_are_refused_before_any_work() {
    let axes: String = (0..30).map(|axis| format!("X{axis} = [0, 1]\n")).collect();
    let text = manifest("ps_6_0", &format!("loose = true\n[shader.axes]\n{axes}"));
    Scratch::new(&[("kiln.toml", &text)]).kiln("build").exits(2).says("the limit is 10000");
}
