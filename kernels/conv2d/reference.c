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

static void read_weights(const reference_job *job, const conv_geometry *sizes, const tile *tile,
                         size_t term, double *out_weights)
{
    size_t first = tile->group * sizes->filters + tile->filter, depth = conv_depth(sizes);
    if (sizes->w_layout == KTUNE_WEIGHTS_PLAIN)
        job->read(job, CONV2D_WEIGHTS, first * depth + term, depth, tile->filters, out_weights);
    for (size_t i = 0; sizes->w_layout != KTUNE_WEIGHTS_PLAIN && i < tile->filters; i++)
        job->read(job, CONV2D_WEIGHTS, panel_index(first + i, term, depth, sizeof(float)), 1, 1,
                  &out_weights[i]);
}

/* With what sign a stored weight meets one tap of an output's window. For Winograd's weights that
 * is an element of A times one of B, and depends on the output's place in its tile. */
static int sign_of(const conv_geometry *sizes, size_t output, size_t stored, size_t tap)
{
    static const int signs[WINOGRAD_TILE][WINOGRAD_SIDE][3] = {
        {{1, 0, -1}, {0, 1, 1}, {0, -1, 1}, {0, 0, 0}},
        {{0, 0, 0}, {1, 1, 0}, {1, -1, 0}, {-1, 0, 1}}};
    return sizes->w_layout == KTUNE_WEIGHTS_WINOGRAD ? signs[output % WINOGRAD_TILE][stored][tap]
                                                     : stored == tap;
}

/* One stored weight of each filter, at one tap of the windows. */
typedef struct meeting {
    size_t channel, stored_row, stored_column, u, v;
    double weights[MAX_EDGE];
} meeting;

static void add_meeting(const reference_job *job, const conv_geometry *sizes, const meeting *at,
                        tile *tile)
{
    size_t row, column;
    int down = sign_of(sizes, tile->row, at->stored_row, at->u);
    if (!down || !find_input(&sizes->down, tile->row, at->u, &row))
        return;
    for (size_t j = 0; j < tile->columns; j++) {
        int sign = down * sign_of(sizes, tile->column + j, at->stored_column, at->v);
        double element;
        if (!sign || !find_input(&sizes->across, tile->column + j, at->v, &column))
            continue;
        job->read(job, CONV2D_X,
                  conv_x_index(sizes, tile->image, tile->group * sizes->channels + at->channel,
                               row * sizes->across.in + column),
                  1, 1, &element);
        for (size_t i = 0; i < tile->filters; i++) {
            tile->sum[j][i] += sign * element * at->weights[i];
            tile->magnitude[j][i] += fabs(element * at->weights[i]);
        }
    }
}

static void add_term(const reference_job *job, const conv_geometry *sizes, size_t term, tile *tile)
{
    bool is_winograd = sizes->w_layout == KTUNE_WEIGHTS_WINOGRAD;
    size_t taps = sizes->down.taps * sizes->across.taps,
           width = is_winograd ? WINOGRAD_SIDE : sizes->across.taps;
    size_t tap = sizes->filters_last ? term / sizes->channels : term % taps;
    meeting at = {sizes->filters_last ? term % sizes->channels : term / taps, tap / width,
                  tap % width};
    read_weights(job, sizes, tile, term, at.weights);
    for (size_t met = is_winograd ? 0 : tap; met < (is_winograd ? taps : tap + 1); met++) {
        at.u = met / sizes->across.taps;
        at.v = met % sizes->across.taps;
        add_meeting(job, sizes, &at, tile);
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
    for (size_t term = 0; term < conv_depth(&sizes); term++)
        add_term(job, &sizes, term, &tile);
    expect_tile(job, &sizes, &tile);
}

const host_reference conv2d_reference = {count_parts, compute_part};
