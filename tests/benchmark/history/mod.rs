//! Replays real commits, and compares Kiln's compiles with those of a rebuild by includes.

mod permutations;
mod reuse;

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;
use std::process::ExitCode;

use kiln_queries::base::digest::Digest;
use kiln_queries::syntax::preprocess::Dialect;
use permutations::Permutation;

use crate::table::{row, time};
use crate::workload::Workload;
use crate::{baseline, real, wine};

const COMMITS: usize = 15;
const STRIP: &str = "-Qstrip_reflect";

/// A shader's file and its profile.
type Shader = (String, String);

/// Writes the sources and the manifest as they were some commits earlier, and returns the files that this has changed.
type Checkout<'a> = &'a dyn Fn(usize) -> BTreeSet<String>;

#[derive(Default)]
struct Replay {
    compiles: u64,
    probes: u64,
    /// For each shader, how many of Kiln's compiles and how many of the baseline's it takes.
    by_shader: BTreeMap<Shader, [usize; 2]>,
    /// The permutations whose slice an edit changed and whose binary was used again, each with the commit of that edit.
    reused: Vec<(usize, Vec<String>)>,
}

/// Stands in for `fxc` where only the number of compiles is wanted. It accepts everything, and writes a container with an
/// empty program and no resources.
pub fn fake_compile(words: &[String]) -> ExitCode {
    let output = words.iter().skip_while(|word| *word != "-Fo").nth(1).unwrap();
    let name = |name: &[u8; 4]| u32::from_le_bytes(*name);
    let header = [name(b"DXBC"), 0, 0, 0, 0, 1, 96, 2, 40, 56];
    let program = [name(b"SHDR"), 8, 0x40, 2];
    let definitions = [name(b"RDEF"), 32, 0, 28, 0, 28, 0xffff_0400, 0, 28, 0];
    let container = [&header[..], &program, &definitions].concat();
    fs::write(output, Vec::from_iter(container.into_iter().flat_map(u32::to_le_bytes))).unwrap();
    ExitCode::SUCCESS
}

pub fn community(project: &Workload, clone: &Path) {
    let replay_with = |flags: &[&str]| {
        let checkout = |back| real::community_at(project, clone, back, flags);
        replay(project, &checkout, Dialect::Fxc, &project.tool("fxc"))
    };
    let replays = [replay_with(&[STRIP]), replay_with(&[])];
    let fxc = wine::install(&project.root.join(".wine"));
    report("community", &replays, project, &fxc);
    reuse::check(project, clone, &replays[1].reused, &fxc);
}

pub fn wicked(project: &Workload, clone: &Path) {
    let dxc = project.tool("dxc");
    let replay_with =
        |flags: &[&str]| replay(project, &|back| real::wicked_at(project, clone, back, flags), Dialect::Dxc, &dxc);
    report("wicked", &[replay_with(&[STRIP]), replay_with(&[])], project, &dxc);
}

fn replay(project: &Workload, checkout: Checkout, dialect: Dialect, compiler: &Path) -> Replay {
    project.clean();
    let mut replay = Replay::default();
    let mut compiled: BTreeSet<Digest> = BTreeSet::new();
    let mut last: BTreeMap<Vec<String>, (Digest, Digest)> = BTreeMap::new();
    for back in (0..=COMMITS).rev() {
        let changed = checkout(back);
        let summary = project.summary("build", compiler);
        let permutations = permutations::read(project, &changed, dialect);
        if back < COMMITS {
            replay.compiles += summary["compiled"].as_u64().unwrap();
            let probes = summary["executed"].as_object().unwrap().iter().filter(|(work, _)| work.ends_with("_probe"));
            replay.probes += probes.map(|(_, count)| count.as_u64().unwrap()).sum::<u64>();
        }
        for Permutation { words, includes_change, slice, text } in permutations {
            let earlier = last.insert(words.clone(), (slice, text));
            let is_compiled = compiled.insert(text);
            if back < COMMITS {
                let counts = replay.by_shader.entry(shader_of(&words)).or_default();
                counts[0] += usize::from(is_compiled);
                counts[1] += usize::from(includes_change || earlier.is_none());
            }
            if earlier.is_some_and(|(earlier_slice, earlier_text)| earlier_slice != slice && earlier_text == text) {
                replay.reused.push((back, words));
            }
        }
    }
    replay
}

fn shader_of(words: &[String]) -> Shader {
    (words[0].clone(), words[2].clone())
}

/// `replays` are with reflection stripped, and with it kept.
fn report(name: &str, replays: &[Replay; 2], project: &Workload, compiler: &Path) {
    let seconds = seconds_by_shader(project, compiler, &replays[1]);
    let average = seconds.values().sum::<f64>() / seconds.len() as f64;
    for (replay, reflection) in replays.iter().zip(["stripped", "kept"]) {
        let baseline: usize = replay.by_shader.values().map(|counts| counts[1]).sum();
        // The stand-in for FXC describes no buffer, and so draws no probe.
        let probes = if replay.probes > 0 { format!(", {} probes", replay.probes) } else { String::new() };
        let cells = [
            format!("{} compiles{probes}", replay.compiles),
            format!("baseline, {baseline} compiles"),
            format!("{:.2}× fewer", baseline as f64 / replay.compiles as f64),
        ];
        row(name, &format!("{COMMITS} commits, reflection {reflection}"), cells);
        // A shader that is gone by the last commit counts as an average one.
        let [kiln, baseline] = [0, 1].map(|side| -> f64 {
            replay
                .by_shader
                .iter()
                .map(|(shader, counts)| seconds.get(shader).unwrap_or(&average) * counts[side] as f64)
                .sum()
        });
        let cells = [time(kiln), format!("baseline, {}", time(baseline)), format!("{:.2}× less", baseline / kiln)];
        row(name, "the same in compiler time", cells);
    }
}

/// The mean time of a compile, for each shader that the baseline compiles. Of its `n` permutations at the last commit, a
/// seeded sample of `√n` is timed.
fn seconds_by_shader(project: &Workload, compiler: &Path, replay: &Replay) -> BTreeMap<Shader, f64> {
    let mut by_shader: BTreeMap<Shader, Vec<Vec<String>>> = BTreeMap::new();
    for words in baseline::compiles(project) {
        by_shader.entry(shader_of(&words)).or_default().push(words);
    }
    by_shader.retain(|shader, _| replay.by_shader.get(shader).is_some_and(|counts| counts[1] > 0));
    for permutations in by_shader.values_mut() {
        fastrand::Rng::with_seed(1).shuffle(permutations);
        permutations.truncate((permutations.len() as f64).sqrt().ceil() as usize);
    }
    let jobs: Vec<Vec<String>> = by_shader.values().flatten().cloned().collect();
    let mut means = BTreeMap::new();
    for (words, seconds) in jobs.iter().zip(baseline::time_each(project, compiler, &jobs, &["-Fo"])) {
        let shader = shader_of(words);
        *means.entry(shader.clone()).or_default() += seconds / by_shader[&shader].len() as f64;
    }
    means
}
