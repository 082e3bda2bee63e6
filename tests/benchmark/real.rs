//! Real projects, from clones that the user has made.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::process::Command;

use yaml_rust2::{Yaml, YamlLoader};

use crate::generated::switches;
use crate::workload::Workload;

/// The newest commit of Skyrim Community Shaders that is measured. Its list of permutations serves the earlier ones too.
const COMMUNITY_COMMIT: &str = "fd20066cd";
/// The newest commit of Wicked Engine that is measured.
const WICKED_COMMIT: &str = "bc3ef1654";

fn git(clone: &Path, words: &[&str]) -> Vec<u8> {
    let output = Command::new("git").arg("-C").arg(clone).args(words).output().unwrap();
    assert!(output.status.success(), "git {words:?}: {}", String::from_utf8_lossy(&output.stderr));
    output.stdout
}

fn git_text(clone: &Path, words: &[&str]) -> String {
    String::from_utf8(git(clone, words)).unwrap()
}

/// The sweep that FSR2's own build makes for Direct3D 12.
pub fn fsr2(project: &Workload, checkout: &Path) {
    let mut passes = BTreeSet::new();
    for entry in fs::read_dir(checkout.join("src/ffx-fsr2-api/shaders")).unwrap().map(Result::unwrap) {
        let name = entry.file_name().into_string().unwrap();
        project.write(&name, fs::read(entry.path()).unwrap());
        passes.extend(name.ends_with("_pass.hlsl").then_some(name));
    }
    let precisions = [("UPSAMPLE", 0), ("ACCUMULATE", 0), ("REPROJECT", 1), ("POSTPROCESSLOCKSTATUS", 0)];
    let precisions = precisions.map(|(step, half)| format!("FFX_FSR2_OPTION_{step}_SAMPLERS_USE_DATA_HALF = {half}"));
    let settings = format!(
        "entry = \"CS\"\nprofile = \"cs_6_2\"\n\
         args = [\"-enable-16bit-types\", \"-HV\", \"2018\", \"-Wno-for-redefinition\", \"-Wno-ambig-lit-shift\"]\n\
         defines = {{ FFX_GPU = 1, FFX_HLSL = 1, FFX_HLSL_6_2 = 1, FFX_FSR2_OPTION_UPSAMPLE_USE_LANCZOS_TYPE = 2, {} }}\n",
        precisions.join(", ")
    );
    let options = [
        "REPROJECT_USE_LANCZOS_TYPE",
        "HDR_COLOR_INPUT",
        "LOW_RESOLUTION_MOTION_VECTORS",
        "JITTERED_MOTION_VECTORS",
        "INVERTED_DEPTH",
        "APPLY_SHARPENING",
    ];
    let table = |file: &String| {
        let half = (!file.contains("luminance")).then(|| "FFX_HALF".to_owned());
        let axes = options.iter().map(|option| format!("FFX_FSR2_OPTION_{option}")).chain(half);
        format!("[[shader]]\nfile = \"{file}\"\n{settings}{}", switches(axes))
    };
    project.write("kiln.toml", passes.iter().map(table).collect::<String>());
}

