/* Each lane keeps its best key and where that was. The lanes share a row, or each has a column. */
#include "generated/argmax_args.h"
#include "kernels/common/cpu/jobs.h"
#include "kernels/common/cpu/shuffle.h"

#if REAL_BITS == 32

typedef VECTOR_OF(int32_t, VECTOR_BYTES) integers;

typedef struct leaders {
    integers keys, indices;
} leaders;

/* Keys are in the numbers' order, with one for both zeros. Lanes past `count` have the least. */
static INLINE void consider(ktune_dtype type, leaders *best, bool last, const char *from,
                            bits indices, size_t count)
{
    integers number = (integers)load_some_as(type, from, count), size = number & INT32_MAX;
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
    consider(type, best, last, row + i * size_of(type), LANE_INDICES + (uint32_t)i, count);
}

static INLINE int32_t search_row(ktune_dtype type, bool last, const char *row, size_t n)
{
    leaders best = no_leaders();
    FOR_VECTORS(n, along_row, type, &best, last, row);
    size_t winner = 0;
    for (size_t lane = 1; lane < min_u64(LANES, n); lane++)
        if (best.keys[lane] == best.keys[winner]
                ? (best.indices[lane] > best.indices[winner]) == last
                : best.keys[lane] > best.keys[winner])
            winner = lane;
    return best.indices[winner];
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
            consider(type, &best, last, x + i * inner * size_of(type), (bits){0} + (uint32_t)i,
                     count);
        memcpy(y + line, &best.indices, count * sizeof *y);
    }
}

#endif

EXPORT_SPANS(ARGMAX, argmax_spans, search);
