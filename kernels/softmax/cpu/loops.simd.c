/* The jobs of softmax. Whole rows are read from memory once, and take one exponential for each
 * term; other lines take two. */
#include "kernels/softmax/cpu/loops.h"

#include "kernels/softmax/cpu/sweep.h"

/* ---- Rows ---- */

static sweep sweep_of(const softmax_work *work, size_t terms)
{
    size_t starts = (uintptr_t)work->y | work->tiles.n * size_of(work->type);
    bool is_aligned = starts % (LANES * size_of(work->type)) == 0;
    return (sweep){work->type, terms, work->own, .bypass = work->bypass && is_aligned};
}

static TARGET void whole_rows(const void *data, size_t job)
{
    const softmax_work *work = data;
    size_t first = job * work->job_rows, end = min_u64(first + work->job_rows, work->tiles.outer);
    size_t pitch = work->tiles.n * size_of(work->type);
    sweep rows = sweep_of(work, work->tiles.n);
    for (size_t row = first; row < end + 2; row++) {
        rows.current = rows.next;
        rows.next = row < end ? work->x + row * pitch : NULL;
        rows.done = row >= first + 2 ? work->y + (row - 2) * pitch : NULL;
        rows.top = rows.next_top;
        rows.scale = inverse(rows.sum);
        run_sweep(&rows);
    }
    end_streams();
}

static void measure_row(const softmax_work *work, const tile *tile, real *out_top, real *out_sum)
{
    sweep row = sweep_of(work, tile->terms);
    row.next = work->x + tile->first * size_of(work->type);
    run_sweep(&row);
    *out_top = row.top = row.next_top;
    row.current = row.next;
    row.next = NULL;
    run_sweep(&row);
    *out_sum = row.sum;
}

static void normalize_row(const softmax_work *work, const tile *tile, real top, real scale)
{
    sweep row = sweep_of(work, tile->terms);
    row.current = work->x + tile->first * size_of(work->type);
    row.top = top;
    run_sweep(&row);
    row.current = NULL;
    row.done = work->y + tile->first * size_of(work->type);
    row.scale = scale;
    run_sweep(&row);
}

/* ---- Columns ---- */

typedef enum stage { FIND_TOPS, ADD_UP, WRITE } stage;

/* Takes `count` vectors of one row of a tile, or one vector of fewer lanes. The tops and the sums
 * are padded to whole vectors, and WRITE takes the sums' inverses. */
static INLINE void pass_vectors(stage stage, ktune_dtype type, const char *x, char *y, size_t count,
                                size_t lanes, real *tops, real *sums)
{
    const size_t bytes = LANES * size_of(type);
    vector terms[GROUP];
    FOR_GROUP(i, count) {
        terms[i] = lanes < LANES ? load_some_as(type, x, lanes) : load_as(type, x + i * bytes);
        if (stage == FIND_TOPS)
            store(tops + i * LANES, greater(terms[i], load(tops + i * LANES)));
        terms[i] -= load(tops + i * LANES);
    }
    if (stage == FIND_TOPS)
        return;
    exponentiate(terms, count);
    FOR_GROUP(i, count) {
        if (stage == ADD_UP)
            store(sums + i * LANES, load(sums + i * LANES) + terms[i]);
        else if (lanes < LANES)
            store_some_as(type, y, terms[i] * load(sums), lanes);
        else
            store_as(type, y + i * bytes, terms[i] * load(sums + i * LANES));
    }
}

static INLINE void pass_columns(stage stage, const softmax_work *work, const tile *tile, real *tops,
                                real *sums)
{
    ktune_dtype type = size_of(REAL) == 4 && work->type == KTUNE_F16 ? KTUNE_F16 : REAL;
    const size_t lines = tile->lines, size = size_of(type), pitch = work->tiles.inner * size;
    for (size_t term = 0; term < tile->terms; term++) {
        size_t start = tile->first * size + term * pitch, i = 0;
        const char *x = work->x + start;
        char *y = work->y + start;
        for (; i + GROUP_LANES <= lines; i += GROUP_LANES) {
            for (size_t at = 0; at < GROUP_LANES * size; at += LINE_BYTES) {
                __builtin_prefetch(x + pitch + i * size + at);
                if (stage == WRITE)
                    __builtin_prefetch(y + pitch + i * size + at, true);
            }
            pass_vectors(stage, type, x + i * size, y + i * size, GROUP, LANES, tops + i, sums + i);
        }
        for (; i < lines; i += LANES)
            pass_vectors(stage, type, x + i * size, y + i * size, 1, min_u64(LANES, lines - i),
                         tops + i, sums + i);
    }
}

