//! Reads the LLVM 3.7 module of a DXIL part into a [`ProgramGraph`]. This file reads what stands outside functions.

mod body;
mod buffer_shapes;
mod metadata;

use rustc_hash::FxHashMap;

use super::simplify::simplify;
use super::{Block, CanonicalForm, Fact, Function, Node, NodeId, Numbers, ProgramGraph, Role, hash};
use crate::formats::container::Bytes;
use crate::formats::container::bitcode::CONSTANT_BLOCK;
use crate::formats::container::bitstream::{self, text};
use crate::formats::container::comparison::BufferShapes;

const ATTRIBUTE_LIST_BLOCK: u64 = 9;
const ATTRIBUTE_GROUP_BLOCK: u64 = 10;
const FUNCTION_BLOCK: u64 = 12;
const SYMBOL_BLOCK: u64 = 14;
const TYPE_BLOCK: u64 = 17;

/// None if the part is damaged, or holds a record that DXIL does not use.
pub(in crate::formats::container) fn form(part: &[u8], shapes: BufferShapes) -> Option<CanonicalForm> {
    read(part, shapes)?.into_form()
}

/// The form of the program after [`simplify`]. It costs more than [`form`].
pub(in crate::formats::container) fn simplified_form(part: &[u8], shapes: BufferShapes) -> Option<CanonicalForm> {
    let mut program = read(part, shapes)?;
    simplify(&mut program);
    program.into_form()
}

fn read(part: &[u8], shapes: BufferShapes) -> Option<ProgramGraph> {
    let module = bitstream::read_module(Bytes(part), |_| true)?;
    let mut reader = Reader::default();
    // The stage, the shader model and the version of DXIL.
    reader.add_root(Node::new((Bytes(part).word(0)?, Bytes(part).word(12)?), Role::Constant, Vec::new()));
    reader.read_attributes(&module)?;
    reader.read_types(&module)?;
    let defined = reader.read_globals(&module)?;
    reader.read_constants(&module)?;
    reader.read_metadata(&module)?;
    reader.global_count = Some(reader.value_count);
    if module.blocks_of(FUNCTION_BLOCK).count() != defined.len() {
        return None;
    }
    for (function, body) in defined.into_iter().zip(module.blocks_of(FUNCTION_BLOCK)) {
        reader.read_body(function, body)?;
    }
    reader.call_constructors()?;
    if shapes == BufferShapes::Ignore {
        reader.forget_buffer_shapes()?;
    }
    Some(reader.program)
}

#[derive(Default)]
struct Reader {
    program: ProgramGraph,
    types: Numbers,
    shapes: Vec<TypeShape>,
    global_values: Numbers,
    /// Values from `global_count` on belong to the function being read.
    local_values: Numbers,
    global_count: Option<u64>,
    value_count: u64,
    functions: FxHashMap<NodeId, Declared>,
    attribute_lists: Vec<Attributes>,
    metadata: Numbers,
    /// The names of the kinds of metadata that an instruction can carry.
    metadata_kinds: FxHashMap<u64, String>,
    /// The array that lists a library's static initializers.
    constructors: Option<NodeId>,
    /// The lists of views, unordered views, constant buffers and samplers.
    resources: Option<NodeId>,
    /// The type in which code states a resource's kind and size, from shader model 6.6 on.
    properties_type: Option<NodeId>,
}

/// What reading instructions needs to know of a type.
enum TypeShape {
    Void,
    Pointer,
    Array { element_type: u64, length: u64 },
    Function { result: u64, parameters: Vec<u64> },
    Other,
}

/// What reading a call needs to know of the function.
#[derive(Clone, Copy)]
struct Declared {
    type_number: u64,
    attributes: Attributes,
    has_body: bool,
    is_debug_intrinsic: bool,
    is_lifetime_hint: bool,
}

#[derive(Clone, Copy, Default)]
struct Attributes {
    hash: u64,
    reads_nothing: bool,
    only_reads: bool,
}

impl Reader {
    fn add_root(&mut self, node: Node) {
        let node = self.program.add(node);
        self.program.roots.push(node);
    }

    fn type_node(&mut self, number: u64) -> NodeId {
        self.types.node(number, &mut self.program)
    }

    fn shape(&self, number: u64) -> Option<&TypeShape> {
        self.shapes.get(usize::try_from(number).ok()?)
    }

    fn value(&mut self, number: u64) -> NodeId {
        match self.global_count {
            Some(count) if number >= count => self.local_values.node(number, &mut self.program),
            _ => self.global_values.node(number, &mut self.program),
        }
    }

    fn define_value(&mut self, node: Node) -> NodeId {
        let id = self.value(self.value_count);
        self.value_count += 1;
        self.program[id] = node;
        id
    }

    /// Lists are numbered from 1, and 0 stands for no attributes.
    fn attributes(&self, number: u64) -> Option<Attributes> {
        let Some(index) = number.checked_sub(1) else { return Some(Attributes::default()) };
        self.attribute_lists.get(index as usize).copied()
    }

