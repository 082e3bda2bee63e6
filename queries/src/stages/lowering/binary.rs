//! Between bytes and a [`Module`]. rspirv's own loader has no place for graphs.

use rspirv::binary::{Assemble, Consumer, ParseAction, parse_words};
use rspirv::dr::{Instruction, ModuleHeader};
use rspirv::grammar::{INSTRUCTION_TABLE, OperandKind};
use rspirv::spirv::{MAGIC_NUMBER, Op};
use rustc_hash::FxHashSet;

use super::module::Module;
use super::{Fault, Result};

const HEADER_WORDS: usize = 5;
/// SPIR-V's universal limit.
const MAX_BOUND: u32 = 0x3f_ffff;

struct Instructions(Vec<Instruction>);

impl Consumer for Instructions {
    fn initialize(&mut self) -> ParseAction {
        ParseAction::Continue
    }

    fn finalize(&mut self) -> ParseAction {
        ParseAction::Continue
    }

    fn consume_header(&mut self, _: ModuleHeader) -> ParseAction {
        ParseAction::Continue
    }

    fn consume_instruction(&mut self, instruction: Instruction) -> ParseAction {
        self.0.push(instruction);
        ParseAction::Continue
    }
}

pub(super) fn read(bytes: &[u8]) -> Result<Module> {
    let (words, rest) = bytes.as_chunks();
    let is_swapped = bytes.starts_with(&MAGIC_NUMBER.to_be_bytes());
    let decode = if is_swapped { u32::from_be_bytes } else { u32::from_le_bytes };
    let words: Vec<u32> = words.iter().copied().map(decode).collect();
    let (Some((&[MAGIC_NUMBER, version, generator, bound, _], body)), []) =
        (words.split_first_chunk::<HEADER_WORDS>(), rest)
    else {
        return Err(Fault::malformed("it has no header, or is not whole words"));
    };
    if bound > MAX_BOUND {
        return Err(Fault::malformed("its id bound is too large"));
    }
    check_framing(body)?;
    let mut instructions = Instructions(Vec::new());
    parse_words(&words, &mut instructions).map_err(Fault::malformed)?;
    let mut defined = FxHashSet::default();
    if let Some(id) = instructions.0.iter().filter_map(|it| it.result_id).find(|&id| id >= bound || !defined.insert(id))
    {
        return Err(Fault::malformed(format!("%{id} is out of bounds or defined twice")));
    }
    Ok(Module::new(version, generator, bound, instructions.0))
}

/// Refuses what rspirv's parser would panic on.
fn check_framing(mut words: &[u32]) -> Result<()> {
    while let Some(first) = words.first() {
        let length = (first >> 16) as usize;
        if length == 0 || length > words.len() {
            return Err(Fault::malformed("an instruction is cut short"));
        }
        let (instruction, rest) = words.split_at(length);
        if first & 0xffff == Op::SpecConstantOp as u32 && instruction.get(3).is_some_and(|&inner| needs_context(inner))
        {
            return Err(Fault::malformed("a specialization constant has an impossible operation"));
        }
        words = rest;
    }
    Ok(())
}

fn needs_context(opcode: u32) -> bool {
    use OperandKind::{LiteralContextDependentNumber, LiteralSpecConstantOpInteger, PairLiteralIntegerIdRef};
    INSTRUCTION_TABLE.lookup_opcode(opcode).into_iter().flat_map(|grammar| grammar.operands).any(|operand| {
        matches!(operand.kind, LiteralContextDependentNumber | LiteralSpecConstantOpInteger | PairLiteralIntegerIdRef)
    })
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
