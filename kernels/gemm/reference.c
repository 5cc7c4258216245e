/* GEMM in f64. */
#include "generated/gemm_args.h"
#include "kernels/common/reference/product.h"

static reference_product product_of(const reference_job *job)
{
    const launch_arg *args = job->args;
    size_t lda = args[GEMM_LDA].u32, ldb = args[GEMM_LDB].u32;
    bool trans_a = args[GEMM_TRANS_A].u32, trans_b = args[GEMM_TRANS_B].u32;
    return (reference_product){
        args[GEMM_M].u32,
        args[GEMM_N].u32,
        args[GEMM_K].u32,
        args[GEMM_BATCH].u32,
        .a = {GEMM_A, args[GEMM_STRIDE_A].u32, trans_a ? 1 : lda, trans_a ? lda : 1},
        .b = {GEMM_B, args[GEMM_STRIDE_B].u32, trans_b ? 1 : ldb, trans_b ? ldb : 1},
        .c = {GEMM_C, args[GEMM_STRIDE_C].u32, args[GEMM_LDC].u32, 1},
        .alpha = launch_factor(&args[GEMM_ALPHA], job->dtype),
        .beta = launch_factor(&args[GEMM_BETA], job->dtype),
        .epilogue = REFERENCE_EPILOGUE(GEMM, args, GEMM_C),
        .b_in_panels = args[GEMM_TRANS_B].u32 > 1};
}

PRODUCT_REFERENCE(gemm_reference, product_of);
