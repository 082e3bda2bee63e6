//! A compiled program as a graph, in which DXIL and SPIR-V look alike and no id or position remains.
//!
//! Each type, constant, variable, block and instruction is a node that points at its operands. `liveness` finds the
//! instructions that can affect a result, `schedule` adds an edge wherever their order matters, and `canonical` numbers
//! what the roots reach. Two programs with the same [`CanonicalForm`] do the same operations on the same values.

mod canonical;
pub(super) mod dxil;
mod liveness;
mod schedule;
mod simplify;
pub(super) mod spirv;
mod write_once;

use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::{Index, IndexMut};

pub(super) use canonical::CanonicalForm;
use rustc_hash::FxHashMap;
use simplify::Fact;

#[derive(Default)]
struct ProgramGraph {
    nodes: Vec<Node>,
    functions: Vec<Function>,
    /// What can be seen from outside: entry points, exports and the interface. Their order means nothing.
    roots: Vec<NodeId>,
    /// For each constant that points into a variable, the pointer that it is derived from.
    constant_addresses: FxHashMap<NodeId, NodeId>,
    facts: FxHashMap<NodeId, Fact>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct NodeId(usize);

#[derive(Clone, Default)]
struct Node {
    /// A hash of the operation and its literal operands.
    label: u64,
    role: Role,
    operands: Vec<NodeId>,
    /// Operands whose order means nothing, such as decorations or the terms of a sum.
    unordered: Vec<NodeId>,
}

#[derive(Clone, Default, PartialEq)]
enum Role {
    /// Something refers to it, and nothing has defined it yet.
    #[default]
    Undefined,
    /// A type, a constant or an annotation. Two with the same content are the same thing.
    Constant,
    /// Depends on its operands alone. Functions and blocks have this role too.
    Pure,
    /// Has no effect, but may depend on which other invocations run its block, as a derivative does.
    Convergent,
    Phi,
    /// Holds the operands of one instruction in no order. It is that instruction's last operand.
    Terms,
    Parameter,
    /// Memory that only this program's own instructions can read, and that overlaps no other variable.
    PrivateVariable,
    SharedVariable,
    /// A pointer into the same variable as `base`.
    Address {
        base: NodeId,
    },
    Load {
        pointer: NodeId,
    },
    Store {
        pointer: NodeId,
    },
    /// Changes nothing, but its value may depend on earlier effects.
    Read,
    /// A call of a function that the program defines. `pointers` are the arguments that it may write through.
    Call {
        callee: NodeId,
        pointers: Vec<NodeId>,
    },
    /// Anything not known to be one of the others.
    Effect,
    Jump {
        target: NodeId,
    },
    /// `rejoin` is the block where the targets' paths meet again, if the format tells.
    Branch {
        targets: Vec<NodeId>,
        rejoin: Option<NodeId>,
    },
    Return,
}

struct Function {
    node: NodeId,
    /// The first is the entry.
    blocks: Vec<Block>,
}

struct Block {
    node: NodeId,
    /// The last one ends the block.
    instructions: Vec<NodeId>,
}

impl ProgramGraph {
    fn add(&mut self, node: Node) -> NodeId {
        self.nodes.push(node);
        NodeId(self.nodes.len() - 1)
    }

    fn add_terms(&mut self, unordered: Vec<NodeId>) -> NodeId {
        self.add(Node { unordered, ..Node::new("terms", Role::Terms, Vec::new()) })
    }

    /// A phi of DXIL, from its values and the block that each comes from.
    fn phi(&mut self, its_type: NodeId, incoming: impl IntoIterator<Item = [NodeId; 2]>) -> Node {
        let pairs = incoming.into_iter().map(|pair| self.add(Node::new("incoming", Role::Pure, pair.into()))).collect();
        Node::new("phi", Role::Phi, vec![its_type, self.add_terms(pairs)])
    }

    /// None if the program refers to something that it does not define.
    fn into_form(mut self) -> Option<CanonicalForm> {
        let live = liveness::find(&self);
        schedule::link(&mut self, &live)?;
        canonical::form(self)
    }

    /// The variable, parameter or unknown value that a pointer was derived from.
    fn origin(&self, mut pointer: NodeId) -> NodeId {
        // Damaged input may derive a pointer from itself. One that is not followed to its end counts as unknown.
        const MOST_STEPS: usize = 64;
        for _ in 0..MOST_STEPS {
            pointer = match (&self[pointer].role, self.constant_addresses.get(&pointer)) {
                (Role::Address { base }, _) | (_, Some(base)) => *base,
                _ => break,
            };
        }
        pointer
    }
}

impl Node {
    fn new(label: impl Hash, role: Role, operands: Vec<NodeId>) -> Self {
        Self { label: hash(label), role, operands, unordered: Vec::new() }
    }

    fn edges(&self) -> impl Iterator<Item = NodeId> {
        self.operands.iter().chain(&self.unordered).copied()
    }

    fn successors(&self) -> &[NodeId] {
        match &self.role {
            Role::Jump { target } => std::slice::from_ref(target),
            Role::Branch { targets, .. } => targets,
            _ => &[],
        }
    }
}

impl Index<NodeId> for ProgramGraph {
    type Output = Node;

    fn index(&self, id: NodeId) -> &Node {
        &self.nodes[id.0]
    }
}

impl IndexMut<NodeId> for ProgramGraph {
    fn index_mut(&mut self, id: NodeId) -> &mut Node {
        &mut self.nodes[id.0]
    }
}

/// The nodes for a format's own numbers, which may be used before they are defined.
#[derive(Default)]
struct Numbers(FxHashMap<u64, NodeId>);

impl Numbers {
    fn node(&mut self, number: u64, program: &mut ProgramGraph) -> NodeId {
        *self.0.entry(number).or_insert_with(|| program.add(Node::default()))
    }
}

fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}
