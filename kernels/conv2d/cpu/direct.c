/* Direct convolution. A job is a band of rows of one image, for all filters of one group.
 *
 * It first copies the band's part of X into padded sheets of reals. With strides, a channel has a
 * sheet for each phase: taps that are a stride apart read the same rows or columns, only shifted.
 * The sums have the sheets' pitch, so that each term is one long shifted run, however narrow the
 * image is. The sums that fall between two rows are not stored. */
#include <string.h>

#include "kernels/common/cpu/team.h"
#include "kernels/conv2d/cpu/problem.h"

typedef struct schedule {
    conv_problem problem;
    void (*sum_shifted)(const shifted_sum *work);
    size_t band_rows, bands, pitch, sheet_size, room_bytes;
    size_t most_filters; /* that are summed at once */
    size_t sums_step;    /* from one filter's sums to the next's */
    uint32_t *offsets;   /* of each term, in the sheets */
    char *rooms;
    team team;
} schedule;

typedef struct worker {
    const schedule *plan;
    char *sums, *sheets, *weights, *bias;
} worker;

static size_t phases_of(const conv_axis *axis)
{
    return min_u64(axis->taps, axis->stride);
}

static size_t shift_of(const conv_axis *axis, size_t tap)
{
    return tap / axis->stride * axis->dilation;
}

static void find_offsets(const schedule *plan)
{
    const conv_axis *down = &plan->problem.sizes.down, *across = &plan->problem.sizes.across;
    uint32_t *offset = plan->offsets;
    for (size_t channel = 0; channel < plan->problem.sizes.channels; channel++) {
        for (size_t u = 0; u < down->taps; u++) {
            size_t first_sheet = (channel * phases_of(down) + u % down->stride) * phases_of(across);
            for (size_t v = 0; v < across->taps; v++)
                // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): it has room for each term
                *offset++ = (uint32_t)((first_sheet + v % across->stride) * plan->sheet_size +
                                       shift_of(down, u) * plan->pitch + shift_of(across, v));
        }
    }
}

/* `plane` counts the channels of all images. */
static void fill_sheet(const schedule *plan, char *sheet, size_t plane, conv_run lines,
                       conv_run run)
{
    const conv_axis *down = &plan->problem.sizes.down, *across = &plan->problem.sizes.across;
    size_t row_bytes = plan->pitch * plan->problem.real_bytes, end = lines.before + lines.inside;
    conv_rows rows = {(plane * down->in + lines.first_input) * across->in,
                      down->stride * across->in, lines.inside};
    memset(sheet, 0, lines.before * row_bytes);
    conv_copy_runs(&plan->problem, sheet + lines.before * row_bytes, plan->pitch, rows, run);
    memset(sheet + end * row_bytes, 0, (lines.count - end) * row_bytes);
}

static void fill_sheets(const worker *own, size_t first_plane, size_t first_row, size_t rows)
{
    const schedule *plan = own->plan;
    const conv_axis *down = &plan->problem.sizes.down, *across = &plan->problem.sizes.across;
    char *sheet = own->sheets;
    for (size_t channel = 0; channel < plan->problem.sizes.channels; channel++) {
        for (size_t u = 0; u < phases_of(down); u++) {
            conv_run lines = conv_run_of(down, u, first_row, rows + shift_of(down, down->taps - 1));
            for (size_t v = 0; v < phases_of(across); v++) {
                fill_sheet(plan, sheet, first_plane + channel, lines,
                           conv_run_of(across, v, 0, plan->pitch));
                sheet += plan->sheet_size * plan->problem.real_bytes;
            }
        }
    }
}

static void compute_band(const void *data, size_t index)
{
    const worker *own = data;
    const schedule *plan = own->plan;
    const conv_problem *problem = &plan->problem;
    const conv_geometry *sizes = &problem->sizes;
    size_t group = index / plan->bands; /* counted through all images */
    size_t first_row = index % plan->bands * plan->band_rows, out_w = sizes->across.out;
    size_t rows = min_u64(plan->band_rows, sizes->down.out - first_row);
    fill_sheets(own, group * sizes->channels, first_row, rows);

    shifted_sum sum = {own->sums,
                       own->sheets,
                       own->weights,
                       own->bias,
                       plan->offsets,
                       conv_terms(sizes),
                       (rows - 1) * plan->pitch + out_w,
                       plan->sums_step};
    for (size_t i = 0, count; i < sizes->filters; i += count) {
        size_t filter = group % sizes->groups * sizes->filters + i;
        /* Sharing pays from three filters on. */
        size_t summed = sizes->filters - i >= 3 ? plan->most_filters : 1;
        count = min_u64(summed, sizes->filters - i);
        gather(problem->kernels, own->weights, summed, sum.terms,
               rows_of(problem->weights, filter, count));
        conv_spread_bias(problem, own->bias, filter, count, 1);
        (summed > 1 ? problem->loops->sum_shared : plan->sum_shifted)(&sum);
        for (size_t j = 0; j < count; j++) {
            output to = output_at(problem->y, group * sizes->filters + i + j, first_row * out_w);
            matrix sums = row_major(own->sums + j * plan->sums_step * problem->real_bytes,
                                    problem->kernels->real, rows, out_w, plan->pitch);
            to.row_step = out_w;
            problem->kernels->finish(&to, &sums);
        }
    }
}

static void work(void *data, size_t rank)
{
    schedule *plan = data;
    const conv_geometry *sizes = &plan->problem.sizes;
    size_t size = plan->problem.real_bytes;
    worker own = {plan, .sums = plan->rooms + rank * plan->room_bytes};
    own.sheets = own.sums + plan->most_filters * plan->sums_step * size;
    own.bias = own.sums + plan->room_bytes - plan->most_filters * size;
    own.weights = own.bias - plan->most_filters * conv_terms(sizes) * size;
    team_member member = {.team = &plan->team, .rank = rank};
    team_share(&member, compute_band, &own, sizes->images * sizes->groups * plan->bands);
}

host_function conv2d_direct;

void conv2d_direct(const host_call *call)
{
    const launch_arg *args = call->args;
    schedule plan; /* not cleared: most of it is counters for threads that aren't there */
    plan.problem = conv_problem_of(args);
    const conv_axis *down = &plan.problem.sizes.down, *across = &plan.problem.sizes.across;
    if (plan.problem.sizes.filters == 0)
        return;
    plan.sum_shifted = plan.problem.loops->sum_shifted[args[CONV2D_LONG_RUNS].u32];
    plan.band_rows = args[CONV2D_BAND_ROWS].u32;
    plan.bands = divide_up(down->out, plan.band_rows);
    plan.pitch = across->out + shift_of(across, across->taps - 1);
    plan.sheet_size = (plan.band_rows + shift_of(down, down->taps - 1)) * plan.pitch;
    plan.most_filters = args[CONV2D_AT_ONCE].u32;
    plan.sums_step = round_up(plan.band_rows * plan.pitch, 16) + RUN_BYTES / sizeof(float);
    plan.room_bytes = args[CONV2D_ROOM_SIZE].u32 * plan.problem.real_bytes;
    plan.offsets = host_pointer(args[CONV2D_OFFSETS].buffer);
    plan.rooms = align_to_line(host_pointer(args[CONV2D_DIRECT_ROOMS].buffer));
    find_offsets(&plan);
    team_run(&plan.team, call, plan.problem.threads, work, &plan);
}
