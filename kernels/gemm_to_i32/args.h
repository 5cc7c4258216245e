/* The positions of gemm_to_i32's arguments, in the order of gemm_to_i32.yaml. */
#pragma once

enum gemm_i32_arg {
    GEMM_I32_M,
    GEMM_I32_N,
    GEMM_I32_K,
    GEMM_I32_TRANS_B,
    GEMM_I32_A,
    GEMM_I32_B,
    GEMM_I32_C
};
