/* Pools rows of Y. The lanes have a pixel's channels where those come last. Else they have
 * neighbouring windows, or the columns of one wide window. */
#include <math.h>

#include "generated/pool_args.h"
#include "kernels/common/cpu/exponential.h"
#include "kernels/common/cpu/jobs.h"
#include "kernels/common/cpu/lookahead.h"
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
    bool is_wide; /* whether a window's columns fill the lanes better than neighbouring windows */
    /* In elements: all of X; the first tap row; to the next; and what whole vectors read of one. */
    ptrdiff_t x_count, start, row_step, reach;
    ptrdiff_t below; /* the elements to the next row of windows */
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

static INLINE vector join(bool is_mean, vector known, vector next)
{
    return is_mean ? known + next : greater_or_nan(known, next);
}

static INLINE vector none(bool is_mean)
{
    return broadcast(is_mean ? 0 : -INFINITY);
}

/* Several whole vectors share the window's loops; or one has `count` lanes. The hardware does not
 * follow so many short runs, and so each load prefetches its like in the next row of windows. */
static INLINE void pool_channels(ktune_dtype type, const row *row, bool is_mean, size_t vectors,
                                 size_t channel, size_t count)
{
    ptrdiff_t size = (ptrdiff_t)size_of(type), step = row->dilation * row->c * size;
    ptrdiff_t corner = (row->start + row->across.first * row->c + (ptrdiff_t)channel) * size;
    vector results[GROUP], parts[GROUP];
    FOR_GROUP(v, vectors)
        results[v] = none(is_mean);
    for (ptrdiff_t i = 0; i < row->down.count; i++, corner += row->row_step * size) {
        FOR_GROUP(v, vectors)
            parts[v] = none(is_mean);
        for (ptrdiff_t j = 0; j < row->across.count; j++) {
            FOR_GROUP(v, vectors) {
                const char *from = row->x + corner + j * step + v * LANES * size_of(type);
                __builtin_prefetch(from + row->below * size, 0, INTO_L2);
                parts[v] = join(is_mean, parts[v], load_some_as(type, from, count));
            }
        }
        FOR_GROUP(v, vectors)
            results[v] = join(is_mean, results[v], parts[v]);
    }
    real counted = (real)max_u64((uint64_t)(row->down.counted * row->across.counted), 1);
    FOR_GROUP(v, vectors)
        store_some_as(type, row->y + (channel + v * LANES) * size_of(type),
                      is_mean ? results[v] / counted : results[v], count);
}

static INLINE void pool_pixel(ktune_dtype type, const row *row, bool is_mean)
{
    size_t channels = (size_t)row->c, first = 0;
    for (; first + GROUP_LANES <= channels; first += GROUP_LANES)
        pool_channels(type, row, is_mean, GROUP, first, LANES);
    if (first + 2 * LANES <= channels) {
        pool_channels(type, row, is_mean, 2, first, LANES);
        first += 2 * LANES;
    }
    if (first + LANES <= channels) {
        pool_channels(type, row, is_mean, 1, first, LANES);
        first += LANES;
    }
    if (first < channels)
        pool_channels(type, row, is_mean, 1, first, channels - first);
}

/* Joins `count` neighbouring columns down the window's rows. */
static INLINE vector join_down(ktune_dtype type, const row *row, bool is_mean, ptrdiff_t column,
                               size_t count)
{
    ptrdiff_t size = (ptrdiff_t)size_of(type), at = row->start + column;
    vector part = none(is_mean);
    for (ptrdiff_t i = 0; i < row->down.count; i++, at += row->row_step)
        part = join(is_mean, part, load_some_as(type, row->x + at * size, count));
    return part;
}

/* As that, for the columns of some lanes, which are a stride apart. */
static INLINE vector join_down_apart(ktune_dtype type, const row *row, bool is_mean,
                                     ptrdiff_t column, bits wanted)
{
    ptrdiff_t size = (ptrdiff_t)size_of(type), at = row->start + column;
    vector part = none(is_mean);
    for (ptrdiff_t i = 0; i < row->down.count; i++, at += row->row_step) {
        vector elements = {0};
        UNROLL
        for (ptrdiff_t lane = 0; lane < LANES; lane++)
            if (wanted[lane])
                elements[lane] = load_one_as(type, row->x + (at + lane * row->stride) * size);
        part = join(is_mean, part, elements);
    }
    return part;
}

/* What some neighbouring windows have so far. */
typedef struct windows {
    vector result, counted;
    bits columns; /* of the next taps, which wrap around below 0 */
    bool are_inside;
} windows;

