#include "kernels/qgemm/cpu/sweep.h"

#include <string.h>

#include "kernels/common/cpu/team.h"

typedef struct schedule {
    const problem *problem;
    const sweep_method *method;
    const void *data;
    size_t piece_depth, pieces, patches_across;
    team team;
} schedule;

static void prepare_piece(const void *data, size_t index)
{
    const schedule *plan = data;
    piece part = {.x_row = index / plan->pieces, .first = index % plan->pieces * plan->piece_depth};
    part.depth = min_u64(plan->piece_depth, plan->problem->k - part.first);
    plan->method->prepare(plan->data, &part);
}

static void compute_patch(const void *data, size_t index)
{
    const schedule *plan = data;
    const problem *problem = plan->problem;
    float sums[PATCH_X_ROWS][PATCH_W_ROWS];
    piece part = {.x_row = index / plan->patches_across * PATCH_X_ROWS,
                  .w_row = index % plan->patches_across * PATCH_W_ROWS,
                  .sums = sums};
    part.x_rows = min_u64(PATCH_X_ROWS, problem->m - part.x_row);
    part.w_rows = min_u64(PATCH_W_ROWS, problem->n - part.w_row);
    memset(sums, 0, part.x_rows * sizeof *sums);
    for (; part.first < problem->k; part.first += part.depth) {
        part.depth = min_u64(plan->piece_depth, problem->k - part.first);
        plan->method->add(plan->data, &part);
    }
    output y = output_at(problem->y, part.x_row, part.w_row);
    matrix patch = row_major(sums, KTUNE_F32, part.x_rows, part.w_rows, PATCH_W_ROWS);
    problem->kernels->finish(&y, &patch);
}

static void join_sweep(void *data, size_t rank)
{
    schedule *plan = data;
    size_t m = plan->problem->m;
    team_member member = {.team = &plan->team, .rank = rank};
    team_share(&member, prepare_piece, plan, m * plan->pieces);
    team_wait(&member);
    team_share(&member, compute_patch, plan, divide_up(m, PATCH_X_ROWS) * plan->patches_across);
}

void sweep_weights(const host_call *call, const problem *problem, const sweep_method *method,
                   const void *data)
{
    schedule plan; /* an initializer would clear the counters of the largest team */
    plan.problem = problem;
    plan.method = method;
    plan.data = data;
    plan.piece_depth = call->args[QGEMM_PIECE_DEPTH].u32;
    plan.pieces = divide_up(problem->k, plan.piece_depth);
    plan.patches_across = divide_up(problem->n, PATCH_W_ROWS);
    team_run(&plan.team, call, call->args[QGEMM_THREADS].u32, join_sweep, &plan);
}
