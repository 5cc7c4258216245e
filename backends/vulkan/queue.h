/* A queue records its work into one batch while the device runs the other. */
#pragma once

#include "backends/vulkan/memory.h"
#include "backends/vulkan/spirv.h"

enum { MAX_UNIFORM_BYTES = 4096 }; /* of one launch's scalars, each block aligned to 256 */

typedef struct vulkan_batch {
    VkCommandBuffer commands;
    VkDescriptorPool descriptors;
    VkFence done;
    uint32_t command_count;
    bool submitted;
} vulkan_batch;

typedef struct vulkan_queue {
    queue base;
    VkCommandPool pool;
    VkQueryPool timestamps;
    vulkan_batch batches[2];
    size_t current;
    vulkan_allocation uniforms, staging;
} vulkan_queue;

/* The place of one command, ordered after all of the queue's earlier ones. */
typedef struct vulkan_slot {
    VkCommandBuffer commands;
    VkDescriptorPool descriptors;
    size_t uniform_offset; /* MAX_UNIFORM_BYTES of the queue's `uniforms` are this command's */
} vulkan_slot;

ktune_status vulkan_next_slot(queue *queue, vulkan_slot *out_slot);

ktune_status vulkan_open_queue(queue *queue);
void vulkan_close_queue(queue *queue);
ktune_status vulkan_flush(queue *queue);
ktune_status vulkan_wait(queue *queue);
ktune_status vulkan_write(queue *queue, ktune_buffer to, const void *from, size_t bytes);
ktune_status vulkan_read(queue *queue, void *to, ktune_buffer from, size_t bytes);
ktune_status vulkan_copy(queue *queue, ktune_buffer to, ktune_buffer from, size_t bytes);
ktune_status vulkan_start_timer(queue *queue);
ktune_status vulkan_stop_timer(queue *queue, double *out_us);
