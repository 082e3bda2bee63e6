//! Reads the instructions of a DXIL function.

use super::{Block, Fact, Function, Node, NodeId, Numbers, Reader, Role, TypeShape};
use crate::formats::container::bitstream;

const BLOCK_COUNT: u64 = 1;
const BINARY: u64 = 2;
const CAST: u64 = 3;
const EXTRACT_ELEMENT: u64 = 6;
const INSERT_ELEMENT: u64 = 7;
const SHUFFLE: u64 = 8;
const RETURN: u64 = 10;
const BRANCH: u64 = 11;
const SWITCH: u64 = 12;
const UNREACHABLE: u64 = 15;
const PHI: u64 = 16;
const ALLOCATE: u64 = 19;
const LOAD: u64 = 20;
const EXTRACT_FIELD: u64 = 26;
const INSERT_FIELD: u64 = 27;
const COMPARE: u64 = 28;
const SELECT: u64 = 29;
const SAME_LOCATION: u64 = 33;
const CALL: u64 = 34;
const LOCATION: u64 = 35;
const FENCE: u64 = 36;
const ATOMIC_UPDATE: u64 = 38;
const ELEMENT_ADDRESS: u64 = 43;
const STORE: u64 = 44;
const COMPARE_EXCHANGE: u64 = 46;

/// Add, multiply, and, or, xor.
const COMMUTATIVE_OPERATIONS: [u64; 5] = [0, 2, 10, 11, 12];
/// And, or, xor. The other two also work on floats, whose sums and products depend on their grouping.
const ASSOCIATIVE_OPERATIONS: [u64; 3] = [10, 11, 12];

impl Reader {
    pub(super) fn read_body(&mut self, function: NodeId, body: &bitstream::Block) -> Option<()> {
        self.value_count = self.global_count?;
        self.local_values = Numbers::default();
        let TypeShape::Function { parameters, .. } = self.shape(self.functions.get(&function)?.type_number)? else {
            return None;
        };
        for index in 0..parameters.len() {
            let parameter = self.define_value(Node::new(("parameter", index), Role::Parameter, Vec::new()));
            self.program[function].operands.push(parameter);
        }
        self.read_constants(body)?;

        let (mut block_nodes, mut blocks) = (Numbers::default(), Vec::new());
        let (mut instructions, mut block_start) = (Vec::new(), 0);
        for (code, fields) in body.own_records() {
            if matches!(code, BLOCK_COUNT | LOCATION | SAME_LOCATION) {
                continue;
            }
            let decoder = Decoder {
                reader: self,
                blocks: &mut block_nodes,
                fields,
                edges: Vec::new(),
                literals: Vec::new(),
                fact: None,
            };
            instructions.push(decoder.decode(code)?);
            if matches!(code, RETURN | BRANCH | SWITCH | UNREACHABLE) {
                let node = block_nodes.node(blocks.len() as u64, &mut self.program);
                self.program[node] = Node::new("block", Role::Pure, Vec::new());
                blocks.push(Block { node, instructions: instructions[block_start..].to_vec() });
                block_start = instructions.len();
            }
        }
        if block_start != instructions.len() {
            return None;
        }
        self.program.functions.push(Function { node: function, blocks });
        self.read_attachments(function, &instructions, body)
    }
}

/// Takes one record's fields from the front. Each method that returns a node also adds it to `edges`.
struct Decoder<'a> {
    reader: &'a mut Reader,
    blocks: &'a mut Numbers,
    fields: &'a [u64],
    edges: Vec<NodeId>,
    literals: Vec<u64>,
    fact: Option<Fact>,
}

