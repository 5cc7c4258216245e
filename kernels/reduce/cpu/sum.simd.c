/* The sums of tiles. */
#include "kernels/reduce/cpu/sum.h"

#include "kernels/cpu/vector.h"

enum {
    CHAINS = 4,        /* vectors of a row, or rows of a strip, that are added at once */
    AHEAD_BYTES = 2048 /* of a row's prefetches, which cross pages as the hardware's do not */
};

static INLINE real sum_row(ktune_dtype type, const char *row, size_t terms)
{
    const size_t size = size_of(type);
    vector sums[CHAINS] = {0};
    size_t i = 0;
    for (; i + (size_t)CHAINS * LANES <= terms; i += (size_t)CHAINS * LANES) {
        UNROLL
        for (size_t chain = 0; chain < CHAINS; chain++) {
            const char *from = row + (i + chain * LANES) * size;
            if (chain * LANES * size % LINE_BYTES == 0)
                __builtin_prefetch(from + AHEAD_BYTES);
            sums[chain] += load_as(type, from);
        }
    }
    for (; i + LANES <= terms; i += LANES)
        sums[0] += load_as(type, row + i * size);
    real rest = 0;
    for (; i < terms; i++)
        rest += load_one_as(type, row + i * size);
    return sum_lanes((sums[0] + sums[1]) + (sums[2] + sums[3])) + rest;
}

static INLINE void add_rows(ktune_dtype type, const char *x, size_t pitch, size_t rows,
                            size_t columns, real *sums)
{
    const size_t size = size_of(type);
    size_t i = 0;
    for (; i + LANES <= columns; i += LANES) {
        vector added = load_as(type, x + i * size);
        UNROLL
        for (size_t row = 1; row < rows; row++)
            added += load_as(type, x + row * pitch + i * size);
        store(sums + i, load(sums + i) + added);
    }
    for (; i < columns; i++) {
        real added = load_one_as(type, x + i * size);
        UNROLL
        for (size_t row = 1; row < rows; row++)
            added += load_one_as(type, x + row * pitch + i * size);
        sums[i] += added;
    }
}

static INLINE void sum_tile(ktune_dtype type, const sum_pass *pass, const tile *tile, real *sums)
{
    const char *x = pass->x + tile->first * size_of(type);
    if (pass->tiles.inner == 1) {
        for (size_t row = 0; row < tile->lines; row++)
            sums[row] = sum_row(type, x + row * pass->tiles.n * size_of(type), tile->terms);
        return;
    }
    size_t pitch = pass->tiles.inner * size_of(type), row = 0;
    memset(sums, 0, tile->lines * sizeof *sums);
    for (; row + CHAINS <= tile->terms; row += CHAINS)
        add_rows(type, x + row * pitch, pitch, CHAINS, tile->lines, sums);
    for (; row < tile->terms; row++)
        add_rows(type, x + row * pitch, pitch, 1, tile->lines, sums);
}

static INLINE void store_sums(const sum_pass *pass, const tile *tile, const real *sums)
{
    ktune_dtype type = pass->y_type;
    char *y = pass->y + tile->result * size_of(type);
    real divisor = (real)pass->divisor;
    size_t i = 0, rest = tile->lines % LANES;
    for (; i + LANES <= tile->lines; i += LANES)
        store_as(type, y + i * size_of(type), load(sums + i) / divisor);
    if (rest > 0)
        store_some_as(type, y + i * size_of(type), load_some_as(REAL, sums + i, rest) / divisor,
                      rest);
}

static TARGET void run_job(const void *data, size_t job)
{
    const sum_pass *pass = data;
    real sums[MAX_TILE_LINES];
    for (size_t at = first_tile(&pass->tiles, job); at < first_tile(&pass->tiles, job + 1); at++) {
        tile tile = tile_at(&pass->tiles, at);
        if (tile.terms == 0)
            memset(sums, 0, tile.lines * sizeof *sums);
        else if (REAL == KTUNE_F32 && pass->x_type == KTUNE_F16)
            sum_tile(KTUNE_F16, pass, &tile, sums);
        else
            sum_tile(REAL, pass, &tile, sums);
        store_sums(pass, &tile, sums);
    }
}

const sum_loops SIMD_NAME(reduce_loops) = {REAL, run_job};
