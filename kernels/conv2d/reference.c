/* Convolution in f64. A part is a run of one row of Y, for some of a group's filters. */
#include <math.h>

#include "backends/support/numbers.h"
#include "kernels/common/epilogue/reference.h"
#include "kernels/conv2d/geometry.h"

enum { MAX_EDGE = 48 };

typedef struct tile {
    size_t image, group, row, filter, column, filters, columns;
    double sum[MAX_EDGE][MAX_EDGE], magnitude[MAX_EDGE][MAX_EDGE];
} tile;

static size_t edge_of(const reference_job *job)
{
    return min_u64(job->grain, MAX_EDGE);
}

static size_t count_parts(const reference_job *job)
{
    conv_geometry sizes = conv_geometry_of(job->args);
    return sizes.images * sizes.groups * sizes.down.out * divide_up(sizes.filters, edge_of(job)) *
           divide_up(sizes.across.out, edge_of(job));
}

/* Gives false in the padding. */
static bool find_input(const conv_axis *axis, size_t output, size_t tap, size_t *out_input)
{
    size_t padded = output * axis->stride + tap * axis->dilation;
    *out_input = padded - axis->pad;
    return padded >= axis->pad && *out_input < axis->in;
}

static void add_term(const reference_job *job, const conv_geometry *sizes, size_t term, tile *tile)
{
    size_t taps = sizes->down.taps * sizes->across.taps, terms = conv_terms(sizes), row, column;
    size_t channel = sizes->filters_last ? term % sizes->channels : term / taps;
    size_t tap = sizes->filters_last ? term / sizes->channels : term % taps;
    if (!find_input(&sizes->down, tile->row, tap / sizes->across.taps, &row))
        return;
    double weights[MAX_EDGE], element;
    job->read(job, CONV2D_WEIGHTS, (tile->group * sizes->filters + tile->filter) * terms + term,
              terms, tile->filters, weights);
    for (size_t j = 0; j < tile->columns; j++) {
        if (!find_input(&sizes->across, tile->column + j, tap % sizes->across.taps, &column))
            continue;
        job->read(job, CONV2D_X,
                  conv_x_index(sizes, tile->image, tile->group * sizes->channels + channel,
                               row * sizes->across.in + column),
                  1, 1, &element);
        for (size_t i = 0; i < tile->filters; i++) {
            tile->sum[j][i] += element * weights[i];
            tile->magnitude[j][i] += fabs(element * weights[i]);
        }
    }
}

static void expect_tile(const reference_job *job, const conv_geometry *sizes, const tile *tile)
{
    size_t first_filter = tile->group * sizes->filters + tile->filter;
    double roundoff = job->dtype == KTUNE_F64 ? 0x1p-53 : 0x1p-24;
    reference_epilogue epilogue = REFERENCE_EPILOGUE(CONV2D, job->args, CONV2D_Y);
    for (size_t i = 0; i < tile->filters; i++) {
        for (size_t j = 0; j < tile->columns; j++) {
            /* Roundings of mixed sign add up as the root of their number. */
            double exposed = sqrt((double)conv_terms(sizes)) * tile->magnitude[j][i];
            expect_result(job, &epilogue,
                          conv_y_index(sizes, tile->image, first_filter + i,
                                       tile->row * sizes->across.out + tile->column + j),
                          first_filter + i, tile->sum[j][i], 2 * roundoff * exposed);
        }
    }
}

static size_t take_digit(size_t *number, size_t base)
{
    size_t digit = *number % base;
    *number /= base;
    return digit;
}

static void compute_part(const reference_job *job, size_t part)
{
    conv_geometry sizes = conv_geometry_of(job->args);
    size_t edge = edge_of(job);
    tile tile = {.column = take_digit(&part, divide_up(sizes.across.out, edge)) * edge};
    tile.filter = take_digit(&part, divide_up(sizes.filters, edge)) * edge;
    tile.row = take_digit(&part, sizes.down.out);
    tile.group = take_digit(&part, sizes.groups);
    tile.image = part;
    tile.filters = min_u64(edge, sizes.filters - tile.filter);
    tile.columns = min_u64(edge, sizes.across.out - tile.column);
    for (size_t term = 0; term < conv_terms(&sizes); term++)
        add_term(job, &sizes, term, &tile);
    expect_tile(job, &sizes, &tile);
}

const host_reference conv2d_reference = {count_parts, compute_part};
