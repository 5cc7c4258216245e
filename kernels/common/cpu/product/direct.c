/* A job takes some whole products of the batch, or some rows of one. Operands are copied only to
 * widen them, or to make B contiguous along n. Sums go aside only if there is an epilogue. */
#include "kernels/common/cpu/product/direct.h"

#include "kernels/common/cpu/team.h"

enum {
    JOBS_PER_THREAD = 4,
    BLOCK_ROWS = 32,
    BLOCK_COLUMNS = 96,
    MOST_DEPTH = 256, /* but for dot products, which copy nothing */
    BLOCK_SUMS = BLOCK_ROWS * BLOCK_COLUMNS
};

typedef struct schedule {
    const micro_kernels *kernels;
    const product *problem;
    size_t items, rows, pieces; /* of a job; and the jobs for one product */
    char *workspace;
    team team;
} schedule;

typedef struct worker {
    const schedule *plan;
    char *sums, *a, *b;
} worker;

/* Sums that follow each other, for elements of C that are `step` apart. */
static void finish_line(const micro_kernels *kernels, output c, size_t step, size_t bias_step,
                        const void *sums, size_t count)
{
    bool is_row = step == 1 && (!c.bias || bias_step == 1);
    matrix line = row_major(sums, kernels->real, is_row ? 1 : count, is_row ? count : 1, 1);
    c.row_step = step;
    c.bias_row_step = bias_step;
    kernels->finish(&c, &line);
}

static void dot_lines(const worker *self, matrix a, matrix b, output c, size_t step,
                      size_t bias_step)
{
    c.row_step = step;
    c.bias_row_step = bias_step;
    for (size_t first = 0; first < a.rows; first += BLOCK_SUMS) {
        matrix some = rows_of(a, first, BLOCK_SUMS), others = b;
        others.data += first * b.row_step * size_of(b.type);
        self->plan->kernels->dot_pairs(self->sums, &some, &others);
        finish_line(self->plan->kernels, output_at(c, first, 0), step, bias_step, self->sums,
                    some.rows);
    }
}

/* One side of C is 1, and both operands are contiguous along k. */
static void multiply_by_dots(const worker *self, const product *part)
{
    matrix a = part->a, b = part->b;
    if (a.rows == 1 && b.rows == 1) {
        dot_lines(self, row_major(a.data, a.type, part->batch, a.columns, part->a_stride),
                  row_major(b.data, b.type, part->batch, b.columns, part->b_stride), part->c,
                  part->c_stride, 0);
        return;
    }
    for (size_t item = 0; item < part->batch; item++) {
        product one = product_in_batch(part, item);
        (b.rows == 1 ? &one.b : &one.a)->row_step = 0;
        if (b.rows == 1)
            dot_lines(self, one.a, one.b, one.c, one.c.row_step, one.c.bias_row_step);
        else
            dot_lines(self, one.b, one.a, one.c, 1, 1);
    }
}

static bool is_plain(const micro_kernels *kernels, const product *problem)
{
    const output *c = &problem->c;
    return problem->a.type == kernels->real && !c->bias && !c->residual && !c->activation;
}

/* The copy runs along the same axis as the matrix does. */
static matrix widen(const micro_kernels *kernels, void *room, matrix from)
{
    bool is_turned = from.column_step != 1;
    matrix stored = is_turned ? transposed(from) : from;
    copy_reals(kernels, room, stored.columns, stored);
    stored = row_major(room, kernels->real, stored.rows, stored.columns, stored.columns);
    return is_turned ? transposed(stored) : stored;
}

/* Items whose rows follow each other, in A and in C, are widened and finished together. */
static size_t items_in_a_block(const product *part)
{
    size_t m = part->a.rows;
    bool follow = part->a.column_step == 1 && part->a_stride == m * part->a.row_step &&
                  part->c_stride == m * part->c.row_step && !part->c.bias_row_step;
    return follow ? max_u64(BLOCK_ROWS / m, 1) : 1;
}

/* One item, or those that share a block. */
static void multiply_in_blocks(const worker *self, product some)
{
    const micro_kernels *kernels = self->plan->kernels;
    size_t m = some.a.rows, width = min_u64(some.b.rows, BLOCK_COLUMNS);
    some.a.rows *= some.batch;
    for (size_t row = 0; row < some.a.rows; row += BLOCK_ROWS) {
        matrix a = rows_of(some.a, row, BLOCK_ROWS);
        if (a.type != kernels->real)
            a = widen(kernels, self->a, a);
        product block = {rows_of(a, 0, m),
                         .c = {self->sums, .type = kernels->real, .row_step = width, .alpha = 1},
                         .batch = some.batch,
                         .a_stride = m * a.row_step,
                         .b_stride = some.b_stride,
                         .c_stride = m * width};
        for (size_t column = 0; column < some.b.rows; column += BLOCK_COLUMNS) {
            block.b = rows_of(some.b, column, BLOCK_COLUMNS);
            kernels->multiply_small(&block);
            output c = output_at(some.c, row, column);
            matrix sums = row_major(self->sums, kernels->real, a.rows, block.b.rows, width);
            kernels->finish(&c, &sums);
        }
    }
}

