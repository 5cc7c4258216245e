/* Turns a contraction into batched products of matrices, as few and as large as its strides let. */
#pragma once

#include "runtime/calls/contraction.h"

enum { BATCH, ROWS, COLUMNS, MATRIX_AXES };

typedef struct matrices {
    int64_t sizes[MATRIX_AXES], strides[MATRIX_AXES];
} matrices;

/* One batched product, in which B is a column if either operand is a vector. It is repeated for
 * each index of the loops. */
typedef struct lowering {
    bool swapped;              /* A and B have changed places here, and all three are transposed */
    bool copied[OPERANDS];     /* GEMM can't take the operand as it lies */
    matrices given[OPERANDS];  /* how each lies; a broadcast one is a batch of 1 */
    matrices passed[OPERANDS]; /* the same, or how its copy lies */
    axis loops[KTUNE_MAX_RANK];
    size_t loop_count;
} lowering;

/* Without `has_terms`, A and B are never read. */
lowering lower(contraction contraction, bool has_terms);

/* Whether each row is contiguous, and clear of the next. */
bool is_row_major(matrices matrices);
matrices transposed(matrices matrices);
