//! `kiln shadermake`, `kiln import` and `kiln init`. Most tests stand for a defect of ShaderMake.

use crate::support::{Ran, Scratch, contains, dxc_library};

const SHADER: &str = "float4 main() : SV_Target { return A; }\n";

fn entries(blob: &[u8]) -> Vec<(String, Vec<u8>)> {
    let (mut rest, mut entries) = (blob.strip_prefix(b"NVSP").unwrap(), Vec::new());
    while !rest.is_empty() {
        let length = |at: usize| u32::from_le_bytes(rest[at..at + 4].try_into().unwrap()) as usize;
        let (key, after) = rest[8..].split_at(length(0));
        let (data, after) = after.split_at(length(4));
        entries.push((String::from_utf8(key.into()).unwrap(), data.into()));
        rest = after;
    }
    entries
}

fn keys(blob: &[u8]) -> Vec<String> {
    entries(blob).into_iter().map(|entry| entry.0).collect()
}

fn project(config: &str) -> Option<Scratch> {
    Scratch::with_dxc(&[("s.cfg", config), ("a.hlsl", SHADER)])
}

fn make(scratch: &Scratch, flags: &str) -> Ran {
    let words = shlex::split(&format!("shadermake -p DXIL -c s.cfg -o out {flags}")).unwrap();
    Ran::of(scratch.command(crate::support::KILN).args(words).arg("--compiler").arg(dxc_library().unwrap()))
}

#[track_caller]
fn compiles(ran: Ran, count: usize) {
    let printed = ran.succeeds().stdout;
    assert!(if count == 0 { printed.is_empty() } else { printed.contains(&format!(" {count} compiled")) }, "{printed}");
}

#[test]
fn outputs_have_shadermakes_names_and_layout() {
    let config = "\u{feff}// x\r\n#if 0\r\nno\r\n#else\r\na.hlsl -T ps -D A=1 -D A2={1,2} -D A_B=1\r\n#endif\r\n";
    let Some(scratch) = project(config) else { return };
    compiles(make(&scratch, "-bBH --header"), 1);
    let name = if cfg!(windows) { "a_82218DE5" } else { "a_0762462C" };
    let blob = scratch.read("out/a.dxil");
    assert_eq!(keys(&blob), ["A=1 A2=1 A_B=1", "A=1 A2=2 A_B=1"]);
    assert_eq!(entries(&blob)[0].1, scratch.read(&format!("out/{name}.dxil")));
    let header = scratch.text(&format!("out/{name}.dxil.h")).replace('\r', "");
    assert!(header.starts_with(&format!("// {{A2=1 A=1 A_B=1}}\nconst uint8_t g_{name}_dxil[] = {{\n    68,88,")));
    assert!(header.ends_with(",\n};\n") && (133..=136).contains(&header.lines().nth(2).unwrap().len()));
    assert_eq!(scratch.root.join("out").read_dir().unwrap().count(), 6);
    compiles(make(&scratch, "-bBH --header"), 0);
    compiles(make(&scratch, "-b --force"), 1);
}

#[test]
fn flags_are_tracked() {
    let Some(scratch) = project("a.hlsl -T ps") else { return };
    for flags in ["-b -D A=1", "-b -D A=2", "-b -D A=2 -O0"] {
        compiles(make(&scratch, flags), 1);
    }
}

#[test]
fn includes_are_followed_however_they_are_written() {
    let Some(scratch) = project("a.hlsl -T ps") else { return };
    scratch.write("a.hlsl", format!("\u{feff}#include \"b.h\"\r\n#if 0\r\n#include \"no.h\"\r\n#endif\r\n{SHADER}"));
    scratch.write("b.h", "#pragma once\r\n# include \"c.h\"\r\n");
    for value in [1, 2] {
        scratch.write("c.h", format!("#pragma once\n#include \"b.h\"\n#define A {value}\n"));
        compiles(make(&scratch, "-b"), 1);
        compiles(make(&scratch, "-b"), 0);
    }
}

