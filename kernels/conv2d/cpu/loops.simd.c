/* The conv_loops of one instruction set and one real type. */
#include "kernels/conv2d/cpu/loops.h"

#include "kernels/common/cpu/product/tiles.h"

static INLINE void sum_runs(shifted_sum work, size_t vectors)
{
    const real *weights = work.weights;
    for (size_t start = 0; start < work.count; start += vectors * LANES) {
        vector sums[RUN_BYTES / LINE_BYTES];
        UNROLL
        for (size_t v = 0; v < vectors; v++)
            sums[v] = broadcast(*(const real *)work.first);
        for (size_t term = 0; term < work.terms; term++) {
            const real *run = (const real *)work.source + work.offsets[term] + start;
            UNROLL
            for (size_t v = 0; v < vectors; v++)
                sums[v] = MULTIPLY_ADD(load(run + v * LANES), broadcast(weights[term]), sums[v]);
        }
        UNROLL
        for (size_t v = 0; v < vectors; v++)
            store((real *)work.sums + start + v * LANES, sums[v]);
    }
}

static TARGET void sum_short_runs(const shifted_sum *work)
{
    sum_runs(*work, 4);
}

static TARGET void sum_long_runs(const shifted_sum *work)
{
    sum_runs(*work, 8);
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

const conv_loops SIMD_NAME(conv2d_loops) = {
    {sum_short_runs, sum_long_runs}, sum_windows, sum_channels, transform_inputs, transform_sums};
