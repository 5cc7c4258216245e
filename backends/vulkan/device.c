#include "backends/vulkan/device.h"

#include <stdlib.h>
#include <string.h>

#include "backends/support/numbers.h"
#include "backends/vulkan/compile.h"
#include "backends/vulkan/driver.h"
#include "backends/vulkan/matrices.h"

enum { MAX_FAMILIES = 16 };

typedef struct device_list {
    uint32_t count;
    VkPhysicalDevice items[MAX_BACKEND_TARGETS];
    VkInstance instance;
} device_list;

typedef struct feature_chain {
    VkPhysicalDeviceFeatures2 core;
    VkPhysicalDeviceVulkan11Features v11;
    VkPhysicalDeviceVulkan12Features v12;
    VkPhysicalDeviceVulkan13Features v13;
    matrix_features matrices;
} feature_chain;

/* The process has one instance, which it keeps: without one the loader unloads every driver. */
static ktune_status list_devices(device_list *out_devices)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    static VkInstance instance;
    TRY(vulkan_load_driver());
    VkApplicationInfo application = {VK_TYPE(APPLICATION_INFO), .pEngineName = "ktune",
                                     .apiVersion = VK_API_VERSION_1_3};
    VkInstanceCreateInfo info = {VK_TYPE(INSTANCE_CREATE_INFO), .pApplicationInfo = &application};
    pthread_mutex_lock(&mutex);
    ktune_status status = instance ? KTUNE_OK : VULKAN(vkCreateInstance, &info, NULL, &instance);
    pthread_mutex_unlock(&mutex);
    TRY(status);
    out_devices->instance = instance;
    out_devices->count = MAX_BACKEND_TARGETS;
    return VULKAN(vkEnumeratePhysicalDevices, instance, &out_devices->count, out_devices->items);
}

static VkPhysicalDeviceProperties properties_of(VkPhysicalDevice device, void *chain)
{
    VkPhysicalDeviceProperties2 all = {VK_TYPE(PHYSICAL_DEVICE_PROPERTIES_2), .pNext = chain};
    vulkan.vkGetPhysicalDeviceProperties2(device, &all);
    return all.properties;
}

static bool has_extension(VkPhysicalDevice device, const char *name)
{
    uint32_t count = 0;
    vulkan.vkEnumerateDeviceExtensionProperties(device, NULL, &count, NULL);
    VkExtensionProperties *extensions = calloc(count + 1, sizeof *extensions);
    bool found = false;
    if (extensions &&
        !vulkan.vkEnumerateDeviceExtensionProperties(device, NULL, &count, extensions))
        for (uint32_t i = 0; i < count; i++)
            found |= strcmp(extensions[i].extensionName, name) == 0;
    free(extensions);
    return found;
}

/* A program's own instance may be of Vulkan 1.2, whatever the device is. Only a feature of 1.3 that
 * it enabled shows otherwise. */
static bool may_use_13(VkPhysicalDevice device, uint32_t enabled)
{
    const uint32_t of_13 = FEATURE_BIT(FEATURE_FULL_SUBGROUPS) | FEATURE_BIT(FEATURE_INTEGER_DOT) |
                           FEATURE_BIT(FEATURE_F16_MATRICES);
    return enabled & of_13 && properties_of(device, NULL).apiVersion >= VK_API_VERSION_1_3;
}

static void read_features(VkPhysicalDevice device, uint32_t enabled, feature_chain *out_chain)
{
    bool has_13 = may_use_13(device, enabled);
    bool has_matrices = has_13 && has_extension(device, MATRIX_EXTENSION);
    *out_chain = (feature_chain){
        {VK_TYPE(PHYSICAL_DEVICE_FEATURES_2), .pNext = &out_chain->v11},
        {VK_TYPE(PHYSICAL_DEVICE_VULKAN_1_1_FEATURES), .pNext = &out_chain->v12},
        {VK_TYPE(PHYSICAL_DEVICE_VULKAN_1_2_FEATURES), .pNext = has_13 ? &out_chain->v13 : NULL},
        {VK_TYPE(PHYSICAL_DEVICE_VULKAN_1_3_FEATURES),
         .pNext = has_matrices ? &out_chain->matrices : NULL},
        {.sType = MATRIX_FEATURES_TYPE},
    };
    vulkan.vkGetPhysicalDeviceFeatures2(device, &out_chain->core);
}

