/* Pools rows of Y. The lanes have a pixel's channels where those come last, and else neighbouring
 * windows. */
#include <math.h>

#include "generated/pool_args.h"
#include "kernels/common/cpu/exponential.h"
#include "kernels/common/cpu/jobs.h"
#include "kernels/common/cpu/shuffle.h"

#if REAL_BITS == 32

/* A window's taps along one axis that are within the image, and how many a mean counts. */
typedef struct taps {
    ptrdiff_t first, count, counted;
} taps;

typedef struct row {
    const char *x;
    char *y;
    bool counts_padding;
    ptrdiff_t x_count, start,
        row_step; /* in elements: all of X, the first tap row, and to the next */
    ptrdiff_t c, w, s, stride, dilation, pad, pad_right;
    taps down, across;
} row;

static INLINE taps find_taps(ptrdiff_t start, ptrdiff_t count, ptrdiff_t dilation, ptrdiff_t size,
                             ptrdiff_t padded)
{
    taps found = {start, count};
    for (; found.count > 0 && found.first < 0; found.count--)
        found.first += dilation;
    while (found.count > 0 && found.first + (found.count - 1) * dilation >= size)
        found.count--;
    while (padded && count > 0 && start + (count - 1) * dilation >= padded)
        count--;
    found.counted = padded ? count : found.count;
    return found;
}

/* `greater` keeps a NaN that it already has. */
static INLINE vector join(bool is_mean, vector known, vector next)
{
    // NOLINTNEXTLINE(misc-redundant-expression): only a NaN differs from itself
    return is_mean ? known + next : (vector)((bits)greater(next, known) | (bits)(next != next));
}

static INLINE void pool_channels(ktune_dtype type, const row *row, bool is_mean, size_t channel,
                                 size_t count)
{
    ptrdiff_t size = (ptrdiff_t)size_of(type),
              corner = row->start + row->across.first * row->c + (ptrdiff_t)channel;
    vector none = broadcast(is_mean ? 0 : -INFINITY), result = none;
    for (ptrdiff_t i = 0; i < row->down.count; i++, corner += row->row_step) {
        vector part = none;
        for (ptrdiff_t j = 0; j < row->across.count; j++)
            part = join(
                is_mean, part,
                load_some_as(type, row->x + (corner + j * row->dilation * row->c) * size, count));
        result = join(is_mean, result, part);
    }
    if (is_mean)
        result /= (real)max_u64((uint64_t)(row->down.counted * row->across.counted), 1);
    store_some_as(type, row->y + channel * size_of(type), result, count);
}

/* Elements that are `stride` apart. Lanes that are not wanted may hold any element of X. */
static INLINE vector load_apart(ktune_dtype type, const row *row, ptrdiff_t at, bits wanted)
{
    ptrdiff_t size = (ptrdiff_t)size_of(type);
    if (row->stride <= 2 && at >= 0 && at + row->stride * LANES <= row->x_count) {
        vector first = load_as(type, row->x + at * size);
        return row->stride == 1 ? first
                                : even_lanes(first, load_as(type, row->x + (at + LANES) * size));
    }
    vector elements = {0};
    NO_UNROLL
    for (ptrdiff_t lane = 0; lane < LANES; lane++)
        if (wanted[lane])
            elements[lane] = load_one_as(type, row->x + (at + lane * row->stride) * size);
    return elements;
}

static INLINE void pool_windows(ktune_dtype type, const row *row, bool is_mean, size_t first,
                                size_t count)
{
    vector none = broadcast(is_mean ? 0 : -INFINITY), result = none, counted = {0};
    bits is_real = (bits)(LANE_INDICES < (uint32_t)count);
    for (ptrdiff_t j = 0; j < row->s; j++) {
        ptrdiff_t left = (ptrdiff_t)first * row->stride + j * row->dilation - row->pad;
        bits columns = LANE_INDICES * (uint32_t)row->stride + (uint32_t)left;
        bits is_inside = is_real & (bits)(columns < (uint32_t)row->w);
        bits is_padded =
            (bits)(columns + (uint32_t)row->pad < (uint32_t)(row->pad + row->w + row->pad_right));
        vector part = none;
        for (ptrdiff_t i = 0; i < row->down.count; i++)
            part = join(is_mean, part,
                        load_apart(type, row, row->start + i * row->row_step + left, is_inside));
        result = join(is_mean, result, (vector)CHOOSE(is_inside, (bits)part, (bits)none));
        counted += (vector)((row->counts_padding ? is_padded : is_inside) & (bits)broadcast(1));
    }
    if (is_mean)
        result /= greater(counted * (real)row->down.counted, broadcast(1));
    store_some_as(type, row->y + first * size_of(type), result, count);
}

