//! A script that starts the compiler gives the code that it would give for the source, or is refused.

use crate::support::{Scratch, dxc_executable, dxc_library};

const SOURCE: &str = "\
float4 main(float4 color : COLOR) : SV_Target {
#ifdef HDR
    color *= 8;
#endif
    return color / 3 + color * 0;
}
";
const BUILD: &str = "build --compiler tools/dxc";

fn project() -> Option<Scratch> {
    dxc_executable()?;
    Scratch::with_shader(SOURCE, "ps_6_0", "")
}

#[test]
fn a_wrapper_is_refused_if_it_adds_what_kiln_would_have_to_know() {
    let Some(project) = project() else { return };
    for (script, added) in [
        ("set -- -DHDR \"$@\"", "-D HDR"),
        ("set -- \"$@\" -I far", "-I far"),
        ("set -- \"$@\" -flegacy-macro-expansion", "-flegacy-macro-expansion"),
        ("case \"$*\" in *ps_6_0*) set -- \"$@\" -D HDR=2;; esac", "-D HDR"),
    ] {
        project.wrap_dxc("tools/dxc", script);
        project.kiln(BUILD).exits(2).says(&format!("adds `{added}`")).says("`args` in kiln.toml");
    }
}

#[test]
fn a_change_behind_a_wrapper_is_compiled_even_with_a_library_beside_it() {
    let Some(project) = project() else { return };
    project.wrap_dxc("tools/dxc", &format!(". '{}'", project.root.join("settings").display()));
    std::os::unix::fs::symlink(dxc_library().unwrap(), project.root.join("tools/libdxcompiler.so")).unwrap();
    for settings in ["", "set -- \"$@\" -Gis", "set -- \"$@\" -Od", "[ \"$1\" != --version ] || echo 2"] {
        project.write("settings", settings);
        assert_eq!(project.summary(BUILD)["compiled"], 1, "{settings}");
        assert_eq!(project.summary(BUILD)["compiled"], 0, "{settings}");
        project.run(project.root.join("tools/dxc"), "-T ps_6_0 a.hlsl -Fo wanted.bin").succeeds();
        assert!(project.extract("") == project.read("wanted.bin"), "{settings}");
    }
}

#[test]
fn a_wrapper_of_fxc_is_asked_too() {
    let manifest = crate::support::manifest("ps_5_0", "");
    let project = Scratch::new(&[("a.hlsl", SOURCE), ("kiln.toml", &manifest)]);
    // It stands for an FXC that is given the macro in the file `defined`, and has the version in the file `version`.
    let script = format!(
        "#!/bin/sh\nroot='{}'\nfor last; do :; done\n[ \"$1\" != '-?' ] || exec cat \"$root/version\"\n\
         error=$(grep -A1 -x \"#ifdef $(cat \"$root/defined\")\" \"$last\" | tail -n 1)\n\
         [ -z \"$error\" ] || {{ echo \"$last(2,1): error X1503: $error\"; exit 1; }}\n\
         cp \"$root/version\" kiln-output.bin\n",
        project.root.display()
    );
    project.script("tools/fxc", &script);
    project.write("defined", "UNMENTIONED");
    for version in ["1", "2"] {
        project.write("version", version);
        project.summary("build --compiler tools/fxc");
        assert_eq!(project.extract(""), version.as_bytes());
    }
    project.edit("a.hlsl", "HDR", "UNMENTIONED");
    project.kiln("build --compiler tools/fxc").exits(2).says("adds `-D UNMENTIONED`");
}
