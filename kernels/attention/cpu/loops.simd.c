/* Attention over a block of keys at a time. Each row keeps its greatest score so far, its `top`,
 * and scales what it has summed whenever that rises. */
#include "kernels/attention/cpu/loops.h"

#include <math.h>

#include "kernels/common/cpu/exponential.h"
#include "kernels/common/cpu/product/product.h"
#include "kernels/common/cpu/shuffle.h"

#if REAL_BITS == 32

/* ---- Many rows. They lie in the lanes, so that no sum or maximum goes across a vector. ---- */

enum { VECTORS = LANES == 16 ? 4 : 2, BLOCK_ROWS = VECTORS * LANES, TILE = 6 };

typedef vector line[VECTORS]; /* an element for each row */

/* c[i] = factors c[i] + sum of a[i, p] b[p]. A tile that would overhang repeats the last i. */
static INLINE void multiply(line *c, const vector *factors, matrix a, line *b)
{
    for (size_t first = 0; first < a.rows; first += TILE) {
        const float *from[TILE];
        line sums[TILE];
        UNROLL
        for (size_t i = 0; i < TILE; i++) {
            size_t row = min_u64(first + i, a.rows - 1);
            from[i] = (const float *)a.data + row * a.row_step;
            FOR_GROUP(v, VECTORS)
                sums[i][v] = factors ? c[row][v] * factors[v] : broadcast(0);
        }
        for (size_t p = 0; p < a.columns; p++) {
            UNROLL
            for (size_t i = 0; i < TILE; i++) {
                FOR_GROUP(v, VECTORS)
                    sums[i][v] =
                        MULTIPLY_ADD(broadcast(from[i][p * a.column_step]), b[p][v], sums[i][v]);
            }
        }
        UNROLL
        for (size_t i = 0; i < TILE; i++) {
            FOR_GROUP(v, VECTORS)
                c[min_u64(first + i, a.rows - 1)][v] = sums[i][v];
        }
    }
}

static INLINE matrix as_floats(const job *job, matrix part, float *room)
{
    if (part.type == REAL)
        return part;
    job->kernels->copy(room, part.columns, &part);
    return row_major(room, REAL, part.rows, part.columns, part.columns);
}

/* Squares of LANES rows pass between their own rows in memory and the lanes. This adds `count`
 * elements of each row's query or mask, from `start` on, times a factor. */
static INLINE void add_turned(const job *job, bool masks, size_t start, size_t count, float factor,
                              line *lines)
{
    ktune_dtype type = job->keys.type;
    for (size_t v = 0; v < VECTORS; v++) {
        for (size_t first = 0; first < count; first += LANES) {
            vector square[LANES];
            size_t some = min_u64(LANES, count - first);
            NO_UNROLL
            for (size_t i = 0; i < LANES; i++) {
                const query_row *row = &job->rows[min_u64(v * LANES + i, job->row_count - 1)];
                square[i] = load_some_as(
                    type, (masks ? row->mask : row->query) + (start + first) * size_of(type), some);
            }
            transpose_vectors(square);
            for (size_t i = 0; i < some; i++)
                lines[first + i][v] += square[i] * factor;
        }
    }
}

/* The first row sees the fewest keys. */
static INLINE void hide_unseen(const job *job, const bits *seen, size_t start, size_t count,
                               line *scores)
{
    for (size_t key = max_u64(job->rows[0].seen, start); key < start + count; key++) {
        FOR_GROUP(v, VECTORS)
            scores[key - start][v] = (vector)CHOOSE(
                (uint32_t)key < seen[v], (bits)scores[key - start][v], (bits)broadcast(-INFINITY));
    }
}

/* Turns the scores into weights, and gives the factors for what came before. */
static INLINE void weigh(line *scores, size_t count, line tops, line totals, line out_factors)
{
    line raised;
    FOR_GROUP(v, VECTORS)
        raised[v] = tops[v];
    for (size_t key = 0; key < count; key++) {
        FOR_GROUP(v, VECTORS)
            raised[v] = greater(scores[key][v], raised[v]);
    }
    FOR_GROUP(v, VECTORS) {
        out_factors[v] = tops[v] - raised[v];
        tops[v] = raised[v];
    }
    exponentiate(out_factors, VECTORS);
    line added = {0};
    for (size_t key = 0; key < count; key++) {
        line weights;
        FOR_GROUP(v, VECTORS)
            weights[v] = scores[key][v] - raised[v];
        exponentiate(weights, VECTORS);
        FOR_GROUP(v, VECTORS)
            added[v] += scores[key][v] = weights[v];
    }
    FOR_GROUP(v, VECTORS)
        totals[v] = MULTIPLY_ADD(totals[v], out_factors[v], added[v]);
}

static INLINE void store_results(const job *job, line *sums, const line totals)
{
    ktune_dtype type = job->keys.type;
    for (size_t v = 0; v * LANES < job->row_count; v++) {
        vector inverses = (vector)CHOOSE(totals[v] == 0, 0, (bits)(1 / totals[v]));
        for (size_t first = 0, dv = job->values.columns; first < dv; first += LANES) {
            vector square[LANES];
            size_t count = min_u64(LANES, dv - first);
            for (size_t i = 0; i < LANES; i++)
                square[i] = sums[first + min_u64(i, count - 1)][v] * inverses;
            transpose_vectors(square);
            NO_UNROLL
            for (size_t i = 0; i < min_u64(LANES, job->row_count - v * LANES); i++)
                store_some_as(type, job->rows[v * LANES + i].y + first * size_of(type), square[i],
                              count);
        }
    }
}

