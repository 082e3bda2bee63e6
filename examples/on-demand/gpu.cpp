#include "gpu.h"

#include <cstdio>
#include <cstdlib>

static void check(VkResult result) {
    if (result >= VK_SUCCESS) return;
    std::fprintf(stderr, "Vulkan failed with %d\n", result);
    std::exit(1);
}

// A Vulkan structure that is all zeros, but for its type.
template <typename Info> static Info info(VkStructureType type) {
    Info made = {};
    made.sType = type;
    return made;
}

static uint32_t compute_family(VkPhysicalDevice physical) {
    VkQueueFamilyProperties families[16];
    uint32_t count = 16, family = 0;
    vkGetPhysicalDeviceQueueFamilyProperties(physical, &count, families);
    while (family + 1 < count && !(families[family].queueFlags & VK_QUEUE_COMPUTE_BIT)) ++family;
    return family;
}

// Every device has a type of memory for buffers that the host can see without flushing.
static uint32_t visible_memory(VkPhysicalDevice physical, uint32_t allowed) {
    const VkMemoryPropertyFlags wanted = VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
    VkPhysicalDeviceMemoryProperties properties;
    vkGetPhysicalDeviceMemoryProperties(physical, &properties);
    uint32_t type = 0;
    while (!(allowed >> type & 1) || (properties.memoryTypes[type].propertyFlags & wanted) != wanted) ++type;
    return type;
}

Gpu::Gpu() {
    const auto instance_info = info<VkInstanceCreateInfo>(VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO);
    check(vkCreateInstance(&instance_info, nullptr, &instance));
    VkPhysicalDevice physical;
    uint32_t count = 1;
    check(vkEnumeratePhysicalDevices(instance, &count, &physical));
    if (count == 0) check(VK_ERROR_INITIALIZATION_FAILED);

    const float priority = 1;
    auto queue_info = info<VkDeviceQueueCreateInfo>(VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO);
    queue_info.queueFamilyIndex = compute_family(physical);
    queue_info.queueCount = 1;
    queue_info.pQueuePriorities = &priority;
    auto device_info = info<VkDeviceCreateInfo>(VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO);
    device_info.queueCreateInfoCount = 1;
    device_info.pQueueCreateInfos = &queue_info;
    check(vkCreateDevice(physical, &device_info, nullptr, &device));
    vkGetDeviceQueue(device, queue_info.queueFamilyIndex, 0, &queue);

    auto buffer_info = info<VkBufferCreateInfo>(VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO);
    buffer_info.size = sizeof(Results);
    buffer_info.usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT;
    check(vkCreateBuffer(device, &buffer_info, nullptr, &buffer));
    VkMemoryRequirements needs;
    vkGetBufferMemoryRequirements(device, buffer, &needs);
    auto memory_info = info<VkMemoryAllocateInfo>(VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO);
    memory_info.allocationSize = needs.size;
    memory_info.memoryTypeIndex = visible_memory(physical, needs.memoryTypeBits);
    check(vkAllocateMemory(device, &memory_info, nullptr, &memory));
    check(vkBindBufferMemory(device, buffer, memory, 0));
    check(vkMapMemory(device, memory, 0, VK_WHOLE_SIZE, 0, reinterpret_cast<void **>(&mapped)));

    auto pool_info = info<VkCommandPoolCreateInfo>(VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO);
    pool_info.flags = VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT;
    pool_info.queueFamilyIndex = queue_info.queueFamilyIndex;
    check(vkCreateCommandPool(device, &pool_info, nullptr, &command_pool));
    auto commands_info = info<VkCommandBufferAllocateInfo>(VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO);
    commands_info.commandPool = command_pool;
    commands_info.commandBufferCount = 1;
    check(vkAllocateCommandBuffers(device, &commands_info, &commands));
}

Gpu::~Gpu() {
    destroy_pipeline();
    vkDestroyCommandPool(device, command_pool, nullptr);
    vkDestroyBuffer(device, buffer, nullptr);
    vkFreeMemory(device, memory, nullptr);
    vkDestroyDevice(device, nullptr);
    vkDestroyInstance(instance, nullptr);
}

void Gpu::destroy_pipeline() {
    vkDestroyPipeline(device, pipeline, nullptr);
    vkDestroyPipelineLayout(device, layout, nullptr);
    vkDestroyDescriptorPool(device, descriptor_pool, nullptr);
    vkDestroyDescriptorSetLayout(device, set_layout, nullptr);
}

