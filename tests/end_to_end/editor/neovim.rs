//! Neovim's own client drives each feature, with the set-up that the manual gives.

use std::path::Path;

use super::{LIT, SURFACE, manifest};
use crate::support::{KILN, Ran, Scratch, program, workspace};

#[test]
fn neovim_uses_each_feature() {
    let Some(neovim) = program("nvim") else { return };
    let manual = std::fs::read_to_string(workspace().join("docs/editor.md")).unwrap();
    let set_up = manual.split("```lua").nth(1).unwrap().split("```").next().unwrap();
    let files =
        [("kiln.toml", &*manifest("")), ("lit.hlsl", LIT), ("surface.hlsli", SURFACE), ("home/init.lua", set_up)];
    let project = Scratch::new(&files);
    let mut command = project.command(neovim);
    command.args(["--headless", "-n", "-i", "NONE", "-u", "home/init.lua", "-l"]);
    command.arg(workspace().join("tests/editor/neovim.lua")).env("PATH", Path::new(KILN).parent().unwrap());
    for name in ["HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME"] {
        command.env(name, project.root.join("home"));
    }
    Ran::of(&mut command).succeeds().says("each feature works");
}
