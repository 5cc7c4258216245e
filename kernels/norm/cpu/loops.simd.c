/* Normalizes rows in two or three passes, of which all but the first find the row in the cache. */
#include <math.h>

#include "generated/norm_args.h"
#include "kernels/common/cpu/jobs.h"
#include "kernels/common/cpu/shuffle.h"

/* Sums take turns, and are added in f64 after each block. */
enum { SUMS = 4, STEP = SUMS * LANES, BLOCK = 64 * STEP };

/* All but x and y may be NULL. */
typedef struct row {
    const char *x, *residual, *scale, *bias;
    char *y, *total;
    real mean, inverse;
} row;

static INLINE vector load_total(ktune_dtype type, const row *row, size_t i, size_t count)
{
    vector x = load_some_as(type, row->x + i * size_of(type), count);
    return row->residual ? x + load_some_as(type, row->residual + i * size_of(type), count) : x;
}

/* The means of a row's distances from its `mean`, and of their squares. */
typedef struct moments {
    double first, second;
} moments;

static INLINE void add_terms(ktune_dtype type, const row *row, vector *sum, vector *squares,
                             size_t start, size_t i, size_t count)
{
    vector terms = load_total(type, row, start + i, count) - row->mean;
    if (count < LANES)
        terms = (vector)CHOOSE(LANE_INDICES < (lane_bits)count, (bits)terms, 0);
    *sum += terms;
    *squares = MULTIPLY_ADD(terms, terms, *squares);
}

/* A moment that the caller leaves unused is not computed. */
static INLINE moments moments_of(ktune_dtype type, const row *row, size_t n)
{
    moments total = {0};
    for (size_t first = 0; first < n; first += BLOCK) {
        vector sums[SUMS] = {0}, squares[SUMS] = {0};
        size_t i = first, end = min_u64(first + BLOCK, n);
        for (; i + STEP <= end; i += STEP) {
            UNROLL
            for (size_t s = 0; s < SUMS; s++)
                add_terms(type, row, &sums[s], &squares[s], i, s * LANES, LANES);
        }
        FOR_VECTORS(end - i, add_terms, type, row, sums, squares, i);
        total.first += sum_lanes(sums[0] + sums[1] + (sums[2] + sums[3]));
        total.second += sum_lanes(squares[0] + squares[1] + (squares[2] + squares[3]));
    }
    return (moments){total.first / (double)n, total.second / (double)n};
}

/* Sets the row's mean, and gives its variance. The second pass corrects the first one's mean, whose
 * error would otherwise be the whole spread of a row of equal numbers. */
static INLINE double centre(ktune_dtype type, row *row, size_t n)
{
    row->mean = (real)moments_of(type, row, n).first;
    moments around = moments_of(type, row, n);
    row->mean = (real)(row->mean + around.first);
    double variance = around.second - around.first * around.first;
    return variance < 0 ? 0 : variance;
}

static INLINE void finish(ktune_dtype type, const row *row, size_t i, size_t count)
{
    size_t at = i * size_of(type);
    vector total = load_total(type, row, i, count), result = (total - row->mean) * row->inverse;
    if (row->scale)
        result *= load_some_as(type, row->scale + at, count);
    if (row->bias)
        result += load_some_as(type, row->bias + at, count);
    if (row->total)
        store_some_as(type, row->total + at, total, count);
    store_some_as(type, row->y + at, result, count);
}

static INLINE __attribute__((unused)) void normalize(ktune_dtype type, const launch_arg *args,
                                                     size_t first, size_t end)
{
    size_t n = args[NORM_N].u32;
    for (size_t at = first * n; at < end * n; at += n) {
        row row = {
            element_at(&args[NORM_X], type, at),     optional_at(&args[NORM_RESIDUAL], type, at),
            optional_at(&args[NORM_SCALE], type, 0), optional_at(&args[NORM_BIAS], type, 0),
            element_at(&args[NORM_Y], type, at),     optional_at(&args[NORM_TOTAL], type, at)};
        double square =
            args[NORM_IS_CENTRED].u32 ? centre(type, &row, n) : moments_of(type, &row, n).second;
        row.inverse = (real)(1 / sqrt(square + args[NORM_EPSILON].f32));
        FOR_VECTORS(n, finish, type, &row);
    }
}

EXPORT_SPANS(NORM, norm_spans, normalize);
