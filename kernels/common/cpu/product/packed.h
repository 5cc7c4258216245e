/* The general product, through packed copies of A and B. */
#pragma once

#include "backends/program.h"
#include "kernels/common/cpu/product/pack.h"
#include "kernels/common/cpu/product/product.h"

/* The sizes are upper limits, and those along m and n are whole numbers of tiles. */
typedef struct blocking {
    size_t tile_m;
    size_t panel_depth;    /* a multiple of 16 */
    size_t block_columns;  /* of B, that a thread keeps in L2 */
    size_t slab_m, slab_n; /* the rows of A and the columns of B that are packed at once */
    size_t span_n;         /* the columns of C whose sums are kept aside; 0 if C holds reals */
    size_t side_by_side;   /* the products of a batch that the workspace has room for */
    size_t a_copies;       /* the threads that each pack all of A, or 1 if they share it */
    void *workspace;
} blocking;

/* From a variant's arguments of those names, and its workspace `packed`. */
#define BLOCKING(KERNEL, args)                                                    \
    ((blocking){(args)[KERNEL##_TILE_M].u32, (args)[KERNEL##_PANEL_DEPTH].u32,    \
                (args)[KERNEL##_BLOCK_COLUMNS].u32, (args)[KERNEL##_SLAB_M].u32,  \
                (args)[KERNEL##_SLAB_N].u32, (args)[KERNEL##_SPAN_N].u32,         \
                (args)[KERNEL##_SIDE_BY_SIDE].u32, (args)[KERNEL##_A_COPIES].u32, \
                host_pointer((args)[KERNEL##_PACKED].buffer)})

/* `b_decoder` may be NULL. */
void multiply_packed(const host_call *call, const micro_kernels *kernels, const product *problem,
                     const decoder *b_decoder, blocking blocks);
