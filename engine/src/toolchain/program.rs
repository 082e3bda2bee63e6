//! Compiling with one process for each action.

use std::path::Path;

use super::backend::Runner;
use super::{Action, CompileResult, Deadline, Fault, Installation, process};

/// All the arguments of a process, given the folder that it runs in.
type Arguments = fn(&Action, &Path) -> Vec<String>;

pub(super) struct Program {
    installation: Installation,
    arguments: Arguments,
    /// Rewords what it printed as DXC would print it.
    reword: fn(&str) -> String,
}

impl Program {
    pub fn new(installation: &Installation, arguments: Arguments, reword: fn(&str) -> String) -> Self {
        Self { installation: installation.clone(), arguments, reword }
    }

    /// False if the installation is only a library.
    pub fn exists(&self) -> bool {
        self.installation.executable.is_some()
    }
}

impl Runner for Program {
    fn run(&self, action: &Action, deadline: &Deadline) -> Result<CompileResult, Fault> {
        let Some(mut command) = self.installation.command() else {
            return Err(Fault::could_not_start("a compiler library needs a worker program; name the executable"));
        };
        let snapshot = action.snapshot()?;
        let folder = &snapshot.working_folder;
        command.args((self.arguments)(action, folder)).current_dir(folder);
        let (status, printed) = process::run_to_end(command, snapshot.root.path(), deadline)?;
        let printed = process::without_folder(&printed, folder);
        let messages = (self.reword)(&printed);
        if !status.success() {
            let crashed = |_| Fault::Crashed { how: status.to_string(), printed };
            return CompileResult::refused(messages, status).map_err(crashed);
        }
        match snapshot.read_pdb() {
            Ok(pdb) => CompileResult::accepted(snapshot.read_binary(), messages, pdb),
            Err(_) => Err(Fault::NoOutput { printed }),
        }
    }
}
