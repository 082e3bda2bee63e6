//! Slices of generated programs against their originals, with the real compiler as the judge.
//!
//! `KILN_TEST_SEED` and `KILN_TEST_PROGRAMS` choose another or a longer run. `KILN_TEST_KEEP` names a folder that gets a
//! copy of the project.

mod buffers;
mod declarations;
mod generator;
mod operators;

use std::collections::{BTreeMap, BTreeSet};
use std::{env, fs};

pub use buffers::Format;
use generator::Program;
use serde_json::Value;

use crate::support::{Scratch, env_number, manifest};

/// How many programs' slices are read, at one process each.
const READ_SLICES: usize = 20;
/// How many faulty programs a failure prints in full.
const SHOWN_PROGRAMS: usize = 3;

/// A program's name, and what is wrong with it.
type Fault = (String, String);

#[test]
fn slices_of_generated_programs_do_what_their_originals_do() {
    let (seed, count) = (env_number("KILN_TEST_SEED", 1), env_number("KILN_TEST_PROGRAMS", 250));
    let Some(project) = Scratch::with_dxc(&[]) else { return };
    let has_spirv_heaps = has_spirv_heaps(&project);
    let programs: Vec<Program> = (0..count).map(|number| Program::generate(seed, number, has_spirv_heaps)).collect();
    check(&project, &programs, seed);
    let read = &programs[..programs.len().min(READ_SLICES)];
    let shortened = read.iter().filter(|program| has_lost_dead_code(&project, program)).count();
    assert!(2 * shortened >= read.len(), "only {shortened} of {} slices lack their dead code", read.len());
}

#[test]
fn trimmed_slices_of_generated_programs_do_what_their_originals_do() {
    for (format, count) in [(Format::Dxil, 100), (Format::Spirv, 30)] {
        let Some(project) = Scratch::with_dxc(&[]) else { return };
        check_buffers(&project, format, env_number("KILN_TEST_PROGRAMS", count));
    }
}

/// Checks programs whose buffers, methods and overloads are mostly unused.
pub fn check_buffers(project: &Scratch, format: Format, count: u64) {
    let seed = env_number("KILN_TEST_SEED", 1);
    let programs: Vec<Program> = (0..count).map(|number| buffers::generate(seed, number, format)).collect();
    let [sliced, whole] = check(project, &programs, seed);
    let differing = sliced.iter().filter(|(name, buffers)| whole.get(*name).is_some_and(|other| other != *buffers));
    let faults = differing.map(|(name, _)| (name.clone(), "the JSON has other buffers".into())).collect();
    assert!(sliced == whole, "with seed {seed}:\n{}", report(&faults, &programs));

    let read = &programs[..programs.len().min(READ_SLICES)];
    let compiler = if format == Format::Dxbc { "--compiler fxc" } else { "" };
    let slice = |program: &Program| project.kiln(&format!("slice {compiler} {}.hlsl {}", program.name, program.flags));
    let padded = read.iter().filter(|program| slice(program).stdout.contains("kiln_pad")).count();
    assert_eq!(3 * padded >= read.len(), format != Format::Spirv, "{padded} of {} slices are padded", read.len());
}

