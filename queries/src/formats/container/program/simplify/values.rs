//! Gives one node to the instructions that compute one value.

use rustc_hash::FxHashMap;

use super::super::{Function, Node, NodeId, ProgramGraph, Role};
use super::control_flow::ControlFlow;
use super::{Fact, Replacements};

/// An operation is not merged with its operands beyond this many terms, whose number could double at each step.
const MOST_TERMS: usize = 64;

/// Two pure instructions or phis with the same content have the same value.
#[derive(PartialEq, Eq, Hash)]
struct Content {
    label: u64,
    /// A phi's value also depends on its block.
    block: Option<NodeId>,
    operands: Vec<NodeId>,
    /// Sorted. A term of a phi is a value and a block.
    terms: Vec<Vec<NodeId>>,
}

/// Removes the phis that have only one value, and the instructions that repeat another. Tells whether there were any.
pub(super) fn merge(program: &mut ProgramGraph, function: &mut Function, replacements: &mut Replacements) -> bool {
    let mut known: FxHashMap<Content, NodeId> = FxHashMap::default();
    let mut has_changed = false;
    for block in &mut function.blocks {
        for instruction in std::mem::take(&mut block.instructions) {
            replacements.apply(program, instruction);
            let mut value = instruction;
            if matches!(program[instruction].role, Role::Pure | Role::Phi) && !program.has_marks(instruction) {
                ungroup_terms(program, instruction);
                value = only_value(program, instruction)
                    .unwrap_or_else(|| *known.entry(content(program, instruction, block.node)).or_insert(instruction));
            }
            if value == instruction {
                block.instructions.push(instruction);
            } else {
                replacements.add(instruction, value);
                has_changed = true;
            }
        }
    }
    has_changed
}

/// Makes `a | b | c` of both `(a | b) | c` and `a | (b | c)`.
fn ungroup_terms(program: &mut ProgramGraph, instruction: NodeId) {
    let (Some(Fact::Associative), Some(holder)) = (program.fact(instruction), program.terms(instruction)) else {
        return;
    };
    let mut terms = Vec::new();
    for &term in &program[holder].unordered {
        let is_same_operation = program[term].label == program[instruction].label && !program.has_marks(term);
        match program.terms(term) {
            Some(inner) if is_same_operation => terms.extend(&program[inner].unordered),
            _ => terms.push(term),
        }
    }
    if terms.len() <= MOST_TERMS {
        program[holder].unordered = terms;
    }
}

/// The value of a phi that gets either that value or itself from every block.
fn only_value(program: &ProgramGraph, phi: NodeId) -> Option<NodeId> {
    if program[phi].role != Role::Phi {
        return None;
    }
    let mut values = program.incoming(phi).into_iter().map(|[value, _]| value).filter(|&value| value != phi);
    let first = values.next()?;
    values.all(|value| value == first).then_some(first)
}

fn content(program: &ProgramGraph, instruction: NodeId, block: NodeId) -> Content {
    let node = &program[instruction];
    let is_phi = node.role == Role::Phi;
    let mut operands = node.operands.clone();
    let mut terms = Vec::new();
    if let Some(holder) = program.terms(instruction) {
        operands.pop();
        for &term in &program[holder].unordered {
            terms.push(if is_phi { program[term].operands.clone() } else { vec![term] });
        }
        terms.sort_unstable();
    }
    Content { label: node.label, block: is_phi.then_some(block), operands, terms }
}

/// Makes `a[phi(i, j)]` of `phi(a[i], a[j])`, and tells whether there was any. The optimizer moves a load into the blocks
/// before a phi if it knows the result in one of them.
pub(super) fn rejoin_selections(program: &mut ProgramGraph, function: &Function, flow: &ControlFlow) -> bool {
    let mut homes: FxHashMap<NodeId, usize> = FxHashMap::default();
    for (position, block) in function.blocks.iter().enumerate() {
        homes.extend(block.instructions.iter().map(|&instruction| (instruction, position)));
    }
    let mut has_changed = false;
    for (position, block) in function.blocks.iter().enumerate() {
        let phis: Vec<NodeId> =
            block.instructions.iter().copied().filter(|&node| program[node].role == Role::Phi).collect();
        for &phi in &phis {
            let Some(elements) = selected_elements(program, phi) else { continue };
            // An element that the loop changes has another value after the phi than it had before it.
            let mut defining_blocks = elements.iter().filter_map(|element| homes.get(element));
            if program.has_marks(phi) || !defining_blocks.all(|&home| flow.always_precedes(home, position)) {
                continue;
            }
            if let Some(&index) = phis.iter().find(|&&index| index != phi && selects(program, phi, index, &elements)) {
                program.make_selection(phi, index, &elements);
                has_changed = true;
            }
        }
    }
    has_changed
}

/// The elements of the first selection among a phi's values.
fn selected_elements(program: &ProgramGraph, phi: NodeId) -> Option<Vec<NodeId>> {
    let mut values = program.incoming(phi).into_iter().map(|[value, _]| value);
    let selection = values.find(|&value| program.fact(value) == Some(Fact::Selection))?;
    Some(program[selection].operands.get(1..)?.to_vec())
}

/// Whether `phi` gets from each block the element that the phi `index` names there.
fn selects(program: &ProgramGraph, phi: NodeId, index: NodeId, elements: &[NodeId]) -> bool {
    let indices: FxHashMap<NodeId, NodeId> =
        program.incoming(index).into_iter().map(|[value, block]| (block, value)).collect();
    program.incoming(phi).into_iter().all(|[value, block]| {
        let Some(&index) = indices.get(&block) else { return false };
        if let Some(position) = program.position_in(index, elements) {
            return elements[position] == value;
        }
        program.fact(value) == Some(Fact::Selection)
            && program[value].operands.split_first() == Some((&index, elements))
    })
}

impl ProgramGraph {
    /// None unless the index is a constant that is in range.
    pub(super) fn position_in(&self, index: NodeId, elements: &[NodeId]) -> Option<usize> {
        let Fact::Integer(position) = self.fact(index)? else { return None };
        usize::try_from(position).ok().filter(|&position| position < elements.len())
    }

    pub(super) fn make_selection(&mut self, instruction: NodeId, index: NodeId, elements: &[NodeId]) {
        self[instruction] = Node::new("selection", Role::Pure, [&[index], elements].concat());
        self.facts.insert(instruction, Fact::Selection);
    }
}
