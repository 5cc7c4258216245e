/* Views of the matrices that the cpu GEMM reads and writes. Steps are in elements. */
#pragma once

#include "backends/support/numbers.h"
#include "kernels/cpu/isa.h"

/* At least one of the steps is 1. */
typedef struct matrix {
    const char *data;
    ktune_dtype type;
    size_t rows, columns, row_step, column_step;
} matrix;

/* Where sums go, and how: as alpha * sum + beta * old + bias, and then perhaps ReLU. With a beta of
 * 0, the old elements may hold anything, NaN included. */
typedef struct output {
    char *data;
    const char *bias; /* or NULL */
    ktune_dtype type, bias_type;
    size_t row_step, bias_row_step;
    double alpha, beta;
    bool relu;
} output;

static inline matrix row_major(const void *data, ktune_dtype type, size_t rows, size_t columns,
                               size_t step)
{
    return (matrix){data, type, rows, columns, step, 1};
}

static inline matrix transposed(matrix of)
{
    return (matrix){of.data, of.type, of.columns, of.rows, of.column_step, of.row_step};
}

/* At most `count` rows, from one that is no further than the end. */
static inline matrix rows_of(matrix whole, size_t first, size_t count)
{
    whole.data += first * whole.row_step * size_of(whole.type);
    whole.rows = min_u64(count, whole.rows - first);
    return whole;
}

static inline matrix columns_of(matrix whole, size_t first, size_t count)
{
    return transposed(rows_of(transposed(whole), first, count));
}

static inline output output_at(output whole, size_t row, size_t column)
{
    whole.data += (row * whole.row_step + column) * size_of(whole.type);
    if (whole.bias)
        whole.bias += (row * whole.bias_row_step + column) * size_of(whole.bias_type);
    return whole;
}
