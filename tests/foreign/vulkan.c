/* A Vulkan driver that is lavapipe, but describes itself as $FAKE_VULKAN says, with any of:
 *
 *   partial  subgroups of 32 in name, of which lavapipe fills 8 lanes, and no promise of full ones
 *   least    the least limits that the specification allows
 *   bare     no optional feature
 *   amd, nvidia, intel   a card of that vendor on PCI bus 0, with the UUID of cuda.c's first */
#include <dlfcn.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#define VK_NO_PROTOTYPES
#include <vulkan/vk_icd.h>

static PFN_vkGetPhysicalDeviceProperties2 real_properties;
static PFN_vkGetPhysicalDeviceFeatures2 real_features;
static PFN_vkEnumerateDeviceExtensionProperties real_extensions;

static bool is(const char *word)
{
    const char *words = getenv("FAKE_VULKAN");
    return words && strstr(words, word);
}

static uint32_t vendor(void)
{
    return is("amd") ? 0x1002 : is("nvidia") ? 0x10DE : is("intel") ? 0x8086 : 0;
}

static void *find(void *chain, VkStructureType type)
{
    VkBaseOutStructure *link = chain;
    while (link && link->sType != type)
        link = link->pNext;
    return link;
}

static void get_properties(VkPhysicalDevice device, VkPhysicalDeviceProperties2 *all)
{
    VkPhysicalDeviceVulkan11Properties *v11 =
        find(all, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_PROPERTIES);
    VkPhysicalDeviceLimits *limits = &all->properties.limits;
    real_properties(device, all);
    if (v11 && is("partial"))
        v11->subgroupSize = 32;
    if (v11 && vendor())
        memset(v11->deviceUUID, 1, VK_UUID_SIZE);
    if (vendor()) {
        all->properties.vendorID = vendor();
        all->properties.deviceType = VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU;
    }
    if (is("least")) {
        limits->maxComputeWorkGroupInvocations = limits->maxPushConstantsSize = 128;
        memcpy(limits->maxComputeWorkGroupSize, (uint32_t[]){128, 128, 64}, 3 * sizeof(uint32_t));
        limits->maxComputeSharedMemorySize = 16384;
        limits->minStorageBufferOffsetAlignment = 256;
    }
}

static void get_features(VkPhysicalDevice device, VkPhysicalDeviceFeatures2 *all)
{
    VkPhysicalDeviceVulkan11Features *v11 =
        find(all, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES);
    VkPhysicalDeviceVulkan12Features *v12 =
        find(all, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES);
    VkPhysicalDeviceVulkan13Features *v13 =
        find(all, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES);
    real_features(device, all);
    if (v13 && is("partial"))
        v13->computeFullSubgroups = v13->subgroupSizeControl = VK_FALSE;
    if (v11 && v12 && v13 && is("bare")) {
        all->features = (VkPhysicalDeviceFeatures){0};
        *v11 = (VkPhysicalDeviceVulkan11Features){v11->sType, v11->pNext};
        *v12 = (VkPhysicalDeviceVulkan12Features){v12->sType, v12->pNext};
        *v13 = (VkPhysicalDeviceVulkan13Features){v13->sType, v13->pNext};
    }
}

static VkResult list_extensions(VkPhysicalDevice device, const char *layer, uint32_t *count,
                                VkExtensionProperties *out)
{
    VkResult result = real_extensions(device, layer, count, out);
    if (out && *count > 0 && vendor())
        out[*count - 1] = (VkExtensionProperties){VK_EXT_PCI_BUS_INFO_EXTENSION_NAME, 1};
    return result;
}

static void *from_lavapipe(const char *name)
{
    return dlsym(dlopen("libvulkan_lvp.so", RTLD_NOW), name);
}

#pragma GCC visibility push(default)

VkResult vk_icdNegotiateLoaderICDInterfaceVersion(uint32_t *pVersion)
{
    return ((PFN_vk_icdNegotiateLoaderICDInterfaceVersion)from_lavapipe(__func__))(pVersion);
}

#define REPLACE(wanted, real, own)             \
    if (found && strcmp(pName, wanted) == 0) { \
        (real) = (__typeof__(real))found;      \
        return (PFN_vkVoidFunction)(own);      \
    }

PFN_vkVoidFunction vk_icdGetInstanceProcAddr(VkInstance instance, const char *pName)
{
    PFN_vkVoidFunction found =
        ((PFN_vk_icdGetInstanceProcAddr)from_lavapipe(__func__))(instance, pName);
    REPLACE("vkGetPhysicalDeviceProperties2", real_properties, get_properties)
    REPLACE("vkGetPhysicalDeviceFeatures2", real_features, get_features)
    REPLACE("vkEnumerateDeviceExtensionProperties", real_extensions, list_extensions)
    return found;
}
