#include "kernels/conv2d/cpu/boxes.h"

#include <string.h>

#include "kernels/common/cpu/team.h"

/* Of one element, in multiply-adds. */
enum { STAGING_COST = 16, PACKING_COST = 24, FETCHING_COST = 8 };

typedef struct schedule {
    const box_plan *plan;
    void (*compute)(const box_job *job);
    conv_box box; /* the size of one */
    size_t panels, blocks;
    team team;
} schedule;

typedef struct worker {
    const schedule *schedule;
    char *room;
} worker;

static size_t panel_width(const box_plan *plan, size_t filter)
{
    return round_up(min_u64(plan->panel_filters, plan->filters - filter % plan->filters),
                    plan->problem.kernels->lanes);
}

static matrix panel_source(const box_plan *plan, size_t filter, size_t term, size_t terms)
{
    size_t count = min_u64(plan->panel_filters, plan->filters - filter % plan->filters);
    return columns_of(rows_of(plan->problem.weights, filter, count), term, terms);
}

static char *packed_panel(const box_plan *plan, size_t filter, size_t term)
{
    size_t before = filter / plan->filters * round_up(plan->filters, plan->problem.kernels->lanes) +
                    filter % plan->filters;
    return plan->packed +
           (before * plan->problem.weights.columns + term * panel_width(plan, filter)) *
               plan->problem.real_bytes;
}

static void pack(const box_plan *plan, char *to, size_t filter, size_t term, size_t terms)
{
    matrix from = transposed(panel_source(plan, filter, term, terms));
    gather(plan->problem.kernels, to, from.rows, panel_width(plan, filter), from);
}

const char *box_panel(const box_job *job, size_t filter, size_t term, size_t terms)
{
    if (job->plan->packed)
        return packed_panel(job->plan, job->filter + filter, term);
    pack(job->plan, job->panel, job->filter + filter, term, terms);
    return job->panel;
}

size_t box_panel_filters(const conv_problem *problem)
{
    size_t lanes = problem->kernels->lanes;
    return lanes * max_u64(next_width(lanes, problem->sizes.filters), 1);
}

/* Filters of no channels have no memory. */
static const char *prepared_weight(const conv_problem *problem, size_t filter, size_t term)
{
    size_t index = panel_index(filter, term, conv_depth(&problem->sizes), sizeof(float));
    return problem->weights.data ? problem->weights.data + index * sizeof(float) : NULL;
}

void box_aim(const box_job *job, size_t filter, size_t term, window_sums *tile)
{
    const conv_problem *problem = &job->plan->problem;
    tile->is_prepared = problem->sizes.w_layout != KTUNE_WEIGHTS_PLAIN;
    tile->panel = tile->is_prepared ? prepared_weight(problem, job->filter + filter, term)
                                    : box_panel(job, filter, term, tile->terms);
    for (size_t v = 1; tile->is_prepared && v < tile->vectors; v++)
        tile->vector_bytes[v] =
            prepared_weight(problem, job->filter + filter + v * problem->kernels->lanes, term) -
            (const char *)tile->panel;
}

static lookahead look_at_prepared(const box_plan *plan, size_t filter, size_t term, size_t terms,
                                  size_t turns)
{
    size_t depth = conv_depth(&plan->problem.sizes), first = filter / PANEL_ROWS;
    size_t end = divide_up(filter + panel_width(plan, filter), PANEL_ROWS);
    return look_at(prepared_weight(&plan->problem, first * PANEL_ROWS, term), end - first,
                   min_u64(terms, depth - term) * LINE_BYTES,
                   panel_elements(depth, sizeof(float)) * sizeof(float), turns);
}

lookahead box_look_at_panel(const box_job *job, size_t filter, size_t term, size_t terms,
                            size_t turns)
{
    const box_plan *plan = job->plan;
    if (plan->problem.sizes.w_layout != KTUNE_WEIGHTS_PLAIN)
        return look_at_prepared(plan, job->filter + filter, term, terms, turns);
    matrix from = panel_source(plan, job->filter + filter, term, terms);
    size_t size = size_of(from.type);
    if (!plan->packed)
        return look_at(from.data, from.rows, from.columns * size, from.row_step * size, turns);
    return look_at(packed_panel(plan, job->filter + filter, term), 1,
                   from.columns * panel_width(plan, job->filter + filter) *
                       plan->problem.real_bytes,
                   0, turns);
}

