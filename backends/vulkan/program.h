/* Vulkan pipelines. A binary is the SPIR-V, the driver's pipeline cache, and the SPIR-V's size. */
#pragma once

#include "backends/vulkan/driver.h"
#include "backends/vulkan/spirv.h"

enum { MAX_PUSH_BYTES = 256 };

/* Where a field's value comes from. */
typedef struct field_source {
    uint8_t arg, lane;
    bool is_offset; /* of a portable kernel's buffer, in elements */
} field_source;

typedef struct vulkan_program {
    VkPipeline pipeline;
    VkPipelineLayout layout;
    VkDescriptorSetLayout sets[MAX_SETS];
    uint32_t set_count;
    bool portable;
    shader_interface interface;
    field_source field_sources[MAX_FIELDS];
    uint8_t binding_args[MAX_ARGS];
    program_arg args[MAX_ARGS];
} vulkan_program;

static inline VkDescriptorType descriptor_type(const shader_binding *binding)
{
    return binding->uniform ? VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER : VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
}

ktune_status vulkan_compile(context *context, const program_source *source, blob *out_binary);
ktune_status vulkan_load(context *context, const program_source *source, blob binary,
                         program **out_program);
void vulkan_unload(context *context, program *program);

/* In launch.c. */
ktune_status vulkan_launch(queue *queue, program *program, const launch_grid *grid,
                           const launch_arg *args);