#[test]
fn a_blob_stays_whole_when_a_loose_file_is_lost() {
    let Some(scratch) = project("a.hlsl -T ps -D A={0,1}") else { return };
    compiles(make(&scratch, "-b -B"), 2);
    let loose = scratch.root.join(if cfg!(windows) { "out/a_5A7E4D8F.dxil" } else { "out/a_277D96FC.dxil" });
    std::fs::remove_file(&loose).unwrap();
    compiles(make(&scratch, "-b -B"), 0);
    assert!(loose.exists());
    assert_eq!(keys(&scratch.read("out/a.dxil")), ["A=0", "A=1"]);
}

#[test]
fn a_failure_leaves_no_partial_blob_and_fails_again() {
    let Some(scratch) = project("a.hlsl -T ps -D A={0,oops}\na.hlsl -T ps -D A=1 -s _good") else { return };
    for _ in 0..2 {
        make(&scratch, "-B --continue").exits(1).says("oops");
        assert!(!scratch.root.join("out/a.dxil").exists());
        assert_eq!(keys(&scratch.read("out/a_good.dxil")), ["A=1"]);
    }
}

#[test]
fn output_kinds_combine_freely() {
    let Some(scratch) = project("a.hlsl -T ps -D A={0,1}") else { return };
    compiles(make(&scratch, "--header -B"), 2);
    assert_eq!(keys(&scratch.read("out/a.dxil")).len(), 2);
    scratch.write("s.cfg", "a.hlsl -T ps -s _bare");
    compiles(make(&scratch, "-B -H -D A=5"), 1);
    compiles(make(&scratch, "-B -H -D A=5"), 0);
    assert!(scratch.read("out/a_bare.dxil").starts_with(b"DXBC"));
    assert!(scratch.text("out/a_bare.dxil.h").contains("g_a_bare_dxil[]"));
}

#[test]
fn bad_configs_get_a_place_and_write_nothing() {
    for (line, message) in [
        ("a.hlsl -T ps -D A={0,1", "has no `}`"),
        ("a.hlsl -T ps -D A={0,{1,2}}", "groups do not nest"),
        ("a.hlsl -T ps // note", "neither an option"),
        ("a.hlsl", "no profile"),
        ("#ifndef A", "only directives"),
        ("a.hlsl -T ps {,-DA=1}", "without defines"),
        ("a.hlsl -T ps -o x/../../up", "leads out"),
        ("a.hlsl -T ps -s /../../up", "cannot be the name"),
    ] {
        let scratch = Scratch::new(&[("s.cfg", &format!("\n{line}\n"))]);
        scratch.kiln("shadermake -p DXIL -c s.cfg -o out -B --compiler s.cfg").exits(1).says("s.cfg:2").says(message);
        assert!(!scratch.root.join("out").exists());
    }
    Scratch::new(&[]).kiln("shadermake --bogus").exits(1).says("no option `--bogus`");
    assert!(Scratch::new(&[]).kiln("shadermake -h").succeeds().stdout.contains("--binaryBlob"));
}

#[test]
fn import_keeps_the_permutations_and_overwrites_nothing() {
    let config = "a.hlsl -T ps -D A={0,1} {,-DB=1} -D C='\\\\'\n\
                  a.hlsl -T ps -m 6_6 -D A=1\na.hlsl -T ps -m 6_6 -D A=2 -DB=3\n";
    let scratch = Scratch::new(&[("s.cfg", config), ("a.hlsl", SHADER)]);
    scratch.kiln("import s.cfg -p SPIRV -I . -D G").succeeds();
    assert!(scratch.text("kiln.toml").contains("axes = { A = [0, 1], B = [\"undefined\", 1] }"));
    assert!(scratch.text("kiln.toml").contains("permutations = [\n    { A = 1 },\n    { A = 2, B = 3 },\n]"));
    assert_eq!(scratch.summary("check")["permutations"], 6);
    scratch.kiln("import s.cfg").exits(2).says("already exists");
}

