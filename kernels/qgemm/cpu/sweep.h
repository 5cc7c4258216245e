/* One pass over W, which is read where it lies, by a team of threads.
 *
 * The team first puts X into a form that suits the method. Then each job computes a patch of Y: a
 * few rows of W by many of X. It goes through k in pieces, so that X's share stays in L1. The order
 * of each sum depends only on the sizes, never on which thread does a job. */
#pragma once

#include "kernels/qgemm/cpu/problem.h"

/* A piece's depth is a power of two. */
enum { PATCH_W_ROWS = 16, PATCH_X_ROWS = 64, MAX_PIECE_DEPTH = 4096 };

typedef struct piece {
    size_t x_row, x_rows, w_row, w_rows, first, depth;
    float (*sums)[PATCH_W_ROWS]; /* for each row of X; all of a row may be added to */
} piece;

typedef struct sweep_method {
    /* For one row of X. The piece has no rows of W and no sums. */
    void (*prepare)(const void *data, const piece *piece);
    void (*add)(const void *data, const piece *piece);
} sweep_method;

void sweep_weights(const host_call *call, const problem *problem, const sweep_method *method,
                   const void *data);
