/* A job of attention, and the loops that loops.simd.c provides for it. The queries that share a
 * head of K are the rows of one product: a token's heads, and then the next token's. */
#pragma once

#include "backends/program.h"
#include "generated/attention_args.h"
#include "kernels/common/cpu/product/micro_kernels.h"

enum { MOST_ROWS = 64 };

typedef struct query_row {
    const char *query, *mask; /* the second may be NULL */
    char *y;
    size_t seen; /* the keys before this one count */
} query_row;

typedef struct job {
    const micro_kernels *kernels;
    matrix keys, values;
    float scale;
    size_t begin, end, block_keys; /* of the keys */
    size_t row_count;
    query_row rows[MOST_ROWS];
    float *room; /* the thread's own */
} job;

typedef struct attention_loops {
    size_t block_rows;
    /* Stores Y. */
    void (*attend_wide)(const job *job);
    /* Gives each row's unscaled sums, then its greatest score, and then the sum of its weights. */
    void (*attend_thin)(const job *job, float *out_partial, size_t row_step);
} attention_loops;
