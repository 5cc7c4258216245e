/* The inner loops that convolution needs beside GEMM's, for each instruction set. */
#pragma once

#include "kernels/common/cpu/product/micro_kernels.h"

enum { RUN_BYTES = 8 * LINE_BYTES }; /* of the longest run of sums that is kept in registers */

/* sums[i] = *first + the sum over t of weights[t] * source[offsets[t] + i], all in reals. It goes
 * on past `count`, in `sums` and in `source`, by less than RUN_BYTES. */
typedef struct shifted_sum {
    void *sums;
    const void *source, *weights, *first;
    const uint32_t *offsets;
    size_t terms, count;
} shifted_sum;

typedef struct conv_loops {
    copy_kernel *pick;                               /* as GEMM's copy, but for any column_step */
    void (*sum_shifted[2])(const shifted_sum *work); /* in runs of 4 and of 8 vectors */
} conv_loops;
