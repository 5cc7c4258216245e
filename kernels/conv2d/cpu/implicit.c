/* Implicit GEMM, by GEMM's packed tiles. A team packs all filters once. A job is then a block of
 * one group's filters at a block of pixels, which may span images. It gathers the windows of a few
 * channels at a time straight into panels, and keeps its sums aside until they are complete.
 *
 * The order of each sum depends only on the sizes, never on which thread does a job. */
#include <string.h>

#include "kernels/common/cpu/product/pack.h"
#include "kernels/common/cpu/team.h"
#include "kernels/conv2d/cpu/problem.h"

enum { LEAST_JOBS_PER_THREAD = 2 };

typedef struct range {
    size_t first, count;
} range;

/* Cuts `total` items into nearly equal blocks of whole panels. */
typedef struct partition {
    size_t total, width, panels, blocks;
} partition;

typedef struct schedule {
    conv_problem problem;
    const packed_kernel *tile;
    partition pixels, filters;
    size_t block_channels, sums_bytes, room_bytes;
    char *packed, *rooms;
    team team;
} schedule;

typedef struct worker {
    const schedule *plan;
    char *sums, *panels;
} worker;

typedef struct block {
    size_t group;
    range pixels, filters;
    size_t pitch; /* of its sums */
} block;

static partition partition_of(size_t total, size_t width, size_t most_items, size_t least_blocks)
{
    size_t panels = divide_up(total, width);
    size_t blocks = max_u64(divide_up(total, most_items), min_u64(least_blocks, panels));
    return (partition){total, width, panels, blocks};
}

static range block_of(const partition *parts, size_t index)
{
    size_t first = parts->panels * index / parts->blocks * parts->width;
    size_t end = parts->panels * (index + 1) / parts->blocks * parts->width;
    return (range){first, min_u64(end, parts->total) - first};
}

static packing packing_of(const schedule *plan, size_t group)
{
    const conv_problem *problem = &plan->problem;
    size_t filters = problem->sizes.filters, width = plan->tile->rows;
    size_t group_bytes =
        plan->filters.panels * width * problem->weights.columns * problem->real_bytes;
    return (packing){problem->kernels, rows_of(problem->weights, group * filters, filters),
                     plan->packed + group * group_bytes, width};
}

static void pack_filters(const void *data, size_t index)
{
    const schedule *plan = data;
    packing work = packing_of(plan, index / plan->filters.panels);
    pack_job(&work, index % plan->filters.panels);
}

/* The pixels are in one row of Y. `channels` counts through all groups. */
static void gather_row(const schedule *plan, char *to, range pixels, range channels)
{
    const conv_geometry *sizes = &plan->problem.sizes;
    const conv_axis *down = &sizes->down, *across = &sizes->across;
    size_t row = pixels.first / across->out, plane = down->in * across->in;
    size_t first_plane = row / down->out * sizes->groups * sizes->channels + channels.first;
    size_t width = plan->tile->columns;
    for (size_t u = 0; u < down->taps; u++) {
        conv_run line = conv_run_of(down, u, row % down->out, 1);
        conv_rows rows = {first_plane * plane + line.first_input * across->in, plane,
                          channels.count};
        for (size_t v = 0; v < across->taps; v++) {
            conv_run run = line.inside
                               ? conv_run_of(across, v, pixels.first % across->out, pixels.count)
                               : (conv_run){.count = pixels.count};
            conv_copy_runs(&plan->problem,
                           to + (u * across->taps + v) * width * plan->problem.real_bytes,
                           down->taps * across->taps * width, rows, run);
        }
    }
}

static void gather_panels(const worker *own, range pixels, range channels, size_t depth)
{
    const schedule *plan = own->plan;
    size_t width = plan->tile->columns, size = plan->problem.real_bytes;
    size_t out_w = plan->problem.sizes.across.out;
    if (pixels.count % width != 0)
        memset(own->panels + pixels.count / width * width * depth * size, 0, width * depth * size);
    for (size_t done = 0, count; done < pixels.count; done += count) {
        size_t pixel = pixels.first + done, lane = done % width;
        count = min_u64(min_u64(width - lane, out_w - pixel % out_w), pixels.count - done);
        gather_row(plan, own->panels + ((done - lane) * depth + lane) * size, (range){pixel, count},
                   channels);
    }
}

