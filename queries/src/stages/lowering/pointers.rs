//! Carries laid-out types through a body. A cast back to the old type would not be legal for a logical pointer.

use rspirv::dr::Instruction;
use rspirv::dr::Operand::{self, IdRef, LiteralBit32};
use rspirv::spirv::{Op, StorageClass, Word};
use rustc_hash::FxHashMap;

use super::module::{Module, id_at, ids, result, subject};
use super::{Fault, Result};

/// Bounds the code that copying aggregates part by part may grow a function to.
const MAX_INSTRUCTIONS: usize = 1 << 20;

/// A pointer whose pointee has been replaced by a laid-out copy.
#[derive(Clone, Copy)]
pub(super) struct Retyped {
    pub class: StorageClass,
    pub old: Word,
    pub new: Word,
}

struct Rewriter<'a> {
    module: &'a mut Module,
    body: Vec<Instruction>,
}

pub(super) fn retype(
    module: &mut Module,
    body: Vec<Instruction>,
    mut retyped: FxHashMap<Word, Retyped>,
) -> Result<Vec<Instruction>> {
    let mut rewriter = Rewriter { module, body: Vec::new() };
    for mut instruction in body {
        match (instruction.class.opcode, subject(&instruction).and_then(|id| retyped.get(&id).copied())) {
            (Op::AccessChain | Op::InBoundsAccessChain | Op::CopyObject, Some(Retyped { class, mut old, mut new })) => {
                for index in ids(&instruction).skip(1) {
                    (old, new) = (rewriter.part(old, index)?, rewriter.part(new, index)?);
                }
                if old != new {
                    retyped.insert(result(&instruction)?.1, Retyped { class, old, new });
                    instruction.result_type = Some(rewriter.module.pointer_to(class, new));
                }
            }
            (Op::Load, Some(Retyped { old, new, .. })) => {
                let (id, loaded) = (result(&instruction)?.1, rewriter.emit(Op::Load, new, instruction.operands));
                let converted = rewriter.convert(loaded, new, old)?;
                instruction = Instruction::new(Op::CopyObject, Some(old), Some(id), vec![IdRef(converted)]);
            }
            (Op::Store, Some(Retyped { old, new, .. })) => {
                let converted = rewriter.convert(id_at(&instruction, 1)?, old, new)?;
                instruction.operands[1] = IdRef(converted);
            }
            _ => {}
        }
        rewriter.body.push(instruction);
    }
    // This check needs a second pass, since a phi may name a pointer that is defined later.
    for instruction in &rewriter.body {
        let op = instruction.class.opcode;
        let follows = matches!(
            op,
            Op::AccessChain | Op::InBoundsAccessChain | Op::CopyObject | Op::Load | Op::Store | Op::ArrayLength
        );
        if op != Op::ExtInst && ids(instruction).skip(follows.into()).any(|id| retyped.contains_key(&id)) {
            return Err(Fault::new(
                format!("Op{op:?} takes a pointer to a struct or an array whose layout changes"),
                "inline the call, use pointers to the members, or give the type its final layout beforehand",
            ));
        }
    }
    Ok(rewriter.body)
}

impl Rewriter<'_> {
    fn emit(&mut self, op: Op, result_type: Word, operands: Vec<Operand>) -> Word {
        let id = self.module.fresh_id();
        self.body.push(Instruction::new(op, Some(result_type), Some(id), operands));
        id
    }

    /// The type that one index of an access chain leads to.
    fn part(&self, whole: Word, index: Word) -> Result<Word> {
        let whole = self.module.global(whole)?;
        id_at(whole, if whole.class.opcode == Op::TypeStruct { self.module.constant(index)? as usize } else { 0 })
    }

    /// Between two types that differ only in layout.
    fn convert(&mut self, value: Word, from: Word, to: Word) -> Result<Word> {
        if from == to {
            return Ok(value);
        }
        if self.module.is_at_least(1, 4) {
            return Ok(self.emit(Op::CopyLogical, to, vec![IdRef(value)]));
        }
        let (source, target) = (self.module.global(from)?.clone(), self.module.global(to)?.clone());
        let is_struct = source.class.opcode == Op::TypeStruct;
        let count = if is_struct { source.operands.len() as u32 } else { self.module.constant(id_at(&source, 1)?)? };
        let mut parts = Vec::new();
        for index in 0..count {
            if self.body.len() > MAX_INSTRUCTIONS {
                return Err(Fault::new("an aggregate is too large to load or store whole", "use SPIR-V 1.4"));
            }
            let operand = if is_struct { index as usize } else { 0 };
            let (from, to) = (id_at(&source, operand)?, id_at(&target, operand)?);
            let part = self.emit(Op::CompositeExtract, from, vec![IdRef(value), LiteralBit32(index)]);
            parts.push(IdRef(self.convert(part, from, to)?));
        }
        Ok(self.emit(Op::CompositeConstruct, to, parts))
    }
}
