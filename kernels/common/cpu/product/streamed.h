/* Products with a small m or n, whose large operand is used too few times for packing to pay. */
#pragma once

#include "backends/program.h"
#include "kernels/common/cpu/product/micro_kernels.h"
#include "kernels/common/cpu/product/product.h"

/* How such a product is cut. The last two sizes are multiples of 16. */
typedef struct streaming {
    size_t threads;
    size_t slab;    /* the most rows of the small operand at a time */
    size_t pieces;  /* that the large operand's rows are cut into, or a multiple if too wide */
    size_t parts;   /* that k is cut into */
    size_t widest;  /* the most rows in a piece */
    size_t block_k; /* the depth that tiles sum in registers */
    void *workspace;
} streaming;

/* From the arguments of streamed.yaml. */
#define STREAMING(KERNEL, args)                                             \
    ((streaming){(args)[KERNEL##_THREADS].u32, (args)[KERNEL##_SLAB].u32,   \
                 (args)[KERNEL##_PIECES].u32, (args)[KERNEL##_PARTS].u32,   \
                 (args)[KERNEL##_WIDEST].u32, (args)[KERNEL##_BLOCK_K].u32, \
                 host_pointer((args)[KERNEL##_SCRATCH].buffer)})

void multiply_streamed(const host_call *call, const micro_kernels *kernels, const product *problem,
                       streaming cut);
