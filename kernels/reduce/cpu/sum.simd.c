/* The sums of tiles. */
#include "kernels/reduce/cpu/sum.h"

#include "kernels/common/cpu/shuffle.h"

enum {
    STREAMS = 4,           /* runs that are read at once, since memory is faster for several */
    LONGEST_RUN = 1024,    /* which keeps chains of roundings short */
    SHORT_ROW = 8 * LANES, /* up to which adding a row's lanes costs as much as reading it */
    AHEAD_BYTES = 1024     /* of the prefetches, which cross pages as the hardware's do not */
};

/* The last `count` terms of a row, in any lanes. They are fewer than a vector. */
static INLINE vector load_last(ktune_dtype type, const char *row, size_t terms, size_t count)
{
    if (terms < LANES)
        return load_some_as(type, row, count);
    return splice(broadcast(0), LANES - count,
                  load_as(type, row + (terms - LANES) * size_of(type)));
}

/* Adds STREAMS runs of terms, each `pitch` bytes from the last, to sums that are `step` apart. */
static INLINE void add_runs(ktune_dtype type, const char *x, size_t terms, size_t pitch, real *sums,
                            size_t step)
{
    const size_t size = size_of(type);
    vector added[STREAMS] = {0};
    size_t i = 0;
    for (; i + LANES <= terms; i += LANES) {
        UNROLL
        for (size_t run = 0; run < STREAMS; run++) {
            __builtin_prefetch(x + run * pitch + i * size + AHEAD_BYTES);
            added[run] += load_as(type, x + run * pitch + i * size);
        }
    }
    UNROLL
    for (size_t run = 0; run < STREAMS; run++) {
        if (i < terms)
            added[run] += load_last(type, x + run * pitch, terms, terms - i);
        sums[run * step] += sum_lanes(added[run]);
    }
}

static INLINE real sum_lone_row(ktune_dtype type, const char *x, size_t terms)
{
    const size_t size = size_of(type), part = terms / STREAMS;
    real sums[STREAMS] = {0}, rest = 0;
    for (size_t first = 0; first < part; first += LONGEST_RUN)
        add_runs(type, x + first * size, min_u64(LONGEST_RUN, part - first), part * size, sums, 1);
    for (size_t i = STREAMS * part; i < terms; i++)
        rest += load_one_as(type, x + i * size);
    return (sums[0] + sums[1]) + (sums[2] + sums[3]) + rest;
}

/* The sums of LANES rows that follow each other. */
static INLINE vector sum_short_rows(ktune_dtype type, const char *x, size_t terms)
{
    const size_t pitch = terms * size_of(type), rest = terms % LANES;
    vector added[LANES];
    UNROLL
    for (size_t row = 0; row < LANES; row++)
        added[row] = rest ? load_last(type, x + row * pitch, terms, rest) : broadcast(0);
    for (size_t i = 0; i + LANES <= terms; i += LANES) {
        UNROLL
        for (size_t row = 0; row < LANES; row++)
            added[row] += load_as(type, x + row * pitch + i * size_of(type));
    }
    for (size_t byte = 0; byte < LANES * pitch; byte += LINE_BYTES)
        __builtin_prefetch(x + LANES * pitch + AHEAD_BYTES + byte);
    return sum_each(added);
}

/* The streams are rows from each part of the tile, as far as it has enough. */
static INLINE void sum_rows(ktune_dtype type, const char *x, const tile *tile, real *sums)
{
    const size_t size = size_of(type), terms = tile->terms, apart = tile->lines / STREAMS;
    for (size_t row = 0; row < apart; row++)
        for (size_t first = 0; first < terms; first += LONGEST_RUN)
            add_runs(type, x + (row * terms + first) * size, min_u64(LONGEST_RUN, terms - first),
                     apart * terms * size, sums + row, apart);
    for (size_t row = STREAMS * apart; row < tile->lines; row++)
        sums[row] = sum_lone_row(type, x + row * terms * size, terms);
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
#if defined(LOAD_BYTES)
    if (i + 1 < columns && columns * size % MASK_BYTES == 0) {
        vector added = load_some_as(type, x + i * size, columns - i);
        UNROLL
        for (size_t row = 1; row < rows; row++)
            added += load_some_as(type, x + row * pitch + i * size, columns - i);
        store(sums + i, load(sums + i) + added);
        return;
    }
#endif
    for (; i < columns; i++) {
        real added = load_one_as(type, x + i * size);
        UNROLL
        for (size_t row = 1; row < rows; row++)
            added += load_one_as(type, x + row * pitch + i * size);
        sums[i] += added;
    }
}

static INLINE void sum_columns(ktune_dtype type, const char *x, size_t pitch, const tile *tile,
                               real *sums)
{
    size_t row = 0;
    for (; row + STREAMS <= tile->terms; row += STREAMS)
        add_rows(type, x + row * pitch, pitch, STREAMS, tile->lines, sums);
    for (; row < tile->terms; row++)
        add_rows(type, x + row * pitch, pitch, 1, tile->lines, sums);
}

static INLINE void sum_tile(ktune_dtype type, const sum_pass *pass, const tile *tile, real *sums)
{
    if (tile->terms == 0)
        return;
    const char *x = pass->x + tile->first * size_of(type);
    if (pass->tiles.inner == 1 && tile->terms <= SHORT_ROW && tile->lines >= LANES)
        for (size_t next = 0; next < tile->lines; next += LANES) {
            size_t row = min_u64(next, tile->lines - LANES);
            store(sums + row,
                  sum_short_rows(type, x + row * tile->terms * size_of(type), tile->terms));
        }
    else if (pass->tiles.inner == 1)
        sum_rows(type, x, tile, sums);
    else
        sum_columns(type, x, pass->tiles.inner * size_of(type), tile, sums);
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
        memset(sums, 0, round_up(tile.lines, LANES) * sizeof *sums);
        FOR_TYPE(pass->x_type, sum_tile, pass, &tile, sums);
        store_sums(pass, &tile, sums);
    }
}

const sum_loops SIMD_NAME(reduce_loops) = {REAL, run_job};
