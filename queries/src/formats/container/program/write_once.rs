//! Finds local variables that are filled in one place and then only read.
//!
//! Such a variable is a value like any other, so it does not matter which block fills it. DXC moves these stores when
//! it removes the copy of an array, and its choice depends on internal names that dead code shifts.

use rustc_hash::{FxHashMap, FxHashSet};

use super::liveness::Live;
use super::{Block, Function, NodeId, ProgramGraph, Role};

/// Each variable costs a walk over its function's blocks. None is looked for if that would take more steps than this.
const MOST_STEPS: usize = 1 << 22;

/// The variables whose address goes anywhere but into a load or a store.
pub(super) fn escaped_variables(program: &ProgramGraph, live: &Live) -> FxHashSet<NodeId> {
    let mut escaped = FxHashSet::default();
    for node in (0..program.nodes.len()).map(NodeId).filter(|&node| live.contains(node)) {
        let mut accessed = match program[node].role {
            Role::Address { base: pointer } | Role::Load { pointer } | Role::Store { pointer } => Some(pointer),
            _ => None,
        };
        for edge in program[node].edges() {
            let origin = program.origin(edge);
            if accessed.take_if(|pointer| *pointer == edge).is_none() && program[origin].role == Role::PrivateVariable {
                escaped.insert(origin);
            }
        }
    }
    escaped
}

#[derive(Default)]
struct Accesses {
    filling_block: Option<NodeId>,
    /// By the labels of the constants that select the part which each one fills.
    stores: FxHashMap<Vec<u64>, NodeId>,
    reading_blocks: FxHashSet<NodeId>,
    is_ruled_out: bool,
}

/// Each such variable of a function, with its stores. No two of them overlap, so their order does not matter.
pub(super) fn find(
    program: &ProgramGraph,
    function: &Function,
    blocks: &FxHashMap<NodeId, &Block>,
    live: &Live,
    escaped: &FxHashSet<NodeId>,
) -> FxHashMap<NodeId, Vec<NodeId>> {
    let mut variables: FxHashMap<NodeId, Accesses> = FxHashMap::default();
    let instructions = || {
        let all = function.blocks.iter().flat_map(|block| block.instructions.iter().map(|&node| (block.node, node)));
        all.filter(|&(_, node)| live.contains(node))
    };
    for (_, node) in instructions() {
        if program[node].role == Role::PrivateVariable && !escaped.contains(&node) {
            variables.insert(node, Accesses::default());
        }
    }
    for (block, node) in instructions() {
        let (Role::Load { pointer } | Role::Store { pointer }) = program[node].role else { continue };
        let Some(accesses) = variables.get_mut(&program.origin(pointer)) else { continue };
        if matches!(program[node].role, Role::Load { .. }) {
            accesses.reading_blocks.insert(block);
        } else {
            let is_elsewhere = accesses.filling_block.replace(block).is_some_and(|other| other != block);
            let is_new_part = fixed_part(program, pointer).is_some_and(|part| {
                let is_as_deep = accesses.stores.keys().next().is_none_or(|other| other.len() == part.len());
                is_as_deep && accesses.stores.insert(part, node).is_none()
            });
            accesses.is_ruled_out |= is_elsewhere || !is_new_part || accesses.reading_blocks.contains(&block);
        }
    }
    if variables.len().saturating_mul(function.blocks.len()) > MOST_STEPS {
        return FxHashMap::default();
    }
    let mut found = FxHashMap::default();
    for (variable, accesses) in variables {
        if let (Some(block), Some(entry)) = (accesses.filling_block, function.blocks.first())
            && !accesses.is_ruled_out
            && reached_without(program, blocks, entry.node, block).is_disjoint(&accesses.reading_blocks)
        {
            found.insert(variable, accesses.stores.into_values().collect());
        }
    }
    found
}

/// The labels of the constants that select a part of a variable. None if anything else selects it.
fn fixed_part(program: &ProgramGraph, pointer: NodeId) -> Option<Vec<u64>> {
    let Role::Address { base } = program[pointer].role else { return Some(Vec::new()) };
    if program[base].role != Role::PrivateVariable {
        return None;
    }
    // Types stand before the base, and indices after it.
    let indices = program[pointer].operands.iter().skip_while(|&&operand| operand != base).skip(1);
    indices.map(|&index| (program[index].role == Role::Constant).then_some(program[index].label)).collect()
}

/// The blocks that can run before `avoided` has.
fn reached_without(
    program: &ProgramGraph,
    blocks: &FxHashMap<NodeId, &Block>,
    entry: NodeId,
    avoided: NodeId,
) -> FxHashSet<NodeId> {
    let (mut pending, mut reached) = (vec![entry], FxHashSet::default());
    while let Some(block) = pending.pop() {
        if block != avoided && reached.insert(block) {
            let last = blocks.get(&block).and_then(|block| block.instructions.last());
            pending.extend(last.map_or(&[][..], |&last| program[last].successors()));
        }
    }
    reached
}
