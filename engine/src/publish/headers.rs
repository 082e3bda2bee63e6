//! Writes the C header beside each archive.

use kiln_queries::base::digest::Digest;

use super::output_list::{OutputList, Outputs};
use super::ownership::{Earlier, Kind};
use super::{Archive, host};
use crate::base::disk::read_bytes;
use crate::base::error::Result;
use crate::project::Project;

/// Writes a header for each archive among the outputs.
pub(crate) fn write_all(project: &Project, output_list: &OutputList, outputs: &mut Outputs) -> Result<()> {
    for (shader, text) in project.shaders.iter().zip(host::header::for_shaders(&project.shaders)) {
        let archive = shader.output_name(Archive::EXTENSION);
        if !outputs.contains_key(&archive) {
            continue;
        }
        let name = shader.output_name("h");
        if !read_bytes(&project.output_folder.join(&name)).is_ok_and(|old| old == text.as_bytes()) {
            let earlier = Earlier::read(&project.output_folder, archive, output_list);
            earlier.check(&name, Kind::Header, Some(text.as_bytes()))?;
            output_list.write(&project.output_folder, &name, text.as_bytes())?;
        }
        outputs.insert(name, Digest::of_bytes(text.as_bytes()));
    }
    Ok(())
}
