// Just enough Vulkan to run one group of a compute shader that writes to one buffer.
#pragma once

#include <shaderkiln.h>
#include <vulkan/vulkan.h>

#include <array>

class Gpu {
public:
    using Results = std::array<int, 4>;

    Gpu();
    ~Gpu();
    Gpu(const Gpu &) = delete;
    Gpu &operator=(const Gpu &) = delete;

    // Replaces the pipeline. Its layout comes from the shader's reflection.
    void set_shader(const ShaderkilnShader &shader);
    Results run();

private:
    void destroy_pipeline();

    VkInstance instance{};
    VkDevice device{};
    VkQueue queue{};
    VkBuffer buffer{};
    VkDeviceMemory memory{};
    Results *mapped{};
    VkCommandPool command_pool{};
    VkCommandBuffer commands{};

    VkDescriptorSetLayout set_layout{};
    VkDescriptorPool descriptor_pool{};
    VkDescriptorSet set{};
    VkPipelineLayout layout{};
    VkPipeline pipeline{};
};
