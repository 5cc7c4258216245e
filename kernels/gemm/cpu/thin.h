/* Products in which m or n is 1. */
#pragma once

#include "backends/program.h"
#include "kernels/gemm/cpu/micro_kernels.h"
#include "kernels/gemm/cpu/product.h"

void multiply_thin(const host_call *call, const product *problem, const micro_kernels *kernels);
