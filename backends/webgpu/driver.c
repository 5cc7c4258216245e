#include "backends/webgpu/driver.h"

#include "backends/support/library.h"

enum { CATCHES_INVALID = 1, CATCHES_MEMORY = 2, NO_ERROR = 1, ERROR_OF_MEMORY = 3 };

struct webgpu_driver wgpu;

ktune_status webgpu_load_driver(void)
{
#define SYMBOL(result, name, parameters) {"wgpu" #name, &wgpu.name, false},
    static const library_symbol symbols[] = {WEBGPU_FUNCTIONS(SYMBOL)};
    static const char *const files[] = {WEBGPU_LOADER, NULL};
    static library driver = {files, symbols, COUNT_OF(symbols), false};
    return library_load(&driver);
}

void webgpu_watch(webgpu_context *context)
{
    pthread_mutex_lock(&context->mutex);
    wgpu.DevicePushErrorScope(context->device, CATCHES_MEMORY);
    wgpu.DevicePushErrorScope(context->device, CATCHES_INVALID);
}

static void hear_error(uint32_t popped, uint32_t type, wgpu_text message, void *status,
                       void *otherwise)
{
    if (popped == WEBGPU_SUCCESS && type != NO_ERROR)
        *(ktune_status *)status =
            fail(type == ERROR_OF_MEMORY ? KTUNE_OUT_OF_MEMORY : *(ktune_status *)otherwise, "%.*s",
                 (int)message.length, message.data);
}

/* wgpu calls back before it returns. */
ktune_status webgpu_verdict(webgpu_context *context, ktune_status otherwise)
{
    ktune_status status = KTUNE_OK;
    wgpu_callback then = {NULL, WHENEVER_READY, (void (*)(void))hear_error, &status, &otherwise};
    wgpu.DevicePopErrorScope(context->device, then);
    wgpu.DevicePopErrorScope(context->device, then);
    pthread_mutex_unlock(&context->mutex);
    return status;
}

ktune_status webgpu_make_buffer(webgpu_context *context, uint64_t usage, size_t bytes,
                                void **out_buffer)
{
    webgpu_watch(context);
    void *buffer = wgpu.DeviceCreateBuffer(context->device,
                                           &(wgpu_buffer_desc){.usage = usage, .size = bytes});
    ktune_status status = webgpu_verdict(context, KTUNE_OVER_LIMIT);
    if (status != KTUNE_OK)
        wgpu.BufferRelease(buffer);
    *out_buffer = status == KTUNE_OK ? buffer : NULL;
    return status;
}