    fn read_attributes(&mut self, module: &bitstream::Block) -> Option<()> {
        const WHOLE_FUNCTION: u64 = u32::MAX as u64;
        const ALWAYS_INLINE: u64 = 2;
        const READ_NONE: u64 = 20;
        const READ_ONLY: u64 = 21;
        let mut groups = FxHashMap::default();
        for (_, operands) in module.records_in(ATTRIBUTE_GROUP_BLOCK) {
            let [number, subject, rest @ ..] = operands else { return None };
            // Attributes without a value come first, each as a zero and its number.
            let flags = || rest.chunks(2).take_while(|pair| pair[0] == 0);
            let has = |flag| *subject == WHOLE_FUNCTION && flags().any(|pair| pair == [0, flag]);
            // DXC puts this hint on a library's function if anything calls it, dead code included.
            let counted: Vec<&[u64]> = flags().filter(|pair| *pair != [0, ALWAYS_INLINE]).collect();
            let with_values = rest.get(2 * flags().count()..).unwrap_or_default();
            let group = Attributes {
                hash: hash((subject, counted, with_values)),
                reads_nothing: has(READ_NONE),
                only_reads: has(READ_ONLY),
            };
            groups.insert(*number, group);
        }
        for (_, numbers) in module.records_in(ATTRIBUTE_LIST_BLOCK) {
            let mut list = Attributes::default();
            for number in numbers {
                let group = groups.get(number)?;
                list.hash = hash((list.hash, group.hash));
                list.reads_nothing |= group.reads_nothing;
                list.only_reads |= group.only_reads;
            }
            self.attribute_lists.push(list);
        }
        Some(())
    }

    fn read_types(&mut self, module: &bitstream::Block) -> Option<()> {
        const COUNT: u64 = 1;
        const VOID: u64 = 2;
        const POINTER: u64 = 8;
        const ARRAY: u64 = 11;
        const VECTOR: u64 = 12;
        const UNNAMED_STRUCT: u64 = 18;
        const NAME: u64 = 19;
        const NAMED_STRUCT: u64 = 20;
        const FUNCTION: u64 = 21;
        let mut name = String::new();
        for (code, operands) in module.records_in(TYPE_BLOCK) {
            let (literals, inner) = match code {
                COUNT => continue,
                NAME => {
                    name = text(operands);
                    continue;
                }
                POINTER => (operands.get(1..)?, operands.get(..1)?),
                ARRAY | VECTOR | UNNAMED_STRUCT | NAMED_STRUCT | FUNCTION => operands.split_at_checked(1)?,
                _ => (operands, &[][..]),
            };
            let id = self.type_node(self.shapes.len() as u64);
            let edges = inner.iter().map(|&number| self.type_node(number)).collect();
            let name = std::mem::take(&mut name);
            if name == "dx.types.ResourceProperties" {
                self.properties_type = Some(id);
            }
            self.program[id] = Node::new(("type", code, literals, without_suffix(&name)), Role::Constant, edges);
            self.shapes.push(match code {
                VOID => TypeShape::Void,
                POINTER => TypeShape::Pointer,
                ARRAY => TypeShape::Array { element_type: *inner.first()?, length: *literals.first()? },
                FUNCTION => TypeShape::Function { result: *inner.first()?, parameters: inner[1..].to_vec() },
                _ => TypeShape::Other,
            });
        }
        Some(())
    }

    /// Returns the functions that have bodies, in the order of those.
    fn read_globals(&mut self, module: &bitstream::Block) -> Option<Vec<NodeId>> {
        const VARIABLE: u64 = 7;
        const FUNCTION: u64 = 8;
        const COMDAT: u64 = 12;
        let mut names = FxHashMap::default();
        for (_, operands) in module.records_in(SYMBOL_BLOCK) {
            let (number, name) = operands.split_first()?;
            names.insert(*number, text(name));
        }
        let mut defined = Vec::new();
        for (code, operands) in module.own_records() {
            let name = names.get(&self.value_count).map_or("", String::as_str);
            match code {
                VARIABLE => self.read_variable(name, operands)?,
                FUNCTION => self.read_function(name, operands, &mut defined)?,
                // It only repeats the name of a template's instance or an inline function.
                COMDAT => {}
                _ => self.add_root(Node::new(("module", code, operands), Role::Constant, Vec::new())),
            }
        }
        Some(defined)
    }

    fn read_variable(&mut self, name: &str, operands: &[u64]) -> Option<()> {
        let &[type_number, flags, initializer, linkage, alignment, ..] = operands else { return None };
        let initializer = initializer.checked_sub(1).map(|number| self.value(number));
        if name == "llvm.global_ctors" {
            self.constructors = initializer;
        }
        let address_space = flags >> 2;
        let role =
            if is_internal(linkage) && address_space == 0 { Role::PrivateVariable } else { Role::SharedVariable };
        let name = if is_internal(linkage) { "" } else { name };
        let edges = [self.type_node(type_number)].into_iter().chain(initializer).collect();
        self.define_value(Node::new(("variable", name, flags, linkage, alignment), role, edges));
        Some(())
    }