#[test]
fn imported_names_follow_the_paths_and_not_the_order_of_the_lines() {
    let mut lines = [
        "near/a.hlsl -T ps",
        "far/a.hlsl -T ps",
        "a.hlsl -T ps",
        "a.hlsl -T ps -m 6_6",
        "b.hlsl -T ps",
        "b.hlsl -T ps -O 1",
    ];
    let tables = |lines: &[&str]| {
        let files = ["near/a.hlsl", "far/a.hlsl", "a.hlsl", "b.hlsl"].map(|name| (name, SHADER));
        let scratch = Scratch::new(&[&files[..], &[("s.cfg", &lines.join("\n"))]].concat());
        scratch.kiln("import s.cfg").succeeds();
        assert_eq!(scratch.summary("check -D A=1")["permutations"], 6);
        scratch
            .text("kiln.toml")
            .split("[[shader]]")
            .map(|table| table.trim().to_owned())
            .collect::<std::collections::BTreeSet<_>>()
    };
    let forwards = tables(&lines);
    lines.reverse();
    assert_eq!(tables(&lines), forwards);
    for name in ["near/a", "far/a", "a_ps_6_5", "a_ps_6_6"] {
        assert!(forwards.iter().any(|table| table.starts_with(&format!("name = \"{name}\""))), "{name}: {forwards:?}");
    }
}

#[test]
fn init_passes_check_and_overwrites_nothing() {
    let scratch = Scratch::new(&[("example.hlsl", "mine")]);
    scratch.kiln("init").succeeds();
    assert_eq!(scratch.summary("check")["permutations"], 2);
    assert_eq!(scratch.text("example.hlsl"), "mine");
    scratch.kiln("init").exits(2).says("already exists");
}

#[cfg(unix)]
mod with_a_stub {
    use super::*;

    /// Its output is its arguments, one to a line.
    const STUB: &str = "#!/bin/sh\nfor word; do case $last in -Fo|-o) out=$word;; esac; last=$word; done\n\
        printf '%s\\n' \"$@\" > \"$out\"\n";
    const FXC: &str = "shadermake -p DXBC -c s.cfg -o out -B --compiler stub";

    fn stubbed(config: &str) -> Scratch {
        let scratch = Scratch::new(&[("s.cfg", config), ("a.hlsl", SHADER)]);
        scratch.script("stub", STUB);
        scratch
    }

    #[test]
    fn a_define_stays_one_word() {
        let scratch = stubbed("a.hlsl -T ps -D \"A=1 + 2\"\na.hlsl -T lib -s _lib");
        compiles(scratch.kiln(&format!("{FXC} -X/Ni")), 1);
        let words = String::from_utf8(entries(&scratch.read("out/a.dxbc")).remove(0).1).unwrap();
        assert!(words.contains("\n-T\nps_5_0\n-E\nmain\n-D\nA=1 + 2\n-O3\n/Ni\n/"), "{words}");
        compiles(scratch.kiln(&format!("{FXC} --slang -p SPIRV")), 2);
        assert!(scratch.text("out/a_lib.spirv").starts_with("-profile\nlib_6_5\n-target\nspirv\n-o\n"));
    }

    #[test]
    fn the_compiler_and_every_possible_include_are_tracked() {
        let scratch = stubbed("a.hlsl -T ps");
        scratch.write("a.hlsl", "\u{feff}#include \"b.h\"\r\n#if 0\r\n# include <absent.h>\r\n#endif\r\nimport m.n_o;");
        let edited_stub = format!("{STUB}\n");
        let edits = [
            ("b.h", "#include \"a.hlsl\""),
            ("b.h", ""),
            ("absent.h", ""),
            ("m/n-o.slang", ""),
            ("stub", &edited_stub),
        ];
        for (file, text) in edits {
            scratch.write(file, text);
            compiles(scratch.kiln(&format!("{FXC} --slang")), 1);
            compiles(scratch.kiln(&format!("{FXC} --slang")), 0);
        }
    }

