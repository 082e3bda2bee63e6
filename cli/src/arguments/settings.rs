//! The flags as the engine takes them: a project, a selection and settings.

use std::time::Duration;

use kiln_engine::{Error, Project, Selection, Settings};

use super::{Location, Run, Scope};

/// `NAME=VALUE` or `NAME`, which means 1.
pub fn split_define(define: &str) -> (&str, &str) {
    define.split_once('=').unwrap_or((define, "1"))
}

/// Adds what this process offers a build: itself as the compiler's worker, and its jobserver.
pub fn process_settings(mut settings: Settings) -> Settings {
    settings.make_flags = ["CARGO_MAKEFLAGS", "MAKEFLAGS"].iter().find_map(|name| std::env::var(name).ok());
    settings.worker = std::env::current_exe().ok();
    settings
}

impl Location {
    pub fn settings(&self) -> Settings {
        let mut settings = Settings::default();
        settings.cache_folder = self.cache_dir.clone();
        settings
    }

    pub fn load(&self, defines: &[(String, String)], settings: &Settings) -> Result<Project, Error> {
        let mut project = Project::load_with_settings(&self.folder, defines, settings)?;
        if let Some(folder) = &self.out_dir {
            project.set_output_folder(folder);
        }
        Ok(project)
    }
}

impl Scope {
    pub fn load(&self, settings: &Settings) -> Result<Project, Error> {
        self.location.load(&self.defines(), settings)
    }

    pub fn defines(&self) -> Vec<(String, String)> {
        self.defines
            .iter()
            .map(|define| split_define(define))
            .map(|(name, value)| (name.into(), value.into()))
            .collect()
    }

    pub fn selection(&self) -> Selection {
        let mut selection = Selection::default();
        selection.shaders = self.shader.clone();
        selection.targets = self.target.clone();
        selection.configs = self.config.clone();
        selection.condition = self.condition.clone();
        selection
    }

    pub fn settings(&self) -> Settings {
        let mut settings = self.location.settings();
        settings.threads = self.jobs.map_or(0, usize::from);
        settings
    }
}

impl Run {
    pub fn selection(&self) -> Selection {
        let mut selection = self.scope.selection();
        selection.used = self.used.clone();
        selection
    }

    pub fn settings(&self) -> Result<Settings, Error> {
        let mut settings = process_settings(self.scope.settings());
        settings.compiler = self.compiler.clone();
        settings.cache_limit = self.cache_limit.map(|limit| limit.as_u64());
        settings.fail_fast = self.fail_fast;
        settings.keep_stale = self.keep_stale;
        settings.deny_warnings = self.deny_warnings;
        settings.timeout = Duration::from_secs(self.timeout.into());
        settings.remote = self.remote.settings()?;
        Ok(settings)
    }
}
