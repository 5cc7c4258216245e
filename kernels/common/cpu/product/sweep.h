/* One thread's pass over a piece of a large operand, which is read once and where it lies. */
#pragma once

#include "kernels/common/cpu/product/micro_kernels.h"

/* Every tile's rows divide this, and so do every vector's lanes. */
enum { SWEEP_UNIT = 16 };

typedef enum sweep_kind {
    SWEEP_THIN,  /* thin kernels, for each of the small operand's few rows */
    SWEEP_ALONG, /* the large operand is contiguous along k, and is the tiles' A */
    SWEEP_ACROSS /* it is not, and is their B */
} sweep_kind;

/* The rows of both operands run along k. The sums have a row for each of the large one's if the
 * kind is SWEEP_ALONG, and else a column. They are written up to a multiple of the unit both ways,
 * except that SWEEP_THIN adds no rows. */
typedef struct sweep {
    const micro_kernels *kernels;
    sweep_kind kind;
    matrix large, small;
    size_t block_k;
    char *sums;
    size_t sums_step;
    char *spare; /* block_k reals for each of sweep_spare_rows */
} sweep;

static inline size_t sweep_spare_rows(size_t small_rows)
{
    return round_up(small_rows, SWEEP_UNIT) + PLAIN_VECTORS * SWEEP_UNIT;
}

sweep_kind sweep_kind_for(const micro_kernels *kernels, matrix large, matrix small);
void sweep_run(const sweep *work);
