//! One pass over a module's words, which indexes its declarations.

use std::cell::Cell;

use rspirv::spirv::{Decoration, Op};
use rustc_hash::FxHashMap;

use super::HEADER_WORDS;
use super::types::Type;

/// Many variables can share one large type, so a small module could otherwise have a huge description.
const DESCRIPTION_BYTES: usize = 1 << 26;
const BYTES_PER_ITEM: usize = 64;

/// An id, and perhaps one member of it.
pub(super) type Target = (u32, Option<u32>);

pub(super) struct Entry<'a> {
    pub model: u32,
    pub function: u32,
    pub name: String,
    pub variables: &'a [u32],
}

pub(super) struct Variable {
    pub id: u32,
    pub pointer: u32,
    pub storage_class: u32,
}

pub(super) struct Constant {
    pub type_id: u32,
    pub bits: u64,
}

#[derive(Default)]
pub(super) struct Module<'a> {
    pub capabilities: Vec<u32>,
    pub extensions: Vec<String>,
    pub entries: Vec<Entry<'a>>,
    /// By function: the mode and its operands, and whether those are ids.
    pub modes: FxHashMap<u32, Vec<(&'a [u32], bool)>>,
    pub types: FxHashMap<u32, Type<'a>>,
    pub constants: FxHashMap<u32, Constant>,
    pub specializable: Vec<u32>,
    pub variables: Vec<Variable>,
    names: FxHashMap<Target, String>,
    decorations: FxHashMap<(Target, u32), &'a [u32]>,
    pointees: FxHashMap<u32, u32>,
    described: Cell<usize>,
}

/// A literal string, and the words after it.
fn text(words: &[u32]) -> Option<(String, &[u32])> {
    let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).take_while(|byte| *byte != 0).collect();
    Some((String::from_utf8_lossy(&bytes).into_owned(), words.get(bytes.len() / 4 + 1..)?))
}

impl<'a> Module<'a> {
    pub fn read(words: &'a [u32]) -> Option<Self> {
        let (mut module, mut rest) = (Self::default(), words.get(HEADER_WORDS..)?);
        let (mut in_function, mut functions) = (false, rustc_hash::FxHashSet::default());
        while let Some(first) = rest.first() {
            let (instruction, after) = rest.split_at_checked((first >> 16) as usize)?;
            let operands = instruction.get(1..)?;
            match Op::from_u32(first & 0xffff) {
                Some(Op::Function) => {
                    functions.insert(*operands.get(1)?);
                    in_function = true;
                }
                Some(Op::FunctionEnd) => in_function = false,
                Some(op) if !in_function => module.declare(op, operands)?,
                _ => {}
            }
            rest = after;
        }
        // A module that was cut between two instructions still parses, so check that its functions are all there.
        let has_entries = module.entries.iter().all(|entry| functions.contains(&entry.function));
        (has_entries && !in_function && !functions.is_empty()).then_some(module)
    }

    fn declare(&mut self, op: Op, operands: &'a [u32]) -> Option<()> {
        let word = |index: usize| operands.get(index).copied();
        match op {
            Op::Capability => self.capabilities.push(word(0)?),
            Op::Extension => self.extensions.push(text(operands)?.0),
            Op::EntryPoint => {
                let (name, variables) = text(operands.get(2..)?)?;
                self.entries.push(Entry { model: word(0)?, function: word(1)?, name, variables });
            }
            Op::ExecutionMode | Op::ExecutionModeId => {
                self.modes.entry(word(0)?).or_default().push((operands.get(1..)?, op == Op::ExecutionModeId));
            }
            Op::Name => {
                self.names.insert((word(0)?, None), text(operands.get(1..)?)?.0);
            }
            Op::MemberName => {
                self.names.insert((word(0)?, Some(word(1)?)), text(operands.get(2..)?)?.0);
            }
            Op::Decorate => {
                self.decorations.insert(((word(0)?, None), word(1)?), operands.get(2..)?);
            }
            Op::MemberDecorate => {
                self.decorations.insert(((word(0)?, Some(word(1)?)), word(2)?), operands.get(3..)?);
            }
            Op::Constant | Op::SpecConstant | Op::SpecConstantTrue | Op::SpecConstantFalse => {
                let bits = match op {
                    Op::Constant | Op::SpecConstant => u64::from(word(2)?) | u64::from(word(3).unwrap_or(0)) << 32,
                    _ => u64::from(op == Op::SpecConstantTrue),
                };
                self.constants.insert(word(1)?, Constant { type_id: word(0)?, bits });
                if op != Op::Constant {
                    self.specializable.push(word(1)?);
                }
            }
            Op::Variable => self.variables.push(Variable { pointer: word(0)?, id: word(1)?, storage_class: word(2)? }),
            _ => {
                if op == Op::TypePointer {
                    self.pointees.insert(word(0)?, word(2)?);
                }
                if Type::is_declared_by(op) {
                    let declared = Type::new(op, operands, self)?;
                    self.types.insert(word(0)?, declared);
                }
            }
        }
        Some(())
    }

    /// Adds to the size of the description. None once that exceeds [`DESCRIPTION_BYTES`].
    pub fn charge(&self, bytes: usize) -> Option<()> {
        self.described.set(self.described.get() + bytes + BYTES_PER_ITEM);
        if self.described.get() <= DESCRIPTION_BYTES { Some(()) } else { None }
    }

    /// Empty if it has none.
    pub fn name(&self, target: Target) -> Option<String> {
        let name = self.names.get(&target).map_or("", String::as_str);
        self.charge(name.len()).map(|()| name.to_owned())
    }

    pub fn has(&self, target: Target, decoration: Decoration) -> bool {
        self.decorations.contains_key(&(target, decoration as u32))
    }

    pub fn value(&self, target: Target, decoration: Decoration) -> Option<u32> {
        self.decorations.get(&(target, decoration as u32))?.first().copied()
    }

    pub fn number(&self, constant: u32) -> Option<u32> {
        self.constants.get(&constant)?.bits.try_into().ok()
    }

    /// Opaque if an instruction that we do not know declared it.
    pub fn type_of(&self, id: u32) -> Type<'a> {
        self.types.get(&id).copied().unwrap_or_else(|| Type::opaque(id))
    }

    pub fn pointee(&self, variable: &Variable) -> Option<Type<'a>> {
        Some(self.type_of(*self.pointees.get(&variable.pointer)?))
    }
}