static INLINE void add_taps(const row *row, bool is_mean, windows *some, vector part)
{
    if (!some->are_inside) {
        bits is_inside = (bits)(some->columns < (uint32_t)row->w);
        bits is_padded = (bits)(some->columns + (uint32_t)row->pad <
                                (uint32_t)(row->pad + row->w + row->pad_right));
        part = (vector)CHOOSE(is_inside, (bits)part, (bits)none(is_mean));
        some->counted -=
            (vector)(~(row->counts_padding ? is_padded : is_inside) & (bits)broadcast(1));
    }
    some->result = join(is_mean, some->result, part);
    some->columns += (uint32_t)row->dilation;
}

/* A `stride` of 1 or 2 reads whole vectors, which run into other rows of X. One of 0 reads single
 * elements. */
static INLINE void pool_windows(ktune_dtype type, const row *row, bool is_mean, int stride,
                                size_t first, size_t count)
{
    ptrdiff_t left = (ptrdiff_t)first * row->stride - row->pad, end = left + row->s * row->dilation;
    windows some = {none(is_mean), broadcast((real)row->s),
                    LANE_INDICES * (uint32_t)row->stride + (uint32_t)left,
                    left >= 0 &&
                        end - row->dilation + ((ptrdiff_t)count - 1) * row->stride < row->w};
    for (; left < end; left += row->dilation) {
        if (stride == 0) {
            bits wanted =
                (bits)((LANE_INDICES < (uint32_t)count) & (some.columns < (uint32_t)row->w));
            add_taps(row, is_mean, &some, join_down_apart(type, row, is_mean, left, wanted));
        } else if (stride == 1) {
            add_taps(row, is_mean, &some, join_down(type, row, is_mean, left, LANES));
        } else {
            vector a = none(is_mean), b = a;
            const char *from = row->x + (row->start + left) * (ptrdiff_t)size_of(type);
            for (ptrdiff_t i = 0; i < row->down.count;
                 i++, from += (size_t)row->row_step * size_of(type)) {
                a = join(is_mean, a, load_as(type, from));
                b = join(is_mean, b, load_as(type, from + LANES * size_of(type)));
            }
            add_taps(row, is_mean, &some, even_lanes(a, b));
            if (row->dilation == 1 && ++left < end)
                add_taps(row, is_mean, &some, SHUFFLED(a, b, EVERY_OTHER, 1));
        }
    }
    if (is_mean)
        some.result /= greater(some.counted * (real)row->down.counted, broadcast(1));
    store_some_as(type, row->y + first * size_of(type), some.result, count);
}

static INLINE void add_columns(ktune_dtype type, const row *row, bool is_mean, vector *result,
                               size_t first, size_t count)
{
    vector part = join_down(type, row, is_mean, row->across.first + (ptrdiff_t)first, count);
    *result = join(is_mean, *result,
                   (vector)CHOOSE(LANE_INDICES < (uint32_t)count, (bits)part, (bits)none(is_mean)));
}

/* One window, which has no gaps between its columns. */
static INLINE void pool_columns(ktune_dtype type, const row *row, bool is_mean)
{
    vector result = none(is_mean);
    FOR_VECTORS((size_t)row->across.count, add_columns, type, row, is_mean, &result);
    if (is_mean)
        result = broadcast(sum_lanes(result) /
                           (real)max_u64((uint64_t)(row->down.counted * row->across.counted), 1));
    else
        FOLD_LANES(result, greater_or_nan);
    store_some_as(type, row->y, result, 1);
}

static INLINE void pool_row(ktune_dtype type, row *row, bool is_mean, size_t q)
{
    if (row->c == 1 && !row->is_wide) {
        bool has_room =
            row->start >= row->pad &&
            row->start + (row->down.count - 1) * row->row_step + row->reach <= row->x_count;
        if (has_room && row->stride == 1)
            FOR_VECTORS(q, pool_windows, type, row, is_mean, 1);
        else if (has_room && row->stride == 2)
            FOR_VECTORS(q, pool_windows, type, row, is_mean, 2);
        else
            for (size_t first = 0; first < q; first += LANES)
                pool_windows(type, row, is_mean, 0, first, min_u64(LANES, q - first));
        return;
    }
    for (ptrdiff_t i = 0; i < (ptrdiff_t)q; i++, row->y += (size_t)row->c * size_of(type)) {
        row->across = find_taps(i * row->stride - row->pad, row->s, row->dilation, row->w,
                                row->counts_padding ? row->w + row->pad_right : 0);
        if (row->c == 1)
            pool_columns(type, row, is_mean);
        else
            pool_pixel(type, row, is_mean);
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
    row.below = ARG(STRIDE_H) * row.w * row.c;
    row.reach = (ARG(Q) + LANES) * row.stride + row.s * row.dilation;
    row.is_wide = row.dilation == 1 && row.s >= (row.stride > 2 ? 4 : 3 * ARG(Q));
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
