#include "runtime/calls/chain.h"

#include <stdlib.h>

#include "backends/dtype.h"
#include "backends/support/numbers.h"
#include "generated/cast_args.h"
#include "runtime/calls/tensor.h"

enum { RESULT_ALIGNMENT = 512 }; /* enough for a binding or a sub-buffer on any device */

void chain_add(chain *chain, const char *kernel, const int64_t *sizes, size_t size_count,
               size_t result_bytes)
{
    chain_link *link = &chain->links[chain->link_count++];
    link->result_offset = chain->results_end;
    chain->results_end += round_up(result_bytes, RESULT_ALIGNMENT);
    chain->base.workspace_bytes = link->result_offset;
    request_init(&link->request, kernel, chain->dtype, sizes, size_count);
}

/* ---- Copies ---- */

static size_t join_axes(const paired_axis *axes, size_t count, paired_axis *out_joined)
{
    size_t joined = 0;
    for (const paired_axis *axis = axes; axis < axes + count; axis++) {
        paired_axis *last = joined > 0 ? &out_joined[joined - 1] : NULL;
        if (last && last->from == axis->size * axis->from && last->to == axis->size * axis->to)
            *last = (paired_axis){last->size * axis->size, axis->from, axis->to};
        else
            out_joined[joined++] = *axis;
    }
    return joined;
}

static paired_axis take_shortest(paired_axis *axes, size_t count)
{
    size_t shortest = 0;
    for (size_t i = 1; i < count; i++)
        shortest = axes[i].size < axes[shortest].size ? i : shortest;
    paired_axis taken = axes[shortest];
    memmove(&axes[shortest], &axes[shortest + 1], (count - shortest - 1) * sizeof *axes);
    return taken;
}

void chain_add_copy(chain *chain, const paired_axis *axes, size_t count)
{
    size_t bytes = dtypes[chain->dtype].size;
    for (size_t i = 0; i < count; i++)
        bytes *= (size_t)axes[i].size;

    paired_axis joined[KTUNE_MAX_RANK];
    chain_link *link = &chain->links[chain->link_count];
    for (count = join_axes(axes, count, joined); count > CAST_AXES; count--)
        link->loops[link->loop_count++] = take_shortest(joined, count);

    int64_t sizes[CAST_SIZE_COUNT] = {0};
    for (size_t i = 0, lacking = CAST_AXES - count; i < CAST_AXES; i++) {
        paired_axis axis = i < lacking ? (paired_axis){.size = 1} : joined[i - lacking];
        sizes[CAST_SIZE_BATCH + i] = i < CAST_SIZE_N ? spell_size(axis.size) : axis.size;
        sizes[CAST_SIZE_IN_MATRIX + i] = axis.size > 1 ? spell_size(axis.from) : 0;
        sizes[CAST_SIZE_OUT_MATRIX + i] = axis.size > 1 ? spell_size(axis.to) : 0;
    }
    sizes[CAST_SIZE_TO] = chain->cast_to == chain->dtype ? 0 : chain->cast_to;
    chain_add(chain, chain->cast_to ? "cast" : "strided_copy", sizes, COUNT_OF(sizes), bytes);
}

/* ---- Running the links, with the queue's mutex held ---- */

/* Runs the first `count` loops. */
static ktune_status run_loops(const chain_link *link, size_t count, ktune_queue *queue,
                              const ktune_buffer buffers[2], ktune_buffer workspace)
{
    if (count == 0 && link->plan)
        return plan_launch(link->plan, queue->queue, buffers, workspace);
    if (count == 0) {
        request request = link->request;
        return queue_dispatch(queue, &request, buffers, 2);
    }
    const paired_axis *loop = &link->loops[count - 1];
    size_t element = dtypes[link->request.dtype].size;
    int64_t to = link->request.sizes[CAST_SIZE_TO]; /* only a copy has loops */
    size_t result = to ? dtypes[to].size : element;
    for (int64_t index = 0; index < loop->size; index++) {
        const ktune_buffer moved[] = {buffer_at(buffers[0], (size_t)(index * loop->from) * element),
                                      buffer_at(buffers[1], (size_t)(index * loop->to) * result)};
        TRY(run_loops(link, count - 1, queue, moved, workspace));
    }
    return KTUNE_OK;
}

static ktune_status launch(const sequence *base, ktune_queue *queue, const ktune_buffer *buffers,
                           ktune_buffer workspace)
{
    const chain *chain = (const struct chain *)base;
    const char *missing = chain->reads_x && !buffers[0].handle         ? "x"
                          : chain->writes_y && !buffers[1].handle      ? "y"
                          : base->workspace_bytes && !workspace.handle ? "workspace"
                                                                       : NULL;
    if (missing)
        return fail(KTUNE_INVALID, "%s: the buffer '%s' is NULL",
                    chain->links[chain->main_link].request.kernel, missing);
    /* The last result goes to y, and the kernels' own workspace takes its place. */
    const chain_link *last = &chain->links[chain->link_count - 1];
    ktune_buffer from = buffers[0];
    for (const chain_link *link = chain->links; link <= last; link++) {
        ktune_buffer to = link == last ? buffers[1] : buffer_at(workspace, link->result_offset);
        TRY(run_loops(link, link->loop_count, queue, (ktune_buffer[]){from, to},
                      buffer_at(workspace, last->result_offset)));
        from = to;
    }
    return KTUNE_OK;
}

static ktune_status dispatch(const chain *chain, ktune_queue *queue, const ktune_buffer *buffers)
{
    TRY(scratch_reserve(queue->queue, &queue->staging, chain->base.workspace_bytes));
    return launch(&chain->base, queue, buffers, queue->staging.buffer);
}

ktune_status chain_run(const chain *chain, ktune_queue *queue, ktune_buffer x, ktune_buffer y)
{
    const ktune_buffer buffers[] = {x, y};
    return LOCKED(queue, dispatch(chain, queue, buffers));
}

/* ---- Plans ---- */

/* The main link's plan is the one that holds the sequence. */
static void destroy(sequence *base)
{
    chain *chain = (struct chain *)base;
    for (size_t i = 0; i < chain->link_count; i++)
        if (i != chain->main_link)
            ktune_plan_destroy(chain->links[i].plan);
    free(chain);
}

static ktune_status plan_links(chain *chain, ktune_device *device)
{
    size_t most = 0;
    for (chain_link *link = chain->links; link < chain->links + chain->link_count; link++) {
        TRY(request_plan(device, &link->request, link->loop_count ? 1 : chain->alignment,
                         &link->plan));
        most = max_u64(most, link->plan->call.workspace_bytes);
    }
    chain->base.workspace_bytes += most - chain->links[chain->main_link].plan->call.workspace_bytes;
    return KTUNE_OK;
}

ktune_status chain_plan(const chain *chain, ktune_device *device, ktune_plan **out_plan)
{
    struct chain *kept = malloc(sizeof *kept);
    if (!kept)
        return out_of_memory();
    *kept = *chain;
    kept->base.launch = launch;
    kept->base.destroy = destroy;
    ktune_status status = plan_links(kept, device);
    ktune_plan *plan = kept->links[kept->main_link].plan;
    if (status == KTUNE_OK) {
        plan->sequence = &kept->base;
        *out_plan = plan;
    } else {
        ktune_plan_destroy(plan);
        destroy(&kept->base);
    }
    return status;
}
