/* A sweep for any layout, which decodes each piece of W one code at a time. */
#include "kernels/qgemm/cpu/sweep.h"

enum { PIECE_DEPTH = 256 }; /* as in general.yaml */

typedef struct general_work {
    problem problem;
    float *x;
} general_work;

static void prepare(const void *data, const piece *piece)
{
    const general_work *work = data;
    widen_x(&work->problem, piece->x_row, piece->first, piece->depth,
            work->x + piece->x_row * work->problem.k + piece->first);
}

static void add(const void *data, const piece *piece)
{
    const general_work *work = data;
    const problem *problem = &work->problem;
    float decoded[PATCH_W_ROWS * PIECE_DEPTH];
    decode_plainly(problem, piece->w_row, piece->w_rows, piece->first, piece->depth, decoded,
                   PIECE_DEPTH);
    matrix w = row_major(decoded, KTUNE_F32, piece->w_rows, piece->depth, PIECE_DEPTH);
    for (size_t i = 0; i < piece->x_rows; i++)
        problem->kernels->dot_rows(piece->sums[i], &w,
                                   work->x + (piece->x_row + i) * problem->k + piece->first);
}

host_function qgemm_general;

void qgemm_general(const host_call *call)
{
    general_work work = {read_problem(call), host_pointer(call->args[QGEMM_WIDENED_X].buffer)};
    sweep_weights(call, &work.problem, &(sweep_method){prepare, add}, &work);
}
