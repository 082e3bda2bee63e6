//! A SPIR-V module as its sections, with lookups and ways to add to it.

use std::ops::Range;

use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::{Capability, Op, StorageClass, Word};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Fault, Result};

#[derive(Default)]
pub(super) struct Module {
    pub version: Word,
    pub generator: Word,
    pub bound: Word,
    /// Capabilities, extensions, imports and the memory model.
    pub preamble: Vec<Instruction>,
    pub entry_points: Vec<Instruction>,
    pub modes: Vec<Instruction>,
    sources: Vec<Instruction>,
    pub names: Vec<Instruction>,
    processes: Vec<Instruction>,
    pub annotations: Vec<Instruction>,
    /// Types, constants and variables.
    globals: Vec<Instruction>,
    /// Functions, then graphs.
    pub code: Vec<Instruction>,
    positions: FxHashMap<Word, usize>,
}

pub(super) fn statement(op: Op, operands: impl Into<Vec<Operand>>) -> Instruction {
    Instruction::new(op, None, None, operands.into())
}

pub(super) fn ids(instruction: &Instruction) -> impl Iterator<Item = Word> {
    instruction.operands.iter().filter_map(Operand::id_ref_any)
}

/// What a name or a decoration is about.
pub(super) fn subject(instruction: &Instruction) -> Option<Word> {
    ids(instruction).next()
}

pub(super) fn id_at(instruction: &Instruction, index: usize) -> Result<Word> {
    instruction.operands.get(index).and_then(Operand::id_ref_any).ok_or_else(|| lacks_operand(instruction))
}

pub(super) fn literal_at(instruction: &Instruction, index: usize) -> Result<u32> {
    match instruction.operands.get(index) {
        Some(&Operand::LiteralBit32(value)) => Ok(value),
        Some(&Operand::LiteralBit64(value)) => Ok(value.try_into().unwrap_or(u32::MAX)),
        _ => Err(lacks_operand(instruction)),
    }
}

/// The type and the id of an instruction's result.
pub(super) fn result(instruction: &Instruction) -> Result<(Word, Word)> {
    instruction.result_type.zip(instruction.result_id).ok_or_else(|| lacks_operand(instruction))
}

fn lacks_operand(instruction: &Instruction) -> Fault {
    Fault::malformed(format!("an Op{} lacks an operand", instruction.class.opname))
}

impl Module {
    pub fn new(version: Word, generator: Word, bound: Word, instructions: Vec<Instruction>) -> Self {
        let mut module = Self { version, generator, bound, ..Self::default() };
        for instruction in instructions {
            let section = match instruction.class.opcode {
                Op::Capability | Op::Extension | Op::ExtInstImport | Op::MemoryModel => &mut module.preamble,
                Op::SamplerImageAddressingModeNV => &mut module.preamble,
                Op::EntryPoint => &mut module.entry_points,
                Op::ExecutionMode | Op::ExecutionModeId => &mut module.modes,
                Op::String | Op::Source | Op::SourceContinued | Op::SourceExtension => &mut module.sources,
                Op::Name | Op::MemberName => &mut module.names,
                Op::ModuleProcessed => &mut module.processes,
                op if op.is_annotation() => &mut module.annotations,
                Op::Function | Op::GraphARM | Op::GraphEntryPointARM => &mut module.code,
                _ if !module.code.is_empty() => &mut module.code,
                _ => &mut module.globals,
            };
            section.push(instruction);
        }
        module.index_globals();
        module
    }

    fn index_globals(&mut self) {
        self.positions = self.globals.iter().enumerate().filter_map(|(at, it)| Some((it.result_id?, at))).collect();
    }

    pub fn instructions(&self) -> impl Iterator<Item = &Instruction> {
        let head = [&self.preamble, &self.entry_points, &self.modes, &self.sources, &self.names, &self.processes];
        head.into_iter().chain([&self.annotations, &self.globals, &self.code]).flatten()
    }

    pub fn is_at_least(&self, major: u32, minor: u32) -> bool {
        self.version >= (major << 16 | minor << 8)
    }

    pub fn capabilities(&self) -> impl Iterator<Item = Capability> {
        self.preamble.iter().filter_map(|instruction| match instruction.operands.first() {
            Some(&Operand::Capability(capability)) => Some(capability),
            _ => None,
        })
    }

    pub fn require(&self, capability: Capability, what: &str) -> Result<()> {
        if self.capabilities().any(|declared| declared == capability) {
            return Ok(());
        }
        Err(Fault::new(
            format!("{what} needs the capability {capability:?}, which the module lacks"),
            "declare the capability in the module, or take this out of the ABI",
        ))
    }

    pub fn global(&self, id: Word) -> Result<&Instruction> {
        let found = self.positions.get(&id).and_then(|&position| self.globals.get(position));
        found.ok_or_else(|| Fault::malformed(format!("%{id} is not a type, a constant or a global")))
    }

    pub fn constant(&self, id: Word) -> Result<u32> {
        match self.global(id)? {
            constant if constant.class.opcode == Op::Constant => literal_at(constant, 0),
            null if null.class.opcode == Op::ConstantNull => Ok(0),
            _ => Err(Fault::new(format!("the length or index %{id} is not a plain constant"), "specialize it first")),
        }
    }

