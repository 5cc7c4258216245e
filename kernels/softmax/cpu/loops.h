/* Softmax on the cpu backend. A line's top is its greatest term, and its sum is that of
 * exp(term - top). */
#pragma once

#include "kernels/common/cpu/line_tiles.h"
#include "kernels/common/cpu/product/micro_kernels.h"
#include "kernels/common/cpu/team.h"

enum { SMALL_TERMS = 4096 }; /* of the small matrices that are transposed at once */

/* What one thread works from. The last three are arrays of reals. */
typedef struct softmax_work {
    tiles tiles;
    ktune_dtype type;
    const char *x;
    char *y;
    bool bypass;     /* y may be written past the caches */
    size_t job_rows; /* of whole rows, or small matrices */
    size_t short_jobs;
    size_t fold; /* narrow rows of a matrix that are taken as one */
    const micro_kernels *kernels;
    void *own;
    void *slice_tops, *slice_sums; /* as [outer, slices, inner] */
} softmax_work;

typedef struct softmax_loops {
    team_job *whole_rows, *whole_columns, *short_lines, *small_matrices;
    /* Three rounds for lines of several slices. The second leaves each line's top and sum in the
     * place of its first slice's. */
    team_job *measure_slices, *merge_slices, *normalize_slices;
} softmax_loops;
