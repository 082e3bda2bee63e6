//! The `kiln` command: arguments, progress and rendering.

mod arguments;
mod commands;
mod progress;
mod render;
mod report;
mod text;
mod trace;

use std::process::ExitCode;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// How a command ended.
#[derive(Clone, Copy, PartialEq)]
enum Status {
    Success = 0,
    ShaderAtFault = 1,
    Failure = 2,
}

impl Status {
    /// The answer to `make -q`.
    const OUT_OF_DATE: Self = Self::ShaderAtFault;

    fn of_shaders(have_errors: bool) -> Self {
        if have_errors { Self::ShaderAtFault } else { Self::Success }
    }
}

fn main() -> ExitCode {
    kiln_engine::serve_compiler_worker();
    let status = commands::run(arguments::parse()).unwrap_or_else(|error| {
        render::error(&error);
        match error {
            kiln_engine::Error::Archive(kiln_engine::ArchiveError::Failed) => Status::ShaderAtFault,
            _ => Status::Failure,
        }
    });
    ExitCode::from(status as u8)
}
