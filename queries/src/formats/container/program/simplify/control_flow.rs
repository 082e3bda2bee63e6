//! How the blocks of one function lead to each other.

use rustc_hash::{FxHashMap, FxHashSet};

use super::super::{Block, Function, NodeId, ProgramGraph, Role, hash};

/// Blocks are named by their positions in the function.
pub(super) struct ControlFlow {
    /// A block is listed once for each of its edges.
    pub predecessors: Vec<Vec<usize>>,
    /// For each block, the last other block on every path to it. The entry has itself.
    dominators: Vec<usize>,
    positions: FxHashMap<NodeId, usize>,
}

impl ControlFlow {
    /// Sorts the blocks so that only the edges that close a loop lead backwards. None if a block cannot be reached, or a
    /// branch leads out of the function or to its entry.
    pub fn sort_blocks(program: &ProgramGraph, function: &mut Function) -> Option<Self> {
        let order = reverse_postorder(program, function)?;
        let positions: FxHashMap<NodeId, usize> = order.into_iter().zip(0..).collect();
        if positions.len() != function.blocks.len() {
            return None;
        }
        function.blocks.sort_by_key(|block| positions.get(&block.node));
        let mut predecessors = vec![Vec::new(); positions.len()];
        for (position, block) in function.blocks.iter().enumerate() {
            for successor in successors(program, block) {
                predecessors[*positions.get(successor)?].push(position);
            }
        }
        if !predecessors.first()?.is_empty() {
            return None;
        }
        Some(Self { dominators: dominators(&predecessors), predecessors, positions })
    }

    /// Whether `earlier` is another block than `later`, and lies on every path to it.
    pub fn always_precedes(&self, earlier: usize, later: usize) -> bool {
        let mut block = self.dominators[later];
        while block > earlier {
            block = self.dominators[block];
        }
        block == earlier && earlier != later
    }

    /// A loop's hints count only on a jump that closes it. The optimizer also copies them to the jump into a loop, when it
    /// splits the closing edge.
    pub fn drop_stray_loop_hints(&self, program: &mut ProgramGraph, function: &Function) {
        for (position, block) in function.blocks.iter().enumerate() {
            if let Some(&last) = block.instructions.last()
                && let Role::Jump { target } = program[last].role
                && self.positions.get(&target).is_some_and(|&target| target > position)
            {
                let mut marks = std::mem::take(&mut program[last].unordered);
                marks.retain(|&mark| program[mark].label != hash("llvm.loop"));
                program[last].unordered = marks;
            }
        }
    }

    /// Lets each branch lead past the blocks that only compute pure values and jump on. The optimizer adds such a block
    /// to an edge when it moves a load there.
    pub fn skip_empty_blocks(mut self, program: &mut ProgramGraph, function: &Function) {
        for (position, block) in function.blocks.iter().enumerate() {
            let &[source] = self.predecessors[position].as_slice() else { continue };
            let Some(target) = target_if_empty(program, block) else { continue };
            let Some(&target_position) = self.positions.get(&target) else { continue };
            let Some(&branch) = function.blocks[source].instructions.last() else { continue };
            let Role::Branch { targets, .. } = &mut program[branch].role else { continue };
            // The target's phis could not tell two edges from one block apart.
            if targets.contains(&target) {
                continue;
            }
            replace(targets, block.node, target);
            replace(&mut program[branch].operands, block.node, target);
            replace(&mut self.predecessors[target_position], position, source);
            for &instruction in &function.blocks[target_position].instructions {
                if program[instruction].role == Role::Phi {
                    for part in program.parts(instruction) {
                        replace(&mut program[part].operands, block.node, function.blocks[source].node);
                    }
                }
            }
        }
    }
}

fn successors<'a>(program: &'a ProgramGraph, block: &Block) -> &'a [NodeId] {
    block.instructions.last().map_or(&[], |&last| program[last].successors())
}

fn target_if_empty(program: &ProgramGraph, block: &Block) -> Option<NodeId> {
    let (&last, body) = block.instructions.split_last()?;
    let Role::Jump { target } = program[last].role else { return None };
    let is_empty = body.iter().all(|&node| matches!(program[node].role, Role::Pure | Role::Address { .. }));
    (is_empty && !program.has_marks(last)).then_some(target)
}

fn replace<T: Copy + PartialEq>(items: &mut [T], old: T, new: T) {
    for item in items.iter_mut().filter(|item| **item == old) {
        *item = new;
    }
}

fn reverse_postorder(program: &ProgramGraph, function: &Function) -> Option<Vec<NodeId>> {
    let blocks: FxHashMap<NodeId, &Block> = function.blocks.iter().map(|block| (block.node, block)).collect();
    let entry = function.blocks.first()?;
    let mut seen = FxHashSet::from_iter([entry.node]);
    let mut path = vec![(entry.node, successors(program, entry).iter())];
    let mut order = Vec::new();
    while let Some((block, remaining)) = path.last_mut() {
        match remaining.find(|&&successor| seen.insert(successor)) {
            Some(&next) => path.push((next, successors(program, blocks.get(&next)?).iter())),
            None => {
                order.push(*block);
                path.pop();
            }
        }
    }
    order.reverse();
    Some(order)
}

/// Starts from the chain of each block's first predecessor, and moves up until that lies above all predecessors.
fn dominators(predecessors: &[Vec<usize>]) -> Vec<usize> {
    let mut dominators: Vec<usize> = predecessors.iter().map(|blocks| blocks.first().copied().unwrap_or(0)).collect();
    let mut has_changed = true;
    while has_changed {
        has_changed = false;
        for (block, sources) in predecessors.iter().enumerate() {
            let mut common = dominators[block];
            for mut other in sources.iter().copied() {
                while common != other {
                    if common > other {
                        common = dominators[common];
                    } else {
                        other = dominators[other];
                    }
                }
            }
            has_changed |= std::mem::replace(&mut dominators[block], common) != common;
        }
    }
    dominators
}
