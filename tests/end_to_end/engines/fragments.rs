//! Manifests that are split with `import`.

use super::{PLAIN, names};
use crate::support::{Scratch, manifest, utf16};

#[test]
fn a_fragments_paths_start_from_its_own_folder() {
    let part = "import = ['../deep/*.toml', 'part.toml']\n[[shader]]\nfile = '*.hlsl'\nprofile = 'ps_6_0'\ninclude = ['../common']\n\
                args = ['-I', 'flagged']\nforce-include = ['first.h', 'shared.h']\npermutations = 'rows.txt'\nmounts = { M = 'm' }\n";
    let source = "#include \"common.h\"\n#include \"flagged.h\"\n#include \"top.h\"\n#include \"/M/m.h\"\n\
                  float4 main() : SV_Target { return COMMON + FLAGGED + TOP + FIRST + SHARED + MOUNTED + N; }";
    let project = Scratch::new(&[
        ("kiln.toml", "import = ['my effects\\part.toml']\nargs = ['-I', 'top']\n[[pipeline]]\nstages = ['v', 'blur']"),
        ("my effects/blur.hlsl", source),
        ("my effects/rows.txt", "N=1\nN=2"),
        ("my effects/first.h", "#define FIRST 1"),
        ("my effects/flagged/flagged.h", "#define FLAGGED 1"),
        ("my effects/m/m.h", "#define MOUNTED 1"),
        ("common/common.h", "#define COMMON 1"),
        ("common/shared.h", "#define SHARED 1"),
        ("top/top.h", "#define TOP 1"),
        ("deep/more.toml", "import = ['../my effects/part.toml']\n[[shader]]\nfile = 'v.hlsl'\nprofile = 'vs_6_0'"),
        ("deep/v.hlsl", "float4 main() : SV_Position { return 1; }"),
    ]);
    project.write("my effects/part.toml", utf16(&part.replace('\n', "\r\n"), u16::to_le_bytes));
    assert_eq!(names(&project), ["blur", "v"]);
    let summary = project.summary("check --depfile deps.d --stamp stamp");
    assert_eq!((&summary["permutations"], &summary["notes"]), (&3.into(), &serde_json::json!([])));
    for listed in ["effects/part.toml", "deep/more.toml", "effects/rows.txt"] {
        assert!(project.text("deps.d").contains(listed), "{listed}");
    }
}

#[test]
fn a_mistake_is_shown_in_the_file_that_has_it() {
    let shader = |rest: &str| manifest("ps_6_0", rest);
    for (top, part, message, place) in [
        ("", shader("args = ['-Fo', 'x']"), "names an output file", "sub/part.toml:4"),
        ("args = ['-Fo', 'x']", shader(""), "names an output file", "kiln.toml:2"),
        ("", shader("defines = { 1A = 1 }"), "cannot be a macro's name", "sub/part.toml:4"),
        ("", shader("targets = ['none']"), "there is no target", "sub/part.toml:4"),
        ("", shader("where = 'B'"), "`B` is not an axis", "sub/part.toml:4"),
        ("loose = 3", shader(""), "`loose` is a boolean or a string", "kiln.toml:2"),
        (&shader("name = 'x'"), shader("name = 'x'"), "the name `x` is used twice", "sub/part.toml:4"),
        ("", shader("[[pipeline]]\nstages = ['b']"), "there is no shader `b`", "sub/part.toml:5"),
        ("", "compiler = 'dxc'".into(), "unknown key `compiler`", "sub/part.toml:1"),
        ("", "\nimport = ['gone.toml']".into(), "cannot read `sub/gone.toml`", "sub/part.toml:2"),
    ] {
        let text = format!("import = ['sub/part.toml']\n{top}");
        let project = Scratch::new(&[("kiln.toml", &text), ("sub/part.toml", &part), ("sub/a.hlsl", PLAIN)]);
        let mut ran = project.kiln("check").exits(2);
        ran.stderr = ran.stderr.replace('\\', "/");
        ran.says(message).says(place);
    }
}
