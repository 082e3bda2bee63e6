//! Parses every instruction of a module with rspirv, for code that needs typed operands.

use rspirv::binary::{Consumer, ParseAction, parse_words};
use rspirv::dr::{Instruction, ModuleHeader};
use rspirv::grammar::{INSTRUCTION_TABLE, OperandKind};
use rspirv::spirv::Op;

use super::HEADER_WORDS;

/// `words` is a whole module. Fails with the reason if it is damaged, or holds what rspirv does not know.
pub(crate) fn parse_instructions(words: &[u32]) -> Result<Vec<Instruction>, String> {
    check_framing(words.get(HEADER_WORDS..).unwrap_or_default())?;
    let mut instructions = Instructions(Vec::new());
    parse_words(words, &mut instructions).map_err(|error| error.to_string())?;
    Ok(instructions.0)
}

/// Refuses what rspirv's parser would panic on.
fn check_framing(mut words: &[u32]) -> Result<(), &'static str> {
    while let Some(first) = words.first() {
        let length = (first >> 16) as usize;
        if length == 0 || length > words.len() {
            return Err("an instruction is cut short");
        }
        let (instruction, rest) = words.split_at(length);
        if first & 0xffff == Op::SpecConstantOp as u32 && instruction.get(3).is_some_and(|&inner| needs_context(inner))
        {
            return Err("a specialization constant has an impossible operation");
        }
        words = rest;
    }
    Ok(())
}

/// Whether the opcode has an operand that rspirv cannot parse inside `OpSpecConstantOp`.
fn needs_context(opcode: u32) -> bool {
    use OperandKind::{LiteralContextDependentNumber, LiteralSpecConstantOpInteger, PairLiteralIntegerIdRef};
    INSTRUCTION_TABLE.lookup_opcode(opcode).into_iter().flat_map(|grammar| grammar.operands).any(|operand| {
        matches!(operand.kind, LiteralContextDependentNumber | LiteralSpecConstantOpInteger | PairLiteralIntegerIdRef)
    })
}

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
