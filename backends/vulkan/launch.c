/* Records one dispatch: its descriptors, its scalars and its grid. */
#include <inttypes.h>
#include <string.h>

#include "backends/dtype.h"
#include "backends/support/numbers.h"
#include "backends/vulkan/program.h"
#include "backends/vulkan/queue.h"

enum { UNIFORM_ALIGNMENT = 256 }; /* the most that a device may ask for */

/* The bytes between a buffer's start and the nearest place before it that can be bound. */
static size_t misalignment(const vulkan_context *context, ktune_buffer buffer)
{
    return buffer.offset % max_u64(context->limits.minStorageBufferOffsetAlignment, 16);
}

static ktune_status bind_buffer(const vulkan_context *context, const vulkan_program *program,
                                uint32_t binding, const launch_arg *arg,
                                VkDescriptorBufferInfo *out_range)
{
    const char *name = program->args[program->binding_args[binding]].name;
    bool uniform = program->interface.bindings[binding].uniform;
    size_t skew = misalignment(context, arg->buffer);
    if (skew && !program->portable)
        return fail(KTUNE_INVALID, "'%s' is not aligned as a Vulkan binding must be", name);
    uint64_t need = skew + arg->bytes;
    uint64_t limit =
        uniform ? context->limits.maxUniformBufferRange : context->limits.maxStorageBufferRange;
    if (need > limit)
        return fail(KTUNE_OVER_LIMIT,
                    "'%s' needs %" PRIu64 " bytes in one binding; the limit is %" PRIu64, name,
                    need, limit);
    /* A driver may drop a write past the range, and so hide an overrun. */
    uint64_t guard = program->interface.reads_length ? 0 : arg->guard_bytes;
    *out_range = (VkDescriptorBufferInfo){arg->buffer.handle, arg->buffer.offset - skew,
                                          min_u64(need + guard, limit)};
    return KTUNE_OK;
}

static ktune_status find_ranges(const vulkan_queue *queue, const vulkan_program *program,
                                const vulkan_slot *slot, const launch_arg *args,
                                VkDescriptorBufferInfo *out_ranges)
{
    size_t used = 0;
    for (uint32_t b = 0; b < program->interface.binding_count; b++) {
        size_t index = program->binding_args[b];
        if (program->args[index].kind == ARG_BUFFER && args[index].bytes > 0) {
            TRY(bind_buffer((vulkan_context *)queue->base.context, program, b, &args[index],
                            &out_ranges[b]));
            continue;
        }
        /* A block of scalars, or a stand-in for an empty buffer, which can't be bound. */
        size_t size = round_up(max_u64(program->interface.bindings[b].size, 1), UNIFORM_ALIGNMENT);
        out_ranges[b] =
            (VkDescriptorBufferInfo){slot->uniforms->buffer, slot->uniform_offset + used, size};
        used += size;
        if (used > MAX_UNIFORM_BYTES)
            return fail(KTUNE_OVER_LIMIT, "its uniform blocks need over %d bytes",
                        MAX_UNIFORM_BYTES);
    }
    return KTUNE_OK;
}

static void write_fields(const vulkan_queue *queue, const vulkan_program *program,
                         const vulkan_slot *slot, const launch_arg *args,
                         const VkDescriptorBufferInfo *ranges, char *out_push)
{
    for (uint32_t f = 0; f < program->interface.field_count; f++) {
        const shader_field *field = &program->interface.fields[f];
        const field_source *source = &program->field_sources[f];
        const launch_arg *arg = &args[source->arg];
        char *block = field->block == PUSH_BLOCK
                          ? out_push
                          : slot->uniforms->mapped + ranges[field->block].offset;
        if (source->is_offset) {
            size_t skew = misalignment((vulkan_context *)queue->base.context, arg->buffer);
            uint32_t elements = (uint32_t)(skew / dtypes[program->args[source->arg].type].size);
            memcpy(block + field->offset, &elements, sizeof elements);
        } else {
            memcpy(block + field->offset, arg->scalar + (size_t)source->lane * field->size,
                   field->size);
        }
    }
}

static ktune_status bind_sets(VkDevice device, const vulkan_program *program,
                              const vulkan_slot *slot, const VkDescriptorBufferInfo *ranges)
{
    VkDescriptorSet sets[MAX_SETS];
    VkDescriptorSetAllocateInfo info = {
        VK_TYPE(DESCRIPTOR_SET_ALLOCATE_INFO), .descriptorPool = slot->descriptors,
        .descriptorSetCount = program->set_count, .pSetLayouts = program->sets};
    TRY(VULKAN(vkAllocateDescriptorSets, device, &info, sets));
    VkWriteDescriptorSet writes[MAX_ARGS];
    for (uint32_t b = 0; b < program->interface.binding_count; b++) {
        const shader_binding *binding = &program->interface.bindings[b];
        writes[b] = (VkWriteDescriptorSet){VK_TYPE(WRITE_DESCRIPTOR_SET),
                                           .dstSet = sets[binding->set],
                                           .dstBinding = binding->binding,
                                           .descriptorCount = 1,
                                           .descriptorType = descriptor_type(binding),
                                           .pBufferInfo = &ranges[b]};
    }
    vulkan.vkUpdateDescriptorSets(device, program->interface.binding_count, writes, 0, NULL);
    vulkan.vkCmdBindDescriptorSets(slot->commands, VK_PIPELINE_BIND_POINT_COMPUTE, program->layout,
                                   0, program->set_count, sets, 0, NULL);
    return KTUNE_OK;
}

ktune_status vulkan_launch(queue *base, program *loaded, const launch_grid *grid,
                           const launch_arg *args)
{
    const vulkan_queue *queue = (vulkan_queue *)base;
    const vulkan_program *program = (vulkan_program *)loaded;
    vulkan_slot slot;
    VkDescriptorBufferInfo ranges[MAX_ARGS];
    char push[MAX_PUSH_BYTES] = {0};
    TRY(vulkan_next_slot(base, &slot));
    TRY(find_ranges(queue, program, &slot, args, ranges));
    write_fields(queue, program, &slot, args, ranges, push);

    vulkan.vkCmdBindPipeline(slot.commands, VK_PIPELINE_BIND_POINT_COMPUTE, program->pipeline);
    if (program->set_count > 0)
        TRY(bind_sets(((vulkan_context *)base->context)->device, program, &slot, ranges));
    if (program->interface.push_size > 0)
        vulkan.vkCmdPushConstants(slot.commands, program->layout, VK_SHADER_STAGE_COMPUTE_BIT, 0,
                                  program->interface.push_size, push);
    vulkan.vkCmdDispatch(slot.commands, grid->groups[0], grid->groups[1], grid->groups[2]);
    return KTUNE_OK;
}
