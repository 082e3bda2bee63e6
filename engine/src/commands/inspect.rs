//! Describes compiled files.

use std::path::Path;

use kiln_queries::formats::container::{Container, ContainerError, signature_part};
use kiln_queries::formats::spirv;
use kiln_reader::format::{ARCHIVE_MAGIC, PACK_MAGIC};
use kiln_reader::{Archive, Pack};
use serde_json::{Value, json};

use crate::base::error::{Error, Result};

/// Describes a DXIL or DXBC container, a SPIR-V module, a PDB, an archive or a pack, in the JSON that
/// `docs/reflection.md` lists.
pub fn inspect(path: impl AsRef<Path>) -> Result<Value> {
    let path = path.as_ref();
    let bytes = crate::base::disk::read_bytes(path)?;
    let described = if bytes.starts_with(ARCHIVE_MAGIC) {
        let archive = Archive::from_bytes(bytes)?;
        // A step may give bytecode again, or anything else.
        let describe = |bytes: &[u8]| match binary(bytes) {
            Err(_) if archive.step().is_some() => Ok(json!({ "format": "other", "size": bytes.len() })),
            described => described,
        };
        let binaries: std::result::Result<Vec<_>, _> = archive.binaries().map(describe).collect();
        binaries.map(|binaries| json!({ "format": "archive", "step": archive.step(), "axes": archive.axes(), "binaries": binaries }))
    } else if bytes.starts_with(PACK_MAGIC) {
        let pack = Pack::from_bytes(bytes)?;
        let shader = |name| {
            let index = pack.index(name)?;
            Ok(json!({ "name": name, "axes": index.axes(), "binary_count": index.binaries().len() }))
        };
        Ok(json!({ "format": "pack", "shaders": pack.shaders().map(shader).collect::<Result<Value>>()? }))
    } else {
        binary(&bytes)
    };
    described.map_err(std::io::Error::other).map_err(Error::io("inspect", path))
}

fn binary(bytes: &[u8]) -> std::result::Result<Value, String> {
    if !spirv::is_module(bytes) {
        return container(bytes).map_err(|error| error.to_string());
    }
    let interface = spirv::reflect(bytes).ok_or("the SPIR-V module is damaged")?;
    Ok(json!({ "format": "spirv", "size": bytes.len(), "vulkan": interface }))
}

fn container(bytes: &[u8]) -> std::result::Result<Value, ContainerError> {
    let container = Container::parse(bytes)?;
    let [inputs, outputs, patch_constants] = signature_part::read_all(&container)?;
    let sources = container.sources()?.unwrap_or_default();
    Ok(json!({
        "format": if container.is_dxbc() { "dxbc" } else { "dxil" },
        "size": bytes.len(),
        "stage": container.program().map(|(stage, _)| stage),
        "shader_model": container.program().map(|(_, model)| model.to_string()),
        "parts": container.parts().map(|(name, data)| json!({ "name": name, "size": data.len() })).collect::<Value>(),
        "inputs": inputs,
        "outputs": outputs,
        "patch_constants": patch_constants,
        "resources": container.resources()?.unwrap_or_default(),
        "sources": sources.files.iter().map(|(name, text)| json!({ "name": name, "text": text })).collect::<Value>(),
        "arguments": sources.arguments.iter().map(|(name, value)| json!({ "name": name, "value": value })).collect::<Value>(),
    }))
}
