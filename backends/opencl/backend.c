/* The opencl backend: devices, queues and memory. */
#include <pthread.h>
#include <string.h>

#include "backends/opencl/describe.h"
#include "backends/opencl/driver.h"
#include "backends/opencl/program.h"
#include "backends/support/numbers.h"

enum { MAX_PLATFORMS = 16 };

typedef struct device_list {
    cl_uint count;
    cl_device_id items[MAX_BACKEND_TARGETS];
} device_list;

static ktune_status list_devices(device_list *out_devices)
{
    TRY(opencl_load_driver());
    cl_platform_id platforms[MAX_PLATFORMS];
    cl_uint count = 0;
    /* Some drivers set themselves up in these first calls, without a lock. */
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&mutex);
    opencl.clGetPlatformIDs(MAX_PLATFORMS, platforms, &count);
    out_devices->count = 0;
    for (cl_uint p = 0; p < count && p < MAX_PLATFORMS; p++) {
        cl_uint room = MAX_BACKEND_TARGETS - out_devices->count, found = 0;
        if (opencl.clGetDeviceIDs(platforms[p], CL_DEVICE_TYPE_GPU | CL_DEVICE_TYPE_CPU, room,
                                  out_devices->items + out_devices->count, &found) == CL_SUCCESS)
            out_devices->count += (cl_uint)min_u64(found, room);
    }
    pthread_mutex_unlock(&mutex);
    return count ? KTUNE_OK : fail(KTUNE_NOT_FOUND, "the OpenCL loader found no working driver");
}

static ktune_status enumerate(target_list *targets)
{
    device_list devices;
    TRY(list_devices(&devices));
    for (cl_uint i = 0; i < devices.count; i++) {
        target *target = target_list_add(targets);
        target->ordinal = i;
        if (opencl_describe(devices.items[i], targets, target) != KTUNE_OK)
            target_list_drop_last(targets);
    }
    return KTUNE_OK;
}

static ktune_status identify(const ktune_native *native, target *out_target)
{
    if (!native->context || !native->device)
        return fail(KTUNE_INVALID, "opencl needs ktune_native.context and .device");
    TRY(opencl_load_driver());
    return opencl_describe(native->device, NULL, out_target);
}

static ktune_status open_context(context *base, const ktune_options *options)
{
    (void)options;
    opencl_context *context = (opencl_context *)base;
    if (base->native.context) {
        TRY(OPENCL(clRetainContext, base->native.context));
        context->handle = base->native.context;
        context->device = base->native.device;
        return KTUNE_OK;
    }
    device_list devices;
    TRY(list_devices(&devices));
    if (base->target.ordinal >= devices.count)
        return fail(KTUNE_NOT_FOUND, "OpenCL no longer lists %s", base->target.name);
    context->device = devices.items[base->target.ordinal];
    cl_int result;
    cl_context_properties properties[] = {
        CL_CONTEXT_PLATFORM, (cl_context_properties)opencl_platform_of(context->device), 0};
    context->handle = opencl.clCreateContext(properties, 1, &context->device, NULL, NULL, &result);
    return opencl_status(result, "clCreateContext");
}

static void close_context(context *base)
{
    if (((opencl_context *)base)->handle)
        opencl.clReleaseContext(((opencl_context *)base)->handle);
}

static ktune_status open_queue(queue *base)
{
    const opencl_context *context = (opencl_context *)base->context;
    cl_int result;
    if (base->is_wrapped)
        return KTUNE_OK;
    ((opencl_queue *)base)->handle = opencl.clCreateCommandQueue(
        context->handle, context->device, CL_QUEUE_PROFILING_ENABLE, &result);
    return opencl_status(result, "clCreateCommandQueue");
}

static void *handle_of(queue *queue)
{
    return ((opencl_queue *)queue)->handle;
}

static void reset_timer(opencl_queue *queue, bool timing)
{
    if (queue->first)
        opencl.clReleaseEvent(queue->first);
    if (queue->last)
        opencl.clReleaseEvent(queue->last);
    queue->first = queue->last = NULL;
    queue->timing = timing;
}

static void close_queue(queue *queue)
{
    reset_timer((opencl_queue *)queue, false);
    if (handle_of(queue))
        opencl.clReleaseCommandQueue(handle_of(queue));
}

