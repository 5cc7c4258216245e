/* The cuda backend: devices, streams and memory. Unless it is given a context, it works in the
 * device's primary one, so pointers from the CUDA runtime API are valid buffers. */
#include <stdio.h>
#include <string.h>

#include "backends/cuda/compile.h"
#include "backends/cuda/driver.h"
#include "backends/cuda/program.h"

enum { ATTRIBUTE_MAJOR = 75, ATTRIBUTE_MINOR = 76, STREAM_NON_BLOCKING = 1, CAPTURE_RELAXED = 2 };

/* The CUdevice_attribute of each limit. */
static const int limit_attributes[LIMIT_COUNT] = {
    [LIMIT_WORKGROUP] = 1,   [LIMIT_WORKGROUP_X] = 2,    [LIMIT_WORKGROUP_Y] = 3,
    [LIMIT_WORKGROUP_Z] = 4, [LIMIT_GROUPS_X] = 5,       [LIMIT_GROUPS_Y] = 6,
    [LIMIT_GROUPS_Z] = 7,    [LIMIT_SUBGROUP_SIZE] = 10, [LIMIT_COMPUTE_UNITS] = 16,
    [LIMIT_L2_CACHE] = 38,   [LIMIT_SHARED_MEMORY] = 97,
};

/* The API tells only which CUDA release the driver supports; the module knows its own version. */
static void describe_driver(target *target)
{
    int version = cuda_driver_version();
    char module[MAX_SHORT_NAME] = "";
    FILE *file = fopen("/sys/module/nvidia/version", "re");
    if (file) {
        if (fscanf(file, "%31s", module) != 1)
            module[0] = '\0';
        fclose(file);
    }
    SET_TEXT(target->driver, "%s CUDA %d.%d", module, version / 1000, version % 1000 / 10);
}

static ktune_status describe(int ordinal, target *target)
{
    int device;
    size_t memory;
    TRY(CUDA(cuDeviceGet, &device, ordinal));
    TRY(CUDA(cuDeviceGetName, target->name, sizeof target->name, device));
    TRY(cuda_locate(device, target));
    TRY(CUDA(cuDeviceTotalMem, &memory, device));
    target->ordinal = (uint32_t)ordinal;
    target->is_gpu = true;
    target->vendor_id = VENDOR_NVIDIA;
    for (int limit = 0; limit < LIMIT_COUNT; limit++)
        if (limit_attributes[limit])
            target->limits[limit] = cuda_attribute(device, limit_attributes[limit]);
    target->limits[LIMIT_MEMORY] = target->limits[LIMIT_BUFFER] = memory;

    SET_TEXT(target->architecture, "sm_%u%u", cuda_attribute(device, ATTRIBUTE_MAJOR),
             cuda_attribute(device, ATTRIBUTE_MINOR));
    for (feature feature = FEATURE_F64; feature <= FEATURE_SUBGROUPS; feature++)
        target_grant(target, feature, true);
    target_guess_registers(target);
    describe_driver(target);
    return cuda_describe_compiler(target);
}

static ktune_status enumerate(target_list *targets)
{
    int count;
    TRY(cuda_load_driver());
    TRY(CUDA(cuDeviceGetCount, &count));
    target *target;
    for (int ordinal = 0; ordinal < count && (target = target_list_add(targets)); ordinal++)
        if (describe(ordinal, target) != KTUNE_OK)
            target_list_drop_last(targets);
    return KTUNE_OK;
}

static ktune_status identify(const ktune_native *native, target *out_target)
{
    int device; /* a CUdevice is its ordinal */
    if (!native->context)
        return fail(KTUNE_INVALID, "cuda needs ktune_native.context");
    TRY(cuda_load_driver());
    TRY(CUDA(cuCtxPushCurrent, native->context));
    ktune_status status = CUDA(cuCtxGetDevice, &device);
    cuda.cuCtxPopCurrent(&(void *){NULL});
    TRY(status);
    return describe(device, out_target);
}

static ktune_status open_context(context *base, const ktune_options *options)
{
    (void)options;
    ((cuda_context *)base)->primary = base->native.context;
    TRY(cuda_load_driver());
    return CUDA(cuDeviceGet, &((cuda_context *)base)->device, (int)base->target.ordinal);
}

static void close_context(context *base)
{
    const cuda_context *context = (cuda_context *)base;
    if (context->primary && !base->native.context)
        cuda.cuDevicePrimaryCtxRelease(context->device);
}

static ktune_status open_queue(queue *base)
{
    cuda_queue *queue = (cuda_queue *)base;
    if (!base->is_wrapped)
        TRY(CUDA_IN(base->context, cuStreamCreate, &queue->stream, STREAM_NON_BLOCKING));
    if (base->is_recording) {
        TRY(CUDA_IN(base->context, cuStreamBeginCapture, queue->stream, CAPTURE_RELAXED));
        queue->is_capturing = true;
        return KTUNE_OK;
    }
    TRY(CUDA_IN(base->context, cuEventCreate, &queue->start, 0));
    return CUDA_IN(base->context, cuEventCreate, &queue->stop, 0);
}