/* Tiles go down the columns, so a wide C is taken a few rows at a time. */
static void multiply_in_bands(const micro_kernels *kernels, const product *one)
{
    size_t rows = one->b.rows > BLOCK_COLUMNS ? kernels->plain_rows : one->a.rows;
    for (size_t row = 0; row < one->a.rows; row += rows) {
        product band = {rows_of(one->a, row, rows), one->b, output_at(one->c, row, 0), .batch = 1};
        kernels->multiply_small(&band);
    }
}

/* Tiles widen B in registers, which is quicker than a copy if few of them read each element. */
static bool needs_copy(const micro_kernels *kernels, const product *part)
{
    matrix b = part->b;
    bool is_reread = part->a.rows > 2 * kernels->plain_rows;
    return (b.type != kernels->real && is_reread) || (b.row_step != 1 && b.rows > 1);
}

static void multiply_by_tiles(const worker *self, const product *part)
{
    const micro_kernels *kernels = self->plan->kernels;
    size_t n = part->b.rows, k = part->b.columns;
    bool copies = needs_copy(kernels, part), plain = is_plain(kernels, part);
    if (plain && !copies && n <= BLOCK_COLUMNS) {
        kernels->multiply_small(part);
        return;
    }
    size_t together = plain || copies ? 1 : items_in_a_block(part);
    for (size_t item = 0; item < part->batch; item += together) {
        product one = product_in_batch(part, item);
        one.batch = min_u64(together, part->batch - item);
        if (copies && (item == 0 || part->b_stride > 0))
            gather(kernels, self->b, k, n, transposed(one.b));
        if (copies)
            one.b = transposed(row_major(self->b, kernels->real, k, n, n));
        if (plain)
            multiply_in_bands(kernels, &one);
        else
            multiply_in_blocks(self, one);
    }
}

static void multiply_part(const worker *self, const product *part)
{
    if (min_u64(part->a.rows, part->b.rows) == 1 && part->a.column_step == 1 &&
        part->b.column_step == 1)
        multiply_by_dots(self, part);
    else
        multiply_by_tiles(self, part);
}

static void multiply_job(const void *data, size_t index)
{
    const schedule *plan = ((const worker *)data)->plan;
    size_t item = index / plan->pieces * plan->items, row = index % plan->pieces * plan->rows;
    product part = product_in_batch(plan->problem, item);
    part.batch = min_u64(plan->items, plan->problem->batch - item);
    part.a = rows_of(part.a, row, plan->rows);
    part.c = output_at(part.c, row, 0);
    multiply_part(data, &part);
}

static worker find_room(const schedule *plan, size_t rank)
{
    size_t size = size_of(plan->kernels->real), k = min_u64(plan->problem->a.columns, MOST_DEPTH);
    size_t a_bytes = BLOCK_ROWS * k * size,
           b_bytes = round_up(plan->problem->b.rows * k * size, LINE_BYTES);
    char *sums = plan->workspace + rank * (BLOCK_SUMS * size + a_bytes + b_bytes);
    return (worker){plan, sums, sums + BLOCK_SUMS * size, sums + BLOCK_SUMS * size + a_bytes};
}

static void work(void *data, size_t rank)
{
    schedule *plan = data;
    worker self = find_room(plan, rank);
    team_share(&(team_member){&plan->team, rank}, multiply_job, &self,
               divide_up(plan->problem->batch, plan->items) * plan->pieces);
}

void multiply_direct(const host_call *call, const micro_kernels *kernels, const product *problem,
                     size_t threads, void *workspace)
{
    if (finish_if_trivial(kernels, problem))
        return;
    schedule plan; /* not cleared: most of it is counters for threads that aren't there */
    plan.kernels = kernels;
    plan.problem = problem;
    plan.workspace = align_to_line(workspace);
    if (threads == 1) {
        worker self = find_room(&plan, 0);
        multiply_part(&self, problem);
        return;
    }
    size_t jobs = JOBS_PER_THREAD * threads, m = problem->a.rows;
    plan.items = divide_up(problem->batch, jobs);
    plan.rows = round_up(divide_up(m, divide_up(jobs, problem->batch)), BLOCK_ROWS);
    plan.pieces = divide_up(m, plan.rows);
    team_run(&plan.team, call, threads, work, &plan);
}
