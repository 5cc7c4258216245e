/* Copies part of an operand into panels of reals, the layout that packed tiles read.
 *
 * A panel interleaves `width` rows: element p of its row i is panel[p * width + i]. Panels follow
 * one another with no gap, and the last is filled up with rows of zeros. */
#pragma once

#include "kernels/common/cpu/product/micro_kernels.h"

enum { DECODED_DEPTH = 256, WIDEST_DECODED = 32 /* of the panels */ };

/* Gives the elements of an operand that memory holds in another form, as rows of f32. A call takes
 * at most DECODED_DEPTH columns, from a multiple of that on. */
typedef struct decoder {
    void (*decode)(const struct decoder *self, size_t row, size_t rows, size_t column,
                   size_t columns, float *out_elements, size_t step);
} decoder;

typedef struct packing {
    const micro_kernels *kernels;
    matrix from;
    char *panels;
    size_t width;
    const decoder *decoder; /* or NULL. With one, `from` has only sizes, and steps of 0 */
    size_t row, column;     /* where `from` begins in the operand */
} packing;

static inline packing packing_of_rows(packing whole, size_t first, size_t count)
{
    whole.from = rows_of(whole.from, first, count);
    whole.row += first;
    return whole;
}

static inline packing packing_of_columns(packing whole, size_t first, size_t count)
{
    whole.from = columns_of(whole.from, first, count);
    whole.column += first;
    return whole;
}

/* The panel that starts with a row. */
static inline char *panel_at(const packing *work, size_t row)
{
    return work->panels + row * work->from.columns * size_of(work->kernels->real);
}

size_t pack_job_count(const packing *work);

/* A team_job over a packing. Jobs are in the order of the rows. */
void pack_job(const void *work, size_t index);
