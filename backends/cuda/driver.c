#include "backends/cuda/driver.h"

#include <pthread.h>
#include <string.h>

#include "backends/support/library.h"

enum {
    ERROR_OUT_OF_MEMORY = 2,
    ERROR_ILLEGAL_ADDRESS = 700,
    ERROR_OUT_OF_RESOURCES = 701,
    ERROR_LAUNCH_TIMEOUT = 702,
    ERROR_ASSERT = 710,
    ERROR_STACK = 714,
    ERROR_LAUNCH_FAILED = 719
};

enum { ATTRIBUTE_PCI_BUS = 33, ATTRIBUTE_PCI_DEVICE = 34, ATTRIBUTE_PCI_DOMAIN = 50 };
enum { CAPTURE_RELAXED = 2 };

struct cuda_driver cuda;
static _Thread_local int callers_capture_mode;

ktune_status cuda_load_driver(void)
{
#define REQUIRED(name, suffix, parameters) {#name suffix, &cuda.name, false},
#define OPTIONAL(name, suffix, parameters) {#name suffix, &cuda.name, true},
    static const library_symbol symbols[] = {CUDA_FUNCTIONS(REQUIRED)
                                                 CUDA_RECENT_FUNCTIONS(OPTIONAL)};
    static const char *const files[] = {CUDA_LOADER, NULL};
    static library driver = {files, symbols, COUNT_OF(symbols), false};
    TRY(library_load(&driver));
    const backend *backend = backend_named("cuda"); /* another may be asking, for a mask */
    TRY(backend ? backend_start(backend) : KTUNE_OK);
    return CUDA(cuInit, 0);
}

uint32_t cuda_attribute(int device, int which)
{
    int value = 0;
    cuda.cuDeviceGetAttribute(&value, which, device);
    return (uint32_t)value;
}

ktune_status cuda_locate(int device, target *target)
{
    target_set_pci_address(target, cuda_attribute(device, ATTRIBUTE_PCI_DOMAIN),
                           cuda_attribute(device, ATTRIBUTE_PCI_BUS),
                           cuda_attribute(device, ATTRIBUTE_PCI_DEVICE));
    return CUDA(cuDeviceGetUuid, target->uuid, device);
}

bool cuda_lists(const target *target)
{
    int count = 0;
    cuda.cuDeviceGetCount(&count);
    for (int device = 0; device < count; device++) {
        struct target own;
        if (cuda_locate(device, &own) == KTUNE_OK &&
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

ktune_status cuda_status(int result, const char *function)
{
    if (result == 0)
        return KTUNE_OK;
    ktune_status status = KTUNE_DRIVER_ERROR;
    if (result == ERROR_OUT_OF_MEMORY)
        status = KTUNE_OUT_OF_MEMORY;
    else if (result == ERROR_OUT_OF_RESOURCES)
        status = KTUNE_OVER_LIMIT;
    else if (result == ERROR_ILLEGAL_ADDRESS || result == ERROR_LAUNCH_TIMEOUT ||
             result == ERROR_ASSERT || (result >= ERROR_STACK && result <= ERROR_LAUNCH_FAILED))
        status = KTUNE_DEVICE_LOST;
    const char *name = NULL;
    cuda.cuGetErrorName(result, &name);
    return fail(status, "%s failed with %s (%d)", function, name ? name : "an error", result);
}

static ktune_status retain_primary(cuda_context *context)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&mutex);
    void *primary = context->primary;
    ktune_status status =
        primary ? KTUNE_OK : CUDA(cuDevicePrimaryCtxRetain, &primary, context->device);
    context->primary = primary;
    pthread_mutex_unlock(&mutex);
    return status;
}

ktune_status cuda_enter(context *base)
{
    cuda_context *context = (cuda_context *)base;
    if (!context->primary)
        TRY(retain_primary(context));
    TRY(CUDA(cuCtxPushCurrent, context->primary));
    callers_capture_mode = CAPTURE_RELAXED;
    cuda.cuThreadExchangeStreamCaptureMode(&callers_capture_mode);
    return KTUNE_OK;
}

ktune_status cuda_leave(int result, const char *function)
{
    void *popped;
    cuda.cuThreadExchangeStreamCaptureMode(&callers_capture_mode);
    cuda.cuCtxPopCurrent(&popped);
    return cuda_status(result, function);
}
