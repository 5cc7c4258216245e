/* A team of threads packs a slab of A and a slab of B, once, and then multiplies them.
 *
 * One job of that multiplication is a row of tiles: a panel of A, which stays in L1, times a block
 * of B, which stays in L2 because a thread's consecutive jobs go down the same block. Jobs take
 * microseconds, so threads reach the end of a slab together even if some are slow or start late.
 * The order of each sum depends only on the sizes, never on which thread does a job.
 *
 * Where B is wide enough to pay for it, each thread packs all of A for itself, and a job packs a
 * block of B and multiplies it. Nothing packed then passes between cores, which is slow if they
 * share no cache.
 *
 * Sums build up in C if it holds reals, and otherwise in the workspace, a span of columns at a
 * time. A batch of small products is split the other way: each thread takes whole products. */
#include "kernels/common/cpu/product/packed.h"

#include "kernels/common/cpu/team.h"

enum {
    LEAST_SHARE = 1 << 20, /* multiply-adds that take about as long as waking a thread */
    PACKING_COST = 16,     /* of one element, in multiply-adds */
    LEAST_JOBS_PER_THREAD = 4,
    LEAST_BAND = 32, /* panels of A that pay for fetching a block of B */
    DEPTH_UNIT = 16
};

typedef struct schedule {
    const micro_kernels *kernels;
    const packed_kernel *tile;
    const product *problem;
    const decoder *b_decoder;
    blocking blocks;
    team team;
} schedule;

/* The part of the workspace for one of the products that run side by side. */
typedef struct room {
    char *a, *b, *sums;
} room;

typedef struct slab_product {
    const schedule *plan;
    packing a, b;
    size_t band, column_panels, blocks; /* a band's panels of A go down each block in turn */
    output sums;                        /* which the tiles update */
    output c;                           /* which the sums then go to, if `finishes` */
    bool finishes;
} slab_product;

/* A tile that overhangs the sums is computed aside. */
static void update_edge(const schedule *plan, packed_tile tile, output to, size_t rows,
                        size_t columns)
{
    alignas(LINE_BYTES) char aside[MAX_TILE_BYTES];
    tile.c = aside;
    tile.ldc = plan->tile->columns;
    tile.alpha = 1;
    tile.beta = 0;
    plan->tile->update(&tile);
    matrix sums = row_major(aside, to.type, rows, columns, tile.ldc);
    plan->kernels->finish(&to, &sums);
}

static void multiply_tile_row(const void *data, size_t index)
{
    const slab_product *slab = data;
    const packed_kernel *kernel = slab->plan->tile;
    size_t block = index / slab->band % slab->blocks,
           band_start = index / slab->band / slab->blocks * slab->band;
    size_t row = (band_start + index % slab->band) * kernel->rows;
    if (row >= slab->a.from.rows)
        return;
    size_t first_column = slab->column_panels * block / slab->blocks * kernel->columns;
    size_t end_column = min_u64(slab->column_panels * (block + 1) / slab->blocks * kernel->columns,
                                slab->b.from.rows);
    size_t rows = min_u64(kernel->rows, slab->a.from.rows - row);

    /* The next job's panel of A is in another core's cache or in L3. Each tile fetches a part. */
    size_t next_row = (band_start + (index + 1) % slab->band) * kernel->rows;
    const char *next_end = panel_at(&slab->a, next_row + kernel->rows);
    packed_tile tile = {.depth = slab->a.from.columns,
                        .a = panel_at(&slab->a, row),
                        .upcoming = panel_at(&slab->a, next_row),
                        .ldc = slab->sums.row_step,
                        .alpha = slab->sums.alpha,
                        .beta = slab->sums.beta};
    size_t fetched = tile.depth / PACKED_TURN * LINE_BYTES;
    for (size_t column = first_column; column < end_column; column += kernel->columns) {
        size_t columns = min_u64(kernel->columns, end_column - column);
        tile.b = panel_at(&slab->b, column);
        tile.c = output_at(slab->sums, row, column).data;
        if (rows == kernel->rows && columns == kernel->columns)
            kernel->update(&tile);
        else
            update_edge(slab->plan, tile, output_at(slab->sums, row, column), rows, columns);
        if (tile.upcoming + fetched < next_end)
            tile.upcoming += fetched;
    }
    if (slab->finishes) {
        output c = output_at(slab->c, row, first_column);
        matrix sums = row_major(output_at(slab->sums, row, first_column).data, slab->sums.type,
                                rows, end_column - first_column, tile.ldc);
        slab->plan->kernels->finish(&c, &sums);
    }
}