static void close_queue(queue *base)
{
    cuda_queue *queue = (cuda_queue *)base;
    if (queue->is_capturing)
        cuda.cuStreamEndCapture(queue->stream, &queue->graph);
    if (queue->executable)
        cuda.cuGraphExecDestroy(queue->executable);
    if (queue->graph)
        cuda.cuGraphDestroy(queue->graph);
    if (queue->stop)
        cuda.cuEventDestroy(queue->stop);
    if (queue->start)
        cuda.cuEventDestroy(queue->start);
    if (queue->stream && !base->is_wrapped)
        cuda.cuStreamDestroy(queue->stream);
}

static ktune_status wrap(queue *base, void *stream)
{
    void *owner;
    TRY(CUDA_IN(base->context, cuStreamGetCtx, stream, &owner));
    if (owner != ((cuda_context *)base->context)->primary)
        return fail(KTUNE_INVALID,
                    "the stream belongs to another context; give that one to ktune_open_native");
    ((cuda_queue *)base)->stream = stream;
    return KTUNE_OK;
}

static void *stream_of(queue *queue)
{
    return ((cuda_queue *)queue)->stream;
}

static ktune_status allocate(context *context, size_t bytes, void **out_handle)
{
    return CUDA_IN(context, cuMemAlloc, out_handle, bytes);
}

static void release(context *context, void *handle)
{
    if (cuda_enter(context) == KTUNE_OK) {
        cuda.cuMemFree(handle);
        cuda_leave(0, "");
    }
}

static ktune_status flush(queue *queue)
{
    (void)queue;
    return KTUNE_OK;
}

static ktune_status wait(queue *queue)
{
    return CUDA_IN(queue->context, cuStreamSynchronize, stream_of(queue));
}

static ktune_status write_buffer(queue *queue, ktune_buffer to, const void *from, size_t bytes)
{
    TRY(CUDA_IN(queue->context, cuMemcpyHtoDAsync, host_pointer(to), from, bytes,
                stream_of(queue)));
    return wait(queue);
}

static ktune_status read_buffer(queue *queue, void *to, ktune_buffer from, size_t bytes)
{
    TRY(CUDA_IN(queue->context, cuMemcpyDtoHAsync, to, host_pointer(from), bytes,
                stream_of(queue)));
    return wait(queue);
}

static ktune_status copy_buffer(queue *queue, ktune_buffer to, ktune_buffer from, size_t bytes)
{
    return CUDA_IN(queue->context, cuMemcpyDtoDAsync, host_pointer(to), host_pointer(from), bytes,
                   stream_of(queue));
}

/* Earlier drivers can't capture a launch that starts while the one before it is ending. */
static bool can_record(const queue *queue)
{
    (void)queue;
    return cuda_driver_version() >= 12030 && cuda.cuGraphInstantiateWithFlags;
}

static ktune_status end_recording(queue *base)
{
    cuda_queue *queue = (cuda_queue *)base;
    queue->is_capturing = false;
    TRY(CUDA_IN(base->context, cuStreamEndCapture, queue->stream, &queue->graph));
    return CUDA_IN(base->context, cuGraphInstantiateWithFlags, &queue->executable, queue->graph, 0);
}

static ktune_status launch_recording(queue *on, queue *recording)
{
    return CUDA_IN(on->context, cuGraphLaunch, ((cuda_queue *)recording)->executable,
                   stream_of(on));
}

static ktune_status start_timer(queue *base)
{
    const cuda_queue *queue = (cuda_queue *)base;
    int is_capturing = 0;
    if (base->is_wrapped)
        TRY(CUDA_IN(base->context, cuStreamIsCapturing, queue->stream, &is_capturing));
    return is_capturing ? fail(KTUNE_UNSUPPORTED, "a stream can't be timed while it is captured")
                        : CUDA_IN(base->context, cuEventRecord, queue->start, queue->stream);
}

static ktune_status stop_timer(queue *base, double *out_us)
{
    const cuda_queue *queue = (cuda_queue *)base;
    float ms = 0;
    TRY(CUDA_IN(base->context, cuEventRecord, queue->stop, queue->stream));
    TRY(wait(base));
    TRY(CUDA_IN(base->context, cuEventElapsedTime, &ms, queue->start, queue->stop));
    *out_us = ms * 1e3;
    return KTUNE_OK;
}

const backend cuda_backend = {
    .name = "cuda",
    .loader = CUDA_LOADER,
    .languages = LANGUAGE_BIT(LANGUAGE_PORTABLE) | LANGUAGE_BIT(LANGUAGE_CUDA),
    .handle_is_address = true,
    .context_size = sizeof(cuda_context),
    .queue_size = sizeof(cuda_queue),
    .enumerate = enumerate,
    .identify = identify,
    .wrap = wrap,
    .open = open_context,
    .close = close_context,
    .open_queue = open_queue,
    .close_queue = close_queue,
    .allocate = allocate,
    .release = release,
    .write = write_buffer,
    .read = read_buffer,
    .copy = copy_buffer,
    .expand = cuda_expand,
    .translate = cuda_translate,
    .imagine = cuda_imagine,
    .compile = cuda_compile,
    .load = cuda_load,
    .unload = cuda_unload,
    .set_symbols = cuda_set_symbols,
    .check_grid = cuda_check_grid,
    .launch = cuda_launch,
    .flush = flush,
    .wait = wait,
    .can_record = can_record,
    .end_recording = end_recording,
    .launch_recording = launch_recording,
    .start_timer = start_timer,
    .stop_timer = stop_timer,
    .occupancy = cuda_occupancy,
    .native_queue = stream_of,
};
