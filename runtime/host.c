/* Calls on host pointers, which go to whichever device is expected to finish first. */
#include <math.h>
#include <stdlib.h>

#include "backends/support/clock.h"
#include "backends/support/numbers.h"
#include "runtime/objects.h"

enum { STAGING_ALIGNMENT = 512 };

static bool works_in_place(const ktune_queue *queue)
{
    const context *context = queue->device->context;
    return !context->target.is_gpu && context->backend->handle_is_address;
}

static ktune_status time_transfer(ktune_queue *queue, char *host, size_t bytes, bool up,
                                  double *out_us)
{
    *out_us = INFINITY;
    for (int attempt = 0; attempt < 3; attempt++) {
        double started = seconds_now();
        TRY(up ? queue_write(queue->queue, queue->staging.buffer, host, bytes)
               : queue_read(queue->queue, host, queue->staging.buffer, bytes));
        *out_us = fmin(*out_us, (seconds_now() - started) * 1e6);
    }
    return KTUNE_OK;
}

/* The link is the machine's, not the model's, so no table can hold its speed. */
static ktune_status measure_link(ktune_queue *queue)
{
    const size_t bytes = 4 * MIB;
    double up = 0, down = 0, least = 0;
    TRY(scratch_reserve(queue->queue, &queue->staging, bytes));
    char *host = malloc(bytes);
    if (!host)
        return out_of_memory();
    memset(host, 1, bytes);
    ktune_status status = time_transfer(queue, host, bytes, true, &up);
    status = status ? status : time_transfer(queue, host, bytes, false, &down);
    status = status ? status : time_transfer(queue, host, 4, false, &least);
    free(host);
    TRY(status);
    queue->transfer_us = fmax(least, 1e-3);
    queue->up_us_per_byte = up / (double)bytes;
    queue->down_us_per_byte = down / (double)bytes;
    return KTUNE_OK;
}

static ktune_status find_plan(ktune_queue *queue, const host_work *work, bool look_up_only,
                              request **out_request, ktune_plan **out_plan)
{
    size_t count;
    TRY(work->describe(work->state, queue->device, out_request, &count));
    request *request = *out_request;
    request->look_up_only = look_up_only;
    memset(request->alignments, FULL_ALIGNMENT, sizeof request->alignments);
    for (size_t i = 0; works_in_place(queue) && i < count; i++)
        request->alignments[i] =
            buffer_alignment(backend_of(queue->queue), (ktune_buffer){work->pointers[i]});
    return queue_find_plan(queue, request, out_plan);
}

/* What one buffer's trip to the device and back moves. */
typedef struct trip {
    const char *name;
    size_t bytes;
    bool up, down;
} trip;

static void plan_trips(const ktune_plan *plan, const host_work *work, trip out_trips[MAX_ARGS])
{
    for (size_t i = 0; i < plan->kernel->kernel->arg_count; i++) {
        const arg_spec *arg = plan->call.variant->args[i];
        size_t b = plan->call.buffer_indices[i];
        if (arg_is_buffer(arg))
            out_trips[b] = (trip){arg->declared.name, plan->call.args[i].bytes,
                                  !(work->overwritten >> b & 1), arg->declared.writable};
    }
}

/* Infinite if the table tells nothing of the device. */
static ktune_status estimate(ktune_queue *queue, const host_work *work, double *out_us)
{
    ktune_plan *plan;
    request *request;
    trip trips[MAX_ARGS] = {0};
    TRY(find_plan(queue, work, true, &request, &plan));
    *out_us = plan->choice.us > 0 ? plan->choice.us : INFINITY;
    if (works_in_place(queue))
        return KTUNE_OK;
    if (queue->transfer_us == 0)
        TRY(measure_link(queue));
    plan_trips(plan, work, trips);
    for (const trip *trip = trips; trip < trips + plan->buffer_count; trip++)
        if (trip->bytes > 0)
            *out_us +=
                trip->up * (queue->transfer_us + (double)trip->bytes * queue->up_us_per_byte) +
                trip->down * (queue->transfer_us + (double)trip->bytes * queue->down_us_per_byte);
    return KTUNE_OK;
}

static ktune_status run(ktune_queue *queue, const host_work *work)
{
    ktune_plan *plan;
    request *request;
    trip trips[MAX_ARGS] = {0};
    ktune_buffer buffers[MAX_ARGS];
    size_t total = 0;
    TRY(find_plan(queue, work, false, &request, &plan));
    plan_trips(plan, work, trips);
    for (size_t b = 0; b < plan->buffer_count; b++) {
        if (trips[b].bytes > 0 && !work->pointers[b])
            return fail(KTUNE_INVALID, "the buffer '%s' is NULL", trips[b].name);
        buffers[b] = (ktune_buffer){trips[b].bytes > 0 ? work->pointers[b] : NULL,
                                    works_in_place(queue) ? 0 : total};
        total += round_up(trips[b].bytes, STAGING_ALIGNMENT);
    }
    if (works_in_place(queue))
        return queue_run_plan(queue, plan, request, buffers);
    TRY(scratch_reserve(queue->queue, &queue->staging, total));
    for (size_t b = 0; b < plan->buffer_count; b++) {
        buffers[b].handle = queue->staging.buffer.handle;
        if (trips[b].up && trips[b].bytes > 0)
            TRY(queue_write(queue->queue, buffers[b], work->pointers[b], trips[b].bytes));
    }
    TRY(queue_run_plan(queue, plan, request, buffers));
    for (size_t b = 0; b < plan->buffer_count; b++)
        if (trips[b].down && trips[b].bytes > 0)
            TRY(queue_read(queue->queue, work->pointers[b], buffers[b], trips[b].bytes));
    return KTUNE_OK;
}

ktune_status host_dispatch(ktune_queue *const *queues, size_t queue_count, const host_work *work,
                           size_t *out_chosen)
{
    REQUIRE(queues && queue_count);
    ktune_status status = KTUNE_OK;
    size_t chosen = queue_count;
    double least = INFINITY;
    for (size_t i = 0; i < queue_count; i++) {
        double us = 0;
        REQUIRE(queues[i]);
        status = LOCKED(queues[i], estimate(queues[i], work, &us));
        if (status == KTUNE_OK && (chosen == queue_count || us < least)) {
            chosen = i;
            least = us;
        }
    }
    if (chosen == queue_count)
        return status;
    if (out_chosen)
        *out_chosen = chosen;
    return LOCKED(queues[chosen], run(queues[chosen], work));
}
