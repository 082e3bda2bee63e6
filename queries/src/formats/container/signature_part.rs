//! The ISG1, OSG1 and PSG1 parts, and the older forms that FXC writes: one record for each row of each element.

use serde::Serialize;
use zerocopy::FromBytes;
use zerocopy::little_endian::U32;

use super::bytes::put_words;
use super::{Bytes, Container, ContainerError};
use crate::base::options::Version;
use crate::formats::signature::{ComponentType, Domain, Element, Signature};

const RECORD_BYTES: u32 = 32;

/// In the order of [`crate::formats::signature::Io`], each part's names and the size of a record in it.
const FORMS: [&[(&str, u32)]; 3] = [
    &[("ISG1", RECORD_BYTES), ("ISGN", 24)],
    &[("OSG1", RECORD_BYTES), ("OSG5", 28), ("OSGN", 24)],
    &[("PSG1", RECORD_BYTES), ("PCSG", 24)],
];

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Record {
    pub semantic: String,
    pub index: u32,
    #[serde(rename = "type")]
    pub component: &'static str,
    /// None for an element that is not packed.
    pub register: Option<u32>,
    pub mask: u8,
    pub stream: u32,
    #[serde(skip)]
    pub is_min_precision: bool,
    /// The columns of an input that are read, or those of an output that are never written.
    #[serde(skip)]
    pub usage: u8,
}

/// The usage byte depends on the optimized code, so this says that every column is read, or written.
pub fn write(signature: &Signature, is_input: bool, domain: Option<Domain>, validator: Version) -> Vec<u8> {
    let since = |version| validator == Version(0, 0) || validator >= version;
    let names_start =
        8 + RECORD_BYTES * signature.elements.iter().map(|element| element.indices.len() as u32).sum::<u32>();
    let (mut names, mut known, mut records) = (Vec::new(), Vec::new(), Vec::new());
    for element in &signature.elements {
        let is_shared = since(Version(1, 7)) || element.system_value.is_some();
        let name = known
            .iter()
            .find(|(name, _)| is_shared && *name == &element.semantic)
            .map(|(_, offset)| *offset)
            .unwrap_or_else(|| {
                let offset = names_start + names.len() as u32;
                names.extend(element.semantic.bytes().chain([0]));
                known.push((&element.semantic, offset));
                offset
            });
        let mask = ((1u32 << element.columns.min(4)) - 1) << element.start.map_or(0, |start| start.1);
        let usage = match (is_input, since(Version(1, 5))) {
            (true, true) => mask,
            (true, false) => 0,
            (false, true) => 0xf & !mask,
            (false, false) => 0xff & !mask,
        };
        let (component, precision) = type_codes(element, since(Version(1, 5)));
        for (row, &index) in (0..).zip(&element.indices) {
            let value = element.system_value.map_or(0, |value| value.part_code(domain, index));
            let register = element.start.map_or(u32::MAX, |start| start.0 + row);
            records.push([element.stream, name, index, value, component, register, mask | usage << 8, precision]);
        }
    }
    records.sort_by_key(|record| (record[0], record[5], record[1]));
    let mut part = Vec::new();
    put_words(&mut part, [records.len() as u32, 8].into_iter().chain(records.into_iter().flatten()));
    part.extend(names);
    if since(Version(1, 7)) {
        part.resize(part.len().next_multiple_of(4), 0);
    }
    part
}

/// The component type and the minimum precision.
fn type_codes(element: &Element, has_bool: bool) -> (u32, u32) {
    let (component, precision) = match element.component {
        ComponentType::Bool => (has_bool.into(), 0),
        ComponentType::Uint32 => (1, 0),
        ComponentType::Int32 => (2, 0),
        ComponentType::Float32 => (3, 0),
        ComponentType::Uint16 => (4, 5),
        ComponentType::Int16 => (5, 4),
        ComponentType::Float16 => (6, 1),
    };
    (component, if element.min_precision { precision } else { 0 })
}

/// The inputs, the outputs and the patch constants.
pub fn read_all(container: &Container) -> Result<[Vec<Record>; 3], ContainerError> {
    let mut all: [Vec<Record>; 3] = Default::default();
    for (records, forms) in all.iter_mut().zip(FORMS) {
        if let Some((part, size)) = forms.iter().find_map(|&(name, size)| Some((container.part(name)?, size))) {
            *records = read(Bytes(part), size).ok_or(ContainerError::Damaged("signature part"))?;
        }
    }
    Ok(all)
}

/// The fields that every form of a record has.
#[derive(FromBytes)]
#[repr(C)]
struct CommonFields {
    semantic: U32,
    index: U32,
    _system_value: U32,
    component: U32,
    register: U32,
    mask: u8,
    usage: u8,
    _padding: [u8; 2],
}

/// A record of 28 bytes lacks the precision at its end, and one of 24 also the stream at its start.
fn read(part: Bytes, size: u32) -> Option<Vec<Record>> {
    const TYPES: [&str; 10] =
        ["unknown", "uint32", "int32", "float32", "uint16", "int16", "float16", "uint64", "int64", "float64"];
    let record = |record: Bytes| {
        let (stream, fields) = if size > 24 { (record.word(0)?, record.from(4)?) } else { (0, record) };
        let (fields, precision) = fields.split::<CommonFields>()?;
        Some(Record {
            semantic: part.name(fields.semantic.get())?,
            index: fields.index.get(),
            component: TYPES.get(fields.component.get() as usize)?,
            register: Some(fields.register.get()).filter(|&register| register != u32::MAX),
            mask: fields.mask,
            usage: fields.usage,
            stream,
            is_min_precision: precision.word(0).is_some_and(|precision| precision != 0),
        })
    };
    part.from(part.word(4)? as usize)?.records(part.word(0)?, size)?.map(record).collect()
}
