/* GEMM in f64. A part is a square tile of one C, and goes through k in slices that fit the cache.
 */
#include <math.h>

#include "backends/support/numbers.h"
#include "kernels/gemm/args.h"
#include "kernels/kernel.h"

enum { MAX_EDGE = 48, SLICE = 64 };

typedef struct tile {
    size_t matrix, row, column, rows, columns;
    double sum[MAX_EDGE][MAX_EDGE], magnitude[MAX_EDGE][MAX_EDGE];
} tile;

static size_t edge_of(const reference_job *job)
{
    return min_u64(job->grain, MAX_EDGE);
}

static size_t tiles_along(const reference_job *job, enum gemm_arg size)
{
    return divide_up(job->args[size].u32, edge_of(job));
}

static size_t count_parts(const reference_job *job)
{
    return tiles_along(job, GEMM_M) * tiles_along(job, GEMM_N) * job->args[GEMM_BATCH].u32;
}

static void add_slice(const reference_job *job, size_t first, size_t depth, tile *tile)
{
    const launch_arg *args = job->args;
    size_t lda = args[GEMM_LDA].u32, ldb = args[GEMM_LDB].u32;
    size_t a_row = args[GEMM_TRANS_A].u32 ? 1 : lda, a_step = args[GEMM_TRANS_A].u32 ? lda : 1;
    size_t b_column = args[GEMM_TRANS_B].u32 ? ldb : 1, b_step = args[GEMM_TRANS_B].u32 ? 1 : ldb;
    size_t a_start = tile->matrix * args[GEMM_STRIDE_A].u32 + tile->row * a_row + first * a_step;
    size_t b_start =
        tile->matrix * args[GEMM_STRIDE_B].u32 + tile->column * b_column + first * b_step;
    double a[SLICE], b[SLICE][MAX_EDGE] = {0};
    for (size_t p = 0; p < depth; p++)
        job->read(job, GEMM_B, b_start + p * b_step, b_column, tile->columns, b[p]);
    for (size_t i = 0; i < tile->rows; i++) {
        job->read(job, GEMM_A, a_start + i * a_row, a_step, depth, a);
        for (size_t p = 0; p < depth; p++) {
            for (size_t j = 0; j < tile->columns; j++) {
                tile->sum[i][j] += a[p] * b[p][j];
                tile->magnitude[i][j] += fabs(a[p] * b[p][j]);
            }
        }
    }
}

static void compute_part(const reference_job *job, size_t part)
{
    const launch_arg *args = job->args;
    size_t edge = edge_of(job), across = tiles_along(job, GEMM_N), down = tiles_along(job, GEMM_M);
    tile tile = {.matrix = part / across / down,
                 .row = part / across % down * edge,
                 .column = part % across * edge};
    tile.rows = min_u64(edge, args[GEMM_M].u32 - tile.row);
    tile.columns = min_u64(edge, args[GEMM_N].u32 - tile.column);
    size_t k = args[GEMM_K].u32;
    for (size_t first = 0; first < k; first += SLICE)
        add_slice(job, first, min_u64(SLICE, k - first), &tile);

    double alpha = launch_factor(&args[GEMM_ALPHA], job->dtype), old[MAX_EDGE] = {0};
    double beta = launch_factor(&args[GEMM_BETA], job->dtype), bias[MAX_EDGE] = {0};
    double roundoff = job->dtype == KTUNE_F64 ? 0x1p-53 : 0x1p-24;
    if (args[GEMM_HAS_BIAS].u32)
        job->read(job, GEMM_BIAS, tile.column, 1, tile.columns, bias);
    for (size_t i = 0; i < tile.rows; i++) {
        size_t start = tile.matrix * args[GEMM_STRIDE_C].u32 + (tile.row + i) * args[GEMM_LDC].u32 +
                       tile.column;
        if (beta != 0)
            job->read(job, GEMM_C, start, 1, tile.columns, old);
        for (size_t j = 0; j < tile.columns; j++) {
            /* Roundings of mixed sign add up as the root of their number. */
            double result = alpha * tile.sum[i][j] + beta * old[j] + bias[j];
            double exposed = sqrt((double)k) * fabs(alpha) * tile.magnitude[i][j] +
                             fabs(beta * old[j]) + fabs(bias[j]);
            job->expect(job, GEMM_C, start + j, args[GEMM_RELU].u32 ? fmax(result, 0) : result,
                        2 * roundoff * exposed);
        }
    }
}

const host_reference gemm_reference = {count_parts, compute_part};
