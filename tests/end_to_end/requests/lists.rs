//! An edit of a list costs the rows that it adds, and gives what a cold run gives.

use fastrand::Rng;
use serde_json::Value;

use crate::support::{Scratch, env_number, manifest};

#[test]
fn only_a_new_row_is_preprocessed() {
    let source = "float4 main() : SV_Target {\n#ifdef EXTRA\nreturn -1;\n#endif\nreturn A + 8 * B; }";
    let project = Scratch::new(&[("a.hlsl", source), ("kiln.toml", &manifest("ps_6_0", "permutations = 'rows.txt'"))]);
    let mut rows: Vec<String> = (0..40).map(|row| format!("A={} B={}", row % 8, row / 8)).collect();
    let check = |rows: &[String]| {
        project.write("rows.txt", rows.join("\n"));
        let summary = project.summary("check");
        assert_eq!(summary["slices"], rows.len());
        summary["executed"]["preprocess"].as_u64().unwrap()
    };
    assert_eq!(check(&rows), 40);
    for (place, row) in [(40, "A=0 B=9"), (0, "B=3 A=77"), (20, "A=1 B=1 EXTRA")] {
        rows.insert(place, row.into());
        assert_eq!(check(&rows), 1, "{row}");
    }
    rows.reverse();
    rows.truncate(30);
    assert_eq!(check(&rows), 0);
    project.edit("kiln.toml", "permutations", "where = 'A != 77'\npermutations");
    assert_eq!(project.summary("check")["executed"]["preprocess"], 0);
}

/// Its macros are read in an order, and under conditions, that differ from row to row.
const TANGLED: &str = "float4 main() : SV_Target { float v = SEED;\n\
    #if defined(A) && X\n#if B == 1\nv += 1;\n#elif defined(C)\nv += missing;\n#endif\n\
    #elif D\nv += D;\n#ifdef E\nv *= 3;\n#endif\n#else\n#ifdef B\nv -= 5;\n#endif\n#endif\nreturn v; }";

/// All of a summary that does not depend on the cache. A condition may be put in other words.
fn findings(summary: &Value) -> String {
    let diagnostics = summary["diagnostics"].as_array().unwrap().iter();
    let diagnostics: Vec<_> = diagnostics.map(|it| (&it["message"], &it["occurrences"][0]["count"])).collect();
    format!("{} {} {} {diagnostics:?}", summary["permutations"], summary["slices"], summary["failed"])
}

#[test]
fn random_edits_of_a_list_give_what_a_cold_check_gives() {
    let mut random = Rng::with_seed(env_number("KILN_TEST_SEED", 1));
    let rest = "permutations = 'rows.txt'\naxes = { X = [0, 1] }";
    let project = Scratch::new(&[("kiln.toml", &manifest("ps_6_0", rest))]);
    let (mut rows, mut seed) = (vec![String::from("A")], 0);
    for edit in 0..env_number("KILN_TEST_EDITS", 80) {
        match random.u8(..8) {
            0 | 1 if rows.len() > 1 => rows.truncate(random.usize(1..rows.len())),
            2 => random.shuffle(&mut rows),
            3 => seed += 1,
            _ => {
                let words = ["A", "B=1", "B=2", "C", "D=0", "D=2", "E", "TYPO"];
                let mut row: Vec<&str> = words.into_iter().filter(|_| random.u8(..3) == 0).collect();
                row.dedup_by_key(|word| word.as_bytes()[0]);
                rows.insert(random.usize(..=rows.len()), format!("{{}} {}", row.join(" ")));
            }
        }
        project.write("rows.txt", rows.join("\n"));
        // Only some groups take the line with the seed.
        project.write("a.hlsl", TANGLED.replace("SEED", "0").replace("v -= 5", &format!("v -= {seed}")));
        let selection = random.choice(["", "", "--where X"]).unwrap();
        let run =
            |cache: &str| findings(&project.kiln(&format!("check --json {selection} --cache-dir {cache}")).json());
        assert_eq!(run("warm"), run(&format!("cold{edit}")), "after edit {edit}: {rows:?}");
    }
}
