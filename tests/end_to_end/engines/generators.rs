//! Programs that print a part of the manifest.

use super::{PLAIN, names};
use crate::support::Scratch;

/// It prints a shader for each source, with the macros that the source's `// row` lines give. Each run adds to `runs`.
const SCRIPT: &str = r#"echo >>runs
for file in shaders/*.hlsl; do
    printf '[[shader]]\nfile = "%s"\nprofile = "ps_6_0"\npermutations = [' "$file"
    sed -n 's/^.. row \(.*\)/{ \1 },/p' "$file"
    echo ']'
done
"#;
const MANIFEST: &str = "[[generator]]\ncommand = ['sh', 'entries.sh']\ninputs = ['shaders/**/*.hlsl']\n";
const SOURCE: &str = "// row N = 1\nfloat4 main() : SV_Target { return N; }\n";

fn project() -> Option<Scratch> {
    Scratch::with_dxc(&[("kiln.toml", MANIFEST), ("entries.sh", SCRIPT), ("shaders/a.hlsl", SOURCE)])
}

/// How often the generator ran for a build, and how many compiles that took.
fn build(project: &Scratch, flags: &str) -> (usize, u64) {
    project.write("runs", "");
    let compiled = project.summary(&format!("build {flags}"))["compiled"].as_u64().unwrap();
    (project.read("runs").len(), compiled)
}

#[test]
fn it_runs_again_only_when_an_input_has_changed() {
    let Some(project) = project() else { return };
    assert_eq!(build(&project, ""), (1, 1));
    project.write("shaders/notes.txt", "");
    assert_eq!(build(&project, ""), (0, 0));

    project.edit("shaders/a.hlsl", "float4 main", "// row N = 2\nfloat4 main");
    project.summary("check");
    assert_eq!(build(&project, ""), (0, 1));
    assert!(project.kiln("why").stdout.contains("shaders/a.hlsl changed: the generator `sh entries.sh` ran"));
    assert!(project.extract("-D N=2") == project.reference("-T ps_6_0 -D N=2 shaders/a.hlsl"));

    project.write("shaders/b.hlsl", SOURCE);
    assert_eq!(build(&project, ""), (1, 0));
    assert_eq!(names(&project), ["a", "b"]);
    std::fs::remove_file(project.root.join("shaders/a.hlsl")).unwrap();
    assert_eq!(build(&project, ""), (1, 0));
    assert!(!project.root.join("build/a.kiln").exists());

    // The script is not among the `inputs`.
    project.edit("entries.sh", "ps_6_0", "ps_6_1");
    assert_eq!(build(&project, "--depfile deps.d"), (1, 1));
    assert!(["/entries.sh", "/shaders:", "/sh:"].iter().all(|path| project.text("deps.d").contains(path)));
}

#[test]
fn its_output_is_kept_in_the_cache_that_is_named_and_only_with_inputs() {
    let Some(project) = project() else { return };
    assert_eq!([build(&project, "--cache-dir other"), build(&project, "--cache-dir other")], [(1, 1), (0, 0)]);
    assert!(!project.root.join(".kiln").exists());
    project.edit("kiln.toml", "inputs", "# inputs");
    assert_eq!([build(&project, "--cache-dir other"), build(&project, "--cache-dir other")], [(1, 0), (1, 0)]);
}

#[test]
fn a_failure_shows_its_words_and_leaves_the_outputs() {
    let Some(project) = project() else { return };
    build(&project, "");
    let outputs = project.tree("build");
    for (script, words) in [
        (
            "echo no such module >&2; exit 3",
            ["the generator `sh entries.sh` failed (exit status: 3)", "no such module"],
        ),
        ("echo Traceback here; echo and more >&2", ["<output of sh entries.sh>:1", "it also said: and more"]),
        ("echo 'compiler = \"x\"'", ["unknown key `compiler`", "prints only `[[shader]]` and `[[pipeline]]`"]),
        ("echo '[[shader]]'; echo 'file = \"a\"'; echo 'profile = \"xx\"'", ["`xx` is not a profile", "entries.sh>:3"]),
        ("printf 'a\\0b'", ["the generator `sh entries.sh`", "NUL bytes"]),
        ("exec yes", ["printed more than the limit of 64 MiB", "kiln.toml:2"]),
        ("echo begun; exec sleep 100", ["was stopped after 2s", "begun"]),
    ] {
        project.write("entries.sh", script);
        project.kiln("build --timeout 2").exits(2).says(words[0]).says(words[1]);
        assert!(project.tree("build") == outputs);
    }
    project.write("kiln.toml", MANIFEST.replace("'sh', ", ""));
    project.kiln("build").exits(2).says("there is no program `entries.sh`").says("write `./entries.sh`");
}

#[test]
fn neither_nonsense_nor_the_output_for_a_half_saved_input_is_kept() {
    let Some(project) = project() else { return };
    project.write("entries.sh", format!("{SCRIPT}cat extra 2>/dev/null; true"));
    project.write("extra", "nonsense");
    project.kiln("build").exits(2);
    project.write("extra", "");
    assert_eq!(build(&project, ""), (1, 1));

    // The input has another text only while the generator reads it.
    let swap = "cp shaders/a.hlsl kept; sed 's/N = 1/N = 7/' kept >shaders/a.hlsl";
    project.write(
        "entries.sh",
        format!("[ -e kept ] || {{ {swap}; }}\n{SCRIPT}cmp -s kept shaders/a.hlsl || cat kept >shaders/a.hlsl"),
    );
    build(&project, "");
    assert_eq!(build(&project, ""), (1, 0));
    project.extract("-D N=1");
}

#[test]
fn a_fragments_generator_runs_in_that_folder_and_its_words_are_shown() {
    let part = "[[generator]]\ncommand = ['./print', '$HOME; *']\ninputs = ['misspelled.*']";
    let project =
        Scratch::new(&[("kiln.toml", "import = ['sub/part.toml']"), ("sub/part.toml", part), ("sub/a.hlsl", PLAIN)]);
    project.script(
        "sub/print",
        "#!/bin/sh\necho \"$1\" >&2\necho '[[shader]]'; echo \"file = '$(ls *.hlsl)'\"; echo 'profile = \"ps_6_0\"'",
    );
    for _ in 0..2 {
        project.kiln("check").succeeds().says("says: $HOME; *").says("no file matches `misspelled.*`");
    }
}
