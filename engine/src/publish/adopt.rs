//! Lists the outputs in a folder that has no list of them: one that an earlier release wrote, or one that was copied
//! without its hidden files. A file is listed only if something that Kiln stored says that Kiln wrote it.

use std::collections::BTreeMap;
use std::ffi::OsString;

use kiln_queries::base::digest::Digest;
use kiln_queries::formats::container::Container;
use kiln_queries::syntax::preprocess::join_path;
use kiln_reader::format::PACK_MAGIC;
use kiln_storage::Cache;
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::formats::loose;
use super::host::header::FIRST_LINE;
use super::host::structs;
use super::shader::record::{OutputRecord, RecordOfVersion1};
use super::target::pack_files;
use super::{Archive, OutputFolder, pdb_name};
use crate::base::disk::{read_bytes, real_path};
use crate::base::records::{Kind, Record};
use crate::project::{Project, Shader};

/// Release 0.1.0 kept its list in the cache: each file's name in the output folder, and its digest.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct CachedList(BTreeMap<String, Digest>);

impl Record for CachedList {
    const KIND: Kind = Kind::OutputList;
    /// The real paths of the manifest and of the output folder.
    type Key = Vec<OsString>;

    fn row(key: &Self::Key) -> Digest {
        Digest::of(&("8b11f2015f826a71", "outputs", Digest::of(key)))
    }
}

pub(crate) fn adopt_unlisted_outputs(project: &Project, folder: &mut OutputFolder, cache: &Cache) {
    let places = project.manifest.iter().chain([&project.output_folder]);
    let key = places.map(|path| real_path(path).unwrap_or_default().into_os_string()).collect();
    if let Some(CachedList(files)) = CachedList::load(cache, &key) {
        for (name, digest) in files {
            adopt_if(&name, folder, |found| Digest::of_bytes(found) == digest);
        }
    }
    for shader in &project.shaders {
        if !folder.is_listed(&shader.archive_name(None)) {
            adopt_outputs_of(shader, project, folder);
        }
    }
    for module in &project.modules {
        adopt_record_of(&module.output_name(), folder);
    }
    for (target, shaders) in project.shaders_by_target() {
        let Shader { extras, steps, .. } = &project.shaders[shaders[0]];
        let contents = [None].into_iter().chain(steps.iter().map(|step| Some(step.name.as_str())));
        let packs = contents.filter(|_| extras.pack.is_some()).flat_map(pack_files);
        for name in extras.structs.iter().map(|&language| structs::file_name(language).into()).chain(packs) {
            adopt_if(&join_path(target, &name), folder, |found| found.starts_with(PACK_MAGIC) || is_generated(found));
        }
    }
}

/// An archive proves itself by its checksum, and its loose files by their bytes. Its binaries name their PDBs.
fn adopt_outputs_of(shader: &Shader, project: &Project, folder: &mut OutputFolder) {
    adopt_if(&shader.output_name("h"), folder, is_generated);
    if let Some(archive) = adopt_archive(shader, None, folder) {
        let symbol_folder = project.symbol_folder(&shader.extras.symbols);
        for path in archive.binaries().filter_map(|binary| Container::parse(binary).ok()?.debug_name()) {
            let pdb = path.rsplit(['/', '\\']).next().unwrap_or_default();
            adopt_if(&pdb_name(&symbol_folder, pdb), folder, |_| true);
        }
    }
    for step in shader.steps.iter() {
        adopt_archive(shader, Some(&step.name), folder);
    }
    let is_reflection = |json: Value| json["shader"] == *shader.name && json["binaries"].is_array();
    adopt_if(&shader.output_name("json"), folder, |found| serde_json::from_slice(found).is_ok_and(is_reflection));
}

/// Adopts the archive of the bytecode or of a step, with its record and its loose files.
fn adopt_archive(shader: &Shader, step: Option<&str>, folder: &mut OutputFolder) -> Option<Archive> {
    let name = shader.archive_name(step);
    adopt_record_of(&name, folder);
    let archive = Archive::open(folder.path(&name)).ok()?;
    adopt_if(&name, folder, |_| true);
    let binaries: FxHashSet<&[u8]> = archive.binaries().collect();
    for name in loose::possible_names(shader, step) {
        adopt_if(&name, folder, |found| binaries.contains(found));
    }
    Some(archive)
}

/// Adopts the record of an archive or a module, and the files that a record of version 1 names.
fn adopt_record_of(output: &str, folder: &mut OutputFolder) {
    let name = OutputRecord::name_for(output);
    let Ok(bytes) = read_bytes(&folder.path(&name)) else { return };
    adopt_if(&name, folder, |_| true);
    for (name, contents) in RecordOfVersion1::from_bytes(&bytes).into_iter().flat_map(|record| record.files) {
        adopt_if(&name, folder, |found| contents.contains(&Digest::of_bytes(found)));
    }
}

fn adopt_if(name: &str, folder: &mut OutputFolder, is_kiln_s: impl FnOnce(&[u8]) -> bool) {
    if !folder.is_listed(name)
        && let Ok(found) = read_bytes(&folder.path(name))
        && is_kiln_s(&found)
    {
        folder.adopt(name, Digest::of_bytes(&found));
    }
}

fn is_generated(content: &[u8]) -> bool {
    content.starts_with(FIRST_LINE.as_bytes())
}

// Serde writes a path differently on Windows.
#[cfg(all(test, unix))]
mod tests {
    use kiln_queries::base::digest::decode;

    use super::*;

    #[test]
    fn the_cached_list_has_the_key_and_the_form_that_release_0_1_0_gave_it() {
        let row = CachedList::row(&vec!["/tmp/project/kiln.toml".into(), "/tmp/project/build".into()]);
        assert_eq!(row.to_string(), "c7a8817d2ac515fb5efdb74e6d5690d947fe8d02052ab30dfe83940826339c24");
        let stored = [b"\x01\x03a.h".as_slice(), &[7; 32]].concat();
        assert_eq!(decode(&stored), Some(CachedList([("a.h".into(), Digest([7; 32]))].into())));
    }
}
