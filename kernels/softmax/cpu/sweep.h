/* The three stages of softmax, on three rows at once, so that the arithmetic runs while memory is
 * read and written. */
#pragma once

#include <math.h>

#include "backends/support/numbers.h"
#include "kernels/softmax/cpu/exponential.h"

enum {
    BLOCK = 256 * LANES, /* terms that are added apart, which keeps chains of roundings short */
    AHEAD_BYTES = 2048   /* of the prefetches, which cross pages as the hardware's do not */
};

/* A stage whose row is NULL is left out. */
typedef struct sweep {
    ktune_dtype type;
    size_t terms;
    real *kept; /* exponentials, padded to whole vectors */

    const char *next; /* its top is found */
    real next_top;

    const char *current; /* its exponentials are kept, and added up */
    real top, sum;

    char *done; /* it receives those that were kept before, times the scale */
    real scale;
    bool bypass;
} sweep;

static INLINE vector load_masked(ktune_dtype type, const char *from, size_t count)
{
    vector lanes;
    UNROLL
    for (size_t lane = 0; lane < LANES; lane++)
        lanes[lane] = (real)lane;
    return (vector)CHOOSE(lanes < (real)count, (bits)load_some_as(type, from, count),
                          (bits)broadcast(-INFINITY));
}

/* `is_full` promises all three stages, and spares the loop their tests. */
static INLINE void sweep_as(ktune_dtype type, bool is_full, sweep *out)
{
    const sweep rows = *out;
    const size_t size = size_of(type), whole = rows.terms / LANES * LANES;
    vector tops = broadcast(LEAST), total = {0};
    for (size_t first = 0; first < whole; first += BLOCK) {
        vector sums = {0};
        for (size_t i = first, end = min_u64(first + BLOCK, whole); i < end; i += LANES) {
            if (is_full || rows.next) {
                __builtin_prefetch(rows.next + i * size + AHEAD_BYTES);
                tops = greater(load_as(type, rows.next + i * size), tops);
            }
            if ((is_full || rows.done) && rows.bypass)
                stream_as(type, rows.done + i * size, load(rows.kept + i) * rows.scale);
            else if (is_full || rows.done)
                store_as(type, rows.done + i * size, load(rows.kept + i) * rows.scale);
            if (is_full || rows.current) {
                vector power = exponential(load_as(type, rows.current + i * size) - rows.top);
                store(rows.kept + i, power);
                sums += power;
            }
        }
        total += sums;
    }

    size_t rest = rows.terms - whole;
    if (rest > 0 && rows.next)
        tops = greater(load_masked(type, rows.next + whole * size, rest), tops);
    if (rest > 0 && rows.done)
        store_some_as(type, rows.done + whole * size, load(rows.kept + whole) * rows.scale, rest);
    if (rest > 0 && rows.current) {
        vector power = exponential(load_masked(type, rows.current + whole * size, rest) - rows.top);
        store(rows.kept + whole, power);
        total += power;
    }

    real top = tops[0];
    UNROLL
    for (size_t lane = 1; lane < LANES; lane++)
        top = tops[lane] > top ? tops[lane] : top;
    out->next_top = top;
    out->sum = sum_lanes(total);
}

static TARGET void run_sweep(sweep *rows)
{
    bool is_f16 = REAL == KTUNE_F32 && rows->type == KTUNE_F16;
    if (!rows->next || !rows->current || !rows->done)
        sweep_as(is_f16 ? KTUNE_F16 : REAL, false, rows);
    else if (is_f16)
        sweep_as(KTUNE_F16, true, rows);
    else
        sweep_as(REAL, true, rows);
}
