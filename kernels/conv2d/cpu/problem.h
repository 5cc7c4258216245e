/* A call, as the cpu variants see it, and how they read X and the bias. */
#pragma once

#include "kernels/conv2d/cpu/loops.h"
#include "kernels/conv2d/geometry.h"

typedef struct conv_problem {
    conv_geometry sizes;
    const micro_kernels *kernels;
    const conv_loops *loops;
    size_t real_bytes;
    size_t threads; /* that the work can keep busy, and that the workspace has rooms for */
    ktune_dtype type;
    const char *x;
    const char *bias; /* or NULL */
    matrix weights;   /* with a row for each filter */
    output y;
} conv_problem;

conv_problem conv_problem_of(const launch_arg *args);

/* What one tap of a filter meets at `count` successive outputs along an axis: padding, then
 * `inside` elements from `first_input` on, and then padding again. */
typedef struct conv_run {
    size_t count, before, inside, first_input;
} conv_run;

conv_run conv_run_of(const conv_axis *axis, size_t tap, size_t first_output, size_t count);

/* Rows of X, which begin at the element `start` and lie `step` apart. */
typedef struct conv_rows {
    size_t start, step, count;
} conv_rows;

/* Copies the same run of each row into reals, with zeros for the padding. */
void conv_copy_runs(const conv_problem *problem, char *to, size_t to_step, conv_rows rows,
                    conv_run run);

/* Fills a row of `columns` reals for each filter with its bias, or with zeros. */
void conv_spread_bias(const conv_problem *problem, void *to, size_t first_filter, size_t filters,
                      size_t columns);
