//! Asks the real FXC whether the binaries that Kiln used again are right for the source of their commit.

use std::collections::BTreeMap;
use std::path::Path;

use crate::real;
use crate::table::row;
use crate::workload::Workload;

const SAMPLE: usize = 100;

/// `reused` are permutations, each with the number of commits since the edit that it was spared.
pub fn check(project: &Workload, clone: &Path, reused: &[(usize, Vec<String>)], fxc: &Path) {
    let mut sample = reused.to_vec();
    fastrand::Rng::with_seed(1).shuffle(&mut sample);
    let mut manifests: BTreeMap<usize, String> = BTreeMap::new();
    for (number, (back, words)) in sample.iter().take(SAMPLE).enumerate() {
        // The file, the profile and the entry point come first.
        let (file, profile, flags) = (&words[0], &words[2], &words[5..]);
        *manifests.entry(*back).or_default() +=
            &format!("[[shader]]\nname = \"p{number}\"\nfile = {file:?}\nprofile = {profile:?}\nargs = {flags:?}\n");
    }
    project.clean();
    let (mut identical, mut compiled) = (0, 0);
    for (back, manifest) in manifests.into_iter().rev() {
        let run = |back: usize, command: &str| {
            real::community_at(project, clone, back, &[]);
            project.write("kiln.toml", &manifest);
            project.summary(command, fxc)
        };
        run(back + 1, "build");
        compiled += run(back, "build")["compiled"].as_u64().unwrap();
        let verification = &run(back, "verify")["verification"];
        identical += verification["identical"].as_u64().unwrap();
        for difference in verification["differences"].as_array().unwrap() {
            eprintln!("{back} commits back: {difference}");
        }
    }
    let total = sample.len().min(SAMPLE) as u64;
    let cells = [
        format!("{identical} of {total} identical"),
        "FXC on the original".into(),
        format!("{compiled} compiled again"),
    ];
    row("community", "reused binaries, with their reflection", cells);
}