    /// None if the type is not a pointer.
    pub fn pointee(&self, pointer: Word) -> Option<(StorageClass, Word)> {
        let pointer = self.global(pointer).ok().filter(|it| it.class.opcode == Op::TypePointer)?;
        match pointer.operands[..] {
            [Operand::StorageClass(class), Operand::IdRef(pointee)] => Some((class, pointee)),
            _ => None,
        }
    }

    pub fn fresh_id(&mut self) -> Word {
        self.bound += 1;
        self.bound - 1
    }

    pub fn define(&mut self, op: Op, result_type: Option<Word>, id: Word, operands: Vec<Operand>) -> Word {
        self.positions.insert(id, self.globals.len());
        self.globals.push(Instruction::new(op, result_type, Some(id), operands));
        id
    }

    /// Finds a type or a constant, or adds it.
    pub fn intern(&mut self, op: Op, result_type: Option<Word>, operands: Vec<Operand>) -> Word {
        let is_same =
            |it: &&Instruction| it.class.opcode == op && it.result_type == result_type && it.operands == operands;
        self.globals.iter().find(is_same).and_then(|it| it.result_id).unwrap_or_else(|| {
            let id = self.fresh_id();
            self.define(op, result_type, id, operands)
        })
    }

    pub fn pointer_to(&mut self, class: StorageClass, pointee: Word) -> Word {
        self.intern(Op::TypePointer, None, vec![Operand::StorageClass(class), Operand::IdRef(pointee)])
    }

    /// Each function or each graph, with its place in `code`.
    pub fn definitions(&self, op: Op) -> Result<Vec<(Word, Range<usize>)>> {
        let end = if op == Op::Function { Op::FunctionEnd } else { Op::GraphEndARM };
        let (mut found, mut open) = (Vec::new(), None);
        let unmatched = || Fault::malformed(format!("Op{op:?} and Op{end:?} do not pair up"));
        for (at, instruction) in self.code.iter().enumerate() {
            if instruction.class.opcode == op && open.replace((result(instruction)?.1, at)).is_some() {
                return Err(unmatched());
            } else if instruction.class.opcode == end {
                found.push(open.take().map(|(id, start)| (id, start..at + 1)).ok_or_else(unmatched)?);
            }
        }
        if open.is_some() { Err(unmatched()) } else { Ok(found) }
    }

    fn name_of(&self, id: Word) -> Option<&str> {
        self.names.iter().find_map(|name| match &name.operands[..] {
            [Operand::IdRef(named), Operand::LiteralString(text)] if *named == id => Some(text.as_str()),
            _ => None,
        })
    }

    /// The function or graph that is to become the entry point `name`. A lone one without a name needs no index.
    pub fn select(&self, op: Op, name: &str, index: Option<usize>) -> Result<(Word, Range<usize>)> {
        let (all, noun) = (self.definitions(op)?, if op == Op::Function { "function" } else { "graph" });
        let found = match (index, &all[..]) {
            (Some(index), _) => all.get(index),
            (None, [only]) if self.name_of(only.0).is_none() => Some(only),
            (None, _) => all.iter().find(|(id, _)| self.name_of(*id) == Some(name)),
        };
        let (id, range) = found.cloned().ok_or_else(|| {
            let closest = crate::base::diagnostic::closest(name, all.iter().filter_map(|(id, _)| self.name_of(*id)));
            let help = match closest {
                Some(closest) if index.is_none() => format!("did you mean `{closest}`?"),
                _ => format!("it has {}; `index` picks one, counting from 0", all.len()),
            };
            Fault::new(format!("the module has no {noun} for `{name}`"), help)
        })?;
        let graph_entries = self.code.iter().filter(|it| it.class.opcode == Op::GraphEntryPointARM);
        let taken = [Operand::IdRef(id), name.into()];
        if self.entry_points.iter().chain(graph_entries).any(|it| it.operands.iter().any(|it| taken.contains(it))) {
            return Err(Fault::new(format!("`{name}` is already an entry point"), "lower each entry once"));
        }
        if name.contains('\0') {
            return Err(Fault::new("an entry point's name cannot hold a null character", "rename it"));
        }
        Ok((id, range))
    }

    /// Lowering leaves the original types without a layout unused, and a validator rejects them even then.
    pub fn drop_unused_types(&mut self) {
        let is_droppable = |it: &Instruction| {
            use Op::{TypeArray, TypeFunction, TypePointer, TypeRuntimeArray, TypeStruct};
            matches!(it.class.opcode, TypeArray | TypeFunction | TypePointer | TypeRuntimeArray | TypeStruct)
        };
        let roots = self.globals.iter().filter(|it| !is_droppable(it)).chain(&self.code);
        let mut pending: Vec<Word> = roots.flat_map(|it| ids(it).chain(it.result_type)).collect();
        pending.extend(self.annotations.iter().flat_map(|it| ids(it).skip(1)));
        let mut used = FxHashSet::default();
        while let Some(id) = pending.pop() {
            if used.insert(id) {
                pending.extend(self.global(id).into_iter().flat_map(ids));
            }
        }
        let is_unused = |it: &mut Instruction| is_droppable(it) && it.result_id.is_some_and(|id| !used.contains(&id));
        let dropped: FxHashSet<Word> = self.globals.extract_if(.., is_unused).filter_map(|it| it.result_id).collect();
        for section in [&mut self.names, &mut self.annotations] {
            section.retain(|it| subject(it).is_none_or(|id| !dropped.contains(&id)));
        }
        self.index_globals();
    }
}
