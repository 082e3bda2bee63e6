//! Just enough of LLVM 3.7's bitcode to find resources' names, versions and embedded sources in a module's metadata.

use std::cell::Cell;

use rustc_hash::FxHashSet;

use super::bitstream::{self, Record, text};
use super::metadata::{Field, Metadata};
use super::source_info::SourceInfo;
use super::{Bytes, ContainerError};
use crate::base::limits::INFLATED_BYTES;
use crate::base::options::Version;

/// What a string counts as besides its bytes.
const STRING_COST: u64 = 64;

pub(super) const CONSTANT_BLOCK: u64 = 11;
pub(super) const METADATA_BLOCK: u64 = 15;

// The codes of metadata records.
pub(super) const STRING: u64 = 1;
pub(super) const VALUE: u64 = 2;
pub(super) const TUPLE: u64 = 3;
pub(super) const NAME: u64 = 4;
pub(super) const DISTINCT_TUPLE: u64 = 5;
pub(super) const KIND: u64 = 6;
pub(super) const NAMED_LIST: u64 = 10;

/// The metadata records of a program part.
fn metadata(part: Bytes) -> Option<Vec<Record>> {
    let module = bitstream::read_module(part, |block| block == METADATA_BLOCK)?;
    Some(module.blocks.into_iter().next().map(|block| block.records).unwrap_or_default())
}

/// None if the module lists no resources, or has been stripped of their names.
pub(super) fn resource_names(part: Bytes) -> Option<FxHashSet<String>> {
    const NAME_FIELD: usize = 2;
    let metadata = Metadata::read(part)?;
    let classes = metadata.tuple(metadata.list("dx.resources").next()?)?;
    let resources = classes.iter().take(4).filter_map(|&class| metadata.tuple(class)).flatten();
    let names: FxHashSet<Field> =
        resources.map(|&resource| metadata.tuple(resource)?.get(NAME_FIELD).copied()).collect::<Option<_>>()?;
    names.into_iter().map(|name| metadata.string(name).filter(|name| !name.is_empty())).collect()
}

/// Each record but these defines the next metadata number.
pub(super) fn defines_node(record: &Record) -> bool {
    !matches!(record.first(), Some(&(NAME | KIND | NAMED_LIST)))
}

/// The numbers of the nodes in the list with this name.
pub(super) fn named_list<'a>(records: &'a [Record], name: &str) -> &'a [u64] {
    let pair = records.windows(2).find(|pair| pair[0].strip_prefix(&[NAME]).is_some_and(|values| text(values) == name));
    pair.and_then(|pair| pair[1].get(1..)).unwrap_or_default()
}

pub(super) fn validator_version(part: Bytes) -> Option<Version> {
    let metadata = Metadata::read(part)?;
    let &[major, minor] = metadata.tuple(metadata.list("dx.valver").next()?)? else { return None };
    Some(Version(metadata.integer(major)?, metadata.integer(minor)?))
}

pub(super) fn sources(part: Bytes) -> Result<SourceInfo, ContainerError> {
    let records = metadata(part).ok_or(ContainerError::Damaged("ILDB part"))?;
    let numbered: Vec<&Record> = records.iter().filter(|record| defines_node(record)).collect();
    let operands = |number: u64, code| numbered.get(number as usize)?.strip_prefix(&[code]);
    // Many nodes can refer to one long string, so the total size of the copies is limited.
    let unpacked = Cell::new(0);
    let string = |field: &u64| {
        let values = operands(field.checked_sub(1)?, STRING)?;
        unpacked.set(unpacked.get() + values.len() as u64 + STRING_COST);
        (unpacked.get() <= INFLATED_BYTES).then(|| text(values))
    };
    let strings = |node: u64| operands(node, TUPLE)?.iter().map(string).collect::<Option<Vec<String>>>();
    let named = |name: &str| {
        let mut nodes = named_list(&records, name).to_vec();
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
