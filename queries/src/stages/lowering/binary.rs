//! Between bytes and a [`Module`]. rspirv's own loader has no place for graphs.

use rspirv::binary::Assemble;
use rspirv::spirv::MAGIC_NUMBER;
use rustc_hash::FxHashSet;

use super::module::Module;
use super::{Fault, Result};
use crate::formats::spirv;

/// SPIR-V's universal limit.
const MAX_BOUND: u32 = 0x3f_ffff;

pub(super) fn read(bytes: &[u8]) -> Result<Module> {
    let words = spirv::words(bytes).unwrap_or_default();
    let [_magic, version, generator, bound, _schema, ..] = words[..] else {
        return Err(Fault::malformed("it has no header, or is not whole words"));
    };
    if bound > MAX_BOUND {
        return Err(Fault::malformed("its id bound is too large"));
    }
    let instructions = spirv::parse_instructions(&words).map_err(Fault::malformed)?;
    let mut defined = FxHashSet::default();
    for id in instructions.iter().filter_map(|it| it.result_id) {
        if id >= bound || !defined.insert(id) {
            return Err(Fault::malformed(format!("%{id} is out of bounds or defined twice")));
        }
    }
    Ok(Module::new(version, generator, bound, instructions))
}

pub(super) fn write(module: &Module) -> Result<Vec<u8>> {
    let mut words = vec![MAGIC_NUMBER, module.version, module.generator, module.bound, 0];
    for instruction in module.instructions() {
        let encoded = instruction.assemble();
        if encoded.len() > usize::from(u16::MAX) || module.bound > MAX_BOUND {
            return Err(Fault::new("the result exceeds SPIR-V's limits", "use fewer globals or shorter names"));
        }
        words.extend(encoded);
    }
    Ok(words.into_iter().flat_map(u32::to_le_bytes).collect())
}
