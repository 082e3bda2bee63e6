//! The keys `symbols`, `pack` and `structs`. A config's value overrides a target's, and that the top level's.

use std::path::Path;

use kiln_queries::base::options::CommandLine;
use kiln_queries::syntax::preprocess::join_path;
use toml::{Spanned, Value};

use super::schema::{Manifest, TargetTable};
use crate::base::document::Document;
use crate::base::error::Result;
use crate::project::{Compression, Extras, SymbolFolder};

fn symbols<'a>(manifest: &'a Manifest, layers: &[&'a TargetTable]) -> Option<&'a Spanned<Value>> {
    layers.iter().rev().find_map(|layer| layer.symbols.as_ref()).or(manifest.symbols.as_ref())
}

pub(super) fn asks_for_symbols(manifest: &Manifest, layers: &[&TargetTable]) -> bool {
    symbols(manifest, layers).is_some_and(|value| value.get_ref().as_bool() != Some(false))
}

pub(super) fn read(
    manifest: &Manifest,
    layers: &[&TargetTable],
    line: &CommandLine,
    document: &Document,
) -> Result<Extras> {
    let mut pdb_prefix = None;
    let symbols = match symbols(manifest, layers).map(|value| (value.get_ref(), value.span())) {
        None | Some((Value::Boolean(_), _)) => match split_pdb_path(line) {
            Some((folder, file)) => {
                pdb_prefix = (!file.is_empty() && Path::new(folder).is_absolute()).then(|| folder.into());
                SymbolFolder::FromOutputs(join_path("", folder))
            }
            None => SymbolFolder::default(),
        },
        Some((Value::String(folder), _)) => SymbolFolder::FromProject(join_path("", folder)),
        Some((_, span)) => {
            return Err(document.error(
                span,
                "`symbols` is a boolean or a folder",
                "write `true`, or a path in quotes",
            ));
        }
    };
    let pack = layers.iter().rev().find_map(|layer| layer.pack.as_ref()).or(manifest.pack.as_ref());
    let pack = match pack.map(|value| (value.get_ref(), value.span())) {
        None | Some((Value::Boolean(false), _)) => None,
        Some((Value::Boolean(true), _)) => Some(Compression::None),
        Some((Value::String(name), _)) if name == "zstd" => Some(Compression::Zstd),
        Some((_, span)) => return Err(document.error(span, "this is no kind of pack", "write `true` or \"zstd\"")),
    };
    let structs = layers.iter().rev().find_map(|layer| layer.structs.as_ref()).or(manifest.structs.as_ref());
    Ok(Extras { symbols, pdb_prefix, pack, structs: structs.cloned().unwrap_or_default() })
}

/// The path after `-Fd`, cut after its last separator. The file's name cannot be used, since each binary has a PDB of
/// its own.
fn split_pdb_path(line: &CommandLine) -> Option<(&str, &str)> {
    let words: Vec<&String> = line.compiler_flags.iter().flatten().collect();
    let path = words.windows(2).rfind(|pair| matches!(pair[0].as_str(), "-Fd" | "/Fd"))?[1];
    Some(path.split_at(path.rfind(['/', '\\'])? + 1))
}
