/* The conv_loops of one instruction set and one real type. */
#include "kernels/conv2d/cpu/loops.h"

#include "kernels/common/cpu/product/tiles.h"
#include "kernels/common/cpu/shuffle.h"
#include "kernels/common/epilogue/cpu.h"

static INLINE void sum_runs(shifted_sum work, size_t filters, size_t vectors)
{
    const real *weights = work.weights;
    for (size_t start = 0; start < work.count; start += vectors * LANES) {
        vector sums[MAX_SUMS], elements[RUN_BYTES / LINE_BYTES];
        UNROLL
        for (size_t i = 0; i < filters * vectors; i++)
            sums[i] = broadcast(((const real *)work.first)[i / vectors]);
        for (size_t term = 0; term < work.terms; term++) {
            const real *run = (const real *)work.source + work.offsets[term] + start;
            UNROLL
            for (size_t v = 0; v < vectors; v++)
                elements[v] = load(run + v * LANES);
            add_outer_product(sums, filters, vectors, weights + term, work.terms, elements);
        }
        UNROLL
        for (size_t i = 0; i < filters * vectors; i++)
            store((real *)work.sums + i / vectors * work.sums_step + start + i % vectors * LANES,
                  sums[i]);
    }
}

static TARGET void sum_shared(const shifted_sum *work)
{
    sum_runs(*work, SHARING_FILTERS, PLAIN_VECTORS);
}

static TARGET void sum_short_runs(const shifted_sum *work)
{
    sum_runs(*work, 1, 4);
}

static TARGET void sum_long_runs(const shifted_sum *work)
{
    sum_runs(*work, 1, 8);
}

#define LATER_LANE(i, by) ((i) + (by))

/* The lanes' places in their plane and their row, which are exact as reals. */
typedef struct plane_cursor {
    vector pixel, column;
    real step; /* of the column, from one vector to the next */
} plane_cursor;

/* What the pixels of a vector, with those above and below, give to the results on their right, at
 * their own place, and on their left. */
static INLINE void sum_columns(ktune_dtype type, const char *x, size_t width, real last_row,
                               plane_cursor at, const vector *weights, vector *sums)
{
    real row = (real)(int)width;
    vector above =
        (vector)((bits)load_as(type, x - width * size_of(type)) & (bits)(at.pixel >= row));
    vector below =
        (vector)((bits)load_as(type, x + width * size_of(type)) & (bits)(at.pixel < last_row));
    UNROLL
    for (size_t v = 0; v < 3; v++)
        sums[v] = MULTIPLY_ADD(below, weights[6 + v],
                               MULTIPLY_ADD(above, weights[v], load_as(type, x) * weights[3 + v]));
    sums[0] = (vector)((bits)sums[0] & (bits)(at.column != row - 1));
    sums[2] = (vector)((bits)sums[2] & (bits)(at.column != 0));
}

/* Loads across cache lines are slow, so a tap's shift along the row is applied to its sums. With a
 * stride, every other result is kept. */
static INLINE void sum_plane_run(ktune_dtype type, size_t stride, const plane_sums *work,
                                 const char *x, real *to, plane_cursor at, const vector *weights)
{
    size_t width = work->width, plane = work->height * width;
    size_t left = stride == 1 ? plane : width, results = stride == 1 ? plane : work->out_width;
    real row = (real)(int)width, last_row = (real)(int)(plane - width);
    size_t kept = stride == 1 ? LANES : LANES / 2;
    vector before = {0}, own[3], next[3];
    sum_columns(type, x, width, last_row, at, weights, own);
    for (;; left -= LANES, results -= kept, to += kept) {
        next[0] = next[1] = next[2] = (vector){0};
        if (left > LANES) {
            at.pixel += (real)LANES;
            at.column += at.step;
            at.column -= (vector)((bits)(at.column >= row) & (bits)broadcast(row));
            sum_columns(type, x += LANES * size_of(type), width, last_row, at, weights, next);
        }
        vector total =
            (own[1] + weights[PLANE_TAPS]) + (SHUFFLED(before, own[0], LATER_LANE, LANES - 1) +
                                              SHUFFLED(own[2], next[2], LATER_LANE, 1));
        if (stride > 1)
            total = work->first ? SHUFFLED(total, total, EVERY_OTHER, 1) : even_lanes(total, total);
        total = work->relu ? activate(KTUNE_ACTIVATION_RELU, total) : total;
        if (results <= kept) {
            store_some_as(REAL, to, total, results);
            return;
        }
        memcpy(to, &total, kept * sizeof(real));
        before = own[0];
        memcpy(own, next, sizeof own);
    }
}

