// Reads described.hlsl through each struct of the header, the last fields too, so that they must fit the library's.
#include <string_view>

#include "support.h"

using namespace std::string_view_literals;

template <typename Item> static const Item &named(const Item *items, size_t count, std::string_view name) {
    while (count > 0 && items->name != name) ++items, --count;
    CHECK(count > 0);
    return *items;
}

static void check_direct3d(const ShaderkilnReflection &reflection) {
    const ShaderkilnEntry &entry = reflection.entry;
    CHECK(entry.name == "main"sv && entry.stage == SHADERKILN_STAGE_PIXEL && entry.early_depth_stencil == 1);
    CHECK(entry.input_count == 2 && entry.output_count == 1 && entry.numthreads[0] == SHADERKILN_NONE);
    const ShaderkilnElement &uv = entry.inputs[1];
    CHECK(uv.semantic == "TEXCOORD"sv && uv.type == "float32"sv && uv.index == 3 && uv.cols == 2 && uv.start_row == 1 && uv.stream == 0);

    const ShaderkilnResource &maps = named(reflection.resources, reflection.resource_count, "maps");
    CHECK(maps.register_class == SHADERKILN_SRV && maps.register_index == 3 && maps.count == SHADERKILN_NONE && maps.dimension == "2d"sv);
    const ShaderkilnResource &frame = named(reflection.resources, reflection.resource_count, "Frame");
    CHECK(frame.register_class == SHADERKILN_CBV && frame.space == 2 && frame.register_index == 1);
    CHECK(named(reflection.resources, reflection.resource_count, "compare").comparison == 1);

    const ShaderkilnBuffer &buffer = named(reflection.buffers, reflection.buffer_count, "Frame");
    CHECK(buffer.kind == SHADERKILN_BUFFER_CONSTANT && buffer.size == 112 && buffer.member_count == 2);
    const ShaderkilnMember &bones = buffer.members[0], &light = buffer.members[1];
    CHECK(bones.dimension_count == 1 && bones.array_counts[0] == 2 && bones.array_strides[0] == 48);
    CHECK(bones.row_major == 1 && bones.matrix_stride == 16 && light.type == "Light"sv && light.offset == 96);
    const ShaderkilnMember &shadows = named(light.members, light.member_count, "shadows");
    CHECK(shadows.offset == 108 && shadows.bit_offset == 3 && shadows.bit_width == 2 && !shadows.default_value && shadows.default_value_size == 0);
    CHECK(!reflection.vulkan && reflection.shader_model == "6.0"sv && reflection.pdb_name == ""sv);
}

static void check_vulkan(const ShaderkilnVulkan &vulkan) {
    const ShaderkilnDescriptor &frame = named(vulkan.descriptors, vulkan.descriptor_count, "Frame");
    const uint32_t uniform_buffer = 6, shader_capability = 1;
    CHECK(vulkan.entry_point == "main"sv && frame.set == 1 && frame.binding == 2 && frame.type == uniform_buffer);
    CHECK(vulkan.push_constant_count == 1 && vulkan.push_constants[0].offset == 16 && vulkan.push_constants[0].size == 4);
    const ShaderkilnSpecializationConstant &bias = vulkan.specialization_constants[0];
    CHECK(vulkan.specialization_constant_count == 1 && bias.id == 7 && bias.default_value == 0.5);
    CHECK(vulkan.input_count == 2 && vulkan.inputs[0].built_in == "FragCoord"sv && vulkan.inputs[1].location == 0);
    CHECK(vulkan.inputs[1].cols == 2 && vulkan.inputs[1].per_patch == 0 && vulkan.output_count == 1);
    CHECK(vulkan.extension_count == 1 && vulkan.extensions[0] == "SPV_EXT_descriptor_indexing"sv);
    CHECK(vulkan.capability_count == 2 && vulkan.capabilities[0] == shader_capability);
}

void check_reflection(Shaderkiln *direct3d, Shaderkiln *vulkan) {
    const Shader dxil = get(direct3d, {"described", "dx", nullptr, 0, nullptr}), spirv = get(vulkan, {"described", "vk", nullptr, 0, nullptr});
    CHECK(dxil->status == SHADERKILN_OK && spirv->status == SHADERKILN_OK && !dxil->is_stale);
    check_direct3d(*dxil->reflection);
    const std::string root_signature(static_cast<const char *>(dxil->reflection->root_signature), dxil->reflection->root_signature_size);
    CHECK(!root_signature.empty() && bytes_of(*dxil).find(root_signature) != std::string::npos);
    CHECK(reinterpret_cast<uintptr_t>(spirv->bytecode) % 4 == 0);
    check_vulkan(*spirv->reflection->vulkan);
}
