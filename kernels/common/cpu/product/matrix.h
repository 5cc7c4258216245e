/* Views of the matrices that a product on the cpu backend reads and writes. Steps are in elements.
 */
#pragma once

#include "backends/support/numbers.h"
#include "kernels/common/cpu/isa.h"

/* In a product, at least one of the steps is 1. */
typedef struct matrix {
    const char *data;
    ktune_dtype type;
    size_t rows, columns, row_step, column_step;
} matrix;

/* Where sums go, and how: as activation(alpha * sum + beta * old + bias + residual). With a beta of
 * 0, the old elements may hold anything, NaN included. */
typedef struct output {
    char *data;
    const char *bias, *residual; /* or NULL; the residual is laid out as the data is */
    ktune_dtype type, bias_type;
    size_t row_step, bias_row_step;
    double alpha, beta;
    ktune_activation activation;
    const float *row_scales; /* or NULL; each multiplies its row's alpha */
} output;

/* A residual that is the result itself becomes part of beta, since sums may build up there. */
static inline output with_epilogue(output to, const void *bias, const void *residual,
                                   ktune_activation activation)
{
    bool is_in_place = residual && residual == to.data;
    to.bias = bias;
    to.residual = is_in_place ? NULL : residual;
    to.beta += is_in_place;
    to.activation = activation;
    return to;
}

/* From the arguments of epilogue.yaml, as in WITH_EPILOGUE(GEMM, args, c). */
#define WITH_EPILOGUE(KERNEL, args, to)                                                          \
    with_epilogue(                                                                               \
        to, (args)[KERNEL##_HAS_BIAS].u32 ? host_pointer((args)[KERNEL##_BIAS].buffer) : NULL,   \
        (args)[KERNEL##_RESIDUAL].bytes ? host_pointer((args)[KERNEL##_RESIDUAL].buffer) : NULL, \
        (args)[KERNEL##_ACTIVATION].u32)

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

/* Moves the data and the residual, and not the bias. */
static inline output output_after(output whole, size_t elements)
{
    whole.data += elements * size_of(whole.type);
    if (whole.residual)
        whole.residual += elements * size_of(whole.type);
    return whole;
}

static inline output output_at(output whole, size_t row, size_t column)
{
    if (whole.bias)
        whole.bias += (row * whole.bias_row_step + column) * size_of(whole.bias_type);
    if (whole.row_scales)
        whole.row_scales += row;
    return output_after(whole, row * whole.row_step + column);
}