    #[test]
    fn it_starts_through_path_and_keeps_absolute_sources_inside() {
        let scratch = stubbed("");
        scratch.write("s.cfg", format!("\"{}\" -T ps -s \"-x;\"", scratch.root.join("a.hlsl").display()));
        let folder = std::path::Path::new(crate::support::KILN).parent().unwrap();
        compiles(Ran::of(scratch.command("kiln").env("PATH", folder).args(FXC.split(' ')).arg("-H")), 1);
        assert!(scratch.text("out/a-x;.dxbc.h").contains(" g_a_x__dxbc[]"));
    }
}

#[test]
fn a_config_may_end_its_lines_in_a_bare_cr() {
    let shader = "float4 main() : SV_Target { return 1; }";
    let config = "// two shaders\ra.hlsl -T ps\rb.hlsl -T ps\r";
    let Some(scratch) = Scratch::with_dxc(&[("a.hlsl", shader), ("b.hlsl", shader), ("s.cfg", config)]) else { return };
    make(&scratch, "--binary").succeeds();
    assert!(["out/a.dxil", "out/b.dxil"].iter().all(|name| scratch.read(name).starts_with(b"DXBC")));
}

#[test]
fn permutations_with_the_same_code_share_a_pdb_without_a_warning() {
    let Some(scratch) = project("a.hlsl -T ps -D A={0,1} -D UNREAD={0,1}") else { return };
    compiles(make(&scratch, "-b --PDB"), 4);
    assert_eq!(scratch.tree("out/PDB").len(), 2);
    assert_eq!(make(&scratch, "-b --PDB").succeeds().stderr, "");
}

#[test]
fn the_cache_can_live_elsewhere_and_explains_each_config() {
    let Some(scratch) = project("a.hlsl -T ps -D A={0,1}") else { return };
    scratch.write("b.hlsl", SHADER.replace('A', "A + 2"));
    scratch.write("other.cfg", "b.hlsl -T ps -D A=1");
    let run_both = |first, second| {
        compiles(make(&scratch, "-B --cache-dir kept/.kiln"), first);
        compiles(make(&scratch, "-B --cache-dir kept/.kiln -c other.cfg"), second);
    };
    run_both(2, 1);
    assert_eq!(Vec::from_iter(scratch.tree("out").into_keys()), ["a.dxil", "b.dxil"]);
    scratch.edit("a.hlsl", "return A", "return A + 5");
    scratch.edit("b.hlsl", "2", "3");
    run_both(2, 1);
    for place in ["kept", "--cache-dir kept/.kiln"] {
        assert_eq!(
            scratch.kiln(&format!("why {place}")).succeeds().stdout,
            "`main` in a.hlsl changed: 2 slices of a for dxil\n`main` in b.hlsl changed: 1 slice of b for dxil\n"
        );
    }
    run_both(0, 0);
    assert_eq!(scratch.kiln("why kept").succeeds().stdout, "the last build had nothing to do\n");
    assert_eq!(scratch.kiln("cache stats kept --json").succeeds().json()["compiles"], 6);
    scratch.kiln("why out").exits(2).says("kiln.toml");
}

#[test]
fn the_cache_is_never_in_the_output_folder() {
    let Some(scratch) = project("a.hlsl -T ps -D A=1") else { return };
    let holds_source = |folder| scratch.tree(folder).values().any(|bytes| contains(bytes, SHADER));
    compiles(make(&scratch, "-b --cache-dir out/.kiln"), 1);
    assert!(holds_source("out"));
    // Release 0.1.0 kept it there by default, and it moves with its compiles.
    compiles(make(&scratch, "-b"), 0);
    assert!(!holds_source("out") && holds_source(".kiln"));

    scratch.write("game/made/s.cfg", "../../a.hlsl -T ps -D A=1");
    compiles(make(&scratch, "-b -c game/made/s.cfg -o game"), 0);
    assert!(!holds_source("game"));
}
