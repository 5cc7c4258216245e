/* The positions of GEMV's sizes and arguments, in the order of gemv.yaml. */
#pragma once

enum gemv_size {
    GEMV_SIZE_M,
    GEMV_SIZE_N,
    GEMV_SIZE_BATCH,
    GEMV_SIZE_TRANS,
    GEMV_SIZE_LDA,
    GEMV_SIZE_INCX,
    GEMV_SIZE_INCY,
    GEMV_SIZE_STRIDE_A,
    GEMV_SIZE_STRIDE_X,
    GEMV_SIZE_STRIDE_Y,
    GEMV_SIZE_ACCUMULATE,
    GEMV_SIZE_BIAS,
    GEMV_SIZE_RELU
};

/* All are u32, but for the factors alpha and beta and the four buffers. */
enum gemv_arg {
    GEMV_M,
    GEMV_N,
    GEMV_BATCH,
    GEMV_TRANS,
    GEMV_LDA,
    GEMV_INCX,
    GEMV_INCY,
    GEMV_STRIDE_A,
    GEMV_STRIDE_X,
    GEMV_STRIDE_Y,
    GEMV_HAS_BIAS,
    GEMV_RELU,
    GEMV_ALPHA,
    GEMV_BETA,
    GEMV_A,
    GEMV_X,
    GEMV_Y,
    GEMV_BIAS,
    GEMV_ARG_COUNT /* a variant's own arguments follow, then its workspace */
};
