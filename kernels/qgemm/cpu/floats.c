/* A sweep that decodes W to f32 in registers, for up to four rows of X at a time. */
#include "kernels/qgemm/cpu/loops.h"

typedef struct float_work {
    problem problem;
    const qgemm_loops *loops;
    float *x;
    size_t x_step;
} float_work;

static float *x_of(const float_work *work, const piece *piece)
{
    return work->x + piece->x_row * work->x_step + piece->first;
}

static void prepare(const void *data, const piece *piece)
{
    const float_work *work = data;
    widen_x(&work->problem, piece->x_row, piece->first, piece->depth, x_of(work, piece));
    work->loops->reorder(work->problem.w.type, x_of(work, piece), piece->depth);
}

static void add(const void *data, const piece *piece)
{
    const float_work *work = data;
    strip w;
    find_strip(&work->problem, piece, &w);
    work->loops->add_floats(&w, x_of(work, piece), work->x_step, piece);
}

host_function qgemm_floats;

void qgemm_floats(const host_call *call)
{
    float_work work = {.problem = read_problem(call),
                       .x = (float *)align_to_line(host_pointer(call->args[QGEMM_FLOAT_X].buffer)),
                       .x_step = call->args[QGEMM_X_STEP].u32};
    work.loops = qgemm_loops_for(work.problem.isa);
    sweep_weights(call, &work.problem, &(sweep_method){prepare, add}, &work);
}