/* Windows of two columns that lie side by side within the image. */
static INLINE void pool_pairs(ktune_dtype type, const row *row, bool is_mean, size_t first,
                              size_t count)
{
    ptrdiff_t size = (ptrdiff_t)size_of(type), at = row->start + 2 * (ptrdiff_t)first;
    vector left = broadcast(is_mean ? 0 : -INFINITY), right = left;
    for (ptrdiff_t i = 0; i < row->down.count; i++, at += row->row_step) {
        bool has_room = at + 2 * (ptrdiff_t)LANES <= row->x_count;
        size_t some = min_u64(2 * count, LANES);
        const char *from = row->x + at * size;
        left = join(is_mean, left, has_room ? load_as(type, from) : load_some_as(type, from, some));
        from += (ptrdiff_t)(has_room ? LANES : some) * size;
        right = join(is_mean, right,
                     has_room ? load_as(type, from) : load_some_as(type, from, 2 * count - some));
    }
    vector result = join(is_mean, even_lanes(left, right), SHUFFLED(left, right, EVERY_OTHER, 1));
    if (is_mean)
        result /= (real)max_u64(2 * (uint64_t)row->down.counted, 1);
    store_some_as(type, row->y + first * size_of(type), result, count);
}

static INLINE void pool_row(ktune_dtype type, row *row, bool is_mean, size_t q)
{
    if (row->c == 1 && row->s == 2 && row->stride == 2 && row->dilation == 1 && row->pad == 0 &&
        2 * (ptrdiff_t)q <= row->w) {
        FOR_VECTORS(q, pool_pairs, type, row, is_mean);
        return;
    }
    if (row->c == 1) {
        FOR_VECTORS(q, pool_windows, type, row, is_mean);
        return;
    }
    for (ptrdiff_t i = 0; i < (ptrdiff_t)q; i++, row->y += (size_t)row->c * size_of(type)) {
        row->across = find_taps(i * row->stride - row->pad, row->s, row->dilation, row->w,
                                row->counts_padding ? row->w + row->pad_right : 0);
        FOR_VECTORS((size_t)row->c, pool_channels, type, row, is_mean);
    }
}

#define ARG(name) ((ptrdiff_t)args[POOL_##name].u32)

static INLINE void pool_rows(ktune_dtype type, const launch_arg *args, size_t first, size_t end)
{
    row row = {element_at(&args[POOL_X], type, 0),
               .counts_padding = ARG(COUNTS_PADDING),
               .x_count = ARG(N) * ARG(C) * ARG(H) * ARG(W),
               .c = ARG(CHANNELS_LAST) ? ARG(C) : 1,
               .w = ARG(W),
               .s = ARG(S),
               .stride = ARG(STRIDE_W),
               .dilation = ARG(DILATION_W),
               .pad = ARG(PAD_W),
               .pad_right = ARG(PAD_RIGHT)};
    row.row_step = ARG(DILATION_H) * row.w * row.c;
    ptrdiff_t plane = (ptrdiff_t)first / ARG(P), p = (ptrdiff_t)first % ARG(P);
    for (ptrdiff_t line = (ptrdiff_t)first; line < (ptrdiff_t)end; line++, p++) {
        if (p == ARG(P)) {
            p = 0;
            plane++;
        }
        row.down = find_taps(p * ARG(STRIDE_H) - ARG(PAD_H), ARG(R), ARG(DILATION_H), ARG(H),
                             row.counts_padding ? ARG(H) + ARG(PAD_BOTTOM) : 0);
        row.start = (plane * ARG(H) + row.down.first) * row.w * row.c;
        row.y = element_at(&args[POOL_Y], type, (size_t)(line * ARG(Q) * row.c));
        if (ARG(IS_MEAN))
            pool_row(type, &row, true, args[POOL_Q].u32);
        else
            pool_row(type, &row, false, args[POOL_Q].u32);
    }
}

#endif

EXPORT_SPANS(POOL, pool_spans, pool_rows);
