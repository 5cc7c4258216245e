#include "backends/vulkan/queue.h"

#include <stdlib.h>
#include <string.h>

#include "backends/support/numbers.h"

enum { BATCH_COMMANDS = 64, TIMED_COMMANDS = 16 };
#define STAGING_BYTES (8 * MIB)

#define WORK_STAGES (VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT | VK_PIPELINE_STAGE_TRANSFER_BIT)

static vulkan_context *context_of(const vulkan_queue *queue)
{
    return (vulkan_context *)queue->base.context;
}

static ktune_status add_batch(vulkan_queue *queue)
{
    vulkan_batch *batches = reallocarray(queue->batches, queue->batch_count + 1, sizeof *batches);
    if (!batches)
        return out_of_memory();
    queue->batches = batches;
    vulkan_batch *batch = &batches[queue->batch_count++];
    *batch = (vulkan_batch){0};
    VkDevice device = context_of(queue)->device;
    VkCommandBufferAllocateInfo commands = {VK_TYPE(COMMAND_BUFFER_ALLOCATE_INFO),
                                            .commandPool = queue->pool, .commandBufferCount = 1};
    VkDescriptorPoolSize sizes[] = {{VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, BATCH_COMMANDS * MAX_ARGS},
                                    {VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, BATCH_COMMANDS * MAX_ARGS}};
    VkDescriptorPoolCreateInfo descriptors = {VK_TYPE(DESCRIPTOR_POOL_CREATE_INFO),
                                              .maxSets = BATCH_COMMANDS * MAX_SETS,
                                              .poolSizeCount = 2, .pPoolSizes = sizes};
    VkFenceCreateInfo fence = {VK_TYPE(FENCE_CREATE_INFO)};
    TRY(vulkan_allocation_create(context_of(queue), BATCH_COMMANDS * MAX_UNIFORM_BYTES, true,
                                 &batch->uniforms));
    TRY(VULKAN(vkCreateDescriptorPool, device, &descriptors, NULL, &batch->descriptors));
    if (queue->base.is_wrapped)
        return KTUNE_OK;
    TRY(VULKAN(vkAllocateCommandBuffers, device, &commands, &batch->commands));
    return VULKAN(vkCreateFence, device, &fence, NULL, &batch->done);
}

static ktune_status begin_recording(vulkan_queue *queue)
{
    VkCommandBufferAllocateInfo commands = {
        VK_TYPE(COMMAND_BUFFER_ALLOCATE_INFO), .commandPool = queue->pool,
        .level = VK_COMMAND_BUFFER_LEVEL_SECONDARY, .commandBufferCount = 1};
    VkCommandBufferInheritanceInfo inherited = {VK_TYPE(COMMAND_BUFFER_INHERITANCE_INFO)};
    VkCommandBufferBeginInfo begin = {VK_TYPE(COMMAND_BUFFER_BEGIN_INFO),
                                      .flags = VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT,
                                      .pInheritanceInfo = &inherited};
    queue->base.is_wrapped = true;
    TRY(VULKAN(vkAllocateCommandBuffers, context_of(queue)->device, &commands, &queue->wrapped));
    TRY(VULKAN(vkBeginCommandBuffer, queue->wrapped, &begin));
    return add_batch(queue);
}

ktune_status vulkan_open_queue(queue *base)
{
    vulkan_queue *queue = (vulkan_queue *)base;
    const vulkan_context *context = context_of(queue);
    base->lacks_timer = base->is_wrapped || context->timestamp_bits == 0;
    if (base->is_wrapped)
        return add_batch(queue);
    if (!context->queue)
        return fail(KTUNE_INVALID,
                    "ktune_native had no queue, so only a command buffer can be wrapped");
    VkCommandPoolCreateInfo pool = {VK_TYPE(COMMAND_POOL_CREATE_INFO),
                                    .flags = VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT,
                                    .queueFamilyIndex = context->family};
    VkQueryPoolCreateInfo queries = {VK_TYPE(QUERY_POOL_CREATE_INFO),
                                     .queryType = VK_QUERY_TYPE_TIMESTAMP, .queryCount = 2};
    TRY(VULKAN(vkCreateCommandPool, context->device, &pool, NULL, &queue->pool));
    if (base->is_recording)
        return begin_recording(queue);
    TRY(VULKAN(vkCreateQueryPool, context->device, &queries, NULL, &queue->timestamps));
    TRY(add_batch(queue));
    return add_batch(queue);
}

ktune_status vulkan_wrap(queue *base, void *commands)
{
    vulkan_queue *queue = (vulkan_queue *)base;
    if (!commands || !base->context->native.device)
        return fail(KTUNE_INVALID,
                    "wrapping takes a command buffer, of a device from ktune_open_native");
    for (vulkan_batch *batch = queue->batches; batch <= queue->batches + queue->current; batch++) {
        TRY(VULKAN(vkResetDescriptorPool, context_of(queue)->device, batch->descriptors, 0));
        batch->command_count = 0;
    }
    queue->current = 0;
    queue->wrapped = commands;
    return KTUNE_OK;
}

