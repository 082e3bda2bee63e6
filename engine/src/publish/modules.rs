//! Writes the lowered SPIR-V modules.

use std::sync::Arc;

use kiln_queries::stages::lowering::Lowered;

use super::output_list::{OutputList, Outputs};
use super::ownership::{Earlier, Kind};
use super::record::OutputRecord;
use super::update::{self, Update};
use crate::base::disk::slashed;
use crate::base::error::{Error, Result};
use crate::project::Project;

/// `results` has one for each of the project's modules.
pub(crate) fn write_all(project: &Project, results: &[Arc<Lowered>], output_list: &OutputList) -> Result<Outputs> {
    let mut outputs = Outputs::new();
    for (module, lowered) in project.modules.iter().zip(results) {
        let (input, path) = (project.folder.join(&module.file), project.output_folder.join(module.output_name()));
        if path.canonicalize().is_ok_and(|path| input.canonicalize().ok() == Some(path)) {
            let input = slashed(&input);
            return Err(Error::Usage(format!("`{input}` would be overwritten; give the module another `name`")));
        }
        let earlier = Earlier::read(&project.output_folder, module.output_name(), output_list);
        match &**lowered {
            Ok(binary) => {
                let mut update = Update::new(&earlier, OutputRecord::default());
                let added = update.add(module.output_name(), Kind::Module, binary);
                // One that is left out gets no new output, but the one that it has is kept true.
                if module.is_selected || (added.is_ok() && path.exists()) {
                    added?;
                    outputs.extend(update.write()?);
                }
            }
            // An earlier output would look current.
            Err(_) if earlier.may_remove(&earlier.name) => {
                update::remove(&path)?;
                output_list.note_change(&earlier.name);
                update::remove(&project.output_folder.join(OutputRecord::name_for(&earlier.name)))?;
            }
            Err(_) => {}
        }
    }
    Ok(outputs)
}
