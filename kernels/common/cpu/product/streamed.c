/* The large operand is cut into pieces of rows, and perhaps along k into parts. A job sweeps one
 * part of one piece into sums in the workspace. With one part, it also finishes them, and no thread
 * waits for another. With more, a second round of jobs adds the parts up, always in their order.
 *
 * A short side that is too long for the caches is taken in slabs, one after the other.
 *
 * The workspace holds spare memory for each thread, and then sums for each thread or each job. */
#include "kernels/common/cpu/product/streamed.h"

#include "kernels/common/cpu/product/sweep.h"
#include "kernels/common/cpu/team.h"

typedef struct schedule {
    const micro_kernels *kernels;
    product problem;
    bool large_is_a;
    sweep_kind kind;
    size_t large_rows, small_rows;
    size_t piece, pieces, part, parts, block_k;
    char *spare, *sums;
    size_t spare_bytes, sums_bytes, sums_step;
    team team;
} schedule;

typedef struct worker {
    const schedule *plan;
    size_t rank;
} worker;

static size_t share_of(size_t total, size_t shares)
{
    return round_up(divide_up(total, shares), SWEEP_UNIT);
}

/* Some of a job's sums, from one of its piece's rows on. */
static matrix find_sums(const schedule *plan, size_t slot, size_t first, size_t count)
{
    const char *sums = plan->sums + slot * plan->sums_bytes;
    ktune_dtype real = plan->kernels->real;
    if (plan->kind == SWEEP_ALONG)
        return rows_of(row_major(sums, real, plan->piece, plan->small_rows, plan->sums_step), first,
                       count);
    return columns_of(row_major(sums, real, plan->small_rows, plan->piece, plan->sums_step), first,
                      count);
}

/* Writes the part of C that belongs to the large operand's rows from `first` on. */
static void finish(const schedule *plan, output c, size_t first, matrix sums)
{
    c = plan->large_is_a ? output_at(c, first, 0) : output_at(c, 0, first);
    if (plan->large_is_a == (plan->kind == SWEEP_ALONG))
        plan->kernels->finish(&c, &sums);
    else
        finish_transposed(plan->kernels, c, transposed(sums));
}

static void sweep_job(const void *data, size_t index)
{
    const worker *self = data;
    const schedule *plan = self->plan;
    size_t piece = index / plan->parts, first = piece % plan->pieces * plan->piece;
    size_t p = index % plan->parts * plan->part, slot = plan->parts > 1 ? index : self->rank;
    product one = product_in_batch(&plan->problem, piece / plan->pieces);
    matrix large = rows_of(plan->large_is_a ? one.a : one.b, first, plan->piece);
    sweep_run(&(sweep){.kernels = plan->kernels,
                       .kind = plan->kind,
                       .large = columns_of(large, p, plan->part),
                       .small = columns_of(plan->large_is_a ? one.b : one.a, p, plan->part),
                       .block_k = plan->block_k,
                       .sums = plan->sums + slot * plan->sums_bytes,
                       .sums_step = plan->sums_step,
                       .spare = plan->spare + self->rank * plan->spare_bytes});
    if (plan->parts == 1)
        finish(plan, one.c, first, find_sums(plan, slot, 0, large.rows));
}

/* Each job of the first round now takes a share of its piece's rows, and adds to its own sums. */
static void add_parts_job(const void *data, size_t index)
{
    const schedule *plan = data;
    size_t piece = index / plan->parts, first = piece % plan->pieces * plan->piece;
    size_t rows = min_u64(plan->piece, plan->large_rows - first);
    size_t share = share_of(rows, plan->parts);
    size_t skipped = index % plan->parts * share;
    if (skipped >= rows)
        return;
    size_t count = min_u64(share, rows - skipped);
    matrix total = find_sums(plan, index, skipped, count);
    output onto = {(char *)total.data, .type = total.type, .row_step = total.row_step, .alpha = 1,
                   .beta = 1};
    for (size_t slot = piece * plan->parts; slot < (piece + 1) * plan->parts; slot++) {
        matrix sums = find_sums(plan, slot, skipped, count);
        if (slot != index)
            plan->kernels->finish(&onto, &sums);
    }
    finish(plan, product_in_batch(&plan->problem, piece / plan->pieces).c, first + skipped, total);
}

static void work(void *data, size_t rank)
{
    schedule *plan = data;
    team_member member = {.team = &plan->team, .rank = rank};
    size_t jobs = plan->problem.batch * plan->pieces * plan->parts;
    team_share(&member, sweep_job, &(worker){plan, rank}, jobs);
    if (plan->parts > 1) {
        team_wait(&member);
        team_share(&member, add_parts_job, plan, jobs);
    }
}

/* A row of sums is a unit longer than its piece, lest the rows fall into the same cache sets. */
static void lay_out(schedule *plan, void *workspace, size_t threads)
{
    size_t size = size_of(plan->kernels->real), long_side = plan->piece + SWEEP_UNIT;
    size_t short_side = plan->small_rows == 1 ? 1 : round_up(plan->small_rows, SWEEP_UNIT);
    plan->spare = align_to_line(workspace);
    plan->spare_bytes = sweep_spare_rows(plan->small_rows) * plan->block_k * size;
    plan->sums = plan->spare + threads * plan->spare_bytes;
    plan->sums_bytes = short_side * long_side * size;
    plan->sums_step = plan->kind == SWEEP_ALONG ? short_side : long_side;
}

static void multiply_slab(const host_call *call, const micro_kernels *kernels, product problem,
                          bool large_is_a, streaming cut)
{
    schedule plan; /* not cleared: most of it is counters for threads that aren't there */
    plan.kernels = kernels;
    plan.problem = problem;
    plan.large_is_a = large_is_a;
    matrix large = plan.large_is_a ? plan.problem.a : plan.problem.b;
    matrix small = plan.large_is_a ? plan.problem.b : plan.problem.a;
    plan.kind = sweep_kind_for(kernels, large, small);
    plan.large_rows = large.rows;
    plan.small_rows = small.rows;
    size_t to_fit = divide_up(large.rows, cut.widest);
    plan.piece = share_of(large.rows, round_up(to_fit, cut.pieces));
    plan.pieces = divide_up(large.rows, plan.piece);
    plan.part = share_of(large.columns, cut.parts);
    plan.parts = divide_up(large.columns, plan.part);
    plan.block_k = cut.block_k;

    size_t jobs = problem.batch * plan.pieces * plan.parts;
    size_t threads = min_u64(cut.threads, jobs);
    lay_out(&plan, cut.workspace, threads);
    team_run(&plan.team, call, threads, work, &plan);
}

void multiply_streamed(const host_call *call, const micro_kernels *kernels, const product *problem,
                       streaming cut)
{
    if (finish_if_trivial(kernels, problem))
        return;
    const product whole = with_long_rows(*problem);
    bool large_is_a = whole.a.rows > whole.b.rows;
    for (size_t first = 0; first < min_u64(whole.a.rows, whole.b.rows); first += cut.slab) {
        product slab = whole;
        matrix *small = large_is_a ? &slab.b : &slab.a;
        *small = rows_of(*small, first, cut.slab);
        slab.c = large_is_a ? output_at(whole.c, 0, first) : output_at(whole.c, first, 0);
        multiply_slab(call, kernels, slab, large_is_a, cut);
    }
}
