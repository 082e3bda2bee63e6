//! LLVM's bitstream format: nested blocks of records, each a list of numbers. It knows nothing of their meaning.

use rustc_hash::FxHashMap;

use super::Bytes;

// What an abbreviation number stands for. Those from the last on are the block's own.
const END_BLOCK: u64 = 0;
const ENTER_BLOCK: u64 = 1;
const DEFINE_ABBREVIATION: u64 = 2;
const PLAIN_RECORD: u64 = 3;
const FIRST_ABBREVIATION: u64 = 4;

/// This block defines abbreviations for other kinds of block.
const INFO_BLOCK: u64 = 0;
const MODULE_BLOCK: u64 = 8;
/// A module holds functions, and those hold constants. Nothing real is deeper.
const MOST_DEPTH: usize = 4;

/// A code, followed by its operands.
pub(super) type Record = Vec<u64>;

pub(super) struct Block {
    pub kind: u64,
    pub records: Vec<Record>,
    pub blocks: Vec<Block>,
}

impl Block {
    pub fn blocks_of(&self, kind: u64) -> impl Iterator<Item = &Block> {
        self.blocks.iter().filter(move |block| block.kind == kind)
    }

    /// The code and operands of each record in the inner blocks of one kind.
    pub fn records_in(&self, kind: u64) -> impl Iterator<Item = (u64, &[u64])> {
        self.blocks_of(kind).flat_map(Block::own_records)
    }

    pub fn own_records(&self) -> impl Iterator<Item = (u64, &[u64])> {
        self.records.iter().filter_map(|record| record.split_first()).map(|(code, operands)| (*code, operands))
    }
}

/// The module of a program part, with those inner blocks whose kind is wanted.
pub(super) fn read_module(part: Bytes, is_wanted: fn(u64) -> bool) -> Option<Block> {
    let mut bits = Bits { bytes: part.slice(8 + part.word(16)? as usize, part.word(20)?)?.0, position: 32 };
    if bits.fixed(2)? != ENTER_BLOCK || bits.variable(8)? != MODULE_BLOCK {
        return None;
    }
    Reader { bits, is_wanted, shared: FxHashMap::default(), values: 0 }.block(MODULE_BLOCK, 0)
}

pub(super) fn text(values: &[u64]) -> String {
    String::from_utf8_lossy(&values.iter().map(|&value| value as u8).collect::<Vec<_>>()).into_owned()
}

type Abbreviation = Vec<Operand>;

struct Reader<'a> {
    bits: Bits<'a>,
    is_wanted: fn(u64) -> bool,
    /// The abbreviations that every block of a kind starts with.
    shared: FxHashMap<u64, Vec<Abbreviation>>,
    /// How many numbers the records so far hold.
    values: usize,
}

impl Reader<'_> {
    fn block(&mut self, kind: u64, depth: usize) -> Option<Block> {
        let (width, _) = self.bits.header()?;
        let mut block = Block { kind, records: Vec::new(), blocks: Vec::new() };
        let mut own: Vec<Abbreviation> = Vec::new();
        loop {
            let record = match self.bits.fixed(width)? {
                END_BLOCK => {
                    self.bits.position = self.bits.position.next_multiple_of(32);
                    return Some(block);
                }
                ENTER_BLOCK => {
                    self.inner_block(&mut block, depth + 1)?;
                    continue;
                }
                DEFINE_ABBREVIATION => {
                    let count = self.bits.variable(5).filter(|&count| count <= 32)?;
                    let abbreviation = (0..count).map(|_| self.bits.operand()).collect::<Option<_>>()?;
                    if kind == INFO_BLOCK {
                        // The record before says which kind of block it is for.
                        self.shared.entry(*block.records.last()?.get(1)?).or_default().push(abbreviation);
                    } else {
                        own.push(abbreviation);
                    }
                    continue;
                }
                PLAIN_RECORD => {
                    let (code, count) = (self.bits.variable(6), self.bits.variable(6)?);
                    std::iter::once(code).chain((0..count).map(|_| self.bits.variable(6))).collect::<Option<_>>()?
                }
                number => {
                    let index = usize::try_from(number - FIRST_ABBREVIATION).ok()?;
                    let shared = self.shared.get(&kind).map_or(&[][..], Vec::as_slice);
                    self.bits.abbreviated(shared.get(index).or_else(|| own.get(index - shared.len()))?)?
                }
            };
            // An abbreviation's literals take no bits, but no real module has more values than bits.
            self.values += record.len();
            if self.values > self.bits.position {
                return None;
            }
            block.records.push(record);
        }
    }

    fn inner_block(&mut self, outer: &mut Block, depth: usize) -> Option<()> {
        let kind = self.bits.variable(8)?;
        if depth > MOST_DEPTH {
            return None;
        } else if kind == INFO_BLOCK {
            self.block(kind, depth)?;
        } else if (self.is_wanted)(kind) {
            outer.blocks.push(self.block(kind, depth)?);
        } else {
            let (_, length) = self.bits.header()?;
            self.bits.position = self.bits.position.checked_add(length)?;
        }
        Some(())
    }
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
        if width > 64 {
            return None;
        }
        let mut value = 0;
        for bit in 0..width {
            let byte = self.bytes.get(self.position / 8)? >> (self.position % 8);
            self.position += 1;
            value |= u64::from(byte & 1) << bit;
        }
        Some(value)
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
