//! The metadata of a DXIL module, with the integers and the types that it refers to.

use super::Bytes;
use super::bitcode::{CONSTANT_BLOCK, METADATA_BLOCK, STRING, TUPLE, VALUE, defines_node, named_list};
use super::bitstream::{self, Block, Record, text};

const TYPE_BLOCK: u64 = 17;
/// The code of the module's record of sizes and alignments.
const DATA_LAYOUT: u64 = 3;

pub(super) struct Metadata {
    records: Vec<Record>,
    /// For each node, the index of its record.
    nodes: Vec<usize>,
    /// For each of the module's values, the number that it is, if it is one.
    integers: Vec<Option<u32>>,
    types: Vec<LlvmType>,
    /// Whether a 16-bit number takes 32 bits of memory, as it does without `-enable-16bit-types`.
    pub widens_16_bits: bool,
}

/// A field of a tuple. Nodes are numbered from 1 here, and 0 stands for none.
pub(super) type Field = u64;

/// The numbers in it are those of other types.
pub(super) enum LlvmType {
    Integer { bits: u64 },
    Float { bits: u64 },
    Pointer { target: u64 },
    Array { count: u64, item: u64 },
    Vector { count: u64, item: u64 },
    Struct { name: String, is_packed: bool, fields: Vec<u64> },
    Other,
}

impl Metadata {
    /// `part` holds a program. None if it is damaged.
    pub fn read(part: Bytes) -> Option<Self> {
        let module = bitstream::read_module(part, |kind| matches!(kind, METADATA_BLOCK | CONSTANT_BLOCK | TYPE_BLOCK))?;
        let integers = integers(&module);
        let types = types(&module);
        let widens_16_bits = module.own_records().any(|(code, it)| code == DATA_LAYOUT && text(it).contains("-f16:32"));
        let records = module.blocks.into_iter().find(|block| block.kind == METADATA_BLOCK)?.records;
        let nodes = (0..records.len()).filter(|&index| defines_node(&records[index])).collect();
        Some(Self { records, nodes, integers, types, widens_16_bits })
    }

    /// The nodes of the list with this name.
    pub fn list(&self, name: &str) -> impl Iterator<Item = Field> {
        named_list(&self.records, name).iter().map(|number| number.saturating_add(1))
    }

    fn operands(&self, field: Field, code: u64) -> Option<&[u64]> {
        let index = *self.nodes.get(usize::try_from(field.checked_sub(1)?).ok()?)?;
        self.records.get(index)?.strip_prefix(&[code])
    }

    pub fn tuple(&self, field: Field) -> Option<&[Field]> {
        self.operands(field, TUPLE)
    }

    pub fn string(&self, field: Field) -> Option<String> {
        self.operands(field, STRING).map(text)
    }

    pub fn integer(&self, field: Field) -> Option<u32> {
        *self.integers.get(usize::try_from(*self.operands(field, VALUE)?.get(1)?).ok()?)?
    }

    /// In a tuple of tags and values, the value for this tag.
    pub fn tagged(&self, tuple: Field, tag: u32) -> Option<Field> {
        // DXIL has far fewer kinds of tag than this.
        const MOST_TAGS: usize = 32;
        let mut pairs = self.tuple(tuple)?.as_chunks().0.iter().take(MOST_TAGS);
        pairs.find(|&&[key, _]| self.integer(key) == Some(tag)).map(|&[_, value]| value)
    }

    /// The number of the type of a value.
    pub fn type_of(&self, field: Field) -> Option<u64> {
        self.operands(field, VALUE)?.first().copied()
    }

    pub fn llvm_type(&self, number: u64) -> Option<&LlvmType> {
        self.types.get(usize::try_from(number).ok()?)
    }
}

/// Values are numbered through the variables, functions and aliases, and then the constants.
fn integers(module: &Block) -> Vec<Option<u32>> {
    const GLOBALS: [u64; 3] = [7, 8, 9];
    const SET_TYPE: u64 = 1;
    const ZERO: u64 = 2;
    const INTEGER: u64 = 4;
    let mut integers = vec![None; module.own_records().filter(|(code, _)| GLOBALS.contains(code)).count()];
    for record in module.records_in(CONSTANT_BLOCK) {
        match record {
            (SET_TYPE, _) => {}
            (ZERO, _) => integers.push(Some(0)),
            // The lowest bit is the sign.
            (INTEGER, &[bits]) if bits & 1 == 0 => integers.push(u32::try_from(bits >> 1).ok()),
            _ => integers.push(None),
        }
    }
    integers
}

fn types(module: &Block) -> Vec<LlvmType> {
    const COUNT: u64 = 1;
    const FLOAT: u64 = 3;
    const DOUBLE: u64 = 4;
    const INTEGER: u64 = 7;
    const POINTER: u64 = 8;
    const HALF: u64 = 10;
    const ARRAY: u64 = 11;
    const VECTOR: u64 = 12;
    const STRUCT_NAME: u64 = 19;
    const NAMED_STRUCT: u64 = 20;
    let mut types = Vec::new();
    let mut name = String::new();
    for record in module.records_in(TYPE_BLOCK) {
        types.push(match record {
            (COUNT, _) => continue,
            (STRUCT_NAME, characters) => {
                name = text(characters);
                continue;
            }
            (HALF, _) => LlvmType::Float { bits: 16 },
            (FLOAT, _) => LlvmType::Float { bits: 32 },
            (DOUBLE, _) => LlvmType::Float { bits: 64 },
            (INTEGER, &[bits]) => LlvmType::Integer { bits },
            (POINTER, &[target, ..]) => LlvmType::Pointer { target },
            (ARRAY, &[count, item]) => LlvmType::Array { count, item },
            (VECTOR, &[count, item]) => LlvmType::Vector { count, item },
            (NAMED_STRUCT, [packed, fields @ ..]) => {
                LlvmType::Struct { name: std::mem::take(&mut name), is_packed: *packed != 0, fields: fields.to_vec() }
            }
            _ => LlvmType::Other,
        });
    }
    types
}
