/* The tile kernels, as inline functions of their shape: `rows` by `width` vectors.
 *
 * A tile's sums stay in registers. Each step of k loads one row of B as vectors, and multiplies it
 * by each element of one column of A. */
#pragma once

#include "kernels/common/cpu/product/micro_kernels.h"
#include "kernels/common/cpu/vector.h"

/* PACKED_TILES gives X(rows, vectors) for each shape of a packed tile, whose sums take up to three
 * quarters of the registers. PREFETCH_B is 1 where the hardware is too slow to stream B from L2. */
#if defined(SIMD_AVX512)
#define PACKED_TILES(X) \
    X(12, 2)            \
    X(8, 3)             \
    X(6, 4)
#define PLAIN_ROWS 8
#define PREFETCH_B 1
#elif defined(SIMD_AVX2)
#define PACKED_TILES(X) \
    X(6, 2)             \
    X(4, 3)
#define PLAIN_ROWS 4
#define PREFETCH_B 1
#elif defined(SIMD_NEON)
#define PACKED_TILES(X) \
    X(8, 3)             \
    X(6, 4)
#define PLAIN_ROWS 8
#define PREFETCH_B 0
#else
#define PACKED_TILES(X) \
    X(4, 2)             \
    X(6, 2)
#define PLAIN_ROWS 4
#define PREFETCH_B 0
#endif

enum {
    MAX_SUMS = MAX_TILE_BYTES / LINE_BYTES,
    MAX_WIDTH = 4,
    BUSY_SUMS = 8, /* keep two units with a latency of 4 cycles at work */
    LINE_REALS = LINE_BYTES / sizeof(real),
    B_STEPS_AHEAD = 6
};

static INLINE void clear_sums(vector *sums, size_t count)
{
    UNROLL
    for (size_t i = 0; i < count; i++)
        sums[i] = broadcast(0);
}

static INLINE void load_b_row(vector *out_row, size_t width, const real *b, size_t ldb)
{
    UNROLL
    for (size_t v = 0; v < width; v++) {
        out_row[v] = load(b + v * LANES);
        if (PREFETCH_B && v * LANES % LINE_REALS == 0 && width * LANES >= LINE_REALS)
            __builtin_prefetch(b + B_STEPS_AHEAD * ldb + v * LANES, 0, INTO_L1);
    }
}

static INLINE void add_outer_product(vector *sums, size_t rows, size_t width, const real *a,
                                     size_t lda, const vector *b_row)
{
    UNROLL
    for (size_t row = 0; row < rows; row++) {
        vector a_element = broadcast(a[row * lda]);
        UNROLL
        for (size_t v = 0; v < width; v++)
            sums[row * width + v] = MULTIPLY_ADD(a_element, b_row[v], sums[row * width + v]);
    }
}

static INLINE void multiply_step(vector *sums, size_t rows, size_t width, const real *a, size_t lda,
                                 const real *b, size_t ldb)
{
    vector b_row[MAX_WIDTH];
    load_b_row(b_row, width, b, ldb);
    add_outer_product(sums, rows, width, a, lda, b_row);
}

static INLINE void prefetch_c_row(const real *c, size_t columns)
{
    UNROLL
    for (size_t column = 0; column < columns; column += LINE_REALS)
        __builtin_prefetch(c + column, 1, INTO_L1);
    __builtin_prefetch(c + columns - 1, 1, INTO_L1);
}

static INLINE void update_c(const vector *sums, size_t rows, size_t width, real *c, size_t ldc,
                            real alpha, real beta, bool reads_c)
{
    UNROLL
    for (size_t row = 0; row < rows; row++) {
        UNROLL
        for (size_t v = 0; v < width; v++) {
            real *to = c + row * ldc + v * LANES;
            vector result = alpha * sums[row * width + v];
            if (reads_c)
                result = MULTIPLY_ADD(broadcast(beta), load(to), result);
            store(to, result);
        }
    }
}

static INLINE void update_packed(const packed_tile *tile, size_t rows, size_t width)
{
    vector sums[MAX_SUMS];
    clear_sums(sums, rows * width);
    size_t columns = width * LANES;
    const real *a = tile->a, *b = tile->b;
    real *c = tile->c;
    for (size_t turn = 0; turn < tile->depth / PACKED_TURN; turn++) {
        /* A row of C every other turn: all at once, they would stall the loads of B. */
        if (turn / 2 < rows && turn % 2 == 0)
            prefetch_c_row(c + turn / 2 * tile->ldc, columns);
        __builtin_prefetch(tile->upcoming + turn * LINE_BYTES, 0, INTO_L2);
        UNROLL
        for (size_t step = 0; step < PACKED_TURN; step++, a += rows, b += columns)
            multiply_step(sums, rows, width, a, 1, b, columns);
    }
    for (size_t step = 0; step < tile->depth % PACKED_TURN; step++, a += rows, b += columns)
        multiply_step(sums, rows, width, a, 1, b, columns);
    if (tile->beta != 0)
        update_c(sums, rows, width, c, tile->ldc, (real)tile->alpha, (real)tile->beta, true);
    else
        update_c(sums, rows, width, c, tile->ldc, (real)tile->alpha, 0, false);
}

/* Unrolled steps would need more addresses than x86 has registers. A tile with too few sums to hide
 * a multiply-add's latency keeps a second set, for every other step. */
static INLINE void update_plain(plain_tile *tile, size_t rows, size_t width)
{
    vector sums[MAX_SUMS], others[MAX_SUMS];
    bool alternates = rows * width < BUSY_SUMS;
    clear_sums(sums, rows * width);
    clear_sums(others, rows * width);
    size_t lda = tile->lda, ldb = tile->ldb;
    const real *a = tile->a, *b = tile->b;
    real *c = tile->c;
    for (size_t p = 0, row = 0; p < tile->depth; row += 2) {
        if (row < rows) {
            prefetch_c_row(c + row * tile->ldc, width * LANES);
            prefetch_c_row(c + (row + 1) * tile->ldc, width * LANES);
        }
        look_ahead(&tile->upcoming);
        size_t end = min_u64(p + PLAIN_TURN, tile->depth);
        for (; alternates && p + 2 <= end; p += 2, b += 2 * ldb) {
            multiply_step(sums, rows, width, a + p, lda, b, ldb);
            multiply_step(others, rows, width, a + p + 1, lda, b + ldb, ldb);
        }
        NO_UNROLL
        for (; p < end; p++, b += ldb)
            multiply_step(sums, rows, width, a + p, lda, b, ldb);
    }
    UNROLL
    for (size_t i = 0; i < rows * width; i++)
        sums[i] = alternates ? sums[i] + others[i] : sums[i];
    if (tile->accumulate)
        update_c(sums, rows, width, c, tile->ldc, 1, 1, true);
    else
        update_c(sums, rows, width, c, tile->ldc, 1, 0, false);
}
