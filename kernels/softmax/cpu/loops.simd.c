/* The jobs of softmax. Whole rows and short lines are read from memory once, and take one
 * exponential for each term; other lines take two. */
#include "kernels/softmax/cpu/loops.h"

#include "kernels/softmax/cpu/short.h"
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
        terms[i] = lanes < LANES ? load_rest(type, x, lanes) : load_as(type, x + i * bytes);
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

static INLINE void pass_columns_as(ktune_dtype type, stage stage, const softmax_work *work,
                                   const tile *tile, real *tops, real *sums)
{
    const size_t size = size_of(type), pitch = work->tiles.inner * size;
    for (size_t term = 0; term < tile->terms; term += work->fold) {
        size_t lines = tile->lines * min_u64(work->fold, tile->terms - term);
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

static INLINE void pass_columns(stage stage, const softmax_work *work, const tile *tile, real *tops,
                                real *sums)
{
    FOR_TYPE(work->type, pass_columns_as, stage, work, tile, tops, sums);
}

/* A thread's own memory holds a tile's tops, and then its sums. */
static real *own_sums(const softmax_work *work)
{
    return (real *)work->own + round_up(work->tiles.width * work->fold, LANES);
}

/* Gives each of the rows that are folded into one the values of the first. */
static void unfold(const softmax_work *work, const tile *tile, real *values)
{
    for (size_t i = tile->lines; i < tile->lines * work->fold; i++)
        values[i] = values[i - tile->lines];
}

static TARGET void measure_columns(const softmax_work *work, const tile *tile)
{
    real *tops = work->own, *sums = own_sums(work);
    size_t lines = tile->lines, all = lines * work->fold;
    for (size_t i = 0; i < all; i += LANES) {
        store(tops + i, broadcast(LEAST));
        store(sums + i, broadcast(0));
    }
    pass_columns(FIND_TOPS, work, tile, tops, sums);
    for (size_t i = all - lines; i-- > 0;)
        tops[i] = tops[i + lines] > tops[i] ? tops[i + lines] : tops[i];
    unfold(work, tile, tops);
    pass_columns(ADD_UP, work, tile, tops, sums);
    for (size_t i = all - lines; i-- > 0;)
        sums[i] += sums[i + lines];
}

static TARGET void normalize_columns(const softmax_work *work, const tile *tile)
{
    real *sums = own_sums(work);
    for (size_t i = 0; i < tile->lines; i++)
        sums[i] = inverse(sums[i]);
    unfold(work, tile, work->own);
    unfold(work, tile, sums);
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

/* ---- Short lines ---- */

static void short_lines(const void *data, size_t job)
{
    const softmax_work *work = data;
    size_t count = work->tiles.outer * divide_up(work->tiles.inner, LANES);
    normalize_short(
        work->type,
        (strands){work->x, work->y, work->tiles.n, work->tiles.inner, .kept = work->own},
        count * job / work->short_jobs, count * (job + 1) / work->short_jobs);
}

/* Some small matrices are transposed, so that their lines become the columns of one. */
static void small_matrices(const void *data, size_t job)
{
    const softmax_work *work = data;
    size_t each = work->tiles.n * work->tiles.inner, bytes = each * size_of(work->type);
    size_t end = min_u64((job + 1) * work->job_rows, work->tiles.outer),
           most = SMALL_TERMS / each / 16 * 16;
    for (size_t first = job * work->job_rows; first < end; first += most) {
        size_t count = min_u64(most, end - first);
        real *terms = work->own;
        copy_reals(work->kernels, terms, count,
                   transposed(row_major(work->x + first * bytes, work->type, count, each, each)));
        strands columns = {(char *)terms, (char *)terms, work->tiles.n, work->tiles.inner * count,
                           .kept = terms + SMALL_TERMS};
        normalize_short(REAL, columns, 0, divide_up(columns.inner, LANES));
        finish_transposed(
            work->kernels,
            (output){work->y + first * bytes, .type = work->type, .row_step = each, .alpha = 1},
            transposed(row_major(terms, REAL, each, count, count)));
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

const softmax_loops SIMD_NAME(softmax_kernels) = {whole_rows,      whole_columns,  short_lines,
                                                  small_matrices,  measure_slices, merge_slices,
                                                  normalize_slices};