void box_store(const box_job *job, size_t filter, size_t filters)
{
    const conv_problem *problem = &job->plan->problem;
    const conv_geometry *sizes = &problem->sizes;
    conv_box box = job->patch.box;
    size_t runs = box.columns < sizes->across.out ? box.rows : 1; /* of pixels in each image */
    size_t each = box.rows * box.columns / runs;
    matrix all = row_major(job->sums, problem->kernels->real, box_pixels(box), filters,
                           job->plan->sums_step);
    for (size_t i = 0; i < box.images * runs; i++) {
        size_t pixel = (box.row + i % runs) * sizes->across.out + box.column;
        output to = output_after(
            problem->y, conv_y_index(sizes, box.image + i / runs, job->filter + filter, pixel));
        matrix sums = rows_of(all, i * each, each);
        if (sizes->channels_last || to.row_step == 1) {
            to.row_step = sizes->groups * sizes->filters;
            problem->kernels->finish(&to, &sums);
        } else {
            finish_transposed(problem->kernels, to, transposed(sums));
        }
    }
}

static size_t count_boxes(const conv_geometry *sizes, conv_box box)
{
    return divide_up(sizes->images, box.images) * divide_up(sizes->down.out, box.rows) *
           divide_up(sizes->across.out, box.columns);
}

/* Gives the first of a part, and shortens the last. */
static size_t take_part(size_t *index, size_t total, size_t *count)
{
    size_t parts = divide_up(total, *count), first = *index % parts * *count;
    *index /= parts;
    *count = min_u64(*count, total - first);
    return first;
}

static char *take_room(char **room, size_t bytes)
{
    char *start = *room;
    *room += round_up(bytes, LINE_BYTES);
    return start;
}

/* A thread's consecutive jobs have the same filters. */
static void run_job(const void *data, size_t index)
{
    const schedule *schedule = ((const worker *)data)->schedule;
    const box_plan *plan = schedule->plan;
    const conv_problem *problem = &plan->problem;
    conv_box box = schedule->box;
    box.column = take_part(&index, problem->sizes.across.out, &box.columns);
    box.row = take_part(&index, problem->sizes.down.out, &box.rows);
    box.image = take_part(&index, problem->sizes.images, &box.images);
    size_t block = index % schedule->blocks,
           first = schedule->panels * block / schedule->blocks * plan->panel_filters;
    size_t end = min_u64(schedule->panels * (block + 1) / schedule->blocks * plan->panel_filters,
                         plan->filters);

    box_job job = {plan, .group = index / schedule->blocks, .filters = end - first};
    job.filter = job.group * plan->filters + first;
    char *room = ((const worker *)data)->room;
    size_t size = problem->real_bytes,
           pixels = round_up(box_pixels(box), problem->kernels->plain_rows);
    job.starts = (uint32_t *)take_room(&room, pixels * sizeof(uint32_t));
    job.offsets = (uint32_t *)take_room(&room, plan->block_channels * problem->sizes.down.taps *
                                                   problem->sizes.across.taps * sizeof(uint32_t));
    job.sums = take_room(&room, pixels * plan->sums_step * size);
    job.bias = take_room(&room, plan->most_filters * size);
    job.panel = take_room(&room, plan->panel_room * size);
    job.patch = patch_of(problem, box, plan->pitch, room);

    memset(job.bias, 0, round_up(job.filters, problem->kernels->lanes) * size);
    if (problem->bias)
        gather(problem->kernels, job.bias, 1, job.filters,
               row_major(problem->bias + job.filter * size_of(problem->type), problem->type, 1,
                         job.filters, 0));
    patch_clear(&job.patch);
    patch_find_windows(&job.patch, problem->kernels->plain_rows, job.starts);
    schedule->compute(&job);
}

static size_t pass_count(const box_plan *plan)
{
    return divide_up(plan->problem.weights.columns, plan->pass_terms);
}

static void pack_job(const void *data, size_t index)
{
    const schedule *schedule = data;
    const box_plan *plan = schedule->plan;
    size_t term = index % pass_count(plan) * plan->pass_terms, panel = index / pass_count(plan);
    size_t filter =
        panel / schedule->panels * plan->filters + panel % schedule->panels * plan->panel_filters;
    pack(plan, packed_panel(plan, filter, term), filter, term, plan->pass_terms);
}

static void work(void *data, size_t rank)
{
    schedule *schedule = data;
    const box_plan *plan = schedule->plan;
    team_member member = {.team = &schedule->team, .rank = rank};
    if (plan->packed) {
        team_share(&member, pack_job, schedule, plan->groups * schedule->panels * pass_count(plan));
        team_wait(&member);
    }
    team_share(&member, run_job, &(worker){schedule, plan->rooms + rank * plan->room_bytes},
               plan->groups * schedule->blocks * count_boxes(&plan->problem.sizes, schedule->box));
}

