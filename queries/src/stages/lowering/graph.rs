//! Makes an ARM graph an entry point. It keeps its signature and its body.

use rspirv::dr::Operand::IdRef;
use rspirv::spirv::{Op, StorageClass, Word};

use super::abi::Graph;
use super::globals::{Globals, Variable, check_count};
use super::module::{Module, ids, literal_at, result, statement};
use super::{Fault, Result};

pub(super) fn lower(module: &mut Module, graph: &Graph) -> Result<()> {
    let (id, range) = module.select(Op::GraphARM, &graph.name, graph.index)?;
    let signature = module.global(result(&module.code[range.start])?.0)?;
    let types: Vec<Word> = ids(signature).collect();
    let split = types.split_at_checked(literal_at(signature, 0)? as usize);
    let (inputs, outputs) = split.ok_or_else(|| Fault::malformed("a graph type has too few inputs"))?;
    let mut globals = Globals::default();
    for (key, infix, types, slots) in
        [("arguments", "arg", inputs, &graph.arguments), ("results", "res", outputs, &graph.results)]
    {
        check_count(&graph.name, key, types.len(), slots)?;
        for (index, (&content, &slot)) in types.iter().zip(slots).enumerate() {
            let name = format!("{}_{infix}_{index}", graph.name);
            let class = slot.storage_class.map_or(StorageClass::UniformConstant, Into::into);
            if class != StorageClass::UniformConstant {
                let fault = Fault::new(format!("a tensor cannot be bound in {class:?}"), "leave `storage_class` out");
                return Err(fault.within(&format!("`{name}`")));
            }
            let variable = Variable { id: module.fresh_id(), name: name.clone(), class, content };
            globals.declare(module, variable, slot).map_err(|fault| fault.within(&format!("`{name}`")))?;
        }
    }
    let operands = [IdRef(id), graph.name.as_str().into()].into_iter().chain(globals.ids.into_iter().map(IdRef));
    let first_graph = module.code.iter().position(|it| it.class.opcode == Op::GraphARM).unwrap_or(range.start);
    module.code.insert(first_graph, statement(Op::GraphEntryPointARM, Vec::from_iter(operands)));
    Ok(())
}
