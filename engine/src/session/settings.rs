//! How a session runs.

use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::base::error::Result;
use crate::base::memory::MemoryFiles;
use crate::project::Project;
use crate::project::manifest::{self, CachePlace, LoadSettings};
use crate::toolchain::remote::RemoteSettings;
use crate::toolchain::{DEFAULT_TIMEOUT, Deadline};

/// How a [`Session`](crate::Session) runs. Start from `default()` and change what you need.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Settings {
    /// 0, the default, takes one thread per processor.
    pub threads: usize,
    /// By default `.kiln/` beside the manifest.
    pub cache_folder: Option<PathBuf>,
    /// The most bytes that the cache keeps, or 0 for no limit. Otherwise `KILN_CACHE_LIMIT` says, and then it is 5 GB.
    pub cache_limit: Option<u64>,
    /// Sources that stand over the disk. Keep a clone to change them later.
    pub memory_files: MemoryFiles,
    /// Overrides `KILN_DXC`, the manifest and `PATH`, which are otherwise tried in that order.
    pub compiler: Option<PathBuf>,
    /// A program that calls [`serve_compiler_worker`](crate::serve_compiler_worker). With one, DXC's library is
    /// loaded once per thread; without, the `dxc` executable is started for each compile.
    pub worker: Option<PathBuf>,
    /// For one compile, step or generator. Ten minutes by default.
    pub timeout: Duration,
    /// Any value turns the jobserver on; the text itself is not read. Each compile beyond the first then takes a
    /// token from the jobserver that `CARGO_MAKEFLAGS`, `MAKEFLAGS` or `MFLAGS` names in this process, if any does.
    pub make_flags: Option<String>,
    /// Whether a build starts no more compiles once a permutation has failed.
    pub fail_fast: bool,
    /// Whether a permutation that failed, or was left out, keeps its last good binary, marked as stale.
    pub keep_stale: bool,
    /// Whether every warning about a shader is reported as an error, and fails the run. Outputs are still written.
    pub deny_warnings: bool,
    /// Whether a [check](crate::Session::check) also types the code that no entry point reaches.
    pub dead_code: bool,
    /// A shared cache and remote compiles.
    pub remote: RemoteSettings,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            threads: 0,
            cache_folder: None,
            cache_limit: None,
            memory_files: MemoryFiles::default(),
            compiler: None,
            worker: None,
            timeout: DEFAULT_TIMEOUT,
            make_flags: None,
            fail_fast: false,
            keep_stale: false,
            deny_warnings: false,
            dead_code: false,
            remote: RemoteSettings::default(),
        }
    }
}

impl Project {
    /// As [`load_with`](Self::load_with), but the manifest's generators go by the cache folder and the time-out of these
    /// settings.
    pub fn load_with_settings(
        path: impl AsRef<Path>,
        defines: &[(String, String)],
        settings: &Settings,
    ) -> Result<Self> {
        let cache = CachePlace::Folder(settings.cache_folder.clone());
        manifest::load(
            path.as_ref(),
            defines,
            &|_| (),
            &LoadSettings { cache, deadline: Deadline::new(settings.timeout), ..LoadSettings::default() },
        )
    }
}