/* Of the squares of pixels that are computed together. A box cuts none. */
static size_t tile_side(const box_plan *plan)
{
    return plan->problem.sizes.w_layout == KTUNE_WEIGHTS_WINOGRAD ? WINOGRAD_TILE : 1;
}

/* In multiply-adds for each term. */
static size_t job_cost(const box_plan *plan, conv_box box, size_t filters)
{
    const conv_problem *problem = &plan->problem;
    patch patch = patch_of(problem, box, 0, NULL);
    size_t staged = patch_places(&patch) * (plan->is_depthwise ? filters / 4 : 1);
    size_t side = tile_side(plan),
           tiles = box.images * divide_up(box.rows, side) * divide_up(box.columns, side);
    bool packs = !plan->packed && problem->sizes.w_layout == KTUNE_WEIGHTS_PLAIN;
    if (side > 1) /* whose terms count once for all of a tile's taps */
        return filters * (round_up(tiles, problem->kernels->plain_rows) + FETCHING_COST) +
               2 * STAGING_COST * tiles;
    return filters * (round_up(tiles, problem->kernels->plain_rows) +
                      (packs ? PACKING_COST : FETCHING_COST)) +
           STAGING_COST * staged / (problem->sizes.down.taps * problem->sizes.across.taps);
}

/* The largest jobs copy least, but smaller ones may share out more evenly. */
static void choose_jobs(schedule *schedule, size_t threads)
{
    const box_plan *plan = schedule->plan;
    const conv_geometry *sizes = &plan->problem.sizes;
    size_t fewest = divide_up(schedule->panels, plan->most_filters / plan->panel_filters),
           best = SIZE_MAX;
    for (conv_box most = plan->most; most.rows > 0;) {
        conv_box box = most;
        box.images = divide_up(sizes->images, divide_up(sizes->images, most.images));
        box.rows = divide_up(sizes->down.out, divide_up(sizes->down.out, most.rows));
        box.rows = min_u64(round_up(box.rows, tile_side(plan)), sizes->down.out);
        size_t stacks = plan->groups * count_boxes(sizes, box),
               least = divide_up(stacks * fewest, threads);
        for (size_t rounds = least; rounds <= 2 * least; rounds += least) {
            size_t panels = divide_up(schedule->panels, rounds * threads / stacks),
                   blocks = divide_up(schedule->panels, panels);
            size_t cost = divide_up(stacks * blocks, threads) *
                          job_cost(plan, box, panels * plan->panel_filters);
            if (cost < best) {
                best = cost;
                schedule->box = box;
                schedule->blocks = blocks;
            }
        }
        if (box.images > 1)
            most.images = box.images * 7 / 8;
        else
            most.rows = box.rows * 7 / 8 / tile_side(plan) * tile_side(plan);
    }
}

box_plan box_plan_of(const launch_arg *args, bool is_depthwise)
{
    conv_problem problem = conv_problem_of(args);
    return (box_plan){problem,
                      is_depthwise,
                      .groups = is_depthwise ? 1 : problem.sizes.groups,
                      .filters = is_depthwise ? problem.sizes.groups : problem.sizes.filters,
                      .most = {.images = args[CONV2D_BOX_IMAGES].u32,
                               .rows = args[CONV2D_BOX_ROWS].u32,
                               .columns = args[CONV2D_BOX_COLUMNS].u32},
                      .most_filters = args[CONV2D_BOX_FILTERS].u32,
                      .pitch = args[CONV2D_PATCH_PITCH].u32,
                      .sums_step = args[CONV2D_SUMS_STEP].u32,
                      .packed = args[CONV2D_PACKS_FIRST].u32
                                    ? align_to_line(host_pointer(args[CONV2D_PANELS].buffer))
                                    : NULL,
                      .rooms = align_to_line(host_pointer(args[CONV2D_BOX_ROOMS].buffer)),
                      .room_bytes = args[CONV2D_BOX_ROOM].u32 * problem.real_bytes,
                      .panel_room = args[CONV2D_PANEL_ROOM].u32,
                      .pass_terms = args[CONV2D_PASS_TERMS].u32,
                      .block_channels = args[CONV2D_PATCH_CHANNELS].u32};
}

void box_plan_run(const host_call *call, box_plan *plan, void (*compute)(const box_job *job))
{
    if (plan->problem.sizes.images == 0 || plan->filters == 0)
        return;
    schedule schedule; /* not cleared: most of it is counters for threads that aren't there */
    schedule.plan = plan;
    schedule.compute = compute;
    schedule.panels = divide_up(plan->filters, plan->panel_filters);
    size_t threads = max_u64(min_u64(plan->problem.threads, call->threads), 1);
    choose_jobs(&schedule, threads);
    team_run(&schedule.team, call, threads, work, &schedule);
}