/* With no stride, a plane is one long run. */
static INLINE void sum_planes_as(ktune_dtype type, plane_sums work)
{
    plane_cursor start = {0};
    size_t column = 0;
    for (size_t lane = 0; lane < LANES; lane++, column = column + 1 < work.width ? column + 1 : 0) {
        start.pixel[lane] = (real)(int)lane;
        start.column[lane] = (real)(int)column;
    }
    start.step = (real)(int)column;
    for (size_t index = 0; index < work.planes; index++) {
        const char *x = (const char *)work.x + index * work.height * work.width * size_of(type);
        real *to = (real *)work.sums + index * work.out_height * work.out_width;
        vector weights[PLANE_TAPS + 1]; /* and the bias */
        UNROLL
        for (size_t tap = 0; tap < PLANE_TAPS; tap++)
            weights[tap] = broadcast(((const real *)work.weights)[index * PLANE_TAPS + tap]);
        weights[PLANE_TAPS] = broadcast(work.bias ? ((const real *)work.bias)[index] : 0);
        if (work.stride == 1)
            sum_plane_run(type, 1, &work, x, to, start, weights);
        for (size_t row = 0; work.stride > 1 && row < work.out_height; row++) {
            size_t pixel = (2 * row + work.first) * work.width;
            plane_cursor at = {start.pixel + (real)(int)pixel, start.column, start.step};
            sum_plane_run(type, 2, &work, x + pixel * size_of(type), to + row * work.out_width, at,
                          weights);
        }
    }
}

static TARGET void sum_planes(const plane_sums *work)
{
    FOR_TYPE(work->type, sum_planes_as, *work);
}

/* The empty statement keeps GCC from adding their common base at every step, and from holding them
 * where registers are short. */
static INLINE void find_windows(const window_sums *work, size_t pixel, size_t rows, size_t lane,
                                const real **out_windows)
{
    UNROLL
    for (size_t row = 0; row < rows; row++) {
        out_windows[row] = (const real *)work->patch + work->starts[pixel + row] + lane;
        __asm__ volatile("" : "+r"(out_windows[row]) : : "memory");
    }
}

static INLINE void load_prepared(vector *out_row, size_t width, const real *panel,
                                 const ptrdiff_t *apart)
{
    UNROLL
    for (size_t v = 0; v < width; v++) {
        const char *from = (const char *)panel + (v ? apart[v] : 0);
        out_row[v] = load(from);
        if (PREFETCH_B)
            __builtin_prefetch(from + (size_t)B_STEPS_AHEAD * LINE_BYTES, 0, INTO_L1);
    }
}

static INLINE void sum_window_tiles(window_sums *work, size_t rows, size_t width, bool is_prepared)
{
    const ptrdiff_t apart[PLAIN_VECTORS] = {0, work->vector_bytes[1], work->vector_bytes[2]};
    for (size_t pixel = 0; pixel < work->pixels; pixel += rows) {
        const real *windows[PLAIN_ROWS], *panel = work->panel;
        vector sums[MAX_SUMS], weights[PLAIN_VECTORS];
        clear_sums(sums, rows * width);
        UNROLL
        for (size_t row = 0; row < rows; row++)
            prefetch_c_row((real *)work->sums + (pixel + row) * work->sums_step, width * LANES);
        for (const uint32_t *offset = work->offsets, *last = offset + work->terms; offset < last;) {
            look_ahead(&work->upcoming);
            find_windows(work, pixel, rows, 0, windows);
            const uint32_t *end = offset + min_u64(WINDOW_TURN, (size_t)(last - offset));
            NO_UNROLL
            for (; offset < end; offset++, panel += is_prepared ? PANEL_ROWS : width * LANES) {
                if (is_prepared)
                    load_prepared(weights, width, panel, apart);
                else
                    load_b_row(weights, width, panel, width * LANES);
                UNROLL
                for (size_t row = 0; row < rows; row++)
                    add_outer_product(sums + row * width, 1, width, windows[row] + *offset, 0,
                                      weights);
            }
        }
        size_t step = work->sums_step, first_step = work->first_step;
        const real *first = (const real *)work->first + pixel * first_step;
        real *to = (real *)work->sums + pixel * step;
        UNROLL
        for (size_t i = 0; i < rows * width; i++)
            store(to + i / width * step + i % width * LANES,
                  sums[i] + load(first + i / width * first_step + i % width * LANES));
    }
}

/* Many networks have images whose sides are multiples of 7. */
static INLINE void sum_windows_of(window_sums *work, bool is_prepared)
{
    if (work->vectors == 1)
        sum_window_tiles(work, PLAIN_ROWS, 1, is_prepared);
    else if (work->vectors == 2)
        sum_window_tiles(work, PLAIN_ROWS, 2, is_prepared);
    else if (PLAIN_ROWS == 8 && round_up(work->pixels, 7) < round_up(work->pixels, 8))
        sum_window_tiles(work, PLAIN_ROWS - 1, 3, is_prepared);
    else
        sum_window_tiles(work, PLAIN_ROWS, 3, is_prepared);
}

