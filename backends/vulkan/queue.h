/* A queue records its work into one batch while the device runs the other. A wrapped one records
 * into the caller's command buffer, and takes as many batches as that needs for their memory. A
 * recording is a queue that is wrapped round a secondary command buffer of its own. */
#pragma once

#include "backends/vulkan/memory.h"
#include "backends/vulkan/spirv.h"

enum { MAX_UNIFORM_BYTES = 4096 }; /* of one launch's scalars, each block aligned to 256 */

typedef struct vulkan_batch {
    VkCommandBuffer commands;
    VkDescriptorPool descriptors;
    vulkan_allocation uniforms;
    VkFence done;
    uint32_t command_count;
    bool submitted;
} vulkan_batch;

typedef struct vulkan_queue {
    queue base;
    VkCommandPool pool;
    VkQueryPool timestamps;
    VkCommandBuffer wrapped;
    vulkan_batch *batches;
    size_t batch_count, current;
    vulkan_allocation staging;
} vulkan_queue;

/* The place of one command, ordered after all of the queue's earlier ones. */
typedef struct vulkan_slot {
    VkCommandBuffer commands;
    VkDescriptorPool descriptors;
    const vulkan_allocation *uniforms;
    size_t uniform_offset; /* MAX_UNIFORM_BYTES from there are this command's */
} vulkan_slot;

ktune_status vulkan_next_slot(queue *queue, vulkan_slot *out_slot);

ktune_status vulkan_open_queue(queue *queue);
ktune_status vulkan_wrap(queue *queue, void *commands);
void vulkan_close_queue(queue *queue);
ktune_status vulkan_flush(queue *queue);
ktune_status vulkan_wait(queue *queue);
ktune_status vulkan_write(queue *queue, ktune_buffer to, const void *from, size_t bytes);
ktune_status vulkan_read(queue *queue, void *to, ktune_buffer from, size_t bytes);
ktune_status vulkan_copy(queue *queue, ktune_buffer to, ktune_buffer from, size_t bytes);
bool vulkan_can_record(const queue *queue);
ktune_status vulkan_end_recording(queue *recording);
ktune_status vulkan_launch_recording(queue *on, queue *recording);
ktune_status vulkan_start_timer(queue *queue);
ktune_status vulkan_stop_timer(queue *queue, double *out_us);
