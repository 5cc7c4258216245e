/* Turns work along some axes of a tensor into a chain of kernels that each work along the middle
 * axis of [outer, n, inner]. */
#pragma once

#include "runtime/calls/chain.h"

typedef struct line_work {
    const char *kernel;
    ktune_dtype dtype;
    size_t alignment;
    bool reduces;                /* else y has the shape of x, and one axis is marked */
    bool marked[KTUNE_MAX_RANK]; /* the axes of x that the work is along */
} line_work;

/* The tensors have been checked. A y with fewer axes than x lacks the marked ones. */
void lower_lines(const line_work *work, const ktune_tensor *x, const ktune_tensor *y,
                 chain *out_chain);