static TARGET void sum_windows(window_sums *work)
{
    if (REAL_BITS == 32 && work->is_prepared)
        sum_windows_of(work, true);
    else
        sum_windows_of(work, false);
}

static INLINE void sum_channel_tile(window_sums work, size_t pixel, size_t lane, size_t width)
{
    const real *windows[PLAIN_ROWS], *panel = (const real *)work.panel + lane;
    vector sums[MAX_SUMS];
    find_windows(&work, pixel, PLAIN_ROWS, lane, windows);
    UNROLL
    for (size_t i = 0; i < PLAIN_ROWS * width; i++)
        sums[i] = load((const real *)work.first + lane + i % width * LANES);
    NO_UNROLL
    for (size_t term = 0; term < work.terms; term++, panel += work.vectors * LANES) {
        UNROLL
        for (size_t i = 0; i < PLAIN_ROWS * width; i++)
            sums[i] =
                MULTIPLY_ADD(load(windows[i / width] + work.offsets[term] + i % width * LANES),
                             load(panel + i % width * LANES), sums[i]);
    }
    UNROLL
    for (size_t i = 0; i < PLAIN_ROWS * width; i++)
        store((real *)work.sums + (pixel + i / width) * work.sums_step + lane + i % width * LANES,
              sums[i]);
}

static TARGET void sum_channels(const window_sums *given)
{
    window_sums work = *given;
    for (size_t pixel = 0; pixel < work.pixels; pixel += PLAIN_ROWS) {
        for (size_t v = 0; v + 2 <= work.vectors; v += 2)
            sum_channel_tile(work, pixel, v * LANES, 2);
        if (work.vectors % 2)
            sum_channel_tile(work, pixel, (work.vectors - 1) * LANES, 1);
    }
}

/* Lavin and Gray's B, in place. */
static INLINE void mix_inputs(vector *d, size_t step)
{
    vector second = d[step], third = d[2 * step];
    d[0] -= third;
    d[step] = second + third;
    d[2 * step] = third - second;
    d[3 * step] = second - d[3 * step];
}

static TARGET void transform_inputs(const winograd_tile *given)
{
    winograd_tile tile = *given;
    for (size_t lane = 0; lane < tile.count; lane += LANES) {
        vector d[WINOGRAD_TAPS];
        UNROLL
        for (size_t i = 0; i < WINOGRAD_TAPS; i++)
            d[i] = load((real *)tile.pixels + tile.rows[i / WINOGRAD_SIDE] +
                        tile.columns[i % WINOGRAD_SIDE] + lane);
        UNROLL
        for (size_t i = 0; i < WINOGRAD_SIDE; i++)
            mix_inputs(d + i * WINOGRAD_SIDE, 1);
        UNROLL
        for (size_t i = 0; i < WINOGRAD_SIDE; i++)
            mix_inputs(d + i, WINOGRAD_SIDE);
        UNROLL
        for (size_t i = 0; i < WINOGRAD_TAPS; i++)
            store((real *)tile.transformed + i * tile.step + lane, d[i]);
    }
}

/* Their A, into the first two. */
static INLINE void mix_sums(vector *m, size_t step)
{
    m[0] += m[step] + m[2 * step];
    m[step] -= m[2 * step] + m[3 * step];
}

static TARGET void transform_sums(const winograd_tile *given)
{
    winograd_tile tile = *given;
    for (size_t lane = 0; lane < tile.count; lane += LANES) {
        vector m[WINOGRAD_TAPS];
        UNROLL
        for (size_t i = 0; i < WINOGRAD_TAPS; i++)
            m[i] = load((real *)tile.transformed + i * tile.step + lane);
        UNROLL
        for (size_t i = 0; i < WINOGRAD_SIDE; i++)
            mix_sums(m + i * WINOGRAD_SIDE, 1);
        mix_sums(m, WINOGRAD_SIDE);
        mix_sums(m + 1, WINOGRAD_SIDE);
        UNROLL
        for (size_t i = 0; i < 4; i++) {
            size_t row = 1 - i / 2, column = 1 - i % 2;
            store((real *)tile.pixels + tile.rows[row] + tile.columns[column] + lane,
                  m[row * WINOGRAD_SIDE + column]);
        }
    }
}

const conv_loops SIMD_NAME(conv2d_loops) = {{sum_short_runs, sum_long_runs},
                                            sum_shared,
                                            sum_windows,
                                            sum_channels,
                                            transform_inputs,
                                            transform_sums,
                                            sum_planes};
