//! Reads one permutation back from the outputs.

use super::Archive;
use crate::base::error::{OutputError, Result};
use crate::project::{Project, Which};

impl Project {
    /// The bytecode that the last build gave one permutation. A name may be left out where there is only one.
    pub fn extract(&self, shader: Option<&str>, target: Option<&str>, defines: &[(&str, &str)]) -> Result<Vec<u8>> {
        self.extract_permutation(&Which { shader, target, defines, ..Which::default() })
    }

    /// As [`extract`](Self::extract), and it can also name a config, a row and a step.
    pub fn extract_permutation(&self, which: &Which) -> Result<Vec<u8>> {
        let Which { shader, target, config, row, step, defines } = *which;
        let shader = self.shader(shader, target, config)?;
        let mut varying = shader.macros_of_row(row)?;
        step.map(|name| shader.step_named(name)).transpose()?;
        let path = self.output_folder.join(shader.archive_name(step));
        if !path.exists() {
            return Err(OutputError::Missing(path).into());
        }
        let is_fixed = |&&(name, value): &&(&str, &str)| {
            shader.line.defines.iter().any(|fixed| fixed.0 == name && fixed.1 == value)
        };
        varying.extend(defines.iter().filter(|define| !is_fixed(define)));
        let archive = Archive::open(path)?;
        let index = archive.index_of(&varying)?;
        if archive.is_stale(index) {
            return Err(OutputError::Stale.into());
        }
        Ok(archive.binary(index).to_vec())
    }
}
