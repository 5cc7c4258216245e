#include "kernels/conv2d/cpu/problem.h"

#include <string.h>

enum {
    LEAST_SHARE = 1 << 20, /* multiply-adds that take about as long as waking a thread */
    COPYING_COST = 16      /* of one element, in multiply-adds */
};

SIMD_TABLE(conv_loops, conv2d_loops);

static size_t count_threads(const conv_geometry *sizes, size_t rooms)
{
    double windows = (double)(sizes->images * sizes->groups * sizes->down.out * sizes->across.out);
    double work = windows * (double)((sizes->filters + COPYING_COST) * (conv_terms(sizes) + 1));
    return work / LEAST_SHARE < (double)rooms ? (size_t)(work / LEAST_SHARE) : rooms;
}

conv_problem conv_problem_of(const launch_arg *args)
{
    conv_geometry sizes = conv_geometry_of(args);
    ktune_dtype type = args[CONV2D_DTYPE].u32;
    const micro_kernels *kernels = micro_kernels_for(args[CONV2D_ISA].u32, type);
    output y = {.data = host_pointer(args[CONV2D_Y].buffer),
                .type = args[CONV2D_OUT_TYPE].u32,
                .row_step = sizes.down.out * sizes.across.out,
                .alpha = 1};
    y = WITH_EPILOGUE(CONV2D, args, y);
    const char *bias = y.bias; /* runs down Y's rows, and so starts the sums instead */
    y.bias = NULL;
    return (conv_problem){.sizes = sizes,
                          .kernels = kernels,
                          .loops = conv2d_loops[args[CONV2D_ISA].u32][type == KTUNE_F64],
                          .real_bytes = size_of(kernels->real),
                          .threads = count_threads(&sizes, args[CONV2D_THREADS].u32),
                          .type = type,
                          .x = host_pointer(args[CONV2D_X].buffer),
                          .bias = bias,
                          .weights = row_major(host_pointer(args[CONV2D_WEIGHTS].buffer), type,
                                               sizes.groups * sizes.filters, conv_terms(&sizes),
                                               conv_terms(&sizes)),
                          .y = y};
}

/* How many outputs it takes to get from one place on the padded axis to another, or beyond. */
static size_t steps_between(const conv_axis *axis, size_t from, size_t to)
{
    if (from >= to)
        return 0;
    return axis->stride == 1 ? to - from : divide_up(to - from, axis->stride);
}

conv_run conv_run_of(const conv_axis *axis, size_t tap, size_t first_output, size_t count)
{
    size_t start = first_output * axis->stride + tap * axis->dilation;
    size_t before = min_u64(steps_between(axis, start, axis->pad), count);
    size_t end = min_u64(steps_between(axis, start, axis->pad + axis->in), count);
    return (conv_run){count, before, end - before, start + before * axis->stride - axis->pad};
}

/* Padding is mostly an element wide, for which a call of memset would be slow. */
static void clear_columns(const conv_problem *problem, char *to, size_t to_step, size_t rows,
                          size_t columns)
{
    size_t size = problem->real_bytes;
    for (size_t row = 0; columns > 0 && row < rows; row++) {
        if (columns * size == sizeof(float))
            memset(to + row * to_step * size, 0, sizeof(float));
        else
            memset(to + row * to_step * size, 0, columns * size);
    }
}

void conv_copy_runs(const conv_problem *problem, char *to, size_t to_step, conv_rows rows,
                    conv_run run)
{
    size_t end = run.before + run.inside, stride = problem->sizes.across.stride;
    clear_columns(problem, to, to_step, rows.count, run.before);
    clear_columns(problem, to + end * problem->real_bytes, to_step, rows.count, run.count - end);
    if (run.inside == 0 || rows.count == 0)
        return;
    const char *first = problem->x + (rows.start + run.first_input) * size_of(problem->type);
    matrix from = {first, problem->type, rows.count, run.inside, rows.step, stride};
    /* The planes are too many for the hardware to follow. */
    for (size_t row = 0; stride == 1 && row < rows.count; row++)
        __builtin_prefetch(
            first + row * rows.step * size_of(problem->type) + 3 * (size_t)LINE_BYTES, 0, INTO_L2);
    copy_kernel *copy = stride == 1 ? problem->kernels->copy : problem->kernels->pick;
    copy(to + run.before * problem->real_bytes, to_step, &from);
}

void conv_spread_bias(const conv_problem *problem, void *to, size_t first_filter, size_t filters,
                      size_t columns)
{
    if (!problem->bias) {
        memset(to, 0, filters * columns * problem->real_bytes);
        return;
    }
    const char *first = problem->bias + first_filter * size_of(problem->type);
    gather(problem->kernels, to, filters, columns,
           transposed(row_major(first, problem->type, columns, filters, 0)));
}
