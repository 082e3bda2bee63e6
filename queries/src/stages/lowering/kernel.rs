//! Makes a function an entry point: its arguments, its interface and its modes.

use std::ops::Range;

use rspirv::dr::Instruction;
use rspirv::dr::Operand::{self, IdRef, LiteralBit32};
use rspirv::spirv::{Capability, ExecutionMode, ExecutionModel, Op, StorageClass, Word};
use rustc_hash::{FxHashMap, FxHashSet};

use super::abi::{Kernel, Slot};
use super::globals::{Globals, Variable, check_count};
use super::module::{Module, ids, result, statement, subject};
use super::pointers::{self, Retyped};
use super::{Fault, Result, layout};

pub(super) fn lower(module: &mut Module, kernel: &Kernel) -> Result<()> {
    let name = kernel.name.as_str();
    let (id, range) = module.select(Op::Function, name, kernel.index)?;
    let model = execution_model(module)?;
    if module.global(result(&module.code[range.start])?.0)?.class.opcode != Op::TypeVoid {
        return Err(Fault::new(format!("`{name}` returns a value"), "write it to a buffer"));
    }
    if module.code.iter().any(|it| it.class.opcode == Op::FunctionCall && subject(it) == Some(id)) {
        return Err(Fault::new(format!("`{name}` is called, so it cannot be an entry point"), "lower a wrapper of it"));
    }
    // OpenCL passes a kernel its parameters itself.
    let keeps_parameters = model == ExecutionModel::Kernel && kernel.arguments.is_empty();
    let arguments = if keeps_parameters { Vec::new() } else { bind_arguments(module, kernel, range)? };
    let interface = interface(module, id, arguments)?.into_iter().map(IdRef);
    let operands = [model.into(), IdRef(id), name.into()].into_iter().chain(interface);
    module.entry_points.push(statement(Op::EntryPoint, Vec::from_iter(operands)));
    add_modes(module, kernel, id, model)
}

fn execution_model(module: &Module) -> Result<ExecutionModel> {
    let model = module.capabilities().find_map(|capability| match capability {
        Capability::Kernel => Some(ExecutionModel::Kernel),
        Capability::Shader => Some(ExecutionModel::GLCompute),
        _ => None,
    });
    model.ok_or_else(|| Fault::new("the module has no execution model", "declare the capability Shader or Kernel"))
}

/// Returns the new globals.
fn bind_arguments(module: &mut Module, kernel: &Kernel, range: Range<usize>) -> Result<Vec<Word>> {
    let (parameters, mut body): (Vec<_>, Vec<_>) =
        module.code[range.clone()].iter().cloned().partition(|it| it.class.opcode == Op::FunctionParameter);
    check_count(&kernel.name, "arguments", parameters.len(), &kernel.arguments)?;
    let mut arguments = Arguments::default();
    for (index, (parameter, &slot)) in parameters.iter().zip(&kernel.arguments).enumerate() {
        let bound = arguments.bind(module, parameter, format!("{}_arg_{index}", kernel.name), slot);
        bound.map_err(|fault| fault.within(&format!("argument {index} of `{}`", kernel.name)))?;
    }
    // Local variables must stay first in the first block.
    let Some(last_leading) = body
        .iter()
        .rposition(|it| it.class.opcode == Op::Variable)
        .or_else(|| body.iter().position(|it| it.class.opcode == Op::Label))
    else {
        return Err(Fault::new(format!("`{}` has no body", kernel.name), "link the module first"));
    };
    body.splice(last_leading + 1..last_leading + 1, arguments.loads);
    let signature = module.intern(Op::TypeFunction, None, vec![IdRef(result(&body[0])?.0)]);
    for old in body[0].operands.iter_mut().skip(1) {
        *old = IdRef(signature);
    }
    let body = pointers::retype(module, body, arguments.retyped)?;
    module.code.splice(range, body);
    Ok(arguments.globals.ids)
}

#[derive(Default)]
struct Arguments {
    globals: Globals,
    loads: Vec<Instruction>,
    retyped: FxHashMap<Word, Retyped>,
}