/* Where A is much the larger, each thread gets the band of it that it has packed. Blocks are made
 * narrower than L2 allows where there are too few rows to share out. */
static void multiply_slabs(team_member *member, slab_product *slab)
{
    size_t row_panels = divide_up(slab->a.from.rows, slab->a.width), threads = member->team->size;
    size_t bands = slab->a.from.rows >= 2 * slab->b.from.rows && row_panels >= LEAST_BAND * threads
                       ? threads
                       : 1;
    slab->band = divide_up(row_panels, bands);
    slab->column_panels = divide_up(slab->b.from.rows, slab->b.width);
    size_t to_fit = divide_up(slab->b.from.rows, slab->plan->blocks.block_columns);
    size_t to_share = divide_up(LEAST_JOBS_PER_THREAD * threads, row_panels);
    slab->blocks = min_u64(max_u64(to_fit, to_share), slab->column_panels);
    team_share(member, multiply_tile_row, slab, bands * slab->blocks * slab->band);
}

/* The size of the fewest equal parts within a limit, so that the last part is no sliver. */
static size_t even_part(size_t total, size_t limit, size_t unit)
{
    return round_up(divide_up(total, divide_up(total, limit)), unit);
}

/* A thread's part in a slab. Its own has no blocks until it has packed A. */
typedef struct own_slab {
    slab_product *slab;
    const slab_product *whole;
    size_t blocks;
} own_slab;

static void pack_alone(const packing *work)
{
    for (size_t job = 0, count = pack_job_count(work); job < count; job++)
        pack_job(work, job);
}

static void multiply_own_block(const void *data, size_t index)
{
    const own_slab *own = data;
    slab_product *slab = own->slab;
    size_t panels = divide_up(own->whole->b.from.rows, slab->b.width);
    size_t first = panels * index / own->blocks * slab->b.width;
    size_t end = panels * (index + 1) / own->blocks * slab->b.width;
    if (slab->blocks == 0)
        pack_alone(&slab->a);
    char *own_panels = slab->b.panels;
    slab->b = packing_of_rows(own->whole->b, first, end - first);
    slab->b.panels = own_panels;
    pack_alone(&slab->b);
    slab->sums = output_at(own->whole->sums, 0, first);
    slab->c = output_at(own->whole->c, 0, first);
    slab->band = divide_up(slab->a.from.rows, slab->a.width);
    slab->column_panels = (end - first) / slab->b.width;
    slab->blocks = 1;
    for (size_t row = 0; row < slab->band; row++)
        multiply_tile_row(slab, row);
}

/* Each thread has an equal share of the room for B, and an equal number of blocks. */
static void multiply_own_blocks(team_member *member, const slab_product *whole)
{
    const blocking *blocks = &whole->plan->blocks;
    size_t depth_bytes = blocks->panel_depth * size_of(whole->plan->kernels->real);
    size_t most = blocks->slab_n / whole->b.width / blocks->a_copies;
    size_t panels = divide_up(whole->b.from.rows, whole->b.width);
    slab_product slab = *whole;
    slab.a.panels += member->rank * blocks->slab_m * depth_bytes;
    slab.b.panels += member->rank * most * whole->b.width * depth_bytes;
    own_slab own = {&slab, whole,
                    min_u64(round_up(divide_up(panels, most), member->team->size), panels)};
    team_share(member, multiply_own_block, &own, own.blocks);
    team_wait(member);
}

static void multiply_shared_slabs(team_member *member, slab_product slab)
{
    const slab_product whole = slab;
    size_t n = whole.b.from.rows, step = even_part(n, slab.plan->blocks.slab_n, slab.b.width);
    team_share(member, pack_job, &slab.a, pack_job_count(&slab.a));
    for (size_t column = 0; column < n; column += step) {
        slab.b = packing_of_rows(whole.b, column, step);
        team_share(member, pack_job, &slab.b, pack_job_count(&slab.b));
        team_wait(member);

        slab.sums = output_at(whole.sums, 0, column);
        slab.c = output_at(whole.c, 0, column);
        multiply_slabs(member, &slab);
        team_wait(member);
    }
}

