/* The webgpu backend: adapters and devices. WebGPU does not say which card an adapter is, so they
 * are matched with Vulkan's devices, through which wgpu reaches them in the same order. */
#include <stdlib.h>
#include <string.h>

#include "backends/support/numbers.h"
#include "backends/webgpu/compile.h"
#include "backends/webgpu/program.h"
#include "backends/webgpu/queue.h"

enum { INSTANCE_EXTRAS = 0x30006, ONLY_VULKAN = 1 };

typedef struct adapter_list {
    size_t count;
    void *items[MAX_BACKEND_TARGETS];
} adapter_list;

static adapter_list adapters; /* which the process keeps */

static void find_adapters(void)
{
    struct {
        wgpu_link link;
        uint64_t apis, rest[15];
    } extras = {{NULL, INSTANCE_EXTRAS}, ONLY_VULKAN};
    const void *desc[4] = {&extras};
    void *instance = wgpu.CreateInstance(desc);
    if (instance && wgpu.InstanceEnumerateAdapters(instance, NULL, NULL) <= MAX_BACKEND_TARGETS)
        adapters.count = wgpu.InstanceEnumerateAdapters(instance, NULL, adapters.items);
}

static ktune_status list_adapters(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    TRY(webgpu_load_driver());
    pthread_once(&once, find_adapters);
    return KTUNE_OK;
}

static void take_limits(const wgpu_limits *from, target *target)
{
    for (int axis = 0; axis < 3; axis++) {
        target->limits[LIMIT_WORKGROUP_X + axis] = from->workgroup[axis];
        target->limits[LIMIT_GROUPS_X + axis] = from->workgroups;
        target->limits[LIMIT_MATRIX_M + axis] = 0;
    }
    target->limits[LIMIT_WORKGROUP] = from->threads;
    target->limits[LIMIT_SHARED_MEMORY] = from->shared_bytes;
    target->limits[LIMIT_BUFFER] = min_u64(from->storage_bytes, from->buffer_bytes);
}

/* Takes the first of Vulkan's devices that is of the adapter's kind out of the list. */
static ktune_status describe(void *adapter, const wgpu_limits *limits, target_list *known,
                             target *out_target)
{
    wgpu_adapter_info info = {0};
    wgpu.AdapterGetInfo(adapter, &info);
    SET_TEXT(out_target->name, "%.*s", (int)info.device.length, info.device.data);
    uint32_t vendor_id = info.vendor_id, device_id = info.device_id;
    wgpu.AdapterInfoFreeMembers(info);
    for (target *same = known->items; same < known->items + known->count; same++) {
        if (!same->name[0] || same->vendor_id != vendor_id || same->device_id != device_id)
            continue;
        *out_target = *same;
        same->name[0] = '\0';
        /* The prelude makes narrow elements of words. */
        out_target->features = FEATURE_BIT(FEATURE_NARROW_STORAGE);
        take_limits(limits, out_target);
        webgpu_describe_compiler(out_target);
        return KTUNE_OK;
    }
    return fail(KTUNE_NOT_FOUND, "the vulkan backend lacks this device");
}

static ktune_status ask_vulkan(target_list **out_known)
{
    const backend *vulkan = backend_named("vulkan");
    *out_known = calloc(1, sizeof **out_known);
    if (!*out_known)
        return out_of_memory();
    TRY(backend_start(vulkan));
    return vulkan->enumerate(*out_known);
}

static ktune_status enumerate(target_list *targets)
{
    target_list *known;
    TRY(list_adapters());
    ktune_status status = ask_vulkan(&known);
    for (size_t i = 0; status == KTUNE_OK && i < adapters.count; i++) {
        wgpu_limits limits = {0};
        target *target = target_list_add(targets);
        wgpu.AdapterGetLimits(adapters.items[i], &limits);
        if (describe(adapters.items[i], &limits, known, target) == KTUNE_OK)
            target->ordinal = (uint32_t)i;
        else
            target_list_drop_last(targets);
    }
    free(known);
    return status;
}