impl Arguments {
    /// The parameter's id passes to the variable, or to the value loaded from it, so that its uses stay valid.
    fn bind(&mut self, module: &mut Module, parameter: &Instruction, name: String, slot: Slot) -> Result<()> {
        let (declared, id) = result(parameter)?;
        let wanted = slot.storage_class.map(StorageClass::from);
        let Some((class, old)) = module.pointee(declared) else {
            let op = module.global(declared)?.class.opcode;
            if !matches!(op, Op::TypeBool | Op::TypeInt | Op::TypeFloat | Op::TypeVector) {
                return Err(Fault::new(format!("Op{op:?} cannot be passed by value"), "pass a pointer to a struct"));
            }
            let help = "add `storage_class = \"StorageBuffer\"`";
            let class = wanted.ok_or_else(|| Fault::new("a scalar or a vector needs a storage class", help))?;
            let (content, variable) = (layout::block(module, declared, class)?, module.fresh_id());
            self.globals.declare(module, Variable { id: variable, name, class, content }, slot)?;
            let integer = module.intern(Op::TypeInt, None, vec![LiteralBit32(32), LiteralBit32(0)]);
            let zero = module.intern(Op::Constant, Some(integer), vec![LiteralBit32(0)]);
            let (pointer, member) = (module.pointer_to(class, declared), module.fresh_id());
            self.loads.extend([
                Instruction::new(Op::AccessChain, Some(pointer), Some(member), vec![IdRef(variable), IdRef(zero)]),
                Instruction::new(Op::Load, Some(declared), Some(id), vec![IdRef(member)]),
            ]);
            return Ok(());
        };
        if wanted.is_some_and(|wanted| wanted != class) {
            return Err(Fault::new(format!("the pointer is in {class:?}"), "leave `storage_class` out for a pointer"));
        }
        let content = match module.global(old)?.class.opcode {
            Op::TypeStruct => layout::block(module, old, class)?,
            Op::TypeSampledImage if class == StorageClass::UniformConstant => old,
            op => {
                let help = "point to a struct, or to a sampled image in UniformConstant";
                return Err(Fault::new(format!("a pointer to Op{op:?} in {class:?} is not supported"), help));
            }
        };
        if content != old {
            self.retyped.insert(id, Retyped { class, old, new: content });
        }
        self.globals.declare(module, Variable { id, name, class, content }, slot)
    }
}

/// The arguments, then the globals that the entry uses, then those of its callees.
fn interface(module: &Module, entry: Word, arguments: Vec<Word>) -> Result<Vec<Word>> {
    let functions: FxHashMap<Word, Range<usize>> = module.definitions(Op::Function)?.into_iter().collect();
    let mut seen: FxHashSet<Word> = arguments.iter().copied().chain([entry]).collect();
    let (mut reached, mut next) = ([arguments, vec![entry]].concat(), 0);
    while let Some(&id) = reached.get(next) {
        let body = functions.get(&id).map_or(&[][..], |range| &module.code[range.clone()]);
        // A global's initializer may be another global.
        reached.extend(body.iter().chain(module.global(id)).flat_map(ids).filter(|&used| seen.insert(used)));
        next += 1;
    }
    let is_listed = |it: &Instruction| {
        matches!(it.class.opcode, Op::Variable | Op::UntypedVariableKHR)
            && (module.is_at_least(1, 4)
                || matches!(
                    it.operands.first(),
                    Some(Operand::StorageClass(StorageClass::Input | StorageClass::Output))
                ))
    };
    reached.retain(|&id| module.global(id).is_ok_and(is_listed));
    Ok(reached)
}

fn add_modes(module: &mut Module, kernel: &Kernel, entry: Word, model: ExecutionModel) -> Result<()> {
    let mut modes = Vec::new();
    if let Some(size) = &kernel.workgroup_size {
        if size.len() != 3 {
            return Err(Fault::new("`workgroup_size` needs three numbers", "write it as `[64, 1, 1]`"));
        }
        modes.push((ExecutionMode::LocalSize, size.iter().map(|extent| extent.get()).collect()));
    }
    if let Some(size) = kernel.subgroup_size {
        module.require(Capability::SubgroupDispatch, "`subgroup_size`")?;
        if model != ExecutionModel::Kernel {
            let help = "in Vulkan the pipeline sets it";
            return Err(Fault::new("`subgroup_size` needs the Kernel execution model", help));
        }
        modes.push((ExecutionMode::SubgroupSize, vec![size.get()]));
    }
    if let Some(width) = kernel.target_width {
        module.require(Capability::SignedZeroInfNanPreserve, "`target_width`")?;
        if ![16, 32, 64].contains(&width) {
            return Err(Fault::new(format!("`target_width` cannot be {width}"), "use 16, 32 or 64"));
        }
        modes.push((ExecutionMode::SignedZeroInfNanPreserve, vec![width]));
    }
    for (mode, values) in modes {
        let operands = [IdRef(entry), mode.into()].into_iter().chain(values.into_iter().map(LiteralBit32));
        module.modes.push(statement(Op::ExecutionMode, Vec::from_iter(operands)));
    }
    Ok(())
}
