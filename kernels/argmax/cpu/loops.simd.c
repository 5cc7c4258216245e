/* Each lane keeps its best key and where that was. The lanes share a row, or each has a column. */
#include <math.h>

#include "generated/argmax_args.h"
#include "kernels/common/cpu/exponential.h"
#include "kernels/common/cpu/jobs.h"
#include "kernels/common/cpu/shuffle.h"

#if REAL_BITS == 32

enum { BLOCK = 8 * GROUP_LANES };

typedef VECTOR_OF(int32_t, VECTOR_BYTES) integers;

typedef struct leaders {
    integers keys, indices;
} leaders;

/* Keys are in the numbers' order, with one for both zeros. Lanes past `count` have the least. */
static INLINE void consider(leaders *best, bool last, vector values, bits indices, size_t count)
{
    integers number = (integers)values, size = number & INT32_MAX;
    integers keys = (integers)CHOOSE(size > 0x7F800000, INT32_MAX,
                                     (bits)((size ^ number >> 31) - (number >> 31)));
    if (count < LANES)
        keys = (integers)CHOOSE(LANE_INDICES < (uint32_t)count, (bits)keys, 0x80000001U);
    integers wins = keys > best->keys - (int32_t)last;
    best->keys = (integers)CHOOSE(wins, (bits)keys, (bits)best->keys);
    best->indices = (integers)CHOOSE(wins, indices, (bits)best->indices);
}

static INLINE leaders no_leaders(void)
{
    return (leaders){(integers){0} - INT32_MAX};
}

static INLINE void along_row(ktune_dtype type, leaders *best, bool last, const char *row, size_t i,
                             size_t count)
{
    consider(best, last, load_some_as(type, row + i * size_of(type), count),
             LANE_INDICES + (uint32_t)i, count);
}

static INLINE integers greater_integers(integers a, integers b)
{
    return (integers)CHOOSE(a > b, (bits)a, (bits)b);
}

/* The first index is the greatest, with its bits flipped. */
static INLINE int32_t best_index(leaders best, bool last)
{
    int32_t flip = last ? 0 : INT32_MAX;
    integers top = best.keys;
    FOLD_LANES(top, greater_integers);
    integers places = (best.indices ^ flip) & (best.keys == top);
    FOLD_LANES(places, greater_integers);
    return places[0] ^ flip;
}

/* Where the block with the winner begins. Maxima are cheaper than keys. The last block overlaps
 * the one before it. */
static INLINE size_t find_block(ktune_dtype type, bool last, const char *row, size_t n)
{
    leaders best = no_leaders();
    for (size_t next = 0; next < n; next += BLOCK) {
        size_t start = min_u64(next, n - BLOCK);
        vector tops[GROUP];
        FOR_GROUP(v, GROUP)
            tops[v] = broadcast(-INFINITY);
        for (size_t i = start; i < start + BLOCK; i += GROUP_LANES) {
            FOR_GROUP(v, GROUP)
                tops[v] =
                    greater_or_nan(tops[v], load_as(type, row + (i + v * LANES) * size_of(type)));
        }
        FOR_GROUP(v, GROUP - 1)
            tops[0] = greater_or_nan(tops[0], tops[v + 1]);
        consider(&best, last, tops[0], (bits){0} + (uint32_t)start, LANES);
    }
    return (size_t)best_index(best, last);
}

static INLINE int32_t search_row(ktune_dtype type, bool last, const char *row, size_t n)
{
    bool is_long = n >= 3 * (size_t)BLOCK;
    size_t start = is_long ? find_block(type, last, row, n) : 0, count = is_long ? BLOCK : n;
    leaders best = no_leaders();
    FOR_VECTORS(count, along_row, type, &best, last, row + start * size_of(type));
    return (int32_t)start + best_index(best, last);
}

static INLINE void search(ktune_dtype type, const launch_arg *args, size_t first, size_t end)
{
    int32_t *y = host_pointer(args[ARGMAX_Y].buffer);
    size_t n = args[ARGMAX_N].u32, inner = args[ARGMAX_INNER].u32;
    bool last = args[ARGMAX_LAST].u32;
    for (size_t line = first, count; line < end; line += count) {
        const char *x = element_at(&args[ARGMAX_X], type, line / inner * n * inner + line % inner);
        count = min_u64(min_u64(LANES, end - line), inner - line % inner);
        if (inner == 1) {
            y[line] = search_row(type, last, x, n);
            continue;
        }
        leaders best = no_leaders();
        for (size_t i = 0; i < n; i++)
            consider(&best, last, load_some_as(type, x + i * inner * size_of(type), count),
                     (bits){0} + (uint32_t)i, count);
        memcpy(y + line, &best.indices, count * sizeof *y);
    }
}

#endif

EXPORT_SPANS(ARGMAX, argmax_spans, search);