/* Computes at most slab_m rows of C, and at most span_n columns if there is such a limit. */
static void multiply_span(team_member *member, const schedule *plan, room room, matrix a, packing b,
                          output c)
{
    output sums = {room.sums, .type = plan->kernels->real, .row_step = plan->blocks.span_n,
                   .alpha = 1};
    if (plan->blocks.span_n == 0) {
        sums = (output){c.data, .type = c.type, .row_step = c.row_step, .alpha = c.alpha,
                        .beta = c.beta};
        c.alpha = 1;
        c.beta = 0;
    }
    size_t step_k =
        even_part(a.columns, plan->blocks.panel_depth, b.decoder ? DECODED_DEPTH : DEPTH_UNIT);
    slab_product slab = {.plan = plan,
                         .a = {plan->kernels, .panels = room.a, .width = plan->tile->rows},
                         .sums = sums,
                         .c = c};

    for (size_t p = 0; p < a.columns; p += step_k) {
        slab.finishes = p + step_k >= a.columns &&
                        (plan->blocks.span_n || c.bias || c.residual || c.activation);
        slab.a.from = columns_of(a, p, step_k);
        slab.b = packing_of_columns(b, p, step_k);
        if (plan->blocks.a_copies > 1)
            multiply_own_blocks(member, &slab);
        else
            multiply_shared_slabs(member, slab);
        slab.sums.beta = 1;
    }
}

static room find_room(const schedule *plan, size_t rank)
{
    size_t size = size_of(plan->kernels->real);
    size_t a_bytes = plan->blocks.a_copies * plan->blocks.slab_m * plan->blocks.panel_depth * size;
    size_t b_bytes = plan->blocks.slab_n * plan->blocks.panel_depth * size;
    char *start = align_to_line(plan->blocks.workspace) +
                  rank * (a_bytes + b_bytes + plan->blocks.slab_m * plan->blocks.span_n * size);
    return (room){start, start + a_bytes, start + a_bytes + b_bytes};
}

static void multiply_one(team_member *member, const schedule *plan, room room, size_t index)
{
    product one = product_in_batch(plan->problem, index);
    size_t m = one.a.rows, n = one.b.rows;
    packing b = {plan->kernels, one.b, room.b, plan->tile->columns, plan->b_decoder};
    size_t step_m = even_part(m, plan->blocks.slab_m, plan->tile->rows);
    size_t step_n =
        plan->blocks.span_n ? even_part(n, plan->blocks.span_n, plan->tile->columns) : n;
    for (size_t row = 0; row < m; row += step_m)
        for (size_t column = 0; column < n; column += step_n)
            multiply_span(member, plan, room, rows_of(one.a, row, step_m),
                          packing_of_rows(b, column, step_n), output_at(one.c, row, column));
}

static void work_together(void *data, size_t rank)
{
    schedule *plan = data;
    team_member member = {.team = &plan->team, .rank = rank};
    for (size_t index = 0; index < plan->problem->batch; index++)
        multiply_one(&member, plan, find_room(plan, 0), index);
}

typedef struct lone_worker {
    const schedule *plan;
    team_member *alone;
    room room;
} lone_worker;

static void multiply_alone(const void *data, size_t index)
{
    const lone_worker *worker = data;
    multiply_one(worker->alone, worker->plan, worker->room, index);
}

static void work_side_by_side(void *data, size_t rank)
{
    schedule *plan = data;
    team team_of_one;
    team_init(&team_of_one, 1);
    team_member alone = {.team = &team_of_one};
    team_member member = {.team = &plan->team, .rank = rank};
    lone_worker worker = {plan, &alone, find_room(plan, rank)};
    team_share(&member, multiply_alone, &worker, plan->problem->batch);
}

static const packed_kernel *find_tile(const micro_kernels *kernels, size_t rows)
{
    for (size_t i = 1; i < kernels->packed_count; i++)
        if (kernels->packed[i].rows == rows)
            return &kernels->packed[i];
    return &kernels->packed[0];
}

/* How many threads some products can keep busy, if each is to get at least its share. */
static size_t threads_for(const product *problem, size_t count, size_t available)
{
    size_t m = problem->a.rows, n = problem->b.rows;
    double work = (double)(m * n + PACKING_COST * (m + n)) * (double)(problem->a.columns * count);
    double shares = work / LEAST_SHARE;
    return shares < (double)available ? (size_t)shares : available;
}

void multiply_packed(const host_call *call, const micro_kernels *kernels, const product *problem,
                     const decoder *b_decoder, blocking blocks)
{
    if (finish_if_trivial(kernels, problem))
        return;
    schedule plan; /* not cleared: most of it is counters for threads that aren't there */
    plan.kernels = kernels;
    plan.tile = find_tile(kernels, blocks.tile_m);
    plan.problem = problem;
    plan.b_decoder = b_decoder;
    plan.blocks = blocks;
    size_t rooms = blocks.side_by_side;
    if (rooms > 1)
        team_run(&plan.team, call, threads_for(problem, problem->batch, rooms), work_side_by_side,
                 &plan);
    else
        team_run(&plan.team, call,
                 threads_for(problem, 1, blocks.a_copies > 1 ? blocks.a_copies : call->threads),
                 work_together, &plan);
}