static ktune_status wrap(queue *base, void *native)
{
    const opencl_context *context = (opencl_context *)base->context;
    cl_context owner;
    cl_device_id device;
    cl_command_queue_properties properties;
    if (!native)
        return fail(KTUNE_INVALID, "the cl_command_queue is NULL");
    TRY(OPENCL(clGetCommandQueueInfo, native, CL_QUEUE_CONTEXT, sizeof owner, &owner, NULL));
    TRY(OPENCL(clGetCommandQueueInfo, native, CL_QUEUE_DEVICE, sizeof device, &device, NULL));
    TRY(OPENCL(clGetCommandQueueInfo, native, CL_QUEUE_PROPERTIES, sizeof properties, &properties,
               NULL));
    if (owner != context->handle || device != context->device)
        return fail(
            KTUNE_INVALID,
            "the queue belongs to another context or device; give those to ktune_open_native");
    if (properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)
        return fail(KTUNE_UNSUPPORTED, "the queue must run its commands in order");
    TRY(OPENCL(clRetainCommandQueue, native));
    close_queue(base);
    ((opencl_queue *)base)->handle = native;
    base->lacks_timer = !(properties & CL_QUEUE_PROFILING_ENABLE);
    return KTUNE_OK;
}

static ktune_status allocate(context *context, size_t bytes, void **out_handle)
{
    cl_int result;
    *out_handle = opencl.clCreateBuffer(((opencl_context *)context)->handle, CL_MEM_READ_WRITE,
                                        bytes, NULL, &result);
    if (result == CL_INVALID_BUFFER_SIZE)
        TRY(target_check(&context->target, LIMIT_BUFFER, bytes));
    return opencl_status(result, "clCreateBuffer");
}

static void release(context *context, void *handle)
{
    (void)context;
    opencl.clReleaseMemObject(handle);
}

static ktune_status write_buffer(queue *queue, ktune_buffer to, const void *from, size_t bytes)
{
    return OPENCL(clEnqueueWriteBuffer, handle_of(queue), to.handle, CL_TRUE, to.offset, bytes,
                  from, 0, NULL, NULL);
}

static ktune_status read_buffer(queue *queue, void *to, ktune_buffer from, size_t bytes)
{
    return OPENCL(clEnqueueReadBuffer, handle_of(queue), from.handle, CL_TRUE, from.offset, bytes,
                  to, 0, NULL, NULL);
}

static ktune_status copy_buffer(queue *queue, ktune_buffer to, ktune_buffer from, size_t bytes)
{
    return OPENCL(clEnqueueCopyBuffer, handle_of(queue), from.handle, to.handle, from.offset,
                  to.offset, bytes, 0, NULL, NULL);
}

static ktune_status flush(queue *queue)
{
    return OPENCL(clFlush, handle_of(queue));
}

static ktune_status wait(queue *queue)
{
    return OPENCL(clFinish, handle_of(queue));
}

static ktune_status start_timer(queue *queue)
{
    reset_timer((opencl_queue *)queue, true);
    return KTUNE_OK;
}

cl_event *opencl_next_event(opencl_queue *queue)
{
    if (queue->last)
        opencl.clReleaseEvent(queue->last);
    queue->last = NULL;
    return !queue->timing ? NULL : queue->first ? &queue->last : &queue->first;
}

static ktune_status mark(queue *queue)
{
    cl_event *event = opencl_next_event((opencl_queue *)queue);
    return event ? OPENCL(clEnqueueMarkerWithWaitList, handle_of(queue), 0, NULL, event) : KTUNE_OK;
}

static ktune_status read_timer(const opencl_queue *queue, double *out_us)
{
    cl_ulong start = 0, end = 0;
    if (queue->first) {
        TRY(OPENCL(clGetEventProfilingInfo, queue->first, CL_PROFILING_COMMAND_START, sizeof start,
                   &start, NULL));
        TRY(OPENCL(clGetEventProfilingInfo, queue->last ? queue->last : queue->first,
                   CL_PROFILING_COMMAND_END, sizeof end, &end, NULL));
    }
    *out_us = (double)(int64_t)(end - start) * 1e-3;
    return KTUNE_OK;
}

static ktune_status stop_timer(queue *queue, double *out_us)
{
    ktune_status status = wait(queue);
    if (status == KTUNE_OK)
        status = read_timer((opencl_queue *)queue, out_us);
    reset_timer((opencl_queue *)queue, false);
    return status;
}

const backend opencl_backend = {
    .name = "opencl",
    .loader = OPENCL_LOADER,
    .languages = LANGUAGE_BIT(LANGUAGE_PORTABLE) | LANGUAGE_BIT(LANGUAGE_OPENCL),
    .context_size = sizeof(opencl_context),
    .queue_size = sizeof(opencl_queue),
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
    .expand = opencl_expand,
    .compile = opencl_compile,
    .load = opencl_load,
    .unload = opencl_unload,
    .check_grid = opencl_check_grid,
    .launch = opencl_launch,
    .flush = flush,
    .wait = wait,
    .start_timer = start_timer,
    .stop_timer = stop_timer,
    .mark = mark,
    .native_queue = handle_of,
};
