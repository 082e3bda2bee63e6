//! Just enough of LLVM 3.7's bitcode to find strings and embedded sources in a module's metadata.

use std::cell::Cell;

use rustc_hash::FxHashSet;

use super::bitstream::{self, Record, text};
use super::source_info::SourceInfo;
use super::{Bytes, ContainerError};
use crate::base::limits::INFLATED_BYTES;

/// What a string counts as besides its bytes.
const STRING_COST: u64 = 64;

const METADATA_BLOCK: u64 = 15;
const STRING: u64 = 1;
const NODE: u64 = 3;
const NAME: u64 = 4;
const KIND: u64 = 6;
const NAMED_NODE: u64 = 10;

/// The metadata records of a program part.
fn metadata(part: Bytes) -> Option<Vec<Record>> {
    let module = bitstream::read_module(part, |block| block == METADATA_BLOCK)?;
    Some(module.blocks.into_iter().next().map(|block| block.records).unwrap_or_default())
}

pub(super) fn strings(part: Bytes) -> Option<FxHashSet<String>> {
    Some(metadata(part)?.iter().filter_map(|record| record.strip_prefix(&[STRING]).map(text)).collect())
}

pub(super) fn sources(part: Bytes) -> Result<SourceInfo, ContainerError> {
    let records = metadata(part).ok_or(ContainerError::Damaged("ILDB part"))?;
    // Each record but these defines the next metadata number.
    let numbered: Vec<&Vec<u64>> =
        records.iter().filter(|record| !matches!(record.first(), Some(&(NAME | KIND | NAMED_NODE)))).collect();
    let operands = |number: u64, code| numbered.get(number as usize)?.strip_prefix(&[code]);
    // Many nodes can refer to one long string, so the total size of the copies is limited.
    let unpacked = Cell::new(0);
    let string = |field: &u64| {
        let values = operands(field.checked_sub(1)?, STRING)?;
        unpacked.set(unpacked.get() + values.len() as u64 + STRING_COST);
        (unpacked.get() <= INFLATED_BYTES).then(|| text(values))
    };
    let strings = |node: u64| operands(node, NODE)?.iter().map(string).collect::<Option<Vec<String>>>();
    let named = |name: &str| {
        let pair =
            records.windows(2).find(|pair| pair[0].strip_prefix(&[NAME]).is_some_and(|values| text(values) == name));
        let mut nodes = pair.and_then(|pair| pair[1].get(1..)).unwrap_or_default().to_vec();
        nodes.dedup();
        nodes.into_iter().filter_map(strings)
    };
    let files = named("dx.source.contents").filter_map(|pair| <[String; 2]>::try_from(pair).ok()).map(Into::into);
    let arguments = named("dx.source.args").flatten().map(|word| match word.strip_prefix('-') {
        Some(name) => (name.into(), String::new()),
        None => (String::new(), word),
    });
    let sources = SourceInfo { files: files.collect(), arguments: arguments.collect() };
    if unpacked.get() <= INFLATED_BYTES { Ok(sources) } else { Err(ContainerError::TooLarge) }
}
