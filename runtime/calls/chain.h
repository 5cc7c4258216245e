/* Calls from x to y that take several kernels, each of which reads what the last one wrote. */
#pragma once

#include "runtime/objects.h"

enum { MAX_LINKS = KTUNE_MAX_RANK / 2 + 2 }; /* every other axis is reduced, between two copies */

/* An axis of what is read and of what is written, with its strides in elements. */
typedef struct paired_axis {
    int64_t size, from, to;
} paired_axis;

/* One kernel of two buffers, which is repeated for each index of the loops. */
typedef struct chain_link {
    request request;
    paired_axis loops[KTUNE_MAX_RANK];
    size_t loop_count;
    size_t result_offset; /* in the workspace */
    ktune_plan *plan;     /* none in the one-call form */
} chain_link;

typedef struct chain {
    sequence base;
    ktune_dtype dtype;
    ktune_dtype cast_to; /* y's type, if the chain is one copy that is a cast; else 0 */
    size_t alignment;    /* of x and y, for a plan */
    bool reads_x, writes_y;
    chain_link links[MAX_LINKS];
    size_t link_count, main_link; /* a plan is described as its main link */
    size_t results_end;
} chain;

/* Adds a kernel, whose sizes are as a request spells them. */
void chain_add(chain *chain, const char *kernel, const int64_t *sizes, size_t size_count,
               size_t result_bytes);

/* Adds a copy from one layout to another. The axes are outermost first. */
void chain_add_copy(chain *chain, const paired_axis *axes, size_t count);

ktune_status chain_run(const chain *chain, ktune_queue *queue, ktune_buffer x, ktune_buffer y);
ktune_status chain_plan(const chain *chain, ktune_device *device, ktune_plan **out_plan);
