/* qgemm in f64: decode, then multiply. A part is a square tile of Y, and goes through k in slices.
 * reference.kc has the same bound. */
#include <math.h>

#include "backends/dtype.h"
#include "backends/support/numbers.h"
#include "generated/qgemm_args.h"
#include "kernels/common/epilogue/reference.h"

enum { MAX_EDGE = 32, SLICE = 64 };

/* Of the products that one result sums. */
typedef struct totals {
    double sum, magnitudes;
} totals;

typedef struct tile {
    size_t row, column, rows, columns;
    totals totals[MAX_EDGE][MAX_EDGE];
} tile;

static size_t edge_of(const reference_job *job)
{
    return min_u64(job->grain, MAX_EDGE);
}

static size_t tiles_along(const reference_job *job, size_t size)
{
    return divide_up(job->args[size].u32, edge_of(job));
}

static size_t count_parts(const reference_job *job)
{
    return tiles_along(job, QGEMM_M) * tiles_along(job, QGEMM_N);
}

static double read_one(const reference_job *job, size_t buffer, size_t index)
{
    double element;
    job->read(job, buffer, index, 1, 1, &element);
    return element;
}

/* Offsets are numbered on from the scales. */
static double scale_at(const reference_job *job, size_t index)
{
    const launch_arg *args = job->args;
    size_t subs = args[QGEMM_SUB_BLOCKS].u32;
    if (!subs)
        return read_one(job, QGEMM_SCALES, index);
    size_t code_bytes =
        (size_t)args[QGEMM_N].u32 * args[QGEMM_K].u32 * args[QGEMM_SLOT_BITS].u32 / 8;
    return read_one(job, QGEMM_SCALES, index / subs) *
           (int8_t)(uint8_t)read_one(job, QGEMM_VALUES, code_bytes + index);
}

/* A kernel may sum the scaled codes and the offsets apart, so each counts for its magnitude. */
static totals weight_at(const reference_job *job, size_t row, size_t depth)
{
    const launch_arg *args = job->args;
    size_t slot = row * args[QGEMM_ROW_STEP].u32 + depth * args[QGEMM_DEPTH_STEP].u32;
    size_t bit = slot * args[QGEMM_SLOT_BITS].u32;
    size_t block = row / args[QGEMM_BLOCK_N].u32 * args[QGEMM_SCALE_ROW_STEP].u32 +
                   depth / args[QGEMM_BLOCK_K].u32 * args[QGEMM_SCALE_DEPTH_STEP].u32;
    uint32_t byte = (uint32_t)read_one(job, QGEMM_VALUES, bit / 8);
    uint32_t code = byte >> bit % 8 & ((1U << dtypes[job->dtype].width) - 1);
    double scaled = dtype_decode(job->dtype, code) * scale_at(job, block), offset = 0;
    if (dtype_has_offsets(job->dtype))
        offset = scale_at(job, block + divide_up(args[QGEMM_N].u32, args[QGEMM_BLOCK_N].u32) *
                                           divide_up(args[QGEMM_K].u32, args[QGEMM_BLOCK_K].u32));
    return (totals){scaled + offset, fabs(scaled) + fabs(offset)};
}

static void add_slice(const reference_job *job, size_t first, size_t depth, tile *tile)
{
    double x[SLICE];
    totals w[MAX_EDGE][SLICE];
    for (size_t j = 0; j < tile->columns; j++)
        for (size_t p = 0; p < depth; p++)
            w[j][p] = weight_at(job, tile->column + j, first + p);
    for (size_t i = 0; i < tile->rows; i++) {
        job->read(job, QGEMM_X, (tile->row + i) * job->args[QGEMM_K].u32 + first, 1, depth, x);
        for (size_t j = 0; j < tile->columns; j++) {
            totals *totals = &tile->totals[i][j];
            for (size_t p = 0; p < depth; p++) {
                totals->sum += x[p] * w[j][p].sum;
                totals->magnitudes += fabs(x[p]) * w[j][p].magnitudes;
            }
        }
    }
}

/* Roundings of mixed sign add up as the root of their number; integers have none. */
static double error_of_sum(const reference_job *job, const totals *totals)
{
    size_t act = job->args[QGEMM_ACT].u32;
    bool is_exact = act == QGEMM_ACT_I8 && job->dtype == KTUNE_TERNARY;
    double growth = 2 + (is_exact ? 0 : sqrt(job->args[QGEMM_K].u32));
    return 0x1p-23 * growth * totals->magnitudes;
}

static void expect_element(const reference_job *job, size_t row, size_t column,
                           const totals *totals)
{
    const launch_arg *args = job->args;
    double factor = args[QGEMM_ACT].u32 == QGEMM_ACT_I8 ? read_one(job, QGEMM_X_SCALES, row) : 1;
    expect_result(job, &REFERENCE_EPILOGUE(QGEMM, args, QGEMM_Y), row * args[QGEMM_N].u32 + column,
                  column, factor * totals->sum, factor * error_of_sum(job, totals));
}

static void compute_part(const reference_job *job, size_t part)
{
    size_t edge = edge_of(job), across = tiles_along(job, QGEMM_N), k = job->args[QGEMM_K].u32;
    tile tile = {.row = part / across * edge, .column = part % across * edge};
    tile.rows = min_u64(edge, job->args[QGEMM_M].u32 - tile.row);
    tile.columns = min_u64(edge, job->args[QGEMM_N].u32 - tile.column);
    for (size_t first = 0; first < k; first += SLICE)
        add_slice(job, first, min_u64(SLICE, k - first), &tile);
    for (size_t i = 0; i < tile.rows; i++)
        for (size_t j = 0; j < tile.columns; j++)
            expect_element(job, tile.row + i, tile.column + j, &tile.totals[i][j]);
}

const host_reference qgemm_reference = {count_parts, compute_part};
