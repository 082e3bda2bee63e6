//! Reads a SPIR-V module into a [`ProgramGraph`]. Capabilities, extensions and debug information are left out.

use rspirv::binary::Assemble;
use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::{Decoration, MemoryAccess, Op, StorageClass};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Block, CanonicalForm, Function, Node, NodeId, Numbers, ProgramGraph, Role};
use crate::formats::container::comparison::UnusedVariables;
use crate::formats::spirv;

/// None if the module is damaged, or holds what rspirv does not know.
pub(in crate::formats::container) fn form(bytes: &[u8], unused: UnusedVariables) -> Option<CanonicalForm> {
    let words = spirv::words(bytes)?;
    let instructions = spirv::parse_instructions(&words).ok()?;
    let definitions = instructions.iter().filter_map(|instruction| Some((instruction.result_id?, instruction)));
    let mut reader = Reader {
        program: ProgramGraph::default(),
        ids: Numbers::default(),
        definitions: definitions.collect(),
        decorated: instructions.iter().filter_map(decorated_id).collect(),
        unused,
        annotations: Vec::new(),
        merge: None,
        is_in_function: false,
    };
    let version = reader.program.add(Node::new(words.get(1)?, Role::Constant, Vec::new()));
    reader.program.roots.push(version);
    for instruction in &instructions {
        reader.read(instruction)?;
    }
    let Reader { mut program, annotations, .. } = reader;
    for (target, annotation) in annotations {
        program[target].unordered.push(annotation);
    }
    program.into_form()
}

struct Reader<'a> {
    program: ProgramGraph,
    ids: Numbers,
    definitions: FxHashMap<u32, &'a Instruction>,
    /// Ids with a decoration that may show outside the module.
    decorated: FxHashSet<u32>,
    unused: UnusedVariables,
    /// Each decoration's target, and the decoration.
    annotations: Vec<(NodeId, NodeId)>,
    /// The merge instruction that belongs to the next branch.
    merge: Option<&'a Instruction>,
    is_in_function: bool,
}

impl<'a> Reader<'a> {
    fn read(&mut self, instruction: &'a Instruction) -> Option<()> {
        match instruction.class.opcode {
            Op::Capability | Op::Extension => {}
            _ if self.is_debug_information(instruction) => {}
            Op::Decorate | Op::DecorateId | Op::DecorateString | Op::MemberDecorate | Op::MemberDecorateString => {
                let (target, rest) = instruction.operands.split_first()?;
                let target = self.node(target.id_ref_any()?);
                let annotation = self.describe(instruction, rest, Role::Constant);
                self.annotations.push((target, self.program.add(annotation)));
            }
            Op::EntryPoint => {
                let (head, interface) = instruction.operands.split_at_checked(3)?;
                let mut node = self.describe(instruction, head, Role::Pure);
                for id in interface.iter().filter_map(Operand::id_ref_any) {
                    if self.unused == UnusedVariables::Count || self.is_visible(self.definitions.get(&id)?) {
                        node.unordered.push(self.node(id));
                    }
                }
                let node = self.program.add(node);
                self.program.roots.push(node);
            }
            Op::Function => {
                let node = self.define(instruction, Role::Pure);
                self.program.functions.push(Function { node, blocks: Vec::new() });
                self.is_in_function = true;
                if self.decorated.contains(&instruction.result_id?) {
                    self.program.roots.push(node);
                }
            }
            Op::FunctionParameter => {
                let parameter = self.define(instruction, Role::Parameter);
                let function = self.program.functions.last()?.node;
                self.program[function].operands.push(parameter);
            }
            Op::FunctionEnd => {
                self.is_in_function = false;
                // An imported function has no body.
                self.program.functions.pop_if(|function| function.blocks.is_empty());
            }
            Op::Label => {
                let node = self.define(instruction, Role::Pure);
                self.program.functions.last_mut()?.blocks.push(Block { node, instructions: Vec::new() });
            }
            Op::SelectionMerge | Op::LoopMerge => self.merge = Some(instruction),
            _ if self.is_in_function => {
                let node = self.read_code(instruction)?;
                self.program.functions.last_mut()?.blocks.last_mut()?.instructions.push(node);
            }
            _ => self.read_declaration(instruction),
        }
        Some(())
    }

