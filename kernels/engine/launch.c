/* Launches a prepared call. */
#include <string.h>

#include "backends/commands.h"
#include "kernels/engine/call.h"

typedef struct binding {
    const call *call;
    const ktune_buffer *buffers;
    ktune_buffer workspace;
    uint64_t round;
} binding;

static inline ktune_buffer buffer_of(const binding *at, size_t index)
{
    const call *call = at->call;
    if (call->variant->args[index]->is_workspace)
        return buffer_at(at->workspace, call->args[index].buffer.offset);
    return call->args[index].bytes > 0 ? at->buffers[call->buffer_indices[index]]
                                       : (ktune_buffer){0};
}

static size_t after_swaps(const binding *at, size_t index)
{
    const variant *variant = at->call->variant;
    const uint8_t *pair = variant->swapped;
    return at->round % 2 && variant->swaps && (index == pair[0] || index == pair[1])
               ? pair[index == pair[0]]
               : index;
}

/* An integer wraps round at its own width, and its bytes come lowest first. */
static void advance(launch_arg *scalar, uint64_t by)
{
    uint64_t bits;
    memcpy(&bits, scalar->scalar, sizeof bits);
    bits += by;
    memcpy(scalar->scalar, &bits, sizeof bits);
}

static ktune_status submit(const binding *at, command_kind kind, size_t which, queue *queue)
{
    const call *call = at->call;
    const launch_spec *launch = &call->variant->launches[which];
    launch_arg args[MAX_ARGS];
    command command; /* GCC would clear it first, which takes a tenth of a tiny call */
    command.kind = kind;
    command.program = launch->vendor ? NULL : call->programs[which];
    command.grid = call->grids[which];
    command.vendor = launch->vendor;
    command.function = launch->vendor_function;
    command.args = args;
    command.arg_count = launch->arg_count;
    command.mapped = 0;
    bool in_order = call->in_order >> which & 1;
    uint64_t buffers = in_order ? call->buffers : 0;
    if (in_order)
        memcpy(args, call->args, launch->arg_count * sizeof *args);
    for (size_t i = 0; !in_order && i < launch->arg_count; i++) {
        args[i] = call->args[launch->args[i]];
        buffers |= (call->buffers >> launch->args[i] & 1) << i;
    }
    for (size_t i = 0; at->round > 0 && i < launch->arg_count; i++)
        if (call->variant->args[launch->args[i]]->step)
            advance(&args[i], at->round * call->steps[launch->args[i]]);
    for (; buffers; buffers &= buffers - 1) {
        size_t i = (size_t)__builtin_ctzll(buffers), index = launch->args[i];
        const arg_spec *spec = call->variant->args[index];
        command.mapped |= (uint64_t)(spec->map != NULL) << i;
        if (spec->map)
            args[i].map = &call->maps[call->map_indices[index]];
        args[i].buffer = buffer_of(at, after_swaps(at, spec->map_of ? spec->mapped_arg : index));
    }
    return queue_submit(queue, &command);
}

static ktune_status launch_round(const binding *at, queue *queue)
{
    const call *call = at->call;
    for (size_t i = 0; i < call->variant->launch_count; i++) {
        const launch_grid *grid = &call->grids[i];
        if (grid->groups[0] && grid->groups[1] && grid->groups[2])
            TRY(submit(at, COMMAND_LAUNCH, i, queue));
    }
    return KTUNE_OK;
}

static ktune_status clear_workspaces(const binding *at, queue *queue)
{
    const call *call = at->call;
    for (size_t i = 0; i < call->variant->arg_count; i++)
        if (call->variant->args[i]->is_zeroed)
            TRY(queue_clear(queue, buffer_of(at, i), call->args[i].bytes));
    return KTUNE_OK;
}

ktune_status call_launch(const call *call, queue *queue, const ktune_buffer *buffers,
                         ktune_buffer workspace)
{
    binding at = {call, buffers, workspace};
    if (call->has_zeroed)
        TRY(clear_workspaces(&at, queue));
    for (; at.round < call->rounds; at.round++)
        TRY(launch_round(&at, queue));
    const uint8_t *pair = call->variant->swapped;
    if (call->variant->swaps && call->rounds % 2)
        return queue_copy(queue, buffer_of(&at, pair[0]), buffer_of(&at, pair[1]),
                          call->args[pair[0]].bytes);
    return KTUNE_OK;
}

ktune_status call_set_symbols(const call *call, queue *queue, const ktune_buffer *buffers)
{
    for (size_t i = 0;
         call->has_symbols && backend_of(queue)->set_symbols && i < call->variant->launch_count;
         i++)
        TRY(submit(&(binding){call, buffers}, COMMAND_SET_SYMBOLS, i, queue));
    return KTUNE_OK;
}