/* A thread's own memory holds a tile's tops, and then its sums. */
static real *own_sums(const softmax_work *work)
{
    return (real *)work->own + round_up(work->tiles.width, LANES);
}

static TARGET void measure_columns(const softmax_work *work, const tile *tile)
{
    real *tops = work->own, *sums = own_sums(work);
    for (size_t i = 0; i < tile->lines; i += LANES) {
        store(tops + i, broadcast(LEAST));
        store(sums + i, broadcast(0));
    }
    pass_columns(FIND_TOPS, work, tile, tops, sums);
    pass_columns(ADD_UP, work, tile, tops, sums);
}

static TARGET void normalize_columns(const softmax_work *work, const tile *tile)
{
    real *sums = own_sums(work);
    for (size_t i = 0; i < tile->lines; i++)
        sums[i] = inverse(sums[i]);
    pass_columns(WRITE, work, tile, work->own, sums);
}

static void whole_columns(const void *data, size_t job)
{
    const softmax_work *work = data;
    for (size_t at = first_tile(&work->tiles, job); at < first_tile(&work->tiles, job + 1); at++) {
        tile tile = tile_at(&work->tiles, at);
        measure_columns(work, &tile);
        normalize_columns(work, &tile);
    }
}

/* ---- Lines of several slices ---- */

static void measure_slices(const void *data, size_t job)
{
    const softmax_work *work = data;
    for (size_t at = first_tile(&work->tiles, job); at < first_tile(&work->tiles, job + 1); at++) {
        tile tile = tile_at(&work->tiles, at);
        real *tops = (real *)work->slice_tops + tile.result;
        real *sums = (real *)work->slice_sums + tile.result;
        if (work->tiles.inner == 1) {
            measure_row(work, &tile, tops, sums);
        } else {
            measure_columns(work, &tile);
            memcpy(tops, work->own, tile.lines * sizeof *tops);
            memcpy(sums, own_sums(work), tile.lines * sizeof *sums);
        }
    }
}

static void merge_slices(const void *data, size_t strip)
{
    const softmax_work *work = data;
    size_t step = work->tiles.inner, end = work->tiles.slices * step;
    tile first = tile_at(&work->tiles, strip * work->tiles.slices);
    for (size_t line = first.result; line < first.result + first.lines; line++) {
        real *tops = (real *)work->slice_tops + line, *sums = (real *)work->slice_sums + line;
        real top = LEAST;
        long double sum = 0;
        for (size_t at = 0; at < end; at += step)
            top = tops[at] > top ? tops[at] : top;
        for (size_t at = 0; at < end; at += step)
            sum += sums[at] * exp((double)tops[at] - top);
        *tops = top;
        *sums = (real)sum;
    }
}

static TARGET void normalize_slices(const void *data, size_t job)
{
    const softmax_work *work = data;
    for (size_t at = first_tile(&work->tiles, job); at < first_tile(&work->tiles, job + 1); at++) {
        tile tile = tile_at(&work->tiles, at);
        size_t merged = tile.result - tile.slice * work->tiles.inner;
        const real *tops = (real *)work->slice_tops + merged;
        const real *sums = (real *)work->slice_sums + merged;
        if (work->tiles.inner == 1) {
            normalize_row(work, &tile, *tops, inverse(*sums));
        } else {
            memcpy(work->own, tops, tile.lines * sizeof *tops);
            memcpy(own_sums(work), sums, tile.lines * sizeof *sums);
            normalize_columns(work, &tile);
        }
    }
    end_streams();
}

const softmax_loops SIMD_NAME(softmax_kernels) = {whole_rows, whole_columns, measure_slices,
                                                  merge_slices, normalize_slices};
