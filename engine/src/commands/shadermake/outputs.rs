//! Writes the binaries, headers and blobs. Each is made whole from the cache, never from other outputs.

use std::collections::hash_map::Entry;
use std::path::Path;

use indexmap::{IndexMap, IndexSet};
use kiln_queries::base::digest::Digest;
use kiln_queries::formats::container::is_unsigned_dxil;
use kiln_queries::syntax::preprocess::join_path;
use rustc_hash::FxHashMap;

use super::config::Config;
use super::formats;
use super::options::{Forms, Options};
use super::permutation::Permutation;
use crate::base::error::{LimitError, Result};
use crate::build::Bytes;
use crate::project::SymbolFolder;
use crate::publish::{UNSIGNED_DXIL, pdb_name, write_if_changed};
use crate::toolchain::CompileResult;

/// A shader's name, and the indices of its permutations.
type Blob<'a> = (&'a str, Vec<usize>);

/// The blobs that were asked for.
pub(super) fn blobs<'a>(options: &Options, config: &'a Config) -> Result<Vec<Blob<'a>>> {
    if !options.blobs.is_any() {
        return Ok(Vec::new());
    }
    let mut blobs: IndexMap<&str, Vec<usize>> = IndexMap::new();
    for (index, permutation) in config.permutations.iter().enumerate() {
        blobs.entry(&permutation.shader_name).or_default().push(index);
    }
    for (name, members) in blobs.iter().filter(|(_, members)| members.len() > 1) {
        if let Some(bare) = members.iter().map(|&index| &config.permutations[index]).find(|it| it.defines.is_empty()) {
            let message = format!("a permutation without defines cannot share the blob `{name}` with others");
            return Err(config.error(bare, message, "give it a `-D`, or a name of its own with `-s SUFFIX`"));
        }
    }
    Ok(blobs.into_iter().collect())
}

/// Returns warnings. A blob that lacks a permutation is not written.
pub(super) fn write(
    options: &Options,
    permutations: &[Permutation],
    blobs: &[Blob],
    results: &[Option<CompileResult<Bytes>>],
    folder: &Path,
) -> Result<IndexSet<String>> {
    let mut writer =
        Writer { options, folder, written: FxHashMap::default(), has_written: false, warnings: IndexSet::new() };
    for (permutation, result) in permutations.iter().zip(results) {
        let Some(CompileResult { binary: Some(binary), pdb, .. }) = result else { continue };
        let name = permutation.name();
        // A bare binary's header is also its blob's, so the two agree.
        writer.forms(options.loose, &name, &permutation.key(), binary)?;
        if let Some((file, content)) = pdb {
            let beside = name.rsplit_once('/').map_or("", |(beside, _)| beside);
            let path = join_path(beside, &pdb_name(SymbolFolder::DEFAULT, file));
            // A PDB is named by the hash of its code. Permutations with the same code share the first one's.
            if !writer.written.contains_key(&path) {
                writer.file(path, content)?;
            }
        }
    }
    for (name, members) in blobs {
        let entry =
            |&index: &usize| Some((permutations[index].blob_key(), results[index].as_ref()?.binary.as_deref()?));
        let Some(entries) = members.iter().map(entry).collect::<Option<Vec<_>>>() else { continue };
        let content = match entries.as_slice() {
            [(key, binary)] if key.is_empty() => binary.to_vec(),
            _ => formats::blob(&entries).ok_or_else(|| LimitError::Blob { shader: name.to_string() })?,
        };
        writer.forms(options.blobs, name, "", &content)?;
    }
    // Like ShaderMake, a run that has nothing to do says nothing.
    let mut binaries = results.iter().flatten().filter_map(|result| result.binary.as_deref());
    if writer.has_written && binaries.any(is_unsigned_dxil) {
        writer.warnings.insert(UNSIGNED_DXIL.into());
    }
    Ok(writer.warnings)
}

struct Writer<'a> {
    options: &'a Options,
    folder: &'a Path,
    written: FxHashMap<String, Digest>,
    has_written: bool,
    warnings: IndexSet<String>,
}

impl Writer<'_> {
    /// Writes `data` as it is and as a header, each if it was asked for.
    fn forms(&mut self, forms: Forms, name: &str, key: &str, data: &[u8]) -> Result<()> {
        let options = self.options;
        if forms.binary {
            self.file(format!("{name}{}", options.extension), data)?;
        }
        if forms.header {
            self.file(format!("{name}{}.h", options.extension), &formats::header(name, key, options.platform, data))?;
        }
        Ok(())
    }

    fn file(&mut self, name: String, content: &[u8]) -> Result<()> {
        let digest = Digest::of_bytes(content);
        match self.written.entry(name) {
            Entry::Vacant(entry) => {
                self.has_written |= write_if_changed(&self.folder.join(entry.key()), content)?;
                entry.insert(digest);
            }
            Entry::Occupied(entry) if *entry.get() != digest => {
                let name = entry.key();
                self.warnings.insert(format!("several lines write `{name}`, and the first won; part them with `-s`"));
            }
            Entry::Occupied(_) => {}
        }
        Ok(())
    }
}
