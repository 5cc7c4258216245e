/* A tile kernel, included once for each shape. Define TILE (the function's name), ROWS and COLUMNS
 * first, and what vector_template.h asks for.
 *
 * The tile's sums stay in registers. Each step of k loads one row of B's panel as vectors, and
 * multiplies it by each element of one column of A's panel. */
#include "kernels/gemm/cpu/vector_template.h"

#define VECTORS (COLUMNS / LANES)

_Static_assert(COLUMNS % LANES == 0, "a tile's row is whole vectors");
_Static_assert(ROWS >= STEPS_PER_TURN, "a tile prefetches no more than a panel of A");
_Static_assert(MAX_TILE_FLOATS >= ROWS * COLUMNS, "an edge tile must fit its buffer");

static INLINE void JOIN(TILE, step)(vector sums[ROWS][VECTORS], const float *a, const float *b)
{
    vector b_row[VECTORS];
    UNROLL
    for (size_t v = 0; v < VECTORS; v++) {
        b_row[v] = load(b + v * LANES);
        if (PREFETCH_B)
            __builtin_prefetch(b + v * LANES + PREFETCH_FLOATS, 0, INTO_L1);
    }
    UNROLL
    for (size_t row = 0; row < ROWS; row++) {
        vector a_element = BROADCAST(a[row]);
        UNROLL
        for (size_t v = 0; v < VECTORS; v++)
            sums[row][v] = MULTIPLY_ADD(a_element, b_row[v], sums[row][v]);
    }
}

static INLINE void JOIN(TILE, prefetch_row)(const float *c)
{
    UNROLL
    for (size_t column = 0; column < COLUMNS; column += LINE_FLOATS)
        __builtin_prefetch(c + column, 1, INTO_L1);
    __builtin_prefetch(c + COLUMNS - 1, 1, INTO_L1);
}

static INLINE void JOIN(TILE, finish)(vector sums[ROWS][VECTORS], const tile_update *tile)
{
    vector alpha = BROADCAST(tile->alpha);
    float beta = tile->beta;
    float *c = tile->c;
    size_t ldc = tile->ldc;
    UNROLL
    for (size_t row = 0; row < ROWS; row++) {
        UNROLL
        for (size_t v = 0; v < VECTORS; v++) {
            float *to = c + row * ldc + v * LANES;
            vector result = alpha * sums[row][v];
            if (beta != 0)
                result = MULTIPLY_ADD(BROADCAST(beta), load(to), result);
            store(to, result);
        }
    }
}

static TARGET void TILE(const tile_update *tile)
{
    vector sums[ROWS][VECTORS];
    UNROLL
    for (size_t row = 0; row < ROWS; row++) {
        UNROLL
        for (size_t v = 0; v < VECTORS; v++)
            sums[row][v] = BROADCAST(0);
    }

    const float *a = tile->a;
    const float *b = tile->b;
    for (size_t turn = 0; turn < tile->depth / STEPS_PER_TURN; turn++) {
        /* A row of C every other turn: all at once, they would stall the loads of B. */
        if (turn / 2 < ROWS && turn % 2 == 0)
            JOIN(TILE, prefetch_row)(tile->c + turn / 2 * tile->ldc);
        __builtin_prefetch(tile->upcoming + turn * LINE_FLOATS, 0, INTO_L2);
        UNROLL
        for (size_t step = 0; step < STEPS_PER_TURN; step++) {
            JOIN(TILE, step)(sums, a, b);
            a += ROWS;
            b += COLUMNS;
        }
    }
    for (size_t step = 0; step < tile->depth % STEPS_PER_TURN; step++)
        JOIN(TILE, step)(sums, a + step * ROWS, b + step * COLUMNS);
    JOIN(TILE, finish)(sums, tile);
}

#undef VECTORS
#undef TILE
#undef ROWS
#undef COLUMNS
