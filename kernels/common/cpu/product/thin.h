/* The two thin_kernels. Both read several rows at once, which keeps more cache misses in flight. */
#pragma once

#include "kernels/common/cpu/product/micro_kernels.h"
#include "kernels/common/cpu/shuffle.h"

static INLINE void dot_some(ktune_dtype type, size_t count, real *sums, const char *rows,
                            size_t step, size_t columns, const real *x)
{
    size_t size = size_of(type), whole = columns - columns % LANES;
    vector partial[THIN_ROWS + LANES];
    UNROLL
    for (size_t row = 0; row < THIN_ROWS + LANES; row++)
        partial[row] = broadcast(0);
    for (size_t i = 0; i < whole; i += LANES) {
        UNROLL
        for (size_t row = 0; row < count; row++) {
            vector value = load_as(type, rows + row * step + i * size);
            partial[row] = MULTIPLY_ADD(value, load(x + i), partial[row]);
        }
    }
    if (whole < columns) {
        vector last_x = load_some_as(REAL, x + whole, columns - whole);
        UNROLL
        for (size_t row = 0; row < count; row++)
            partial[row] +=
                last_x * load_some_as(type, rows + row * step + whole * size, columns - whole);
    }
    if (count == 1) {
        *sums += sum_lanes(*partial);
        return;
    }
    UNROLL
    for (size_t row = 0; row < count; row += LANES) {
        size_t lanes = min_u64(LANES, count);
        store_some_as(REAL, sums + row,
                      load_some_as(REAL, sums + row, lanes) + sum_each(partial + row), lanes);
    }
}

static INLINE void add_some(ktune_dtype type, size_t count, real *restrict sums, const char *rows,
                            size_t step, size_t columns, const real *x)
{
    size_t size = size_of(type), whole = columns - columns % LANES;
    for (size_t i = 0; i < whole; i += LANES) {
        vector sum = load(sums + i);
        UNROLL
        for (size_t row = 0; row < count; row++) {
            const char *from = rows + row * step + i * size;
            /* A thread's share of a row may be too short for the hardware to see a stream. */
            __builtin_prefetch(from + count * step, 0, INTO_L2);
            sum = MULTIPLY_ADD(load_as(type, from), broadcast(x[row]), sum);
        }
        store(sums + i, sum);
    }
    for (size_t row = 0; row < count; row++)
        for (size_t i = whole; i < columns; i++)
            sums[i] += x[row] * load_one_as(type, rows + row * step + i * size);
}

static INLINE void dot_rows_as(ktune_dtype type, real *sums, matrix from, const real *x)
{
    size_t step = from.row_step * size_of(type), row = 0;
    for (; row + THIN_ROWS <= from.rows; row += THIN_ROWS)
        dot_some(type, THIN_ROWS, sums + row, from.data + row * step, step, from.columns, x);
    for (; row < from.rows; row++)
        dot_some(type, 1, sums + row, from.data + row * step, step, from.columns, x);
}

static INLINE void add_rows_as(ktune_dtype type, real *sums, matrix from, const real *x)
{
    size_t step = from.row_step * size_of(type), row = 0;
    for (; row + THIN_ROWS <= from.rows; row += THIN_ROWS)
        add_some(type, THIN_ROWS, sums, from.data + row * step, step, from.columns, x + row);
    for (; row < from.rows; row++)
        add_some(type, 1, sums, from.data + row * step, step, from.columns, x + row);
}

static TARGET void dot_rows(void *sums, const matrix *from, const void *x)
{
    FOR_TYPE(from->type, dot_rows_as, sums, *from, x);
}

static TARGET void add_rows(void *sums, const matrix *from, const void *x)
{
    FOR_TYPE(from->type, add_rows_as, sums, *from, x);
}
