//! Declares the bound variables of one entry point.

use rspirv::dr::Operand::{IdRef, LiteralBit32};
use rspirv::spirv::{Capability, Decoration, Op, StorageClass, Word};
use rustc_hash::FxHashMap;

use super::abi::Slot;
use super::module::{Module, statement, subject};
use super::{Fault, Result};

const STORAGE_BUFFER_EXTENSION: &str = "SPV_KHR_storage_buffer_storage_class";

#[derive(Default)]
pub(super) struct Globals {
    /// In the order of declaration.
    pub ids: Vec<Word>,
    /// Names by set and binding. None stands for the push constants.
    owners: FxHashMap<Option<(u32, u32)>, String>,
}

pub(super) struct Variable {
    pub id: Word,
    pub name: String,
    pub class: StorageClass,
    pub content: Word,
}

pub(super) fn check_count(entry: &str, key: &str, declared: usize, slots: &[Slot]) -> Result<()> {
    if declared == slots.len() {
        return Ok(());
    }
    let message = format!("`{key}` lists {}, but `{entry}` has {declared}", slots.len());
    Err(Fault::new(message, "give each one a set and a binding, in order"))
}

impl Globals {
    pub fn declare(&mut self, module: &mut Module, variable: Variable, slot: Slot) -> Result<()> {
        let Variable { id, name, class, content } = variable;
        module.require(Capability::Shader, "a binding")?;
        let extension = statement(Op::Extension, [STORAGE_BUFFER_EXTENSION.into()]);
        if class == StorageClass::StorageBuffer && !module.is_at_least(1, 3) && !module.preamble.contains(&extension) {
            let help = format!("use SPIR-V 1.3, or declare {STORAGE_BUFFER_EXTENSION}");
            return Err(Fault::new("the module's target has no StorageBuffer", help));
        }
        // Vulkan forbids a descriptor on push constants.
        let descriptor = (class != StorageClass::PushConstant).then_some((slot.set, slot.binding));
        if let Some(owner) = self.owners.insert(descriptor, name.clone()) {
            return Err(match descriptor {
                Some((set, binding)) => Fault::new(
                    format!("set {set}, binding {binding} is already taken by `{owner}`"),
                    "give each a binding of its own",
                ),
                None => Fault::new(format!("`{owner}` is already the push constant block"), "pass both in one struct"),
            });
        }
        let pointer = module.pointer_to(class, content);
        self.ids.push(module.define(Op::Variable, Some(pointer), id, vec![class.into()]));
        module.names.retain(|old| subject(old) != Some(id));
        module.names.push(statement(Op::Name, [IdRef(id), name.into()]));
        if let Some((set, binding)) = descriptor {
            for (decoration, value) in [(Decoration::DescriptorSet, set), (Decoration::Binding, binding)] {
                module.annotations.push(statement(Op::Decorate, [IdRef(id), decoration.into(), LiteralBit32(value)]));
            }
        }
        Ok(())
    }
}
