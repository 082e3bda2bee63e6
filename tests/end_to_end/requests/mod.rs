//! Asking for less than everything: a part, one permutation, or whatever a running program needs.

mod c_library;
mod known_errors;
mod lists;
mod memory_files;
mod on_demand;
mod one;
mod parts;

use kiln_engine::{Compiled, Project, Session, Settings};

use crate::support::{KILN, Scratch};

fn settings(project: &Scratch) -> Settings {
    let mut settings = Settings::default();
    settings.compiler = project.compiler.clone();
    settings.worker = Some(KILN.into());
    settings
}

fn open(project: &Scratch, settings: Settings) -> (Project, Session) {
    let loaded = Project::load(&project.root).unwrap();
    let session = Session::open(&loaded, settings).unwrap();
    (loaded, session)
}

#[track_caller]
fn bytecode(compiled: &Compiled) -> Vec<u8> {
    compiled.binary.as_ref().unwrap_or_else(|| panic!("{:?}", compiled.summary.diagnostics)).bytecode().to_vec()
}

/// A pixel shader `a` that reads each of this many switches, which are named `F0`, `F1` and so on.
fn switches(count: usize, rest: &str) -> Option<Scratch> {
    let each = |text: fn(usize) -> String, between| (0..count).map(text).collect::<Vec<_>>().join(between);
    let source = format!("float4 main() : SV_Target {{ return {}; }}\n", each(|it| format!("F{it} * {it}.5"), " + "));
    let axes = format!("axes = {{ {} }}\n{rest}", each(|it| format!("F{it} = [0, 1]"), ", "));
    Scratch::with_shader(&source, "ps_6_0", &axes)
}

/// The words `F0=0 F1=1 ...` of the permutation in which just one switch is on.
fn only_switch(count: usize, on: usize) -> Vec<String> {
    (0..count).map(|it| format!("F{it}={}", u8::from(it == on))).collect()
}
