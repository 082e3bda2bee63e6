//! The outputs of the lowered SPIR-V modules.

use std::sync::Arc;

use kiln_queries::stages::lowering::Lowered;

use super::{OutputFolder, Outputs};
use crate::base::disk::slashed;
use crate::base::error::{OutputError, Result};
use crate::project::Project;

/// `results` has one for each of the project's modules. A module that failed has no output, since an earlier one would
/// look current.
pub(crate) fn outputs(project: &Project, results: &[Arc<Lowered>], folder: &OutputFolder) -> Result<Outputs> {
    let mut outputs = Outputs::default();
    for (module, lowered) in project.modules.iter().zip(results) {
        let name = module.output_name();
        let input = project.folder.join(&module.file);
        if folder.path(&name).canonicalize().is_ok_and(|path| input.canonicalize().ok() == Some(path)) {
            return Err(OutputError::IsInput(slashed(&input)).into());
        }
        // A module that is left out gets no new output, but the one that it has is kept true.
        if let Ok(binary) = &**lowered
            && (module.is_selected || folder.has(&name))
        {
            outputs.add(name, binary.as_slice());
        }
    }
    Ok(outputs)
}
