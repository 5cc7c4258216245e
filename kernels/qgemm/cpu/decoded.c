/* For many rows of X: the threads decode a panel of W's rows to f32, and GEMM multiplies it. */
#include "kernels/common/cpu/product/packed.h"
#include "kernels/common/cpu/team.h"
#include "kernels/qgemm/cpu/loops.h"

enum { ELEMENTS_PER_THREAD = 1 << 15 }; /* that take about as long as waking it */

typedef struct decoded_work {
    problem problem;
    const qgemm_loops *loops; /* NULL if they can't read W */
    float *x, *panel;
    size_t row_step;
    size_t first_row, rows; /* of the panel */
} decoded_work;

static void prepare_row(const void *data, size_t row)
{
    const decoded_work *work = data;
    const problem *problem = &work->problem;
    float *x = work->x + row * work->row_step;
    widen_x(problem, row, 0, problem->k, x);
    for (size_t p = 0; problem->y.row_scales && p < problem->k; p++)
        x[p] *= problem->y.row_scales[row];
    if (work->loops)
        work->loops->reorder(problem->w.type, x, problem->k);
}

static void decode_rows(const void *data, size_t index)
{
    const decoded_work *work = data;
    const problem *problem = &work->problem;
    size_t row = index * PATCH_W_ROWS;
    float *to = work->panel + row * work->row_step;
    piece part = {.w_row = work->first_row + row,
                  .w_rows = min_u64(PATCH_W_ROWS, work->rows - row)};
    if (!work->loops) {
        decode_plainly(problem, part.w_row, part.w_rows, 0, problem->k, to, work->row_step);
        return;
    }
    for (; part.first < problem->k; part.first += part.depth) {
        strip w;
        part.depth = min_u64(MAX_PIECE_DEPTH, problem->k - part.first);
        find_strip(problem, &part, &w);
        work->loops->decode(&w, to + part.first, work->row_step);
    }
}

static void multiply_panel(const host_call *call, const decoded_work *work)
{
    const problem *problem = &work->problem;
    product part = {.a = row_major(work->x, KTUNE_F32, problem->m, problem->k, work->row_step),
                    .b = row_major(work->panel, KTUNE_F32, work->rows, problem->k, work->row_step),
                    .c = output_at(problem->y, 0, work->first_row),
                    .batch = 1};
    part.c.row_scales = NULL; /* which X has taken */
    multiply_packed(call, problem->kernels, &part, BLOCKING(QGEMM, call->args));
}

host_function qgemm_decoded;

void qgemm_decoded(const host_call *call)
{
    const launch_arg *args = call->args;
    decoded_work work = {.problem = read_problem(call),
                         .x = (float *)align_to_line(host_pointer(args[QGEMM_DECODED_X].buffer)),
                         .panel = (float *)align_to_line(host_pointer(args[QGEMM_PANEL].buffer)),
                         .row_step = args[QGEMM_FLOAT_STEP].u32};
    size_t m = work.problem.m, n = work.problem.n, k = work.problem.k;
    if (args[QGEMM_IN_VECTORS].u32)
        work.loops = qgemm_loops_for(work.problem.isa);
    team_run_jobs(call, m * k / ELEMENTS_PER_THREAD, prepare_row, &work, m);
    for (; work.first_row < n; work.first_row += work.rows) {
        work.rows = min_u64(args[QGEMM_SLAB_N].u32, n - work.first_row);
        team_run_jobs(call, work.rows * k / ELEMENTS_PER_THREAD, decode_rows, &work,
                      divide_up(work.rows, PATCH_W_ROWS));
        multiply_panel(call, &work);
    }
}