static ktune_status finish_batch(const vulkan_queue *queue, vulkan_batch *batch)
{
    if (!batch->submitted)
        return KTUNE_OK;
    VkDevice device = context_of(queue)->device;
    batch->submitted = false;
    TRY(VULKAN(vkWaitForFences, device, 1, &batch->done, VK_TRUE, UINT64_MAX));
    TRY(VULKAN(vkResetFences, device, 1, &batch->done));
    return VULKAN(vkResetDescriptorPool, device, batch->descriptors, 0);
}

static void drop_batch(vulkan_queue *queue)
{
    const vulkan_context *context = context_of(queue);
    vulkan_batch *batch = &queue->batches[--queue->batch_count];
    finish_batch(queue, batch);
    vulkan.vkDestroyFence(context->device, batch->done, NULL);
    vulkan.vkDestroyDescriptorPool(context->device, batch->descriptors, NULL);
    vulkan_allocation_destroy(context, &batch->uniforms);
}

void vulkan_close_queue(queue *base)
{
    vulkan_queue *queue = (vulkan_queue *)base;
    const vulkan_context *context = context_of(queue);
    while (queue->batch_count > 0)
        drop_batch(queue);
    free(queue->batches);
    vulkan.vkDestroyQueryPool(context->device, queue->timestamps, NULL);
    vulkan.vkDestroyCommandPool(context->device, queue->pool, NULL);

    vulkan_allocation_destroy(context, &queue->staging);
}

static void record_barrier(VkCommandBuffer commands, VkPipelineStageFlags before,
                           VkAccessFlags access)
{
    VkMemoryBarrier barrier = {VK_TYPE(MEMORY_BARRIER),
                               .srcAccessMask =
                                   VK_ACCESS_SHADER_WRITE_BIT | VK_ACCESS_TRANSFER_WRITE_BIT,
                               .dstAccessMask = access};
    vulkan.vkCmdPipelineBarrier(commands, WORK_STAGES, before, 0, 1, &barrier, 0, NULL, 0, NULL);
}

static ktune_status extend_recording(vulkan_queue *queue)
{
    ktune_status status = queue->current + 1 == queue->batch_count ? add_batch(queue) : KTUNE_OK;
    if (status == KTUNE_OK)
        queue->current++;
    else if (queue->current + 1 < queue->batch_count)
        drop_batch(queue);
    return status;
}

ktune_status vulkan_next_slot(queue *base, vulkan_slot *out_slot)
{
    vulkan_queue *queue = (vulkan_queue *)base;
    if (queue->batches[queue->current].command_count == BATCH_COMMANDS)
        TRY(base->is_wrapped ? extend_recording(queue) : vulkan_flush(base));
    vulkan_batch *batch = &queue->batches[queue->current];
    if (base->is_wrapped) {
        batch->commands = queue->wrapped;
    } else if (batch->command_count == 0) {
        VkCommandBufferBeginInfo begin = {VK_TYPE(COMMAND_BUFFER_BEGIN_INFO),
                                          .flags = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT};
        TRY(finish_batch(queue, batch));
        TRY(VULKAN(vkBeginCommandBuffer, batch->commands, &begin));
    }
    record_barrier(batch->commands, WORK_STAGES,
                   VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_SHADER_WRITE_BIT |
                       VK_ACCESS_UNIFORM_READ_BIT | VK_ACCESS_TRANSFER_READ_BIT |
                       VK_ACCESS_TRANSFER_WRITE_BIT);
    *out_slot = (vulkan_slot){batch->commands, batch->descriptors, &batch->uniforms,
                              (size_t)batch->command_count++ * MAX_UNIFORM_BYTES};
    return KTUNE_OK;
}

ktune_status vulkan_flush(queue *base)
{
    vulkan_queue *queue = (vulkan_queue *)base;
    vulkan_context *context = context_of(queue);
    vulkan_batch *batch = &queue->batches[queue->current];
    if (batch->command_count == 0 || base->is_wrapped)
        return KTUNE_OK;
    batch->command_count = 0;
    queue->current = (queue->current + 1) % queue->batch_count;
    TRY(VULKAN(vkEndCommandBuffer, batch->commands));
    VkSubmitInfo submit = {VK_TYPE(SUBMIT_INFO), .commandBufferCount = 1,
                           .pCommandBuffers = &batch->commands};
    pthread_mutex_lock(&context->mutex);
    ktune_status status = VULKAN(vkQueueSubmit, context->queue, 1, &submit, batch->done);
    pthread_mutex_unlock(&context->mutex);
    batch->submitted = status == KTUNE_OK;
    return status;
}

static ktune_status check_submits(const queue *queue)
{
    return queue->is_wrapped
               ? fail(KTUNE_UNSUPPORTED, "the caller submits a wrapped command buffer, so its "
                                         "queue can't wait, write or read")
               : KTUNE_OK;
}