    fn read_function(&mut self, name: &str, operands: &[u64], defined: &mut Vec<NodeId>) -> Option<()> {
        let &[type_number, convention, is_prototype, linkage, attributes, ..] = operands else { return None };
        let declared = Declared {
            type_number,
            attributes: self.attributes(attributes)?,
            has_body: is_prototype == 0,
            is_debug_intrinsic: name.starts_with("llvm.dbg."),
            is_lifetime_hint: name.starts_with("llvm.lifetime."),
        };
        let name = match name {
            _ if is_internal(linkage) => "",
            // An overload's name ends with that of its type.
            _ if name.starts_with("dx.op.") => without_suffix(name),
            _ => name,
        };
        let label = ("function", name, convention, linkage, declared.attributes.hash);
        let edges = vec![self.type_node(type_number)];
        let function = self.define_value(Node::new(label, Role::Pure, edges));
        self.functions.insert(function, declared);
        if declared.has_body {
            defined.push(function);
            if !is_internal(linkage) {
                self.program.roots.push(function);
            }
        }
        Some(())
    }

    /// Reads the constants of the module or of a function.
    fn read_constants(&mut self, outer: &bitstream::Block) -> Option<()> {
        const SET_TYPE: u64 = 1;
        const NULL: u64 = 2;
        const INTEGER: u64 = 4;
        const FLOAT: u64 = 6;
        const AGGREGATE: u64 = 7;
        const STRING: u64 = 8;
        const C_STRING: u64 = 9;
        const BINARY: u64 = 10;
        const CAST: u64 = 11;
        const ELEMENT: u64 = 12;
        const ELEMENT_IN_BOUNDS: u64 = 20;
        const DATA: u64 = 22;
        let mut its_type = None;
        for (code, operands) in outer.records_in(CONSTANT_BLOCK) {
            let (literals, values): (Vec<u64>, Vec<u64>) = match (code, operands) {
                (SET_TYPE, &[number]) => {
                    its_type = Some(self.type_node(number));
                    continue;
                }
                (NULL..=FLOAT | STRING | C_STRING | DATA, _) => (operands.to_vec(), Vec::new()),
                (AGGREGATE, _) => (Vec::new(), operands.to_vec()),
                (BINARY, &[operation, left, right, ref flags @ ..]) => {
                    ([&[operation], flags].concat(), vec![left, right])
                }
                (CAST, &[operation, _, value]) => (vec![operation], vec![value]),
                // The type pointed at may come first. Then each value follows its own type.
                (ELEMENT | ELEMENT_IN_BOUNDS, _) => {
                    (Vec::new(), operands.iter().skip(operands.len() % 2 + 1).step_by(2).copied().collect())
                }
                _ => return None,
            };
            let mut edges = vec![its_type?];
            edges.extend(values.into_iter().map(|number| self.value(number)));
            let node = Node::new(("constant", code, literals), Role::Constant, edges);
            let base = node.operands.get(1).copied();
            let constant = self.define_value(node);
            // An integer has its sign in its lowest bit.
            let integer = match (code, operands) {
                (NULL, _) => Some(0),
                (INTEGER, &[field]) if field & 1 == 0 => Some(field >> 1),
                _ => None,
            };
            self.program.facts.extend(integer.map(|value| (constant, Fact::Integer(value))));
            if matches!(code, CAST | ELEMENT | ELEMENT_IN_BOUNDS) {
                self.program.constant_addresses.insert(constant, base?);
            }
        }
        Some(())
    }

    /// Adds a function that calls each static initializer in turn, so that only those that matter are compared.
    fn call_constructors(&mut self) -> Option<()> {
        let mut instructions = Vec::new();
        // The first operand of a constant is its type.
        let entries = self.constructors.map_or(Vec::new(), |array| self.program[array].operands.clone());
        for &entry in entries.iter().skip(1) {
            let &[_, priority, callee, ..] = self.program[entry].operands.as_slice() else { return None };
            let has_body = self.functions.get(&callee).is_some_and(|declared| declared.has_body);
            let role = if has_body { Role::Call { callee, pointers: Vec::new() } } else { Role::Effect };
            instructions.push(self.program.add(Node::new("construct", role, vec![priority, callee])));
        }
        instructions.push(self.program.add(Node::new("return", Role::Return, Vec::new())));
        let block = Block { node: self.program.add(Node::new("block", Role::Pure, Vec::new())), instructions };
        let node = self.program.add(Node::new("constructors", Role::Pure, Vec::new()));
        self.program.functions.push(Function { node, blocks: vec![block] });
        self.program.roots.push(node);
        Some(())
    }
}

/// Whether nothing outside the module can refer to the name.
fn is_internal(linkage: u64) -> bool {
    const INTERNAL: u64 = 3;
    const PRIVATE: u64 = 9;
    matches!(linkage, INTERNAL | PRIVATE)
}

/// LLVM makes a type's name unique with a dot and a counter, which dead types advance too.
fn without_suffix(mut name: &str) -> &str {
    while let Some((stem, suffix)) = name.rsplit_once('.')
        && suffix.bytes().all(|byte| byte.is_ascii_digit())
    {
        name = stem;
    }
    name
}
