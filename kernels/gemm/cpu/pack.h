/* Copies part of an operand into panels, the layout that tile kernels read.
 *
 * A panel interleaves `width` lines: element p of its line i is panel[p * width + i]. Panels follow
 * one another with no gap, and the last is filled up with lines of zeros. */
#pragma once

#include "kernels/gemm/cpu/product.h"

typedef struct packing {
    operand from;
    float *panels;
    size_t lines, depth;
    size_t width; /* at least 4 */
} packing;

size_t pack_job_count(const packing *work);

/* A team_job over a packing. Jobs are in the order of the lines. */
void pack_job(const void *work, size_t index);