/// Writes the permutations that Skyrim Community Shaders validates, and its sources as they were `back` commits of shaders
/// earlier. Returns the sources that this has changed.
pub fn community_at(project: &Workload, clone: &Path, back: usize, flags: &[&str]) -> BTreeSet<String> {
    let text = git_text(clone, &["show", &format!("{COMMUNITY_COMMIT}:.github/configs/shader-validation.yaml")]);
    let mut manifest = "include = [\".\"]\n".to_owned();
    for shader in YamlLoader::load_from_str(&text).unwrap()[0]["shaders"].as_vec().unwrap() {
        let file = shader["file"].as_str().unwrap();
        for (stage, config) in shader["configs"].as_hash().unwrap() {
            let profile = format!("{}s", stage.as_str().unwrap()[..1].to_lowercase());
            let name = format!("{}_{profile}", file.trim_end_matches(".hlsl"));
            let row = |entry: &Yaml| {
                let defines = [&config["common_defines"], &entry["defines"]].map(|list| list.as_vec().unwrap());
                Vec::from_iter(defines.into_iter().flatten().map(|define| define.as_str().unwrap())).join(" ") + "\n"
            };
            let rows: String = config["entries"].as_vec().unwrap().iter().map(row).collect();
            if !rows.is_empty() {
                project.write(&format!("lists/{name}.txt"), rows);
                manifest += &format!(
                    "[[shader]]\nname = \"{name}\"\nfile = \"{file}\"\nprofile = \"{profile}_5_0\"\n\
                     permutations = \"lists/{name}.txt\"\nargs = {flags:?}\n"
                );
            }
        }
    }
    project.write("kiln.toml", manifest);
    let commit =
        earlier_commit(clone, COMMUNITY_COMMIT, back, ["package/Shaders/*.hlsl*", "features/*/Shaders/*.hlsl*"]);
    // The game sees all its `Shaders` folders as one.
    write_sources(project, clone, &commit, &["features", "package"], "/Shaders/")
}

/// The same for Wicked Engine. Each shader that its offline compiler lists with the entry point `main` is built once, for
/// Direct3D 12 and without the macros of its permutations.
pub fn wicked_at(project: &Workload, clone: &Path, back: usize, flags: &[&str]) -> BTreeSet<String> {
    let commit =
        earlier_commit(clone, WICKED_COMMIT, back, ["WickedEngine/shaders/*.hlsl*", "WickedEngine/shaders/*.h"]);
    let flags = [&["-Wno-conversion", "-rootsig-define", "WICKED_ENGINE_DEFAULT_ROOTSIGNATURE"], flags].concat();
    let list = git_text(clone, &["show", &format!("{commit}:WickedEngine/offlineshadercompiler.cpp")]);
    let table = |line: &str| {
        let (name, rest) = line.split_once('"').filter(|(before, _)| !before.contains("//"))?.1.split_once('"')?;
        let stage = rest.split_once("ShaderStage::")?.1.split(|it: char| !it.is_alphabetic()).next()?.to_lowercase();
        let least = if ["ms", "as", "lib"].contains(&stage.as_str()) { "6_5" } else { "6_0" };
        let model = rest.split_once("SM_").and_then(|(_, model)| model.get(..3)).unwrap_or(least).max(least);
        let table = format!("[[shader]]\nfile = \"{name}.hlsl\"\nprofile = \"{stage}_{model}\"\nargs = {flags:?}\n");
        (!rest.contains('"')).then_some(table)
    };
    let tables: BTreeSet<String> = list.lines().filter_map(table).collect();
    project.write("kiln.toml", "include = [\".\"]\n".to_owned() + &String::from_iter(tables));
    write_sources(project, clone, &commit, &["WickedEngine/shaders"], "/shaders/")
}

/// Only the commits that change one of these paths count.
fn earlier_commit(clone: &Path, newest: &str, back: usize, paths: [&str; 2]) -> String {
    let log = ["log", "--first-parent", "--format=%H", "-1", &format!("--skip={back}"), newest, "--"];
    git_text(clone, &[&log[..], &paths].concat()).trim().to_owned()
}

/// Each file is written under what follows `root` in its path. Returns the files that this has changed.
fn write_sources(project: &Workload, clone: &Path, commit: &str, folders: &[&str], root: &str) -> BTreeSet<String> {
    let paths = git_text(clone, &[&["ls-tree", "-r", "-z", "--name-only", commit], folders].concat());
    let mut changed = BTreeSet::new();
    for path in paths.split('\0').filter(|path| [".hlsl", ".hlsli", ".h", ".fxh"].iter().any(|end| path.ends_with(end)))
    {
        let Some((_, name)) = path.split_once(root) else { continue };
        let content = git(clone, &["show", &format!("{commit}:{path}")]);
        if fs::read(project.root.join(name)).ok().as_ref() != Some(&content) {
            project.write(name, content);
            changed.insert(name.to_owned());
        }
    }
    changed
}
