#include "backends/cuda/driver.h"

#include <pthread.h>
#include <string.h>

#include "backends/support/library.h"

static ktune_status retain_primary(module_context *context)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&mutex);
    void *primary = context->primary;
    ktune_status status =
        primary ? KTUNE_OK : CALL(&cuda, cuDevicePrimaryCtxRetain, &primary, context->device);
    context->primary = primary;
    pthread_mutex_unlock(&mutex);
    return status;
}

static ktune_status push(module_context *context)
{
    if (!context->primary)
        TRY(retain_primary(context));
    return CALL(&cuda, cuCtxPushCurrent, context->primary);
}

static void pop(void)
{
    cuda.cuCtxPopCurrent(&(void *){NULL});
}

/* The numbers are those of CUdevice_attribute. */
module_driver cuda = {.attributes = {.limits = {[LIMIT_WORKGROUP] = 1,
                                                [LIMIT_WORKGROUP_X] = 2,
                                                [LIMIT_WORKGROUP_Y] = 3,
                                                [LIMIT_WORKGROUP_Z] = 4,
                                                [LIMIT_GROUPS_X] = 5,
                                                [LIMIT_GROUPS_Y] = 6,
                                                [LIMIT_GROUPS_Z] = 7,
                                                [LIMIT_SUBGROUP_SIZE] = 10,
                                                [LIMIT_COMPUTE_UNITS] = 16,
                                                [LIMIT_L2_CACHE] = 38,
                                                [LIMIT_SHARED_MEMORY] = 97},
                                     .pci_domain = 50,
                                     .pci_bus = 33,
                                     .pci_device = 34,
                                     .threads_per_unit = 39},
                      .push = push,
                      .pop = pop};

ktune_status cuda_load_driver(void)
{
#define REQUIRED(name, suffix, hip, parameters) {#name suffix, &cuda.name, false},
#define OPTIONAL(name, suffix, hip, parameters) {#name suffix, &cuda.name, true},
    static const library_symbol symbols[] = {SHARED_FUNCTIONS(REQUIRED) GRAPH_FUNCTIONS(
        OPTIONAL) CUDA_FUNCTIONS(REQUIRED) CUDA_RECENT_FUNCTIONS(OPTIONAL)};
    static const char *const files[] = {CUDA_LOADER, NULL};
    static library driver = {files, symbols, COUNT_OF(symbols), false};
    TRY(library_load(&driver));
    const backend *backend = backend_named("cuda"); /* another may be asking, for a mask */
    TRY(backend ? backend_start(backend) : KTUNE_OK);
    return CALL(&cuda, cuInit, 0);
}

bool cuda_lists(const target *target)
{
    int count = 0;
    cuda.cuDeviceGetCount(&count);
    for (int device = 0; device < count; device++) {
        struct target own;
        if (module_locate(&cuda, device, &own) == KTUNE_OK &&
            (!memcmp(own.uuid, target->uuid, UUID_SIZE) ||
             !strcmp(own.pci_address, target->pci_address)))
            return true;
    }
    return false;
}

int cuda_driver_version(void)
{
    int version = 0;
    if (cuda.cuDriverGetVersion)
        cuda.cuDriverGetVersion(&version);
    return version;
}
