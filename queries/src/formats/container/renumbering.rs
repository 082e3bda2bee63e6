//! A SPIR-V module's code in a form that depends neither on its ids nor on the order of its declarations.
//!
//! DXC numbers types and constants as it meets them, dead code included, so a slice gets other numbers.

use rspirv::binary::Assemble;
use rspirv::dr::Instruction;
use rustc_hash::FxHashMap;

/// None if the module holds what rspirv does not know. rspirv panics on some damage, so the module must have passed
/// [`crate::formats::spirv::parse_instructions`].
pub(super) fn canonical_code(bytes: &[u8]) -> Option<Vec<Vec<u32>>> {
    let module = rspirv::dr::load_bytes(bytes).ok()?;
    let globals = module.ext_inst_imports.iter().chain(&module.debug_string_source).chain(&module.types_global_values);
    let globals: FxHashMap<u32, &Instruction> =
        globals.filter_map(|global| Some((global.result_id?, global))).collect();
    let head = module.capabilities.iter().chain(&module.extensions).chain(&module.memory_model);
    let bodies = module.functions.iter().flat_map(|function| function.all_inst_iter());
    let code = head.chain(&module.entry_points).chain(&module.execution_modes).chain(bodies);

    // Ids count in the order in which the code, and then what it refers to, mentions them.
    let mut ids = Numbering::default();
    let mut canonical: Vec<_> = code.map(|instruction| renumbered(instruction, &mut ids)).collect();
    let mut next = 0;
    while let Some(id) = ids.order.get(next) {
        canonical.extend(globals.get(id).map(|global| renumbered(global, &mut ids)));
        next += 1;
    }
    let target = |annotation: &Instruction| annotation.operands.first()?.id_ref_any();
    let is_used = |annotation: &&Instruction| target(annotation).is_none_or(|id| ids.numbers.contains_key(&id));
    let annotations: Vec<_> = module.annotations.iter().filter(is_used).collect();
    let mut annotations: Vec<_> = annotations.into_iter().map(|annotation| renumbered(annotation, &mut ids)).collect();
    annotations.sort();
    // A decoration that refers to something new would need another round.
    (ids.order.len() == next).then(|| [canonical, annotations].concat())
}

#[derive(Default)]
struct Numbering {
    order: Vec<u32>,
    numbers: FxHashMap<u32, u32>,
}

fn renumbered(instruction: &Instruction, ids: &mut Numbering) -> Vec<u32> {
    let mut instruction = instruction.clone();
    let operands = instruction.operands.iter_mut().filter_map(|operand| operand.id_ref_any_mut());
    for id in instruction.result_type.iter_mut().chain(&mut instruction.result_id).chain(operands) {
        *id = *ids.numbers.entry(*id).or_insert_with(|| {
            ids.order.push(*id);
            ids.order.len() as u32
        });
    }
    instruction.assemble()
}