    fn read_declaration(&mut self, instruction: &Instruction) {
        let is_variable = instruction.class.opcode == Op::Variable;
        let role = if is_variable { self.variable_role(instruction) } else { Role::Constant };
        let node = self.define(instruction, role);
        let is_root = match instruction.result_id {
            // The memory model, execution modes, and whatever else speaks of the whole module.
            None => instruction.class.opcode != Op::TypeForwardPointer,
            Some(_) if is_variable => self.unused == UnusedVariables::Count || self.is_visible(instruction),
            // A specialization constant or a built-in constant. A type counts only if something has it.
            Some(id) => instruction.result_type.is_some() && self.decorated.contains(&id),
        };
        if is_root {
            self.program.roots.push(node);
        }
    }

    fn read_code(&mut self, instruction: &Instruction) -> Option<NodeId> {
        let role = self.role(instruction)?;
        let node = self.define(instruction, role);
        let first = usize::from(instruction.result_type.is_some());
        if instruction.class.opcode == Op::Phi {
            for pair in self.program[node].operands.split_off(first).chunks(2) {
                let incoming = self.program.add(Node::new("incoming", Role::Pure, pair.to_vec()));
                self.program[node].unordered.push(incoming);
            }
        } else if is_commutative(instruction.class.opcode) {
            let terms = self.program[node].operands.split_off(first);
            let terms = self.program.add_terms(terms);
            self.program[node].operands.push(terms);
        }
        if let Some(merge) = self.merge.take() {
            let merge = self.define(merge, Role::Pure);
            self.program[node].operands.push(merge);
        }
        Some(node)
    }

    fn role(&mut self, instruction: &Instruction) -> Option<Role> {
        let ids: Vec<u32> = instruction.operands.iter().filter_map(Operand::id_ref_any).collect();
        let nodes: Vec<NodeId> = ids.iter().map(|&id| self.node(id)).collect();
        Some(match instruction.class.opcode {
            _ if instruction.operands.iter().any(is_volatile) => Role::Effect,
            Op::Variable => self.variable_role(instruction),
            Op::Undef => Role::Pure,
            Op::Phi => Role::Phi,
            Op::AccessChain | Op::InBoundsAccessChain => Role::Address { base: *nodes.first()? },
            Op::Load => Role::Load { pointer: *nodes.first()? },
            Op::Store => Role::Store { pointer: *nodes.first()? },
            Op::FunctionCall if !self.decorated.contains(ids.first()?) => {
                let arguments = ids.iter().zip(&nodes).skip(1);
                let pointers = arguments.filter(|(id, _)| self.is_pointer(**id)).map(|(_, node)| *node);
                Role::Call { callee: *nodes.first()?, pointers: pointers.collect() }
            }
            Op::Branch if self.merge.is_none() => Role::Jump { target: *nodes.first()? },
            Op::Branch => Role::Branch { targets: nodes, rejoin: None },
            Op::BranchConditional | Op::Switch => {
                let rejoin = match self.merge {
                    Some(merge) if merge.class.opcode == Op::SelectionMerge => {
                        Some(self.node(merge.operands.first()?.id_ref_any()?))
                    }
                    _ => None,
                };
                Role::Branch { targets: nodes.get(1..)?.to_vec(), rejoin }
            }
            Op::Return | Op::ReturnValue | Op::Unreachable => Role::Return,
            // The few functions of this set that take a pointer read or write through it.
            Op::ExtInst
                if self.instruction_set(instruction) == Some("GLSL.std.450")
                    && !ids.iter().any(|&id| self.is_pointer(id)) =>
            {
                Role::Pure
            }
            opcode if is_pure(opcode) => Role::Pure,
            opcode if is_read(opcode) => Role::Read,
            _ => Role::Effect,
        })
    }

    fn variable_role(&self, variable: &Instruction) -> Role {
        let is_workgroup = variable.operands.first() == Some(&Operand::StorageClass(StorageClass::Workgroup));
        if is_workgroup || self.is_visible(variable) { Role::SharedVariable } else { Role::PrivateVariable }
    }

