//! Turns the order of live instructions into edges, wherever that order matters.
//!
//! Each block points at the instruction that ends it. An effect points at the writes before it, a read at the last
//! write that it could see, and the first of these at the block. Accesses to different private variables get no edges
//! between them, so they may stand in any order. Pure instructions get none at all, so they may stand in any block.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::liveness::Live;
use super::{Block, Function, Node, NodeId, ProgramGraph, Role, write_once};

/// None if a block is empty or a branch leads out of its function.
pub(super) fn link(program: &mut ProgramGraph, live: &Live) -> Option<()> {
    let mut replaced = FxHashMap::default();
    let escaped = write_once::escaped_variables(program, live);
    for function in std::mem::take(&mut program.functions) {
        if live.contains(function.node) {
            link_function(program, &function, live, &escaped, &mut replaced)?;
        }
    }
    for node in &mut program.nodes {
        for operand in node.operands.iter_mut().chain(&mut node.unordered) {
            *operand = replaced.get(operand).copied().unwrap_or(*operand);
        }
    }
    Some(())
}

/// `replaced` gets the nodes that others stand for. A block that only one jump leads to continues the block of that
/// jump, and a load of a variable that only ever holds one constant is that constant.
fn link_function(
    program: &mut ProgramGraph,
    function: &Function,
    live: &Live,
    escaped: &FxHashSet<NodeId>,
    replaced: &mut FxHashMap<NodeId, NodeId>,
) -> Option<()> {
    let blocks: FxHashMap<NodeId, &Block> = function.blocks.iter().map(|block| (block.node, block)).collect();
    for block in &function.blocks {
        let last = *block.instructions.last()?;
        if let Role::Branch { rejoin: Some(target), .. } = program[last].role
            && !live.contains(last)
        {
            program[last] = Node::new("skipped branch", Role::Jump { target }, vec![target]);
        }
    }
    let entry = function.blocks.first()?.node;
    program[function.node].operands.push(entry);
    let predecessors = count_predecessors(program, entry, &blocks)?;
    let mut write_once = FxHashMap::default();
    let mut constants = FxHashMap::default();
    for (variable, stores) in write_once::find(program, function, &blocks, live, escaped) {
        if let [store] = stores[..]
            && let [pointer, value] = program[store].operands[..]
            && pointer == variable
            && program[value].role == Role::Constant
        {
            constants.insert(variable, value);
        }
        let fills = Node { unordered: stores, ..Node::new("fills", Role::Pure, Vec::new()) };
        write_once.insert(variable, program.add(fills));
    }
    for &instruction in function.blocks.iter().flat_map(|block| &block.instructions) {
        if let Role::Load { pointer } = program[instruction].role
            && let Some(&constant) = constants.get(&pointer)
        {
            replaced.insert(instruction, constant);
        }
    }

    let (mut pending, mut seen) = (vec![entry], FxHashSet::default());
    while let Some(head) = pending.pop() {
        if !seen.insert(head) {
            continue;
        }
        let mut order = Order { block: head, last_effect: head, last_writes: BTreeMap::new(), write_once: &write_once };
        let mut block = blocks.get(&head)?;
        loop {
            let (&last, body) = block.instructions.split_last()?;
            for &instruction in body.iter().filter(|&&instruction| live.contains(instruction)) {
                order.add(program, instruction);
            }
            match program[last].role {
                Role::Jump { target } if predecessors.get(&target) == Some(&1) => {
                    replaced.insert(target, head);
                    block = blocks.get(&target)?;
                }
                _ => {
                    order.add(program, last);
                    program[head].operands.push(last);
                    pending.extend(program[last].successors());
                    break;
                }
            }
        }
    }
    Some(())
}

/// Only reachable blocks count. The function's caller counts as a predecessor of its entry.
fn count_predecessors(
    program: &ProgramGraph,
    entry: NodeId,
    blocks: &FxHashMap<NodeId, &Block>,
) -> Option<FxHashMap<NodeId, usize>> {
    let (mut pending, mut counts) = (vec![entry], FxHashMap::default());
    while let Some(block) = pending.pop() {
        let count = counts.entry(block).or_insert(0);
        *count += 1;
        if *count == 1 {
            pending.extend(program[*blocks.get(&block)?.instructions.last()?].successors());
        }
    }
    Some(counts)
}

/// What the instructions of one block have done so far.
struct Order<'a> {
    block: NodeId,
    /// The last instruction that may have changed anything at all, or else the block.
    last_effect: NodeId,
    /// For each private variable, its last store since that effect.
    last_writes: BTreeMap<NodeId, NodeId>,
    /// The function's variables that are filled in one place, each with a node that stands for its stores.
    write_once: &'a FxHashMap<NodeId, NodeId>,
}

impl Order<'_> {
    fn add(&mut self, program: &mut ProgramGraph, instruction: NodeId) {
        let after = match program[instruction].role {
            Role::Pure | Role::Address { .. } => return,
            Role::Convergent | Role::Phi | Role::PrivateVariable => self.block,
            Role::Read => self.last_effect,
            Role::Load { pointer } => {
                let variable = program.origin(pointer);
                match program[variable].role {
                    Role::PrivateVariable => {
                        let store = self.write_once.get(&variable).or(self.last_writes.get(&variable));
                        store.copied().unwrap_or(self.last_effect)
                    }
                    Role::SharedVariable => self.last_effect,
                    _ => self.after_everything(program, instruction),
                }
            }
            Role::Store { pointer } if self.write_once.contains_key(&program.origin(pointer)) => return,
            Role::Store { pointer } if program[program.origin(pointer)].role == Role::PrivateVariable => {
                self.last_writes.insert(program.origin(pointer), instruction).unwrap_or(self.last_effect)
            }
            _ => self.after_everything(program, instruction),
        };
        program[instruction].operands.push(after);
    }

    /// Makes `instruction` the last effect, and returns a node that stands for all that was done before it.
    fn after_everything(&mut self, program: &mut ProgramGraph, instruction: NodeId) -> NodeId {
        let previous = std::mem::replace(&mut self.last_effect, instruction);
        if self.last_writes.is_empty() {
            return previous;
        }
        let unordered = std::mem::take(&mut self.last_writes).into_values().collect();
        program.add(Node { unordered, ..Node::new("writes", Role::Pure, vec![previous]) })
    }
}
