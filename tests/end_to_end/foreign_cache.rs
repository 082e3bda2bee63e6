//! A file of another program that has the name of the cache's database.

use crate::support::{Scratch, dxc_library};

#[test]
fn no_command_touches_it_and_a_build_does_without() {
    let Some(project) = Scratch::with_shader("float main() : SV_Target { return 1; }", "ps_6_0", "") else { return };
    let Some(dxc) = dxc_library() else { return };
    project.write("s.cfg", "a.hlsl -T ps");
    project.write(".kiln/cache.db", "the list of another program");
    let before = project.tree(".kiln");
    let shadermake = format!("shadermake -p DXIL -c s.cfg -o out -B --compiler '{}' --cache-dir .kiln", dxc.display());
    for command in ["build", "check", "verify", "report", &shadermake] {
        project.kiln(command).succeeds().says("is not a Shaderkiln cache");
    }
    for command in ["cache stats", "cache gc --max-size 1", "cache clear"] {
        project.kiln(command).exits(2).says("is not a Shaderkiln cache");
    }
    project.kiln("why").exits(2);
    assert!(project.extract("").starts_with(b"DXBC"));
    assert_eq!(project.tree(".kiln")["cache.db"], before["cache.db"]);
    assert!(!project.tree(".kiln").keys().any(|name| name.starts_with("cache.") && name != "cache.db"));
}