    /// Whether anything outside the module can know of the variable.
    fn is_visible(&self, variable: &Instruction) -> bool {
        match variable.operands.first() {
            Some(Operand::StorageClass(StorageClass::Function)) => false,
            Some(Operand::StorageClass(StorageClass::Private | StorageClass::Workgroup)) => {
                variable.result_id.is_some_and(|id| self.decorated.contains(&id))
            }
            _ => true,
        }
    }

    fn is_pointer(&self, id: u32) -> bool {
        let its_type = self.definitions.get(&id).and_then(|value| self.definitions.get(&value.result_type?));
        its_type.is_some_and(|its_type| its_type.class.opcode == Op::TypePointer)
    }

    fn is_debug_information(&self, instruction: &Instruction) -> bool {
        match instruction.class.opcode {
            Op::Source | Op::SourceContinued | Op::SourceExtension | Op::ModuleProcessed => true,
            Op::Name | Op::MemberName | Op::Line | Op::NoLine => true,
            Op::ExtInst | Op::ExtInstWithForwardRefsKHR => {
                self.instruction_set(instruction).is_some_and(|name| name.contains(".DebugInfo."))
            }
            _ => false,
        }
    }

    fn instruction_set(&self, instruction: &Instruction) -> Option<&str> {
        match self.definitions.get(&instruction.operands.first()?.id_ref_any()?)?.operands.first()? {
            Operand::LiteralString(name) => Some(name),
            _ => None,
        }
    }

    fn node(&mut self, id: u32) -> NodeId {
        self.ids.node(id.into(), &mut self.program)
    }

    fn define(&mut self, instruction: &Instruction, role: Role) -> NodeId {
        let node = self.describe(instruction, &instruction.operands, role);
        let Some(id) = instruction.result_id else { return self.program.add(node) };
        let id = self.node(id);
        self.program[id] = node;
        id
    }

    /// The ids among `operands` become edges, and the rest part of the label.
    fn describe(&mut self, instruction: &Instruction, operands: &[Operand], role: Role) -> Node {
        let mut edges: Vec<NodeId> = instruction.result_type.map(|id| self.node(id)).into_iter().collect();
        let mut literals = Vec::new();
        for operand in operands {
            match operand.id_ref_any() {
                Some(id) => edges.push(self.node(id)),
                None => literals.push((edges.len(), operand.assemble())),
            }
        }
        Node::new((instruction.class.opcode as u32, literals), role, edges)
    }
}

fn is_volatile(operand: &Operand) -> bool {
    matches!(operand, Operand::MemoryAccess(access) if access.contains(MemoryAccess::VOLATILE))
}

fn decorated_id(instruction: &Instruction) -> Option<u32> {
    match instruction.operands.as_slice() {
        [_, Operand::Decoration(Decoration::RelaxedPrecision | Decoration::NoContraction)] => None,
        [Operand::IdRef(target), Operand::Decoration(_), ..] => Some(*target),
        _ => None,
    }
}

/// Whether the opcode lies in one of the specification's runs of operations that only compute a value.
fn is_pure(opcode: Op) -> bool {
    let runs = [
        (Op::VectorExtractDynamic, Op::SampledImage),
        (Op::Image, Op::ImageQuerySize),
        (Op::ImageQueryLevels, Op::BitCount),
        (Op::ArrayLength, Op::ArrayLength),
        (Op::CopyLogical, Op::CopyLogical),
    ];
    is_in_runs(opcode, &runs)
}

/// Whether the opcode lies in one of the runs of operations that read images or other invocations' values.
fn is_read(opcode: Op) -> bool {
    let runs = [
        (Op::ImageSampleImplicitLod, Op::ImageRead),
        (Op::ImageQueryLod, Op::ImageQueryLod),
        (Op::DPdx, Op::FwidthCoarse),
        (Op::GroupNonUniformElect, Op::GroupNonUniformQuadSwap),
    ];
    is_in_runs(opcode, &runs)
}

fn is_in_runs(opcode: Op, runs: &[(Op, Op)]) -> bool {
    runs.iter().any(|&(first, last)| (first as u32..=last as u32).contains(&(opcode as u32)))
}

fn is_commutative(opcode: Op) -> bool {
    matches!(opcode, Op::IAdd | Op::FAdd | Op::IMul | Op::FMul | Op::BitwiseAnd | Op::BitwiseOr | Op::BitwiseXor)
}