static ktune_status identify(const ktune_native *native, target *out_target)
{
    wgpu_limits limits = {0};
    target_list *known;
    if (!native->device || !native->physical_device)
        return fail(KTUNE_INVALID,
                    "webgpu needs ktune_native.device, and its adapter as .physical_device");
    TRY(webgpu_load_driver());
    wgpu.DeviceGetLimits(native->device, &limits);
    ktune_status status = ask_vulkan(&known);
    if (status == KTUNE_OK)
        status = describe(native->physical_device, &limits, known, out_target);
    free(known);
    return status;
}

static void take_device(uint32_t status, void *device, wgpu_text message, void *context,
                        void *unused)
{
    (void)unused;
    if (status == WEBGPU_SUCCESS)
        ((webgpu_context *)context)->device = device;
    else
        set_error("WebGPU gave no device: %.*s", (int)message.length, message.data);
}

static ktune_status request_device(webgpu_context *context)
{
    TRY(list_adapters());
    if (context->base.target.ordinal >= adapters.count)
        return fail(KTUNE_NOT_FOUND, "WebGPU no longer lists %s", context->base.target.name);
    void *adapter = adapters.items[context->base.target.ordinal];
    const uint32_t wanted[] = {HAS_TIMESTAMPS, 10 /* shader-f16 */};
    uint32_t features[COUNT_OF(wanted)];
    wgpu_device_desc desc = {.features = features, .limits = &context->limits};
    for (size_t i = 0; i < COUNT_OF(wanted); i++)
        if (wgpu.AdapterHasFeature(adapter, wanted[i]))
            features[desc.feature_count++] = wanted[i];
    wgpu.AdapterGetLimits(adapter, &context->limits);
    wgpu.AdapterRequestDevice(
        adapter, &desc,
        (wgpu_callback){NULL, WHENEVER_READY, (void (*)(void))take_device, context});
    return context->device ? KTUNE_OK : KTUNE_DRIVER_ERROR;
}

static ktune_status open_context(context *base, const ktune_options *options)
{
    (void)options;
    webgpu_context *context = (webgpu_context *)base;
    pthread_mutex_init(&context->mutex, NULL);
    context->device = base->native.device;
    if (!context->device)
        TRY(request_device(context));
    wgpu.DeviceGetLimits(context->device, &context->limits);
    context->queue = wgpu.DeviceGetQueue(context->device);
    return webgpu_make_buffer(context, USE_STORAGE, BINDING_ALIGNMENT, &context->nothing);
}

static void close_context(context *base)
{
    webgpu_context *context = (webgpu_context *)base;
    if (context->nothing)
        wgpu.BufferRelease(context->nothing);
    if (context->queue)
        wgpu.QueueRelease(context->queue);
    if (context->device && !base->native.device)
        wgpu.DeviceRelease(context->device);
    pthread_mutex_destroy(&context->mutex);
}

static ktune_status allocate(context *context, size_t bytes, void **out_handle)
{
    return webgpu_make_buffer((webgpu_context *)context,
                              USE_STORAGE | USE_UNIFORM | USE_COPY_FROM | USE_COPY_TO, bytes,
                              out_handle);
}

/* Work that is queued keeps it alive. */
static void release(context *context, void *handle)
{
    (void)context;
    wgpu.BufferRelease(handle);
}

const backend webgpu_backend = {
    .name = "webgpu",
    .loader = WEBGPU_LOADER,
    .languages = LANGUAGE_BIT(LANGUAGE_PORTABLE) | LANGUAGE_BIT(LANGUAGE_WGSL),
    .slows_when_idle = true,
    .context_size = sizeof(webgpu_context),
    .queue_size = sizeof(webgpu_queue),
    .enumerate = enumerate,
    .identify = identify,
    .wrap = webgpu_wrap,
    .open = open_context,
    .close = close_context,
    .open_queue = webgpu_open_queue,
    .close_queue = webgpu_close_queue,
    .allocate = allocate,
    .release = release,
    .write = webgpu_write,
    .read = webgpu_read,
    .copy = webgpu_copy,
    .expand = webgpu_expand,
    .compile = webgpu_compile,
    .load = webgpu_load,
    .unload = webgpu_unload,
    .launch = webgpu_launch,
    .flush = webgpu_flush,
    .wait = webgpu_wait,
    .start_timer = webgpu_start_timer,
    .stop_timer = webgpu_stop_timer,
};
