/* Winograd's F(2 x 2, 3 x 3). A job transforms its box of X once, into 16 matrices with a row for
 * each tile. For each panel of filters it multiplies those, and transforms the 16 products back.
 *
 * Tiles begin at even pixels, so no sum depends on how the boxes are cut. */
#include <string.h>

#include "kernels/conv2d/cpu/boxes.h"

enum {
    SPARE = 16, /* reals after a row and after a matrix, lest they fall into the same cache sets */
    IN_ALL_RESULTS =
        WINOGRAD_SIDE + 1 /* the product that each result has once, and so the bias's */
};

/* The job's panel room holds the three arrays. */
typedef struct tiling {
    size_t down, across, count;
    size_t pitch, input_step, product_step;
    float *zeros, *inputs, *products;
} tiling;

static tiling tiling_of(const box_job *job)
{
    conv_box box = job->patch.box;
    tiling tiles = {divide_up(box.rows, WINOGRAD_TILE), divide_up(box.columns, WINOGRAD_TILE)};
    tiles.count = box.images * tiles.down * tiles.across;
    tiles.pitch = round_up(job->plan->problem.sizes.channels, SPARE) + SPARE;
    tiles.input_step = tiles.count * tiles.pitch + SPARE;
    tiles.product_step = (tiles.count + 8) * job->plan->sums_step + SPARE;
    tiles.zeros = (float *)job->panel;
    tiles.inputs = tiles.zeros + job->plan->sums_step;
    tiles.products = tiles.inputs + WINOGRAD_TAPS * tiles.input_step;
    return tiles;
}

/* Transforms each tile of images of `rows` by `columns` pixels, which are `pitch` apart. A tile
 * that overhangs them takes the last row or column twice, which changes none of its real results.
 */
static void transform(const tiling *tiles, winograd_tile tile, size_t rows, size_t columns,
                      size_t pitch, size_t tile_pitch, void (*loop)(const winograd_tile *tile))
{
    for (size_t line = 0; line < tiles->count / tiles->across; line++) {
        for (size_t i = 0; i < WINOGRAD_SIDE; i++)
            tile.rows[i] = (line / tiles->down * rows +
                            min_u64(line % tiles->down * WINOGRAD_TILE + i, rows - 1)) *
                           columns * pitch;
        for (size_t left = 0; left < tiles->across * WINOGRAD_TILE; left += WINOGRAD_TILE) {
            for (size_t i = 0; i < WINOGRAD_SIDE; i++)
                tile.columns[i] = min_u64(left + i, columns - 1) * pitch;
            loop(&tile);
            tile.transformed = (float *)tile.transformed + tile_pitch;
        }
    }
}

static void transform_box(const box_job *job, const tiling *tiles)
{
    const conv_problem *problem = &job->plan->problem;
    const patch *patch = &job->patch;
    size_t all = problem->sizes.channels;
    for (size_t first = 0; first < all; first += job->plan->block_channels) {
        winograd_tile tile = {patch->data, tiles->inputs + first, .step = tiles->input_step,
                              .count = min_u64(job->plan->block_channels, all - first)};
        patch_fill(patch, job->group * all + first, tile.count);
        transform(tiles, tile, patch->down.places, patch->across.places, patch->pitch, tiles->pitch,
                  problem->loops->transform_inputs);
    }
}

static void multiply(const box_job *job, const tiling *tiles, size_t filter, size_t next_filter)
{
    const box_plan *plan = job->plan;
    const conv_problem *problem = &plan->problem;
    size_t channels = problem->sizes.channels;
    window_sums tile = {.starts = job->starts,
                        .offsets = job->offsets,
                        .pixels = tiles->count,
                        .vectors = divide_up(next_filter - filter, problem->kernels->lanes),
                        .sums_step = plan->sums_step};
    for (size_t tap = 0; tap < WINOGRAD_TAPS; tap++) {
        size_t done = 0;
        tile.sums = tiles->products + tap * tiles->product_step;
        tile.first = tap == IN_ALL_RESULTS ? (float *)job->bias + filter : tiles->zeros;
        tile.first_step = 0;
        do {
            tile.terms = min_u64(plan->pass_terms, channels - done);
            tile.patch = tiles->inputs + tap * tiles->input_step + done;
            box_aim(job, filter, tap * channels + done, &tile);
            done += tile.terms;
            size_t term = tap * channels + done, turns = tiles->count /
                                                         problem->kernels->plain_rows *
                                                         divide_up(tile.terms, WINDOW_TURN);
            bool is_last = term == WINOGRAD_TAPS * channels;
            tile.upcoming = box_look_at_panel(job, is_last ? next_filter % job->filters : filter,
                                              is_last ? 0 : term, tile.terms, turns);
            problem->loops->sum_windows(&tile);
            tile.first = tile.sums;
            tile.first_step = tile.sums_step;
        } while (done < channels);
    }
}

static void compute(const box_job *job)
{
    const box_plan *plan = job->plan;
    tiling tiles = tiling_of(job);
    memset(tiles.zeros, 0, plan->sums_step * sizeof(float));
    for (size_t i = 0; i < round_up(tiles.count, plan->problem.kernels->plain_rows); i++)
        job->starts[i] = (uint32_t)(min_u64(i, tiles.count - 1) * tiles.pitch);
    for (uint32_t i = 0; i < plan->pass_terms; i++)
        job->offsets[i] = i;
    transform_box(job, &tiles);
    for (size_t filter = 0, next; filter < job->filters; filter = next) {
        next = min_u64(filter + plan->panel_filters, job->filters);
        multiply(job, &tiles, filter, next);
        transform(&tiles,
                  (winograd_tile){job->sums, tiles.products, .step = tiles.product_step,
                                  .count = next - filter},
                  job->patch.box.rows, job->patch.box.columns, plan->sums_step, plan->sums_step,
                  plan->problem.loops->transform_sums);
        box_store(job, filter, next - filter);
    }
}

host_function conv2d_winograd;

void conv2d_winograd(const host_call *call)
{
    box_plan plan = box_plan_of(call->args, false);
    plan.panel_filters = box_panel_filters(&plan.problem);
    box_plan_run(call, &plan, compute);
}
