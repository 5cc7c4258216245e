/* The general product, through packed copies of A and B. */
#pragma once

#include "backends/program.h"
#include "kernels/gemm/cpu/micro_kernels.h"
#include "kernels/gemm/cpu/product.h"

/* Upper limits, which packed.yaml derives. Those along m and n are whole numbers of tiles. */
typedef struct blocking {
    const tile_kernel *tile;
    size_t block_k;        /* the depth of a panel */
    size_t block_n;        /* the columns of B that a thread keeps in L2 */
    size_t slab_m, slab_n; /* the rows of A and the columns of B that are packed at once */
    size_t side_by_side;   /* the products of a batch that the workspace has slabs for */
    float *workspace;
} blocking;

void multiply_packed(const host_call *call, const product *problem, const blocking *sizes);
