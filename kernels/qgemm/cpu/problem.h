/* A call of qgemm, as the cpu variants see it. */
#pragma once

#include "backends/program.h"
#include "generated/qgemm_args.h"
#include "kernels/common/cpu/product/micro_kernels.h"

/* Steps and blocks mean what they do in qgemm.yaml. */
typedef struct weights {
    ktune_dtype type, scale_type;
    const uint8_t *codes;
    const char *scales;
    size_t slot_bits, row_step, depth_step;
    size_t block_n, block_k, scale_row_step, scale_depth_step;
    size_t block_count;        /* offsets are numbered on from there; 0 if there are none */
    size_t sub_blocks;         /* to a block, or 0 */
    const int8_t *multipliers; /* of those */
    uint32_t code_mask;
    const float *values; /* of each code */
} weights;

typedef struct problem {
    isa isa;
    const micro_kernels *kernels;
    size_t m, n, k;
    ktune_dtype x_type;
    const char *x;
    weights w;
    output y; /* takes over a ternary W's scale as its alpha, so that sums stay integers */
} problem;

problem read_problem(const host_call *call);

/* Part of a row of X, without the row's scale. */
void widen_x(const problem *problem, size_t row, size_t first, size_t count, float *out_x);

enum { MOST_WIDENED = 256 };

/* The scales or the offsets of up to that many blocks or sub-blocks of a row. */
void widen_scales(const problem *problem, bool offsets, size_t row, size_t first_block,
                  size_t count, float *out_scales);

/* Part of some rows of W, in any layout, as rows of floats that begin every `step`. */
void decode_plainly(const problem *problem, size_t row, size_t rows, size_t first, size_t depth,
                    float *out_weights, size_t step);

static inline float value_at(const weights *w, const uint8_t *codes, size_t bit)
{
    return w->values[codes[bit / 8] >> bit % 8 & w->code_mask];
}
