//! Where a module puts the members of one buffer.

use rspirv::spirv::{Decoration, Op};

use super::module::Module;
use super::types::Type;
use crate::base::limits::NESTING;

/// A struct's member, or a whole buffer.
#[derive(Debug, Default)]
pub struct Placement {
    /// From the start of the struct around it.
    pub offset: u32,
    /// One for each array dimension, outermost first.
    pub strides: Vec<u32>,
    pub matrix_stride: Option<u32>,
    pub members: Vec<Placement>,
}

/// Each variable that holds a struct with offsets, by its name. None if the module is damaged.
pub fn placements(bytes: &[u8]) -> Option<Vec<(String, Placement)>> {
    let words = super::words(bytes)?;
    let module = Module::read(&words)?;
    let mut buffers = Vec::new();
    for variable in &module.variables {
        let held = module.pointee(variable)?;
        if held.op == Op::TypeStruct && module.has((held.id, Some(0)), Decoration::Offset) {
            let whole = Placement { members: members(&module, held, 0)?, ..Placement::default() };
            buffers.push((module.name((variable.id, None))?, whole));
        }
    }
    Some(buffers)
}

fn members(module: &Module, holder: Type, depth: usize) -> Option<Vec<Placement>> {
    if depth > NESTING {
        return None;
    }
    let place = |((target, member), &id): ((_, Type), &u32)| {
        let with_elements = std::iter::successors(Some(id), |&id| module.type_of(id).element).take(NESTING);
        let strides: Vec<u32> =
            with_elements.map_while(|id| module.value((id, None), Decoration::ArrayStride)).collect();
        module.charge(size_of_val(&*strides))?;
        Some(Placement {
            offset: module.value(target, Decoration::Offset)?,
            strides,
            matrix_stride: module.value(target, Decoration::MatrixStride),
            members: members(module, member, depth + 1)?,
        })
    };
    holder.members(module).zip(holder.operands).map(place).collect()
}
