/* The kernel for a few rows times many, where both run along k. Each element of the result has a
 * vector of sums, so nothing is broadcast, and the many rows are widened in registers. */
#pragma once

#include "kernels/common/cpu/product/micro_kernels.h"
#include "kernels/common/cpu/product/tiles.h"
#include "kernels/common/cpu/shuffle.h"

/* Four columns need 32 registers. */
enum { GRID_ROWS = 4, GRID_COLUMNS = PLAIN_ROWS == 8 ? 4 : 3, GRID_SUMS = 16 };

typedef struct grid {
    const char *rows[GRID_ROWS];
    const real *x;
    size_t x_step;
    vector sums[GRID_SUMS]; /* GRID_ROWS for each row of x, and zeros up to a multiple of LANES */
} grid;

static INLINE void add_to_grid(ktune_dtype type, size_t columns, grid *grid, size_t p, size_t count)
{
    vector x[GRID_COLUMNS];
    UNROLL
    for (size_t i = 0; i < columns; i++)
        x[i] = load_some_as(REAL, grid->x + i * grid->x_step + p, count);
    UNROLL
    for (size_t row = 0; row < GRID_ROWS; row++) {
        vector value = load_some_as(type, grid->rows[row] + p * size_of(type), count);
        UNROLL
        for (size_t i = 0; i < columns; i++)
            grid->sums[i * GRID_ROWS + row] =
                MULTIPLY_ADD(value, x[i], grid->sums[i * GRID_ROWS + row]);
    }
}

/* The first rows of `from` by those of `x`. Each step prefetches from one of some later rows in
 * turn, at the byte `ahead`, which moves on by `pace`. */
static INLINE void multiply_grid(ktune_dtype type, size_t columns, real *sums, size_t sums_step,
                                 matrix from, matrix x, size_t ahead, size_t pace)
{
    size_t step = from.row_step * size_of(type), p = 0;
    grid grid = {.x = (const real *)x.data, .x_step = x.row_step};
    UNROLL
    for (size_t row = 0; row < GRID_ROWS; row++)
        grid.rows[row] = from.data + min_u64(row, from.rows - 1) * step;
    /* The last, partial vector comes first. After the loop, it crashes Clang 14's sanitizers. */
    size_t whole = from.columns - from.columns % LANES;
    if (whole < from.columns)
        add_to_grid(type, columns, &grid, whole, from.columns - whole);
    NO_UNROLL
    for (; p + LANES <= from.columns; p += LANES, ahead += pace) {
        const char *next = from.data + p / LANES % GRID_ROWS * step + ahead;
        UNROLL
        for (size_t line = 0; line < GRID_ROWS * LANES * size_of(type); line += LINE_BYTES)
            __builtin_prefetch(next + line, 0, INTO_L2);
        add_to_grid(type, columns, &grid, p, LANES);
    }
    real totals[GRID_SUMS];
    UNROLL
    for (size_t i = 0; i < columns * GRID_ROWS; i += LANES)
        store(totals + i, sum_each(grid.sums + i));
    UNROLL
    for (size_t i = 0; i < columns * GRID_ROWS; i += CHUNK_LANES) {
        real *to = sums + i / GRID_ROWS * sums_step + i % GRID_ROWS;
        chunk total = load_chunk(to) + load_chunk(totals + i);
        memcpy(to, &total, sizeof total);
    }
}

/* The passes over some rows take even shares of x, and of the prefetching of later rows, which lie
 * further on if they are short. */
static INLINE void dot_grid_as(ktune_dtype type, real *sums, size_t sums_step, matrix from,
                               matrix x)
{
    size_t passes = divide_up(x.rows, GRID_COLUMNS), pace = LANES * size_of(type) / passes;
    size_t least = x.rows / passes, longer = x.rows % passes;
    size_t later = GRID_ROWS * divide_up(2048, max_u64(from.columns * size_of(type), 1)) *
                   from.row_step * size_of(type);
    for (size_t row = 0; row < from.rows; row += GRID_ROWS) {
        matrix some = rows_of(from, row, GRID_ROWS);
        for (size_t pass = 0, i = 0; pass < passes; pass++) {
            matrix part = rows_of(x, i, least + (pass < longer));
            real *to = sums + i * sums_step + row;
            size_t ahead = later + from.columns / LANES * pace * pass;
            if (part.rows == 2)
                multiply_grid(type, 2, to, sums_step, some, part, ahead, pace);
            else if (part.rows < GRID_COLUMNS)
                multiply_grid(type, GRID_COLUMNS - 1, to, sums_step, some, part, ahead, pace);
            else
                multiply_grid(type, GRID_COLUMNS, to, sums_step, some, part, ahead, pace);
            i += part.rows;
        }
    }
}

static TARGET void dot_grid(void *sums, size_t sums_step, const matrix *from, const matrix *x)
{
    FOR_TYPE(from->type, dot_grid_as, sums, sums_step, *from, *x);
}
