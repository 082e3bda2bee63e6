//! Takes the types and sizes of constant buffers out of a program, since padding changes those. The offsets that the code
//! reads are operands of its loads, and stay.

use super::{Fact, Reader, Role};

impl Reader {
    pub(super) fn forget_buffer_shapes(&mut self) -> Option<()> {
        const CONSTANT_BUFFERS: usize = 2;
        const VARIABLE: usize = 1;
        const SIZE: usize = 6;
        const CONSTANT_BUFFER_KIND: u64 = 13;
        let Some(resources) = self.resources else { return Some(()) };
        let list = *self.program[resources].operands.get(CONSTANT_BUFFERS)?;
        for buffer in self.program[list].operands.clone() {
            let fields = self.program[buffer].operands.iter().enumerate();
            let kept = fields.filter(|(index, _)| ![VARIABLE, SIZE].contains(index)).map(|(_, &field)| field);
            self.program[buffer].operands = kept.collect();
        }
        for node in self.program.nodes.iter_mut().filter(|node| node.role == Role::Constant) {
            if let [its_type, kind, _size] = node.operands[..]
                && Some(its_type) == self.properties_type
                && matches!(self.program.facts.get(&kind), Some(Fact::Integer(CONSTANT_BUFFER_KIND)))
            {
                node.operands.pop();
            }
        }
        Some(())
    }
}
