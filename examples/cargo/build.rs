//! Builds the PBR example's shaders into `OUT_DIR`. It needs `dxc` on `PATH`, or named by `KILN_DXC`.

use std::env;
use std::error::Error;
use std::path::PathBuf;

use kiln_engine::{Project, Session, Settings};

fn main() -> Result<(), Box<dyn Error>> {
    let out = PathBuf::from(env::var_os("OUT_DIR").ok_or("Cargo sets OUT_DIR")?);
    let mut project = Project::load("../pbr")?;
    project.set_output_folder(&out);
    let mut settings = Settings::default();
    settings.cache_folder = Some(out.join("cache"));
    settings.threads = env::var("NUM_JOBS")?.parse()?;
    let summary = Session::open(&project, settings)?.build(&project)?;

    println!("cargo::rerun-if-env-changed=KILN_DXC");
    for path in summary.dependencies.files().chain(summary.dependencies.folders()) {
        println!("cargo::rerun-if-changed={}", path.display());
    }
    for message in summary.diagnostics.iter().map(ToString::to_string).chain(summary.notes.iter().cloned()) {
        message.lines().for_each(|line| println!("cargo::warning={line}"));
    }
    if summary.failed > 0 { Err(summary.to_string().into()) } else { Ok(()) }
}