ktune_status vulkan_wait(queue *base)
{
    vulkan_queue *queue = (vulkan_queue *)base;
    TRY(check_submits(base));
    TRY(vulkan_flush(base));
    for (size_t i = 0; i < queue->batch_count; i++)
        TRY(finish_batch(queue, &queue->batches[i]));
    return KTUNE_OK;
}

ktune_status vulkan_copy(queue *base, ktune_buffer to, ktune_buffer from, size_t bytes)
{
    vulkan_slot slot;
    TRY(vulkan_next_slot(base, &slot));
    VkBufferCopy region = {from.offset, to.offset, bytes};
    vulkan.vkCmdCopyBuffer(slot.commands, from.handle, to.handle, 1, &region);
    if (to.handle == ((vulkan_queue *)base)->staging.buffer)
        record_barrier(slot.commands, VK_PIPELINE_STAGE_HOST_BIT, VK_ACCESS_HOST_READ_BIT);
    return KTUNE_OK;
}

/* Moves bytes between the host and the device, through the staging buffer. */
static ktune_status transfer(queue *base, ktune_buffer remote, char *local, size_t bytes,
                             bool upload)
{
    vulkan_allocation *staging = &((vulkan_queue *)base)->staging;
    TRY(check_submits(base));
    if (!staging->mapped) {
        vulkan_allocation_destroy((vulkan_context *)base->context, staging);
        TRY(vulkan_allocation_create((vulkan_context *)base->context, STAGING_BYTES, true,
                                     staging));
    }
    for (size_t done = 0; done < bytes; done += STAGING_BYTES) {
        size_t size = min_u64(bytes - done, STAGING_BYTES);
        ktune_buffer near = {staging->buffer, 0}, far = buffer_at(remote, done);
        if (upload)
            memcpy(staging->mapped, local + done, size);
        TRY(vulkan_copy(base, upload ? far : near, upload ? near : far, size));
        TRY(vulkan_wait(base));
        if (!upload)
            memcpy(local + done, staging->mapped, size);
    }
    return KTUNE_OK;
}

ktune_status vulkan_write(queue *queue, ktune_buffer to, const void *from, size_t bytes)
{
    return transfer(queue, to, (char *)from, bytes, true);
}

ktune_status vulkan_read(queue *queue, void *to, ktune_buffer from, size_t bytes)
{
    return transfer(queue, from, to, bytes, false);
}

/* The caller's command buffer may be a secondary one, or of another family. */
bool vulkan_can_record(const queue *queue)
{
    return !queue->is_wrapped;
}

ktune_status vulkan_end_recording(queue *recording)
{
    return VULKAN(vkEndCommandBuffer, ((vulkan_queue *)recording)->wrapped);
}

/* It is much work, so the device starts on it at once. */
ktune_status vulkan_launch_recording(queue *on, queue *recording)
{
    vulkan_slot slot;
    TRY(vulkan_next_slot(on, &slot));
    vulkan.vkCmdExecuteCommands(slot.commands, 1, &((vulkan_queue *)recording)->wrapped);
    return vulkan_flush(on);
}

ktune_status vulkan_start_timer(queue *base)
{
    const vulkan_queue *queue = (vulkan_queue *)base;
    if (base->lacks_timer)
        return fail(KTUNE_UNSUPPORTED, "%s has no timestamps", base->context->target.name);
    /* A batch must not end inside the timed span. */
    if (queue->batches[queue->current].command_count > BATCH_COMMANDS - TIMED_COMMANDS)
        TRY(vulkan_flush(base));
    vulkan_slot slot;
    TRY(vulkan_next_slot(base, &slot));
    vulkan.vkCmdResetQueryPool(slot.commands, queue->timestamps, 0, 2);
    vulkan.vkCmdWriteTimestamp(slot.commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT,
                               queue->timestamps, 0);
    return KTUNE_OK;
}

ktune_status vulkan_stop_timer(queue *base, double *out_us)
{
    const vulkan_queue *queue = (vulkan_queue *)base;
    const vulkan_context *context = context_of(queue);
    vulkan_slot slot;
    TRY(vulkan_next_slot(base, &slot));
    vulkan.vkCmdWriteTimestamp(slot.commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT,
                               queue->timestamps, 1);
    TRY(vulkan_wait(base));
    uint64_t ticks[2];
    TRY(VULKAN(vkGetQueryPoolResults, context->device, queue->timestamps, 0, 2, sizeof ticks, ticks,
               sizeof ticks[0], VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT));
    /* The counter wraps at its valid bits. */
    uint64_t elapsed = (ticks[1] - ticks[0]) & (UINT64_MAX >> (64 - context->timestamp_bits));
    *out_us = (double)elapsed * context->limits.timestampPeriod * 1e-3;
    return KTUNE_OK;
}
