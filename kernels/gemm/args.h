/* The positions of GEMM's sizes and arguments, in the order of gemm.yaml. */
#pragma once

enum gemm_size {
    GEMM_SIZE_M,
    GEMM_SIZE_N,
    GEMM_SIZE_K,
    GEMM_SIZE_BATCH,
    GEMM_SIZE_TRANS_A,
    GEMM_SIZE_TRANS_B,
    GEMM_SIZE_LDA,
    GEMM_SIZE_LDB,
    GEMM_SIZE_LDC,
    GEMM_SIZE_STRIDE_A,
    GEMM_SIZE_STRIDE_B,
    GEMM_SIZE_STRIDE_C,
    GEMM_SIZE_ACCUMULATE,
    GEMM_SIZE_BIAS,
    GEMM_SIZE_RELU
};

/* All are u32, but for the factors alpha and beta and the four buffers. */
enum gemm_arg {
    GEMM_M,
    GEMM_N,
    GEMM_K,
    GEMM_BATCH,
    GEMM_TRANS_A,
    GEMM_TRANS_B,
    GEMM_LDA,
    GEMM_LDB,
    GEMM_LDC,
    GEMM_STRIDE_A,
    GEMM_STRIDE_B,
    GEMM_STRIDE_C,
    GEMM_HAS_BIAS,
    GEMM_RELU,
    GEMM_ALPHA,
    GEMM_BETA,
    GEMM_A,
    GEMM_B,
    GEMM_C,
    GEMM_BIAS,
    GEMM_ARG_COUNT /* a variant's own arguments follow, then its workspace */
};
