/* Copies part of an operand into panels of reals, the layout that packed tiles read.
 *
 * A panel interleaves `width` rows: element p of its row i is panel[p * width + i]. Panels follow
 * one another with no gap, and the last is filled up with rows of zeros. */
#pragma once

#include "kernels/common/cpu/product/micro_kernels.h"

typedef struct packing {
    const micro_kernels *kernels;
    matrix from;
    char *panels;
    size_t width;
} packing;

/* The panel that starts with a row. */
static inline char *panel_at(const packing *work, size_t row)
{
    return work->panels + row * work->from.columns * size_of(work->kernels->real);
}

size_t pack_job_count(const packing *work);

/* A team_job over a packing. Jobs are in the order of the rows. */
void pack_job(const void *work, size_t index);