/// Returns the buffers in the reflection of each program that compiles: from its slice, and from its original.
fn check(project: &Scratch, programs: &[Program], seed: u64) -> [BTreeMap<String, Value>; 2] {
    let manifest: String = programs.iter().map(|program| program.manifest.as_str()).collect();
    project.write("kiln.toml", &manifest);
    for program in programs {
        project.write(&format!("{}.hlsl", program.name), &program.source);
    }
    keep_a_copy(project);
    let buffers = || {
        let of = |program: &Program| (program.name.clone(), project.binaries(&program.name)[0]["buffers"].clone());
        BTreeMap::from_iter(programs.iter().map(of))
    };

    // Some programs are not valid, so the exit status says nothing. The builds find their compiles in the cache.
    // A compiler that hangs on one must not hold the run up for ten minutes.
    let verified = project.kiln("verify --json --timeout 20").json();
    let sliced = project.kiln("build --json --timeout 20").json();
    let mut from_slices = buffers();
    project.write("kiln.toml", format!("slice = false\n{manifest}"));
    let whole = project.kiln("build --json --timeout 20").json();

    let mut faults = mismatches(&verified);
    faults.extend(findings(&sliced, "slice-rejected"));
    let refused: BTreeSet<String> = errors(&whole).into_iter().map(|(name, _)| name).collect();
    let warnings = &findings(&sliced, "compiler-warning") - &findings(&whole, "compiler-warning");
    faults.extend(warnings.into_iter().chain(errors(&sliced)).filter(|(name, _)| !refused.contains(name)));
    assert!(faults.is_empty(), "with seed {seed}:\n{}", report(&faults, programs));

    let counts = &verified["verification"];
    let sum = |names: &[&str]| names.iter().map(|name| counts[name].as_u64().unwrap()).sum::<u64>();
    let (compared, others) = (sum(&["identical", "same_code", "same_interface"]), sum(&["hidden_errors", "skipped"]));
    assert!(refused.len() * 100 <= programs.len() * 15, "too many are invalid:\n{}", report(&errors(&whole), programs));
    assert!(compared >= 2 * others, "only {compared} slices were compared, and {others} were not");
    let mut from_originals = buffers();
    for buffers in [&mut from_slices, &mut from_originals] {
        buffers.retain(|name, _| !refused.contains(name));
    }
    [from_slices, from_originals]
}

/// DXC 1.8 has descriptor heaps only for DXIL.
fn has_spirv_heaps(project: &Scratch) -> bool {
    project.write("a.hlsl", "float main() : SV_Target { Buffer<float> b = ResourceDescriptorHeap[0]; return b[0]; }");
    project.write("kiln.toml", manifest("ps_6_6", "args = ['-spirv']"));
    project.kiln("verify").code == Some(0)
}

fn keep_a_copy(project: &Scratch) {
    let Some(folder) = env::var_os("KILN_TEST_KEEP") else { return };
    fs::create_dir_all(&folder).unwrap();
    for (name, bytes) in project.tree("").into_iter().filter(|(name, _)| !name.contains('/')) {
        fs::write(std::path::Path::new(&folder).join(name), bytes).unwrap();
    }
}

fn has_lost_dead_code(project: &Scratch, program: &Program) -> bool {
    let slice = project.kiln(&format!("slice {}.hlsl {} -D LEVEL=2", program.name, program.flags)).stdout;
    slice.contains("main") && !slice.contains("never_called")
}

fn mismatches(summary: &Value) -> BTreeSet<Fault> {
    let differences = summary["verification"]["differences"].as_array().unwrap().iter();
    let mismatched = differences.filter(|difference| difference["kind"] == "mismatched");
    mismatched.map(|difference| (text(&difference["shader"]), format!("mismatched {}", difference["parts"]))).collect()
}

fn findings(summary: &Value, lint: &str) -> BTreeSet<Fault> {
    diagnostics(summary, |diagnostic| diagnostic["name"] == lint)
}

fn errors(summary: &Value) -> BTreeSet<Fault> {
    diagnostics(summary, |diagnostic| diagnostic["severity"] == "error")
}

fn diagnostics(summary: &Value, is_wanted: impl Fn(&Value) -> bool) -> BTreeSet<Fault> {
    let mut faults = BTreeSet::new();
    for diagnostic in summary["diagnostics"].as_array().unwrap().iter().filter(|diagnostic| is_wanted(diagnostic)) {
        for occurrence in diagnostic["occurrences"].as_array().unwrap() {
            faults.insert((text(&occurrence["shader"]), text(&diagnostic["message"])));
        }
    }
    faults
}

fn text(value: &Value) -> String {
    value.as_str().unwrap().to_owned()
}

/// Every fault, and then the shortest of the programs that have one.
fn report(faults: &BTreeSet<Fault>, programs: &[Program]) -> String {
    let mut report: String = faults.iter().map(|(name, fault)| format!("{name}: {fault}\n")).collect();
    let mut faulty: Vec<&Program> =
        programs.iter().filter(|program| faults.iter().any(|(name, _)| *name == program.name)).collect();
    faulty.sort_by_key(|program| program.source.len());
    for program in faulty.into_iter().take(SHOWN_PROGRAMS) {
        report += &format!("\n{}\n{}", program.manifest, program.source);
    }
    report
}
