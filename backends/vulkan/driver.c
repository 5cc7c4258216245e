#include "backends/vulkan/driver.h"

#include "backends/support/library.h"

struct vulkan_driver vulkan;

ktune_status vulkan_load_driver(void)
{
#define SYMBOL(name) {#name, &vulkan.name, false},
    static const library_symbol symbols[] = {VULKAN_FUNCTIONS(SYMBOL)};
    static const char *const files[] = {VULKAN_LOADER, NULL};
    static library loader = {files, symbols, COUNT_OF(symbols), false};
    return library_load(&loader);
}

ktune_status vulkan_status(VkResult result, const char *function)
{
    switch (result) {
    case VK_SUCCESS:
    case VK_INCOMPLETE:
        return KTUNE_OK;
    case VK_ERROR_OUT_OF_HOST_MEMORY:
    case VK_ERROR_OUT_OF_DEVICE_MEMORY:
        return fail(KTUNE_OUT_OF_MEMORY, "%s ran out of memory", function);
    case VK_ERROR_DEVICE_LOST:
        return fail(KTUNE_DEVICE_LOST, "%s failed with VK_ERROR_DEVICE_LOST", function);
    case VK_ERROR_INCOMPATIBLE_DRIVER:
        return fail(KTUNE_NOT_FOUND, "the Vulkan loader found no working driver");
    default:
        return fail(KTUNE_DRIVER_ERROR, "%s failed with error %d", function, result);
    }
}
