/* A candidate that is compiled and ready to launch. */
#pragma once

#include "backends/cache.h"
#include "kernels/candidate.h"

typedef struct call {
    const variant *variant;
    size_t workspace_bytes;
    launch_arg args[MAX_ARGS]; /* a workspace's buffer holds its offset in the whole workspace */
    tensor_map maps[MAX_TENSOR_MAPS];
    uint8_t map_indices[MAX_ARGS], buffer_indices[MAX_ARGS]; /* of each argument, among its kind */
    program *programs[MAX_LAUNCHES];
    launch_grid grids[MAX_LAUNCHES];
} call;

/* Both take a legal candidate. */
ktune_status call_prepare(candidate *candidate, program_cache *programs, call *out_call);
ktune_status call_precompile(candidate *candidate, context *context);

/* `buffers` has the kernel's own, in order. Those that are empty at this shape are not read. */
ktune_status call_launch(const call *call, queue *queue, const ktune_buffer *buffers,
                         ktune_buffer workspace);

/* Copies __constant__ data to its place. Needed before a launch, and again when the data changes.
 */
ktune_status call_set_symbols(const call *call, queue *queue, const ktune_buffer *buffers);
