//! Writes each target's pack.

use kiln_queries::base::digest::Digest;
use kiln_queries::syntax::preprocess::join_path;

use super::formats::pack;
use super::ownership::Kind;
use super::{Archive, TargetFiles, host};
use crate::base::error::Result;
use crate::base::threads::Threads;
use crate::project::Shader;

/// Packs the archives among the outputs, for each target that asks for it.
pub(crate) fn write_all(files: &mut TargetFiles, threads: &Threads) -> Result<()> {
    let project = files.project;
    for (target, shaders) in project.shaders_by_target() {
        let shaders: Vec<_> = shaders.into_iter().map(|index| &project.shaders[index]).collect();
        let Some(compression) = shaders.iter().find_map(|shader| shader.extras.pack) else { continue };
        let digest_of = |shader: &Shader| files.outputs.get(&shader.output_name(Archive::EXTENSION));
        let mut built: Vec<_> = shaders.into_iter().filter_map(|shader| Some((shader, *digest_of(shader)?))).collect();
        if built.is_empty() {
            continue;
        }
        built.sort_by_key(|(shader, _)| &shader.name);
        let contents: Vec<_> = built.iter().map(|(shader, digest)| (&shader.name, digest)).collect();
        let names = [("shaders.kilnpack", Kind::Pack), ("shaders.kilnpack.h", Kind::Header)];
        let names = names.map(|(name, kind)| (join_path(target, name), kind));
        files.update(&names, Digest::of(&(compression, contents)), || {
            let mut archives = Vec::new();
            for (shader, _) in &built {
                archives.push((shader.name.as_str(), Archive::open(project.output_path(shader, Archive::EXTENSION))?));
            }
            Ok(vec![pack::write(&archives, compression, threads)?, host::header::for_pack().into()])
        })?;
    }
    Ok(())
}
