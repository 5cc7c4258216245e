/* One pass of a reduction on the cpu backend. */
#pragma once

#include "kernels/common/cpu/line_tiles.h"

/* y[outer, slices, inner] = the sums of x's slices, over the divisor. */
typedef struct sum_pass {
    tiles tiles;
    const char *x;
    char *y;
    ktune_dtype x_type, y_type;
    double divisor;
} sum_pass;

typedef struct sum_loops {
    ktune_dtype real;
    void (*run_job)(const void *pass, size_t job);
} sum_loops;
