/* A team of threads packs a slab of A and a slab of B, once, and then multiplies them.
 *
 * One job of that multiplication is a row of tiles: a panel of A, which stays in L1, times a block
 * of B, which stays in L2 because a thread's consecutive jobs go down the same block. Jobs take
 * microseconds, so threads reach the end of a slab together even if some are slow or start late.
 * The order of each sum depends only on the sizes, never on which thread does a job.
 *
 * A batch of small products is split the other way: each thread takes whole products. */
#include "kernels/gemm/cpu/packed.h"

#include "kernels/gemm/cpu/pack.h"
#include "kernels/gemm/cpu/team.h"

enum {
    LEAST_SHARE = 1 << 20, /* multiply-adds that take about as long as waking a thread */
    PACKING_COST = 16,     /* of one element, in multiply-adds */
    LEAST_JOBS_PER_THREAD = 4
};

typedef struct schedule {
    const product *problem;
    const blocking *sizes;
    team team;
} schedule;

typedef struct slab_product {
    const tile_kernel *tile;
    packing a, b;
    size_t row_panels, column_panels, blocks;
    float *c;
    size_t ldc;
    float alpha, beta;
} slab_product;

/* A tile that overhangs C is computed aside. */
static void update_edge(const tile_kernel *kernel, const tile_update *tile, size_t rows,
                        size_t columns)
{
    alignas(TEAM_CACHE_LINE) float sums[MAX_TILE_FLOATS];
    tile_update aside = *tile;
    aside.c = sums;
    aside.ldc = kernel->columns;
    aside.beta = 0;
    kernel->update(&aside);
    for (size_t row = 0; row < rows; row++) {
        float *c = tile->c + row * tile->ldc;
        for (size_t column = 0; column < columns; column++)
            update_element(&c[column], sums[row * aside.ldc + column], tile->beta);
    }
}

static void multiply_tile_row(const void *data, size_t index)
{
    const slab_product *slab = data;
    const tile_kernel *kernel = slab->tile;
    size_t depth = slab->a.depth;
    size_t block = index / slab->row_panels;
    size_t first_column = slab->column_panels * block / slab->blocks * kernel->columns;
    size_t end_column = slab->column_panels * (block + 1) / slab->blocks * kernel->columns;
    size_t row = index % slab->row_panels * kernel->rows;
    size_t next_row = (index + 1) % slab->row_panels * kernel->rows;
    size_t rows = smaller(kernel->rows, slab->a.lines - row);

    tile_update tile = {.depth = depth,
                        .a = slab->a.panels + row * depth,
                        .ldc = slab->ldc,
                        .alpha = slab->alpha,
                        .beta = slab->beta};
    /* The next job's panel of A is in another core's cache or in L3. Each tile fetches a part. */
    size_t fetched = 0;
    for (size_t column = first_column; column < end_column; column += kernel->columns) {
        size_t columns = smaller(kernel->columns, slab->b.lines - column);
        tile.b = slab->b.panels + column * depth;
        tile.c = slab->c + row * slab->ldc + column;
        tile.upcoming = slab->a.panels + (next_row + fetched) * depth;
        fetched = smaller(fetched + STEPS_PER_TURN, kernel->rows - STEPS_PER_TURN);
        if (rows == kernel->rows && columns == kernel->columns)
            kernel->update(&tile);
        else
            update_edge(kernel, &tile, rows, columns);
    }
}

/* Blocks are made narrower than L2 allows where there are too few rows to share out. */
static void multiply_slabs(team_member *member, slab_product *slab, size_t block_n)
{
    slab->row_panels = divide_up(slab->a.lines, slab->tile->rows);
    slab->column_panels = divide_up(slab->b.lines, slab->tile->columns);
    size_t to_fit = divide_up(slab->b.lines, block_n);
    size_t to_share = divide_up(LEAST_JOBS_PER_THREAD * member->team->size, slab->row_panels);
    slab->blocks = smaller(to_fit > to_share ? to_fit : to_share, slab->column_panels);
    team_share(member, multiply_tile_row, slab, slab->blocks * slab->row_panels);
}

/* The size of the fewest equal parts within a limit, so that the last part is no sliver. */
static size_t even_part(size_t total, size_t limit, size_t unit)
{
    return round_up(divide_up(total, divide_up(total, limit)), unit);
}

