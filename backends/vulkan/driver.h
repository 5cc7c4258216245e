/* The Vulkan loader, and the vulkan backend's context. */
#pragma once

#define VK_NO_PROTOTYPES
#include <pthread.h>
#include <vulkan/vulkan.h>

#include "backends/backend.h"
#include "backends/vulkan/guarantees.h"

#define VULKAN_LOADER "libvulkan.so.1"

#define VULKAN_FUNCTIONS(X)                     \
    X(vkCreateInstance)                         \
    X(vkGetInstanceProcAddr)                    \
    X(vkEnumeratePhysicalDevices)               \
    X(vkEnumerateDeviceExtensionProperties)     \
    X(vkGetPhysicalDeviceProperties2)           \
    X(vkGetPhysicalDeviceFeatures2)             \
    X(vkGetPhysicalDeviceMemoryProperties)      \
    X(vkGetPhysicalDeviceQueueFamilyProperties) \
    X(vkCreateDevice)                           \
    X(vkDestroyDevice)                          \
    X(vkGetDeviceQueue)                         \
    X(vkCreateBuffer)                           \
    X(vkDestroyBuffer)                          \
    X(vkGetBufferMemoryRequirements)            \
    X(vkAllocateMemory)                         \
    X(vkFreeMemory)                             \
    X(vkBindBufferMemory)                       \
    X(vkMapMemory)                              \
    X(vkCreateShaderModule)                     \
    X(vkDestroyShaderModule)                    \
    X(vkCreateDescriptorSetLayout)              \
    X(vkDestroyDescriptorSetLayout)             \
    X(vkCreatePipelineLayout)                   \
    X(vkDestroyPipelineLayout)                  \
    X(vkCreatePipelineCache)                    \
    X(vkDestroyPipelineCache)                   \
    X(vkGetPipelineCacheData)                   \
    X(vkCreateComputePipelines)                 \
    X(vkDestroyPipeline)                        \
    X(vkCreateDescriptorPool)                   \
    X(vkDestroyDescriptorPool)                  \
    X(vkResetDescriptorPool)                    \
    X(vkAllocateDescriptorSets)                 \
    X(vkUpdateDescriptorSets)                   \
    X(vkCreateCommandPool)                      \
    X(vkDestroyCommandPool)                     \
    X(vkAllocateCommandBuffers)                 \
    X(vkBeginCommandBuffer)                     \
    X(vkEndCommandBuffer)                       \
    X(vkCreateFence)                            \
    X(vkDestroyFence)                           \
    X(vkWaitForFences)                          \
    X(vkResetFences)                            \
    X(vkQueueSubmit)                            \
    X(vkCreateQueryPool)                        \
    X(vkDestroyQueryPool)                       \
    X(vkGetQueryPoolResults)                    \
    X(vkCmdResetQueryPool)                      \
    X(vkCmdWriteTimestamp)                      \
    X(vkCmdPipelineBarrier)                     \
    X(vkCmdExecuteCommands)                     \
    X(vkCmdCopyBuffer)                          \
    X(vkCmdBindPipeline)                        \
    X(vkCmdBindDescriptorSets)                  \
    X(vkCmdPushConstants)                       \
    X(vkCmdDispatch)

#define X(name) PFN_##name name;
extern struct vulkan_driver {
    VULKAN_FUNCTIONS(X)
} vulkan;
#undef X

typedef struct vulkan_context {
    context base;
    VkDevice device;
    VkQueue queue;
    uint32_t family, timestamp_bits;
    VkPhysicalDeviceLimits limits;
    guarantees guarantees;
    VkPhysicalDeviceMemoryProperties memory;
    pthread_mutex_t mutex; /* guards `queue` and `allocations` */
    struct vulkan_allocation *allocations;
} vulkan_context;

ktune_status vulkan_load_driver(void);
ktune_status vulkan_status(VkResult result, const char *function);

#define VULKAN(function, ...) vulkan_status(vulkan.function(__VA_ARGS__), #function)
#define VK_TYPE(name) .sType = VK_STRUCTURE_TYPE_##name
