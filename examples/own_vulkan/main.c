/* libktune on a program's own VkDevice, command buffer and VkBuffer. It records two frames.
 *
 *     own_vulkan [TABLE] */
#include <string.h>
#include <vulkan/vulkan.h>

#include "../product.h"

#define TYPE(name) .sType = VK_STRUCTURE_TYPE_##name

typedef struct gpu {
    VkInstance instance;
    VkPhysicalDevice physical;
    VkDevice device;
    VkQueue queue; /* of family 0, which computes on every driver that is known */
    VkCommandPool pool;
    VkCommandBuffer commands;
    VkBuffer buffer;
    VkDeviceMemory memory;
    product *mapped;
} gpu;

static void open_gpu(gpu *gpu)
{
    uint32_t one = 1;
    VkApplicationInfo application = {TYPE(APPLICATION_INFO), .apiVersion = VK_API_VERSION_1_2};
    VkInstanceCreateInfo instance = {TYPE(INSTANCE_CREATE_INFO), .pApplicationInfo = &application};
    DRIVER(vkCreateInstance(&instance, NULL, &gpu->instance));
    DRIVER(vkEnumeratePhysicalDevices(gpu->instance, &one, &gpu->physical) < 0 || one == 0);
    VkDeviceQueueCreateInfo queue = {TYPE(DEVICE_QUEUE_CREATE_INFO), .queueCount = 1,
                                     .pQueuePriorities = &(float){1}};
    VkDeviceCreateInfo device = {TYPE(DEVICE_CREATE_INFO), .queueCreateInfoCount = 1,
                                 .pQueueCreateInfos = &queue};
    DRIVER(vkCreateDevice(gpu->physical, &device, NULL, &gpu->device));
    vkGetDeviceQueue(gpu->device, 0, 0, &gpu->queue);
    VkCommandPoolCreateInfo pool = {TYPE(COMMAND_POOL_CREATE_INFO),
                                    .flags = VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT};
    DRIVER(vkCreateCommandPool(gpu->device, &pool, NULL, &gpu->pool));
    VkCommandBufferAllocateInfo commands = {TYPE(COMMAND_BUFFER_ALLOCATE_INFO),
                                            .commandPool = gpu->pool, .commandBufferCount = 1};
    DRIVER(vkAllocateCommandBuffers(gpu->device, &commands, &gpu->commands));
}

static void map_buffer(gpu *gpu)
{
    const VkMemoryPropertyFlags wanted =
        VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
    VkBufferCreateInfo buffer = {TYPE(BUFFER_CREATE_INFO), .size = sizeof(product),
                                 .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT};
    VkMemoryRequirements needs;
    VkPhysicalDeviceMemoryProperties kinds;
    DRIVER(vkCreateBuffer(gpu->device, &buffer, NULL, &gpu->buffer));
    vkGetBufferMemoryRequirements(gpu->device, gpu->buffer, &needs);
    vkGetPhysicalDeviceMemoryProperties(gpu->physical, &kinds);
    VkMemoryAllocateInfo memory = {TYPE(MEMORY_ALLOCATE_INFO), .allocationSize = needs.size};
    while (!(needs.memoryTypeBits >> memory.memoryTypeIndex & 1) ||
           (kinds.memoryTypes[memory.memoryTypeIndex].propertyFlags & wanted) != wanted)
        memory.memoryTypeIndex++;
    DRIVER(vkAllocateMemory(gpu->device, &memory, NULL, &gpu->memory));
    DRIVER(vkBindBufferMemory(gpu->device, gpu->buffer, gpu->memory, 0));
    DRIVER(vkMapMemory(gpu->device, gpu->memory, 0, VK_WHOLE_SIZE, 0, (void **)&gpu->mapped));
}

static void run_frame(const gpu *gpu, ktune_queue *queue)
{
    DRIVER(vkBeginCommandBuffer(gpu->commands,
                                &(VkCommandBufferBeginInfo){TYPE(COMMAND_BUFFER_BEGIN_INFO)}));
    must(ktune_queue_rewrap(queue, gpu->commands));
    product_queue(queue, gpu->buffer);

    /* ktune orders its own work after earlier compute and transfer work. What follows is ours. */
    VkMemoryBarrier barrier = {TYPE(MEMORY_BARRIER), .srcAccessMask = VK_ACCESS_SHADER_WRITE_BIT,
                               .dstAccessMask = VK_ACCESS_HOST_READ_BIT};
    vkCmdPipelineBarrier(gpu->commands, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT,
                         VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &barrier, 0, NULL, 0, NULL);
    DRIVER(vkEndCommandBuffer(gpu->commands));
    VkSubmitInfo submit = {TYPE(SUBMIT_INFO), .commandBufferCount = 1,
                           .pCommandBuffers = &gpu->commands};
    DRIVER(vkQueueSubmit(gpu->queue, 1, &submit, VK_NULL_HANDLE));
    DRIVER(vkQueueWaitIdle(gpu->queue));
}

static void close_gpu(const gpu *gpu)
{
    vkDestroyBuffer(gpu->device, gpu->buffer, NULL);
    vkFreeMemory(gpu->device, gpu->memory, NULL);
    vkDestroyCommandPool(gpu->device, gpu->pool, NULL);
    vkDestroyDevice(gpu->device, NULL);
    vkDestroyInstance(gpu->instance, NULL);
}

int main(int argc, char **argv)
{
    gpu gpu;
    open_gpu(&gpu);
    map_buffer(&gpu);
    product_fill(gpu.mapped);

    ktune_device *device;
    ktune_queue *queue;
    ktune_native native = {.size = sizeof native,
                           .backend = "vulkan",
                           .instance = gpu.instance,
                           .physical_device = gpu.physical,
                           .device = gpu.device};
    ktune_options options = {.size = sizeof options, .table_path = argc > 1 ? argv[1] : NULL};
    must(ktune_open_native(&native, &options, &device));
    must(ktune_queue_wrap(device, gpu.commands, &queue));
    int status = 0;
    for (int frame = 0; frame < 2; frame++) {
        memset(gpu.mapped->c, 0, sizeof gpu.mapped->c);
        run_frame(&gpu, queue);
        status |= product_check(gpu.mapped);
    }
    ktune_queue_destroy(queue);
    ktune_close(device);
    close_gpu(&gpu);
    return status;
}
