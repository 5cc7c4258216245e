/* For many rows of X: GEMM's packed product, which decodes W to f32 as it packs it. */
#include "kernels/common/cpu/product/packed.h"
#include "kernels/common/cpu/team.h"
#include "kernels/qgemm/cpu/loops.h"

enum { ELEMENTS_PER_THREAD = 1 << 15 }; /* that take about as long as waking it */

typedef struct decoded_work {
    decoder decoder;
    problem problem;
    const qgemm_loops *loops; /* NULL if they can't read W */
    float *x;
    size_t row_step;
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

static void decode(const decoder *self, size_t row, size_t rows, size_t first, size_t depth,
                   float *out_weights, size_t step)
{
    const decoded_work *work = (const decoded_work *)self;
    if (!work->loops) {
        decode_plainly(&work->problem, row, rows, first, depth, out_weights, step);
        return;
    }
    for (size_t done = 0; done < rows; done += PATCH_W_ROWS) {
        piece part = {.w_row = row + done,
                      .w_rows = min_u64(PATCH_W_ROWS, rows - done),
                      .first = first,
                      .depth = depth};
        strip w;
        find_strip(&work->problem, &part, &w);
        work->loops->decode(&w, out_weights + done * step, step);
    }
}

host_function qgemm_decoded;

void qgemm_decoded(const host_call *call)
{
    const launch_arg *args = call->args;
    decoded_work work = {.decoder = {decode},
                         .problem = read_problem(call),
                         .x = (float *)align_to_line(host_pointer(args[QGEMM_DECODED_X].buffer)),
                         .row_step = args[QGEMM_FLOAT_STEP].u32};
    size_t m = work.problem.m, n = work.problem.n, k = work.problem.k;
    if (args[QGEMM_IN_VECTORS].u32)
        work.loops = qgemm_loops_for(work.problem.isa);
    team_run_jobs(call, m * k / ELEMENTS_PER_THREAD, prepare_row, &work, m);
    product whole = {.a = row_major(work.x, KTUNE_F32, m, k, work.row_step),
                     .b = {(const char *)work.problem.w.codes, KTUNE_F32, n, k},
                     .c = work.problem.y,
                     .batch = 1};
    whole.c.row_scales = NULL; /* which X has taken */
    multiply_packed(call, work.problem.kernels, &whole, &work.decoder, BLOCKING(QGEMM, args));
}
