//! Which instructions can affect what a program does.
//!
//! Without optimization DXC keeps the initializer of a static that nothing reads. A slice lacks it, and that is
//! harmless. So an instruction is live only if it has an effect, writes a live variable, or feeds a live instruction.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Block, Function, NodeId, ProgramGraph, Role};

/// Each round follows at least one more variable or call. A program that needs more is taken to be all live.
const MOST_ROUNDS: usize = 200;
/// A branch around more blocks than this is taken to be live.
const MOST_SKIPPED_BLOCKS: usize = 64;

pub(super) struct Live(Vec<bool>);

impl Live {
    pub fn contains(&self, node: NodeId) -> bool {
        self.0[node.0]
    }
}

struct Search<'a> {
    program: &'a ProgramGraph,
    live: Live,
    blocks: FxHashMap<NodeId, &'a Block>,
    /// Variables that a function declares, and which end with its call.
    locals: FxHashSet<NodeId>,
    /// Functions whose calls matter even if the result is unused.
    with_effects: FxHashSet<NodeId>,
    has_changed: bool,
}

pub(super) fn find(program: &ProgramGraph) -> Live {
    let blocks = || program.functions.iter().flat_map(|function| &function.blocks);
    let instructions = blocks().flat_map(|block| block.instructions.iter().copied());
    let mut search = Search {
        program,
        live: Live(vec![false; program.nodes.len()]),
        blocks: blocks().map(|block| (block.node, block)).collect(),
        locals: instructions.filter(|&node| program[node].role == Role::PrivateVariable).collect(),
        with_effects: FxHashSet::default(),
        has_changed: false,
    };
    for &root in &program.roots {
        search.mark(root);
    }
    for _ in 0..MOST_ROUNDS {
        search.has_changed = false;
        for function in &program.functions {
            search.visit(function);
        }
        if !search.has_changed {
            return search.live;
        }
    }
    Live(vec![true; program.nodes.len()])
}

impl Search<'_> {
    fn visit(&mut self, function: &Function) {
        // Backwards, since a variable is usually read after it is written.
        for &instruction in function.blocks.iter().flat_map(|block| &block.instructions).rev() {
            if self.is_seen_by_callers(instruction) {
                self.has_changed |= self.with_effects.insert(function.node);
            }
            if self.live.contains(function.node) && !self.live.contains(instruction) && self.is_needed(instruction) {
                self.mark(instruction);
            }
        }
    }

    fn mark(&mut self, node: NodeId) {
        let mut pending = vec![node];
        while let Some(node) = pending.pop() {
            if !std::mem::replace(&mut self.live.0[node.0], true) {
                self.has_changed = true;
                pending.extend(self.program[node].edges());
            }
        }
    }

    /// Whether a live function needs the instruction even if nothing uses its value.
    fn is_needed(&self, instruction: NodeId) -> bool {
        match &self.program[instruction].role {
            Role::Effect | Role::Return => true,
            Role::Store { pointer } => self.may_be_read(*pointer),
            Role::Call { callee, pointers } => {
                self.with_effects.contains(callee) || pointers.iter().any(|&pointer| self.may_be_read(pointer))
            }
            Role::Branch { targets, rejoin } => !rejoin.is_some_and(|rejoin| self.is_idle_until(targets, rejoin)),
            _ => false,
        }
    }

    /// Writes through parameters are left out: each call accounts for those by its own arguments.
    fn is_seen_by_callers(&self, instruction: NodeId) -> bool {
        let outlives_call = |pointer: NodeId| {
            let origin = self.program.origin(pointer);
            self.program[origin].role != Role::Parameter && !self.locals.contains(&origin) && self.may_be_read(origin)
        };
        match &self.program[instruction].role {
            Role::Effect => true,
            Role::Store { pointer } => outlives_call(*pointer),
            Role::Call { callee, pointers } => {
                self.with_effects.contains(callee) || pointers.iter().copied().any(outlives_call)
            }
            _ => false,
        }
    }

    fn may_be_read(&self, pointer: NodeId) -> bool {
        let origin = self.program.origin(pointer);
        self.program[origin].role != Role::PrivateVariable || self.live.contains(origin)
    }

    /// Whether every path from `targets` comes to `rejoin` with nothing live on the way, and no live phi there that
    /// could tell the paths apart.
    fn is_idle_until(&self, targets: &[NodeId], rejoin: NodeId) -> bool {
        let (mut pending, mut seen) = (targets.to_vec(), FxHashSet::default());
        while let Some(node) = pending.pop() {
            if !seen.insert(node) {
                continue;
            }
            let Some(block) = self.blocks.get(&node) else { return false };
            let mut instructions = block.instructions.iter().copied();
            if node == rejoin {
                if instructions.any(|node| self.program[node].role == Role::Phi && self.live.contains(node)) {
                    return false;
                }
                continue;
            }
            let successors = block.instructions.last().map_or(&[][..], |&last| self.program[last].successors());
            if successors.is_empty()
                || seen.len() > MOST_SKIPPED_BLOCKS
                || instructions.any(|node| self.live.contains(node))
            {
                return false;
            }
            pending.extend(successors);
        }
        seen.contains(&rejoin)
    }
}
