/* The cpu backend's f32 GEMM. */
#pragma once

#include "backends/program.h"
#include "kernels/gemm/args.h"
#include "kernels/gemm/cpu/micro_kernels.h"

/* The variants' own arguments, in the order of packed.yaml. All but the workspace are u32. */
enum cpu_gemm_arg {
    CPU_GEMM_TILE_M = GEMM_ARG_COUNT,
    CPU_GEMM_BLOCK_K,
    CPU_GEMM_BLOCK_N,
    CPU_GEMM_SLAB_M,
    CPU_GEMM_SLAB_N,
    CPU_GEMM_SIDE_BY_SIDE,
    CPU_GEMM_WORKSPACE,
    CPU_GEMM_ARG_COUNT
};

host_function gemm_avx512, gemm_avx2, gemm_portable;

void gemm_drive(const host_call *call, const micro_kernels *kernels);
