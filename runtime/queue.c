/* Queues: transfers, launches, and the plans and workspace of the one-call forms. */
#include <stdlib.h>

#include "backends/dtype.h"
#include "backends/support/hash.h"
#include "runtime/objects.h"

static ktune_status unlock(ktune_queue *queue, ktune_status status)
{
    pthread_mutex_unlock(&queue->mutex);
    return status;
}

#define LOCKED(queue, work) (pthread_mutex_lock(&(queue)->mutex), unlock(queue, work))

ktune_status ktune_queue_create(ktune_device *device, ktune_queue **out_queue)
{
    REQUIRE(device);
    REQUIRE(out_queue);
    queue *opened;
    *out_queue = NULL;
    TRY(queue_open(device->context, &opened));
    *out_queue = malloc(sizeof **out_queue);
    if (!*out_queue) {
        queue_close(opened);
        return out_of_memory();
    }
    **out_queue =
        (ktune_queue){.device = device, .queue = opened, .mutex = PTHREAD_MUTEX_INITIALIZER};
    return KTUNE_OK;
}

void ktune_queue_destroy(ktune_queue *queue)
{
    if (!queue)
        return;
    ktune_queue_wait(queue);
    for (size_t i = 0; i < QUEUE_PLANS; i++)
        ktune_plan_destroy(queue->plans[i]);
    buffer_release(queue->device->context, &queue->workspace);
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

static ktune_status check_buffer(const backend *backend, const char *name, ktune_buffer buffer,
                                 size_t alignment)
{
    if (!buffer.handle)
        return fail(KTUNE_INVALID, "the buffer '%s' is NULL", name);
    if (buffer_alignment(backend, buffer) < alignment)
        return fail(KTUNE_INVALID, "'%s' is aligned to %d bytes, and the plan needs %zu", name,
                    buffer_alignment(backend, buffer), alignment);
    return KTUNE_OK;
}

/* Also tells whether there is any output to compute. */
static ktune_status check_buffers(const ktune_plan *plan, const ktune_buffer *buffers,
                                  bool *out_has_work)
{
    *out_has_work = false;
    for (size_t i = 0, b = 0; i < plan->key.kernel->arg_count; i++) {
        const arg_spec *arg = &plan->call.variant->args[i];
        if (!arg_is_buffer(arg))
            continue;
        size_t element = dtypes[arg->declared.type].size, planned = plan->key.alignments[b];
        if (plan->call.args[i].bytes > 0) {
            TRY(check_buffer(plan->device->context->backend, arg->declared.name, buffers[b],
                             planned > element ? planned : element));
            *out_has_work |= arg->declared.writable;
        }
        b++;
    }
    return KTUNE_OK;
}

static ktune_status launch(const ktune_plan *plan, ktune_queue *queue, const ktune_buffer *buffers,
                           ktune_buffer workspace)
{
    bool has_work;
    TRY(check_buffers(plan, buffers, &has_work));
    if (!has_work)
        return KTUNE_OK;
    if (plan->call.workspace_bytes > 0)
        TRY(check_buffer(backend_of(queue->queue), "workspace", workspace, FULL_ALIGNMENT));
    return call_launch(&plan->call, queue->queue, buffers, workspace);
}

ktune_status ktune_launch(const ktune_plan *plan, ktune_queue *queue, const ktune_buffer *buffers,
                          ktune_buffer workspace)
{
    REQUIRE(plan);
    REQUIRE(queue);
    REQUIRE(buffers);
    if (plan->device != queue->device)
        return fail(KTUNE_INVALID, "the plan and the queue belong to different devices");
    return LOCKED(queue, launch(plan, queue, buffers, workspace));
}

/* A key has a few neighbouring places; when all are taken, the first gives way. */
static ktune_status find_plan(ktune_queue *queue, const problem_key *key, ktune_plan **out_plan)
{
    enum { PLACES = 8 };
    ktune_plan **places = &queue->plans[hash_bytes(0, key, sizeof *key) % (QUEUE_PLANS - PLACES)];
    size_t place = 0;
    for (; place < PLACES && places[place]; place++) {
        *out_plan = places[place];
        if (memcmp(&places[place]->key, key, sizeof *key) == 0)
            return KTUNE_OK;
    }
    TRY(plan_create(queue->device, key, out_plan));
    ktune_plan_destroy(places[place % PLACES]);
    places[place % PLACES] = *out_plan;
    return KTUNE_OK;
}

static ktune_status reserve_workspace(ktune_queue *queue, size_t bytes)
{
    if (bytes <= queue->workspace_bytes)
        return KTUNE_OK;
    TRY(backend_of(queue->queue)->wait(queue->queue));
    buffer_release(queue->device->context, &queue->workspace);
    queue->workspace_bytes = 0;
    TRY(buffer_allocate(queue->device->context, bytes, &queue->workspace));
    queue->workspace_bytes = bytes;
    return KTUNE_OK;
}

static ktune_status dispatch(ktune_queue *queue, const problem_key *key,
                             const ktune_buffer *buffers, call_adjuster *adjust, const void *desc)
{
    ktune_plan *plan;
    TRY(find_plan(queue, key, &plan));
    TRY(reserve_workspace(queue, plan->call.workspace_bytes));
    if (adjust)
        adjust(desc, &plan->call);
    return launch(plan, queue, buffers, queue->workspace);
}

ktune_status queue_dispatch(ktune_queue *queue, problem_key *key, const ktune_buffer *buffers,
                            size_t buffer_count, call_adjuster *adjust, const void *desc)
{
    for (size_t i = 0; i < buffer_count; i++)
        key->alignments[i] = buffer_alignment(backend_of(queue->queue), buffers[i]);
    return LOCKED(queue, dispatch(queue, key, buffers, adjust, desc));
}
