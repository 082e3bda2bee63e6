//! Turns small local arrays into one value for each element, so that a copy of an array is no different from the array.
//!
//! A store gives the elements new values, a load selects among them, and phis merge them where paths meet.

use rustc_hash::{FxHashMap, FxHashSet};

use super::super::{Block, Function, Node, NodeId, ProgramGraph, Role};
use super::control_flow::ControlFlow;
use super::{Fact, Replacements};

/// A longer array stays in memory, since each access with a variable index costs a node or an edge for each element.
const LONGEST_ARRAY: u64 = 32;
/// All arrays stay in memory if their elements, times the edges between blocks, come to more than this.
const MOST_STEPS: usize = 1 << 22;

/// Where an array's elements stand among those of all arrays.
#[derive(Clone, Copy)]
struct Slots {
    first: usize,
    length: usize,
}

struct Arrays {
    slots: FxHashMap<NodeId, Slots>,
    /// The type of each element.
    types: Vec<NodeId>,
}

/// A phi that waits for the blocks that close its loop.
struct OpenPhi {
    node: NodeId,
    block: usize,
    slot: usize,
}

pub(super) fn turn_into_values(
    program: &mut ProgramGraph,
    function: &mut Function,
    flow: &ControlFlow,
    replacements: &mut Replacements,
) {
    let arrays = Arrays::find(program, function);
    let edges: usize = flow.predecessors.iter().map(Vec::len).sum();
    if arrays.types.len().saturating_mul(edges) > MOST_STEPS {
        return;
    }
    let unset = program.add(Node::new("unset", Role::Constant, Vec::new()));
    // For each block so far, the values of all elements at its end.
    let mut ends: Vec<Vec<NodeId>> = Vec::new();
    let mut phis = Vec::new();
    for (position, block) in function.blocks.iter_mut().enumerate() {
        let sources = &flow.predecessors[position];
        let mut values = sources.first().map_or_else(|| vec![unset; arrays.types.len()], |&first| ends[first].clone());
        let instructions = std::mem::take(&mut block.instructions);
        for (slot, value) in values.iter_mut().enumerate() {
            if !sources.iter().all(|&source| ends.get(source).is_some_and(|end| end[slot] == *value)) {
                *value = program.add(Node::default());
                block.instructions.push(*value);
                phis.push(OpenPhi { node: *value, block: position, slot });
            }
        }
        for instruction in instructions {
            arrays.rewrite(program, instruction, &mut values, block, replacements);
        }
        ends.push(values);
    }
    for OpenPhi { node, block, slot } in phis {
        let incoming =
            flow.predecessors[block].iter().map(|&source| [ends[source][slot], function.blocks[source].node]);
        program[node] = program.phi(arrays.types[slot], incoming);
    }
}

impl Arrays {
    /// The arrays that are only used to load and store single elements.
    fn find(program: &ProgramGraph, function: &Function) -> Self {
        let instructions = || function.blocks.iter().flat_map(|block| &block.instructions).copied();
        let mut misused = FxHashSet::default();
        for instruction in instructions() {
            let mut pointer = plainly_used_pointer(program, instruction);
            for edge in program.parts(instruction).into_iter().flat_map(|part| program[part].edges()) {
                if pointer.take_if(|pointer| *pointer == edge).is_none() {
                    misused.insert(base_of(program, edge));
                }
            }
        }
        let mut arrays = Self { slots: FxHashMap::default(), types: Vec::new() };
        for variable in instructions().filter(|node| !misused.contains(node) && !program.has_marks(*node)) {
            if let Some(Fact::Array { element_type, length: length @ 1..=LONGEST_ARRAY }) = program.fact(variable) {
                let slots = Slots { first: arrays.types.len(), length: length as usize };
                arrays.types.resize(slots.first + slots.length, element_type);
                arrays.slots.insert(variable, slots);
            }
        }
        arrays
    }

    /// Adds to the block the instruction, or what stands for it.
    fn rewrite(
        &self,
        program: &mut ProgramGraph,
        instruction: NodeId,
        values: &mut [NodeId],
        block: &mut Block,
        replacements: &mut Replacements,
    ) {
        let pointer = plainly_used_pointer(program, instruction).unwrap_or(instruction);
        let Some(slots) = self.slots.get(&base_of(program, pointer)) else {
            return block.instructions.push(instruction);
        };
        // The array itself, its addresses and its lifetime hints leave nothing.
        let Some(Fact::ElementAddress { index }) = program.fact(pointer) else { return };
        let elements = &mut values[slots.first..][..slots.length];
        let fixed = program.position_in(replacements.resolve(index), elements);
        match (&program[instruction].role, program[instruction].operands.as_slice(), fixed) {
            (Role::Load { .. }, _, Some(position)) => replacements.add(instruction, elements[position]),
            (Role::Load { .. }, _, None) => {
                program.make_selection(instruction, index, elements);
                block.instructions.push(instruction);
            }
            (Role::Store { .. }, &[_, value], Some(position)) => elements[position] = value,
            (Role::Store { .. }, &[_, value], None) => {
                for (position, element) in elements.iter_mut().enumerate() {
                    let operands = vec![index, value, *element];
                    *element = program.add(Node::new(("stored if the index is", position), Role::Pure, operands));
                    block.instructions.push(*element);
                }
            }
            _ => {}
        }
    }
}

/// The pointer that the instruction uses in a way that [`Arrays::rewrite`] understands.
fn plainly_used_pointer(program: &ProgramGraph, instruction: NodeId) -> Option<NodeId> {
    let node = &program[instruction];
    match node.role {
        _ if program.has_marks(instruction) => None,
        Role::Address { base } if program[base].role == Role::PrivateVariable => Some(base),
        Role::Load { pointer } | Role::Store { pointer } => {
            matches!(program.fact(pointer), Some(Fact::ElementAddress { .. })).then_some(pointer)
        }
        _ if program.fact(instruction) == Some(Fact::LifetimeHint) => node.operands.last().copied(),
        _ => None,
    }
}

fn base_of(program: &ProgramGraph, pointer: NodeId) -> NodeId {
    match program[pointer].role {
        Role::Address { base } => base,
        _ => pointer,
    }
}
