//! Descriptors, blocks, push constants and specialization constants.

use rspirv::spirv::{Decoration, Dim, Op, StorageClass};

use super::interface::{Block, Descriptor, DescriptorType, PushConstant, SpecializationConstant, VulkanInterface};
use super::module::{Module, Variable};
use super::spelled;
use super::types::Type;

/// The `Sampled` operand of an image that is read and written without a sampler.
const STORAGE_IMAGE: u32 = 2;

pub(super) fn describe(module: &Module, interface: &mut VulkanInterface) -> Option<()> {
    for variable in &module.variables {
        describe_variable(module, variable, interface)?;
    }
    merge_heaps(&mut interface.descriptors);
    for &constant in &module.specializable {
        let Some(id) = module.value((constant, None), Decoration::SpecId) else { continue };
        let value = module.constants.get(&constant)?;
        let scalar = module.types.get(&value.type_id)?.scalar;
        let (name, default) = (module.name((constant, None))?, scalar.value(value.bits));
        interface.specialization_constants.push(SpecializationConstant { name, id, scalar: scalar.name(), default });
    }
    Some(())
}

fn describe_variable(module: &Module, variable: &Variable, interface: &mut VulkanInterface) -> Option<()> {
    let (target, class) = ((variable.id, None), StorageClass::from_u32(variable.storage_class));
    let binding = module.value(target, Decoration::Binding);
    let is_unbound_block = matches!(class, Some(StorageClass::PushConstant | StorageClass::ShaderRecordBufferKHR));
    if binding.is_none() && !is_unbound_block {
        return Some(());
    }
    let held = module.pointee(variable)?;
    module.charge(held.operands.len())?;
    let mut name = module.name(target)?;
    if name.is_empty() {
        name = module.name((held.id, None))?;
    }
    let (storage_class, kind) = (spelled(class, variable.storage_class), descriptor_type(module, class, held));
    let is_block = match kind {
        Some(DescriptorType::StorageBuffer) => is_texture_buffer(module, variable, held),
        _ => is_unbound_block || kind == Some(DescriptorType::UniformBuffer),
    };
    if is_block {
        let members = held.members(module).map(|(member, _)| module.name(member)).collect::<Option<_>>()?;
        let offsets = held.members(module).map(|(member, _)| module.value(member, Decoration::Offset).unwrap_or(0));
        let (offsets, size): (Vec<u32>, _) = (offsets.collect(), held.struct_size(module));
        if class == Some(StorageClass::PushConstant) {
            let offset = offsets.iter().copied().min().unwrap_or(0);
            interface.push_constants.push(PushConstant { name: name.clone(), offset, size: size.checked_sub(offset)? });
        }
        let (name, storage_class) = (name.clone(), storage_class.clone());
        interface.blocks.push(Block { name, storage_class, size, members, offsets });
    }
    if !is_unbound_block && let (Some(binding), Some(kind)) = (binding, kind) {
        let set = module.value(target, Decoration::DescriptorSet).unwrap_or(0);
        interface.descriptors.push(Descriptor { name, set, binding, kind, count: held.count, storage_class });
    }
    Some(())
}

fn descriptor_type(module: &Module, class: Option<StorageClass>, held: Type) -> Option<DescriptorType> {
    Some(match held.op {
        Op::TypeSampler => DescriptorType::Sampler,
        Op::TypeSampledImage => match image_type(module.type_of(*held.operands.first()?))? {
            DescriptorType::UniformTexelBuffer => DescriptorType::UniformTexelBuffer,
            _ => DescriptorType::CombinedImageSampler,
        },
        Op::TypeImage => image_type(held)?,
        Op::TypeAccelerationStructureKHR => DescriptorType::AccelerationStructure,
        Op::TypeTensorARM => DescriptorType::Tensor,
        Op::TypeStruct if module.has((held.id, None), Decoration::BufferBlock) => DescriptorType::StorageBuffer,
        _ if class == Some(StorageClass::StorageBuffer) => DescriptorType::StorageBuffer,
        _ if class == Some(StorageClass::Uniform) => DescriptorType::UniformBuffer,
        _ => return None,
    })
}

fn image_type(image: Type) -> Option<DescriptorType> {
    Some(match (Dim::from_u32(*image.operands.get(1)?), *image.operands.get(5)? == STORAGE_IMAGE) {
        (Some(Dim::DimSubpassData), _) => DescriptorType::InputAttachment,
        (Some(Dim::DimBuffer), true) => DescriptorType::StorageTexelBuffer,
        (Some(Dim::DimBuffer), false) => DescriptorType::UniformTexelBuffer,
        (_, true) => DescriptorType::StorageImage,
        (_, false) => DescriptorType::SampledImage,
    })
}

/// Structured and byte address buffers are unbounded, and a counter is writable.
fn is_texture_buffer(module: &Module, variable: &Variable, held: Type) -> bool {
    let is_read_only = module.has((variable.id, None), Decoration::NonWritable);
    held.members(module)
        .all(|(target, member)| member.count.is_some() && (is_read_only || module.has(target, Decoration::NonWritable)))
}

/// DXC declares a heap once for each type that is read from it.
fn merge_heaps(descriptors: &mut Vec<Descriptor>) {
    descriptors.sort_by(|a, b| (a.set, a.binding, &a.name).cmp(&(b.set, b.binding, &b.name)));
    descriptors.dedup_by(|next, kept| {
        let is_same =
            !next.name.is_empty() && (next.set, next.binding, &next.name) == (kept.set, kept.binding, &kept.name);
        if is_same && next.kind != kept.kind {
            kept.kind = DescriptorType::Mutable;
        }
        is_same
    });
}