void Gpu::set_shader(const ShaderkilnShader &shader) {
    const ShaderkilnVulkan &vulkan = *shader.reflection->vulkan;
    const ShaderkilnDescriptor *results = vulkan.descriptors;
    if (vulkan.descriptor_count != 1 || results->set != 0 || results->type != VK_DESCRIPTOR_TYPE_STORAGE_BUFFER) {
        std::printf("this example can bind only one storage buffer, in set 0\n");
        return;
    }
    destroy_pipeline();
    const VkDescriptorType type = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
    const VkDescriptorSetLayoutBinding binding = {results->binding, type, 1, VK_SHADER_STAGE_COMPUTE_BIT, nullptr};
    auto bindings_info = info<VkDescriptorSetLayoutCreateInfo>(VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO);
    bindings_info.bindingCount = 1;
    bindings_info.pBindings = &binding;
    check(vkCreateDescriptorSetLayout(device, &bindings_info, nullptr, &set_layout));
    auto layout_info = info<VkPipelineLayoutCreateInfo>(VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO);
    layout_info.setLayoutCount = 1;
    layout_info.pSetLayouts = &set_layout;
    check(vkCreatePipelineLayout(device, &layout_info, nullptr, &layout));

    auto module_info = info<VkShaderModuleCreateInfo>(VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO);
    module_info.codeSize = shader.bytecode_size;
    module_info.pCode = static_cast<const uint32_t *>(shader.bytecode);
    auto pipeline_info = info<VkComputePipelineCreateInfo>(VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO);
    pipeline_info.layout = layout;
    pipeline_info.stage = info<VkPipelineShaderStageCreateInfo>(VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO);
    pipeline_info.stage.stage = VK_SHADER_STAGE_COMPUTE_BIT;
    pipeline_info.stage.pName = vulkan.entry_point;
    check(vkCreateShaderModule(device, &module_info, nullptr, &pipeline_info.stage.module));
    check(vkCreateComputePipelines(device, VK_NULL_HANDLE, 1, &pipeline_info, nullptr, &pipeline));
    vkDestroyShaderModule(device, pipeline_info.stage.module, nullptr);

    const VkDescriptorPoolSize size = {type, 1};
    auto pool_info = info<VkDescriptorPoolCreateInfo>(VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO);
    pool_info.maxSets = pool_info.poolSizeCount = 1;
    pool_info.pPoolSizes = &size;
    check(vkCreateDescriptorPool(device, &pool_info, nullptr, &descriptor_pool));
    auto set_info = info<VkDescriptorSetAllocateInfo>(VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO);
    set_info.descriptorPool = descriptor_pool;
    set_info.descriptorSetCount = 1;
    set_info.pSetLayouts = &set_layout;
    check(vkAllocateDescriptorSets(device, &set_info, &set));
    const VkDescriptorBufferInfo whole = {buffer, 0, VK_WHOLE_SIZE};
    auto write = info<VkWriteDescriptorSet>(VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET);
    write.dstSet = set;
    write.dstBinding = results->binding;
    write.descriptorCount = 1;
    write.descriptorType = type;
    write.pBufferInfo = &whole;
    vkUpdateDescriptorSets(device, 1, &write, 0, nullptr);
}

Gpu::Results Gpu::run() {
    if (!pipeline) return {};
    const auto begin_info = info<VkCommandBufferBeginInfo>(VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO);
    check(vkBeginCommandBuffer(commands, &begin_info));
    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
    vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, layout, 0, 1, &set, 0, nullptr);
    vkCmdDispatch(commands, 1, 1, 1);
    auto barrier = info<VkMemoryBarrier>(VK_STRUCTURE_TYPE_MEMORY_BARRIER);
    barrier.srcAccessMask = VK_ACCESS_SHADER_WRITE_BIT;
    barrier.dstAccessMask = VK_ACCESS_HOST_READ_BIT;
    vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &barrier, 0,
                         nullptr, 0, nullptr);
    check(vkEndCommandBuffer(commands));
    auto submission = info<VkSubmitInfo>(VK_STRUCTURE_TYPE_SUBMIT_INFO);
    submission.commandBufferCount = 1;
    submission.pCommandBuffers = &commands;
    check(vkQueueSubmit(queue, 1, &submission, VK_NULL_HANDLE));
    check(vkQueueWaitIdle(queue));
    return *mapped;
}
