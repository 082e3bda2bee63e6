//! `kiln lower`.

use std::path::Path;

use kiln_queries::stages::lowering;

use super::Answer;
use crate::base::diagnostic::Diagnostic;
use crate::base::error::Result;
use crate::build::modules::ModuleFiles;

/// Lowers the SPIR-V file `module` as the TOML file `abi` says, with no manifest and no cache.
pub fn lower(module: impl AsRef<Path>, abi: impl AsRef<Path>) -> Result<Answer<Vec<u8>>> {
    let files = ModuleFiles::read(Path::new(""), module.as_ref(), abi.as_ref())?;
    let lowered = lowering::lower(&files.input);
    let diagnostic = lowered.as_ref().err().map(|fault| Diagnostic::new(&files.finding(fault), str::to_owned));
    Ok(Answer { value: lowered.ok(), diagnostics: diagnostic.into_iter().collect() })
}
