//! Numbers the nodes that a program's roots reach, in an order that depends only on the shape of the graph.
//!
//! Ordered operands are numbered as they are met. Unordered ones are first sorted by a colour, which is a hash of their
//! surroundings. The result lists the whole graph, so equal forms prove equal graphs. Colours only break ties: a poor
//! one can make equal graphs look different, and never the reverse.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Node, NodeId, ProgramGraph, Role};

/// How many edges away a colour may look. It is a guess, and enough for every shader tried.
const MOST_COLOURING_ROUNDS: usize = 24;
/// Each round merges at least one more level of constants that refer to later ones.
const MOST_MERGING_ROUNDS: usize = 16;

#[derive(PartialEq, Eq)]
pub(in crate::formats::container) struct CanonicalForm(Vec<NumberedNode>);

#[derive(PartialEq, Eq)]
struct NumberedNode {
    label: u64,
    operands: Vec<usize>,
    unordered: Vec<usize>,
}

pub(super) fn form(mut program: ProgramGraph) -> Option<CanonicalForm> {
    let unordered = std::mem::take(&mut program.roots);
    let root = program.add(Node { unordered, ..Node::new("program", Role::Pure, Vec::new()) });
    merge_constants(&mut program);
    let reached = reach(&program, root);
    if reached.iter().any(|&node| program[node].role == Role::Undefined) {
        return None;
    }
    let colours = colour(&program, &reached);
    let Numbering { order, numbers } = number(&program, root, &colours);
    let numbered = |node: NodeId| {
        let numbers_of = |nodes: &[NodeId]| nodes.iter().map(|node| numbers[node.0]).collect::<Option<Vec<_>>>();
        let mut unordered = numbers_of(&program[node].unordered)?;
        unordered.sort_unstable();
        Some(NumberedNode { label: program[node].label, operands: numbers_of(&program[node].operands)?, unordered })
    };
    order.into_iter().map(numbered).collect::<Option<_>>().map(CanonicalForm)
}

/// Whether equal constants are written once or in each function depends on what else uses them, dead code included.
fn merge_constants(program: &mut ProgramGraph) {
    let mut merged: Vec<NodeId> = (0..program.nodes.len()).map(NodeId).collect();
    for _ in 0..MOST_MERGING_ROUNDS {
        let (mut known, mut has_changed) = (FxHashMap::default(), false);
        for (index, node) in program.nodes.iter_mut().enumerate() {
            for edge in node.operands.iter_mut().chain(&mut node.unordered) {
                let target = merged[edge.0];
                has_changed |= std::mem::replace(edge, target) != target;
            }
            if node.role == Role::Constant {
                let mut unordered = node.unordered.clone();
                unordered.sort_unstable();
                let first = *known.entry((node.label, node.operands.clone(), unordered)).or_insert(NodeId(index));
                has_changed |= std::mem::replace(&mut merged[index], first) != first;
            }
        }
        if !has_changed {
            break;
        }
    }
}

fn reach(program: &ProgramGraph, root: NodeId) -> Vec<NodeId> {
    let mut is_reached = vec![false; program.nodes.len()];
    let (mut pending, mut reached) = (vec![root], Vec::new());
    while let Some(node) = pending.pop() {
        if !std::mem::replace(&mut is_reached[node.0], true) {
            reached.push(node);
            pending.extend(program[node].edges());
        }
    }
    reached
}

/// Mixes each node's colour with those of its operands and its users, until that tells no more nodes apart.
fn colour(program: &ProgramGraph, reached: &[NodeId]) -> Vec<u64> {
    let mut colours: Vec<u64> = program.nodes.iter().map(|node| node.label).collect();
    let mut distinct = 0;
    for _ in 0..MOST_COLOURING_ROUNDS {
        let mut next: Vec<u64> = colours.iter().map(|&colour| mix(colour, 0)).collect();
        for &node in reached {
            for (position, operand) in program[node].edges().enumerate() {
                // All unordered operands have the same position, and sums ignore the order of their terms.
                let position = position.min(program[node].operands.len()) as u64;
                next[node.0] = next[node.0].wrapping_add(mix(colours[operand.0], 2 * position + 1));
                next[operand.0] = next[operand.0].wrapping_add(mix(colours[node.0], 2 * position + 2));
            }
        }
        colours = next;
        let count = reached.iter().map(|node| colours[node.0]).collect::<FxHashSet<_>>().len();
        if std::mem::replace(&mut distinct, count) == count {
            break;
        }
    }
    colours
}

fn mix(colour: u64, salt: u64) -> u64 {
    const ODD: u64 = 0x9e37_79b9_7f4a_7c15;
    let mixed = (colour ^ salt.wrapping_mul(ODD)).wrapping_mul(ODD);
    (mixed ^ mixed >> 29).wrapping_mul(ODD).rotate_left(31)
}

struct Numbering {
    order: Vec<NodeId>,
    numbers: Vec<Option<usize>>,
}

impl Numbering {
    fn meet(&mut self, node: NodeId) {
        if self.numbers[node.0].is_none() {
            self.numbers[node.0] = Some(self.order.len());
            self.order.push(node);
        }
    }
}

fn number(program: &ProgramGraph, root: NodeId, colours: &[u64]) -> Numbering {
    let mut numbering = Numbering { order: Vec::new(), numbers: vec![None; program.nodes.len()] };
    numbering.meet(root);
    // Unordered operands wait, the shortest lists first, since ordered edges may number them without any tie.
    let mut waiting = BinaryHeap::new();
    let mut next = 0;
    loop {
        while let Some(&node) = numbering.order.get(next) {
            for &operand in &program[node].operands {
                numbering.meet(operand);
            }
            if !program[node].unordered.is_empty() {
                waiting.push(Reverse((program[node].unordered.len(), next)));
            }
            next += 1;
        }
        let Some(Reverse((_, number))) = waiting.pop() else { return numbering };
        let mut unordered = program[numbering.order[number]].unordered.clone();
        unordered.sort_by_key(|node| colours[node.0]);
        for node in unordered {
            numbering.meet(node);
        }
    }
}
