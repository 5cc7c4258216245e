/* A product of two matrices of bf16 on a dot_unit; or of f32, if B is in panels. */
#pragma once

#include "kernels/common/cpu/dots/dots.h"
#include "kernels/common/cpu/product/product.h"

typedef struct dense_method {
    const dot_unit *unit;
    bool swaps;      /* B gives the rows of the sums, and A is packed */
    bool copies;     /* strips are copied even where they could be read in place */
    bool prefetches; /* the next strip */
    bool has_panels; /* B lies as kernels/engine/panels.h has it */
} dense_method;

typedef struct dense_operands {
    const micro_kernels *kernels;
    dense_method method;
    matrix rows, columns;
    size_t rows_stride, columns_stride;
} dense_operands;

/* A dot_product's two functions, for operands that begin with dense_operands. Each reads only its
 * own matrix, and so also serves a product whose other operand is not dense. */
void dense_find_rows(const void *data, dot_range range, const strip_room *room, dot_strip *strip);
void dense_pack(const void *data, dot_range range, char *panels, size_t panel_bytes);

void multiply_dense(const host_call *call, const micro_kernels *kernels, const product *problem,
                    dense_method method, dot_blocking blocks);
