/* The kernels for products that are too small to pack. They touch no element beyond the operands'
 * own: a row's last vector overlaps the one before it, or is masked if it is the only one. */
#pragma once

#include "kernels/common/cpu/product/product.h"
#include "kernels/common/cpu/product/tiles.h"

/* A tile of C, and what it is computed from. `last` counts the lanes of its last vector. */
typedef struct small_tile {
    const real *a;
    const char *b;
    real *c;
    size_t last;
} small_tile;

static INLINE void multiply_small_tile(ktune_dtype type, const product *problem, small_tile tile,
                                       size_t rows, size_t width)
{
    vector sums[MAX_SUMS], b_row[MAX_WIDTH];
    clear_sums(sums, rows * width);
    size_t lda = problem->a.row_step, ldc = problem->c.row_step, size = size_of(type);
    size_t count = width == 1 ? tile.last : LANES, starts[MAX_WIDTH];
    UNROLL
    for (size_t v = 0; v < width; v++)
        starts[v] = v * LANES - (v > 0 && v + 1 == width ? LANES - tile.last : 0);
    NO_UNROLL
    for (size_t p = problem->a.columns; p > 0;
         p--, tile.a += problem->a.column_step, tile.b += problem->b.column_step * size) {
        UNROLL
        for (size_t v = 0; v < width; v++)
            b_row[v] = load_some_as(type, tile.b + starts[v] * size, count);
        /* The same part of the next item's B. */
        UNROLL
        for (size_t at = 0; at < width * LANES * size; at += LINE_BYTES)
            __builtin_prefetch(tile.b + problem->b_stride * size + at, 0, INTO_L2);
        add_outer_product(sums, rows, width, tile.a, lda, b_row);
    }
    real alpha = (real)problem->c.alpha, beta = (real)problem->c.beta;
    UNROLL
    for (size_t i = 0; i < rows * width; i++) {
        real *to = tile.c + i / width * ldc + starts[i % width];
        sums[i] *= alpha;
        if (beta != 0)
            sums[i] = MULTIPLY_ADD(broadcast(beta), load_some_as(REAL, to, count), sums[i]);
    }
    /* Only now, since vectors may overlap, and a load would wait for a masked store near it. */
    UNROLL
    for (size_t i = 0; i < rows * width; i++)
        store_some_as(REAL, tile.c + i / width * ldc + starts[i % width], sums[i], count);
}

static INLINE void multiply_small_columns(ktune_dtype type, const product *problem, small_tile tile,
                                          size_t width)
{
    size_t left = problem->a.rows;
    UNROLL
    for (size_t halvings = 0; halvings < 4; halvings++) {
        size_t rows = (width == 1 ? BUSY_SUMS : PLAIN_ROWS) >> halvings;
        for (; rows > 0 && left >= rows; left -= rows) {
            multiply_small_tile(type, problem, tile, rows, width);
            tile.a += rows * problem->a.row_step;
            tile.c += rows * problem->c.row_step;
        }
    }
}

static INLINE void multiply_small_as(ktune_dtype type, product problem)
{
    for (size_t item = 0; item < problem.batch; item++) {
        product one = product_in_batch(&problem, item);
        for (size_t column = 0, width; column < problem.b.rows; column += width * LANES) {
            width = next_width(LANES, problem.b.rows - column);
            small_tile tile = {(const real *)one.a.data, one.b.data + column * size_of(type),
                               (real *)one.c.data + column,
                               min_u64(problem.b.rows - column - (width - 1) * LANES, LANES)};
            if (width == 1)
                multiply_small_columns(type, &problem, tile, 1);
            else if (width == 2)
                multiply_small_columns(type, &problem, tile, 2);
            else
                multiply_small_columns(type, &problem, tile, 3);
        }
    }
}

static TARGET void multiply_small(const product *problem)
{
    FOR_TYPE(problem->b.type, multiply_small_as, *problem);
}

static INLINE void dot_pairs_as(ktune_dtype type, real *out_sums, matrix a, matrix b)
{
    enum { CHAINS = 4 };
    size_t size = size_of(type), whole = a.columns - a.columns % LANES;
    for (size_t row = 0; row < a.rows;
         row++, a.data += a.row_step * size, b.data += b.row_step * size) {
        vector sums[CHAINS] = {0};
        size_t p = 0;
        for (; p + CHAINS * LANES <= whole; p += CHAINS * LANES) {
            UNROLL
            for (size_t i = 0; i < CHAINS; i++)
                sums[i] = MULTIPLY_ADD(load_as(type, a.data + (p + i * LANES) * size),
                                       load_as(type, b.data + (p + i * LANES) * size), sums[i]);
        }
        vector sum = p ? sums[0] + sums[1] + (sums[2] + sums[3]) : broadcast(0);
        for (; p < whole; p += LANES)
            sum = MULTIPLY_ADD(load_as(type, a.data + p * size), load_as(type, b.data + p * size),
                               sum);
        if (p < a.columns)
            sum += load_some_as(type, a.data + p * size, a.columns - p) *
                   load_some_as(type, b.data + p * size, a.columns - p);
        out_sums[row] = sum_lanes(sum);
    }
}

static TARGET void dot_pairs(void *out_sums, const matrix *a, const matrix *b)
{
    FOR_TYPE(a->type, dot_pairs_as, out_sums, *a, *b);
}
