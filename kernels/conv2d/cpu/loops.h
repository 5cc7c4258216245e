/* The inner loops that convolution needs beside GEMM's, for each instruction set. */
#pragma once

#include "kernels/common/cpu/product/micro_kernels.h"
#include "kernels/engine/panels.h"

enum {
    RUN_BYTES = 8 * LINE_BYTES, /* of the longest run of sums that is kept in registers */
    SHARING_FILTERS = 4
};

/* sums[i] = *first + the sum over t of weights[t] * source[offsets[t] + i], all in reals. It goes
 * on past `count`, in `sums` and in `source`, by less than RUN_BYTES. Further filters have the next
 * of `first`, the next `terms` weights, and sums `sums_step` on. */
typedef struct shifted_sum {
    void *sums;
    const void *source, *weights, *first;
    const uint32_t *offsets;
    size_t terms, count, sums_step;
} shifted_sum;

enum { PLANE_TAPS = 3 * 3 };

/* Each plane of sums becomes its bias, plus its filter applied to its padded plane of x. It reads,
 * and ignores, a row before x, and after it a row and less than a cache line of reals. */
typedef struct plane_sums {
    void *sums;
    const void *x, *weights, *bias; /* the last two are reals, and the last may be NULL */
    ktune_dtype type;
    bool relu;
    size_t planes, height, width, out_height, out_width;
    size_t stride, first; /* 1 or 2; and the row and column at the first window's centre */
} plane_sums;

enum { WINDOW_TURN = 32 }; /* the terms in one turn of a lookahead */

/* Each pixel's row of sums becomes its row of `first`, plus the products of the terms' rows of the
 * panel with patch[starts[pixel] + offsets[term]]. Pixels are taken up to a multiple of plain_rows.
 */
typedef struct window_sums {
    const void *patch, *panel, *first;
    const uint32_t *starts, *offsets;
    size_t pixels, terms, vectors;
    void *sums;
    size_t sums_step, first_step;
    lookahead upcoming;
    /* In prepared filters, the rows are a cache line apart, and a row's vectors lie this far on. */
    bool is_prepared;
    ptrdiff_t vector_bytes[PLAIN_VECTORS];
} window_sums;

/* One of Winograd's tiles, for whole vectors of channels or filters. Its 16 transformed numbers
 * lie `step` apart. Its inputs or its results lie at rows[i] + columns[j] of `pixels`. */
typedef struct winograd_tile {
    void *pixels, *transformed;
    size_t rows[WINOGRAD_SIDE], columns[WINOGRAD_SIDE], step, count;
} winograd_tile;

typedef struct conv_loops {
    void (*sum_shifted[2])(const shifted_sum *work); /* in runs of 4 and of 8 vectors */
    void (*sum_shared)(const shifted_sum *work);     /* for SHARING_FILTERS */
    void (*sum_windows)(window_sums *work);          /* for up to PLAIN_VECTORS */
    /* The same, but each lane takes its own element of the patch, from that one on. */
    void (*sum_channels)(const window_sums *work);
    void (*transform_inputs)(const winograd_tile *tile);
    /* Where two rows or columns are the same, the first one's result stays. */
    void (*transform_sums)(const winograd_tile *tile);
    void (*sum_planes)(const plane_sums *work);
} conv_loops;