static size_t slab_floats(const blocking *sizes, size_t lines)
{
    return round_up(lines * sizes->block_k, LINE_FLOATS);
}

/* A slab of A, followed by a slab of B, for one of the products that run side by side. */
static float *find_slabs(const blocking *sizes, size_t slot)
{
    size_t misalignment = (uintptr_t)sizes->workspace / sizeof(float) % LINE_FLOATS;
    size_t slot_floats = slab_floats(sizes, sizes->slab_m) + slab_floats(sizes, sizes->slab_n);
    return sizes->workspace + (LINE_FLOATS - misalignment) % LINE_FLOATS + slot * slot_floats;
}

static void multiply_one(team_member *member, const product *one, const blocking *sizes,
                         float *slabs)
{
    const tile_kernel *tile = sizes->tile;
    size_t step_m = even_part(one->m, sizes->slab_m, tile->rows);
    size_t step_n = even_part(one->n, sizes->slab_n, tile->columns);
    size_t step_k = even_part(one->k, sizes->block_k, smaller(sizes->block_k, LINE_FLOATS));
    slab_product slab = {
        .tile = tile,
        .a = {.panels = slabs, .width = tile->rows},
        .b = {.panels = slabs + slab_floats(sizes, sizes->slab_m), .width = tile->columns},
        .ldc = one->ldc,
        .alpha = one->alpha};

    for (size_t row = 0; row < one->m; row += step_m) {
        for (size_t p = 0; p < one->k; p += step_k) {
            slab.beta = p == 0 ? one->beta : 1;
            slab.a.from = operand_from(one->a, row, p);
            slab.a.lines = smaller(step_m, one->m - row);
            slab.a.depth = smaller(step_k, one->k - p);
            team_share(member, pack_job, &slab.a, pack_job_count(&slab.a));

            for (size_t column = 0; column < one->n; column += step_n) {
                slab.b.from = operand_from(one->b, column, p);
                slab.b.lines = smaller(step_n, one->n - column);
                slab.b.depth = slab.a.depth;
                team_share(member, pack_job, &slab.b, pack_job_count(&slab.b));
                team_wait(member);

                slab.c = one->c + row * one->ldc + column;
                multiply_slabs(member, &slab, sizes->block_n);
                team_wait(member);
            }
        }
    }
}

static void work_together(void *data, size_t rank)
{
    schedule *plan = data;
    team_member member = {.team = &plan->team, .rank = rank};
    for (size_t index = 0; index < plan->problem->batch; index++) {
        product one = product_in_batch(plan->problem, index);
        multiply_one(&member, &one, plan->sizes, find_slabs(plan->sizes, 0));
    }
}

typedef struct lone_worker {
    const schedule *plan;
    team_member *alone;
    float *slabs;
} lone_worker;

static void multiply_alone(const void *data, size_t index)
{
    const lone_worker *worker = data;
    product one = product_in_batch(worker->plan->problem, index);
    multiply_one(worker->alone, &one, worker->plan->sizes, worker->slabs);
}

static void work_side_by_side(void *data, size_t rank)
{
    schedule *plan = data;
    team team_of_one;
    team_init(&team_of_one, 1);
    team_member alone = {.team = &team_of_one};
    team_member member = {.team = &plan->team, .rank = rank};
    lone_worker worker = {plan, &alone, find_slabs(plan->sizes, rank)};
    team_share(&member, multiply_alone, &worker, plan->problem->batch);
}

static double work_in_one(const product *problem)
{
    size_t per_step = problem->m * problem->n + PACKING_COST * (problem->m + problem->n);
    return (double)per_step * (double)problem->k;
}

void multiply_packed(const host_call *call, const product *problem, const blocking *sizes)
{
    bool side_by_side = sizes->side_by_side > 1;
    double work = work_in_one(problem) * (double)(side_by_side ? problem->batch : 1);
    size_t available = side_by_side ? smaller(call->threads, sizes->side_by_side) : call->threads;
    size_t threads = threads_for(work, LEAST_SHARE, smaller(available, TEAM_MAX_SIZE));

    schedule plan; /* not cleared: most of it is counters for threads that aren't there */
    plan.problem = problem;
    plan.sizes = sizes;
    team_init(&plan.team, threads);
    if (threads == 1)
        work_together(&plan, 0);
    else
        call->parallel_for(call->pool, side_by_side ? work_side_by_side : work_together, &plan,
                           threads);
}
