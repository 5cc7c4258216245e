#include "backends/modules/queue.h"

ktune_status module_open_queue(queue *base)
{
    module_queue *queue = (module_queue *)base;
    if (!base->is_wrapped)
        TRY(CALL_IN(base->context, cuStreamCreate, &queue->stream, STREAM_NON_BLOCKING));
    if (base->is_recording) {
        TRY(CALL_IN(base->context, cuStreamBeginCapture, queue->stream, CAPTURE_RELAXED));
        queue->is_capturing = true;
        return KTUNE_OK;
    }
    TRY(CALL_IN(base->context, cuEventCreate, &queue->start, 0));
    return CALL_IN(base->context, cuEventCreate, &queue->stop, 0);
}

void module_close_queue(queue *base)
{
    module_queue *queue = (module_queue *)base;
    const module_driver *driver = driver_of(base->context);
    if (queue->is_capturing)
        driver->cuStreamEndCapture(queue->stream, &queue->graph);
    if (queue->executable)
        driver->cuGraphExecDestroy(queue->executable);
    if (queue->graph)
        driver->cuGraphDestroy(queue->graph);
    if (queue->stop)
        driver->cuEventDestroy(queue->stop);
    if (queue->start)
        driver->cuEventDestroy(queue->start);
    if (queue->stream && !base->is_wrapped)
        driver->cuStreamDestroy(queue->stream);
}

void *module_stream(queue *queue)
{
    return ((module_queue *)queue)->stream;
}

ktune_status module_allocate(context *context, size_t bytes, void **out_handle)
{
    return CALL_IN(context, cuMemAlloc, out_handle, bytes);
}

void module_release(context *context, void *handle)
{
    if (module_enter(context) == KTUNE_OK) {
        driver_of(context)->cuMemFree(handle);
        module_leave(0, "");
    }
}

ktune_status module_flush(queue *queue)
{
    (void)queue;
    return KTUNE_OK;
}

ktune_status module_wait(queue *queue)
{
    return CALL_IN(queue->context, cuStreamSynchronize, module_stream(queue));
}

ktune_status module_write(queue *queue, ktune_buffer to, const void *from, size_t bytes)
{
    TRY(CALL_IN(queue->context, cuMemcpyHtoDAsync, host_pointer(to), from, bytes,
                module_stream(queue)));
    return module_wait(queue);
}

ktune_status module_read(queue *queue, void *to, ktune_buffer from, size_t bytes)
{
    TRY(CALL_IN(queue->context, cuMemcpyDtoHAsync, to, host_pointer(from), bytes,
                module_stream(queue)));
    return module_wait(queue);
}

ktune_status module_copy(queue *queue, ktune_buffer to, ktune_buffer from, size_t bytes)
{
    return CALL_IN(queue->context, cuMemcpyDtoDAsync, host_pointer(to), host_pointer(from), bytes,
                   module_stream(queue));
}

ktune_status module_end_recording(queue *base)
{
    module_queue *queue = (module_queue *)base;
    queue->is_capturing = false;
    TRY(CALL_IN(base->context, cuStreamEndCapture, queue->stream, &queue->graph));
    return CALL_IN(base->context, cuGraphInstantiateWithFlags, &queue->executable, queue->graph, 0);
}

ktune_status module_launch_recording(queue *on, queue *recording)
{
    return CALL_IN(on->context, cuGraphLaunch, ((module_queue *)recording)->executable,
                   module_stream(on));
}

ktune_status module_start_timer(queue *base)
{
    const module_queue *queue = (module_queue *)base;
    int is_capturing = 0;
    if (base->is_wrapped)
        TRY(CALL_IN(base->context, cuStreamIsCapturing, queue->stream, &is_capturing));
    return is_capturing ? fail(KTUNE_UNSUPPORTED, "a stream can't be timed while it is captured")
                        : CALL_IN(base->context, cuEventRecord, queue->start, queue->stream);
}

ktune_status module_stop_timer(queue *base, double *out_us)
{
    const module_queue *queue = (module_queue *)base;
    float ms = 0;
    TRY(CALL_IN(base->context, cuEventRecord, queue->stop, queue->stream));
    TRY(module_wait(base));
    TRY(CALL_IN(base->context, cuEventElapsedTime, &ms, queue->start, queue->stop));
    *out_us = ms * 1e3;
    return KTUNE_OK;
}
