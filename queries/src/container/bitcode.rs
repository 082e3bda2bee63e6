//! Just enough of LLVM 3.7's bitcode to find strings and embedded sources in a module's metadata.

use std::cell::Cell;

use rustc_hash::FxHashSet;

use super::source_info::SourceInfo;
use super::{Bytes, ContainerError};
use crate::limits::INFLATED_BYTES;

// What an abbreviation number stands for. Those from the last on are the block's own.
const END_BLOCK: u64 = 0;
const ENTER_BLOCK: u64 = 1;
const DEFINE_ABBREVIATION: u64 = 2;
const PLAIN_RECORD: u64 = 3;
const FIRST_ABBREVIATION: u64 = 4;

/// What a string counts as besides its bytes.
const STRING_COST: u64 = 64;

const MODULE_BLOCK: u64 = 8;
const METADATA_BLOCK: u64 = 15;
const STRING: u64 = 1;
const NODE: u64 = 3;
const NAME: u64 = 4;
const KIND: u64 = 6;
const NAMED_NODE: u64 = 10;

/// The metadata records of a program part.
fn metadata(part: Bytes) -> Option<Vec<Vec<u64>>> {
    let mut bits = Bits { bytes: part.slice(8 + part.word(16)? as usize, part.word(20)?)?.0, position: 32 };
    (bits.fixed(2)? == ENTER_BLOCK && bits.variable(8)? == MODULE_BLOCK).then_some(())?;
    let mut records = Vec::new();
    bits.block(false, &mut records).map(|()| records)
}

fn text(values: &[u64]) -> String {
    String::from_utf8_lossy(&values.iter().map(|&value| value as u8).collect::<Vec<_>>()).into_owned()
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
    // Any number of nodes may name one long string.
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

#[derive(Clone, Copy)]
enum Operand {
    Literal(u64),
    Fixed(u64),
    Variable(u64),
    Array,
    Character,
}

struct Bits<'a> {
    bytes: &'a [u8],
    position: usize,
}

impl Bits<'_> {
    fn fixed(&mut self, width: u64) -> Option<u64> {
        (0..Some(width).filter(|&width| width <= 64)?).try_fold(0, |value, bit| {
            let byte = self.bytes.get(self.position / 8)? >> (self.position % 8);
            self.position += 1;
            Some(value | u64::from(byte & 1) << bit)
        })
    }

    fn variable(&mut self, width: u64) -> Option<u64> {
        let data = width.checked_sub(1).filter(|data| (1..32).contains(data))?;
        let mut value = 0;
        for shift in (0..64).step_by(data as usize) {
            let chunk = self.fixed(width)?;
            value |= (chunk & ((1 << data) - 1)) << shift;
            if chunk >> data == 0 {
                return Some(value);
            }
        }
        None
    }

    /// Reads a block's header, and returns the width of its abbreviation numbers and its length in bits.
    fn header(&mut self) -> Option<(u64, usize)> {
        let width = self.variable(4).filter(|&width| width >= 2)?;
        self.position = self.position.next_multiple_of(32);
        Some((width, (self.fixed(32)? as usize).checked_mul(32)?))
    }

    /// Reads the module, or the metadata block in it. Other blocks are skipped.
    fn block(&mut self, is_metadata: bool, records: &mut Vec<Vec<u64>>) -> Option<()> {
        let (width, _) = self.header()?;
        let mut abbreviations: Vec<Vec<Operand>> = Vec::new();
        let mut values = 0;
        loop {
            let record = match self.fixed(width)? {
                END_BLOCK => return Some(()),
                ENTER_BLOCK if self.variable(8)? == METADATA_BLOCK && !is_metadata => return self.block(true, records),
                ENTER_BLOCK => {
                    let (_, length) = self.header()?;
                    self.position = self.position.checked_add(length)?;
                    continue;
                }
                DEFINE_ABBREVIATION => {
                    let count = self.variable(5).filter(|&count| count <= 32)?;
                    abbreviations.push((0..count).map(|_| self.operand()).collect::<Option<_>>()?);
                    continue;
                }
                PLAIN_RECORD => {
                    let (code, count) = (self.variable(6), self.variable(6)?);
                    std::iter::once(code).chain((0..count).map(|_| self.variable(6))).collect::<Option<_>>()?
                }
                number => self.abbreviated(abbreviations.get((number - FIRST_ABBREVIATION) as usize)?)?,
            };
            // An abbreviation's literals take no bits, but no real module has more values than bits.
            values += record.len();
            (values <= self.position).then_some(())?;
            records.extend(is_metadata.then_some(record));
        }
    }

    fn operand(&mut self) -> Option<Operand> {
        if self.fixed(1)? == 1 {
            return self.variable(8).map(Operand::Literal);
        }
        match self.fixed(3)? {
            1 => self.variable(5).map(Operand::Fixed),
            2 => self.variable(5).map(Operand::Variable),
            3 => Some(Operand::Array),
            4 => Some(Operand::Character),
            _ => None,
        }
    }

    fn abbreviated(&mut self, operands: &[Operand]) -> Option<Vec<u64>> {
        let (mut record, mut operands) = (Vec::new(), operands.iter().copied());
        while let Some(operand) = operands.next() {
            // An array of elements that take no bits could be of any length.
            let (count, operand) = match operand {
                Operand::Array => (
                    self.variable(6)?,
                    operands.next().filter(|element| !matches!(element, Operand::Literal(_) | Operand::Fixed(0)))?,
                ),
                single => (1, single),
            };
            for _ in 0..count {
                record.push(match operand {
                    Operand::Literal(value) => value,
                    Operand::Fixed(width) => self.fixed(width)?,
                    Operand::Variable(width) => self.variable(width)?,
                    Operand::Character => b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._"
                        [self.fixed(6)? as usize]
                        .into(),
                    Operand::Array => return None,
                });
            }
        }
        Some(record)
    }
}
