//! Reads one permutation back from the outputs.

use super::Archive;
use crate::base::error::{Error, Result};
use crate::project::Project;

impl Project {
    /// The bytecode that the last build gave one permutation. A name may be left out where there is only one.
    pub fn extract(&self, shader: Option<&str>, target: Option<&str>, defines: &[(&str, &str)]) -> Result<Vec<u8>> {
        let shader = self.shader(shader, target)?;
        let path = self.output_path(shader, Archive::EXTENSION);
        if !path.exists() {
            return Err(Error::Usage(format!("there is no `{}` yet; run `kiln build` first", path.display())));
        }
        let is_fixed = |&&(name, value): &&(&str, &str)| {
            shader.line.defines.iter().any(|fixed| fixed.0 == name && fixed.1 == value)
        };
        let varying: Vec<_> = defines.iter().filter(|define| !is_fixed(define)).copied().collect();
        Ok(Archive::open(path)?.find(&varying)?.to_vec())
    }
}