impl Decoder<'_> {
    fn decode(mut self, code: u64) -> Option<NodeId> {
        if code == PHI {
            return self.phi();
        }
        let mut has_value = !matches!(code, RETURN | BRANCH | SWITCH | UNREACHABLE | STORE | FENCE);
        let role = match code {
            CALL => self.call(&mut has_value)?,
            _ => self.operation(code)?,
        };
        // What is left over is flags, alignments and constant indices.
        let node = Node::new(("instruction", code, &self.literals, self.fields), role, self.edges);
        let instruction = if has_value { self.reader.define_value(node) } else { self.reader.program.add(node) };
        self.reader.program.facts.extend(self.fact.map(|fact| (instruction, fact)));
        Some(instruction)
    }

    fn operation(&mut self, code: u64) -> Option<Role> {
        Some(match code {
            BINARY => {
                self.typed_value()?;
                self.value()?;
                if COMMUTATIVE_OPERATIONS.contains(self.fields.first()?) {
                    self.edges = vec![self.reader.program.add_terms(std::mem::take(&mut self.edges))];
                }
                if ASSOCIATIVE_OPERATIONS.contains(self.fields.first()?) {
                    self.fact = Some(Fact::Associative);
                }
                Role::Pure
            }
            CAST => {
                let base = self.typed_value()?;
                let is_pointer = matches!(self.reader.shape(*self.fields.first()?)?, TypeShape::Pointer);
                self.its_type()?;
                if is_pointer { Role::Address { base } } else { Role::Pure }
            }
            EXTRACT_FIELD => self.typed_value().map(|_| Role::Pure)?,
            EXTRACT_ELEMENT | INSERT_FIELD => {
                self.typed_value()?;
                self.typed_value()?;
                Role::Pure
            }
            COMPARE | INSERT_ELEMENT | SELECT | SHUFFLE => {
                self.typed_value()?;
                self.value()?;
                if code != COMPARE {
                    self.typed_value()?;
                }
                Role::Pure
            }
            ALLOCATE => {
                if let &TypeShape::Array { element_type, length } = self.reader.shape(*self.fields.first()?)? {
                    self.fact = Some(Fact::Array { element_type: self.reader.type_node(element_type), length });
                }
                self.its_type()?;
                self.its_type()?;
                self.absolute_value()?;
                Role::PrivateVariable
            }
            ELEMENT_ADDRESS => {
                self.literal()?;
                self.its_type()?;
                let base = self.typed_value()?;
                while !self.fields.is_empty() {
                    self.typed_value()?;
                }
                if let [_, _, first, index] = self.edges[..]
                    && self.reader.program.facts.get(&first) == Some(&Fact::Integer(0))
                {
                    self.fact = Some(Fact::ElementAddress { index });
                }
                Role::Address { base }
            }
            LOAD => {
                let pointer = self.typed_value()?;
                self.its_type()?;
                self.unless_volatile(Role::Load { pointer })
            }
            STORE => {
                let pointer = self.typed_value()?;
                self.typed_value()?;
                self.unless_volatile(Role::Store { pointer })
            }
            ATOMIC_UPDATE | COMPARE_EXCHANGE => {
                self.typed_value()?;
                if code == COMPARE_EXCHANGE {
                    self.typed_value()?;
                }
                self.value()?;
                Role::Effect
            }
            FENCE => Role::Effect,
            RETURN | UNREACHABLE if self.fields.is_empty() => Role::Return,
            RETURN => self.typed_value().map(|_| Role::Return)?,
            BRANCH if self.fields.len() == 1 => Role::Jump { target: self.block()? },
            BRANCH => {
                let targets = vec![self.block()?, self.block()?];
                self.value()?;
                Role::Branch { targets, rejoin: None }
            }
            SWITCH => {
                self.its_type()?;
                self.value()?;
                let mut targets = vec![self.block()?];
                while !self.fields.is_empty() {
                    self.absolute_value()?;
                    targets.push(self.block()?);
                }
                Role::Branch { targets, rejoin: None }
            }
            _ => return None,
        })
    }

    fn phi(&mut self) -> Option<NodeId> {
        let its_type = self.its_type()?;
        let mut incoming = Vec::new();
        while !self.fields.is_empty() {
            // The distance is signed, with the sign in its lowest bit.
            let field = self.take()?;
            let distance = if field & 1 == 0 { field >> 1 } else { (field >> 1).wrapping_neg() };
            incoming.push([self.value_at(distance), self.block()?]);
        }
        let phi = self.reader.program.phi(its_type, incoming);
        Some(self.reader.define_value(phi))
    }

    fn call(&mut self, has_value: &mut bool) -> Option<Role> {
        let attributes = self.take()?;
        self.literals.push(self.reader.attributes(attributes)?.hash);
        self.literal()?;
        let type_number = self.take()?;
        let callee = self.typed_value()?;
        let TypeShape::Function { result, parameters } = self.reader.shape(type_number)? else { return None };
        *has_value = !matches!(self.reader.shape(*result)?, TypeShape::Void);
        let declared = self.reader.functions.get(&callee).copied();
        if declared.is_some_and(|declared| declared.is_debug_intrinsic) {
            return Some(Role::Pure);
        }
        if declared.is_some_and(|declared| declared.is_lifetime_hint) {
            self.fact = Some(Fact::LifetimeHint);
        }
        let mut pointers = Vec::new();
        for parameter in parameters.clone() {
            let argument = self.value()?;
            if matches!(self.reader.shape(parameter)?, TypeShape::Pointer) {
                pointers.push(argument);
            }
        }
        while !self.fields.is_empty() {
            pointers.push(self.typed_value()?);
        }
        Some(match declared {
            Some(declared) if declared.has_body => Role::Call { callee, pointers },
            Some(declared) if pointers.is_empty() && declared.attributes.reads_nothing => Role::Convergent,
            Some(declared) if pointers.is_empty() && declared.attributes.only_reads => Role::Read,
            _ => Role::Effect,
        })
    }

    fn unless_volatile(&self, role: Role) -> Role {
        if self.fields.last() == Some(&0) { role } else { Role::Effect }
    }

    fn take(&mut self) -> Option<u64> {
        self.fields.split_off_first().copied()
    }

    fn literal(&mut self) -> Option<()> {
        let literal = self.take()?;
        self.literals.push(literal);
        Some(())
    }

    fn edge(&mut self, node: NodeId) -> NodeId {
        self.edges.push(node);
        node
    }

    fn its_type(&mut self) -> Option<NodeId> {
        let number = self.take()?;
        let node = self.reader.type_node(number);
        Some(self.edge(node))
    }

    fn block(&mut self) -> Option<NodeId> {
        let number = self.take()?;
        let node = self.blocks.node(number, &mut self.reader.program);
        Some(self.edge(node))
    }

    fn absolute_value(&mut self) -> Option<NodeId> {
        let number = self.take()?;
        let node = self.reader.value(number);
        Some(self.edge(node))
    }

    /// Values are named by how far back they stand, in 32 bits that wrap around for one further on.
    fn number_at(&self, distance: u64) -> u64 {
        self.reader.value_count.wrapping_sub(distance) & u64::from(u32::MAX)
    }

    fn value_at(&mut self, distance: u64) -> NodeId {
        let node = self.reader.value(self.number_at(distance));
        self.edge(node)
    }

    fn value(&mut self) -> Option<NodeId> {
        let distance = self.take()?;
        Some(self.value_at(distance))
    }

    /// A value that is followed by its type if it is not defined yet.
    fn typed_value(&mut self) -> Option<NodeId> {
        let distance = self.take()?;
        if self.number_at(distance) >= self.reader.value_count {
            self.take()?;
        }
        Some(self.value_at(distance))
    }
}
