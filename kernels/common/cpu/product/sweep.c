/* A sweep goes through k in blocks. It copies the small operand's block, and multiplies it by the
 * large one's. Meanwhile what comes next of that is prefetched, in the order of its addresses, so
 * that reading and arithmetic overlap. The large operand is copied, a tile's share at a time,
 * only where it has to be widened or filled up. */
#include "kernels/common/cpu/product/sweep.h"

#include <string.h>

enum { DEEP_VECTORS = 16, MOST_GRID_ROWS = 12 };

static char *reals_after(const sweep *work, char *start, size_t count)
{
    return start + count * size_of(work->kernels->real);
}

/* The spare memory starts with a tile's share of the large operand. */
static char *small_copy(const sweep *work, size_t index)
{
    return reals_after(work, work->spare, work->block_k * PLAIN_VECTORS * SWEEP_UNIT + index);
}

static matrix ready_for_tile(const sweep *work, matrix part, size_t rows, size_t columns)
{
    if (part.type == work->kernels->real && part.rows == rows && part.columns == columns)
        return part;
    gather(work->kernels, work->spare, rows, columns, part);
    return row_major(work->spare, work->kernels->real, rows, columns, columns);
}

/* Spreads the prefetching of a row-major matrix over some tiles. */
static lookahead look_at_matrix(matrix next, size_t tiles, size_t depth)
{
    size_t size = size_of(next.type);
    return look_at(next.data, next.rows, next.columns * size, next.row_step * size,
                   tiles * divide_up(depth, PLAIN_TURN));
}

static void sweep_along(const sweep *work, matrix large, matrix small, matrix next, bool accumulate)
{
    const micro_kernels *kernels = work->kernels;
    size_t depth = large.columns, rows = kernels->plain_rows, panels = 0;
    for (size_t first = 0, columns; first < small.rows; first += columns, panels++) {
        columns = next_width(kernels->lanes, small.rows - first) * kernels->lanes;
        gather(kernels, small_copy(work, first * depth), depth, columns,
               transposed(rows_of(small, first, columns)));
    }
    plain_tile tile = {.depth = depth, .ldc = work->sums_step, .accumulate = accumulate};
    for (size_t row = 0; row < large.rows; row += rows) {
        matrix a = ready_for_tile(work, rows_of(large, row, rows), rows, depth);
        tile.a = a.data;
        tile.lda = a.row_step;
        /* Where tiles read these long rows themselves, the hardware prefetches them better. */
        if (large.type != kernels->real) {
            matrix upcoming = row + rows < large.rows ? rows_of(large, row + rows, rows) : next;
            tile.upcoming = look_at_matrix(rows_of(upcoming, 0, rows), panels, depth);
        }
        for (size_t first = 0; first < small.rows; first += tile.ldb) {
            size_t width = next_width(kernels->lanes, small.rows - first);
            tile.b = small_copy(work, first * depth);
            tile.ldb = width * kernels->lanes;
            tile.c = reals_after(work, work->sums, row * tile.ldc + first);
            kernels->plain[width - 1](&tile);
        }
    }
}

static void sweep_across(const sweep *work, matrix large, matrix small, matrix next,
                         bool accumulate)
{
    const micro_kernels *kernels = work->kernels;
    size_t depth = large.columns, rows = round_up(small.rows, kernels->plain_rows);
    size_t tiles =
        rows / kernels->plain_rows * divide_up(large.rows, PLAIN_VECTORS * kernels->lanes);
    gather(kernels, small_copy(work, 0), rows, depth, small);
    plain_tile tile = {.depth = depth,
                       .lda = depth,
                       .ldc = work->sums_step,
                       .accumulate = accumulate,
                       .upcoming = look_at_matrix(transposed(next), tiles, depth)};
    for (size_t first = 0, columns; first < large.rows; first += columns) {
        size_t width = next_width(kernels->lanes, large.rows - first);
        columns = width * kernels->lanes;
        matrix b = ready_for_tile(work, transposed(rows_of(large, first, columns)), depth, columns);
        tile.b = b.data;
        tile.ldb = b.row_step;
        for (size_t row = 0; row < rows; row += kernels->plain_rows) {
            tile.a = small_copy(work, row * depth);
            tile.c = reals_after(work, work->sums, row * tile.ldc + first);
            kernels->plain[width - 1](&tile);
        }
    }
}

/* With several rows in the small operand, a few of the large one's are used for all in turn. */
static void sweep_thin(const sweep *work, matrix large, matrix small, bool accumulate)
{
    const micro_kernels *kernels = work->kernels;
    size_t depth = large.columns;
    gather(kernels, small_copy(work, 0), small.rows, depth, small);
    if (!accumulate)
        memset(work->sums, 0, small.rows * work->sums_step * size_of(kernels->real));

    matrix copied = row_major(small_copy(work, 0), kernels->real, small.rows, depth, depth);
    if (large.column_step == 1 && small.rows == 1) {
        kernels->dot_rows(work->sums, &large, copied.data);
    } else if (large.column_step == 1) {
        kernels->dot_grid(work->sums, work->sums_step, &large, &copied);
    } else {
        matrix stored = transposed(large);
        size_t rows = small.rows == 1 ? stored.rows : THIN_ROWS;
        for (size_t first = 0; first < stored.rows; first += rows) {
            matrix part = rows_of(stored, first, rows);
            for (size_t i = 0; i < small.rows; i++)
                kernels->add_rows(reals_after(work, work->sums, i * work->sums_step), &part,
                                  small_copy(work, i * depth + first));
        }
    }
}

/* Thin kernels serve where tiles would mostly multiply padding, or be one vector wide over a depth
 * that pays for summing across lanes. */
sweep_kind sweep_kind_for(const micro_kernels *kernels, matrix large, matrix small)
{
    bool along = large.column_step == 1;
    size_t padded = along ? kernels->lanes : kernels->plain_rows;
    bool is_deep = along && large.columns >= DEEP_VECTORS * kernels->lanes;
    if (small.rows == 1 || (is_deep && small.rows <= MOST_GRID_ROWS) || 4 * small.rows <= padded)
        return SWEEP_THIN;
    return along ? SWEEP_ALONG : SWEEP_ACROSS;
}

void sweep_run(const sweep *work)
{
    for (size_t p = 0; p < work->large.columns; p += work->block_k) {
        matrix large = columns_of(work->large, p, work->block_k);
        matrix small = columns_of(work->small, p, work->block_k);
        matrix next = columns_of(work->large, p + large.columns, work->block_k);
        if (work->kind == SWEEP_THIN)
            sweep_thin(work, large, small, p > 0);
        else if (work->kind == SWEEP_ALONG)
            sweep_along(work, large, small, next, p > 0);
        else
            sweep_across(work, large, small, next, p > 0);
    }
}
