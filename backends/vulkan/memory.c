#include "backends/vulkan/memory.h"

#include <stdlib.h>

/* The best of the allowed types: the first with all of `needed` and `wished`, else of `needed`. */
static uint32_t choose_type(const vulkan_context *context, uint32_t allowed,
                            VkMemoryPropertyFlags needed, VkMemoryPropertyFlags wished)
{
    uint32_t chosen = UINT32_MAX;
    for (uint32_t i = 0; i < context->memory.memoryTypeCount; i++) {
        VkMemoryPropertyFlags flags = context->memory.memoryTypes[i].propertyFlags;
        if (!(allowed & (1U << i)) || (flags & needed) != needed)
            continue;
        if (flags & wished)
            return i;
        chosen = chosen == UINT32_MAX ? i : chosen;
    }
    return chosen;
}

ktune_status vulkan_allocation_create(const vulkan_context *context, size_t bytes, bool on_host,
                                      vulkan_allocation *out_allocation)
{
    VkDevice device = context->device;
    VkBufferCreateInfo buffer = {
        VK_TYPE(BUFFER_CREATE_INFO), .size = bytes,
        .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT |
                 VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT};
    TRY(VULKAN(vkCreateBuffer, device, &buffer, NULL, &out_allocation->buffer));
    VkMemoryRequirements needs;
    vulkan.vkGetBufferMemoryRequirements(device, out_allocation->buffer, &needs);

    VkMemoryPropertyFlags mappable =
        VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
    uint32_t type = choose_type(context, needs.memoryTypeBits, on_host ? mappable : 0,
                                on_host ? VK_MEMORY_PROPERTY_HOST_CACHED_BIT
                                        : VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT);
    VkMemoryAllocateInfo memory = {VK_TYPE(MEMORY_ALLOCATE_INFO), .allocationSize = needs.size,
                                   .memoryTypeIndex = type};
    TRY(VULKAN(vkAllocateMemory, device, &memory, NULL, &out_allocation->memory));
    TRY(VULKAN(vkBindBufferMemory, device, out_allocation->buffer, out_allocation->memory, 0));
    return on_host ? VULKAN(vkMapMemory, device, out_allocation->memory, 0, VK_WHOLE_SIZE, 0,
                            (void **)&out_allocation->mapped)
                   : KTUNE_OK;
}

void vulkan_allocation_destroy(const vulkan_context *context, vulkan_allocation *allocation)
{
    vulkan.vkDestroyBuffer(context->device, allocation->buffer, NULL);
    vulkan.vkFreeMemory(context->device, allocation->memory, NULL);
    *allocation = (vulkan_allocation){0};
}

ktune_status vulkan_allocate(context *base, size_t bytes, void **out_handle)
{
    vulkan_context *context = (vulkan_context *)base;
    vulkan_allocation *allocation = calloc(1, sizeof *allocation);
    if (!allocation)
        return out_of_memory();
    ktune_status status = vulkan_allocation_create(context, bytes, false, allocation);
    if (status != KTUNE_OK) {
        vulkan_allocation_destroy(context, allocation);
        free(allocation);
        return status;
    }
    pthread_mutex_lock(&context->mutex);
    allocation->next = context->allocations;
    context->allocations = allocation;
    pthread_mutex_unlock(&context->mutex);
    *out_handle = allocation->buffer;
    return KTUNE_OK;
}

void vulkan_release(context *base, void *handle)
{
    vulkan_context *context = (vulkan_context *)base;
    pthread_mutex_lock(&context->mutex);
    vulkan_allocation **link = &context->allocations;
    while (*link && (*link)->buffer != handle)
        link = &(*link)->next;
    vulkan_allocation *allocation = *link;
    if (allocation)
        *link = allocation->next;
    pthread_mutex_unlock(&context->mutex);
    if (allocation)
        vulkan_allocation_destroy(context, allocation);
    free(allocation);
}
