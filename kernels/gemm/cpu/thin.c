/* One operand is a vector, so each element of the other is used once and packing can't pay. A
 * piece of work is a run of one product's outputs, summed over all of k; each task takes an equal
 * number of consecutive pieces. */
#include "kernels/gemm/cpu/thin.h"

#include <stdalign.h>
#include <string.h>

enum {
    MAX_OUTPUTS = 2048,
    MAX_DEPTH = 2048,
    LEAST_SHARE = 1 << 17 /* elements that take about as long to read as waking a thread */
};

/* The problem is arranged so that A is the matrix, B the vector, and ldc the step of the outputs.
 */
typedef struct thin_schedule {
    product problem;
    const micro_kernels *kernels;
    size_t piece_outputs, pieces_per_product, tasks;
} thin_schedule;

static product with_matrix_first(const product *problem)
{
    product arranged = *problem;
    if (problem->n > 1) {
        arranged.m = problem->n;
        arranged.n = 1;
        arranged.a = problem->b;
        arranged.b = problem->a;
        arranged.ldc = 1;
    }
    return arranged;
}

static const float *make_contiguous(operand x, size_t depth, float *spare)
{
    if (x.depth_step == 1)
        return x.data;
    for (size_t p = 0; p < depth; p++)
        spare[p] = x.data[p * x.depth_step];
    return spare;
}

static void multiply_piece(const micro_kernels *kernels, const product *one, size_t first,
                           size_t count)
{
    alignas(LINE_FLOATS * sizeof(float)) float sums[MAX_OUTPUTS];
    alignas(LINE_FLOATS * sizeof(float)) float spare[MAX_DEPTH];
    memset(sums, 0, count * sizeof *sums);
    for (size_t p = 0; p < one->k; p += MAX_DEPTH) {
        size_t depth = smaller(MAX_DEPTH, one->k - p);
        const float *x = make_contiguous(operand_from(one->b, 0, p), depth, spare);
        operand matrix = operand_from(one->a, first, p);
        if (matrix.depth_step == 1)
            kernels->along_lines(sums, count, matrix.data, matrix.line_step, x, depth);
        else
            kernels->across_lines(sums, count, matrix.data, matrix.depth_step, x, depth);
    }
    for (size_t i = 0; i < count; i++)
        update_element(&one->c[(first + i) * one->ldc], one->alpha * sums[i], one->beta);
}

static void multiply_pieces(void *data, size_t task)
{
    const thin_schedule *plan = data;
    size_t pieces = plan->problem.batch * plan->pieces_per_product;
    size_t end = pieces * (task + 1) / plan->tasks;
    for (size_t piece = pieces * task / plan->tasks; piece < end; piece++) {
        product one = product_in_batch(&plan->problem, piece / plan->pieces_per_product);
        size_t first = piece % plan->pieces_per_product * plan->piece_outputs;
        multiply_piece(plan->kernels, &one, first, smaller(plan->piece_outputs, one.m - first));
    }
}

void multiply_thin(const host_call *call, const product *problem, const micro_kernels *kernels)
{
    thin_schedule plan = {.problem = with_matrix_first(problem), .kernels = kernels};
    size_t outputs = plan.problem.m;
    double work = (double)outputs * (double)problem->k * (double)problem->batch;
    size_t threads = threads_for(work, LEAST_SHARE, call->threads);

    /* Pieces come in a multiple of the threads, and never split a cache line of the matrix. */
    size_t threads_per_product = divide_up(threads, problem->batch);
    size_t pieces = round_up(divide_up(outputs, MAX_OUTPUTS), threads_per_product);
    size_t unit = plan.problem.a.depth_step == 1 ? 1 : LINE_FLOATS;
    plan.piece_outputs = round_up(divide_up(outputs, pieces), unit);
    plan.pieces_per_product = divide_up(outputs, plan.piece_outputs);
    plan.tasks = smaller(threads, problem->batch * plan.pieces_per_product);
    if (plan.tasks == 1)
        multiply_pieces(&plan, 0);
    else
        call->parallel_for(call->pool, multiply_pieces, &plan, plan.tasks);
}
