//! Plants mistakes in real shaders, keeps those that DXC refuses, and counts how many `kiln check` reports as errors.
//!
//! `docs/performance.md` says how to run it.

#![allow(clippy::unwrap_used, reason = "a failed step should end the measurement")]

mod job;
mod kinds;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};
use std::{fs, thread};

use clap::Parser;
use job::{Job, Tools};
use kinds::{Code, KINDS};
use tempfile::TempDir;

#[derive(Parser)]
struct Arguments {
    #[command(flatten)]
    tools: Tools,
    /// The folder that the jobs' paths start from
    #[arg(long)]
    root: PathBuf,
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// How many mistakes that DXC refuses are wanted
    #[arg(long, default_value_t = 1000)]
    count: usize,
    /// One file for each project, with a line `{"file": ..., "args": [...]}` for each compile
    #[arg(required = true)]
    projects: Vec<PathBuf>,
}

/// A mistake that DXC refuses.
struct Outcome {
    kind: &'static str,
    is_live: bool,
    is_found: bool,
}

fn main() {
    let arguments = Arguments::parse();
    let read = |path| Vec::from_iter(fs::read_to_string(path).unwrap().lines().map(Job::parse));
    let projects: Vec<Vec<Job>> = arguments.projects.iter().map(read).collect();
    let (next, outcomes) = (AtomicU64::new(0), Mutex::new(BTreeMap::new()));
    thread::scope(|scope| {
        for _ in 0..thread::available_parallelism().map_or(1, usize::from) {
            scope.spawn(|| {
                while outcomes.lock().unwrap().len() < arguments.count {
                    let attempt = next.fetch_add(1, Ordering::Relaxed);
                    let outcome = plant(attempt, &projects, &arguments);
                    outcomes.lock().unwrap().extend(outcome.map(|outcome| (attempt, outcome)));
                }
            });
        }
    });
    // The earliest attempts are kept, so that the result does not depend on the threads.
    print_rates(&Vec::from_iter(outcomes.into_inner().unwrap().into_values().take(arguments.count)));
}

/// None if the shader has no place for the mistake, or if DXC accepts it.
fn plant(attempt: u64, projects: &[Vec<Job>], arguments: &Arguments) -> Option<Outcome> {
    let mut random = fastrand::Rng::with_seed(arguments.seed << 32 | attempt);
    let (kind, edit_at) = KINDS[attempt as usize % KINDS.len()];
    let project = random.choice(projects)?;
    let (job, tools, folder) = (random.choice(project)?, &arguments.tools, TempDir::new().unwrap());
    let text = job.preprocessed(tools, &arguments.root)?;
    let code = Code::new(&text);
    let edits: Vec<_> = (0..code.len()).filter_map(|index| edit_at(&code, index)).collect();
    let edit = random.choice(&edits)?;
    let (clean, planted) = (job.with_text(&text, &folder, "clean"), code.edited(edit));
    let planted = job.with_text(&planted, &folder, "planted");
    let refusal = planted.refusal(tools)?;
    clean.refusal(tools).is_none().then_some(())?;
    // A change to a live declaration may be a mistake only in dead code that uses it.
    let is_live = job.with_text(&planted.slice(tools), &folder, "slice").refusal(tools).is_some();
    let is_found = planted.has_errors(tools, !is_live);
    assert!(!clean.has_errors(tools, true), "{} has an error without any mistake", job.file);
    if !is_found {
        eprintln!("missed, {kind}, in {}:\n{refusal}\n", job.file);
    }
    Some(Outcome { kind, is_live, is_found })
}

fn print_rates(outcomes: &[Outcome]) {
    println!("| Mistake | In live code | In dead code, with `--dead-code` |\n|---|---|---|");
    for kind in KINDS.iter().map(|(name, _)| Some(*name)).chain([None]) {
        let [live, dead] = [true, false].map(|is_live| {
            let is_counted = |it: &&Outcome| it.is_live == is_live && kind.is_none_or(|kind| it.kind == kind);
            let counted = outcomes.iter().filter(is_counted);
            format!("{} of {}", counted.clone().filter(|it| it.is_found).count(), counted.count())
        });
        println!("| {} | {live} | {dead} |", kind.unwrap_or("all"));
    }
}
