//! A run on a part of a project costs what that part costs.

use std::time::Duration;

use kiln_engine::{ArchiveError, Project, Watch};

use super::{only_switch, settings, switches};
use crate::support::{Scratch, lints, work};

fn preprocessed(project: &Scratch, command: &str) -> u64 {
    project.summary(command)["executed"]["preprocess"].as_u64().unwrap()
}

fn condition(count: usize, on: usize) -> String {
    only_switch(count, on).join("&&").replace('=', "==")
}

#[test]
fn one_permutation_of_too_many_is_built_and_those_before_it_stay() {
    let Some(project) = switches(62, "") else { return };
    let defines = |on| format!("-D {}", only_switch(62, on).join(" -D "));
    project.kiln("build").exits(2).says("`--used`");
    assert_eq!(preprocessed(&project, &format!("build --where {}", condition(62, 3))), 1);
    project.write("used.txt", format!("a {}", only_switch(62, 61).join(" ")));
    assert_eq!(project.summary("build --used used.txt")["compiled"], 1);
    assert_eq!(work(&project.summary("build --used used.txt")), "");
    for on in [3, 61] {
        assert_eq!(project.extract(&defines(on)), project.reference(&format!("a.hlsl -T ps_6_0 {}", defines(on))));
    }
    project.kiln(&format!("extract {} -o x", defines(4))).exits(2).says("left this permutation out");
    assert!(project.read("build/a.kiln").len() < 20_000);

    project.edit("a.hlsl", "return", "return 1 +");
    project.summary("build --used used.txt --keep-stale");
    project.kiln(&format!("extract {} -o x", defines(3))).exits(2).says("only a stale binary");
    project.summary("build --used used.txt");
    project.kiln(&format!("extract {} -o x", defines(3))).exits(2).says("left this permutation out");
}

#[test]
fn a_few_permutations_do_not_get_a_table_of_millions() {
    let Some(project) = switches(24, "") else { return };
    project.summary(&format!("build --where {}", condition(24, 0)));
    assert!(project.read("build/a.kiln").len() < 20_000);
}

#[test]
fn a_part_and_the_whole_do_not_undo_each_others_work() {
    let Some(project) = switches(6, "") else { return };
    assert_eq!(preprocessed(&project, "check --where F0&&F1&&F2&&F3"), 4);
    assert_eq!(preprocessed(&project, "check"), 60);
    assert_eq!(preprocessed(&project, "check --where !F0"), 0);
    assert_eq!(preprocessed(&project, "check -D F5=1"), 32);
    assert_eq!(preprocessed(&project, "check"), 0);
    project.edit("a.hlsl", "return", "return 1 +");
    assert_eq!(preprocessed(&project, "check --where F0&&F1&&F2&&F3"), 4);
}

#[test]
fn a_shader_that_is_left_out_is_not_even_read() {
    let manifest = "[[shader]]\nfile = '*.hlsl'\nprofile = 'ps_6_0'\naxes = { A = [0, 1] }";
    let source = |value| format!("float4 main() : SV_Target {{ return {value}; }}");
    let files = [("kiln.toml", manifest), ("a.hlsl", &source("1")), ("b.hlsl", &source("A"))];
    let Some(project) = Scratch::with_dxc(&files) else { return };
    for command in ["check", "build"] {
        let summary = project.summary(&format!("{command} --shader a --cache-dir {command}"));
        assert_eq!((&summary["executed"]["preprocess"], lints(&summary)), (&1.into(), Vec::new()), "`b` may read A");
    }
}

#[test]
fn a_stage_that_is_left_out_is_analyzed_as_far_as_it_pairs_with_the_selection() {
    let source = "void vertex(out float4 v : COLOR, out float4 p : SV_Position) { v = A + 2 * B; p = 1; }\n\
                  #if A\n#define NAME OTHER\n#else\n#define NAME COLOR\n#endif\n\
                  float4 pixel(float4 v : NAME) : SV_Target { return v; }";
    let shader = |name, profile| {
        format!(
            "[[shader]]\nname = '{name}'\nfile = 'a.hlsl'\nentry = '{name}'\nprofile = '{profile}'\naxes = {{ A = [0, 1], B = [0, 1] }}\n"
        )
    };
    let manifest =
        shader("vertex", "vs_6_0") + &shader("pixel", "ps_6_0") + "[[pipeline]]\nstages = ['vertex', 'pixel']";
    let project = Scratch::new(&[("kiln.toml", &manifest), ("a.hlsl", source)]);
    assert_eq!(preprocessed(&project, "check --shader pixel --where !A&&B"), 2);
    project.kiln("check --shader pixel --where A&&B").exits(1).says("OTHER");
}

#[test]
fn a_part_gets_the_bytes_that_the_whole_gives_it() {
    // Debug information holds the macros, even of an axis that is not read.
    let rest = "axes = { UNREAD = [1, 2, 3], A = [0, 1] }\nwhere = 'UNREAD > 1'\nargs = ['-Zi', '-Qembed_debug']";
    let Some(project) = Scratch::with_shader("float4 main() : SV_Target { return A; }", "ps_6_0", rest) else { return };
    project.summary("build --where UNREAD==3&&A --cache-dir part");
    let part = project.extract("-D UNREAD=3 -D A=1");
    project.summary("build");
    assert!(project.extract("-D UNREAD=3 -D A=1") == part);
}

#[test]
fn a_watch_publishes_what_is_needed_before_the_rest() {
    let Some(project) = switches(3, "") else { return };
    project.write("used.txt", "a F0=1 F1=1 F2=1");
    project.write(".kiln/asked.txt", "gone X=1\na F0=0 F1=0 F2=0\n");
    let mut watch = Watch::open(&project.root, settings(&project)).unwrap();
    watch.put_needed_first(Some(project.root.join("used.txt")));
    let mut next_round = || {
        let round = watch.next_round(kiln_engine::Session::build);
        let lookups = [[0, 0, 0], [1, 1, 1], [1, 0, 0]].map(|key| project.archive("a").get(&key).err());
        (round.is_partial, round.result.unwrap().compiled, lookups)
    };
    for _ in 0..2 {
        assert_eq!(next_round(), (true, 2, [None, None, Some(ArchiveError::NotBuilt)]));
        assert_eq!(next_round(), (false, 6, [None, None, None]));
        project.edit("a.hlsl", "return", "return 1 +");
        std::thread::sleep(Duration::from_millis(100));
    }
}

#[test]
fn a_watch_keeps_a_shader_with_too_many_permutations_to_those_in_use() {
    let Some(project) = switches(40, "[[shader]]\nfile = 'b.hlsl'\nprofile = 'ps_6_0'") else { return };
    project.write("b.hlsl", "float4 main() : SV_Target { return -1; }");
    project.write("used.txt", format!("a {}", only_switch(40, 1).join(" ")));
    let mut watch = Watch::open(&project.root, settings(&project)).unwrap();
    watch.put_needed_first(Some(project.root.join("used.txt")));
    let build = |session: &mut kiln_engine::Session, project: &Project| session.build(project);
    assert_eq!(watch.next_round(build).result.unwrap().compiled, 1);
    let rest = watch.next_round(build).result.unwrap();
    assert_eq!((rest.permutations, rest.compiled), (2, 1));
    assert!(rest.notes.iter().any(|note| note.contains("`a` has too many permutations")), "{:?}", rest.notes);
}
