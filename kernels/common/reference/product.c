#include "kernels/common/reference/product.h"

#include "backends/dtype.h"
#include "backends/support/numbers.h"
#include "kernels/engine/panels.h"

enum { MAX_EDGE = 48, SLICE = 64 }; /* a tile goes through k in slices that fit the cache */

typedef struct tile {
    size_t matrix, row, column, rows, columns;
    double sum[MAX_EDGE][MAX_EDGE], magnitude[MAX_EDGE][MAX_EDGE];
} tile;

static size_t edge_of(const reference_job *job)
{
    return min_u64(job->grain, MAX_EDGE);
}

size_t count_product_parts(const reference_job *job, reference_product product)
{
    return divide_up(product.m, edge_of(job)) * divide_up(product.n, edge_of(job)) * product.batch;
}

static size_t index_of(const reference_matrix *of, size_t matrix, size_t row, size_t column)
{
    return matrix * of->matrix_step + row * of->row_step + column * of->column_step;
}

/* Part of a row of an operand. Packed codes lie flat, with no bits between them. */
static void read_row(const reference_job *job, const reference_matrix *of, size_t first,
                     size_t count, double *out)
{
    size_t width = dtypes[job->dtype].width;
    double byte = 0;
    if (width == 0)
        job->read(job, of->arg, first, of->column_step, count, out);
    for (size_t i = 0, place = SIZE_MAX; width > 0 && i < count; i++) {
        size_t bit = (first + i * of->column_step) * width;
        if (bit / 8 != place)
            job->read(job, of->arg, bit / 8, 1, 1, &byte);
        place = bit / 8;
        out[i] = dtype_decode(job->dtype, (uint32_t)byte >> bit % 8);
    }
}

static void add_slice(const reference_job *job, const reference_product *product, size_t first,
                      size_t depth, tile *tile)
{
    double a[SLICE], b[SLICE][MAX_EDGE] = {0};
    for (size_t i = 0; product->b_in_panels && i < depth * tile->columns; i++)
        job->read(job, product->b.arg,
                  panel_index(tile->column + i / depth, first + i % depth, product->k,
                              dtypes[job->dtype].size),
                  1, 1, &b[i % depth][i / depth]);
    for (size_t p = 0; !product->b_in_panels && p < depth; p++)
        read_row(job, &product->b, index_of(&product->b, tile->matrix, first + p, tile->column),
                 tile->columns, b[p]);
    for (size_t i = 0; i < tile->rows; i++) {
        read_row(job, &product->a, index_of(&product->a, tile->matrix, tile->row + i, first), depth,
                 a);
        for (size_t p = 0; p < depth; p++) {
            for (size_t j = 0; j < tile->columns; j++) {
                tile->sum[i][j] += a[p] * b[p][j];
                tile->magnitude[i][j] += fabs(a[p] * b[p][j]);
            }
        }
    }
}

void compute_product_part(const reference_job *job, reference_product product, size_t part)
{
    size_t edge = edge_of(job), across = divide_up(product.n, edge),
           down = divide_up(product.m, edge);
    tile tile = {.matrix = part / across / down,
                 .row = part / across % down * edge,
                 .column = part % across * edge};
    tile.rows = min_u64(edge, product.m - tile.row);
    tile.columns = min_u64(edge, product.n - tile.column);
    for (size_t first = 0; first < product.k; first += SLICE)
        add_slice(job, &product, first, min_u64(SLICE, product.k - first), &tile);

    double roundoff = job->dtype == KTUNE_F64 ? 0x1p-53 : 0x1p-24, old[MAX_EDGE] = {0};
    for (size_t i = 0; i < tile.rows; i++) {
        size_t start = index_of(&product.c, tile.matrix, tile.row + i, tile.column);
        if (product.beta != 0)
            job->read(job, product.c.arg, start, product.c.column_step, tile.columns, old);
        for (size_t j = 0; j < tile.columns; j++) {
            /* Roundings of mixed sign add up as the root of their number. */
            double sum = product.alpha * tile.sum[i][j], kept = product.beta * old[j];
            double exposed = product.is_exact ? (product.alpha != 1) * fabs(sum)
                                              : sqrt((double)product.k) * fabs(product.alpha) *
                                                    tile.magnitude[i][j];
            expect_result(job, &product.epilogue, start + j * product.c.column_step,
                          tile.column + j, sum + kept, 2 * roundoff * (exposed + fabs(kept)));
        }
    }
}
