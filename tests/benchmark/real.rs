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

/// The permutations that Skyrim Community Shaders validates, and its newest sources.
pub fn community(project: &Workload, clone: &Path) {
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
                     permutations = \"lists/{name}.txt\"\n"
                );
            }
        }
    }
    project.write("kiln.toml", manifest);
    community_sources(project, clone, 0);
}

/// Writes the sources as they were `back` commits of shaders earlier, and returns the files that this has changed.
pub fn community_sources(project: &Workload, clone: &Path, back: usize) -> BTreeSet<String> {
    let log = ["log", "--first-parent", "--format=%H", "-1", &format!("--skip={back}"), COMMUNITY_COMMIT, "--"];
    let commit = git_text(clone, &[&log[..], &["package/Shaders/*.hlsl*", "features/*/Shaders/*.hlsl*"]].concat());
    let paths = git_text(clone, &["ls-tree", "-r", "-z", "--name-only", commit.trim(), "features", "package"]);
    let mut changed = BTreeSet::new();
    for path in paths.split('\0').filter(|path| [".hlsl", ".hlsli", ".h", ".fxh"].iter().any(|end| path.ends_with(end)))
    {
        // The game sees all its `Shaders` folders as one.
        let Some((_, name)) = path.split_once("/Shaders/") else { continue };
        let content = git(clone, &["show", &format!("{}:{path}", commit.trim())]);
        if fs::read(project.root.join(name)).ok().as_ref() != Some(&content) {
            project.write(name, content);
            changed.insert(name.to_owned());
        }
    }
    changed
}
