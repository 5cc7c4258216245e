/* Products whose B is so small that it stays in L1, and batches of dot products. Nothing is packed,
 * and a tiny one runs on the calling thread. */
#pragma once

#include "backends/program.h"
#include "kernels/common/cpu/product/product.h"

/* The workspace is that of direct.yaml. */
void multiply_direct(const host_call *call, const micro_kernels *kernels, const product *problem,
                     size_t threads, void *workspace);
