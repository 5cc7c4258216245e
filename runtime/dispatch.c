/* Launches, and the plans and workspace that a queue keeps for the one-call forms. */
#include "backends/support/numbers.h"
#include "runtime/objects.h"

static inline ktune_status check_buffer(const backend *backend, const char *name,
                                        ktune_buffer buffer, size_t alignment)
{
    if (!buffer.handle)
        return fail(KTUNE_INVALID, "the buffer '%s' is NULL", name);
    if (buffer_alignment(backend, buffer) < alignment)
        return fail(KTUNE_INVALID, "'%s' is aligned to %d bytes, and the plan needs %zu", name,
                    buffer_alignment(backend, buffer), alignment);
    return KTUNE_OK;
}

ktune_status plan_launch(const ktune_plan *plan, queue *queue, const ktune_buffer *buffers,
                         ktune_buffer workspace)
{
    const call *call = &plan->call;
    uint64_t given = call->buffers & ((UINT64_C(1) << plan->kernel->kernel->arg_count) - 1);
    for (; given; given &= given - 1) {
        size_t i = (size_t)__builtin_ctzll(given), b = call->buffer_indices[i];
        if (call->args[i].bytes > 0)
            TRY(check_buffer(backend_of(queue), call->variant->args[i]->declared.name, buffers[b],
                             plan->demands[b]));
    }
    if (!plan->has_work)
        return KTUNE_OK;
    if (call->workspace_bytes > 0)
        TRY(check_buffer(backend_of(queue), "workspace", workspace, FULL_ALIGNMENT));
    TRY(call_set_symbols(call, queue, buffers));
    if (plan->device->record)
        TRY(record_add(plan->device->record, plan->kernel->kernel, &plan->shape,
                       queue->captured != NULL));
    if (plan->device->statistics.is_on)
        return statistics_launch(plan, queue, buffers, workspace);
    return call_launch(call, queue, buffers, workspace);
}

ktune_status ktune_launch(const ktune_plan *plan, ktune_queue *queue, const ktune_buffer *buffers,
                          ktune_buffer workspace)
{
    REQUIRE(plan);
    REQUIRE(queue);
    REQUIRE(buffers);
    if (plan->device != queue->device)
        return fail(KTUNE_INVALID, "the plan and the queue belong to different devices");
    if (plan->request.look_up_only)
        return fail(KTUNE_INVALID, "a plan that was only looked up can't be launched");
    if (plan->sequence)
        return LOCKED(queue, plan->sequence->launch(plan->sequence, queue, buffers, workspace));
    return LOCKED(queue, plan_launch(plan, queue->queue, buffers, workspace));
}

static size_t hash_request(const request *request)
{
    uint64_t hash = (uintptr_t)request->kernel + request->dtype, factor = 1;
    for (size_t i = 0; i < request->size_count; i++)
        hash += (uint64_t)request->sizes[i] * (factor += UINT64_C(0x3C6EF372FE94F82A));
    return (size_t)((hash ^ hash >> 29) * UINT64_C(0xBF58476D1CE4E5B9) >> 40);
}

static bool is_same_request(const request *a, const request *b)
{
    return a->kernel == b->kernel && a->dtype == b->dtype && a->adjust == b->adjust &&
           a->look_up_only == b->look_up_only && a->size_count == b->size_count &&
           !memcmp(a->sizes, b->sizes, a->size_count * sizeof *a->sizes) &&
           !memcmp(a->alignments, b->alignments, sizeof a->alignments);
}

/* A request has a few neighbouring places; when all are taken, the first gives way. */
ktune_status queue_find_plan(ktune_queue *queue, const request *request, ktune_plan **out_plan)
{
    enum { PLACES = 16 };
    ktune_plan **places = &queue->plans[hash_request(request) % (QUEUE_PLANS - PLACES)];
    size_t place = 0;
    for (; place < PLACES && places[place]; place++) {
        *out_plan = places[place];
        if (is_same_request(&places[place]->request, request))
            return KTUNE_OK;
    }
    TRY(plan_create(queue->device, request, out_plan));
    ktune_plan_destroy(places[place % PLACES]);
    places[place % PLACES] = *out_plan;
    return KTUNE_OK;
}

ktune_status queue_run_plan(ktune_queue *queue, ktune_plan *plan, const request *request,
                            const ktune_buffer *buffers)
{
    TRY(scratch_reserve(queue->queue, &queue->workspace, plan->call.workspace_bytes));
    if (request->adjust)
        TRY(request->adjust(request->desc, plan));
    return plan_launch(plan, queue->queue, buffers, queue->workspace.buffer);
}

ktune_status queue_dispatch(ktune_queue *queue, request *request, const ktune_buffer *buffers,
                            size_t buffer_count)
{
    memset(request->alignments, FULL_ALIGNMENT, sizeof request->alignments);
    for (size_t i = 0; i < buffer_count; i++)
        request->alignments[i] = buffer_alignment(backend_of(queue->queue), buffers[i]);
    ktune_plan *plan;
    TRY(queue_find_plan(queue, request, &plan));
    return queue_run_plan(queue, plan, request, buffers);
}

ktune_status request_dispatch(ktune_queue *queue, request *request, const ktune_buffer *buffers,
                              size_t buffer_count)
{
    return LOCKED(queue, queue_dispatch(queue, request, buffers, buffer_count));
}
