/* A candidate that is compiled and ready to launch. */
#pragma once

#include "backends/cache.h"
#include "kernels/engine/candidate.h"

typedef struct call {
    const variant *variant;
    size_t workspace_bytes;
    bool has_symbols, has_zeroed;
    uint64_t buffers;  /* a bit for each argument that is one */
    uint32_t in_order; /* and for each launch that takes all arguments as they come */
    uint64_t rounds, steps[MAX_ARGS]; /* the latter only of a variant that repeats */
    launch_arg args[MAX_ARGS]; /* a workspace's buffer holds its offset in the whole workspace */
    uint8_t types[MAX_ARGS];
    tensor_map maps[MAX_TENSOR_MAPS];
    uint8_t map_indices[MAX_ARGS], buffer_indices[MAX_ARGS]; /* of each argument, among its kind */
    program *programs[MAX_LAUNCHES];
    launch_grid grids[MAX_LAUNCHES];
} call;

/* These take a legal candidate. The first gives only the arguments, and compiles nothing. */
ktune_status call_evaluate(candidate *candidate, call *out_call);
ktune_status describe_program(candidate *candidate, const launch_spec *launch,
                              launch_grid *out_grid, program_source *out_source);
ktune_status call_prepare(candidate *candidate, program_cache *programs, call *out_call);
/* Compiles and loads those of its programs that no other thread is at. */
ktune_status call_start_compiling(candidate *candidate, program_cache *programs);
ktune_status call_precompile(candidate *candidate, context *context);

/* `buffers` has the kernel's own, in order. Those that are empty at this shape are not read. */
ktune_status call_launch(const call *call, queue *queue, const ktune_buffer *buffers,
                         ktune_buffer workspace);

/* Copies __constant__ data to its place. Needed before a launch, and again when the data changes.
 */
ktune_status call_set_symbols(const call *call, queue *queue, const ktune_buffer *buffers);