static TARGET void attend_wide(const job *job)
{
    size_t d = job->keys.columns, dv = job->values.columns;
    line *queries = (line *)job->room, *sums = queries + d, *scores = sums + dv, tops, totals = {0},
         factors;
    float *room = (float *)(scores + job->block_keys);
    bits seen[VECTORS] = {0};
    for (size_t row = 0; row < job->row_count; row++)
        seen[row / LANES][row % LANES] = (uint32_t)job->rows[row].seen;
    memset(queries, 0, (d + dv) * sizeof *queries);
    add_turned(job, false, 0, d, job->scale, queries);
    FOR_GROUP(v, VECTORS)
        tops[v] = broadcast(LEAST);
    for (size_t start = job->begin, count; start < job->end; start += count) {
        count = min_u64(job->block_keys, job->end - start);
        multiply(scores, NULL, as_floats(job, rows_of(job->keys, start, count), room), queries);
        if (job->rows[0].mask)
            add_turned(job, true, start, count, 1, scores);
        hide_unseen(job, seen, start, count, scores);
        weigh(scores, count, tops, totals, factors);
        multiply(sums, factors,
                 transposed(as_floats(job, rows_of(job->values, start, count), room)), scores);
    }
    store_results(job, sums, totals);
}

/* ---- Few rows. The keys lie in the lanes, and the rows share each load of K and of V. ---- */

/* Turns a row's scores into weights, and scales what it has summed to their top. */
static INLINE void weigh_row(float *scores, size_t seen, size_t count, float *partial, size_t dv)
{
    for (size_t i = seen; i < round_up(count, GROUP_LANES); i++)
        scores[i] = -INFINITY;
    vector tops = broadcast(partial[dv]), added = {0};
    for (size_t i = 0; i < seen; i += LANES)
        tops = greater(load(scores + i), tops);
    float top = greatest_lane(tops), factor = top > partial[dv] ? expf(partial[dv] - top) : 1;
    for (size_t first = 0; first < count; first += GROUP_LANES) {
        vector weights[GROUP];
        FOR_GROUP(i, GROUP)
            weights[i] = load(scores + first + i * LANES) - top;
        exponentiate(weights, GROUP);
        FOR_GROUP(i, GROUP) {
            store(scores + first + i * LANES, weights[i]);
            added += weights[i];
        }
    }
    for (size_t i = 0; factor != 1 && i < dv; i++)
        partial[i] *= factor;
    partial[dv] = top;
    partial[dv + 1] = partial[dv + 1] * factor + sum_lanes(added);
}

static INLINE void add_block(const job *job, matrix queries, size_t start, float *scores,
                             output partial)
{
    size_t count = min_u64(job->block_keys, job->end - start), pitch = round_up(count, GROUP_LANES);
    matrix keys = rows_of(job->keys, start, count), values = rows_of(job->values, start, count);
    memset(scores, 0, queries.rows * pitch * sizeof *scores);
    for (size_t row = 0; row < queries.rows && job->rows[row].mask; row++) {
        matrix mask =
            row_major(job->rows[row].mask + start * size_of(keys.type), keys.type, 1, count, 0);
        job->kernels->copy(scores + row * pitch, 0, &mask);
    }
    if (queries.rows == 1)
        job->kernels->dot_rows(scores, &keys, queries.data);
    else
        job->kernels->dot_grid(scores, pitch, &keys, &queries);
    for (size_t row = 0; row < queries.rows; row++)
        weigh_row(scores + row * pitch, min_u64(max_u64(job->rows[row].seen, start) - start, count),
                  count, (float *)partial.data + row * partial.row_step, values.columns);
    if (queries.rows == 1)
        job->kernels->add_rows(partial.data, &values, scores);
    else
        job->kernels->multiply_small(&(product){row_major(scores, REAL, queries.rows, count, pitch),
                                                transposed(values), partial, .batch = 1,
                                                .b_stride = count * values.row_step});
}

static TARGET void attend_thin(const job *job, float *out_partial, size_t row_step)
{
    size_t d = job->keys.columns, dv = job->values.columns;
    float *queries = job->room, *scores = queries + job->row_count * d;
    for (size_t row = 0; row < job->row_count; row++) {
        matrix query = row_major(job->rows[row].query, job->keys.type, 1, d, 0);
        job->kernels->copy(queries + row * d, 0, &query);
        for (size_t i = 0; i < d; i++)
            queries[row * d + i] *= job->scale;
        memset(out_partial + row * row_step, 0, (dv + 2) * sizeof(float));
        out_partial[row * row_step + dv] = LEAST;
    }
    for (size_t start = job->begin; start < job->end; start += job->block_keys)
        add_block(job, row_major(queries, REAL, job->row_count, d, d), start, scores,
                  (output){(char *)out_partial, .type = REAL, .row_step = row_step, .alpha = 1,
                           .beta = 1});
}

const attention_loops SIMD_NAME(attention_built) = {BLOCK_ROWS, attend_wide, attend_thin};

#else
const attention_loops SIMD_NAME(attention_built) = {0}; /* no head is of f64 */
#endif
