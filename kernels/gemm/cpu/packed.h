/* The general product, through packed copies of A and B. */
#pragma once

#include "backends/program.h"
#include "kernels/gemm/cpu/micro_kernels.h"
#include "kernels/gemm/cpu/product.h"

/* packed.yaml's own arguments, all u32 but the workspace. The sizes are upper limits, and those
 * along m and n are whole numbers of tiles. */
enum packed_arg {
    PACKED_TILE_M,
    PACKED_BLOCK_K, /* the depth of a panel: a multiple of 16 */
    PACKED_BLOCK_N, /* the columns of B that a thread keeps in L2 */
    PACKED_SLAB_M,  /* the rows of A and the columns of B that are packed at once */
    PACKED_SLAB_N,
    PACKED_SPAN_N,       /* the columns of C whose sums are kept aside; 0 if C holds reals */
    PACKED_SIDE_BY_SIDE, /* the products of a batch that the workspace has room for */
    PACKED_WORKSPACE,
    PACKED_ARG_COUNT
};

void multiply_packed(const host_call *call, const micro_kernels *kernels, const product *problem,
                     const launch_arg *args);
