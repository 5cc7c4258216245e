/* Vulkan buffers, each with memory of its own. */
#pragma once

#include "backends/vulkan/driver.h"

typedef struct vulkan_allocation {
    VkBuffer buffer;
    VkDeviceMemory memory;
    char *mapped; /* NULL unless the host can reach it */
    struct vulkan_allocation *next;
} vulkan_allocation;

/* Destroy the allocation after a failure too. */
ktune_status vulkan_allocation_create(const vulkan_context *context, size_t bytes, bool on_host,
                                      vulkan_allocation *out_allocation);
void vulkan_allocation_destroy(const vulkan_context *context, vulkan_allocation *allocation);

/* The backend's own two functions, whose handle is the VkBuffer. */
ktune_status vulkan_allocate(context *context, size_t bytes, void **out_handle);
void vulkan_release(context *context, void *handle);
