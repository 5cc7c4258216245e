/* Queues, and transfers on them. */
#include <stdlib.h>

#include "runtime/objects.h"

static ktune_status create(ktune_device *device, void *const *native, ktune_queue **out_queue)
{
    queue *opened;
    *out_queue = NULL;
    TRY(queue_open(device->context, native, &opened));
    *out_queue = malloc(sizeof **out_queue);
    if (!*out_queue) {
        queue_close(opened);
        return out_of_memory();
    }
    **out_queue =
        (ktune_queue){.device = device, .queue = opened, .mutex = PTHREAD_MUTEX_INITIALIZER};
    return KTUNE_OK;
}

ktune_status ktune_queue_create(ktune_device *device, ktune_queue **out_queue)
{
    REQUIRE(device);
    REQUIRE(out_queue);
    return create(device, NULL, out_queue);
}

ktune_status ktune_queue_wrap(ktune_device *device, void *native, ktune_queue **out_queue)
{
    REQUIRE(device);
    REQUIRE(out_queue);
    return create(device, &native, out_queue);
}

static ktune_status rewrap(ktune_queue *queue, void *native)
{
    if (!queue->queue->is_wrapped)
        return fail(KTUNE_INVALID, "only a queue from ktune_queue_wrap can be wrapped anew");
    return backend_of(queue->queue)->wrap(queue->queue, native);
}

ktune_status ktune_queue_rewrap(ktune_queue *queue, void *native)
{
    REQUIRE(queue);
    return LOCKED(queue, rewrap(queue, native));
}

void ktune_queue_destroy(ktune_queue *queue)
{
    if (!queue || context_is_orphaned(queue->device->context))
        return;
    if (queue->capture)
        ktune_graph_end(queue, NULL);
    ktune_queue_wait(queue);
    for (size_t i = 0; i < QUEUE_PLANS; i++)
        ktune_plan_destroy(queue->plans[i]);
    scratch_release(queue->device->context, &queue->workspace);
    scratch_release(queue->device->context, &queue->staging);
    queue_close(queue->queue);
    free(queue);
}

ktune_status ktune_queue_flush(ktune_queue *queue)
{
    REQUIRE(queue);
    return LOCKED(queue, backend_of(queue->queue)->flush(queue->queue));
}

ktune_status ktune_queue_wait(ktune_queue *queue)
{
    REQUIRE(queue);
    return LOCKED(queue, backend_of(queue->queue)->wait(queue->queue));
}

static ktune_status check_transfer(const ktune_queue *queue, const void *to, const void *from,
                                   size_t bytes)
{
    if (!queue || (bytes && (!to || !from)))
        return fail(KTUNE_INVALID, "a transfer's %s is NULL",
                    !queue ? "queue"
                    : !to  ? "destination"
                           : "source");
    return KTUNE_OK;
}

ktune_status ktune_buffer_write(ktune_queue *queue, ktune_buffer to, const void *from, size_t bytes)
{
    TRY(check_transfer(queue, to.handle, from, bytes));
    return LOCKED(queue, queue_write(queue->queue, to, from, bytes));
}

ktune_status ktune_buffer_read(ktune_queue *queue, void *to, ktune_buffer from, size_t bytes)
{
    TRY(check_transfer(queue, to, from.handle, bytes));
    return LOCKED(queue, queue_read(queue->queue, to, from, bytes));
}

ktune_status ktune_buffer_copy(ktune_queue *queue, ktune_buffer to, ktune_buffer from, size_t bytes)
{
    TRY(check_transfer(queue, to.handle, from.handle, bytes));
    return LOCKED(queue, queue_copy(queue->queue, to, from, bytes));
}