static void describe_limits(VkPhysicalDevice device, const VkPhysicalDeviceLimits *from,
                            uint64_t *limits)
{
    for (int axis = 0; axis < 3; axis++) {
        limits[LIMIT_WORKGROUP_X + axis] = from->maxComputeWorkGroupSize[axis];
        limits[LIMIT_GROUPS_X + axis] = from->maxComputeWorkGroupCount[axis];
    }
    limits[LIMIT_WORKGROUP] = from->maxComputeWorkGroupInvocations;
    limits[LIMIT_SHARED_MEMORY] = from->maxComputeSharedMemorySize;
    limits[LIMIT_BUFFER] = from->maxStorageBufferRange;
    VkPhysicalDeviceMemoryProperties memory;
    vulkan.vkGetPhysicalDeviceMemoryProperties(device, &memory);
    for (uint32_t i = 0; i < memory.memoryHeapCount; i++)
        if (memory.memoryHeaps[i].flags & VK_MEMORY_HEAP_DEVICE_LOCAL_BIT)
            limits[LIMIT_MEMORY] = max_u64(limits[LIMIT_MEMORY], memory.memoryHeaps[i].size);
}

static ktune_status describe(VkInstance instance, VkPhysicalDevice device, uint32_t enabled,
                             target *target)
{
    VkPhysicalDevicePCIBusInfoPropertiesEXT pci = {
        VK_TYPE(PHYSICAL_DEVICE_PCI_BUS_INFO_PROPERTIES_EXT)};
    bool has_pci = has_extension(device, VK_EXT_PCI_BUS_INFO_EXTENSION_NAME);
    VkPhysicalDeviceVulkan12Properties v12 = {VK_TYPE(PHYSICAL_DEVICE_VULKAN_1_2_PROPERTIES),
                                              .pNext = has_pci ? &pci : NULL};
    VkPhysicalDeviceVulkan11Properties v11 = {VK_TYPE(PHYSICAL_DEVICE_VULKAN_1_1_PROPERTIES),
                                              .pNext = &v12};
    VkPhysicalDeviceProperties core = properties_of(device, &v11);
    SET_TEXT(target->name, "%s", core.deviceName);
    SET_TEXT(target->driver, "%s %s", v12.driverName, v12.driverInfo);
    memcpy(target->uuid, v11.deviceUUID, UUID_SIZE);
    if (has_pci)
        target_set_pci_address(target, pci.pciDomain, pci.pciBus, pci.pciDevice);
    target->is_gpu = core.deviceType != VK_PHYSICAL_DEVICE_TYPE_CPU;
    target->vendor_id = core.vendorID;
    target->device_id = core.deviceID;
    target_guess_registers(target);
    target->limits[LIMIT_LOOP] = v12.driverID == VK_DRIVER_ID_MESA_LLVMPIPE ? UINT16_MAX : 0;
    target->limits[LIMIT_SUBGROUP_SIZE] = v11.subgroupSize;
    describe_limits(device, &core.limits, target->limits);

    feature_chain features;
    read_features(device, enabled, &features);
    target_grant(target, FEATURE_F64, features.core.features.shaderFloat64);
    target_grant(target, FEATURE_I64, features.core.features.shaderInt64);
    target_grant(target, FEATURE_F16, features.v12.shaderFloat16);
    target_grant(target, FEATURE_NARROW_STORAGE,
                 features.v11.storageBuffer16BitAccess && features.v12.storageBuffer8BitAccess);
    target_grant(target, FEATURE_INTEGER_DOT, features.v13.shaderIntegerDotProduct);
    VkSubgroupFeatureFlags wanted =
        VK_SUBGROUP_FEATURE_ARITHMETIC_BIT | VK_SUBGROUP_FEATURE_SHUFFLE_BIT;
    target_grant(target, FEATURE_SUBGROUPS, (v11.subgroupSupportedOperations & wanted) == wanted);
    target_grant(target, FEATURE_FULL_SUBGROUPS,
                 features.v13.computeFullSubgroups && features.v13.subgroupSizeControl);
    if (features.matrices.cooperativeMatrix && features.v13.computeFullSubgroups &&
        features.v12.vulkanMemoryModel && features.v12.shaderFloat16)
        vulkan_describe_matrices(instance, device, target);
    return vulkan_describe_compiler(target);
}

ktune_status vulkan_enumerate(target_list *targets)
{
    device_list devices = {0};
    ktune_status status = list_devices(&devices);
    for (uint32_t i = 0; status == KTUNE_OK && i < devices.count; i++) {
        if (properties_of(devices.items[i], NULL).apiVersion < VK_API_VERSION_1_2)
            continue;
        target *target = target_list_add(targets);
        target->ordinal = i;
        if (describe(devices.instance, devices.items[i], UINT32_MAX, target) != KTUNE_OK)
            target_list_drop_last(targets);
    }
    if (status == KTUNE_OK && targets->count == 0 && !targets->complaint[0])
        return fail(KTUNE_NOT_FOUND, "no device has Vulkan 1.2 or later");
    return status;
}

