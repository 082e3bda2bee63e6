//! Types and deletes at random in real shaders, and asks questions in between.
//!
//! `KILN_TEST_SEED` and `KILN_TEST_EDITS` choose other runs, and `KILN_TEST_PROJECT` names another project's folder.

use std::path::PathBuf;

use fastrand::Rng;
use serde_json::{Value, json};

use super::Session;
use crate::support::{Scratch, env_number, workspace};

const EDITS_PER_COMPARISON: u64 = 8;
const MOST_OPEN_FILES: usize = 6;

#[rustfmt::skip]
const TYPED: &[&str] = &[
    "(", ")", "{", "}", "[", "]", ";", ",", ".", "::", "<", ">", "\"", "/*", "*/", "//", "\\\n", "\n", "\r\n", " ", "#", "é", "🙂",
    "\n#if ", "\n#else\n", "\n#endif\n", "\n#if 0\n", "\n#define ", "\n#undef ", "\n#include \"", "\n#line 7\n", "##",
    "struct ", "namespace ", "template<", "for (", "float3 x", " = ", ".xyzw", "return ", "1",
];

/// One keystroke or paste. Returns the new text, and the byte after the edit.
fn edit(text: &str, rng: &mut Rng) -> (String, usize) {
    let place = |rng: &mut Rng| text.floor_char_boundary(rng.usize(..=text.len()));
    let stretch = |start: usize, rng: &mut Rng| start..text.floor_char_boundary(start + [1, 1, 5, 40][rng.usize(..4)]);
    let start = place(rng);
    let (removed, typed) = match rng.u8(..3) {
        0 => (stretch(start, rng), ""),
        1 => (start..start, TYPED[rng.usize(..TYPED.len())]),
        _ => (start..start, &text[stretch(place(rng), rng)]),
    };
    ([&text[..removed.start], typed, &text[removed.end..]].concat(), start + typed.len())
}

impl Session {
    /// The errors and warnings, each with its place, its name and the lines of its message.
    fn published(&mut self) -> Vec<String> {
        self.client.wait_for_check();
        let all = self.client.diagnostics.iter().flat_map(|(file, all)| all.iter().map(move |it| (file, it)));
        let show = |(file, it): (&String, &Value)| {
            let line = it["range"]["start"]["line"].as_u64().unwrap() + 1;
            format!("{file}:{line} {} {} {}", it["severity"], it["code"], it["message"].as_str().unwrap())
        };
        let mut shown: Vec<String> = all.filter(|(_, it)| it["severity"].as_u64().unwrap() <= 2).map(show).collect();
        shown.sort();
        shown
    }

    /// Compares them with those of `kiln check --dead-code` on a copy of the project that has the same texts.
    fn compare_with(&mut self, copy: &Scratch, when: &str) {
        self.client.texts.iter().for_each(|(name, text)| copy.write(name, text));
        let mut published = self.published();
        for expected in copy.kiln("check --dead-code --json").json()["diagnostics"].as_array().unwrap() {
            let (label, severity) = (&expected["labels"][0], if expected["severity"] == "error" { 1 } else { 2 });
            let place =
                format!("{}:{}", label["file"].as_str().unwrap_or("kiln.toml"), label["line"].as_u64().unwrap_or(1));
            let start = format!("{place} {severity} {} {}", expected["name"], expected["message"].as_str().unwrap());
            // A message spells out the first eight shaders.
            let occurrences = expected["occurrences"].as_array().unwrap().iter().take(8);
            let mut parts = Vec::from_iter(expected["help"].as_array().unwrap());
            parts.extend(occurrences.flat_map(|it| [&it["shader"], &it["condition"]]));
            let is_it =
                |it: &String| it.starts_with(&start) && parts.iter().all(|part| it.contains(part.as_str().unwrap()));
            let found = published.iter().position(is_it);
            published.remove(found.unwrap_or_else(|| panic!("{when}, the editor lacks {expected}: {published:#?}")));
        }
        assert_eq!(published, [""; 0], "{when}, only the editor has these");
    }
}

#[test]
fn the_server_never_fails_and_ends_up_with_the_diagnostics_of_a_check() {
    let (seed, edits) = (env_number("KILN_TEST_SEED", 1), env_number("KILN_TEST_EDITS", 48));
    let folder = std::env::var_os("KILN_TEST_PROJECT").map(PathBuf::from);
    let [project, copy] = [(); 2].map(|()| {
        let project = Scratch::new(&[]);
        project.copy_from(folder.as_ref().unwrap_or(&workspace().join("examples/pbr")));
        // The example keeps just enough groups to get early checks.
        folder.is_none().then(|| project.edit("kiln.toml", "FOG = [0, 1]", "FOG = [1]"));
        project
    });
    let mut rng = Rng::with_seed(seed);
    let is_source = |name: &String| [".hlsl", ".hlsli", ".h"].iter().any(|end| name.ends_with(end));
    let mut files: Vec<String> = project.tree("").into_keys().filter(is_source).collect();
    // The long files are the ones that shaders read.
    files.sort_by_key(|name| std::cmp::Reverse(project.read(name).len()));
    files.truncate(MOST_OPEN_FILES);
    let mut session = Session::of(project, Value::Null);
    files.iter().for_each(|file| session.client.open(file));
    let originals = session.client.texts.clone();

    for number in 1..=edits {
        let file = &files[rng.usize(..files.len())];
        // Most mistakes are mended soon, or one early fault would hide all others.
        for (name, original) in originals.iter().filter(|_| rng.u8(..3) > 0) {
            if session.client.text(name) != *original {
                session.client.set_text(name, original.clone());
            }
        }
        let (text, cursor) = edit(&session.client.text(file), &mut rng);
        let elsewhere = text.floor_char_boundary(rng.usize(..=text.len()));
        session.client.set_text(file, text);
        let is_last = number % EDITS_PER_COMPARISON == 0 || number == edits;
        // The others may wait for the check, and would leave none to be overtaken by the next edit.
        let quick = ["completion", "signatureHelp", "documentSymbol"];
        let slow = ["hover", "definition", "prepareRename", "references", "rename"];
        for method in quick.iter().chain(slow.iter().filter(|_| is_last)) {
            for offset in [cursor, elsewhere] {
                let more = json!({ "newName": "renamed", "context": { "includeDeclaration": true } });
                let answer = session.client.ask(method, session.client.place_at(file, offset), more);
                assert!(answer.is_ok() || method.contains("ename"), "seed {seed}, edit {number}, {method}: {answer:?}");
            }
        }
        if is_last {
            session.compare_with(&copy, &format!("with seed {seed}, after edit {number}"));
        }
    }
}
