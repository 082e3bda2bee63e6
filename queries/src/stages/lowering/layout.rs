//! Gives SPIR-V types offsets and strides. A type is copied, since locals and other buffers may share it.

use rspirv::dr::Operand::{self, IdRef, LiteralBit32};
use rspirv::spirv::{Decoration, Op, StorageClass, Word};
use rustc_hash::FxHashMap;

use super::module::{Module, id_at, ids, literal_at, statement, subject};
use super::{Fault, Result};
use crate::stages::layout::{Footprint, Rule};

const MAX_DEPTH: u32 = 255;

#[derive(Clone, Copy)]
struct Placed {
    id: Word,
    layout: Footprint,
    /// For a matrix or an array of them. The enclosing struct carries it.
    matrix_stride: Option<u32>,
    is_unsized: bool,
}

/// The operands of a decoration, after its subject.
type Mark = Vec<Operand>;

struct Placer<'a> {
    module: &'a mut Module,
    rule: Rule,
    placed: FxHashMap<Word, Placed>,
}

/// A laid-out `Block` for a struct, or around a scalar or a vector.
pub(super) fn block(module: &mut Module, content: Word, class: StorageClass) -> Result<Word> {
    let rule = match class {
        StorageClass::Uniform => Rule::Std140,
        StorageClass::StorageBuffer | StorageClass::PushConstant => Rule::Std430,
        _ => {
            let help = "use StorageBuffer, Uniform or PushConstant";
            return Err(Fault::new(format!("a buffer cannot be bound in {class:?}"), help));
        }
    };
    let definition = module.global(content)?;
    let (original, members) = match definition.class.opcode {
        Op::TypeStruct => (Some(content), ids(definition).collect()),
        _ => (None, vec![content]),
    };
    let block = Placer { module, rule, placed: FxHashMap::default() }.structure(original, &members, 0)?;
    if block.is_unsized && class != StorageClass::StorageBuffer {
        return Err(Fault::new(format!("a runtime array cannot be in {class:?}"), "use StorageBuffer"));
    }
    if block.layout.size == u32::MAX {
        return Err(Fault::new("the buffer is too large to lay out", "offsets have 32 bits"));
    }
    Ok(block.id)
}

fn misplaced_runtime_array() -> Fault {
    Fault::new("a runtime array is not the last member of its buffer", "move it there, or give it a length")
}

fn is_layout(operand: &Operand) -> bool {
    use Decoration::{ArrayStride, Block, BufferBlock, ColMajor, MatrixStride, Offset, RowMajor};
    matches!(
        operand,
        Operand::Decoration(ArrayStride | Block | BufferBlock | ColMajor | MatrixStride | Offset | RowMajor)
    )
}

impl Placer<'_> {
    fn place(&mut self, id: Word, depth: u32) -> Result<Placed> {
        if let Some(&placed) = self.placed.get(&id) {
            return Ok(placed);
        }
        if depth > MAX_DEPTH {
            return Err(Fault::malformed("a type nests too deeply"));
        }
        let definition = self.module.global(id)?.clone();
        let plain = |layout| Placed { id, layout, matrix_stride: None, is_unsized: false };
        let placed = match definition.class.opcode {
            Op::TypeInt | Op::TypeFloat => plain(self.rule.vector(literal_at(&definition, 0)?.div_ceil(8), 1)),
            Op::TypeVector => {
                let scalar = self.place(id_at(&definition, 0)?, depth + 1)?;
                plain(self.rule.vector(scalar.layout.size, literal_at(&definition, 1)?))
            }
            Op::TypeMatrix => {
                let column = self.place(id_at(&definition, 0)?, depth + 1)?;
                let layout = self.rule.array(column.layout, literal_at(&definition, 1)?);
                Placed { matrix_stride: Some(layout.stride), ..plain(layout) }
            }
            op @ (Op::TypeArray | Op::TypeRuntimeArray) => {
                let (element, length) = (self.place(id_at(&definition, 0)?, depth + 1)?, ids(&definition).nth(1));
                if element.is_unsized {
                    return Err(misplaced_runtime_array());
                }
                let layout = self.rule.array(element.layout, length.map_or(Ok(0), |id| self.module.constant(id))?);
                let stride = vec![Decoration::ArrayStride.into(), LiteralBit32(layout.stride)];
                let operands = [element.id].into_iter().chain(length).map(IdRef).collect();
                let id = self.marked(Some(id), op, operands, vec![stride]);
                Placed { id, layout, is_unsized: length.is_none(), ..element }
            }
            Op::TypeStruct => self.structure(Some(id), &ids(&definition).collect::<Vec<_>>(), depth + 1)?,
            op => {
                let help = "a buffer holds integers, floats, and vectors, matrices, arrays and structs of them";
                return Err(Fault::new(format!("Op{op:?} has no layout"), help));
            }
        };
        self.placed.insert(id, placed);
        Ok(placed)
    }

    /// The struct at depth 0 is the block.
    fn structure(&mut self, original: Option<Word>, members: &[Word], depth: u32) -> Result<Placed> {
        let members = members.iter().map(|&member| self.place(member, depth)).collect::<Result<Vec<_>>>()?;
        if members.iter().rev().skip(usize::from(depth == 0)).any(|member| member.is_unsized) {
            return Err(misplaced_runtime_array());
        }
        let (layout, offsets) = self.rule.structure(members.iter().map(|member| (member.layout, None)));
        let mut marks: Vec<Mark> = Vec::from_iter((depth == 0).then(|| vec![Decoration::Block.into()]));
        for ((index, member), offset) in (0..).zip(&members).zip(offsets) {
            marks.push(vec![LiteralBit32(index), Decoration::Offset.into(), LiteralBit32(offset)]);
            if let Some(stride) = member.matrix_stride {
                marks.push(vec![LiteralBit32(index), Decoration::ColMajor.into()]);
                marks.push(vec![LiteralBit32(index), Decoration::MatrixStride.into(), LiteralBit32(stride)]);
            }
        }
        let id = self.marked(original, Op::TypeStruct, members.iter().map(|member| IdRef(member.id)).collect(), marks);
        Ok(Placed { id, layout, matrix_stride: None, is_unsized: members.iter().any(|member| member.is_unsized) })
    }

    /// `original` if it already has just this layout. Otherwise a copy, which keeps its names and other decorations.
    fn marked(&mut self, original: Option<Word>, op: Op, operands: Vec<Operand>, marks: Vec<Mark>) -> Word {
        let module = &mut *self.module;
        let about = module.annotations.iter().filter(|it| subject(it) == original).cloned();
        let (old, kept): (Vec<_>, Vec<_>) = about.partition(|it| it.operands.iter().any(is_layout));
        let has_marks = old.len() == marks.len()
            && marks.iter().all(|mark| old.iter().any(|it| it.operands.get(1..) == Some(mark)));
        if let Some(id) = original.filter(|&id| has_marks && module.global(id).is_ok_and(|it| it.operands == operands))
        {
            return id;
        }
        let id = module.fresh_id();
        let names = module.names.iter().filter(|it| subject(it) == original).cloned().collect();
        for (section, copies) in [(&mut module.annotations, kept), (&mut module.names, names)] {
            for mut copy in copies {
                if let Some(subject) = copy.operands.first_mut() {
                    *subject = IdRef(id);
                }
                section.push(copy);
            }
        }
        for mark in marks {
            let op = if matches!(mark.first(), Some(LiteralBit32(_))) { Op::MemberDecorate } else { Op::Decorate };
            module.annotations.push(statement(op, [vec![IdRef(id)], mark].concat()));
        }
        module.define(op, None, id, operands)
    }
}