ktune_status vulkan_identify(const ktune_native *native, target *out_target)
{
    uint32_t enabled;
    if (!native->instance || !native->physical_device || !native->device)
        return fail(KTUNE_INVALID,
                    "vulkan needs ktune_native.instance, .physical_device and .device");
    TRY(features_parse(native->features ? native->features : "", &enabled));
    TRY(vulkan_load_driver());
    if (properties_of(native->physical_device, NULL).apiVersion < VK_API_VERSION_1_2)
        return fail(KTUNE_UNSUPPORTED, "the device lacks Vulkan 1.2");
    TRY(describe(native->instance, native->physical_device, enabled, out_target));
    /* These need no enabling. */
    out_target->features &=
        enabled | FEATURE_BIT(FEATURE_SUBGROUPS) | FEATURE_BIT(FEATURE_MATRIX_GLSL);
    return KTUNE_OK;
}

static ktune_status choose_family(VkPhysicalDevice device, vulkan_context *context)
{
    VkQueueFamilyProperties families[MAX_FAMILIES];
    uint32_t count = MAX_FAMILIES;
    vulkan.vkGetPhysicalDeviceQueueFamilyProperties(device, &count, families);
    for (context->family = 0; context->family < count; context->family++) {
        context->timestamp_bits = families[context->family].timestampValidBits;
        if (families[context->family].queueFlags & VK_QUEUE_COMPUTE_BIT)
            return KTUNE_OK;
    }
    return fail(KTUNE_UNSUPPORTED, "%s has no compute queue", context->base.target.name);
}

static void read_properties(VkPhysicalDevice device, vulkan_context *context)
{
    bool has_13 = may_use_13(device, context->base.target.features);
    VkPhysicalDeviceVulkan13Properties v13 = {VK_TYPE(PHYSICAL_DEVICE_VULKAN_1_3_PROPERTIES)};
    VkPhysicalDeviceVulkan12Properties v12 = {VK_TYPE(PHYSICAL_DEVICE_VULKAN_1_2_PROPERTIES),
                                              .pNext = has_13 ? &v13 : NULL};
    context->limits = properties_of(device, &v12).limits;
    context->guarantees = guarantees_of(&context->base.target, &v12, &v13);
}

ktune_status vulkan_open(context *base, const ktune_options *options)
{
    (void)options;
    vulkan_context *context = (vulkan_context *)base;
    pthread_mutex_init(&context->mutex, NULL);
    device_list devices = {1, {base->native.physical_device}};
    if (!base->native.device)
        TRY(list_devices(&devices));
    if (base->target.ordinal >= devices.count)
        return fail(KTUNE_NOT_FOUND, "Vulkan no longer lists %s", base->target.name);
    VkPhysicalDevice physical = devices.items[base->target.ordinal];
    read_properties(physical, context);
    vulkan.vkGetPhysicalDeviceMemoryProperties(physical, &context->memory);
    if (base->native.device) {
        context->device = base->native.device;
        context->queue = base->native.queue;
        context->family = base->native.queue_family;
        return KTUNE_OK;
    }
    TRY(choose_family(physical, context));

    /* A user's shader may need any feature. Bounds checks would slow it and hide its overruns. */
    feature_chain features;
    read_features(physical, UINT32_MAX, &features);
    features.core.features.robustBufferAccess = VK_FALSE;
    features.v13.robustImageAccess = VK_FALSE;
    features.matrices.cooperativeMatrixRobustBufferAccess = VK_FALSE;
    const char *extension = MATRIX_EXTENSION;
    float priority = 1;
    VkDeviceQueueCreateInfo queue = {VK_TYPE(DEVICE_QUEUE_CREATE_INFO),
                                     .queueFamilyIndex = context->family, .queueCount = 1,
                                     .pQueuePriorities = &priority};
    VkDeviceCreateInfo info = {VK_TYPE(DEVICE_CREATE_INFO),
                               .pNext = &features.core,
                               .queueCreateInfoCount = 1,
                               .pQueueCreateInfos = &queue,
                               .enabledExtensionCount = features.matrices.cooperativeMatrix,
                               .ppEnabledExtensionNames = &extension};
    TRY(VULKAN(vkCreateDevice, physical, &info, NULL, &context->device));
    vulkan.vkGetDeviceQueue(context->device, context->family, 0, &context->queue);
    return KTUNE_OK;
}

void vulkan_close(context *base)
{
    vulkan_context *context = (vulkan_context *)base;
    if (context->device && !base->native.device)
        vulkan.vkDestroyDevice(context->device, NULL);
    pthread_mutex_destroy(&context->mutex);
}
