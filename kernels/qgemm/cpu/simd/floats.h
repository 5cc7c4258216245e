/* Products of a strip in f32. A tile keeps a vector of partial sums, along k, for each pair of a
 * row of W and a row of X. */
#pragma once

#include "kernels/qgemm/cpu/simd/codes.h"

enum { THIN_W_ROWS = 4 }; /* in a tile that has one or two rows of X */

/* A block has at least half a step, which is whole vectors. */
static INLINE const float *scale_of(const strip *w, size_t row, size_t p, size_t v)
{
    return &w->scales[row][(p + v * LANES / LEAST_BLOCK * LEAST_BLOCK) >> w->block_shift];
}

static INLINE vector scaled(code_kind kind, vector decoded, const float *scale)
{
    if (kind >= UINT4)
        return MULTIPLY_ADD(decoded, broadcast(*scale), broadcast(scale[MAX_STRIP_SCALES]));
    return decoded * *scale;
}

/* With one row of X, it is cheaper to scale a block's sum than its weights. */
static INLINE void add_step(code_kind kind, vector *sums, size_t x_rows, const vector *decoded,
                            const strip *w, size_t row, size_t p, const float *x, size_t x_step)
{
    if (x_rows == 1 && kind < UINT4 && w->block_shift > __builtin_ctz(LEAST_BLOCK)) {
        vector sum = decoded[0] * load(x);
        UNROLL
        for (size_t v = 1; v < STEP_VECTORS; v++)
            sum = MULTIPLY_ADD(decoded[v], load(x + v * LANES), sum);
        sums[0] = MULTIPLY_ADD(sum, broadcast(*scale_of(w, row, p, 0)), sums[0]);
        return;
    }
    UNROLL
    for (size_t v = 0; v < STEP_VECTORS; v++) {
        vector weights = scaled(kind, decoded[v], scale_of(w, row, p, v));
        UNROLL
        for (size_t i = 0; i < x_rows; i++)
            sums[i] = MULTIPLY_ADD(weights, load(x + i * x_step + v * LANES), sums[i]);
    }
}

static INLINE void add_float_tiles(code_kind kind, size_t w_rows, size_t x_rows, const strip *w,
                                   const float *x, size_t x_step, float (*to)[PATCH_W_ROWS])
{
    code_table table = table_of(w->values);
    for (size_t tile = 0; tile < tiles_in(w, w_rows); tile++) {
        vector sums[THIN_W_ROWS][TILE_X_ROWS] = {0};
        for (size_t p = 0; p < w->depth; p += STEP) {
            UNROLL
            for (size_t j = 0; j < w_rows; j++) {
                vector decoded[STEP_VECTORS];
                size_t row = row_of(tile, j, w_rows);
                const uint8_t *codes = w->codes[row] + p * width_of(kind) / 8;
                prefetch_beyond(codes, w->ahead);
                decode_step(kind, &table, codes, decoded);
                add_step(kind, sums[j], x_rows, decoded, w, row, p, x + p, x_step);
            }
        }
        UNROLL
        for (size_t pair = 0; pair < x_rows * w_rows; pair++) {
            size_t i = pair / w_rows, j = pair % w_rows;
            to[i][row_of(tile, j, w_rows)] += factor_of(kind) * sum_lanes(sums[j][i]);
        }
    }
}

static TARGET void add_floats(const strip *w, const float *x, size_t x_step, const piece *piece)
{
    size_t i = 0;
    for (; i + TILE_X_ROWS <= piece->x_rows; i += TILE_X_ROWS)
        FOR_ANY_KIND(w->type, add_float_tiles, TILE_W_ROWS, TILE_X_ROWS, w, x + i * x_step, x_step,
                     piece->sums + i);
    for (; i + 2 <= piece->x_rows; i += 2)
        FOR_ANY_KIND(w->type, add_float_tiles, THIN_W_ROWS, 2, w, x + i * x_step, x_step,
                     piece->sums + i);
    for (; i < piece->x_rows; i++)
        FOR_ANY_KIND(w->type, add_float_tiles, THIN_W_ROWS, 1, w, x + i * x_step, x_step,
                     piece->sums + i);
}

static INLINE void decode_as(code_kind kind, const strip *w, float *out_weights, size_t step)
{
    code_table table = table_of(w->values);
    for (size_t row = 0; row < w->rows; row++) {
        for (size_t p = 0; p < w->depth; p += STEP) {
            vector decoded[STEP_VECTORS];
            const uint8_t *codes = w->codes[row] + p * width_of(kind) / 8;
            prefetch_beyond(codes, w->ahead);
            decode_step(kind, &table, codes, decoded);
            UNROLL
            for (size_t v = 0; v < STEP_VECTORS; v++)
                store(out_weights + row * step + p + v * LANES,
                      scaled(kind, decoded[v] * factor_of(kind), scale_of(w, row, p, v)));
        }
    }
}

static TARGET void decode(const strip *w, float *out_weights, size_t step)
{
    FOR_ANY_KIND(w->type, decode_as, w, out_weights, step);
}
