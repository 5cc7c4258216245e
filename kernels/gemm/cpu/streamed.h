/* Products with a small m or n, whose large operand is used too few times for packing to pay. */
#pragma once

#include "backends/program.h"
#include "kernels/gemm/cpu/micro_kernels.h"
#include "kernels/gemm/cpu/product.h"

/* streamed.yaml's own arguments, all u32 but the workspace. Sizes are multiples of 16. */
enum streamed_arg {
    STREAMED_THREADS,
    STREAMED_PIECES,  /* that the large operand's rows are cut into, or a multiple if too wide */
    STREAMED_PARTS,   /* that k is cut into */
    STREAMED_WIDEST,  /* the most rows in a piece */
    STREAMED_BLOCK_K, /* the depth that tiles sum in registers */
    STREAMED_WORKSPACE,
    STREAMED_ARG_COUNT
};

void multiply_streamed(const host_call *call, const micro_kernels *kernels, const product *problem,
                       const launch_arg *args);
