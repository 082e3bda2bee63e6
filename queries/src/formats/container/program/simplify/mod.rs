//! Rewrites a DXIL program so that some of the optimizer's choices no longer show.
//!
//! DXC splits structs in the order of a heap, in which variables of one size tie. The initializer of a dead static adds
//! to that heap, and so decides which copies of an array are removed and in which order the phis stand. Later passes
//! then move other loads, and group other operands. Each rewrite here keeps what the program computes, so two programs
//! that are the same afterwards did the same before.

mod arrays;
mod control_flow;
mod values;

use control_flow::ControlFlow;
use rustc_hash::FxHashMap;

use super::{Node, NodeId, ProgramGraph, Role};

/// Each round follows at least one more level of loops. Stopping early only leaves the program less simple.
const MOST_ROUNDS: usize = 32;

/// What the rewrites need to know of a node, beyond its role.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Fact {
    /// A constant that has this value, if it is an integer.
    Integer(u64),
    /// A local variable that is an array.
    Array { element_type: NodeId, length: u64 },
    /// The address of an element of the array that its base points at.
    ElementAddress { index: NodeId },
    /// Tells the driver that a variable's storage is needed from here on, or no longer.
    LifetimeHint,
    /// An operation whose terms may be grouped in any way.
    Associative,
    /// Its first operand is an index, which selects one of the others.
    Selection,
}

pub(super) fn simplify(program: &mut ProgramGraph) {
    let mut functions = std::mem::take(&mut program.functions);
    for function in &mut functions {
        let Some(flow) = ControlFlow::sort_blocks(program, function) else { continue };
        let mut replacements = Replacements::default();
        arrays::turn_into_values(program, function, &flow, &mut replacements);
        for _ in 0..MOST_ROUNDS {
            if !values::merge(program, function, &mut replacements)
                && !values::rejoin_selections(program, function, &flow)
            {
                break;
            }
        }
        for &instruction in function.blocks.iter().flat_map(|block| &block.instructions) {
            replacements.apply(program, instruction);
        }
        flow.drop_stray_loop_hints(program, function);
        flow.skip_empty_blocks(program, function);
    }
    program.functions = functions;
}

/// The values that stand for removed instructions.
#[derive(Default)]
struct Replacements(FxHashMap<NodeId, NodeId>);

impl Replacements {
    fn add(&mut self, removed: NodeId, value: NodeId) {
        let value = self.resolve(value);
        // Only damaged input defines an instruction by itself.
        if value != removed {
            self.0.insert(removed, value);
        }
    }

    fn resolve(&self, mut node: NodeId) -> NodeId {
        while let Some(&value) = self.0.get(&node) {
            node = value;
        }
        node
    }

    fn apply(&self, program: &mut ProgramGraph, instruction: NodeId) {
        for part in program.parts(instruction) {
            let Node { operands, unordered, .. } = &mut program[part];
            for edge in operands.iter_mut().chain(unordered) {
                *edge = self.resolve(*edge);
            }
        }
    }
}

impl ProgramGraph {
    fn fact(&self, node: NodeId) -> Option<Fact> {
        self.facts.get(&node).copied()
    }

    /// The node that holds the operands of a phi or a commutative operation.
    fn terms(&self, instruction: NodeId) -> Option<NodeId> {
        self[instruction].operands.last().copied().filter(|&last| self[last].role == Role::Terms)
    }

    /// The instruction, and the nodes that only hold its operands.
    fn parts(&self, instruction: NodeId) -> Vec<NodeId> {
        let mut parts = vec![instruction];
        if let Some(terms) = self.terms(instruction) {
            parts.push(terms);
            if self[instruction].role == Role::Phi {
                parts.extend(&self[terms].unordered);
            }
        }
        parts
    }

    /// The values of a phi, each with the block that it comes from.
    fn incoming(&self, phi: NodeId) -> Vec<[NodeId; 2]> {
        let pairs = self.terms(phi).map_or(&[][..], |terms| &self[terms].unordered);
        pairs.iter().filter_map(|&pair| self[pair].operands.first_chunk().copied()).collect()
    }

    /// Whether it has metadata, such as `dx.precise`, that would be lost if it were rewritten.
    fn has_marks(&self, instruction: NodeId) -> bool {
        !self[instruction].unordered.is_empty()
    }
}