static void add_channels(const worker *own, const block *block, range channels)
{
    const schedule *plan = own->plan;
    const conv_geometry *sizes = &plan->problem.sizes;
    size_t taps = sizes->down.taps * sizes->across.taps, size = plan->problem.real_bytes;
    packed_tile tile = {.depth = channels.count * taps, .ldc = block->pitch, .alpha = 1, .beta = 1};
    gather_panels(own, block->pixels,
                  (range){block->group * sizes->channels + channels.first, channels.count},
                  tile.depth);

    packing filters = packing_of(plan, block->group);
    for (size_t row = 0; row < block->filters.count; row += filters.width) {
        tile.a = tile.upcoming = panel_at(&filters, block->filters.first + row) +
                                 channels.first * taps * filters.width * size;
        for (size_t column = 0; column < block->pitch; column += plan->tile->columns) {
            tile.b = own->panels + column * tile.depth * size;
            tile.c = own->sums + (row * block->pitch + column) * size;
            plan->tile->update(&tile);
        }
    }
}

static void store_sums(const worker *own, const block *block)
{
    const conv_problem *problem = &own->plan->problem;
    size_t plane = problem->y.row_step;
    for (size_t done = 0, count; done < block->pixels.count; done += count) {
        size_t pixel = block->pixels.first + done;
        size_t first_plane =
            (pixel / plane * problem->sizes.groups + block->group) * problem->sizes.filters;
        count = min_u64(plane - pixel % plane, block->pixels.count - done);
        output to = output_at(problem->y, first_plane + block->filters.first, pixel % plane);
        matrix sums = row_major(own->sums + done * problem->real_bytes, problem->kernels->real,
                                block->filters.count, count, block->pitch);
        problem->kernels->finish(&to, &sums);
    }
}

static void compute_block(const void *data, size_t index)
{
    const worker *own = data;
    const schedule *plan = own->plan;
    const conv_geometry *sizes = &plan->problem.sizes;
    size_t band = index / plan->pixels.blocks;
    block block = {.group = band / plan->filters.blocks,
                   .pixels = block_of(&plan->pixels, index % plan->pixels.blocks),
                   .filters = block_of(&plan->filters, band % plan->filters.blocks)};
    block.pitch = round_up(block.pixels.count, plan->tile->columns);
    conv_spread_bias(&plan->problem, own->sums, block.group * sizes->filters + block.filters.first,
                     block.filters.count, block.pitch);
    for (size_t first = 0; first < sizes->channels; first += plan->block_channels)
        add_channels(own, &block,
                     (range){first, min_u64(plan->block_channels, sizes->channels - first)});
    store_sums(own, &block);
}

static void work(void *data, size_t rank)
{
    schedule *plan = data;
    const conv_geometry *sizes = &plan->problem.sizes;
    team_member member = {.team = &plan->team, .rank = rank};
    char *room = plan->rooms + rank * plan->room_bytes;
    worker own = {plan, room, room + plan->sums_bytes};
    if (sizes->channels > 0)
        team_share(&member, pack_filters, plan, sizes->groups * plan->filters.panels);
    team_wait(&member);
    team_share(&member, compute_block, &own,
               sizes->groups * plan->filters.blocks * plan->pixels.blocks);
}

host_function conv2d_implicit;

void conv2d_implicit(const host_call *call)
{
    const launch_arg *args = call->args;
    schedule plan; /* not cleared: most of it is counters for threads that aren't there */
    plan.problem = conv_problem_of(args);
    const conv_geometry *sizes = &plan.problem.sizes;
    size_t pixels = sizes->images * plan.problem.y.row_step;
    if (pixels == 0 || sizes->filters == 0)
        return;

    /* Filters are cut finer only if pixels give too few jobs, since each block gathers anew. */
    size_t block_pixels = args[CONV2D_BLOCK_PIXELS].u32;
    size_t block_filters = args[CONV2D_BLOCK_FILTERS].u32;
    size_t threads = min_u64(plan.problem.threads, call->threads);
    size_t least_jobs = threads > 1 ? LEAST_JOBS_PER_THREAD * threads : 1;
    plan.tile = &plan.problem.kernels->packed[args[CONV2D_TILE].u32];
    plan.pixels = partition_of(pixels, plan.tile->columns, block_pixels, 1);
    plan.filters = partition_of(sizes->filters, plan.tile->rows, block_filters,
                                divide_up(least_jobs, sizes->groups * plan.pixels.blocks));

    size_t row_bytes = block_pixels * plan.problem.real_bytes;
    plan.block_channels = args[CONV2D_BLOCK_CHANNELS].u32;
    plan.sums_bytes = block_filters * row_bytes;
    plan.room_bytes =
        plan.sums_bytes + plan.block_channels * sizes->down.taps * sizes->across.taps * row_bytes;
    plan.packed = align_to_line(host_pointer(args[CONV2D_PACKED].buffer));
    plan.rooms = align_to_line(host_pointer(args[CONV2D_IMPLICIT_ROOMS].buffer));
    team_run(&plan.team, call, threads, work, &plan);
}
